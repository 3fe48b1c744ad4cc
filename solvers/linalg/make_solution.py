"""Make a direct solver's `Solution`: coefficients in the user's units, and digits from a bound on their error."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.linalg import norm

from ..arrays import EPS, SIZE_FLOOR, Array
from ..kernels.objective import intercept_sensitivity
from ..solution import Solution, Status
from .problem import LeastSquares, double_double

# Coefficients that change by this share when they are converted to the user's units are refused.
_MAX_CONVERSION_ERROR = 1e-3
OUT_OF_RANGE = "The coefficients lie outside the range of float64. Change the units of X or y."


def make_solution(problem: LeastSquares, coef: Array, errors: Array | None = None, **fields: Any) -> Solution:
    """Make the `Solution`, with its intercept, from coefficients in working units.

    Args:
        coef: `(n_targets, cols)`. Or `(2, n_targets, cols)` in double-double, if `errors` covers the intercept too.
        errors: A bound on the relative error for each target. Without it, no digits are claimed.
        **fields: Other fields of the `Solution`.
    """
    covers_intercept = coef.ndim == 3
    coef_dd = coef
    if covers_intercept:
        coef = coef_dd[0]
    conversion_error = 0.0
    if problem.objective.intercept:
        intercepts = problem.intercepts(coef_dd if covers_intercept else double_double(coef))
        if errors is not None and not covers_intercept:
            errors = np.maximum(errors, _intercept_errors(problem, coef, intercepts, errors))
        if problem.is_rescaled:
            intercepts, conversion_error = _intercepts_in_user_units(problem, intercepts)
        fields["intercept"] = float(intercepts[0]) if problem.y.ndim == 1 else intercepts
    if problem.is_rescaled:
        coef, coef_error = _to_user_units(problem, coef)
        conversion_error += coef_error
        if not conversion_error < _MAX_CONVERSION_ERROR:
            fields |= {"status": Status.REFUSED, "message": OUT_OF_RANGE}
    digits = None if errors is None else digits_from_error(float(errors.max()) + conversion_error)
    return Solution(coef.T.reshape(problem.coef_shape), digits=digits, **fields)


def _intercept_errors(problem: LeastSquares, coef: Array, intercepts: Array, errors: Array) -> Array:
    """Bound the intercepts' relative errors, given errors relative to the norm of the coefficients of unit columns."""
    assert problem.terms is not None
    sizes = coef_sizes(problem, coef * problem.col_norms)
    sensitivity = intercept_sensitivity(problem.terms, np.arange(problem.cols), problem.col_norms)
    floor = sizes / math.sqrt(problem.terms.total_weight)
    # An infinite error times a size of zero gives NaN, for which no digits are claimed.
    with np.errstate(invalid="ignore"):
        return relative((errors + EPS) * sizes * sensitivity, np.maximum(np.abs(intercepts), floor))


def _intercepts_in_user_units(problem: LeastSquares, working: Array) -> tuple[Array, float]:
    """Convert intercepts. The error is inf if one overflows. One that underflows is nothing beside y's own rounding."""
    with np.errstate(all="ignore"):
        intercepts = np.ldexp(working, -problem.exponents[problem.cols :])
    return intercepts, 0.0 if np.isfinite(intercepts).all() else math.inf


def _to_user_units(problem: LeastSquares, working: Array) -> tuple[Array, float]:
    """Convert coefficients, and measure the relative error from overflow and underflow by converting them back."""
    shifts = _shifts_to_user_units(problem)
    with np.errstate(all="ignore"):
        coef = np.ldexp(working, shifts)
        lost = norm((np.ldexp(coef, -shifts) - working) * problem.safe_norms, axis=1)
        sizes = np.where(lost > 0, norm(working * problem.safe_norms, axis=1), 1)
        return coef, float(np.max(lost / sizes))


def in_working_units(problem: LeastSquares, solution: Solution) -> Array:
    """Recover the `(n_targets, cols)` coefficients from which `make_solution` made this solution."""
    coef: Array = np.ldexp(solution.coef.reshape(problem.cols, -1).T, -_shifts_to_user_units(problem))
    return coef


def _shifts_to_user_units(problem: LeastSquares) -> Any:
    return problem.exponents[: problem.cols] - problem.exponents[problem.cols :, None]


def coef_sizes(problem: LeastSquares, unit_coef: Array) -> Array:
    """What the norm of an error is relative to, for `(n_targets, cols)` coefficients of unit columns."""
    sizes: Array = np.maximum(norm(unit_coef, axis=1), SIZE_FLOOR * problem.y_norms)
    return sizes


def relative(errors: Array, sizes: Array) -> Array:
    """Divide errors by sizes, leaving them as they are where the size is zero."""
    return errors / np.where(sizes > 0, sizes, 1)


def digits_from_error(error: float) -> float:
    """The digits that are left by a relative error and by the rounding to float64."""
    return -math.log10(error + EPS) if error < 0.99 else 0.0


def rank_message(rank: int, shape: tuple[int, ...], is_ambiguous: bool = False, is_min_norm: bool = True) -> str:
    """The remark for a solution whose rank is deficient or ambiguous. Empty otherwise."""
    remarks = []
    if not is_min_norm:
        remarks.append(
            f"X has rank {rank} with {shape[1]} columns. The least norm in your units could spoil the fit, so this "
            "solution has the least norm for unit columns."
        )
    elif rank < min(shape):
        remarks.append(f"X has rank {rank} with {shape[1]} columns: of the equal fits, this one has the least norm.")
    if is_ambiguous:
        remarks.append("The rank is ambiguous: a singular value lies close to the cut-off.")
    return " ".join(remarks)


def with_doubt_of_least_norm(problem: LeastSquares, solution: Solution) -> Solution:
    """Take back the claim of the least norm from one of many minimisers, if none of its digits is shown."""
    rank, shape = solution.rank, problem.X.shape
    if solution.digits or solution.status is not Status.OK or rank is None or not 0 < rank < problem.cols:
        return solution
    if rank_message(rank, shape, is_min_norm=False) in solution.message:
        return solution
    others = solution.message.replace(rank_message(rank, shape), "").split()
    doubt = (
        f"X has rank {rank} with {shape[1]} columns. This is one of the equal fits, but may not have the least norm."
    )
    return replace(solution, message=" ".join([doubt, *others]))
