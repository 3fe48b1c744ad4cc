"""Lay encoded features side by side, as a dense or a sparse matrix."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import polars as pl

from ..arrays import Array, Indices, Matrix
from ..split import Split
from ..units import Feature

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_PARALLEL_ROWS = 100_000
_CHUNK_CELLS = 1 << 18


@dataclass(frozen=True, slots=True, eq=False)
class NumberBlock:
    """`values` has the table's rows, in the user's units. `fill` goes in its gaps, if it has any."""

    feature: Feature
    values: Array
    fill: float | None

    def encoded(self, rows: slice | Indices, out: Array | None = None) -> Array:
        centre, scale = self.feature.centres[0], self.feature.scales[0]
        encoded: Array = np.subtract(self.values[rows], centre, out=out)
        if self.fill is not None:
            np.copyto(encoded, self.fill - centre, where=np.isnan(encoded))
        encoded /= scale
        return encoded


@dataclass(frozen=True, slots=True, eq=False)
class LabelBlock:
    """`codes` has the table's rows: an index into the feature's levels, or -1 for a label that no training row has."""

    feature: Feature
    codes: Indices

    def encoded(self, rows: slice) -> Array:
        """`(levels, rows)`. An unseen label is the training rows' average, on which every minimiser agrees."""
        feature, codes = self.feature, self.codes[rows]
        hot = np.where(codes < 0, feature.typical[:, None], np.arange(len(feature.levels))[:, None] == codes)
        encoded: Array = (hot - feature.centres[:, None]) / feature.scales[:, None]
        return encoded


def in_parallel(function: Callable[[_Item], _Result], items: Sequence[_Item], rows: int) -> list[_Result]:
    """Map over threads, where the table has rows enough for NumPy to spend its time outside the GIL."""
    if rows < _PARALLEL_ROWS:
        return list(map(function, items))
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(function, items))


def dense_matrix(blocks: Sequence[NumberBlock | LabelBlock], split: Split, intercept: bool) -> Array:
    """Row-major, in the split's order. It goes through chunks that stay in cache, so X is written in one pass."""
    starts = np.cumsum([intercept, *(len(block.feature.scales) for block in blocks)])
    # The rows that a subset leaves out all land on one spare row.
    X = np.empty((len(split.order) + 1, starts[-1]))
    step = max(1024, _CHUNK_CELLS // X.shape[1])

    def fill(top: int) -> None:
        rows = slice(top, top + step)
        chunk = np.empty((X.shape[1], len(split.places[rows])))
        chunk[: starts[0]] = 1.0
        for block, start, end in zip(blocks, starts, starts[1:], strict=False):
            if isinstance(block, NumberBlock):
                block.encoded(rows, out=chunk[start])
            else:
                chunk[start:end] = block.encoded(rows)
        X[split.places[rows]] = chunk.T

    in_parallel(fill, range(0, len(split.places), step), len(split.places))
    return X[:-1]


def sparse_matrix(blocks: Sequence[NumberBlock | LabelBlock], split: Split, intercept: bool) -> Matrix:
    """CSR, in the split's order. Each feature has one entry in a row; an unseen label has none."""
    from scipy.sparse import csr_array

    entries = np.ones((len(split.order), intercept + len(blocks)))
    columns = np.zeros(entries.shape, np.int32 if entries.size < 2**31 else np.int64)
    start = int(intercept)
    for index, block in enumerate(blocks, start):
        if isinstance(block, NumberBlock):
            entries[:, index], columns[:, index] = block.encoded(split.order), start
        else:
            codes = block.codes[split.order]
            entries[:, index] = np.where(codes < 0, 0.0, 1 / block.feature.scales[codes])
            columns[:, index] = start + np.maximum(codes, 0)
        start += len(block.feature.scales)
    row_starts = np.arange(0, entries.size + 1, entries.shape[1], dtype=columns.dtype)
    X = csr_array((entries.ravel(), columns.ravel(), row_starts), shape=(len(entries), start))
    X.eliminate_zeros()
    return X
