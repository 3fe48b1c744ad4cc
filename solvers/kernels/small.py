"""The usual case of `auto`, a full rank and a moderate range, in one compiled call.

On a small problem, going back to Python between the steps would cost more than the steps do.
"""

import math

import numpy as np

from ..arrays import Array
from .correction import (
    ERROR,
    GOAL,
    GRAM_CONTRACTION,
    MOST_PASSES,
    SAFE_HIGH,
    SAFE_LOW,
    SIZE,
    SURELY_FULL_RANK,
    all_within,
    assess,
    begin,
    correct,
    row_bound,
)
from .doubled import NO_TARGET, add_to, gradient_of_rows
from .gram import gram_of_rows
from .householder import triangle_of_rows
from .jit import ZERO, kernel
from .panel import Layout
from .simd import LANES, lane, read
from .triangular import factorise, forward, norm


@kernel()
def solve_small(X: Layout, y: Layout, rows: int, wide: bool, coef: Array) -> tuple[int, bool, float, float]:
    """Write the solution for one target to `coef`. For a wide problem, X and `rows` are those of the transpose.

    Returns:
        The passes of refinement (none if it cannot solve this problem), whether the factor came from the Gram
        matrix, the condition, and a bound on the relative error.
    """
    cols = X[1]
    failed = ZERO, False, math.inf, math.inf
    beside = (y[0], 0 if wide else 1, y[2], y[3], y[4])
    scales, norms, wanted, basis = np.zeros(cols + 1 + LANES), np.zeros(cols), np.zeros(cols), np.zeros(cols, np.int64)
    for j in range(len(scales)):
        scales[j] = 1.0
    products, squares = gram_of_rows(X, beside, scales, ZERO, rows)
    for j in range(cols):
        norms[j], basis[j] = math.sqrt(squares[j]), j
        wanted[j] = lane(read(y[0] + j * y[2], 1, 8), 0) if wide else 0.0
    if not all_within(squares, SAFE_LOW, SAFE_HIGH) or (wide and not SAFE_LOW < norm(wanted) ** 2.0 < SAFE_HIGH):
        return failed

    lower = factorise(products, 0.0)
    quality = assess(lower, norms, rows, rows > 0)
    from_gram = quality[2] < GRAM_CONTRACTION
    if not from_gram:
        lower, _ = triangle_of_rows(X, beside, scales, ZERO, rows)
        quality = assess(lower, norms, rows, from_gram)
    cond = quality[0] * quality[1]
    amplified = row_bound(norms, norm(norms), quality[1], rows) if wide else 1.0
    if not max(cond, amplified) < SURELY_FULL_RANK:
        return failed

    if wide:
        lower = _with_row(lower, wanted)
    doubled, progress = begin(lower, basis, cols)
    targets, goals, nowhere = np.zeros(1, np.int64), np.zeros(1), np.zeros((0, 0))
    targets[0], goals[0] = NO_TARGET if wide else cols, GOAL / amplified
    passes, finished = ZERO, False
    while not finished and passes < MOST_PASSES:
        sums = gradient_of_rows(X, beside, scales, targets, doubled, ZERO + 1, nowhere, ZERO, rows)
        for j in range(cols):
            add_to(sums, ZERO, j, wanted[j], 0.0)
        finished = correct(lower, basis, norms, quality, sums, ZERO + 1, goals, doubled, progress)
        passes += 1
    if wide:
        sums = gradient_of_rows(X, beside, scales, targets, doubled, ZERO, coef, ZERO, rows)
        return passes, from_gram, cond, amplified * progress[ERROR, 0] / (quality[1] * math.sqrt(sums[0, 0, cols]))
    for j in range(cols):
        coef[0, j] = doubled[0, 0, j]
    return passes, from_gram, cond, progress[ERROR, 0] / progress[SIZE, 0]


@kernel(inline=True)
def _with_row(lower: Array, wanted: Array) -> Array:
    """L with `L^-1 wanted` below it, where a tall problem has Q'y."""
    cols = len(wanted)
    longer, row = np.zeros((cols + 1, cols)), np.zeros(cols)
    for j in range(cols):
        row[j] = wanted[j]
    forward(lower, row)
    for i in range(cols):
        longer[cols, i] = row[i]
        for j in range(i + 1):
            longer[i, j] = lower[i, j]
    return longer
