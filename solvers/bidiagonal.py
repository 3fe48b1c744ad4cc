"""LSQR's recurrences (Paige and Saunders, 1982), at one fused pass over X an iteration."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .arrays import Array
from .system import System, norm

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


def lsqr_iterates(system: System, scales: Array, b: Array) -> Iterator[Iterate]:
    """With `A = X * scales`, approach the least-norm minimiser of `|A @ coef - b|` from zero, without end."""

    def sweep(v: Array, weight: float) -> tuple[Array, float]:
        """Overwrite u with `A @ v - weight * u`. Return `A' u` and `|u|`."""
        product, length = system.sweep(v * scales, weight, u, overwrite=True)
        return product * scales, length

    # u is never normalised, which would cost a pass over it: the next sweep's weight divides by beta.
    u, coef = b.copy(), np.zeros(system.cols)
    v, beta = sweep(coef, -1.0)
    b_norm = residual = beta
    v = v / (beta or 1.0)
    alpha = diagonal = norm(v)
    direction = v = v / (alpha or 1.0)
    matrix_norm = fitted = 0.0
    while alpha and beta and diagonal:
        product, beta = sweep(v, alpha / beta)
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


def solve_by_lsqr(system: System, scales: Array, b: Array, max_iter: int, enough: float = math.inf) -> Iterate:
    """Iterate to full accuracy, unless `max_iter` comes first or `|coef|` passes `enough`."""
    for count, iterate in enumerate(lsqr_iterates(system, scales, b), 1):
        if iterate.backward_error < FULL_ACCURACY or count >= max_iter or norm(iterate.coef) > enough:
            break
    return iterate
