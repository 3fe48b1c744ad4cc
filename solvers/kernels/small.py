"""Factorise and refine a small problem in one compiled call.

Returning to Python between the steps would cost more than the steps do.
"""

import math
from typing import TypeAlias

import numpy as np

from ..arrays import Array
from .cholesky import factorise
from .double_double import NO_TARGET, Indices, gradient_of_rows
from .gram import gram_of_rows
from .refinement import (
    COEF_NORM,
    ERROR_BOUND,
    MAX_GRAM_CONTRACTION,
    MAX_LIGHTEST_COLUMN_RATIO,
    MAX_PASSES,
    RESIDUAL_NORM,
    SMALLEST_SCALE,
    TOLERANCE,
    bound_unrefined,
    compiled_refinement_loop,
    dependency_tolerance,
    factor_bounds,
    initial_solution,
    lightest_column_ratio,
    refinement_step,
    step_tolerance,
    wide_cond_bound,
)
from .runtime.jit import ZERO, kernel
from .runtime.simd import LANES, lane
from .runtime.simd_memory import read
from .storage import RawMatrix, column_count
from .triangular import norm, with_projections
from .value_range import SAFE_HIGH, SAFE_LOW, all_within

# Which factor to refine with: Cholesky's of X'X, or one that the caller gives: Householder's, or a basis's.
GRAM, QR, BASIS = range(3)
# In place of the number of passes: the problem needs the general routes, Householder's factor, or perhaps a basis.
UNSOLVED, NEEDS_QR, NEEDS_BASIS = -1, -2, -3
# A pivot in this range, relative to its column's sum of squares, is too small for a well-conditioned basis and too
# large to be rounding alone. The column is then nearly dependent, which calls for QR.
_WEAK_PIVOT_LOW, _WEAK_PIVOT_HIGH = 1e-12, 1e-8
# `(passes, sigma_max, inverse_norm, error, coef, details)`: see `solve_small`. Returning a NamedTuple from
# compiled code would add several percent to the time of a tiny solve.
SmallResult: TypeAlias = tuple[int, float, float, float, Array, Array]


@kernel()
def solve_small(
    X: RawMatrix,
    y: RawMatrix,
    rows: int,
    wide: bool,
    method: int,
    r_factor_t: Array,
    order: Indices,
    wanted_error: float | None,
    max_cond: float,
) -> SmallResult:
    """Factorise and refine. For a wide problem, X and `rows` are those of the transpose: see `refine_wide`.

    Args:
        r_factor_t: The factor for `QR` or `BASIS`. Since the caller makes it, most first solves compile neither.
        order: For `BASIS`, the order of columns that `factorise_basis` gave. Otherwise 0, 1, 2 and so on.
        wanted_error: The relative error that has to be shown, or None for all the digits that float64 holds.
        max_cond: Past this condition the rank is uncertain, and the problem is not solved.

    Returns:
        passes: Of refinement, or a negative code.
        sigma_max, inverse_norm: As in `Factor`.
        error: A bound on the relative error of the worst coefficient.
        coef: A row for each column of y, and then for each dependent column.
        details: The progress table of the refinement, or `[X y]' X` with `NEEDS_BASIS`.
    """
    cols = column_count(X)
    y_address, n_targets, y_row_stride, y_col_stride, y_itemsize = y
    empty = np.zeros((0, 0))
    unsolved = (ZERO + UNSOLVED, math.inf, math.inf, math.inf, empty, empty)
    scales = np.zeros(cols + n_targets + LANES)
    for j in range(len(scales)):
        scales[j] = 1.0
    # A wide problem's y is not a column beside the transpose. It is the right-hand side of `X X'u = y`.
    n_rhs = n_targets if wide else 0
    y_columns = (y_address, n_targets - n_rhs, y_row_stride, y_col_stride, y_itemsize)
    rhs = np.zeros((2, n_rhs, cols))
    rhs_squares = np.zeros(n_rhs)
    for t in range(n_rhs):
        for j in range(cols):
            rhs[0, t, j] = lane(read(y_address + j * y_row_stride + t * y_col_stride, 1, 8), 0)
            rhs_squares[t] += rhs[0, t, j] * rhs[0, t, j]

    gram = empty
    squares = rhs_squares
    if method == GRAM:
        gram, squares, _ = gram_of_rows(X, y_columns, scales, None, ZERO, rows)
        if not (all_within(squares, SAFE_LOW, SAFE_HIGH) and all_within(rhs_squares, SAFE_LOW, SAFE_HIGH)):
            return unsolved
        r_factor_t = factorise(gram, 0.0)
    rank = r_factor_t.shape[1]
    norms = np.zeros(rank)
    basis = np.zeros(rank, np.int64)
    has_weak_pivot = False
    for j in range(rank):
        norms[j] = norm(r_factor_t[j])
        basis[j] = order[j]
        diagonal = r_factor_t[j, j] / norms[j]
        has_weak_pivot |= _WEAK_PIVOT_LOW < diagonal * diagonal < _WEAK_PIVOT_HIGH
    bounds = factor_bounds(r_factor_t, norms, rows, method != QR)
    if method == GRAM and not bounds.contraction < MAX_GRAM_CONTRACTION:
        return ZERO + (NEEDS_QR if wide or has_weak_pivot else NEEDS_BASIS), math.inf, math.inf, math.inf, empty, gram

    sigma_max, inverse_norm = bounds.sigma_max, bounds.inverse_norm
    # Each dependent unit column adds at most 1 to the square of the largest singular value.
    cond = math.sqrt(sigma_max * sigma_max + cols - rank) * inverse_norm
    # No column's norm exceeds the Frobenius norm.
    amplification = wide_cond_bound(norms, norm(norms), inverse_norm, rows) if wide else 1.0
    if not max(cond, amplification) < max_cond:
        return unsolved

    coef_dd, progress = initial_solution(with_projections(r_factor_t, rhs) if wide else r_factor_t, basis, cols)
    tolerance = TOLERANCE
    if wanted_error is not None:
        tolerance = step_tolerance(wanted_error, bounds)
        if method == GRAM and not wide:
            y_norms = np.zeros(n_targets)
            for t in range(n_targets):
                y_norms[t] = math.sqrt(squares[cols + t])
            error = bound_unrefined(y_norms, basis, norms, bounds, coef_dd, progress, None)
            if error <= wanted_error:
                return ZERO, sigma_max, inverse_norm, error, coef_dd[0], progress
    n_fits = coef_dd.shape[1]
    targets = np.zeros(n_fits, np.int64)
    tolerances = np.zeros(n_fits)
    for t in range(n_targets):
        targets[t] = NO_TARGET if wide else cols + t
        tolerances[t] = tolerance / amplification
    for t in range(n_targets, n_fits):
        targets[t] = order[rank + t - n_targets]
        tolerances[t] = dependency_tolerance(norms)
    gradient_args = (X, y_columns, scales, targets, coef_dd, n_targets, empty, None, ZERO, rows)
    step_args = (rhs, r_factor_t, basis, norms, bounds, n_targets, tolerances, coef_dd, progress, None)
    passes, _ = compiled_refinement_loop(gradient_of_rows, gradient_args, refinement_step, step_args, MAX_PASSES)

    error = 0.0
    if wide:
        # One more pass gives `w = X'u` and its norm. The error of w is that of `R u`.
        coef = np.zeros((n_targets, rows))
        sums = gradient_of_rows(X, y_columns, scales, targets, coef_dd, ZERO, coef, None, ZERO, rows)
        for t in range(n_targets):
            error = max(error, amplification * progress[ERROR_BOUND, t] / (inverse_norm * math.sqrt(sums[0, t, cols])))
    else:
        coef = coef_dd[0]
        for t in range(n_targets):
            error = max(error, progress[ERROR_BOUND, t] / progress[SMALLEST_SCALE, t])
            y_size = progress[COEF_NORM, t] + progress[RESIDUAL_NORM, t]
            if lightest_column_ratio(y_size, norms, 0.0, coef[t], 0.0) > MAX_LIGHTEST_COLUMN_RATIO:
                return unsolved
    return passes, sigma_max, inverse_norm, error, coef, progress
