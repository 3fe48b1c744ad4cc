"""Iterative refinement: the loop, the step with a triangular factor, and the bounds on the error.

Let R be triangular with `R'R` close to X'X, and `r = y - X w`. A step adds `d = (R'R)^-1 X'r` to the coefficients w.
(With R from QR, these are Björck's corrected seminormal equations.) For the error `e = w* - w` we have `X'r = X'X e`,
so the step turns `R e` into `(I - R^-T X'X R^-1) R e`. The norm of that matrix is called the contraction. Since d is
close to e, the error after the step satisfies

    |R e| <= contraction * |R d|,    |e| <= |R^-1| * contraction * |R d|.

All norms here are for X with unit columns. Small whole numbers in the bounds are safety factors, which the tests check
against exact arithmetic. A *fit* is one right-hand side: a column of y, or a dependent column of X.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..arrays import EPS, SIZE_FLOOR, Array
from .double_double import Indices, add_to, merge_sums
from .objective import Terms, intercept_scale
from .panel import HEIGHT
from .runtime.jit import also_in_kernels, kernel, snippet
from .triangular import backward, estimate_norms, forward, norm
from .value_range import min_and_max

# The rows of the progress table, which has a column for each fit: |R d| of the last step; the bound on |e|; the
# coefficients' norm; `smallest_scale`; and the residual's norm.
STEP_NORM, ERROR_BOUND, COEF_NORM, SMALLEST_SCALE, RESIDUAL_NORM = range(5)
# Refinement stops once its bound on the relative error is below this.
TOLERANCE = 4 * EPS
MAX_PASSES = 40
# Past this contraction, QR is cheaper than the passes that a factor of the Gram matrix would need.
MAX_GRAM_CONTRACTION = 1e-2
# A residual or a coefficient up to this share of the solution's norm is zero but for rounding.
ZERO_SHARE = 32 * EPS
# Past this `lightest_column_ratio`, the rounding of a pass may reach the digits of a light column's coefficient.
MAX_LIGHTEST_COLUMN_RATIO = 1e13


class FactorBounds(NamedTuple):
    """What the error bounds need to know of a triangular factor R, for unit columns.

    Attributes:
        sigma_max: An estimate of `|R|`, from below.
        inverse_norm: An estimate of `|R^-1|`, which is `1 / sigma_min`, from below.
        contraction: A bound on the share of the error that is left after one step.
        safety_factor: By how much that bound may overstate the contraction.
    """

    sigma_max: float
    inverse_norm: float
    contraction: float
    safety_factor: float


def refinement_loop(
    gradient: Callable[..., Array],
    gradient_args: tuple[Any, ...],
    step: Callable[..., bool],
    step_args: tuple[Any, ...],
    max_passes: int,
) -> tuple[int, bool]:
    """Alternate a pass over X with a step that updates the coefficients in place, until the step returns True.

    Arguments come in tuples, since compiled code has no `partial`.

    Returns:
        The number of passes, and whether the step returned True within `max_passes`.
    """
    passes = 0
    finished = False
    while not finished and passes < max_passes:
        finished = step(gradient(*gradient_args), *step_args)
        passes += 1
    return passes, finished


compiled_refinement_loop = snippet(refinement_loop)


@kernel()
def factor_bounds(r_factor_t: Array, norms: Array, rows: int, from_gram: bool) -> FactorBounds:
    """Estimate a factor's condition and bound its contraction. `norms` are those of the columns that it covers.

    Cholesky gives `R'R = X'X + E` with `|E|` about `eps |X|^2`, so the contraction is `|E| |R^-1|^2`. Householder QR
    gives the exact R of `X + F` with `|F|` about `eps |X|`, so it is about `2 |F| |R^-1|`. (Higham, Accuracy and
    Stability of Numerical Algorithms, chapters 10 and 19.) Independent roundings of the entries add `eps sqrt(cols)`
    to `|E|` or `|F|`.
    """
    sigma_max, inverse_norm = estimate_norms(r_factor_t, norms)
    root_cols = math.sqrt(len(norms))
    if from_gram:
        # Adding similar blocks of rows can round the same way each time, so the error may grow with their number.
        safety_factor = 16 + rows / (4 * HEIGHT)
        contraction = safety_factor * EPS * (sigma_max * sigma_max + root_cols) * inverse_norm * inverse_norm
    else:
        safety_factor = 16.0
        contraction = 2 * safety_factor * EPS * (sigma_max + root_cols) * inverse_norm
    return FactorBounds(sigma_max, inverse_norm, contraction, safety_factor)


@kernel()
def initial_solution(r_factor_t: Array, basis: Indices, cols: int) -> tuple[Array, Array]:
    """Solve `R w = Q'y` for each row `Q'y` below the factor's triangle.

    Returns:
        The coefficients in double-double, `(2, fits, cols)`, with zeros outside the basis; and a new progress table.
    """
    rank = len(basis)
    n_fits = len(r_factor_t) - rank
    coef = np.zeros((2, n_fits, cols))
    progress = np.zeros((5, n_fits))
    x = np.zeros(rank)
    for t in range(n_fits):
        for j in range(rank):
            x[j] = r_factor_t[rank + t, j]
        progress[STEP_NORM, t] = norm(x)
        backward(r_factor_t, x)
        for j in range(rank):
            coef[0, t, basis[j]] = x[j]
    return coef, progress


@kernel()
def refinement_step(
    sums: Array,
    rhs: Array,
    r_factor_t: Array,
    basis: Indices,
    norms: Array,
    bounds: FactorBounds,
    n_precise: int,
    tolerances: Array,
    coef: Array,
    progress: Array,
    terms: Terms | None,
) -> bool:
    """Take one step for each fit, update `coef` and `progress`, and say whether all fits are finished.

    Args:
        sums: The result of a gradient pass at `coef`.
        rhs: `(2, fits, cols)`, added to the gradients in order to solve `X'X u = rhs`. It may have no fits.
        norms: Of the columns in the basis.
        n_precise: As given to the pass. These first fits are to columns of y, and the others to dependent columns.
        tolerances: For each fit, the relative error that is good enough.
        terms: Of the objective, if it is not the plain one.
    """
    merge_sums(sums, rhs)
    inverse_norm = bounds.inverse_norm
    rank = len(basis)
    cols = coef.shape[2]
    x = np.zeros(rank)
    finished = True
    for t in range(len(tolerances)):
        for j in range(rank):
            x[j] = sums[0, t, basis[j]]
        step_norm = forward(r_factor_t, x)
        backward(r_factor_t, x)
        for j in range(rank):
            add_to(coef, t, basis[j], x[j], 0.0)
            x[j] = coef[0, t, basis[j]] * norms[j]
        residual_norm = math.sqrt(sums[0, t, cols])
        coef_norm = max(norm(x), SIZE_FLOOR * residual_norm)

        # The ratio of successive steps measures the contraction, in case the bound on it is too low.
        step_ratio = step_norm / progress[STEP_NORM, t] if step_norm > 0 else 0.0
        contraction = min(max(bounds.contraction, 4 * step_ratio), 4.0)
        removable_error = inverse_norm * contraction * step_norm
        # No step removes the pass's own rounding. That of r, `eps^2 |w|`, reaches w through X^+. That of X'r,
        # `eps^2 |r|` in double-double and `eps |r|` otherwise, reaches it through (X'X)^-1.
        gradient_eps = EPS * EPS if t < n_precise else EPS
        rounding = 4 * EPS * EPS * coef_norm + 4 * inverse_norm * residual_norm * gradient_eps
        rounding_error = inverse_norm * math.sqrt(rank) * rounding
        # The least residual r* is orthogonal to X e, so `|r*|^2 = |r|^2 - |X e|^2`, and `|X e|` is about `|R d|`.
        least_residual_square = max((residual_norm - step_norm) * (residual_norm + step_norm), 0.0)
        scale = min(smallest_scale(x, math.sqrt(least_residual_square)), coef_norm)

        if terms is not None:
            rounding_error *= terms.growth
            if t < n_precise:
                residual = math.sqrt(least_residual_square)
                scale = min(scale, intercept_scale(terms, coef, t, basis, norms, residual, ZERO_SHARE * norm(x)))

        if t < n_precise:
            # A small coefficient should be right too, not only the norm.
            allowed_error = tolerances[t] * min(coef_norm, bounds.safety_factor * scale)
        else:
            allowed_error = tolerances[t] * coef_norm
            if least_residual_square > step_norm * step_norm / 64:
                # The dependency is not exact. Its residual leaves its coefficients uncertain by `|R^-1| |r*|`, so
                # refining far beyond that gains nothing.
                allowed_error = max(allowed_error, 1e-8 * inverse_norm * math.sqrt(least_residual_square))
        # The first step is compared with the solution itself, which may be zero, so only later ones can stall.
        stalled = step_ratio > 0.9 and progress[COEF_NORM, t] > 0
        finished &= removable_error <= max(allowed_error, rounding_error / 16) or stalled

        progress[STEP_NORM, t] = step_norm
        progress[ERROR_BOUND, t] = removable_error + rounding_error
        progress[COEF_NORM, t] = coef_norm
        progress[SMALLEST_SCALE, t] = scale
        progress[RESIDUAL_NORM, t] = math.sqrt(least_residual_square + contraction * step_norm * step_norm)
    return finished


@also_in_kernels
def step_tolerance(wanted_error: float, bounds: FactorBounds) -> float:
    """The tolerance for `refinement_step`, given the relative error that has to be shown, or 0 if none has.

    A step stops with a bound of up to the safety factor times its tolerance, since the error is then below it anyway.
    """
    return wanted_error / (2 * bounds.safety_factor) if wanted_error > 0 else TOLERANCE


@kernel()
def bound_unrefined(
    y_norms: Array,
    basis: Indices,
    norms: Array,
    bounds: FactorBounds,
    coef: Array,
    progress: Array,
    terms: Terms | None,
) -> float:
    """Bound the error of `initial_solution` from Cholesky's factor of all columns, with no pass over X.

    It solves `(X'X + E) w = X'y + f`. With `|E|` as in `factor_bounds`, and `|f|` at most `|E| |y|`, its error
    `(X'X)^-1 (f - E w)` is at most `contraction * (|w| + |y|)`. The same roundings leave the least residual's square,
    `|y|^2 - |Q'y|^2`, uncertain by `|E| (|w| + |y|)^2`.

    Returns:
        The largest relative error of a coefficient. The bounds also go into `progress`.
    """
    worst = 0.0
    for t in range(len(y_norms)):
        least, squares = math.inf, 0.0
        for j in range(len(norms)):
            size = abs(coef[0, t, j]) * norms[j]
            least = min(least, size)
            squares += size * size
        coef_norm = math.sqrt(squares)
        size = coef_norm + y_norms[t]
        error = bounds.contraction * size
        residual_square = (y_norms[t] - progress[STEP_NORM, t]) * (y_norms[t] + progress[STEP_NORM, t])
        uncertainty = error * size / (bounds.inverse_norm * bounds.inverse_norm)
        residual_norm = math.sqrt(max(residual_square - uncertainty, 0.0))
        scale = min(max(least, residual_norm), coef_norm)
        if terms is not None:
            scale = min(scale, intercept_scale(terms, coef, t, basis, norms, residual_norm, 0.0))
        # The sizes are themselves uncertain by the error.
        scale = max(scale - error, 0.0)
        progress[ERROR_BOUND, t] = error
        progress[SMALLEST_SCALE, t] = scale
        progress[RESIDUAL_NORM, t] = math.sqrt(max(residual_square + uncertainty, 0.0))
        if not error <= worst * scale:
            worst = error / scale if scale > 0 else math.inf
    return worst


@kernel()
def smallest_scale(coef: Array, residual_norm: float) -> float:
    """The smallest denominator in the measure of digits (docs/reference/measuring.md), for unit columns.

    A coefficient's error is relative to the larger of its own size and the residual's norm. Without a residual,
    coefficients that are zero are left out.
    """
    zero = ZERO_SHARE * norm(coef)
    least = math.inf
    for value in coef:
        if residual_norm > zero or abs(value) > zero:
            least = min(least, abs(value))
    return max(least, residual_norm)


@kernel()
def lightest_column_ratio(y_norm: float, norms: Array, root_weight: float, coef: Array, intercept: float) -> float:
    """By how much an error relative to y can grow in the plain coefficients, as it does beside a heavy row with zeros.

    Args:
        root_weight: The norm of the intercept's column, or 0 if there is none.
    """
    least, largest = root_weight if root_weight > 0 else math.inf, abs(intercept)
    for j in range(len(norms)):
        if norms[j] > 0:
            least = min(least, norms[j])
    for j in range(len(coef)):
        largest = max(largest, abs(coef[j]))
    return y_norm / least / largest if largest > 0 else 0.0


@kernel()
def dependency_tolerance(norms: Array) -> float:
    """The relative error to which to fit a dependent column, on a basis of columns with these norms.

    The step to the least norm goes to the user's units and back. Each way can magnify an error by the norms' ratio.
    """
    least, most = min_and_max(norms)
    return EPS / 64 * (least / most) * (least / most)


@kernel()
def wide_cond_bound(row_norms: Array, max_col_norm: float, inverse_norm: float, cols: int) -> float:
    """Bound the condition of a wide X with unit columns, given `1 / sigma_min` of X with unit rows.

    With unit columns, sigma_max is at most `sqrt(cols)`. Undoing the scaling of the rows and then scaling the columns
    multiplies sigma_min by at least `min(row_norms) / max_col_norm`.
    """
    least_row_norm, _ = min_and_max(row_norms)
    return math.sqrt(cols) * max_col_norm * inverse_norm / least_row_norm
