"""The judge's own pass over the data, in double-double precision and in working units.

With `r = y - X w - intercept` and the weights W, it sums `X'W r`, then `1'W r`, then `r'W r`. Two arrays recur, and
their last axis holds the high and the low part of a number:

- `coef`, `(problems, k, cols + 1, 2)`: w and then the intercept;
- `sums`, `(problems, k, cols + 2, 2)`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsqbench.solvers.kernels.runtime.jit import kernel
from lsqbench.solvers.kernels.runtime.simd import LANES, lane, splat, total
from lsqbench.solvers.kernels.runtime.simd_memory import load, store
from lsqbench.solvers.kernels.two_sum import add_product, two_sum

from .norms import Array


@kernel()
def add_dense_sums(X: Array, y: Array, weights: Array, coef: Array, sums: Array) -> None:
    """Add a tile's part to `sums`. X, y and the weights are as `tile_columns` and `tile_weights` give them."""
    problems, cols, height = X.shape
    targets = y.shape[1]
    # The high parts of `W r`, and then the low ones.
    weighted = np.empty(2 * height)
    zero = splat(0.0)
    for p in range(problems):
        for t in range(targets):
            squares = zero
            for i in range(0, height, LANES):
                high, low = two_sum(load(y, (p * targets + t) * height + i), splat(-coef[p, t, cols, 0]))
                low -= coef[p, t, cols, 1]
                for j in range(cols):
                    x = load(X, (p * cols + j) * height + i)
                    high, low = add_product(high, low, x, splat(-coef[p, t, j, 0]), splat(-coef[p, t, j, 1]))
                residual, low = two_sum(high, low)
                high, low = add_product(zero, zero, load(weights, p * height + i), residual, low)
                store(weighted, i, high)
                store(weighted, height + i, low)
                squares += high * residual
            sums[p, t, cols + 1, 0] += total(squares)

            for j in range(cols + 1):
                high = low = zero
                for i in range(0, height, LANES):
                    x = load(X, (p * cols + j) * height + i) if j < cols else splat(1.0)
                    high, low = add_product(high, low, x, load(weighted, i), load(weighted, height + i))
                sum_high, sum_low = sums[p, t, j, 0], sums[p, t, j, 1] + total(low)
                for i in range(LANES):
                    sum_high, error = two_sum(sum_high, lane(high, i))
                    sum_low += error
                sums[p, t, j, 0], sums[p, t, j, 1] = two_sum(sum_high, sum_low)


@kernel()
def add_sparse_sums(
    starts: NDArray[Any], columns: NDArray[Any], entries: Array, y: Array, weights: Array, coef: Array, sums: Array
) -> None:
    """The same for one CSR matrix, with y as `(k, rows)`."""
    cols = coef.shape[2] - 1
    for t in range(len(y)):
        w, own_sums = coef[0, t], sums[0, t]
        for i in range(len(starts) - 1):
            high, low = two_sum(y[t, i], -w[cols, 0])
            low -= w[cols, 1]
            for at in range(starts[i], starts[i + 1]):
                high, low = add_product(high, low, entries[at], -w[columns[at], 0], -w[columns[at], 1])
            residual, low = two_sum(high, low)
            high, low = add_product(0.0, 0.0, weights[i], residual, low)
            own_sums[cols + 1, 0] += high * residual
            # The last turn is for the intercept's column of ones.
            for at in range(starts[i], starts[i + 1] + 1):
                j, x = (columns[at], entries[at]) if at < starts[i + 1] else (cols, 1.0)
                sum_high, sum_low = add_product(own_sums[j, 0], own_sums[j, 1], x, high, low)
                own_sums[j, 0], own_sums[j, 1] = two_sum(sum_high, sum_low)


@kernel()
def centre_and_penalise(means: Array, offsets: Array, penalties: Array, coef: Array, sums: Array) -> None:
    """Turn `X'W r` into `(X - means)'W r - ridge * w`, and add the penalty to `r'W r`."""
    problems, cols = means.shape
    for p in range(problems):
        for t in range(coef.shape[1]):
            ones_high, ones_low = sums[p, t, cols, 0], sums[p, t, cols, 1]
            for j in range(cols):
                high, low = add_product(sums[p, t, j, 0], sums[p, t, j, 1], -means[p, j], ones_high, ones_low)
                high, low = add_product(high, low, -offsets[p, j], ones_high, ones_low)
                high, low = add_product(high, low, -penalties[p, j], coef[p, t, j, 0], coef[p, t, j, 1])
                sums[p, t, j, 0], sums[p, t, j, 1] = two_sum(high, low)
                sums[p, t, cols + 1, 0] += penalties[p, j] * coef[p, t, j, 0] * coef[p, t, j, 0]
