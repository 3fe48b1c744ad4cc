"""An epoch of stochastic descent, and the order in which it takes the rows."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..arrays import Array
from .rows import add_scaled_row, dot, dot_and_square
from .runtime.jit import kernel
from .runtime.simd import LANES
from .runtime.simd_memory import load, prefetch, store
from .storage import Storage, aligned_copy

RowOrder: TypeAlias = NDArray[np.int64]


class StepRule(NamedTuple):
    """How far one row moves the coefficients.

    With the diagonal preconditioner P, a row x whose residual is r adds `P x r * step / max(floor, damping * x'P x)`.
    """

    step: float
    floor: float
    damping: float
    batch_size: int = 1


@kernel()
def run_epoch(
    X: Storage,
    y: Array,
    order: RowOrder,
    start: Array,
    preconditioner: Array,
    drift: Array,
    rule: StepRule,
    sample_interval: int,
    rows_ahead: int,
) -> tuple[Array, Array, float]:
    """Step from the coefficients `start` through the rows in `order`.

    Args:
        drift: Empty; or a vector that each step also subtracts, in which case y is taken as zero. So that a sparse row
            stays cheap, the subtractions are deferred: the iterate after t rows is `coef - t * drift`.
        sample_interval: The mean takes in the iterate once in so many rows.
        rows_ahead: How many rows early to prefetch a row.

    Returns:
        The last `coef`, the mean of the iterates, and the sum of the squared residuals.
    """
    count = len(order)
    coef = aligned_copy(start)
    preconditioner = aligned_copy(preconditioner)
    factors = np.zeros(rule.batch_size)
    mean = np.zeros(len(start))
    squares = samples = sum_of_sample_times = 0.0
    next_sample = sample_interval
    for first in range(0, count, rule.batch_size):
        last = min(first + rule.batch_size, count)
        factor = 0.0
        upcoming = order[first]
        for t in range(first, last):
            i = order[t]
            upcoming = order[min(t + rows_ahead, count - 1)]
            fitted, square = dot_and_square(X, i, coef, preconditioner, upcoming)
            if len(drift):
                target = t * dot(X, i, drift)
            else:
                prefetch(y.ctypes.data + 8 * upcoming)
                target = y[i]
            residual = target - fitted
            squares += residual * residual
            factor = residual * (rule.step / max(rule.floor, rule.damping * square))
            factors[t - first] = factor
        if rule.batch_size == 1:
            # The next row waits on this, so `factor` is taken from its register and not from the array.
            add_scaled_row(X, order[first], factor, preconditioner, coef, upcoming)
        else:
            for t in range(first, last):
                # A last batch that is short moves as far as a full one.
                factor = factors[t - first] * (rule.batch_size / (last - first))
                add_scaled_row(X, order[t], factor, preconditioner, coef, order[min(t + rows_ahead, count - 1)])
        if last >= next_sample or last == count:
            for j in range(0, len(coef), LANES):
                store(mean, j, load(mean, j) + load(coef, j))
            samples += 1
            sum_of_sample_times += last
            next_sample = last + sample_interval
    for j in range(len(coef)):
        if len(drift):
            mean[j] -= sum_of_sample_times * drift[j]
        mean[j] /= samples
    return coef, mean, squares


@kernel()
def shuffle(values: RowOrder, uniforms: Array) -> None:
    """The Fisher-Yates shuffle. It is several times as fast as NumPy's, since the random numbers are drawn in bulk."""
    for i in range(1, len(values)):
        j = min(int(uniforms[i] * (i + 1)), i)
        values[i], values[j] = values[j], values[i]


@kernel()
def expand_blocks(blocks: RowOrder, block_rows: int, order: RowOrder) -> None:
    """Fill `order` with the rows of each block in turn."""
    t = 0
    for block in blocks:
        for i in range(block * block_rows, min((block + 1) * block_rows, len(order))):
            order[t] = i
            t += 1


@kernel()
def row_squares(X: Storage, rows: int, scales: Array) -> Array:
    """`sum(scales * X[i] ** 2)` for each row."""
    squares = np.zeros(rows)
    for i in range(rows):
        _, squares[i] = dot_and_square(X, i, scales, scales, min(i + 8, rows - 1))
    return squares


@kernel()
def sample_in_proportion(expected_counts: Array, offset: float, order: RowOrder) -> int:
    """Systematic sampling: enter row i in `order` `expected_counts[i]` times, rounded up or down.

    Args:
        offset: A random number from 0 to 1, which decides the rounding.

    Returns:
        How many entries of `order` were filled.
    """
    filled = 0
    cumulative = offset
    for i in range(len(expected_counts)):
        cumulative += expected_counts[i]
        while filled + 1 <= cumulative and filled < len(order):
            order[filled] = i
            filled += 1
    return filled
