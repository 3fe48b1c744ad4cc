"""`y - X w` in double-double, with no gradient. It takes one thread, since LAPACK's are still spinning when it runs."""

import numpy as np

from ..arrays import Array
from .runtime.jit import kernel
from .runtime.simd import LANES, lane, splat
from .runtime.simd_memory import prefetch, read
from .two_sum import add_product, add_to

_BYTES_AHEAD = 4096


@kernel()
def residuals(X: Array, targets: Array, coef: Array) -> Array:
    """The rounded residual for each row of `targets`, given `(2, fits, cols)` coefficients. All are contiguous."""
    rows, cols = X.shape
    sums = np.zeros((2, len(targets), rows))
    for i in range(rows):
        row = np.int64(X[i].ctypes.data)
        for t in range(len(targets)):
            highs, lows = np.int64(coef[0, t].ctypes.data), np.int64(coef[1, t].ctypes.data)
            high = low = splat(0.0)
            for j in range(0, cols, LANES):
                prefetch(row + 8 * j + _BYTES_AHEAD)
                w_high, w_low = read(highs + 8 * j, cols - j, 8), read(lows + 8 * j, cols - j, 8)
                high, low = add_product(high, low, read(row + 8 * j, cols - j, 8), w_high, w_low)
            sums[0, t, i] = targets[t, i]
            for k in range(LANES):
                add_to(sums, t, i, -lane(high, k), -lane(low, k))
    rounded: Array = sums[0]
    return rounded
