"""`[X y]' X` with products in float32, in half the time. Refinement makes up for the digits that this loses."""

from typing import Any

import numpy as np

from ..arrays import Array
from .gram import add_strips, add_tiles
from .panel import HEIGHT, STRIDE, PrefetchRange, load_three, next_block, pack_block, padded
from .runtime.jit import ZERO, interpreted, kernel, snippet
from .runtime.simd import LANES, muladd, splat, splat_lanes, total
from .runtime.simd32 import add_outer32, narrow, totals32
from .runtime.simd_memory import load, prefetch, store
from .storage import RawMatrix, aligned_zeros, column_count
from .weighting import Weighting, weigh_block

# Rows are packed this many at a time, so that their float64 copy takes little of the cache.
_PACKED_ROWS = 64


def buffer_size(cols: int, width: int) -> int:
    padded_cols, padded_width = interpreted(padded)(cols), interpreted(padded)(width)
    return padded_width * padded_cols + (2 * padded_width + 2) * STRIDE


@kernel()
def add_coarse_gram(
    X: RawMatrix, y: RawMatrix, scales: Array, weighting: Weighting | None, buffer: Array, start: int, stop: int
) -> tuple[Array, Array]:
    """Add a range of rows to strips like those of `gram_of_rows`, and return their squares and means, in float64.

    Args:
        buffer: Of `buffer_size`. It starts with the strips.
    """
    cols = column_count(X)
    width = cols + column_count(y)
    padded_width = padded(width)
    strips, panels = buffer, buffer[padded_width * padded(cols) :]
    # Each entry of the first panel holds two float32, so it takes twice the rows.
    singles, panel = panels, panels[padded_width * STRIDE :]
    lane_squares = aligned_zeros(width * LANES)
    means = np.zeros((2, width + 1))
    for block in range(start, stop, 2 * HEIGHT):
        filled = ZERO
        for first in range(block, min(block + 2 * HEIGHT, stop), _PACKED_ROWS):
            last = min(first + _PACKED_ROWS, stop)
            height = pack_block(X, y, scales, first, last, panel)
            if weighting is not None:
                weigh_block(panel, padded_width, scales, weighting, first, last, means)
            filled = _append_narrowed(panel, height, width, singles, filled, lane_squares)
        add_tiles(_dots, singles, filled, cols, width, next_block(X, block, 2 * HEIGHT), strips)
    squares = np.zeros(width)
    for j in range(width):
        squares[j] = total(load(lane_squares, j * LANES))
    return squares, means


@kernel()
def sum_buffers(buffers: Array, gram: Array) -> None:
    """Add the strips in each row of `buffers` to the whole matrix."""
    add_strips(buffers, len(buffers), buffers.shape[1], gram)


@snippet
def _append_narrowed(panel: Array, height: int, width: int, singles: Array, filled: int, lane_squares: Array) -> int:
    """Round the panel's rows to float32 after the `filled` entries of each column, and return the new count."""
    for j in range(width):
        first_squares = second_squares = splat(0.0)
        for i in range(0, height, 2 * LANES):
            first = load(panel, j * STRIDE + i)
            second = load(panel, j * STRIDE + i + LANES) if i + LANES < height else splat(0.0)
            store(singles, j * STRIDE + filled + i // 2, narrow(first, second))
            first_squares = muladd(first, first, first_squares)
            second_squares = muladd(second, second, second_squares)
        store(lane_squares, j * LANES, load(lane_squares, j * LANES) + (first_squares + second_squares))
    return filled + (height + LANES) // (2 * LANES) * LANES


@kernel(inline=True)
def _dots(
    singles: Array, stride: int, filled: int, left: int, right: int, upcoming: PrefetchRange
) -> tuple[Any, Any, Any]:
    """`dots` for a panel of float32. It fetches one segment of `upcoming`, which has twice as many entries."""
    zero = splat_lanes(splat(0.0))
    sums = zero, zero, zero
    for i in range(0, filled, LANES):
        sums = add_outer32(singles, left * stride + i, stride, load_three(singles, right * stride + i, stride), sums)
        prefetch(upcoming.address + i * upcoming.itemsize)
        prefetch(upcoming.address + (HEIGHT + i) * upcoming.itemsize)
    return totals32(sums[0]), totals32(sums[1]), totals32(sums[2])
