"""Lay encoded features side by side, as a dense or a sparse matrix."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import polars as pl

from ..arrays import Array, Matrix
from ..split import Split
from .blocks import Block

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_PARALLEL_ROWS = 30_000
_CHUNK_CELLS = 1 << 17


def in_parallel(function: Callable[[_Item], _Result], items: Sequence[_Item], rows: int) -> list[_Result]:
    """Map over threads, where the table has rows enough for NumPy to spend its time outside the GIL."""
    if rows < _PARALLEL_ROWS:
        return list(map(function, items))
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(function, items))


def dense_matrix(blocks: Sequence[Block], split: Split, intercept: bool) -> Array:
    """Row-major, in the split's order. It goes through chunks that stay in cache, so X is written in one pass."""
    starts = np.cumsum([intercept, *(block.cols for block in blocks)])
    # The rows that a subset leaves out all land on one spare row.
    X = np.empty((len(split.order) + 1, starts[-1]))
    # As single items, rows are scattered several times as fast.
    whole_rows = np.dtype((np.void, X.strides[0]))
    step = max(1000, _CHUNK_CELLS // X.shape[1])

    def fill(top: int) -> None:
        rows = slice(top, top + step)
        chunk = np.empty((X.shape[1], len(split.places[rows])))
        chunk[: starts[0]] = 1.0
        for block, start, end in zip(blocks, starts, starts[1:], strict=False):
            block.encode(rows, chunk[start:end])
        if split.is_in_order:
            X[:-1][rows] = chunk.T
        else:
            X.view(whole_rows).ravel()[split.places[rows]] = chunk.T.copy().view(whole_rows).ravel()

    in_parallel(fill, range(0, len(split.places), step), len(split.places))
    return X[:-1]


def sparse_matrix(blocks: Sequence[Block], split: Split, intercept: bool) -> Matrix:
    """CSR, in the split's order. Each feature has one entry in a row; an unseen label has none."""
    from scipy.sparse import csr_array

    entries = np.ones((len(split.order), intercept + sum(len(block.features) for block in blocks)))
    columns = np.zeros(entries.shape, np.int32 if entries.size < 2**31 else np.int64)
    place = start = int(intercept)
    for block in blocks:
        own = slice(place, place + len(block.features))
        values, offsets = block.entries(split.order)
        entries[:, own], columns[:, own] = values.T, start + offsets.T
        place, start = own.stop, start + block.cols
    row_starts = np.arange(0, entries.size + 1, entries.shape[1], dtype=columns.dtype)
    X = csr_array((entries.ravel(), columns.ravel(), row_starts), shape=(len(entries), start))
    X.eliminate_zeros()
    return X
