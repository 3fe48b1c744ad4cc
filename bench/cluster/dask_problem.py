"""The problem for an X on Dask: each chunk is reduced on the worker that holds it, and only small results are sent."""

import sys
from functools import partial
from typing import Any
from uuid import uuid4

import dask
import dask.array as da
import numpy as np
import pandas as pd
from dask.base import tokenize

from lsqbench.common.inputs import is_pandas
from lsqbench.common.objective import PLAIN, Objective
from lsqbench.solvers.linalg.chunked import (
    DATA_CHANGED,
    ChunkedLeastSquares,
    Pass,
    PassResult,
    map_block,
    require_weights_shape,
)
from lsqbench.solvers.linalg.problem import FAN_IN
from lsqbench.solvers.linalg.rows import RowFunction
from lsqbench.solvers.validation import as_floats, require_shapes

from .dask_index import require_same_index_order, summarise_indexes

# Joining chunks of columns may make chunks of this many entries, or as large as the largest of those joined.
_JOINED_ENTRIES = 2**22
# Fusing single tasks gives one key different meanings in successive passes, which the scheduler warns may hang it.
_UNFUSED = {"optimization.fuse.active": False}


class DaskLeastSquares(ChunkedLeastSquares):
    """Runs each pass over a Dask array, on whichever scheduler `compute` would use."""

    # Dask may compute a common source once for X and again for y. If it changes, even one pass pairs the wrong rows.
    min_passes = 2

    def __init__(self, X: Any, y: Any, rcond: float | None = None, objective: Objective = PLAIN) -> None:
        X = _with_whole_rows(X)
        if objective.weights is not None:
            objective = objective._replace(weights=_chunked_like(X, objective.weights))
        super().__init__(X, _chunked_like(X, y), rcond, objective)

    def run(self, data_pass: Pass[Any]) -> PassResult:
        # A new name, or the scheduler could answer from what it still holds of another pass.
        name = f"lsqbench-{uuid4().hex}"
        reduce = partial(_reduce_chunk, data_pass, self.coef_shape[1:])
        reduced = da.map_blocks(
            reduce, self.X, self.Y, self._weights_column, name=name, chunks=(1, 1), meta=np.empty((0, 0), object)
        )
        with dask.config.set(_UNFUSED):
            results = list(reduced.to_delayed().ravel())
        merge = dask.delayed(partial(Pass.merge, data_pass), name=f"merge-{name}", traverse=False)
        while len(results) > 1:
            results = [merge(*results[at : at + FAN_IN]) for at in range(0, len(results), FAN_IN)]
        result: PassResult = results[0].compute(optimize_graph=False)
        return result

    def map_rows(self, function: RowFunction) -> Any:
        return da.map_blocks(partial(map_block, function), self.X, self._weights_column, drop_axis=1, meta=np.empty(0))

    @property
    def _weights_column(self) -> Any:
        """The weights with a second axis, so that their chunks line up with those of X."""
        return None if self.objective.weights is None else self.objective.weights[:, None]


def as_dask_arrays(X: Any, y: Any, weights: Any) -> tuple[Any, Any, Any]:
    """Convert X to a Dask array, and the others to Dask or NumPy arrays, of known shapes. Counting may cost a pass."""
    others = {"y": y} if weights is None else {"y": y, "weights": weights}
    converted: dict[str, Any] = {}
    if _is_frame(X) and X.ndim == 2:
        alike = {name: part for name, part in others.items() if _is_frame(part) and part.npartitions == X.npartitions}
        for name, part in others.items():
            if name not in alike and (_is_frame(part) or is_pandas(part)):
                require_same_index_order(summarise_indexes(X)[0], summarise_indexes(part)[0], name)
        if alike:
            X, converted = _convert_together(X, alike)
    X = _with_known_chunks(X)
    for name, part in others.items():
        if name not in converted:
            converted[name] = _with_known_chunks(part) if dask.is_dask_collection(part) else as_floats(part, name)
    require_shapes(X, converted["y"])
    require_weights_shape(X, converted.get("weights"))
    return X, converted["y"], converted.get("weights")


def compute_together(*arrays: Any) -> tuple[Any, ...]:
    """Compute arrays in one call, since one may be derived from another. A second reading must give the same."""
    first_token = tokenize(dask.compute(*arrays))
    computed: tuple[Any, ...] = dask.compute(*arrays)
    if tokenize(computed) != first_token:
        raise ValueError(DATA_CHANGED)
    return computed


def _is_frame(values: Any) -> bool:
    return hasattr(values, "to_dask_array")


def _convert_together(X: Any, others: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Convert frames with as many partitions as X to arrays.

    Converted apart, each would read the files for itself, or get its own order of rows from a shuffle.
    """
    x_index, *indexes = summarise_indexes(X, *others.values())
    for name, index in zip(others, indexes, strict=True):
        require_same_index_order(x_index, index, name)
    join = partial(_join_partitions, list(others))
    joined = X.map_partitions(join, *others.values(), align_dataframes=False).to_dask_array(x_index.lengths)
    converted = {}
    first = X.shape[1]
    for name, part in others.items():
        converted[name] = joined[:, first] if part.ndim == 1 else joined[:, first : first + part.shape[1]]
        first += 1 if part.ndim == 1 else part.shape[1]
    return joined[:, : X.shape[1]], converted


def _join_partitions(names: list[str], X: Any, *others: Any) -> Any:
    for name, other in zip(names, others, strict=True):
        if len(X) != len(other):
            raise ValueError(
                f"A partition of X has {len(X)} rows, and that of {name} {len(other)}. "
                f"Take both from one DataFrame, or pass {name}.to_dask_array() to pair rows across partitions."
            )
    return pd.concat([part.reset_index(drop=True) for part in (X, *others)], axis=1, ignore_index=True)


def _chunked_like(X: Any, values: Any) -> Any:
    chunks = (X.chunks[0], *values.shape[1:])
    return values.rechunk(chunks) if isinstance(values, da.Array) else _distribute(values, chunks)


def _with_known_chunks(values: Any) -> Any:
    array = da.asarray(values)
    with dask.config.set(_UNFUSED):
        # Dask stores the sizes in the array, so the caller's is copied first.
        return array.copy().compute_chunk_sizes() if np.isnan(array.shape).any() else array


def _with_whole_rows(X: Any) -> Any:
    """Join chunks of columns, cutting the rows so that the joined chunks stay small."""
    if X.numblocks[1] == 1:
        return X
    largest_chunk = max(X.chunks[0]) * max(X.chunks[1])
    height = max(max(_JOINED_ENTRIES, largest_chunk) // X.shape[1], 1)
    heights = tuple(min(height, rows - at) for rows in X.chunks[0] for at in range(0, rows, height))
    return X.rechunk((heights, -1), method="tasks")


def _distribute(y: Any, chunks: tuple[Any, ...]) -> Any:
    """Send a y that is in memory to the workers once, and not with every pass."""
    chunked = da.from_array(y, chunks=chunks, name=False)
    # Without that module there are no workers. Were it imported within the block below, undoing the setting would
    # delete all of its defaults from Dask's configuration.
    if "distributed" not in sys.modules:
        return chunked
    # Dask would warn that y should be loaded on the workers, but it is the caller's and already in memory.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": 2 * y.nbytes + 10**7}):
        return chunked.persist()


def _reduce_chunk(
    data_pass: Pass[Any], y_cols: tuple[int, ...], X: Any, y: Any, weights: Any, block_info: Any = None
) -> PassResult:
    (start, stop), (_, cols) = block_info[0]["array-location"]
    # A vector y was given a second axis, so that its chunks line up with those of X.
    y = y if y_cols else y[:, 0]
    # Dask does not check the declared sizes of chunks, and the kernels would read past the end of a short one.
    if (X.shape, y.shape) != ((stop - start, cols), (stop - start, *y_cols)):
        raise ValueError(
            f"The chunks at row {start} should hold {stop - start} rows and X {cols} columns, but X has the shape "
            f"{X.shape} there and y {y.shape}. Their sizes were declared wrongly, or change when read again."
        )
    if weights is not None and len(weights) != X.shape[0]:
        raise ValueError(
            f"The chunk of weights at row {start} should hold {X.shape[0]} of them, but has {len(weights)}. "
            "Its size was declared wrongly, or changes when read again."
        )
    return data_pass.run(X, y, None if weights is None else weights[:, 0], start)
