"""The passes of the direct solvers over a CSR matrix. An empty array of weights stands for ones."""

import math
from typing import Any

import numpy as np

from ..arrays import Array
from .double_double import Indices, add_product, two_sum
from .runtime.jit import kernel
from .runtime.simd_memory import add_to_pair
from .storage import RawCsr

# What `gradient_of_sparse_rows` keeps for each column.
_FACTOR_HIGH, _FACTOR_LOW, _SUM_HIGH, _SUM_LOW = range(4)


@kernel()
def copy_rows(
    X: RawCsr, weights: Array, shifted: Indices, shifts: Array, indptr: Any, indices: Any, data: Array
) -> None:
    """Fill the three arrays of a CSR matrix with `sqrt(weights) * (X - shifts)`.

    Args:
        shifted: The columns whose shift is not zero, in order. Each gets an entry in every row.
    """
    X_indptr, X_indices, X_data = X
    cols = len(shifts)
    count = 0
    indptr[0] = 0
    for i in range(len(X_indptr) - 1):
        root = math.sqrt(weights[i]) if len(weights) else 1.0
        k, stop, at = np.int64(X_indptr[i]), np.int64(X_indptr[i + 1]), 0
        while k < stop or at < len(shifted):
            stored = np.int64(X_indices[k]) if k < stop else np.int64(cols)
            j = stored
            if at < len(shifted) and shifted[at] <= stored:
                j = shifted[at]
                at += 1
            value = -shifts[j]
            if j == stored:
                value += X_data[k]
                k += 1
            indices[count] = j
            data[count] = root * value
            count += 1
        indptr[i + 1] = count


@kernel()
def add_moments(X: RawCsr, y: Array, weights: Array, moments: Array) -> None:
    """For each column of `[X y]`, add to its row of `moments` the weighted sum, in two parts, and sum of squares."""
    indptr, indices, data = X
    cols = len(moments) - y.shape[1]
    for i in range(len(indptr) - 1):
        weight = weights[i] if len(weights) else 1.0
        for k in range(indptr[i], indptr[i + 1]):
            _add_moment(moments, np.int64(indices[k]), data[k], weight)
        for t in range(y.shape[1]):
            _add_moment(moments, np.int64(cols + t), y[i, t], weight)


@kernel(inline=True)
def _add_moment(moments: Array, j: np.int64, value: float, weight: float) -> None:
    weighted = weight * value
    moments[j, 0], error = two_sum(moments[j, 0], weighted)
    moments[j, 1] += error
    moments[j, 2] += weighted * value


@kernel()
def add_sparse_gram(X: RawCsr, y: Array, weights: Array, gram: Array) -> None:
    """Add the lower trapezoid of `[X y]' W X` to `gram`."""
    indptr, indices, data = X
    cols = gram.shape[1]
    for i in range(len(indptr) - 1):
        weight = weights[i] if len(weights) else 1.0
        for k in range(indptr[i], indptr[i + 1]):
            j, value = indices[k], weight * data[k]
            gram[j, j] += value * data[k]
            for earlier in range(indptr[i], k):
                gram[j, indices[earlier]] += value * data[earlier]
        for t in range(y.shape[1]):
            for k in range(indptr[i], indptr[i + 1]):
                gram[cols + t, indices[k]] += weight * y[i, t] * data[k]


@kernel()
def add_gram_band(X: RawCsr, weights: Array, band: Array) -> None:
    """Add `X'W X` to `band`, whose row j holds the matrix's column j from the diagonal down."""
    indptr, indices, data = X
    for i in range(len(indptr) - 1):
        weight = weights[i] if len(weights) else 1.0
        for k in range(indptr[i], indptr[i + 1]):
            j, value = indices[k], weight * data[k]
            for later in range(k, indptr[i + 1]):
                band[j, indices[later] - j] += value * data[later]


@kernel()
def gradient_of_sparse_rows(
    X: RawCsr,
    y: Array,
    weights: Array,
    intercepts: Array,
    targets: Indices,
    coef: Array,
    out: Array,
    start: int,
    stop: int,
) -> Array:
    """`gradient_of_rows` for a y of shape `(rows, k)`, with every fit in double-double.

    Args:
        intercepts: `(2, fits)`. It is empty for the plain problem, whose result has no `1'W r` at its end.
    """
    indptr, indices, data = X
    cols = coef.shape[2]
    is_plain = len(intercepts) == 0
    sums = np.zeros((2, len(targets), cols + (1 if is_plain else 2)))
    # Interleaved, so that all that an entry needs of its column lies in one cache line.
    columns = np.zeros((cols, 4))
    for t in range(len(targets)):
        for j in range(cols):
            # The residual is X times these factors, plus the target if that is a column of y.
            columns[j, _FACTOR_HIGH] = (1.0 if j == targets[t] else 0.0) - coef[0, t, j]
            columns[j, _FACTOR_LOW] = -coef[1, t, j]
            columns[j, _SUM_HIGH] = columns[j, _SUM_LOW] = 0.0
        squares = total_high = total_low = 0.0
        for i in range(start, stop):
            high = y[i, targets[t] - cols] if targets[t] >= cols else 0.0
            low = 0.0
            if not is_plain:
                high, low = two_sum(high, -intercepts[0, t])
                low -= intercepts[1, t]
            for k in range(indptr[i], indptr[i + 1]):
                col = indices[k]
                high, low = add_product(high, low, data[k], columns[col, _FACTOR_HIGH], columns[col, _FACTOR_LOW])
            high, low = two_sum(high, low)
            if i < out.shape[1]:
                out[t, i] = -high
            if high == 0 or (len(weights) and weights[i] == 0):
                continue
            residual = high
            if len(weights):
                high, low = add_product(0.0, 0.0, weights[i], high, low)
            squares += high * residual
            if not is_plain:
                total_high, error = two_sum(total_high, high)
                total_high, total_low = two_sum(total_high, error + (total_low + low))
            for k in range(indptr[i], indptr[i + 1]):
                col = indices[k]
                sum_high, sum_low = add_product(columns[col, _SUM_HIGH], columns[col, _SUM_LOW], data[k], high, low)
                columns[col, _SUM_HIGH], columns[col, _SUM_LOW] = two_sum(sum_high, sum_low)
        for j in range(cols):
            sums[0, t, j] = columns[j, _SUM_HIGH]
            sums[1, t, j] = columns[j, _SUM_LOW]
        sums[0, t, cols] = squares
        if not is_plain:
            sums[0, t, cols + 1] = total_high
            sums[1, t, cols + 1] = total_low
    return sums


@kernel()
def add_gram_times_pair(X: RawCsr, pair: Array, weights: Array, product: Array) -> None:
    """Add `X'W X` times the two columns of `pair` to `product`. Reading X costs more than the second column does."""
    indptr, indices, data = X
    flat_pair = pair.ravel()
    # numba would turn a mix of signed and unsigned integers into a signed index, and test it.
    one, two = np.uint64(1), np.uint64(2)
    for i in range(len(indptr) - 1):
        first = second = 0.0
        for k in range(indptr[i], indptr[i + 1]):
            first += data[k] * flat_pair[two * indices[k]]
            second += data[k] * flat_pair[two * indices[k] + one]
        if len(weights):
            first *= weights[i]
            second *= weights[i]
        for k in range(indptr[i], indptr[i + 1]):
            add_to_pair(product, two * indices[k], data[k], (first, second))


@kernel()
def centre_product(pair: Array, means: Array, total_weight: float, product: Array) -> None:
    """Subtract `total_weight * means means'` times `pair` from `product`."""
    first = second = 0.0
    for j in range(len(means)):
        first += means[j] * pair[j, 0]
        second += means[j] * pair[j, 1]
    for j in range(len(means)):
        product[j, 0] -= total_weight * means[j] * first
        product[j, 1] -= total_weight * means[j] * second
