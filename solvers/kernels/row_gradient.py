"""`gradient_of_rows` for one fit to a row-major X, read in place. With no panel to fill, it keeps up with memory."""

from typing import Any

import numpy as np

from ..arrays import Array
from .double_double import RowTerms
from .objective import shifted_intercept
from .runtime.jit import ZERO, kernel, snippet
from .runtime.simd import LANES, lane, muladd, product_minus, splat, total, totals, transpose, where_positive
from .runtime.simd_memory import load, load_square, prefetch, read, store, store_square
from .storage import RawMatrix, aligned_zeros, whole_vectors
from .two_sum import add_product, add_to, two_sum
from .weighting import NO_WEIGHTS

_BYTES_AHEAD = 16384
# The low parts of the sums are moved into the high parts after so many rows, before their own rounding has grown.
_ROWS_BETWEEN_CARRIES = 32


@kernel()
def gradient_in_place(
    X: RawMatrix, y: RawMatrix, coef: Array, row_terms: RowTerms | None, start: int, stop: int
) -> Array:
    """The result of `gradient_of_rows` for a y of one column, where no column is scaled or shifted."""
    address, cols, row_stride, _, itemsize = X
    y_address, _, y_stride, _, _ = y
    width = whole_vectors(cols)
    # Each of these has its high parts, and then its low parts.
    negated, gradient, parts = aligned_zeros(2 * width), aligned_zeros(2 * width), aligned_zeros(2 * LANES * LANES)
    for j in range(cols):
        negated[j], negated[width + j] = -coef[0, 0, j], -coef[1, 0, j]
    ones = aligned_zeros(2 * LANES)
    store(ones, 0, splat(1.0))
    sums = np.zeros((2, 1, cols + 1 if row_terms is None else cols + 2))
    intercept = intercept_low = 0.0
    if row_terms is not None:
        intercept, intercept_low = shifted_intercept(row_terms[2], cols, coef, ZERO)
    ahead = (_BYTES_AHEAD // (LANES * abs(row_stride) + 1) + 1) * LANES * row_stride
    squares = sum_high = sum_low = splat(0.0)

    for first in range(start, stop, LANES):
        # The last row is repeated to fill a vector, with the weight zero.
        count = min(LANES, stop - first)
        rows = address + first * row_stride
        for k in range(0, LANES, 2):
            a, b = min(k, count - 1), min(k + 1, count - 1)
            a_high, b_high = (
                read(y_address + (first + a) * y_stride, 1, 8),
                read(y_address + (first + b) * y_stride, 1, 8),
            )
            a_low = b_low = splat(0.0)
            for j in range(0, cols, LANES):
                w_high, w_low = load(negated, j), load(negated, width + j)
                a_entries, b_entries = rows + a * row_stride + j * itemsize, rows + b * row_stride + j * itemsize
                prefetch(a_entries + ahead)
                a_high, a_low = add_product(a_high, a_low, read(a_entries, cols - j, itemsize), w_high, w_low)
                b_high, b_low = add_product(b_high, b_low, read(b_entries, cols - j, itemsize), w_high, w_low)
            store(parts, k * LANES, a_high)
            store(parts, (k + 1) * LANES, b_high)
            store(parts, (LANES + k) * LANES, a_low)
            store(parts, (LANES + k + 1) * LANES, b_low)
        high, low = _add_lanes(parts)

        weights = load(ones, LANES - count)
        if row_terms is not None:
            weights_address, weight_scale, _ = row_terms[0]
            if weights_address != NO_WEIGHTS:
                weights = read(weights_address + 8 * first, count, 8) * weight_scale
            high, error = two_sum(high, splat(-intercept))
            low += error - intercept_low
        high, low = two_sum(high, low)
        # In a row of weight zero the residual may have overflowed.
        high, low = where_positive(weights, high), where_positive(weights, low)
        weighted = high * weights
        low = muladd(low, weights, product_minus(high, weights, weighted))
        squares = muladd(weighted, high, squares)
        if row_terms is not None:
            sum_high, error = two_sum(sum_high, weighted)
            sum_high, sum_low = two_sum(sum_high, sum_low + (error + low))
        store(parts, 0, weighted)
        store(parts, LANES, low)

        for j in range(0, cols, LANES):
            high, low = load(gradient, j), load(gradient, width + j)
            for k in range(LANES):
                entries = rows + min(k, count - 1) * row_stride + j * itemsize
                if k % 2:
                    prefetch(entries + ahead)
                values = read(entries, cols - j, itemsize)
                high, low = add_product(high, low, values, splat(parts[k]), splat(parts[LANES + k]))
            if first % _ROWS_BETWEEN_CARRIES == 0:
                high, low = two_sum(high, low)
            store(gradient, j, high)
            store(gradient, width + j, low)

    for j in range(cols):
        add_to(sums, 0, j, gradient[j], gradient[width + j])
    sums[0, 0, cols] = total(squares)
    if row_terms is not None:
        for k in range(LANES):
            add_to(sums, 0, cols + 1, lane(sum_high, k), lane(sum_low, k))
    return sums


@snippet
def _add_lanes(parts: Array) -> tuple[Any, Any]:
    """Add up the lanes of each of `LANES` vectors in double-double, given as a square of high and one of low parts."""
    store_square(parts, 0, LANES, transpose(load_square(parts, 0, LANES)))
    high, low = load(parts, 0), totals(load_square(parts, LANES * LANES, LANES))
    for k in range(1, LANES):
        high, error = two_sum(high, load(parts, k * LANES))
        low += error
    return high, low
