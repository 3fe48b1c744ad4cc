"""The residual and X' times it, fused: each row of X comes from memory once."""

import numpy as np

from ..arrays import Array
from .jit import kernel
from .panel import Layout
from .rows import Compressed, Storage, add_row, aligned_copy, dot, or_if_sparse
from .simd import LANES, load, muladd, prefetch, read, read_square, splat, spread, store, total, totals

# How many bytes beyond the current rows to fetch.
_AHEAD = 2048


@kernel()
def sweep_rows(
    X: Storage, coef: Array, weight: float, target: Array, overwrite: bool, run: int, start: int, stop: int
) -> tuple[Array, float]:
    """With `r = X @ coef - weight * target` on a range of rows, return `X' r` and `r' r`. `r` may overwrite `target`.

    Sums are formed over `run` rows at a time, so that rounding does not grow with the height of X.
    """
    gradient = np.zeros(len(coef))
    coef, partial = aligned_copy(coef), aligned_copy(gradient)
    squares = 0.0
    for first in range(start, stop, run):
        last = min(first + run, stop)
        done, run_squares = _sweep_squares(X, coef, weight, target, overwrite, partial, first, last)
        for i in range(done, last):
            residual = dot(X, i, coef) - weight * target[i]
            add_row(X, i, residual, partial, 0)
            run_squares += residual * residual
            if overwrite:
                target[i] = residual
        squares += run_squares
        for j in range(len(coef)):
            gradient[j] += partial[j]
            partial[j] = 0.0
    return gradient, squares


def _no_squares(
    X: Compressed, coef: Array, weight: float, target: Array, overwrite: bool, gradient: Array, start: int, stop: int
) -> tuple[int, float]:
    return start, 0.0


@or_if_sparse(_no_squares)
def _sweep_squares(
    X: Layout, coef: Array, weight: float, target: Array, overwrite: bool, gradient: Array, start: int, stop: int
) -> tuple[int, float]:
    """Take `LANES` dense rows at a time, as far as they go. Return the row reached and the sum of squares."""
    address, cols, down, _, size = X
    stop -= (stop - start) % LANES
    squares = splat(0.0)
    for i in range(start, stop, LANES):
        here = address + i * down
        # The two loops fetch half of the next rows each, so that memory is never idle.
        ahead = here + LANES * down + _AHEAD
        products = spread(splat(0.0))
        for j in range(0, cols, LANES):
            products = muladd(read_square(here + j * size, down, cols - j, size), load(coef, j), products)
            for k in range(LANES // 2):
                prefetch(ahead + k * down + j * size)
        residuals = totals(products) - load(target, i) * weight
        squares = muladd(residuals, residuals, squares)
        if overwrite:
            store(target, i, residuals)
        factors = spread(residuals)
        for j in range(0, cols, LANES):
            square = read_square(here + j * size, down, cols - j, size)
            sums = splat(0.0)
            for k in range(LANES):
                sums = muladd(square[k], factors[k], sums)
            store(gradient, j, load(gradient, j) + sums)
            for k in range(LANES // 2, LANES):
                prefetch(ahead + k * down + j * size)
    return stop, total(squares)


@kernel()
def column_squares(X: Layout, start: int, stop: int) -> Array:
    """Each column's sum of squares over a range of dense rows."""
    address, cols, down, _, size = X
    squares = np.zeros(cols + LANES)
    for i in range(start, stop):
        for j in range(0, cols, LANES):
            prefetch(address + i * down + j * size + 2 * _AHEAD)
            values = read(address + i * down + j * size, cols - j, size)
            store(squares, j, muladd(values, values, load(squares, j)))
    return squares[:cols]
