"""Multiply `[X Y]` by a sparse sign matrix that is never stored.

The sketch's rows form `BANDS` bands. Each row of `[X Y]` is added, with a random sign, to one random row of each band.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .rows import add_row
from .runtime.jit import ZERO, kernel
from .runtime.simd import lane
from .runtime.simd_memory import prefetch, read
from .storage import ColumnMajor, RowMajor, Storage, aligned_zeros, column_count, unpack, variants, whole_vectors

# The entries in a column of the sign matrix, as in Epperly, Meier and Nakatsukasa (2024).
BANDS = 8
_BYTES_AHEAD = 128


class SignMatrix(NamedTuple):
    """A sparse sign matrix of `BANDS * band_rows` rows."""

    band_rows: int
    seed: int


@kernel()
def sketch_rows(
    X: Storage, Y: RowMajor, x_width: int, signs: SignMatrix, start: int, stop: int, start_band: int, stop_band: int
) -> Array:
    """A range of the bands of the sketch of a range of rows, with Y's columns from `x_width` on.

    Threads take whole bands, so their number does not change the result.
    """
    band_rows, seed = signs
    width = x_width + whole_vectors(column_count(Y.matrix))
    size = (stop_band - start_band) * band_rows * width
    sums = aligned_zeros(size + width)
    row_buffer = sums[size:]
    for i in range(start, stop):
        source = _with_contiguous_row(X, i, row_buffer)
        for band in range(start_band, stop_band):
            bits = _splitmix64(np.uint64(seed), np.uint64(i * BANDS + band))
            # The high 32 bits, read as a fraction, choose the row. One low bit chooses the sign.
            row_in_band = np.int64(((bits >> np.uint64(32)) * np.uint64(band_rows)) >> np.uint64(32))
            sign = 1.0 - np.int64(bits & np.uint64(2))
            offset = int((band - start_band) * band_rows + row_in_band) * width
            add_row(source, i, sign, sums, offset)
            add_row(Y, i, sign, sums, offset + x_width)
    return sums[:size].reshape(-1, width)


def _unchanged(X: Storage, i: int, buffer: Array) -> Storage:
    return X


def _gather_row(X: ColumnMajor, i: int, buffer: Array) -> RowMajor:
    address, cols, _, col_stride, itemsize = unpack(X)
    for j in range(cols):
        entry = address + j * col_stride + i * itemsize
        prefetch(entry + _BYTES_AHEAD)
        buffer[j] = lane(read(entry, 1, itemsize), 0)
    # With a row stride of zero, every row is the buffer.
    matrix = np.int64(buffer.ctypes.data), cols, ZERO, buffer.itemsize, buffer.itemsize
    return RowMajor(matrix, np.float64(0))  # type: ignore[arg-type]


@variants(sparse=_unchanged, column_major=_gather_row)
def _with_contiguous_row(X: Storage, i: int, buffer: Array) -> Storage:
    """A matrix whose row `i` is X's, and is contiguous. That row may lie in `buffer`."""
    return X


@kernel(inline=True)
def _splitmix64(seed: np.uint64, position: np.uint64) -> np.uint64:
    """The random bits at this position in the sequence of the SplitMix64 generator."""
    bits = seed + position * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
