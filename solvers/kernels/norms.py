"""The sums of squares of a matrix's columns, in one pass and with no copy."""

import numpy as np

from ..arrays import Array
from .jit import kernel
from .simd import LANES, load, muladd, prefetch, read, splat, store, total
from .storage import ByColumns, ByRows, Compressed, Storage, unpack, variants

_BYTES_AHEAD = 4096


@kernel()
def column_squares(X: Storage, cols: int, start: int, stop: int) -> Array:
    """Over a range of rows."""
    squares = np.zeros(cols + LANES)
    _add_squares(X, squares, start, stop)
    return squares[:cols]


def _add_sparse_squares(X: Compressed, squares: Array, start: int, stop: int) -> None:
    starts, columns, values = X
    for k in range(starts[start], starts[stop]):
        squares[columns[k]] += values[k] * values[k]


def _add_squares_down_columns(X: ByColumns, squares: Array, start: int, stop: int) -> None:
    address, cols, across, size = unpack(X)
    for j in range(cols):
        sums = splat(0.0)
        for i in range(start, stop, LANES):
            prefetch(address + j * across + i * size + _BYTES_AHEAD)
            values = read(address + j * across + i * size, stop - i, size)
            sums = muladd(values, values, sums)
        squares[j] = total(sums)


@variants(sparse=_add_sparse_squares, by_columns=_add_squares_down_columns)
def _add_squares(X: ByRows, squares: Array, start: int, stop: int) -> None:
    address, cols, down, size = unpack(X)
    for i in range(start, stop):
        for j in range(0, cols, LANES):
            prefetch(address + i * down + j * size + _BYTES_AHEAD)
            values = read(address + i * down + j * size, cols - j, size)
            store(squares, j, muladd(values, values, load(squares, j)))
