"""X'X and X'y in one threaded pass over X."""

import numpy as np

from ..arrays import Array, Matrix
from .jit import kernel
from .panel import HEIGHT, STRIDE, Layout, aligned_zeros, count_tiles, dots, layout, next_block, pack, padded, share
from .simd import LANES, load, store
from .threads import over_rows


def normal_equations(X: Matrix, y: Array) -> tuple[Array, Array]:
    rows, cols = X.shape
    targets = layout(y)
    scales = np.ones(cols + targets[1] + LANES)
    parts = over_rows(gram_of_rows, rows, rows * cols * (1 + cols / 32), layout(X), targets, scales, align=HEIGHT)
    products = sum(parts[1:], parts[0])
    return products[:cols, :cols], products[cols:, :cols].T.reshape(cols, *y.shape[1:])


@kernel()
def gram_of_rows(X: Layout, y: Layout, scales: Array, start: int, stop: int) -> Array:
    """`[X y]' X` over a range of rows, shaped `(cols + k, cols)`."""
    cols = X[1]
    width = cols + y[1]
    room = padded(width)
    panel = aligned_zeros(room * STRIDE)
    # Strips of LANES columns, so that successive tiles add to successive addresses.
    strips = aligned_zeros(room * padded(cols))
    tiles = count_tiles(cols, width)
    for block in range(start, stop, HEIGHT):
        count = min(HEIGHT, stop - block)
        height = pack(X, scales, block, count, panel, np.int64(0))
        pack(y, scales, block, count, panel, cols)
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
    return products
