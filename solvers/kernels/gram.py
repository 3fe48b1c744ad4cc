"""X'X and X'y in one threaded pass over X."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..arrays import Array, Matrix
from .panel import (
    HEIGHT,
    STRIDE,
    PrefetchRange,
    add_squares,
    count_tiles,
    dots,
    next_block,
    pack_block,
    padded,
    part_for_tile,
)
from .runtime.jit import ZERO, kernel, snippet
from .runtime.simd import LANES, lane, muladd, splat, total
from .runtime.simd_memory import load, read, store
from .runtime.threads import over_rows
from .storage import RawMatrix, aligned_zeros, column_count, raw_matrix
from .weighting import Weighting, weigh_block

# Blocks are added up in segments of this many rows, and then the segments, so that rounding grows slowly.
SEGMENT_ROWS = 64 * HEIGHT
# With less work than this, the kernel for one column gains too little to be worth loading.
_MIN_WORK_FOR_ONE_COLUMN = 1e5
# This many columns of a panel stay in the second-level cache while all the others are multiplied with them.
_GROUP_COLS = 192
# The float64 entries in a cache line.
_MIRROR_BLOCK = 8


def gram_parts(X: Matrix, y: Array, scales: Array, weighting: Weighting | None) -> list[tuple[Array, Array, Array]]:
    """`gram_of_rows` for each thread's share of the rows."""
    rows, cols = X.shape
    # Multiplying an entry with 32 columns costs about as much as reading it.
    work = rows * len(scales) * (1 + cols / 32)
    is_one_column = _is_contiguous_column(X) and _is_contiguous_column(y)
    if weighting is None and work > _MIN_WORK_FOR_ONE_COLUMN and is_one_column:
        return over_rows(_gram_of_one_column, rows, work, raw_matrix(X), raw_matrix(y), scales, align=HEIGHT)
    return over_rows(gram_of_rows, rows, work, raw_matrix(X), raw_matrix(y), scales, weighting, align=HEIGHT)


def _is_contiguous_column(values: Matrix) -> bool:
    return values.size == len(values) and values.strides[0] == values.itemsize


@kernel()
def gram_of_rows(
    X: RawMatrix, y: RawMatrix, scales: Array, weighting: Weighting | None, start: int, stop: int
) -> tuple[Array, Array, Array]:
    """Over a range of rows: `[X y]' X`, shaped `(cols + k, cols)`, each column's sum of squares, and the means."""
    cols = column_count(X)
    width = cols + column_count(y)
    padded_width = padded(width)
    panel = aligned_zeros((padded_width if weighting is None else padded_width + 2) * STRIDE)
    means = np.zeros((2, width + 1))
    # The result in strips of LANES columns, so that successive tiles add to successive addresses.
    strips = aligned_zeros(padded_width * padded(cols))
    squares = np.zeros(width)
    segment_squares = np.zeros(width)
    products = np.zeros((width, cols))
    for segment in range(start, stop, SEGMENT_ROWS):
        for block in range(segment, min(segment + SEGMENT_ROWS, stop), HEIGHT):
            height = pack_block(X, y, scales, block, stop, panel)
            if weighting is not None:
                weigh_block(panel, padded_width, scales, weighting, block, stop, means)
            add_squares(panel, height, cols, segment_squares)
            add_tiles(dots, panel, height, cols, width, next_block(X, block, HEIGHT), strips)
        add_strips(strips, 1, ZERO, products)
        if segment + SEGMENT_ROWS < stop:
            for at in range(0, padded_width * padded(cols), LANES):
                store(strips, at, splat(0.0))
        for j in range(cols, width):
            squares[j] += segment_squares[j]
            segment_squares[j] = 0.0
    for j in range(cols):
        squares[j] = products[j, j]
    return products, squares, means


@snippet
def add_tiles(
    tile_dots: Callable[..., Any],
    panel: Array,
    height: int,
    cols: int,
    width: int,
    upcoming: PrefetchRange,
    strips: Array,
) -> None:
    """Add the lower triangle of a panel's Gram matrix to its strips, by `dots` or its like."""
    tiles = count_tiles(cols, width)
    tile = 0
    for group in range(0, width, _GROUP_COLS):
        group_end = min(group + _GROUP_COLS, width)
        for left in range(0, min(cols, group_end), LANES):
            first = left + max(group - left + 2, 0) // 3 * 3
            for right in range(first, group_end, 3):
                a, b, c = tile_dots(panel, STRIDE, height, left, right, part_for_tile(upcoming, tile, tiles))
                at = left * padded(width) + right * LANES
                store(strips, at, load(strips, at) + a)
                store(strips, at + LANES, load(strips, at + LANES) + b)
                store(strips, at + 2 * LANES, load(strips, at + 2 * LANES) + c)
                tile += 1


@snippet
def add_strips(strips: Array, copies: int, spacing: int, products: Array) -> None:
    """Add to a `(width, cols)` matrix some sets of strips of its lower triangle, starting `spacing` entries apart."""
    width, cols = products.shape
    for left in range(0, cols, LANES):
        for i in range(left, width):
            sums = splat(0.0)
            for copy in range(copies):
                sums += load(strips, copy * spacing + left * padded(width) + i * LANES)
            for j in range(left, min(left + LANES, i + 1, cols)):
                products[i, j] += lane(sums, j - left)
                if i < cols:
                    products[j, i] = products[i, j]


@kernel()
def _gram_of_one_column(X: RawMatrix, y: RawMatrix, scales: Array, start: int, stop: int) -> tuple[Array, Array, Array]:
    """`gram_of_rows` for two contiguous vectors, where copying them to a panel would cost more than the sums."""
    x_address, _, _, _, x_itemsize = X
    y_address, _, _, _, y_itemsize = y
    xx = xy = yy = splat(0.0)
    for block in range(start, stop, HEIGHT):
        block_xx = block_xy = block_yy = splat(0.0)
        for i in range(block, min(block + HEIGHT, stop), LANES):
            x_values = read(x_address + i * x_itemsize, stop - i, x_itemsize) * scales[0]
            y_values = read(y_address + i * y_itemsize, stop - i, y_itemsize) * scales[1]
            block_xx = muladd(x_values, x_values, block_xx)
            block_xy = muladd(x_values, y_values, block_xy)
            block_yy = muladd(y_values, y_values, block_yy)
        xx += block_xx
        xy += block_xy
        yy += block_yy
    products = np.zeros((2, 1))
    squares = np.zeros(2)
    products[0, 0] = squares[0] = total(xx)
    products[1, 0] = total(xy)
    squares[1] = total(yy)
    return products, squares, np.zeros((2, 3))


@kernel()
def mirror_lower_triangle(products: Array) -> None:
    """Copy the lower triangle to the upper, a cache line of each row at a time."""
    cols = products.shape[1]
    for top in range(0, cols, _MIRROR_BLOCK):
        for j in range(cols):
            for i in range(max(top, j + 1), min(top + _MIRROR_BLOCK, cols)):
                products[j, i] = products[i, j]
