"""A sweep: one pass over X that computes a residual r and `X' r` together, so that each entry is read once.

gd, lsqr and sketch sweep once an iteration. Their loops run through `run_loop`: compiled whole if one thread does the
sweeps, and otherwise in Python, which alone can hand rows to other threads.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..arrays import Array
from .rows import add_row, dot
from .runtime.jit import ZERO, in_kernels, interpreted, kernel
from .runtime.simd import LANES, lane, muladd, splat, splat_lanes, total, totals
from .runtime.simd_memory import CACHE_LINE_BYTES, load, load_square, prefetch, read, read_square, store, store_square
from .runtime.threads import over_ranges
from .storage import ColumnMajor, RowMajor, Storage, aligned_zeros, unpack, variants, whole_vectors

T = TypeVar("T")

# How far ahead to prefetch: along a row-major X, across a column-major one, and along the target.
_BYTES_AHEAD = 1024
_COLUMNS_AHEAD = 12
_TARGETS_AHEAD = 32
# The residuals of so many rows of a column-major X fill one square.
_BLOCK_ROWS = LANES * LANES


class SweepOperands(NamedTuple):
    """What stays the same from one sweep to the next."""

    X: Storage
    target: Array
    out: Array  # receives the residual; it may be `target` itself, or empty
    bounds: NDArray[np.int64]  # the first row of each thread's range, then the number of rows
    chunk_rows: int  # sums are formed over this many rows at a time, so that rounding grows slowly with the rows


class _Chunk(NamedTuple):
    """The rows from `start` to `stop`, which are part of one thread's range."""

    start: int
    stop: int
    range_start: int
    range_stop: int


def run_loop(loop: Callable[..., T], operands: SweepOperands, *args: Any) -> T:
    """Call `loop(operands, *args)`, a kernel that calls `sweep` and leaves its arithmetic to other kernels."""
    threads = len(operands.bounds) - 1
    if threads == 1:
        return loop(operands, *args)
    return interpreted(loop)(operands, *args)


def _sweep_on_one_thread(operands: SweepOperands, coef: Array, factor: float) -> tuple[Array, float]:
    return _sweep_range(operands, coef, factor, ZERO, len(operands.target))


@in_kernels(_sweep_on_one_thread)
def sweep(operands: SweepOperands, coef: Array, factor: float) -> tuple[Array, float]:
    """With `r = X @ coef - factor * target`, return `X' r`, padded to whole vectors, and `r' r`."""
    if len(operands.bounds) == 2:
        return _sweep_range(operands, coef, factor, 0, len(operands.target))
    (gradient, squares), *others = over_ranges(_sweep_range, operands.bounds.tolist(), operands, coef, factor)
    # A step that is too long makes the sums overflow, which the solver reports.
    with np.errstate(over="ignore", invalid="ignore"):
        for more_gradient, more_squares in others:
            gradient += more_gradient
            squares += more_squares
    return gradient, squares


@kernel()
def _sweep_range(operands: SweepOperands, coef: Array, factor: float, start: int, stop: int) -> tuple[Array, float]:
    """`sweep` over a range of rows."""
    X, target, out, _, chunk_rows = operands
    width = whole_vectors(len(coef))
    # One allocation for all three, since on a small X each costs as much as many rows.
    buffer = aligned_zeros(3 * width)
    gradient, chunk_gradient, padded_coef = buffer[:width], buffer[width:], buffer[2 * width :]
    for j in range(len(coef)):
        padded_coef[j] = coef[j]
    squares = 0.0
    for first in range(start, stop, chunk_rows):
        chunk = _Chunk(first, min(first + chunk_rows, stop), start, stop)
        squares += _sweep_chunk(X, padded_coef, factor, target, out, chunk_gradient, chunk)
        for j in range(width):
            gradient[j] += chunk_gradient[j]
            chunk_gradient[j] = 0.0
    return gradient, squares


def _sweep_row_by_row(
    X: Storage, coef: Array, factor: float, target: Array, out: Array, gradient: Array, chunk: _Chunk
) -> float:
    squares = 0.0
    for i in range(chunk.start, chunk.stop):
        residual = dot(X, i, coef) - factor * target[i]
        add_row(X, i, residual, gradient, ZERO)
        squares += residual * residual
        if len(out):
            out[i] = residual
    return squares


_sweep_leftover_rows = kernel(inline=True)(_sweep_row_by_row)


def _sweep_column_major(
    X: ColumnMajor, coef: Array, factor: float, target: Array, out: Array, gradient: Array, chunk: _Chunk
) -> float:
    """Go down a column-major X in blocks of rows, adding each block to the gradient while the next is read."""
    address, cols, _, col_stride, itemsize = unpack(X)
    start, stop = chunk.start, chunk.stop
    blocks_stop = stop - (stop - start) % _BLOCK_ROWS
    vector_bytes = LANES * itemsize
    sums = aligned_zeros(cols * LANES)
    squares = splat(0.0)
    previous = address + start * itemsize
    previous_residuals = splat_lanes(splat(0.0))
    for i in range(start, blocks_stop, _BLOCK_ROWS):
        current = address + i * itemsize
        residuals = load_square(target, i, LANES) * splat(-factor)
        for j in range(cols):
            values = read_square(current + j * col_stride, vector_bytes, LANES, itemsize)
            residuals = muladd(values, coef[j], residuals)
            values = read_square(previous + j * col_stride, vector_bytes, LANES, itemsize)
            _add_products(values, previous_residuals, sums, j * LANES)
            # Past the last column, the prefetch wraps round to a later block.
            blocks_ahead, column = divmod(np.uint32(j + _COLUMNS_AHEAD), np.uint32(cols))
            for line in range(0, _BLOCK_ROWS * itemsize, CACHE_LINE_BYTES):
                prefetch(current + column * col_stride + blocks_ahead * _BLOCK_ROWS * itemsize + line)
        previous, previous_residuals = current, residuals
        for k in range(LANES):
            squares = muladd(residuals[k], residuals[k], squares)
        if len(out):
            store_square(out, i, LANES, residuals)
    if blocks_stop > start:
        for j in range(cols):
            values = read_square(previous + j * col_stride, vector_bytes, LANES, itemsize)
            _add_products(values, previous_residuals, sums, j * LANES)

    # The rows that do not fill a block, a vector at a time.
    for i in range(blocks_stop, stop, LANES):
        residual = read(target.ctypes.data + 8 * i, stop - i, 8) * -factor
        for j in range(cols):
            residual = muladd(read(address + i * itemsize + j * col_stride, stop - i, itemsize), coef[j], residual)
        for j in range(cols):
            entries = read(address + i * itemsize + j * col_stride, stop - i, itemsize)
            store(sums, j * LANES, muladd(entries, residual, load(sums, j * LANES)))
        squares = muladd(residual, residual, squares)
        if len(out):
            for k in range(min(stop - i, LANES)):
                out[i + k] = lane(residual, k)
    for j in range(cols):
        gradient[j] += total(load(sums, j * LANES))
    return float(total(squares))


@variants(sparse=_sweep_row_by_row, column_major=_sweep_column_major)
def _sweep_chunk(
    X: RowMajor, coef: Array, factor: float, target: Array, out: Array, gradient: Array, chunk: _Chunk
) -> float:
    """With `r = X @ coef - factor * target` on a chunk of rows, add `X' r` to `gradient` and return `r' r`.

    Memory delivers several long streams faster than one. So the thread's range is cut into `LANES` streams, and a chunk
    stands for the next rows of each. Each step adds the rows of the step before to the gradient while it reads its own.
    """
    address, cols, row_stride, _, itemsize = unpack(X)
    stream_rows = (chunk.range_stop - chunk.range_start) // LANES
    # Streams a power of two apart would compete for the same cache sets.
    if stream_rows and stream_rows % 32 == 0:
        stream_rows -= 1
    stream_stride = stream_rows * row_stride
    # The rows of the first stream.
    start = chunk.range_start + min((chunk.start - chunk.range_start) // LANES, stream_rows)
    stop = chunk.range_start + min((chunk.stop - chunk.range_start) // LANES, stream_rows)
    squares = residuals = splat(0.0)
    previous = address + start * row_stride
    for i in range(start, stop):
        current = address + i * row_stride
        previous_residuals = splat_lanes(residuals)
        products = read_square(target.ctypes.data + 8 * i, 8 * stream_rows, 1, 8) * splat(-factor)
        stream = i & (LANES - 1)
        prefetch(target.ctypes.data + 8 * (i + _TARGETS_AHEAD + stream * stream_rows))
        for j in range(0, cols, LANES):
            values = read_square(current + j * itemsize, stream_stride, cols - j, itemsize)
            products = muladd(values, load(coef, j), products)
            values = read_square(previous + j * itemsize, stream_stride, cols - j, itemsize)
            _add_products(values, previous_residuals, gradient, j)
            for k in range(LANES):
                prefetch(current + j * itemsize + k * stream_stride + _BYTES_AHEAD)
        previous, residuals = current, totals(products)
        squares = muladd(residuals, residuals, squares)
        if len(out):
            for k in range(LANES):
                out[i + k * stream_rows] = lane(residuals, k)
    if stop > start:
        for j in range(0, cols, LANES):
            values = read_square(previous + j * itemsize, stream_stride, cols - j, itemsize)
            _add_products(values, splat_lanes(residuals), gradient, j)
    if chunk.stop < chunk.range_stop:
        return float(total(squares))
    leftover = _Chunk(chunk.range_start + LANES * stream_rows, chunk.stop, chunk.range_start, chunk.range_stop)
    return float(total(squares)) + _sweep_leftover_rows(X, coef, factor, target, out, gradient, leftover)


@kernel(inline=True)
def _add_products(values: Any, factors: Any, sums: Array, at: int) -> None:
    """Multiply two squares, and add all the vectors of the result to the one at `sums[at]`."""
    products = values[0] * factors[0]
    for k in range(1, LANES):
        products = muladd(values[k], factors[k], products)
    store(sums, at, load(sums, at) + products)
