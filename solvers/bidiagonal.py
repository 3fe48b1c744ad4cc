"""LSQR's recurrences (Paige and Saunders, 1982), for any matrix that can be multiplied by a vector."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from .arrays import Array
from .system import System, norm

# `sweep(v, weight, u)` overwrites u with `A @ v - weight * u`, and returns `A' u` and `|u|`.
Sweep: TypeAlias = Callable[[Array, float, Array], tuple[Array, float]]

# At this backward error, no direction above the rank cut-off can hide a thirtieth of the residual.
FULL_ACCURACY = 1e-15


class Iterate(NamedTuple):
    """One of LSQR's iterates.

    Attributes:
        backward_error: The smaller of `|A'r| / (|A| |r|)` and `|r| / (|b| + |A| |coef|)`, from the recurrences.
        fitted: `|A @ coef|`. Like `|coef|`, it only grows.
    """

    coef: Array
    backward_error: float
    fitted: float


def sweep_of_pair(matvec: Callable[[Array], Array], rmatvec: Callable[[Array], Array]) -> Sweep:
    """For a matrix known by `v -> A @ v` and `u -> A' u`."""

    def sweep(v: Array, weight: float, u: Array) -> tuple[Array, float]:
        u *= -weight
        u += matvec(v)
        return rmatvec(u), norm(u)

    return sweep


def sweep_of_system(system: System, scales: Array) -> Sweep:
    """For `X * scales`, in one fused pass."""

    def sweep(v: Array, weight: float, u: Array) -> tuple[Array, float]:
        product, length = system.sweep(v * scales, weight, u, overwrite=True)
        return product * scales, length

    return sweep


def lsqr_iterates(sweep: Sweep, b: Array, cols: int) -> Iterator[Iterate]:
    """Approach the least-norm minimiser of `|A @ coef - b|` from zero, without end. Each iterate costs one sweep."""
    # u is never normalised, which would cost a pass over it: the next sweep's weight divides by beta.
    u, coef = np.array(b, order="C"), np.zeros(cols)
    v, beta = sweep(coef, -1.0, u)
    b_norm = residual = beta
    v = v / (beta or 1.0)
    alpha = diagonal = norm(v)
    direction = v = v / (alpha or 1.0)
    matrix_norm = fitted = 0.0
    while alpha and beta and diagonal:
        product, beta = sweep(v, alpha / beta, u)
        matrix_norm = max(matrix_norm, math.hypot(alpha, beta))
        v = product / (beta or 1.0) - beta * v
        alpha = norm(v)
        v /= alpha or 1.0

        pivot = math.hypot(diagonal, beta)
        cosine, sine = diagonal / pivot, beta / pivot
        coef = coef + (cosine * residual / pivot) * direction
        direction = v - (sine * alpha / pivot) * direction
        fitted = math.hypot(fitted, cosine * residual)
        diagonal, residual = -cosine * alpha, sine * residual
        yield Iterate(coef, min(abs(diagonal) / matrix_norm, residual / (b_norm + matrix_norm * norm(coef))), fitted)
    while True:
        yield Iterate(coef, 0.0, fitted)


def solve_by_lsqr(
    sweep: Sweep, b: Array, cols: int, max_iter: int, tol: float = FULL_ACCURACY, enough: float = math.inf
) -> Iterate:
    """Iterate until the backward error is below `tol`, `|coef|` is above `enough`, or `max_iter` is reached."""
    for count, iterate in enumerate(lsqr_iterates(sweep, b, cols), 1):
        if iterate.backward_error < tol or count >= max_iter or norm(iterate.coef) > enough:
            break
    return iterate
