"""Check a deficient rank where some rows are far larger than others, as in a weighted problem.

Each entry of X is rounded relative to itself. So a direction that only the light rows see is determined by the data,
although its singular value lies under the cut-off. Scaling the rows to similar sizes shows it.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lsqbench.common.objective import Objective
from lsqbench.common.rounding import DefaultCutoff

from ..arrays import EPS, Array
from ..linalg.make_solution import digits_from_error, rank_message
from ..linalg.problem import LeastSquares
from ..linalg.rank import negligible_share
from ..linalg.row_combinations import RowCombinations, ScaledRows
from ..linalg.rows import RowFunction
from ..linalg.truncated_svd import has_small_factor
from ..solution import Solution, Status
from .light_columns import has_light_column, rounding_error
from .row_basis import RowBasis
from .row_ratios import MAX_GIVEN_ROW_RATIO, RowRatios, row_ratios
from .sparse import MAX_DENSE_ENTRIES
from .wide import is_accurate

# With scaled rows, a singular value must pass the cut-off by this factor to overrule the rank.
_CUTOFF_MARGIN = 100
# The rank of an X that is ill-conditioned anyway, such as a polynomial's, must not depend on the user's units.
_MAX_COND_AS_GIVEN = 1e6
# Heavy rows that contradict each other cause an error of eps times the square of this ratio.
_MAX_GIVEN_RATIO_IF_INACCURATE = 1e7
# A solution with this many digits has a rank that is not in doubt.
_SURE_DIGITS = 3
# With a larger bound on its relative error, a solution of the right rank is worth a second try.
_MAX_ERROR = 1e-13
# A bound on the relative error above this is not worth stating.
_MAX_CLAIMED_ERROR = 1e-3
_RANK_UNCERTAIN = "Its rows differ greatly in size, and the light ones may determine more than that rank."
_RANK_HIDDEN = (
    "X has rank {rank} with scaled rows, but its heaviest rows hide all but {found}, so this answer ignores what the "
    "light rows determine."
)
_RIDGE_HIDDEN = "The heaviest rows of X hide the ridge, so this answer may ignore its effect on the light rows."
_NO_DIGITS = "The rows of X differ so much in size that no digit of this answer could be shown."
_RANK_RAISED = "The rows of X differ greatly in size, so its rank is that with scaled rows."

Solve = Callable[[LeastSquares], Solution]


class _Scaled(NamedTuple):
    """A problem with similar rows, and its solution.

    Attributes:
        as_given: The rows were measured in the user's units, and not for unit columns.
    """

    problem: LeastSquares
    solution: Solution
    as_given: bool

    @property
    def sure_rank(self) -> int:
        """0 if it is in doubt."""
        return (self.solution.rank or 0) if (self.solution.digits or 0) > _SURE_DIGITS else 0


def allow_for_heavy_rows(problem: LeastSquares, solution: Solution, solve: Solve) -> Solution:
    """Solve again where heavy rows have cost a solution its rank or its digits, or else withdraw what is unsure."""
    # An rcond that the user chose decides the rank alone.
    if not isinstance(problem.cutoff, DefaultCutoff) or solution.rank is None:
        return solution
    is_deficient = solution.rank < _max_rank(problem)
    may_be_rounding = has_light_column(problem, solution)
    is_in_doubt = is_deficient or may_be_rounding or not solution.digits
    lacks_digits = _lacks_digits(problem, solution)
    if not (is_in_doubt or (lacks_digits and _can_copy(problem))):
        return solution
    ratios = row_ratios(problem, _MAX_GIVEN_RATIO_IF_INACCURATE if lacks_digits else MAX_GIVEN_ROW_RATIO)
    tries = list(_scaled_tries(problem, ratios if is_in_doubt else ratios._replace(as_given=1.0), solve))
    if not tries:
        return solution

    surely_higher = [each for each in tries if each.sure_rank > solution.rank]
    scaled = max(surely_higher or tries, key=lambda each: (each.solution.rank or 0, each.solution.digits or 0))
    # Weights alone can close a gap.
    if not scaled.sure_rank and problem.objective.weights is None and _has_no_gap(problem, solution):
        return solution
    if scaled.solution.rank is None or scaled.solution.rank > solution.rank:
        return _at_higher_rank(problem, solution, scaled, solve)
    # A ridge may have raised the rank in other directions than those that are hidden.
    if is_deficient and problem.objective.ridge:
        # The ridge lies under the cut-off for the heaviest rows, which bounds its effect on the lightest.
        is_negligible = problem.cutoff * max(ratios) < math.sqrt(_MAX_ERROR)
        otherwise = solution if is_negligible else _withdrawn(problem, solution, _RIDGE_HIDDEN)
        return _on_row_basis(problem, scaled, solve) or otherwise
    # Centring spreads the rounding of the heaviest rows over all, which the bound leaves out.
    if problem.objective.intercept and EPS**2 * ratios.for_unit_columns > _MAX_ERROR:
        solution = replace(solution, digits=None)
    if may_be_rounding:
        error = rounding_error(problem, solution, solve)
        if not error < _MAX_CLAIMED_ERROR:
            other = _on_row_basis(problem, scaled, solve)
            return other if other is not None and other.digits else _withdrawn(problem, solution, _NO_DIGITS)
        solution = replace(solution, digits=solution.digits and min(solution.digits, digits_from_error(error)))
    return _with_more_digits(problem, solution, scaled, solve)


def _scaled_tries(problem: LeastSquares, ratios: RowRatios, solve: Solve) -> Iterator[_Scaled]:
    if ratios.for_unit_columns > 1 or (ratios.as_given > 1 and problem.objective.weights is not None):
        yield _solve_scaled(problem, solve, as_given=False)
    if ratios.as_given > 1:
        scaled = _solve_scaled(problem, solve, as_given=True)
        if (scaled.solution.cond or 1) < _MAX_COND_AS_GIVEN:
            yield scaled


def _at_higher_rank(problem: LeastSquares, solution: Solution, scaled: _Scaled, solve: Solve) -> Solution:
    rank = scaled.solution.rank
    if scaled.sure_rank or (rank and not _has_no_gap(problem, solution)):
        otherwise = _withdrawn(problem, solution, _RANK_HIDDEN.format(rank=rank, found=solution.rank))
    else:
        otherwise = replace(solution, digits=None, message=f"{solution.message} {_RANK_UNCERTAIN}")
    answers = _on_row_basis(problem, scaled, solve), _if_exact(problem, scaled)
    return max(filter(None, answers), key=lambda answer: answer.digits or 0, default=otherwise)


def _with_more_digits(problem: LeastSquares, solution: Solution, scaled: _Scaled, solve: Solve) -> Solution:
    """For a solution of the right rank."""
    digits = solution.digits or 0
    if not _lacks_digits(problem, solution) or (scaled.solution.digits or 0) <= digits + 1:
        return solution
    other = _on_row_basis(problem, scaled, solve)
    if other is not None and (other.digits or 0) > digits:
        return other
    return _withdrawn(problem, solution, _NO_DIGITS) if scaled.sure_rank and not digits else solution


def _lacks_digits(problem: LeastSquares, solution: Solution) -> bool:
    return 10 ** -(solution.digits or 0) > max(_MAX_ERROR, problem.wanted_error)


def _withdrawn(problem: LeastSquares, solution: Solution, reason: str) -> Solution:
    other_remedy = "" if _can_copy(problem) else ", or pass X as a dense array in memory"
    message = f"{reason} Make the rows or the weights differ less{other_remedy}."
    return replace(solution, status=Status.NOT_CONVERGED, digits=None, message=message)


def _max_rank(problem: LeastSquares) -> int:
    _, ridge, intercept = problem.objective
    return int(problem.cols if ridge else min(problem.rows - intercept, problem.cols))


def _can_copy(problem: LeastSquares) -> bool:
    return not (problem.is_chunked or (problem.is_sparse and problem.rows * problem.cols > MAX_DENSE_ENTRIES))


def _has_no_gap(problem: LeastSquares, solution: Solution) -> bool:
    """Whether the singular values fall smoothly through the cut-off."""
    has_spectrum = solution.route == "svd" and (not problem.objective.ridge or has_small_factor(problem))
    return has_spectrum and not problem.spectrum.has_gap


def _solve_scaled(problem: LeastSquares, solve: Solve, *, as_given: bool) -> _Scaled:
    """Solve with no ridge, and with weights that make the rows similar in size."""
    largest = problem.max_abs(np.arange(problem.cols))
    if as_given:
        largest = np.full(problem.cols, largest.max())
    sizes_of = partial(_row_sizes, 1 / np.maximum(largest, np.finfo(np.float64).tiny * problem.cols))
    least, most = problem.with_objective(Objective(problem.map_rows(sizes_of))).weight_range()
    # A row of zeros still counts for an intercept. The limit keeps the weights within float64's range.
    balancing = problem.map_rows(partial(_balancing_weights, sizes_of, max(min(least, 1), 1e-150 * most)))
    balanced = problem.with_objective(Objective(balancing, intercept=problem.objective.intercept))
    balanced.cutoff = min(_CUTOFF_MARGIN * problem.cutoff, 0.1)
    return _Scaled(balanced, solve(balanced), as_given)


def _row_sizes(col_scales: Array, X: Any, weights: Array | None) -> Array:
    """The 1-norm of each row of X with scaled columns, or 0 where the weight is."""
    sizes: Array = abs(X) @ col_scales
    return sizes if weights is None else sizes * (weights > 0)


def _balancing_weights(sizes_of: RowFunction, least: float, X: Any, weights: Array | None) -> Array:
    balancing = (least / np.maximum(sizes_of(X, weights), least)) ** 2
    return balancing if weights is None else balancing * (weights > 0)


def _if_exact(problem: LeastSquares, scaled: _Scaled) -> Solution | None:
    """The solution with scaled rows, if the rows are independent. It then fits each exactly, whatever their weights."""
    balanced, found, _ = scaled
    weights, ridge, intercept = problem.objective
    rows = problem.rows if weights is None else int(np.count_nonzero(weights))
    is_exact = not ridge and found.rank == rows - intercept
    if not is_exact or found.status is not Status.OK or not scaled.sure_rank:
        return None
    # Digits are counted for unit columns, and scaling the rows has changed the columns' norms.
    is_used = (problem.col_norms > 0) & (balanced.col_norms > 0)
    before, after = (
        np.log10(each.col_norms[is_used]) - np.log10(each.scales[: each.cols][is_used]) for each in (problem, balanced)
    )
    digits = max((found.digits or 0) - float(np.ptp(before - after)), 0.0)
    return replace(found, digits=digits, message=f"{_RANK_RAISED} {found.message}".rstrip())


def _on_row_basis(problem: LeastSquares, scaled: _Scaled, solve: Solve) -> Solution | None:
    """None unless the scaled rows have their rank with a gap, and a good basis."""
    rank, cutoff = scaled.solution.rank, scaled.problem.cutoff
    if rank is None or not _can_copy(problem):
        return None
    copy = ScaledRows(problem, as_given=scaled.as_given)
    spectrum = copy.spectrum(cutoff)
    if spectrum.discarded > negligible_share(cutoff) * spectrum.sigma_max and not spectrum.has_gap:
        return None
    rows = RowCombinations.of(copy, spectrum.left)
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
