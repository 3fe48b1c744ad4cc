"""X'X and X'y in one threaded pass over X."""

import numpy as np

from ..arrays import Array, Matrix
from .jit import kernel
from .panel import (
    HEIGHT,
    STRIDE,
    Layout,
    add_squares,
    aligned_zeros,
    count_tiles,
    dots,
    layout,
    next_block,
    pack_block,
    padded,
    share,
    unscaled,
)
from .simd import LANES, load, store
from .threads import over_rows


def normal_equations(X: Matrix, y: Array) -> tuple[Array, Array]:
    """X'X and X'y, the second shaped like the coefficients."""
    cols = X.shape[1]
    products, _ = gram(X, y, unscaled(cols + y[0].size))
    return products[:cols], products[cols:].T.reshape(cols, *y.shape[1:])


def gram(X: Matrix, y: Array, scales: Array) -> tuple[Array, Array]:
    """`gram_of_rows` over all rows."""
    rows, cols = X.shape
    work = rows * len(scales) * (1 + cols / 32)
    (products, squares), *others = over_rows(gram_of_rows, rows, work, layout(X), layout(y), scales, align=HEIGHT)
    for more_products, more_squares in others:
        with np.errstate(over="ignore", invalid="ignore"):
            products += more_products
            squares += more_squares
    return products, squares


@kernel()
def gram_of_rows(X: Layout, y: Layout, scales: Array, start: int, stop: int) -> tuple[Array, Array]:
    """Over a range of rows: `[X y]' X`, shaped `(cols + k, cols)`, and each column's sum of squares."""
    cols = X[1]
    width = cols + y[1]
    room = padded(width)
    panel = aligned_zeros(room * STRIDE)
    # Strips of LANES columns, so that successive tiles add to successive addresses.
    strips = aligned_zeros(room * padded(cols))
    squares = np.zeros(width)
    tiles = count_tiles(cols, width)
    for block in range(start, stop, HEIGHT):
        height = pack_block(X, y, scales, block, stop, panel)
        add_squares(panel, height, cols, squares)
        ahead = next_block(X, block)
        tile = 0
        for left in range(0, cols, LANES):
            for right in range(left, width, 3):
                a, b, c = dots(panel, STRIDE, height, left, right, share(ahead, tile, tiles))
                at = left * room + right * LANES
                store(strips, at, load(strips, at) + a)
                store(strips, at + LANES, load(strips, at + LANES) + b)
                store(strips, at + 2 * LANES, load(strips, at + 2 * LANES) + c)
                tile += 1
    products = np.empty((width, cols))
    for i in range(width):
        for j in range(cols):
            low, high = min(i, j), max(i, j)
            products[i, j] = strips[(low - low % LANES) * room + high * LANES + low % LANES]
    for j in range(cols):
        squares[j] = products[j, j]
    return products, squares
