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
from .doubled import NO_TARGET, gradient_of_rows, merge_sums
from .gram import gram_of_rows
from .householder import triangle_of_rows
from .jit import ZERO, kernel
from .panel import Layout
from .simd import LANES, lane, read
from .triangular import factorise, norm, with_projections


@kernel()
def solve_small(X: Layout, y: Layout, rows: int, wide: bool, coef: Array) -> tuple[int, bool, float, float]:
    """Write the solutions to the rows of `coef`. For a wide problem, X and `rows` are those of the transpose.

    Returns:
        The passes of refinement (none if it cannot solve this problem), whether the factor came from the Gram
        matrix, the condition, and a bound on the relative error.
    """
    cols, k = X[1], y[1]
    failed = ZERO, False, math.inf, math.inf
    beside = (y[0], 0 if wide else k, y[2], y[3], y[4])
    scales, norms, basis = np.zeros(cols + k + LANES), np.zeros(cols), np.zeros(cols, np.int64)
    for j in range(len(scales)):
        scales[j] = 1.0
    products, squares = gram_of_rows(X, beside, scales, ZERO, rows)
    for j in range(cols):
        norms[j], basis[j] = math.sqrt(squares[j]), j
    # A wide problem's y is no column of the transpose: it enters as a constant term of each gradient.
    wanted, wanted_squares = np.zeros((2, k - beside[1], cols)), np.zeros(k - beside[1])
    for t in range(len(wanted_squares)):
        for j in range(cols):
            wanted[0, t, j] = lane(read(y[0] + j * y[2] + t * y[3], 1, 8), 0)
            wanted_squares[t] += wanted[0, t, j] * wanted[0, t, j]
    if not (all_within(squares, SAFE_LOW, SAFE_HIGH) and all_within(wanted_squares, SAFE_LOW, SAFE_HIGH)):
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

    doubled, progress = begin(with_projections(lower, wanted) if wide else lower, basis, cols)
    targets, goals, nowhere = np.zeros(k, np.int64), np.zeros(k), np.zeros((0, 0))
    for t in range(k):
        targets[t], goals[t] = NO_TARGET if wide else cols + t, GOAL / amplified
    passes, finished = ZERO, False
    while not finished and passes < MOST_PASSES:
        sums = gradient_of_rows(X, beside, scales, targets, doubled, k, nowhere, ZERO, rows)
        merge_sums(sums, wanted)
        finished = correct(lower, basis, norms, quality, sums, k, goals, doubled, progress)
        passes += 1
    if wide:
        sums = gradient_of_rows(X, beside, scales, targets, doubled, ZERO, coef, ZERO, rows)
    error = 0.0
    for t in range(k):
        size = quality[1] * math.sqrt(sums[0, t, cols]) if wide else progress[SIZE, t]
        error = max(error, amplified * progress[ERROR, t] / size)
        for j in range(0 if wide else cols):
            coef[t, j] = doubled[0, t, j]
    return passes, from_gram, cond, error
