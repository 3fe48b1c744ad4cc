"""Score whatever a solver returned against the reference, and overrule a false claim of "ok"."""

from __future__ import annotations

import math
import reprlib
from dataclasses import asdict, dataclass
from numbers import Integral, Number, Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lsqbench.solvers import Solution, Status
from lsqbench.solvers.arrays import EPS, Array

from .geometry import lengths_of, norms, relative

if TYPE_CHECKING:
    from lsqbench.datasets import Problem

    from .reference import Reference

WRONG, INACCURATE, UNVERIFIED = "wrong", "inaccurate", "unverified"
# Digits compare only under one measure. 1 was the norm of the error; 2 is the error of the worst coefficient.
DIGITS_MEASURE = 2
MOST_DIGITS = 16.0
_FEWEST_DIGITS = 2.0
_CERTIFIED_DIGITS = 15.0
_WRONG_SHARE = 0.1
_ROUNDING = 16 * EPS


@dataclass(frozen=True)
class Judgement:
    """The judge's word on one answer. Every number is finite, or None where it has no meaning.

    With several right-hand sides, digits and errors are those of the worst, costs are summed and R² is the mean.
    """

    status: str
    message: str = ""
    digits: float | None = None
    digits_basis: str | None = None
    worst_digits: float | None = None
    backward_error: float | None = None
    least_norm_distance: float | None = None
    certified_digits: float | None = None
    excess_cost: float | None = None
    test_cost: float | None = None
    test_r2: float | None = None
    forward_error: float | None = None
    fitted_error: float | None = None
    digits_measure: int = DIGITS_MEASURE


class Score(NamedTuple):
    """How near an iterate is. One that is unusable has 0 digits and an infinite excess cost."""

    digits: float
    excess_cost: float


class _UnusableError(Exception):
    """The answer is no array of finite coefficients in the right shape."""


def score(reference: Reference, iterate: object) -> Score:
    """Score an iterate through the factor, at a cost that does not grow with the rows."""
    try:
        coef = _coefficients(iterate, reference)
    except _UnusableError:
        return Score(0.0, math.inf)
    with np.errstate(all="ignore"):
        error = reference.weights * (coef - reference.coef.reshape(coef.shape))
        misfit = lengths_of(reference.geometry.factor @ error)
        digits = _digits((lengths_of(error) if reference.full_rank else misfit) / reference.size)
        excess_cost = reference.cost_of(misfit)
    return Score(min(digits, reference.digits), math.inf if math.isnan(excess_cost) else excess_cost)


def judge(problem: Problem, reference: Reference, answer: object) -> Judgement:
    """Judge a `Solution`, an array of coefficients, or anything else that a solver returned. It never raises."""
    claim, message = str(Status.OK), ""
    if isinstance(answer, Solution):
        claim, message, answer = str(answer.status), str(answer.message), answer.coef
    if claim not in tuple(Status):
        message = f"Its status, {reprlib.repr(claim)}, is not one of: {', '.join(Status)}."
        return Judgement(WRONG, message, 0.0, reference.basis)
    try:
        coef = _coefficients(answer, reference)
    except _UnusableError as flaw:
        if claim == Status.OK:
            return Judgement(WRONG, str(flaw), 0.0, reference.basis)
        return Judgement(claim, message or str(flaw), 0.0, reference.basis)
    with np.errstate(all="ignore"):
        return _measure(problem, reference, coef, claim, message)


def case_columns(problem: Problem, reference: Reference, answer: object) -> dict[str, Any]:
    """The judgement and the solver's own claims, as columns of a run's table."""
    columns = asdict(judge(problem, reference, answer))
    if isinstance(answer, Solution):
        columns |= {
            "iterations": int(answer.iterations) if isinstance(answer.iterations, Integral) else None,
            "rank": int(answer.rank) if isinstance(answer.rank, Integral) else None,
            "vouched_digits": _finite(float(answer.digits)) if isinstance(answer.digits, Real) else None,
            "route": answer.route and str(answer.route),
        }
    return columns


def problem_columns(problem: Problem, reference: Reference) -> dict[str, Any]:
    """What the reference knows of a problem, as columns of a run's table of problems."""
    ambiguity = ["A singular value lies near the cut-off, so the rank is ambiguous."]
    return {
        "rows": problem.rows,
        "cols": problem.cols,
        "targets": problem.y.size // problem.rows,
        "cond": problem.cond,
        "scaled_cond": reference.cond,
        "rank": reference.rank,
        "sure_digits": reference.digits,
        "digits_basis": reference.basis,
        "best_cost": _finite(reference.cost),
        "notes": [*problem.notes, *(ambiguity if reference.rank_ambiguous else [])],
    }


def _measure(problem: Problem, reference: Reference, coef: Array, claim: str, message: str) -> Judgement:
    best = reference.coef.reshape(coef.shape)
    error = reference.weights * (coef - best)
    if reference.full_rank:
        misfit = norms(reference.geometry.factor @ error)
        digits = _digits(norms(error) / reference.size)
    else:
        # The factor's rounding would pass a share of a harmless null vector for a misfit.
        misfit = norms(problem.X @ (coef - best)) / reference.y_norm
        digits = _digits(misfit / reference.size)
    # Expanded around w*, because y - X w in float64 is all rounding where the fit is close.
    change = misfit**2 - 2 * (error * reference.gradient).sum(axis=0)
    residual = np.sqrt(np.maximum(reference.residual**2 + change, 0))
    if claim == Status.OK and (objection := _objection(reference, misfit, change, digits)):
        claim, message = objection[0], f"{objection[1]} {message}".strip()
    test_cost, test_r2 = _on_test_rows(problem, coef)
    return Judgement(
        status=claim,
        message=message,
        digits=min(digits, reference.digits),
        digits_basis=reference.basis,
        worst_digits=_worst_digits(reference, error) if reference.full_rank else None,
        backward_error=_finite(_backward_error(reference, reference.weights * coef, error, residual)),
        least_norm_distance=None if reference.full_rank else _finite(relative(norms(coef - best), norms(best)).max()),
        certified_digits=_certified_digits(problem, coef),
        excess_cost=_finite(reference.cost_of(misfit)),
        test_cost=test_cost,
        test_r2=test_r2,
        forward_error=_finite((norms(error) / reference.size).max()),
        fitted_error=_finite(
            (misfit / np.maximum(norms(reference.geometry.factor @ (reference.weights * best)), 1e-6)).max()
        ),
    )


def _coefficients(answer: Any, reference: Reference) -> Array:
    """The answer as float64 of shape `(cols, k)`."""
    try:
        coef = np.asarray(answer)
        if coef.dtype.kind == "O" and all(isinstance(cell, Number) for cell in coef.flat):
            coef = coef.astype(np.float64)
    except Exception as error:  # Converting runs the code of whatever object came back.
        raise _not_numbers(answer) from error
    if coef.dtype.kind == "c":
        raise _UnusableError("It returned complex coefficients.")
    if coef.dtype.kind not in "iuf":
        raise _not_numbers(answer)
    if coef.shape != reference.coef.shape:
        raise _UnusableError(f"It returned the shape {coef.shape}; the coefficients have {reference.coef.shape}.")
    if np.ma.is_masked(answer):
        raise _UnusableError("It returned masked coefficients.")
    if not np.isfinite(coef).all():
        raise _UnusableError(f"{np.sum(~np.isfinite(coef))} of its {coef.size} coefficients are NaN or inf.")
    return coef.astype(np.float64, copy=False).reshape(len(coef), -1)


def _not_numbers(answer: object) -> _UnusableError:
    what = "None" if answer is None else f"a value of type {type(answer).__name__}"
    return _UnusableError(f"It returned {what}, not an array of real numbers. Return the coefficients or a Solution.")


def _objection(reference: Reference, misfit: Array, change: Array, digits: float) -> tuple[str, str] | None:
    """The status and the reason that overrule a claim of "ok", if any does."""
    rounding = _ROUNDING * (1 + norms(reference.weights * reference.coef.reshape(reference.weights.shape)))
    # A constant y has no spread to take a share of.
    spread = np.where(reference.spread > _ROUNDING, reference.spread, 1.0)
    # A fit that uses directions below the rank cut-off can be far from the reference's and yet no worse.
    acceptable = (misfit <= _WRONG_SHARE * spread + rounding) | (change <= 0)
    if not acceptable.all():
        share = (misfit / spread)[~acceptable].max()
        distance = f"by {share:.2g} times the spread of y" if np.isfinite(share) else "beyond float64's range"
        return WRONG, f"Its fitted values miss the best ones {distance}."
    if digits < min(_FEWEST_DIGITS, reference.digits):
        counted = "coefficients" if reference.full_rank else "fitted values"
        return INACCURATE, f"The fit is sound, but its {counted} have {math.floor(10 * digits) / 10} correct digits."
    return None


def _worst_digits(reference: Reference, error: Array) -> float:
    sizes = np.abs(reference.weights * reference.coef.reshape(error.shape))
    # A coefficient that the reference cannot tell from zero has no relative error.
    sizes = np.where(sizes > 10**-reference.digits * reference.size, sizes, reference.size)
    return min(_digits(np.abs(error) / sizes), reference.digits)


def _certified_digits(problem: Problem, coef: Array) -> float | None:
    if problem.certified is None:
        return None
    certified = np.reshape(problem.certified, coef.shape)
    return min(_digits(relative(np.abs(coef - certified), np.abs(certified))), _CERTIFIED_DIGITS)


def _backward_error(reference: Reference, z: Array, error: Array, residual: Array) -> float:
    """The Karlson-Waldén estimate over `|A|_F`. In the unit problem `|b| = 1`."""
    geometry = reference.geometry
    if geometry.frobenius == 0:
        return 0.0
    c = 1 / np.hypot(1 / geometry.frobenius, norms(z))
    gradient = reference.gradient - geometry.factor.T @ (geometry.factor @ error)
    return float((c * geometry.damped(gradient, c * residual)).max() / geometry.frobenius)


def _on_test_rows(problem: Problem, coef: Array) -> tuple[float | None, float | None]:
    if problem.X_test is None or problem.y_test is None or len(problem.y_test) == 0:
        return None, None
    y = problem.y_test.reshape(len(problem.y_test), -1)
    residual, spread = norms(problem.X_test @ coef - y), norms(y - y.mean(axis=0))
    return _finite(np.square(residual).sum() / (2 * len(y))), _finite(np.mean(1 - np.square(residual / spread)))


def _digits(relative_errors: Array) -> float:
    worst = float(relative_errors.max())
    return -math.log10(max(worst, 10**-MOST_DIGITS)) if worst < 1 else 0.0


def _finite(value: float | np.floating[Any]) -> float | None:
    return float(value) if math.isfinite(value) else None
