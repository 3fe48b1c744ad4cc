"""`[X y]' X` in double-double, and refinement on it with no further pass over X.

With few columns for each target, these extra flops take less time than reading X again.

The sums start from a *bias* that is four times any that they can reach. All partial sums then lie within a factor of
two, so the difference of two is exact (Sterbenz's lemma), and an fma gives what the last addition rounded away. That
takes four instructions for a product, where a sum without a bias takes nine (Rump, Ogita and Oishi's extraction).
"""

import math
from typing import Any

import numpy as np

from ..arrays import EPS, Array
from .double_double import Indices
from .panel import HEIGHT, STRIDE, dots_with, next_block, pack_columns, padded, sum_of_squares
from .refinement import (
    COEF_NORM,
    ERROR_BOUND,
    MAX_PASSES,
    RESIDUAL_NORM,
    SMALLEST_SCALE,
    FactorBounds,
    compiled_refinement_loop,
    refinement_step,
)
from .runtime.jit import ZERO, kernel, snippet
from .runtime.simd import LANES, muladd, product_minus, splat, splat_lanes, total, totals
from .runtime.simd_memory import add_biased, add_biased_half, load, prefetch, store
from .storage import RawMatrix, aligned_zeros, column_count, whole_vectors
from .two_sum import add_product, add_to, two_sum
from .weighting import NO_WEIGHTS, Weighting, load_weights

# An entry's error from one block is at most this times `EPS**2` and its columns' norms: each of `HEIGHT` additions to
# the low part is rounded by half an EPS of it, and the low part grows by at most 2 EPS with each of 64 terms in a lane.
BLOCK_ROUNDING = 2**14


@kernel()
def precise_gram_of_rows(
    X: RawMatrix, y: RawMatrix, scales: Array, weighting: Weighting | None, start: int, stop: int
) -> Array:
    """Over a range of rows: `[A y]' W A` in double-double, where A is X with a column of ones for an intercept.

    The rows of the result are padded. For a column of y, the last entry is its weighted sum of squares.
    """
    cols = column_count(X) if weighting is None else column_count(X) + weighting[2]
    width = cols + column_count(y)
    # With a weighting, the panel goes on with the high and the low parts of `W A`, the weights and two spare columns.
    is_weighted = False if weighting is None else weighting[0] != NO_WEIGHTS
    highs = 0 if weighting is None else padded(width)
    lows = highs + padded(cols)
    weights = lows + padded(cols)
    panel = aligned_zeros((padded(width) if weighting is None else weights + 3) * STRIDE)
    norms = aligned_zeros(padded(width))
    length = whole_vectors(cols) + LANES
    sums = np.zeros((2, width, length))
    tiles = 0
    for left in range(0, cols, LANES):
        tiles += width - left
    for block in range(start, stop, HEIGHT):
        count = min(HEIGHT, stop - block)
        height = pack_columns(X, scales, block, count, panel, ZERO)
        pack_columns(y, scales, block, count, panel, cols)
        if weighting is not None:
            load_weights(panel, weights, scales, weighting, block, stop)
            for at in range(column_count(X) * STRIDE, cols * STRIDE, LANES):
                store(panel, at, splat(1.0))
        for j in range(width):
            high, low = j, j
            if weighting is None:
                norms[j] = math.sqrt(sum_of_squares(panel, height, j))
            else:
                high, low = (highs + j, lows + j) if j < cols else (weights + 1, weights + 2)
                norms[j] = math.sqrt(_weigh_column(panel, height, j, weights, high, low))
            if j >= cols:
                _add_square(panel, height, j, high, low, 4 * norms[j] * norms[j], sums)

        tile = 0
        for left in range(0, cols, LANES):
            for right in range(left, width):
                # Each tile fetches one column's share of the next block.
                segment = tile * width // tiles
                source = next_block(X, block, HEIGHT) if segment < cols else next_block(y, block, HEIGHT)
                upcoming = source.address + (segment if segment < cols else segment - cols) * source.stride
                bias = load(norms, left) * (4 * norms[right])
                count = min(right + 1, cols) - left
                products, errors = _tile(panel, height, highs + left, right, count, bias, upcoming, source.itemsize)
                if is_weighted:
                    errors += dots_with(panel, height, lows + left, right)
                _add_vector(sums, right * length + left, products, errors)
                tile += 1
    for i in range(cols):
        for j in range(i):
            sums[0, j, i], sums[1, j, i] = sums[0, i, j], sums[1, i, j]
    return sums


@snippet
def _add_vector(sums: Array, at: int, high: Any, low: Any) -> None:
    """Add a vector in double-double to an array of such numbers, at a flat index."""
    low_at = at + sums.size // 2
    result, error = two_sum(load(sums, at), high)
    result, error = two_sum(result, error + (load(sums, low_at) + low))
    store(sums, at, result)
    store(sums, low_at, error)


@kernel(inline=True)
def _weigh_column(panel: Array, height: int, column: int, weights: int, high: int, low: int) -> float:
    """Write a column times the weights to the columns `high` and `low`, and return its weighted sum of squares."""
    squares = splat(0.0)
    for i in range(0, height, LANES):
        values, weight = load(panel, column * STRIDE + i), load(panel, weights * STRIDE + i)
        weighted = values * weight
        store(panel, high * STRIDE + i, weighted)
        store(panel, low * STRIDE + i, product_minus(values, weight, weighted))
        squares = muladd(weighted, values, squares)
    return float(total(squares))


@kernel(inline=True)
def _tile(
    panel: Array, height: int, left: int, right: int, count: int, bias: Any, upcoming: int, itemsize: int
) -> tuple[Any, Any]:
    """The dot products of at least `count` of the `LANES` columns from `left` with the column `right`."""
    sums = splat_lanes(bias), splat_lanes(splat(0.0))
    if count <= LANES // 2:
        for i in range(0, height, LANES):
            sums = add_biased_half(panel, left * STRIDE + i, STRIDE, load(panel, right * STRIDE + i), sums)
            prefetch(upcoming + i * itemsize)
    else:
        for i in range(0, height, LANES):
            sums = add_biased(panel, left * STRIDE + i, STRIDE, load(panel, right * STRIDE + i), sums)
            prefetch(upcoming + i * itemsize)
    # The lanes hold multiples of one last place, and their total is below the bias, so it is exact too.
    return totals(muladd(splat_lanes(bias), -1.0, sums[0])), totals(sums[1])


@snippet
def _add_square(panel: Array, height: int, column: int, highs: int, lows: int, bias: float, sums: Array) -> None:
    """Add a column's product with its weighted copy. Without weights, both parts of that are the column itself."""
    high, low = splat(bias), splat(0.0)
    for i in range(0, height, LANES):
        values, weighted = load(panel, column * STRIDE + i), load(panel, highs * STRIDE + i)
        result = muladd(values, weighted, high)
        low += product_minus(values, weighted, result - high)
        if lows != column:
            low = muladd(values, load(panel, lows * STRIDE + i), low)
        high = result
    add_to(sums, column, sums.shape[2] - 1, total(high - bias), total(low))


@kernel()
def refine_on_gram(
    gram: Array,
    rows: int,
    r_factor_t: Array,
    basis: Indices,
    norms: Array,
    bounds: FactorBounds,
    tolerance: float,
    first: int,
    coef: Array,
    progress: Array,
) -> int:
    """Refine the fits to the columns of y from `first` on, and return the steps taken.

    With the error E of the Gram matrix for unit columns, it converges to within `|R^-1|^2 |E| (|w| + |y|)` of the
    solution, and knows the residual's square to `|E| (|w| + |y|)^2`. The other arguments are `refinement_step`'s.
    """
    _, fits, cols = coef.shape
    tolerances = np.zeros(fits)
    for t in range(fits):
        tolerances[t] = tolerance
    step_args = (np.zeros((2, 0, 0)), r_factor_t, basis, norms, bounds, fits, tolerances, coef, progress, None)
    steps, _ = compiled_refinement_loop(_gradient, (gram, first, coef), refinement_step, step_args, MAX_PASSES)
    gram_error = (BLOCK_ROUNDING + rows / HEIGHT) * EPS * EPS * cols
    for t in range(fits):
        size = progress[COEF_NORM, t] + math.sqrt(gram[0, cols + first + t, -1])
        least = math.inf
        for j in range(cols):
            least = min(least, abs(coef[0, t, j]) * norms[j])
        residual_norm = math.sqrt(
            max(progress[RESIDUAL_NORM, t] * progress[RESIDUAL_NORM, t] - gram_error * size * size, 0.0)
        )
        progress[SMALLEST_SCALE, t] = min(progress[SMALLEST_SCALE, t], max(least, residual_norm))
        progress[ERROR_BOUND, t] += bounds.inverse_norm * bounds.inverse_norm * gram_error * size
    return int(steps)


@kernel(inline=True)
def _gradient(gram: Array, first: int, coef: Array) -> Array:
    """What `gradient_of_rows` gives: `g = X'y - X'X w`, and then `r'r = y'y - w'(X'y + g)`."""
    _, width, length = gram.shape
    _, fits, cols = coef.shape
    lows = width * length
    sums = np.zeros((2, fits, cols + 1))
    gradient = np.zeros((2, length))
    for t in range(fits):
        target = cols + first + t
        for left in range(0, cols, LANES):
            high, low = load(gram, target * length + left), load(gram, lows + target * length + left)
            for j in range(cols):
                w_high, w_low = splat(-coef[0, t, j]), splat(-coef[1, t, j])
                high, low = add_product(high, low, load(gram, j * length + left), w_high, w_low)
                low = muladd(load(gram, lows + j * length + left), w_high, low)
            high, low = two_sum(high, low)
            store(gradient, left, high)
            store(gradient, length + left, low)
        square, square_low = gram[0, target, -1], gram[1, target, -1]
        for j in range(cols):
            sums[0, t, j], sums[1, t, j] = gradient[0, j], gradient[1, j]
            square, square_low = add_product(square, square_low, -gram[0, target, j], coef[0, t, j], coef[1, t, j])
            square_low -= coef[0, t, j] * (gram[1, target, j] + gradient[0, j])
        sums[0, t, cols] = max(square + square_low, 0.0)
    return sums
