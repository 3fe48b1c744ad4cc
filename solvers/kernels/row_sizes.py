"""How much the rows of a dense matrix differ in size."""

import math

import numpy as np

from ..arrays import Array
from .jit import kernel
from .panel import HEIGHT, STRIDE, Layout, aligned_zeros, pack_block, padded


@kernel()
def size_range_of_rows(X: Layout, scales: Array, norms: Array, start: int, stop: int) -> tuple[float, float]:
    """Over a range of rows, the least and the largest 1-norm that is not zero, with columns divided by `norms`."""
    cols = X[1]
    panel, sizes = aligned_zeros(padded(cols) * STRIDE), np.zeros(HEIGHT)
    least, most = math.inf, 0.0
    for block in range(start, stop, HEIGHT):
        height = pack_block(X, (X[0], 0, X[2], X[3], X[4]), scales, block, stop, panel)
        for j in range(cols):
            column, weight = panel[j * STRIDE :], 1 / norms[j] if norms[j] > 0 else 0.0
            for i in range(height):
                sizes[i] += abs(column[i]) * weight
        for i in range(height):
            least, most = min(least, sizes[i] if sizes[i] > 0 else math.inf), max(most, sizes[i])
            sizes[i] = 0.0
    return least, most
