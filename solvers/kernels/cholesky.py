"""Cholesky factorisation. Unlike LAPACK's, it can skip dependent columns, and it leaves no threads spinning."""

import math

import numpy as np

from ..arrays import Array
from .panel import PrefetchRange, dots, padded
from .runtime.jit import ZERO, kernel, snippet
from .runtime.simd import LANES, forward_substitute, transpose
from .runtime.simd_memory import load, load_square, store
from .runtime.threads import over_rows
from .storage import aligned_zeros, huge_aligned_zeros

# This many columns are computed at a time. Their rows of L stay in cache while all the rows below are updated.
_BAND = 48
_MIN_COLS_FOR_HUGE_PAGES = 300


@kernel()
def factorise(gram: Array, tolerance: float) -> Array:
    """From `[X y]' X`, compute the trapezoid `L = [R Q'y]'` with `R'R = X'X`.

    A column whose pivot is at most `tolerance` times its sum of squares is skipped: its column of L is zero.
    """
    augmented_cols, cols = gram.shape
    aligned = aligned_zeros(padded(augmented_cols) * padded(cols))
    inverse_diagonal = np.zeros(cols)
    r_factor_t = np.zeros((augmented_cols, cols))
    for first in range(0, cols, _BAND):
        _compute_band(
            gram, tolerance, aligned, padded(cols), inverse_diagonal, r_factor_t, first, first, augmented_cols
        )
    return r_factor_t


def factorise_in_threads(gram: Array, max_skipped: float = math.inf) -> Array:
    """`factorise` with no tolerance, sharing a large matrix among the threads.

    Once it has skipped more than `max_skipped` columns, it may skip all that are left.
    """
    augmented_cols, cols = gram.shape
    if cols < _MIN_COLS_FOR_HUGE_PAGES:
        return factorise(gram, 0.0)
    stride = (cols // LANES + 2) * LANES
    buffer = huge_aligned_zeros((augmented_cols + 2 * LANES) * stride + gram.size)
    aligned, r_factor_t = buffer[: -gram.size], buffer[-gram.size :].reshape(gram.shape)
    inverse_diagonal = np.zeros(cols)

    def compute(first: int, offset: int, start: int, stop: int) -> None:
        _compute_band(gram, 0.0, aligned, stride, inverse_diagonal, r_factor_t, first, offset + start, offset + stop)

    for first in range(0, cols, _BAND):
        below = min(first + _BAND, augmented_cols)
        compute(first, 0, first, below)
        if max_skipped < cols and min(below, cols) - np.count_nonzero(inverse_diagonal) > max_skipped:
            break
        remaining = augmented_cols - below
        # An entry takes a dot product of length `first`, and other work that costs as much as 50 more terms.
        work = remaining * _BAND * (first + 50) / 16
        over_rows(compute, remaining, work, first, below, align=3)
    return r_factor_t


@kernel()
def _compute_band(
    gram: Array,
    tolerance: float,
    aligned: Array,
    stride: int,
    inverse_diagonal: Array,
    r_factor_t: Array,
    first: int,
    start: int,
    stop: int,
) -> None:
    """For a range of rows, three at a time, compute the `_BAND` columns of L from `first`.

    `aligned` is a copy of L with aligned, padded rows. `inverse_diagonal` is 0 for a column that is skipped.
    """
    cols = gram.shape[1]
    no_prefetch = PrefetchRange(int(np.int64(aligned.ctypes.data)), ZERO, ZERO, ZERO)
    for top in range(start, stop, 3):
        for left in range(first, min(first + _BAND, top + 3, cols), LANES):
            a, b, c = dots(aligned, stride, left, left, top, no_prefetch)
            store(aligned, top * stride + left, a)
            store(aligned, (top + 1) * stride + left, b)
            store(aligned, (top + 2) * stride + left, c)
            if left + LANES <= min(top, cols):
                _solve_three_rows(gram, aligned, stride, inverse_diagonal, r_factor_t, left, top, stop)
                continue
            for j in range(left, min(left + LANES, cols)):
                for i in range(max(top, j), min(top + 3, stop)):
                    value = gram[i, j] - aligned[i * stride + j]
                    for p in range(left, j):
                        value -= aligned[i * stride + p] * aligned[j * stride + p]
                    if i == j and value > tolerance * gram[j, j]:
                        inverse_diagonal[j] = 1 / math.sqrt(value)
                    r_factor_t[i, j] = aligned[i * stride + j] = value * inverse_diagonal[j]


@snippet
def _solve_three_rows(
    gram: Array, aligned: Array, stride: int, inverse_diagonal: Array, r_factor_t: Array, left: int, top: int, stop: int
) -> None:
    """Finish `LANES` entries of three rows that lie below the diagonal. `aligned` holds their dot products so far."""
    cols = gram.shape[1]
    inverses = load(inverse_diagonal, left)
    columns = transpose(load_square(aligned, left * stride + left, stride))
    for i in range(top, min(top + 3, stop)):
        values = load(gram, i * cols + left) - load(aligned, i * stride + left)
        values = forward_substitute(columns, inverses, values)
        store(aligned, i * stride + left, values)
        store(r_factor_t, i * cols + left, values)
