"""The residual and X' times it, fused: each entry of X comes from memory once."""

from typing import Any

import numpy as np

from ..arrays import Array
from .jit import ZERO, kernel
from .panel import aligned_zeros
from .rows import add_row, dot
from .simd import (
    LANES,
    lane,
    load,
    load_square,
    muladd,
    prefetch,
    read,
    read_square,
    splat,
    spread,
    store,
    store_square,
    total,
    totals,
)
from .storage import ByColumns, ByRows, Storage, unpack, variants

# How far ahead to fetch: in bytes along a row-major X, and in columns across a column-major one.
_BYTES_AHEAD, _COLUMNS_AHEAD = 1024, 12
_BLOCK = LANES * LANES


def _row_by_row(
    X: Storage, coef: Array, weight: float, target: Array, out: Array, gradient: Array, start: int, stop: int
) -> float:
    squares = 0.0
    for i in range(start, stop):
        residual = dot(X, i, coef) - weight * target[i]
        add_row(X, i, residual, gradient, ZERO)
        squares += residual * residual
        if len(out):
            out[i] = residual
    return squares


_few_rows = kernel(inline=True)(_row_by_row)


def _down_columns(
    X: ByColumns, coef: Array, weight: float, target: Array, out: Array, gradient: Array, start: int, stop: int
) -> float:
    """Go down a column-major X in blocks of rows, adding each to the gradient while the next is read."""
    address, cols, across, size = unpack(X)
    sums, squares, residuals = aligned_zeros(cols * LANES), splat(0.0), spread(splat(0.0))
    whole = stop - (stop - start) % _BLOCK
    behind = address + start * size
    for i in range(start, whole, _BLOCK):
        here, fresh = address + i * size, load_square(target, i, LANES) * splat(-weight)
        for j in range(cols):
            fresh = muladd(read_square(here + j * across, LANES * size, LANES, size), coef[j], fresh)
            _add_products(read_square(behind + j * across, LANES * size, LANES, size), residuals, sums, j * LANES)
            blocks, column = divmod(np.uint32(j + _COLUMNS_AHEAD), np.uint32(cols))
            for line in range(0, _BLOCK * size, 64):
                prefetch(here + column * across + blocks * _BLOCK * size + line)
        residuals, behind = fresh, here
        for k in range(LANES):
            squares = muladd(residuals[k], residuals[k], squares)
        if len(out):
            store_square(out, i, LANES, residuals)
    for j in range(cols if whole > start else 0):
        _add_products(read_square(behind + j * across, LANES * size, LANES, size), residuals, sums, j * LANES)

    for i in range(whole, stop, LANES):
        residual = read(target.ctypes.data + 8 * i, stop - i, 8) * -weight
        for j in range(cols):
            residual = muladd(read(address + i * size + j * across, stop - i, size), coef[j], residual)
        for j in range(cols):
            values = read(address + i * size + j * across, stop - i, size)
            store(sums, j * LANES, muladd(values, residual, load(sums, j * LANES)))
        squares = muladd(residual, residual, squares)
        for k in range(min(stop - i, LANES, len(out))):
            out[i + k] = lane(residual, k)
    for j in range(cols):
        gradient[j] += total(load(sums, j * LANES))
    return float(total(squares))


@variants(sparse=_row_by_row, by_columns=_down_columns)
def sweep_rows(
    X: ByRows, coef: Array, weight: float, target: Array, out: Array, gradient: Array, start: int, stop: int
) -> float:
    """With `r = X @ coef - weight * target` on a range of rows, add `X' r` to `gradient` and return `r' r`.

    `r` is written to `out`, which may be `target` itself, or empty.

    The rows are cut into `LANES` strands that are followed at once: memory delivers several streams faster than one.
    Each step adds the rows of the step before to the gradient while it reads its own, so that memory is never idle.
    """
    address, cols, down, size = unpack(X)
    length = (stop - start) // LANES
    gap = length * down
    squares = residuals = splat(0.0)
    behind = address + start * down
    for i in range(start, start + length):
        here, factors = address + i * down, spread(residuals)
        products = read_square(target.ctypes.data + 8 * i, 8 * length, 1, 8) * splat(-weight)
        prefetch(target.ctypes.data + 8 * (i + 32 + (i & LANES - 1) * length))
        for j in range(0, cols, LANES):
            products = muladd(read_square(here + j * size, gap, cols - j, size), load(coef, j), products)
            _add_products(read_square(behind + j * size, gap, cols - j, size), factors, gradient, j)
            for k in range(LANES):
                prefetch(here + j * size + k * gap + _BYTES_AHEAD)
        residuals, behind = totals(products), here
        squares = muladd(residuals, residuals, squares)
        if len(out):
            for k in range(LANES):
                out[i + k * length] = lane(residuals, k)
    for j in range(0, cols if length else 0, LANES):
        _add_products(read_square(behind + j * size, gap, cols - j, size), spread(residuals), gradient, j)
    return float(total(squares)) + _few_rows(X, coef, weight, target, out, gradient, start + LANES * length, stop)


@kernel(inline=True)
def _add_products(values: Any, factors: Any, sums: Array, at: int) -> None:
    """Multiply two squares, and add all the vectors of the result to the one at `sums[at]`."""
    products = values[0] * factors[0]
    for k in range(1, LANES):
        products = muladd(values[k], factors[k], products)
    store(sums, at, load(sums, at) + products)
