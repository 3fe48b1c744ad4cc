"""Measure how much the rows of a dense matrix differ in size."""

import math

import numpy as np

from ..arrays import Array
from .panel import HEIGHT, STRIDE, next_block, pack_block, padded
from .runtime.jit import kernel
from .runtime.simd_memory import CACHE_LINE_BYTES, prefetch
from .storage import RawMatrix, aligned_zeros, column_count, without_columns
from .value_range import min_and_max
from .weighting import Weighting, load_weights


@kernel()
def row_norm_range(
    X: RawMatrix, scales: Array, norms: Array, weighting: Weighting | None, means: Array, start: int, stop: int
) -> tuple[float, float]:
    """Over a range of rows, the least and the largest 1-norm that is not zero, with columns divided by `norms`.

    With a `weighting`, the rows are weighted and have the `means` subtracted.
    """
    cols = column_count(X)
    no_targets = without_columns(X)
    panel = aligned_zeros((padded(len(scales)) + 1) * STRIDE)
    weights = padded(len(scales))
    sizes = np.zeros(HEIGHT)
    # One pair for each row of a block, so that the compiler can vectorise the loops.
    least, most = np.zeros(HEIGHT), np.zeros(HEIGHT)
    for i in range(HEIGHT):
        least[i] = math.inf
    for block in range(start, stop, HEIGHT):
        height = pack_block(X, no_targets, scales, block, stop, panel)
        address, _, stride, itemsize = next_block(X, block, HEIGHT)
        for j in range(cols):
            column = panel[j * STRIDE :]
            inverse_norm = 1 / norms[j] if norms[j] > 0 else 0.0
            mean = 0.0 if weighting is None else means[j]
            for line in range(0, HEIGHT * itemsize, CACHE_LINE_BYTES):
                prefetch(address + j * stride + line)
            for i in range(height):
                sizes[i] += abs(column[i] - mean) * inverse_norm
        if weighting is not None:
            load_weights(panel, weights, scales, weighting, block, stop)
            for i in range(height):
                weight = panel[weights * STRIDE + i]
                sizes[i] = sizes[i] * math.sqrt(weight) if weight > 0 else 0.0
        for i in range(height):
            least[i] = sizes[i] if (sizes[i] > 0) & (sizes[i] < least[i]) else least[i]
            most[i] = sizes[i] if sizes[i] > most[i] else most[i]
            sizes[i] = 0.0
    return min_and_max(least)[0], min_and_max(most)[1]
