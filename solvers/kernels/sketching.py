"""Multiply `[X y]` by a sparse sign matrix that is never stored."""

import numpy as np

from ..arrays import Array
from .jit import kernel
from .rows import add_row
from .storage import Storage

BANDS = 8


@kernel()
def sketch_rows(
    X: Storage, y: Array, seed: int, first: int, last: int, sums: Array, y_sums: Array, start: int, stop: int
) -> None:
    """Add each row from `first` to `last`, with a random sign, to one random row in each band from `start` to `stop`.

    `sums` is `(BANDS * height, padded cols)`. Threads take whole bands, so their number changes nothing.
    """
    height, width = len(sums) // BANDS, sums.shape[1]
    flat = sums.reshape(-1)
    for i in range(first, last):
        for band in range(start, stop):
            bits = _mix(np.uint64(seed) + np.uint64(i * BANDS + band) * np.uint64(0x9E3779B97F4A7C15))
            row = band * height + np.int64((bits >> np.uint64(32)) * np.uint64(height) >> np.uint64(32))
            sign = 1.0 - np.int64(bits & np.uint64(2))
            add_row(X, i, sign, flat, row * width)
            y_sums[row] += sign * y[i]


@kernel(inline=True)
def _mix(bits: np.uint64) -> np.uint64:
    """SplitMix64's finaliser: a counter in, random bits out."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
