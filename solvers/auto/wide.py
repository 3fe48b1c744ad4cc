"""`auto` for more columns than rows. The solution is `w = X'u`, so it needs only a factor of the rows."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.linalg import norm

from ..arrays import EPS, SIZE_FLOOR, Array
from ..kernels.refinement import wide_cond_bound
from ..linalg.dual import Dual, DualFits
from ..linalg.factor import Factor
from ..linalg.make_solution import digits_from_error, relative
from ..linalg.min_norm import MAX_FIT_LOSS
from ..linalg.problem import LeastSquares, double_double
from ..linalg.rank import max_full_rank_cond
from ..linalg.refinement import smallest_scales
from ..solution import Solution

# Rounding the least norm may cost the fit this many times what rounding any other answer would.
_MAX_EXCESS_ROUNDING = 30
# With norms within this factor of 1, u and its products cannot overflow or underflow.
_MAX_MODERATE_NORM = 1e50
# Smaller coefficients would have lost digits to underflow.
_MIN_COEF = 1e-305
# With a larger bound on the error, the truncated SVD is the better answer.
_MAX_USEFUL_ERROR = 1e-3


def by_gram(problem: LeastSquares) -> Solution | None:
    """Refine with Cholesky's factor of the rows."""
    return _by_independent_rows(problem, Dual.gram_factor, problem.acceptable_error)


def by_qr(problem: LeastSquares) -> Solution | None:
    """Refine with Householder's factor of the rows."""
    return _by_independent_rows(problem, Dual.qr_factor, problem.acceptable_error)


def with_fewer_digits(problem: LeastSquares) -> Solution | None:
    """`by_qr` for a problem that has no better route left."""
    return _by_independent_rows(problem, Dual.qr_factor, _MAX_USEFUL_ERROR)


def _by_independent_rows(
    problem: LeastSquares, factorise: Callable[[Dual], Factor | None], max_error: float
) -> Solution | None:
    """Refine with a factor of all the rows. None if they are dependent, or the columns' units differ too much.

    Scaling the rows does nothing for such columns, so they are left to the routes that scale the columns.
    """
    # Before the transpose is read, so that a cell that is not finite is named by its position in X.
    problem.compute_norms()
    dual = Dual(problem)
    factor = factorise(dual)
    if factor is None or not has_moderate_units(problem):
        return None
    cond_bound = wide_cond_bound(factor.norms, dual.max_col_norm, factor.inverse_norm, problem.cols)
    if not cond_bound < max_full_rank_cond(problem.cutoff):
        return None
    fits = dual.solve(factor, double_double(problem.Y.T), problem.tolerance / max(cond_bound, problem.cols))
    if not is_accurate(problem, fits, max_error):
        return None
    # A ridge makes the solution unique.
    rank = problem.cols if problem.objective.ridge else len(dual.rows)
    return dual_solution(problem, fits, rank=rank, route="gram" if factor.from_gram else "qr", cond=factor.cond)


def has_moderate_units(problem: LeastSquares) -> bool:
    """Whether neither the columns nor the rows need scaling. A ridge may have any size."""
    for side in (problem, problem.transposed):
        side.compute_norms()
    if problem.transposed.is_rescaled or (problem.is_rescaled and not problem.objective.ridge):
        return False
    y_sizes = np.abs(problem.Y).max(axis=0)
    sizes = np.append(y_sizes[y_sizes > 0], problem.transposed.norms.max() or 1)
    return bool(sizes.min() > 1 / _MAX_MODERATE_NORM and sizes.max() < _MAX_MODERATE_NORM)


def relative_for_unit_columns(problem: LeastSquares, coef: Array, errors: Array) -> Array:
    """Convert bounds on the plain norm of the error into relative ones for unit columns."""
    norms = _relative_norms(problem)[0]
    # Dividing by the largest coefficient keeps the squares in range.
    largest = np.abs(coef).max(axis=1)
    return relative(relative(errors, largest), norm(relative(coef, largest[:, None]) * norms, axis=1))


def is_accurate(problem: LeastSquares, fits: DualFits, max_error: float | Array) -> bool:
    """Whether the bound on the norm of the error is small enough, and the coefficients survive rounding."""
    largest = np.abs(fits.coef).max(axis=1)
    has_underflow = ((largest > 0) & (largest < _MIN_COEF)).any()
    errors = relative_for_unit_columns(problem, fits.coef, fits.errors)
    return bool((errors < max_error).all() and not has_underflow and not _may_fit_worse(problem, fits.coef))


def dual_solution(problem: LeastSquares, fits: DualFits, *, rank: int, **fields: Any) -> Solution:
    """Make the `Solution`. At full rank its digits are those of the worst coefficient, and otherwise of their norm."""
    coef, intercepts = fits.coef, fits.intercepts
    is_constant = problem.scales[: problem.cols] == 0
    if is_constant.any():
        # What rounding has left on a constant column belongs to the intercept.
        first = int(np.argmax(problem.objective.weights)) if problem.objective.weights is not None else 0
        row = problem.X[[first]]
        intercepts = intercepts + (row @ (coef * is_constant).T)[0]
        coef = np.where(is_constant, 0.0, coef)

    norms, unit = _relative_norms(problem)
    unit_coef = coef * norms * unit
    with np.errstate(all="ignore"):
        if rank == problem.cols:
            scales = smallest_scales(unit_coef, fits.residual_norms)
        else:
            scales = np.maximum(norm(unit_coef, axis=1), SIZE_FLOOR * fits.residual_norms)
        errors = relative(fits.errors * unit, scales)
        if problem.objective.intercept:
            assert problem.terms is not None
            root_weight = math.sqrt(problem.terms.total_weight) / math.sqrt(problem.weight_scale)
            if rank == problem.cols:
                # The intercept counts as one more coefficient, and may be far smaller than the others.
                scales = smallest_scales(np.c_[unit_coef, intercepts * root_weight], fits.residual_norms)
            intercept_scales = np.maximum(np.abs(intercepts), scales / root_weight)
            errors = np.maximum(errors, relative(fits.intercept_errors, intercept_scales))
            fields["intercept"] = float(intercepts[0]) if problem.y.ndim == 1 else intercepts
    digits = digits_from_error(float(errors.max()))
    return Solution(coef.T.reshape(problem.coef_shape), rank=rank, iterations=fits.passes, digits=digits, **fields)


def _relative_norms(problem: LeastSquares) -> tuple[Array, float]:
    """The columns' norms in the user's units as shares of the largest, and the largest."""
    norms = np.ldexp(problem.col_norms, -problem.exponents[: problem.cols]) * (problem.scales[: problem.cols] != 0)
    largest = float(norms.max()) or 1.0
    return norms / largest, largest / math.sqrt(problem.weight_scale)


def _may_fit_worse(problem: LeastSquares, coef: Array) -> bool:
    """Whether the terms of `X w` cancel so much, through the columns' units, that rounding w may spoil the fit.

    With the columns' norms in D, rounding costs the fit `eps |D w|`. Since `w = X'u`, any v with the same fit has
    `v'w = w'w`, and so `|D v| >= |w|^2 / |w / D|`. Where `|D w|` is near that bound, no other answer would do better.
    """
    norms, unit = _relative_norms(problem)
    y_norms = np.ldexp(problem.y_norms, -problem.exponents[problem.cols :]) / math.sqrt(problem.weight_scale)
    is_noticeable = EPS * norm(coef * norms * unit, axis=1) > MAX_FIT_LOSS * y_norms
    if not is_noticeable.any():
        return False
    w, norms = coef[is_noticeable][:, norms > 0], norms[norms > 0]
    w = w / np.abs(w).max(axis=1, keepdims=True)
    with np.errstate(over="ignore", invalid="ignore"):
        excess = norm(w * norms, axis=1) * norm(w / norms, axis=1) / norm(w, axis=1) ** 2
    return not (excess <= _MAX_EXCESS_ROUNDING).all()
