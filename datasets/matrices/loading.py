"""Make a problem of a matrix and a right-hand side. They are used as they are, unless a setting says otherwise."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from lsqbench.common.dependencies import MADE_EXACT, with_rank_as_given
from lsqbench.common.inputs import is_pandas, require_same_order
from lsqbench.common.rounding import (
    FLOAT64_EPSILON,
    LARGE_INTEGER_TYPES,
    LARGEST_EXACT_INTEGER,
    column_types,
    epsilons_of,
)
from lsqbench.common.text import counted

from .. import limits
from ..arrays import Array, Matrix
from ..encode.columns import NumericColumn
from ..files.unpacking import is_matrix_file
from ..generators.random_matrices import noisy_rhs
from ..objective import checked_weights
from ..problem import Problem
from ..settings import Settings, is_array
from ..split import with_split
from ..transform import TableSource, numbered_names
from .readers import read_arrays, read_text_matrix
from .selection import matrix_and_rhs, take_weights
from .validation import checked_matrix, checked_rhs

_NOISE = 0.1
# While it is encoded, a matrix is held three times in float64: dense, by columns, and as X.
_BYTES_PER_ENCODED_CELL = 3 * 8


def load_matrix(source: Any, settings: Settings, name: str = "arrays") -> Problem:
    """Load a pair `(X, y)`, or the path of a matrix file."""
    weights = settings["weights"]
    if isinstance(source, Path):
        name = source.name
        arrays = read_arrays(source) if is_matrix_file(source) else {"a matrix": read_text_matrix(source)}
        if weights is not None and not is_array(weights):
            weights = take_weights(arrays, str(weights), source)
        X, y, file_notes = matrix_and_rhs(arrays, source, settings["rhs"])
    else:
        X, y = source
        file_notes = []
    require_same_order(X, y)
    require_same_order(X if is_pandas(X) else y, weights, "weights")
    # The conversion to floats loses the columns' names and types.
    column_names = tuple(map(str, getattr(X, "columns", ())))
    types = column_types(X)
    epsilons = epsilons_of(types)

    X = checked_matrix(X, name)
    storage = "dense" if isinstance(X, np.ndarray) else f"sparse with {X.nnz:,} entries"
    kind = f"a stack of {counted(len(X), 'problem')}" if X.ndim == 3 else "a matrix"
    notes = [f"Read {kind} of {X.shape[-2]:,} x {X.shape[-1]:,}, {storage}.", *file_notes]
    if y is None:
        seed = settings["seed"]
        y = noisy_rhs(X, _NOISE, np.random.default_rng(seed))
        notes.append(f"It has no right-hand side, so y is Xw plus {_NOISE:.0%} noise, for a random w (seed {seed}).")
    y = checked_rhs(y, X.shape[:-1], name)
    if weights is not None:
        label = "weights" if is_array(settings["weights"]) else settings["weights"]
        weights = checked_weights(weights, X.shape[:-1], f"{name}: {label if isinstance(source, Path) else 'weights'}")

    # A plain problem gets its intercept as a column of ones, like a table. Any other leaves it to the solver.
    is_plain = weights is None and not settings["ridge"]
    if settings["scale"] or (settings["intercept"] and is_plain and y.ndim == 1):
        from ..encode.pipeline import encode  # slow to import, since it needs polars

        features, target = _as_columns(X, y, column_names, epsilons, name)
        return encode(name, features, target, settings, notes, weights, TableSource(has_names=bool(column_names)))

    rcond = None
    if settings["rcond"] is None:
        X, rcond, is_changed = with_rank_as_given(X, y.astype(np.float64, copy=False), epsilons)
        if is_changed:
            notes.append(MADE_EXACT)
    is_rounded = not LARGE_INTEGER_TYPES.isdisjoint(types) and bool(_largest_magnitude(X) >= LARGEST_EXACT_INTEGER)
    if is_rounded:
        notes.append(
            "X holds integers above 2**53, which float64 rounds. Subtract an offset first to keep every digit."
        )
    intercept = bool(settings["intercept"])
    notes.append("Used as it is, with an intercept." if intercept else "Used as it is: no intercept is added.")
    problem = Problem(
        name,
        X,
        y,
        columns=column_names,
        notes=tuple(notes),
        rcond=rcond,
        is_rounded=is_rounded,
        weights=weights,
        intercept=intercept,
    )
    return with_split(problem, settings)


def _as_columns(
    X: Matrix, y: Array, column_names: Sequence[str], epsilons: list[float], name: str
) -> tuple[list[NumericColumn], NumericColumn]:
    """X and y as the features and the target of a table. `epsilons` has one for each column, one for all, or none."""
    if y.ndim > 1:
        raise ValueError(f"{name}: scaling needs one problem with one right-hand side. Leave scale out.")
    rows, cols = X.shape
    if not isinstance(X, np.ndarray):
        limits.require_fits_in_memory(_BYTES_PER_ENCODED_CELL * rows * cols, f"{name}, made dense to be encoded,")
        X = X.toarray()
    if max(_largest_magnitude(X), _largest_magnitude(y)) > limits.MAX_MAGNITUDE:
        raise ValueError(f"{name}: scaling and an intercept need values within ±{limits.MAX_MAGNITUDE:g}.")
    column_names = column_names or numbered_names(cols)
    features = [
        NumericColumn(column_name, values.astype(np.float64), epsilon=epsilon)
        for column_name, values, epsilon in zip(column_names, X.T, cycle(epsilons or [FLOAT64_EPSILON]))
    ]
    return features, NumericColumn("y", y.astype(np.float64))


def _largest_magnitude(array: Matrix) -> float:
    # Unlike abs, this makes no copy.
    return float(max(array.max(), -array.min()))
