"""`auto` on a small dense problem: its commonest routes in a few compiled calls, with next to no Python between."""

from typing import Any

import numpy as np

from ..arrays import EPS, Array
from ..kernels.basis import factorise_basis, min_norm_small
from ..kernels.householder import r_factor_of_rows
from ..kernels.panel import unit_scales
from ..kernels.refinement import RESIDUAL_NORM, TOLERANCE
from ..kernels.row_sizes import row_norm_range
from ..kernels.small import BASIS, GRAM, NEEDS_BASIS, NEEDS_QR, QR, UNSOLVED, solve_small
from ..kernels.small_objective import solve_small_objective
from ..kernels.storage import RawMatrix, raw_matrix
from ..linalg.make_solution import digits_from_error, rank_message
from ..linalg.min_norm import MAX_FIT_LOSS
from ..linalg.problem import EMPTY, LeastSquares
from ..linalg.rank import max_full_rank_cond, negligible_share
from ..linalg.row_sums import weighting_of
from ..solution import Solution, Status
from .row_ratios import MAX_GIVEN_ROW_RATIO, MAX_ROW_RATIO

# Up to this many multiplications, a second thread gains less than staying in compiled code does.
_MAX_WORK = 1.5e7
# A dependency that leaves less than this share of the largest column is exact: rounding would leave about eps.
_EXACT_SHARE = 1e-3 * EPS
# The bound on the relative error up to which an inexact dependency is left to the compiled route.
_MAX_TRUNCATION_ERROR = 1e-11
_SIMILAR_NORMS = 100
# 0, 1, 2 and so on, for as many columns as that allows.
NATURAL_ORDER = np.arange(int(_MAX_WORK ** (1 / 3)) + 1)


def solve_if_small(problem: LeastSquares) -> Solution | None:
    """None for a problem that is large, is not a plain array, or needs the checks of the general routes."""
    X, rows, cols = problem.X, problem.rows, problem.cols
    if type(X) is not np.ndarray:
        return None
    if rows < cols and problem.is_plain:
        X, rows, cols = X.T, cols, rows
    if not is_small(rows, cols, problem.n_targets):
        return None
    if not problem.is_plain:
        return _with_objective(problem)
    return _solve(problem, raw_matrix(X), raw_matrix(problem.y), GRAM)


def is_small(rows: int, cols: int, n_targets: int) -> bool:
    """Whether a problem suits the compiled routes. For a plain wide one, give the shape of the transpose."""
    # Refining a target takes about 32 operations for each entry of X.
    return max(rows, cols) * cols * (cols + 32 * n_targets) <= _MAX_WORK


def accepts_wide(problem: LeastSquares, error: Any, cond: Any) -> Any:
    """Whether to keep the answer to a wide problem, or to each of many.

    The general route bounds the error more tightly, and checks the fit where much may cancel.
    """
    return (error < max(4 * TOLERANCE, problem.wanted_error)) & (EPS * cond < MAX_FIT_LOSS)


def _with_objective(problem: LeastSquares) -> Solution | None:
    # The user's own units: an earlier attempt on this problem may have scaled its weights.
    weights, ridge, intercept = problem.objective
    passes, cond, error, coef, intercepts = solve_small_objective(
        raw_matrix(problem.X),
        raw_matrix(problem.y),
        problem.rows,
        weighting_of(weights, 1.0, intercept),
        ridge,
        problem.wanted_error or None,
        max_full_rank_cond(problem.cutoff),
    )
    if passes == UNSOLVED:
        return None
    solution = Solution(
        coef.T, Status.OK, "", problem.cols, passes, "gram", cond, digits_from_error(error), "small-gram"
    )
    if problem.y.ndim == 1:
        solution.coef = coef[0]
        solution.intercept = float(intercepts[0])
    elif intercept:
        solution.intercept = intercepts
    return solution


def _solve(problem: LeastSquares, raw_X: RawMatrix, raw_y: RawMatrix, method: int) -> Solution | None:
    """Solve at full rank, or else on a basis of columns. `raw_X` is the transpose of a wide X."""
    is_wide = problem.rows < problem.cols
    rows, cols = (problem.cols, problem.rows) if is_wide else (problem.rows, problem.cols)
    r_factor_t = EMPTY
    if method == QR:
        # A wide problem's y is no column beside the transpose.
        y_columns = (raw_y[0], 0, *raw_y[2:]) if is_wide else raw_y
        r_factor_t, _, _ = r_factor_of_rows(raw_X, y_columns, unit_scales(cols + y_columns[1]), None, 0, rows)
    passes, sigma_max, inverse_norm, error, coef, details = solve_small(
        raw_X,
        raw_y,
        rows,
        is_wide,
        method,
        r_factor_t,
        NATURAL_ORDER,
        problem.wanted_error or None,
        max_full_rank_cond(problem.cutoff),
    )
    if passes < 0:
        if passes == NEEDS_QR:
            return _solve(problem, raw_X, raw_y, QR)
        return _with_singular_gram(problem, raw_X, raw_y, details) if passes == NEEDS_BASIS else None
    cond = sigma_max * inverse_norm
    route, subroute = ("gram", "small-gram") if method == GRAM else ("qr", "small-qr")
    if is_wide:
        if not accepts_wide(problem, error, cond):
            return None
        subroute = "small-wide"
    coef = coef[0] if problem.y.ndim == 1 else coef.T
    # Keyword arguments would add several percent to the time of a tiny solve.
    return Solution(coef, Status.OK, "", cols, passes, route, cond, digits_from_error(error), subroute)


def _with_singular_gram(problem: LeastSquares, raw_X: RawMatrix, raw_y: RawMatrix, gram: Array) -> Solution | None:
    """Solve a tall problem whose Gram matrix is singular to rounding: on a basis of columns, or else by QR."""
    solution = _on_basis(problem, raw_X, raw_y, gram)
    if solution is None:
        return _solve(problem, raw_X, raw_y, QR)
    ones = unit_scales(problem.cols)
    norms = np.sqrt(gram.diagonal())
    lightest, heaviest = row_norm_range(raw_X, ones, norms, None, ones, 0, problem.rows)
    # The rows' ratio in the user's units is at most this one times that of the norms. Lists are faster at this size.
    sizes = [size for size in norms.tolist() if size] or [1.0]
    max_ratio = min(MAX_ROW_RATIO, MAX_GIVEN_ROW_RATIO * min(sizes) / max(sizes))
    return None if heaviest > max_ratio * lightest else solution


def _on_basis(problem: LeastSquares, raw_X: RawMatrix, raw_y: RawMatrix, gram: Array) -> Solution | None:
    r_factor_t, order, max_coef = factorise_basis(gram, NATURAL_ORDER, problem.rows)
    if not max_coef < np.inf:
        return None
    passes, sigma_max, inverse_norm, _, coef, progress = solve_small(
        raw_X, raw_y, problem.rows, False, BASIS, r_factor_t, order, None, max_full_rank_cond(problem.cutoff)
    )
    if passes == UNSOLVED:
        return None
    max_null_residual = negligible_share(problem.cutoff) * sigma_max
    error = min_norm_small(coef, progress, gram, order, problem.n_targets, max_null_residual, inverse_norm)
    if not error < problem.acceptable_error:
        # Where a dependency holds only to rounding, the general route on this basis would show no more digits.
        is_exact = progress[RESIDUAL_NORM, problem.n_targets :].max() ** 2 < _EXACT_SHARE**2 * gram.diagonal().max()
        # A column in tiny units would magnify its rounding, though, and only the general route prevents that.
        has_similar_units = gram.diagonal().max() < _SIMILAR_NORMS**2 * gram.diagonal().min()
        if is_exact or problem.digits or not (has_similar_units and error < _MAX_TRUNCATION_ERROR):
            return None
    rank = r_factor_t.shape[1]
    return Solution(
        coef[0] if problem.y.ndim == 1 else coef[: problem.n_targets].T,
        message=rank_message(rank, problem.X.shape),
        rank=rank,
        iterations=passes,
        route="gram",
        cond=sigma_max * inverse_norm,
        digits=digits_from_error(error),
        subroute="small-basis",
    )
