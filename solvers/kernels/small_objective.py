"""Solve a small, well-conditioned problem with weights, a ridge or an intercept in one compiled call.

It is apart from `small.py` so that the plain problem compiles none of it.
"""

import math

import numpy as np

from ..arrays import Array
from .cholesky import factorise
from .double_double import gradient_of_rows
from .gram import gram_of_rows
from .objective import MAX_MEAN_TO_SPREAD, Terms, finish_gradient, intercept_of, split_means
from .refinement import (
    ERROR_BOUND,
    MAX_GRAM_CONTRACTION,
    MAX_LIGHTEST_COLUMN_RATIO,
    MAX_PASSES,
    SMALLEST_SCALE,
    TOLERANCE,
    bound_unrefined,
    factor_bounds,
    initial_solution,
    lightest_column_ratio,
    refinement_step,
    step_tolerance,
)
from .runtime.jit import ZERO, kernel
from .runtime.simd import LANES
from .small import UNSOLVED
from .storage import RawMatrix, column_count
from .value_range import SAFE_HIGH, SAFE_LOW, all_within
from .weighting import Weighting


@kernel()
def solve_small_objective(
    X: RawMatrix,
    y: RawMatrix,
    rows: int,
    weighting: Weighting,
    ridge: float,
    wanted_error: float | None,
    max_cond: float,
) -> tuple[int, float, float, Array, Array]:
    """Refine with Cholesky's factor of the Gram matrix. The last two arguments are as in `solve_small`.

    Returns:
        The passes or `UNSOLVED`, the condition, a bound on the relative error, the coefficients and the intercepts.
    """
    cols, n_targets = column_count(X), column_count(y)
    _, _, has_intercept = weighting
    intercepts = np.zeros(n_targets)
    unsolved = (ZERO + UNSOLVED, math.inf, math.inf, np.zeros((0, 0)), intercepts)
    scales = np.zeros(cols + n_targets + LANES)
    for j in range(len(scales)):
        scales[j] = 1.0
    gram, squares, means = gram_of_rows(X, y, scales, weighting, ZERO, rows)
    total_weight = means[0, -1] + means[1, -1]
    if not (all_within(squares, SAFE_LOW, SAFE_HIGH) and max(total_weight, ridge) < SAFE_HIGH):
        return unsolved

    ridges, norms, y_norms = np.zeros(cols), np.zeros(cols), np.zeros(n_targets)
    basis, targets = np.zeros(cols, np.int64), np.zeros(n_targets, np.int64)
    # A bound on `cond_as_given` over the condition.
    centring_gain = 1.0
    for j in range(cols):
        ridges[j] = ridge
        gram[j, j] = squares[j] = squares[j] + ridge
        norms[j] = math.sqrt(squares[j])
        basis[j] = j
        if has_intercept:
            given_square = squares[j] + means[1, -1] * means[0, j] * means[0, j]
            centring_gain = max(centring_gain, math.sqrt((cols + 1) * given_square / squares[j]))
    for t in range(n_targets):
        targets[t] = cols + t
        y_norms[t] = math.sqrt(squares[cols + t])
    r_factor_t = factorise(gram, 0.0)
    bounds = factor_bounds(r_factor_t, norms, rows, np.bool_(True))  # type: ignore[arg-type]
    cond = bounds.sigma_max * bounds.inverse_norm
    if not (bounds.contraction < MAX_GRAM_CONTRACTION and cond * centring_gain < max_cond):
        return unsolved

    shifts, offsets, growth = split_means(means, squares, MAX_MEAN_TO_SPREAD)
    terms = Terms(1.0, ridges, total_weight if has_intercept else 0.0, shifts, offsets, growth)
    coef_dd, progress = initial_solution(r_factor_t, basis, cols)
    tolerance, is_finished = TOLERANCE, False
    if wanted_error is not None:
        tolerance = step_tolerance(wanted_error, bounds)
        is_finished = bound_unrefined(y_norms, basis, norms, bounds, coef_dd, progress, terms) <= wanted_error
    tolerances = np.zeros(n_targets)
    for t in range(n_targets):
        tolerances[t] = tolerance
    no_rhs, no_output, row_terms = np.zeros((2, 0, 0)), np.zeros((0, 0)), (weighting, shifts, offsets)
    # Not `refinement_loop`: a function for its gradient would be compiled with one more copy of the pass.
    passes = ZERO
    while not is_finished and passes < MAX_PASSES:
        sums = gradient_of_rows(X, y, scales, targets, coef_dd, n_targets, no_output, row_terms, ZERO, rows)
        sums = finish_gradient(sums, terms, targets, coef_dd)
        is_finished = refinement_step(
            sums, no_rhs, r_factor_t, basis, norms, bounds, n_targets, tolerances, coef_dd, progress, terms
        )
        passes += 1
    error = 0.0
    for t in range(n_targets):
        error = max(error, progress[ERROR_BOUND, t] / progress[SMALLEST_SCALE, t])
        if has_intercept:
            intercepts[t] = intercept_of(terms, coef_dd, t)
        ratio = lightest_column_ratio(y_norms[t], norms, math.sqrt(terms.total_weight), coef_dd[0, t], intercepts[t])
        if ratio > MAX_LIGHTEST_COLUMN_RATIO:
            return unsolved
    return passes, cond, error, coef_dd[0], intercepts
