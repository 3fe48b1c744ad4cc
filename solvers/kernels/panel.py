"""Copy a block of rows of `[X y]` into a panel: a small column-major float64 buffer that stays in cache.

The direct solvers' dense kernels work on panels, so each is compiled once for all layouts and types, and X is never
copied whole. Entry `(i, j)` of a panel is `panel[j * STRIDE + i]`.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from .runtime.jit import ZERO, kernel, snippet
from .runtime.simd import LANES, lane, muladd, splat, splat_lanes, total, totals, transpose
from .runtime.simd_memory import add_outer, load, load_square, prefetch, read, read_square, store, store_square
from .storage import RawMatrix, column_count, whole_vectors

# The rows in a block. The columns that one tile multiplies then fit in the first-level cache.
HEIGHT = 256
# Columns a power of two apart would compete for the same cache sets.
STRIDE = HEIGHT + 8


class PrefetchRange(NamedTuple):
    """Memory to fetch for the next block: segments of as many entries as it has rows, `stride` bytes apart."""

    address: int
    segments: int
    stride: int
    itemsize: int


@lru_cache(maxsize=16)
def unit_scales(width: int) -> Array:
    """The scales that leave `width` columns as they are. The array is shared, so never write to it."""
    return np.ones(width + LANES)


@snippet
def padded(count: int) -> int:
    """A multiple of `LANES` with room for a square that starts at the last of `count` columns."""
    return (count + 2 * LANES - 1) // LANES * LANES


@kernel()
def pack_columns(source: RawMatrix, scales: Array, start: int, count: int, panel: Array, first: int) -> int:
    """Write `count` rows from `start` to the panel's columns from `first` on, and return the height in whole vectors.

    Column j of the panel is multiplied by `scales[j]`. The rows that fill the last vector are zero.
    """
    address, cols, row_stride, col_stride, itemsize = source
    address += start * row_stride
    height = whole_vectors(count)
    rows_done = 0
    if row_stride == itemsize:
        rows_done = height
        for j in range(cols):
            scale = scales[first + j]
            for i in range(0, height, LANES):
                values = read(address + j * col_stride + i * itemsize, count - i, itemsize)
                store(panel, (first + j) * STRIDE + i, values * scale)
    elif col_stride == itemsize:
        rows_done = count // LANES * LANES
        for i in range(0, rows_done, LANES):
            for j in range(0, cols, LANES):
                square = read_square(address + i * row_stride + j * itemsize, row_stride, cols - j, itemsize)
                store_square(panel, (first + j) * STRIDE + i, STRIDE, transpose(square * load(scales, first + j)))
    for j in range(cols):
        for i in range(rows_done, height):
            # Even a masked read is slow on a page that is not mapped, so the padding points at the last real row.
            entry = address + min(i, count - 1) * row_stride + j * col_stride
            panel[(first + j) * STRIDE + i] = lane(read(entry, min(count - i, 1), itemsize), 0) * scales[first + j]
    return height


@snippet
def pack_block(X: RawMatrix, y: RawMatrix, scales: Array, start: int, stop: int, panel: Array) -> int:
    """Fill the panel with the block of `[X y]` that begins at row `start`, and return its height."""
    count = min(HEIGHT, stop - start)
    pack_columns(X, scales, start, count, panel, ZERO)
    return pack_columns(y, scales, start, count, panel, column_count(X))


@snippet
def next_block(source: RawMatrix, start: int, height: int) -> PrefetchRange:
    """The memory of the block after the one of `height` rows from `start`."""
    address, cols, row_stride, col_stride, itemsize = source
    segment_stride = col_stride if row_stride == itemsize else height * itemsize
    return PrefetchRange(address + (start + height) * row_stride, cols, segment_stride, itemsize)


@snippet
def part_for_tile(upcoming: PrefetchRange, tile: int, tiles: int) -> PrefetchRange:
    """The part of the range that one of `tiles` tiles fetches."""
    address, segments, stride, itemsize = upcoming
    per_tile = segments / tiles
    first = int(tile * per_tile)
    return PrefetchRange(address + first * stride, int((tile + 1) * per_tile) - first, stride, itemsize)


@snippet
def count_tiles(cols: int, width: int) -> int:
    """How many tiles of `LANES` by 3 cover the lower triangle of a `(width, cols)` matrix."""
    tiles = 0
    for left in range(0, cols, LANES):
        tiles += (width - left + 2) // 3
    return tiles


@kernel(inline=True)
def dots(
    values: Array, stride: int, height: int, left: int, right: int, upcoming: PrefetchRange
) -> tuple[Any, Any, Any]:
    """The dot products of `LANES` columns from `left` with each of three from `right`: one tile of a Gram matrix.

    Most of our flops are done here. It fetches three segments of `upcoming` meanwhile, so that memory is not idle.
    """
    first, segments, segment_stride, itemsize = upcoming
    middle = first + segments // 2 * segment_stride
    last = first + max(segments - 1, 0) * segment_stride
    zero = splat_lanes(splat(0.0))
    sums = zero, zero, zero
    for i in range(0, height, LANES):
        sums = add_outer(values, left * stride + i, stride, load_three(values, right * stride + i, stride), sums)
        prefetch(first + i * itemsize)
        prefetch(middle + i * itemsize)
        prefetch(last + i * itemsize)
    return totals(sums[0]), totals(sums[1]), totals(sums[2])


@snippet
def dots_with(panel: Array, height: int, left: int, right: int) -> Any:
    """The dot products of `LANES` columns from `left` with the single column `right`."""
    sums = splat_lanes(splat(0.0))
    for i in range(0, height, LANES):
        sums = muladd(load_square(panel, left * STRIDE + i, STRIDE), load(panel, right * STRIDE + i), sums)
    return totals(sums)


@snippet
def sum_of_squares(panel: Array, height: int, column: int) -> float:
    # Three sums take turns, since each step waits for the last.
    a = b = c = splat(0.0)
    for at in range(column * STRIDE, column * STRIDE + height, LANES):
        a, b, c = b, c, muladd(load(panel, at), load(panel, at), a)
    return float(total(a + b + c))


@snippet
def add_squares(panel: Array, height: int, first: int, squares: Array) -> None:
    """Add to `squares` the sum of squares of each column from `first` on."""
    for j in range(first, len(squares)):
        squares[j] += sum_of_squares(panel, height, j)


@snippet
def load_three(values: Array, index: int, stride: int) -> tuple[Any, Any, Any]:
    return load(values, index), load(values, index + stride), load(values, index + 2 * stride)
