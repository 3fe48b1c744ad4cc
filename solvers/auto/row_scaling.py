"""Check a deficient rank where some rows are far larger than others, as in a weighted problem.

Each entry of X is rounded relative to itself. So a direction that only the light rows see is determined by the data,
although its singular value lies under the cut-off. Scaling the rows to similar sizes shows it.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from lsqbench.common.objective import Objective
from lsqbench.common.rounding import DefaultCutoff

from ..arrays import Array
from ..linalg.make_solution import rank_message
from ..linalg.problem import LeastSquares
from ..linalg.rank import negligible_share
from ..linalg.row_combinations import RowCombinations, ScaledRows
from ..linalg.rows import RowFunction
from ..linalg.truncated_svd import has_small_factor
from ..solution import Solution, Status
from .row_basis import RowBasis
from .row_space import norm_ratio
from .sparse import MAX_DENSE_ENTRIES
from .wide import is_accurate

# Rows whose sizes differ by less than this can move a singular value only within the neighbourhood of the cut-off.
MAX_ROW_RATIO = 1e4
# With scaled rows, a singular value must pass the cut-off by this factor to overrule the rank.
_CUTOFF_MARGIN = 100
# A solution with this many digits has a rank that is not in doubt.
_SURE_DIGITS = 3
# With a larger bound on its relative error, a solution of the right rank is worth a second try.
_MAX_ERROR = 1e-13
# A bound on the relative error above this is not worth stating.
_MAX_CLAIMED_ERROR = 1e-3
_RANK_UNCERTAIN = "Its rows differ greatly in size, and the light ones may determine more than that rank."
_RANK_HIDDEN = (
    "X has rank {rank} with scaled rows, but its heaviest rows hide all but {found}, so this answer ignores what the "
    "light rows determine. Make the rows or the weights differ less{other_remedy}."
)
_RANK_RAISED = "The rows of X differ greatly in size, so its rank is that with scaled rows."


def allow_for_heavy_rows(
    problem: LeastSquares, solution: Solution, solve: Callable[[LeastSquares], Solution]
) -> Solution:
    """Solve again where heavy rows have cost a solution its rank or its digits, or else withdraw what is unsure."""
    # An rcond that the user chose decides the rank alone.
    if not isinstance(problem.cutoff, DefaultCutoff) or solution.rank is None:
        return solution
    is_deficient = solution.rank < _max_rank(problem)
    lacks_digits = 10 ** -(solution.digits or 0) > max(_MAX_ERROR, problem.wanted_error)
    if not (is_deficient or (lacks_digits and _can_copy(problem))):
        return solution
    if _row_ratio(problem) <= MAX_ROW_RATIO:
        return solution

    uncertain = replace(solution, digits=None, message=f"{solution.message} {_RANK_UNCERTAIN}")
    balanced = _with_similar_rows(problem)
    found = solve(balanced)
    is_sure = found.rank is not None and (found.digits or 0) > _SURE_DIGITS
    if not is_sure and _has_no_gap(problem, solution):
        return solution
    if found.rank is None or found.rank > solution.rank:
        if is_sure:
            other_remedy = "" if _can_copy(problem) else ", or pass X as a dense array in memory"
            message = _RANK_HIDDEN.format(rank=found.rank, found=solution.rank, other_remedy=other_remedy)
            uncertain = replace(uncertain, status=Status.NOT_CONVERGED, message=message)
        answers = _on_row_basis(problem, balanced, found.rank, solve), _if_exact(problem, balanced, found)
        return max(filter(None, answers), key=lambda answer: answer.digits or 0, default=uncertain)
    # A ridge may have raised the rank in other directions than those that are hidden.
    if is_deficient and problem.objective.ridge:
        return _on_row_basis(problem, balanced, found.rank, solve) or solution
    if lacks_digits and (found.digits or 0) > (solution.digits or 0) + 1:
        other = _on_row_basis(problem, balanced, found.rank, solve)
        if other is not None and (other.digits or 0) > (solution.digits or 0):
            return other
    return solution


def _max_rank(problem: LeastSquares) -> int:
    _, ridge, intercept = problem.objective
    return int(problem.cols if ridge else min(problem.rows - intercept, problem.cols))


def _can_copy(problem: LeastSquares) -> bool:
    return not (problem.is_chunked or (problem.is_sparse and problem.rows * problem.cols > MAX_DENSE_ENTRIES))


def _has_no_gap(problem: LeastSquares, solution: Solution) -> bool:
    """Whether the singular values fall smoothly through the cut-off. Weights alone can close a gap."""
    has_spectrum = solution.route == "svd" and (not problem.objective.ridge or has_small_factor(problem))
    return problem.objective.weights is None and has_spectrum and not problem.spectrum.has_gap


def _row_ratio(problem: LeastSquares) -> float:
    """The size of the heaviest weighted row over that of the lightest. Centring would spread one over all."""
    if problem.is_plain and problem.rows < problem.cols and not problem.is_rescaled:
        # The norms of a wide X's rows are known. Scaling the columns changes their ratio by at most that of the scales.
        problem.transposed.compute_norms()
        bound = norm_ratio(problem.transposed.norms) * norm_ratio(problem.col_norms)
        if bound <= MAX_ROW_RATIO and not problem.transposed.is_rescaled:
            return bound
    uncentred = problem
    if problem.objective.intercept:
        uncentred = problem.with_objective(Objective(problem.objective.weights))
        if problem.is_rescaled or not uncentred.is_plain:
            uncentred.compute_norms()
    norms = uncentred.col_norms if hasattr(uncentred, "norms") else problem.given_norms
    lightest, heaviest = uncentred.row_norm_range(np.where(norms > 0, norms, 1))
    return heaviest / lightest


def _with_similar_rows(problem: LeastSquares) -> LeastSquares:
    """The problem with no ridge, and with weights that make its rows similar in size."""
    largest = problem.max_abs(np.arange(problem.cols))
    sizes_of = partial(_row_sizes, 1 / np.maximum(largest, np.finfo(np.float64).tiny * problem.cols))
    least, most = problem.with_objective(Objective(problem.map_rows(sizes_of))).weight_range()
    # A row of zeros still counts for an intercept. The limit keeps the weights within float64's range.
    balancing = problem.map_rows(partial(_balancing_weights, sizes_of, max(min(least, 1), 1e-150 * most)))
    balanced = problem.with_objective(Objective(balancing, intercept=problem.objective.intercept))
    balanced.cutoff = min(_CUTOFF_MARGIN * problem.cutoff, 0.1)
    return balanced


def _row_sizes(col_scales: Array, X: Any, weights: Array | None) -> Array:
    """The 1-norm of each row of X with scaled columns, or 0 where the weight is."""
    sizes: Array = abs(X) @ col_scales
    return sizes if weights is None else sizes * (weights > 0)


def _balancing_weights(sizes_of: RowFunction, least: float, X: Any, weights: Array | None) -> Array:
    balancing = (least / np.maximum(sizes_of(X, weights), least)) ** 2
    return balancing if weights is None else balancing * (weights > 0)


def _if_exact(problem: LeastSquares, balanced: LeastSquares, found: Solution) -> Solution | None:
    """The solution with scaled rows, if the rows are independent. It then fits each exactly, whatever their weights."""
    weights, ridge, intercept = problem.objective
    rows = problem.rows if weights is None else int(np.count_nonzero(weights))
    is_exact = not ridge and found.rank == rows - intercept
    if not is_exact or found.status is not Status.OK or (found.digits or 0) <= _SURE_DIGITS:
        return None
    # Digits are counted for unit columns, and scaling the rows has changed the columns' norms.
    is_used = (problem.col_norms > 0) & (balanced.col_norms > 0)
    given, scaled = (
        np.log10(each.col_norms[is_used]) - np.log10(each.scales[: each.cols][is_used]) for each in (problem, balanced)
    )
    digits = max((found.digits or 0) - float(np.ptp(given - scaled)), 0.0)
    return replace(found, digits=digits, message=f"{_RANK_RAISED} {found.message}".rstrip())


def _on_row_basis(
    problem: LeastSquares, balanced: LeastSquares, rank: int | None, solve: Callable[[LeastSquares], Solution]
) -> Solution | None:
    """None unless the scaled rows have this rank with a gap, and a good basis."""
    if rank is None or not _can_copy(problem):
        return None
    scaled = ScaledRows(problem)
    spectrum = scaled.spectrum(balanced.cutoff)
    if spectrum.discarded > negligible_share(balanced.cutoff) * spectrum.sigma_max and not spectrum.has_gap:
        return None
    rows = RowCombinations.of(scaled, spectrum.left)
    basis = None if rows is None or rows.rank != rank else RowBasis.of(problem, rows)
    if basis is None:
        return None
    message = f"{_RANK_RAISED} {rank_message(basis.rank, problem.X.shape)}".rstrip()
    fields = {"message": message, "route": "pivoted", "subroute": "row-basis"}
    fits = basis.by_dual(0.0)
    if fits is not None and is_accurate(problem, fits, _MAX_ERROR):
        return basis.solution(fits, **fields)
    # The dual needs columns in similar units, and the general routes do not.
    is_bounded = fits is not None and is_accurate(problem, fits, _MAX_CLAIMED_ERROR)
    return basis.by_any_route(solve, fits if is_bounded else None, **fields)
