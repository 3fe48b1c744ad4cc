"""Triangular solves and a condition estimate. Only the lower triangle of L is read, and R is its transpose.

LAPACK has both, but its threads go on spinning after a call and would halve the speed of the pass that follows.
"""

import math

import numpy as np

from ..arrays import Array
from .runtime.jit import ZERO, kernel, snippet
from .runtime.simd import LANES, muladd, splat, total
from .runtime.simd_memory import load, store

_POWER_STEPS = 4


@kernel()
def forward(L: Array, x: Array) -> float:
    """Overwrite x with `L^-1 x`, and return its norm."""
    for i in range(len(x)):
        x[i] = (x[i] - _row_times(L, i, i, x)) / L[i, i]
    return norm(x)


@kernel()
def backward(L: Array, x: Array) -> None:
    """Overwrite x with `L'^-1 x`."""
    for i in range(len(x) - 1, -1, -1):
        x[i] /= L[i, i]
        _add_row(L, i, i, -x[i], x)


@kernel()
def with_projections(L: Array, rhs: Array) -> Array:
    """Append to L a row `L^-1 b` for each b in `rhs[0]`. These rows play the part of Q'y in solving `R'R u = b`."""
    _, k, cols = rhs.shape
    extended, x = np.zeros((cols + k, cols)), np.zeros(cols)
    for i in range(cols):
        for j in range(i + 1):
            extended[i, j] = L[i, j]
    for t in range(k):
        for j in range(cols):
            x[j] = rhs[0, t, j]
        forward(L, x)
        for j in range(cols):
            extended[cols + t, j] = x[j]
    return extended


@kernel()
def estimate_norms(L: Array, norms: Array) -> tuple[float, float]:
    """Estimate, from below, the 2-norms of R and of its inverse once its columns are divided by `norms`.

    It takes a few steps of the power method on `R'R`, and then on the inverse of that.
    """
    cols = len(norms)
    x, product = np.zeros(cols), np.zeros(cols)
    sigma_max = inverse_norm = 0.0
    for inverted in range(2):
        for j in range(cols):
            # A pseudo-random start (a multiplicative hash), so that no pattern in the data is orthogonal to it.
            x[j] = (j + 1) * (j + 2) * 2654435761 % 1009 - 404.5
        for _ in range(_POWER_STEPS):
            size = norm(x)
            # Dividing by a norm that has overflowed would leave zeros, and make a singular R look well-conditioned.
            if not size < math.inf:
                return 1.0, math.inf
            if inverted:
                for j in range(cols):
                    x[j] *= norms[j] / size
                forward(L, x)
                backward(L, x)
                for j in range(cols):
                    x[j] *= norms[j]
                inverse_norm = math.sqrt(norm(x))
            else:
                for j in range(cols):
                    product[j] = 0.0
                    _add_row(L, j, j + 1, x[j] / (norms[j] * size), product)
                for j in range(cols):
                    x[j] = _row_times(L, j, j + 1, product) / norms[j]
                sigma_max = math.sqrt(norm(x))
    if sigma_max * inverse_norm < math.inf:
        return max(sigma_max, 1.0), max(inverse_norm, 1.0)
    return 1.0, math.inf


@kernel()
def back_substitute(L: Array) -> tuple[Array, float]:
    """Solve `R w = Q'y`, given `[R Q'y]'`.

    Returns:
        The `(cols, k)` coefficients, which are NaN if R is singular, and the condition with unit columns.
    """
    augmented_cols, cols = L.shape
    coef, x = np.zeros((cols, augmented_cols - cols)), np.zeros(cols)
    for t in range(augmented_cols - cols):
        for j in range(cols):
            x[j] = L[cols + t, j]
        backward(L, x)
        for j in range(cols):
            coef[j, t] = x[j]
    col_norms = x
    for j in range(cols):
        col_norms[j] = math.sqrt(_dot(L, j * cols, j + 1, L[j]))
    sigma_max, inverse_norm = estimate_norms(L, col_norms)
    return coef, sigma_max * inverse_norm


@snippet
def norm(x: Array) -> float:
    return math.sqrt(_dot(x, ZERO, len(x), x))


@snippet
def _row_times(L: Array, row: int, count: int, x: Array) -> float:
    return _dot(L, row * L.shape[1], count, x)


@kernel(inline=True)
def _dot(values: Array, first: int, count: int, x: Array) -> float:
    """The dot product of the first `count` entries of x with `values.flat` from `first` on."""
    whole = count - count % LANES
    sums = splat(0.0)
    for j in range(0, whole, LANES):
        sums = muladd(load(values, first + j), load(x, j), sums)
    result: float = total(sums)
    for j in range(whole, count):
        result += values.flat[first + j] * x[j]
    return result


@kernel(inline=True)
def _add_row(L: Array, row: int, count: int, multiple: float, x: Array) -> None:
    """Add to x a multiple of the first `count` entries of a row."""
    whole = count - count % LANES
    for j in range(0, whole, LANES):
        store(x, j, muladd(load(L, row * L.shape[1] + j), multiple, load(x, j)))
    for j in range(whole, count):
        x[j] += L[row, j] * multiple
