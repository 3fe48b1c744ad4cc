"""`X'(y - X w)` in double-double arithmetic, for which see `two_sum.py`."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..arrays import Array
from .objective import NO_TARGET as NO_TARGET
from .objective import shifted_intercept
from .panel import HEIGHT, STRIDE, PrefetchRange, dots_with, next_block, pack_block, padded, sum_of_squares
from .runtime.jit import kernel, snippet
from .runtime.simd import LANES, lane, muladd, product_minus, splat, total, where_positive
from .runtime.simd_memory import load, prefetch, store
from .storage import RawMatrix, aligned_zeros, column_count
from .two_sum import add_product as add_product
from .two_sum import add_to as add_to
from .two_sum import two_sum as two_sum
from .weighting import Weighting, load_weights

Indices = NDArray[np.int64]
# What a pass needs of an objective: the `Weighting`, and the `shifts` and `offsets` of its `Terms`.
RowTerms: TypeAlias = tuple[Weighting, Array, Array]
# With an objective, these columns of the panel follow the residual's high and low part, counting from the high one:
# the weights, a column of ones, and the low part of each column of `[X y]` once it is shifted.
_WEIGHTS, _ONES, _LOW_PARTS = 2, 3, 4


@kernel()
def merge_sums(sums: Array, more: Array) -> None:
    """`sums += more`, where `more` may be the smaller array."""
    for t in range(more.shape[1]):
        for j in range(more.shape[2]):
            add_to(sums, t, j, more[0, t, j], more[1, t, j])


@kernel()
def gradient_of_rows(
    X: RawMatrix,
    y: RawMatrix,
    scales: Array,
    targets: Indices,
    coef: Array,
    accurate_fits: int,
    out: Array,
    row_terms: RowTerms | None,
    start: int,
    stop: int,
) -> Array:
    """Over a range of rows, with `r = target - X w`: `X'r` and after it `r'r`, shaped `(2, targets, cols + 1)`.

    Args:
        targets: The column of `[X y]` that each fit aims at.
        coef: `(2, targets, cols)`.
        accurate_fits: So many fits get `X'r` in double-double. The others have a residual too small to need it.
        out: `(targets, rows)` to receive `X w - target`, or empty.
        row_terms: With these, r has the best intercept, and the sums are `X'W r`, `r'W r` and one more, `1'W r`.
    """
    cols = column_count(X)
    # The residual's high part goes in this column of the panel, and its low part in the next.
    residual = padded(cols + column_count(y))
    panel = aligned_zeros((residual + 2) * STRIDE) if row_terms is None else _panel_for_objective(residual, row_terms)
    n_sums = cols + 1 if row_terms is None else cols + 2
    # For each accurate fit and each sum, a vector of high parts and then one of low parts.
    lane_sums = aligned_zeros(2 * LANES * n_sums * accurate_fits)
    sums = np.zeros((2, len(targets), n_sums))
    intercepts = np.zeros((2, len(targets)))
    if row_terms is not None:
        for t in range(len(targets)):
            intercepts[0, t], intercepts[1, t] = shifted_intercept(row_terms[2], targets[t], coef, t)
    for block in range(start, stop, HEIGHT):
        height = pack_block(X, y, scales, block, stop, panel)
        upcoming = next_block(X, block, HEIGHT)
        if row_terms is not None:
            load_weights(panel, residual + _WEIGHTS, scales, row_terms[0], block, stop)
            _shift_columns(panel, height, residual, row_terms[1])
        for t in range(len(targets)):
            _start_residual(panel, height, residual, targets[t])
            if row_terms is not None:
                _subtract_intercept(panel, height, residual, targets[t], coef, t, intercepts, row_terms[1])
            _subtract_columns(panel, height, residual, coef, t, upcoming)
            for i in range(block, min(block + HEIGHT, stop, out.shape[1])):
                out[t, i] = -panel[residual * STRIDE + i - block]
            if row_terms is None:
                sums[0, t, cols] += sum_of_squares(panel, height, residual)
            else:
                _weigh_residual(panel, height, residual, row_terms[1], sums, t)
            if t < accurate_fits:
                for j in range(cols):
                    _add_dot(panel, height, j, residual, lane_sums, 2 * LANES * (t * n_sums + j), upcoming)
            else:
                for left in range(0, cols, LANES):
                    products = dots_with(panel, height, left, residual)
                    for j in range(left, min(left + LANES, cols)):
                        sums[0, t, j] += lane(products, j - left)
            if row_terms is not None:
                if t < accurate_fits:
                    _add_dot(
                        panel,
                        height,
                        residual + _ONES,
                        residual,
                        lane_sums,
                        2 * LANES * (t * n_sums + cols + 1),
                        upcoming,
                    )
                else:
                    sums[0, t, cols + 1] += _dot(panel, height, residual + _ONES, residual)
    for i in range(LANES):
        for t in range(accurate_fits):
            for j in range(n_sums):
                at = 2 * LANES * (t * n_sums + j) + i
                add_to(sums, t, j, lane_sums[at], lane_sums[at + LANES])
    return sums


@snippet
def _start_residual(panel: Array, height: int, residual: int, target: int) -> None:
    """Write the target to the panel's columns `residual` and `residual + 1`, as a high and a low part."""
    for i in range(0, height, LANES):
        store(panel, residual * STRIDE + i, splat(0.0) if target == NO_TARGET else load(panel, target * STRIDE + i))
        store(panel, (residual + 1) * STRIDE + i, splat(0.0))


@snippet
def _subtract_columns(panel: Array, height: int, residual: int, coef: Array, t: int, upcoming: PrefetchRange) -> None:
    """Subtract `X w` from fit t's residual. It prefetches the first half of each segment of `upcoming`."""
    highs, lows = residual * STRIDE, (residual + 1) * STRIDE
    for j in range(coef.shape[2]):
        if coef[0, t, j] == 0:
            continue
        w_high, w_low = splat(-coef[0, t, j]), splat(-coef[1, t, j])
        for i in range(0, height, LANES):
            prefetch(upcoming.address + j * upcoming.stride + i * (upcoming.itemsize // 2))
            x = load(panel, j * STRIDE + i)
            high, low = add_product(load(panel, highs + i), load(panel, lows + i), x, w_high, w_low)
            store(panel, highs + i, high)
            store(panel, lows + i, low)
    # After cancellation the low part can be as large as the high one, and `add_product` would round it coarsely.
    for i in range(0, height, LANES):
        high, low = two_sum(load(panel, highs + i), load(panel, lows + i))
        store(panel, highs + i, high)
        store(panel, lows + i, low)


@snippet
def _add_dot(
    panel: Array, height: int, column: int, residual: int, lane_sums: Array, at: int, upcoming: PrefetchRange
) -> None:
    """Add a column's products with the residual to the two vectors at `lane_sums[at]`.

    It prefetches the second half of that column's segment of `upcoming`.
    """
    second_half = upcoming.address + column * upcoming.stride + HEIGHT // 2 * upcoming.itemsize
    high, low = load(lane_sums, at), load(lane_sums, at + LANES)
    for i in range(0, height, LANES):
        prefetch(second_half + i * (upcoming.itemsize // 2))
        r_high, r_low = load(panel, residual * STRIDE + i), load(panel, (residual + 1) * STRIDE + i)
        high, low = add_product(high, low, load(panel, column * STRIDE + i), r_high, r_low)
    high, low = two_sum(high, low)
    store(lane_sums, at, high)
    store(lane_sums, at + LANES, low)


@snippet
def _panel_for_objective(residual: int, row_terms: RowTerms) -> Array:
    _, shifts, _ = row_terms
    low_parts = 0
    for j in range(len(shifts)):
        if shifts[j] != 0:
            low_parts = j + 1
    panel = aligned_zeros((residual + _LOW_PARTS + low_parts) * STRIDE)
    for i in range(0, HEIGHT, LANES):
        store(panel, (residual + _ONES) * STRIDE + i, splat(1.0))
    return panel


@snippet
def _shift_columns(panel: Array, height: int, residual: int, shifts: Array) -> None:
    """Subtract the shifts exactly, which leaves a shifted column with a high and a low part."""
    for j in range(len(shifts)):
        if shifts[j] != 0:
            for i in range(0, height, LANES):
                high, low = two_sum(load(panel, j * STRIDE + i), splat(-shifts[j]))
                store(panel, j * STRIDE + i, high)
                store(panel, (residual + _LOW_PARTS + j) * STRIDE + i, low)


@snippet
def _subtract_intercept(
    panel: Array, height: int, residual: int, target: int, coef: Array, t: int, intercepts: Array, shifts: Array
) -> None:
    """Subtract the intercept from fit t's residual, and bring in the low parts of the shifted columns."""
    highs, lows = residual * STRIDE, (residual + 1) * STRIDE
    for i in range(0, height, LANES):
        high, low = two_sum(load(panel, highs + i), splat(-intercepts[0, t]))
        store(panel, highs + i, high)
        store(panel, lows + i, low - intercepts[1, t])
    for j in range(len(shifts)):
        if shifts[j] != 0:
            multiple = (1.0 if j == target else 0.0) - (coef[0, t, j] if j < coef.shape[2] else 0.0)
            for i in range(0, height, LANES):
                low_part = load(panel, (residual + _LOW_PARTS + j) * STRIDE + i)
                store(panel, lows + i, muladd(low_part, multiple, load(panel, lows + i)))


@snippet
def _weigh_residual(panel: Array, height: int, residual: int, shifts: Array, sums: Array, t: int) -> None:
    """Multiply the residual by the weights. Add to fit t's sums `r'W r`, and the low parts' share of `X'W r`."""
    cols = sums.shape[2] - 2
    highs, lows = residual * STRIDE, (residual + 1) * STRIDE
    squares = splat(0.0)
    for i in range(0, height, LANES):
        weights = load(panel, (residual + _WEIGHTS) * STRIDE + i)
        # In a row of weight zero the residual may have overflowed.
        high, low = where_positive(weights, load(panel, highs + i)), where_positive(weights, load(panel, lows + i))
        weighted = high * weights
        store(panel, highs + i, weighted)
        store(panel, lows + i, muladd(low, weights, product_minus(high, weights, weighted)))
        squares = muladd(weighted, high, squares)
    sums[0, t, cols] += total(squares)
    for j in range(cols):
        if shifts[j] != 0:
            sums[0, t, j] += _dot(panel, height, residual + _LOW_PARTS + j, residual)


@kernel(inline=True)
def _dot(panel: Array, height: int, left: int, right: int) -> float:
    sums = splat(0.0)
    for i in range(0, height, LANES):
        sums = muladd(load(panel, left * STRIDE + i), load(panel, right * STRIDE + i), sums)
    return float(total(sums))
