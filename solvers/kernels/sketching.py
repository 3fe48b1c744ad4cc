"""Multiply `[X Y]` by a sparse sign matrix that is never stored."""

from typing import TypeAlias

import numpy as np

from ..arrays import Array
from .jit import kernel
from .rows import add_row
from .simd import lane, prefetch, read
from .storage import ByColumns, ByRows, Storage, unpack, variants

Span: TypeAlias = tuple[int, int]

BANDS = 8
_BYTES_AHEAD = 128


@kernel()
def sketch_rows(
    X: Storage, Y: Array, seed: int, rows: Span, sums: Array, y_sums: Array, spares: Array, start: int, stop: int
) -> None:
    """Add each of these rows, with a random sign, to one random row in each band from `start` to `stop`.

    `sums` is `(BANDS * height, padded cols)`, and `spares` has room for a row of X for each band. Threads take whole
    bands, so their number changes nothing.
    """
    height, width = len(sums) // BANDS, sums.shape[1]
    flat, spare = sums.reshape(-1), spares[start]
    for i in range(rows[0], rows[1]):
        source = _with_row(X, i, spare)
        for band in range(start, stop):
            bits = _mix(np.uint64(seed) + np.uint64(i * BANDS + band) * np.uint64(0x9E3779B97F4A7C15))
            row = band * height + np.int64((bits >> np.uint64(32)) * np.uint64(height) >> np.uint64(32))
            sign = 1.0 - np.int64(bits & np.uint64(2))
            add_row(source, i, sign, flat, row * width)
            for t in range(Y.shape[1]):
                y_sums[row, t] += sign * Y[i, t]


def _as_it_is(X: Storage, i: int, spare: Array) -> Storage:
    return X


def _gathered(X: ByColumns, i: int, spare: Array) -> ByRows:
    address, cols, across, size = unpack(X)
    for j in range(cols):
        prefetch(address + j * across + i * size + _BYTES_AHEAD)
        spare[j] = lane(read(address + j * across + i * size, 1, size), 0)
    return ByRows(np.int64(spare.ctypes.data), cols, 0, np.float64(0))  # type: ignore[arg-type]


@variants(sparse=_as_it_is, by_columns=_gathered)
def _with_row(X: Storage, i: int, spare: Array) -> Storage:
    """A matrix whose row `i` is X's, and can be read as a row. It may lie in `spare`."""
    return X


@kernel(inline=True)
def _mix(bits: np.uint64) -> np.uint64:
    """SplitMix64's finaliser: a counter in, random bits out."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
