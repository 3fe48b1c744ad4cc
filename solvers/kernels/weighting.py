"""Weigh and centre a panel, so that a pass over X factorises `sqrt(W) (X - 1 mean')` without knowing the mean first.

Let the rows so far have the weight a and the mean m_a, and a new block the weight b and the mean m_b. With
`d = m_a - m_b`, the Gram matrix of all the centred rows is that of each part about its own mean, plus
`a b / (a + b) d d'` (the pairwise update of Chan, Golub and LeVeque). About the point `m_b + t d`, the block's Gram
matrix gains `b t^2 d d'`. So centring it there, with `t^2 = a / (a + b)`, adds just what is missing, and QR gives the
right R from the same rows.

A table of *means* has the shape `(2, width + 1)`. It holds each column's mean in double-double. Its last column holds
the heaviest weight and then the sum of all the others.
"""

import math
from typing import TypeAlias

from ..arrays import Array
from .panel import HEIGHT, STRIDE
from .runtime.jit import kernel, snippet
from .runtime.simd import LANES, muladd, splat, sqrt, total, where_positive
from .runtime.simd_memory import load, read, store
from .storage import whole_vectors
from .two_sum import two_sum

# The address of contiguous float64 weights or `NO_WEIGHTS`, what they are multiplied by, and whether to centre.
Weighting: TypeAlias = tuple[int, float, bool]
NO_WEIGHTS = 0


@kernel(inline=True)
def load_weights(panel: Array, column: int, scales: Array, weighting: Weighting, start: int, stop: int) -> None:
    """Write the weights of the block at row `start` to a column of the panel. The padding gets the weight zero."""
    address, weight_scale, _ = weighting
    count = min(HEIGHT, stop - start)
    height = whole_vectors(count)
    at = column * STRIDE
    if address == NO_WEIGHTS:
        for i in range(0, height, LANES):
            store(panel, at + i, splat(1.0))
        store(panel, at + count, splat(0.0))
        return
    for i in range(0, height, LANES):
        store(panel, at + i, read(address + 8 * (start + i), count - i, 8) * weight_scale)
    # Scaling a column up can overflow in a row of weight zero, and no later product with that weight would clear it.
    for j in range(len(scales) - LANES):
        if scales[j] > 1:
            for i in range(0, height, LANES):
                store(panel, j * STRIDE + i, where_positive(load(panel, at + i), load(panel, j * STRIDE + i)))


@kernel(inline=True)
def weigh_block(
    panel: Array, spare: int, scales: Array, weighting: Weighting, start: int, stop: int, means: Array
) -> None:
    """Centre the packed block at row `start` if asked, and multiply its rows by the roots of their weights.

    Args:
        spare: The first of two unused columns of the panel.
        means: Those of the rows so far. They are updated.
    """
    address, _, is_centred = weighting
    width = means.shape[1] - 1
    height = whole_vectors(min(HEIGHT, stop - start))
    load_weights(panel, spare, scales, weighting, start, stop)
    weights, roots = spare * STRIDE, (spare + 1) * STRIDE
    for i in range(0, height, LANES):
        store(panel, roots + i, sqrt(load(panel, weights + i)))

    # Differences from the heaviest row are exact for a constant column, and small wherever a weight is large.
    pivot = 0 if address == NO_WEIGHTS else _position_of_largest(panel, weights, height)
    heaviest = panel[weights + pivot]
    panel[weights + pivot] = 0.0
    sums = splat(0.0)
    for i in range(0, height, LANES):
        sums += load(panel, weights + i)
    others = total(sums)
    block_weight = heaviest + others
    earlier_weight = means[0, width] + means[1, width]
    block_share = block_weight / (earlier_weight + block_weight)
    earlier_share = earlier_weight / (earlier_weight + block_weight)
    pull = math.sqrt(earlier_weight) / math.sqrt(earlier_weight + block_weight)

    for j in range(width):
        at = j * STRIDE
        origin = centre = 0.0
        if is_centred and block_weight > 0:
            origin = panel[at + pivot]
            mean = _weighted_sum(panel, at, origin, weights, height) / block_weight
            difference = (means[0, j] - origin) + (means[1, j] - mean) if earlier_weight > 0 else 0.0
            centre = mean + pull * difference
            # Starting from the heavier side keeps the rounding small beside that side's spread.
            if block_weight > earlier_weight:
                means[0, j], means[1, j] = two_sum(origin, mean + earlier_share * difference)
            else:
                means[0, j], means[1, j] = two_sum(means[0, j], means[1, j] - block_share * difference)
        for i in range(0, height, LANES):
            store(panel, at + i, (load(panel, at + i) - origin - centre) * load(panel, roots + i))
    means[1, width] += others + min(heaviest, means[0, width])
    means[0, width] = max(heaviest, means[0, width])


@snippet
def _position_of_largest(values: Array, first: int, count: int) -> int:
    position = 0
    largest = 0.0
    for i, value in enumerate(values[first : first + count]):
        if value > largest:
            position = i
            largest = value
    return position


@snippet
def _weighted_sum(panel: Array, at: int, origin: float, weights: int, height: int) -> float:
    """The weighted sum of a column less `origin`. Two sums take turns, since each step waits for the last."""
    first = second = splat(0.0)
    for i in range(0, height, LANES):
        first, second = second, muladd(load(panel, at + i) - origin, load(panel, weights + i), first)
    return float(total(first + second))
