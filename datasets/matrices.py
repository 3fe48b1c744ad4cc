"""Problems given as a matrix and a right-hand side. They are taken as they are, unless a setting says otherwise."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from lsqbench.common.dependencies import MADE_EXACT, with_rank_as_given
from lsqbench.common.inputs import first_masked, is_real, require_same_order, require_valid_sparse
from lsqbench.common.rounding import (
    FLOAT64_EPSILON,
    LARGE_INTEGER_TYPES,
    LARGEST_EXACT_INTEGER,
    column_types,
    epsilons_of,
)

from . import limits
from .arrays import Matrix
from .matrix_files import read_pair
from .problem import Problem
from .settings import Settings
from .split import split_rows
from .synthetic import planted


def load_matrix(source: Any, settings: Settings) -> Problem:
    """`source` is a pair `(X, y)` or the path of a matrix file."""
    if isinstance(source, Path):
        name, (X, y, found) = source.name, read_pair(source, settings["rhs"])
    else:
        name, (X, y), found = "arrays", source, []
    require_same_order(X, y)
    columns = tuple(map(str, getattr(X, "columns", ())))
    types = column_types(X)
    epsilons = epsilons_of(types)
    X = _checked(X, f"{name}: X", (2,))
    kind = "dense" if isinstance(X, np.ndarray) else f"sparse with {X.nnz:,} entries"
    notes = [f"Read a matrix of {X.shape[0]:,} x {X.shape[1]:,}, {kind}.", *found]
    if y is None:
        y = planted(X, 0.1, np.random.default_rng(settings["seed"]))
        notes.append(f"It has no right-hand side, so y is Xw plus 10% noise, for a random w (seed {settings['seed']}).")
    y = _checked(y, f"{name}: y", (1, 2))
    y = y.toarray() if hasattr(y, "toarray") else y
    if y.ndim == 2 and (y.shape[1] == 1 or y.shape == (1, X.shape[0])):
        y = y.ravel()
    if len(y) != X.shape[0]:
        raise ValueError(f"{name}: X has {X.shape[0]:,} rows but y has {len(y):,}.")
    problem = Problem(name, X, y, columns=columns, notes=tuple(notes))
    if settings["scale"] or settings["intercept"]:
        return _as_table(problem, settings, epsilons or [FLOAT64_EPSILON])
    if settings["rcond"] is None:
        X, rcond, is_changed = with_rank_as_given(X, y.astype(np.float64, copy=False), epsilons)
        problem = replace(problem, X=X, rcond=rcond)
        notes += [MADE_EXACT] if is_changed else []
    if not LARGE_INTEGER_TYPES.isdisjoint(types) and max(X.max(), -X.min()) >= LARGEST_EXACT_INTEGER:
        problem = replace(problem, is_rounded=True)
        notes.append(
            "X holds integers above 2**53, which float64 rounds. Subtract an offset first to keep every digit."
        )
    return with_split(replace(problem, notes=(*notes, "Used as it is: no intercept is added.")), settings)


def with_split(problem: Problem, settings: Settings) -> Problem:
    """Hold out, subsample and shuffle rows as the settings ask."""
    if not (settings["test_size"] or settings["rows"] or settings["shuffle"] is not None):
        return problem
    split = split_rows(problem.rows, settings, problem.name)
    X, y, train, test = problem.X, problem.y, split.order[: split.train], split.order[split.train :]
    problem = replace(problem, X=X[train], y=y[train], cond=None, certified=None, notes=(*problem.notes, f"{split}."))
    return replace(problem, X_test=X[test], y_test=y[test]) if split.test else problem


def buffers(problem: Problem) -> Iterator[bytes | memoryview]:
    """The content of a problem, for a digest."""
    if problem.rcond is not None:
        yield repr(problem.rcond).encode()
    for array in (problem.X, problem.y, problem.X_test, problem.y_test):
        if array is not None:
            yield repr((array.shape, array.dtype, getattr(array, "strides", None))).encode()
            for part in (array,) if isinstance(array, np.ndarray) else (array.data, array.indices, array.indptr):
                yield np.ravel(part, order="K").data


def _checked(values: Any, what: str, dimensions: tuple[int, ...]) -> Matrix:
    """Finite floats, dense or CSR. A dense float array is not copied: its type and layout are part of the problem."""
    if hasattr(values, "tocsr"):
        from scipy.sparse import csr_array

        require_valid_sparse(values, what)
        array = csr_array(values, copy=True)
        array.sum_duplicates()
    else:
        try:
            array = np.asarray(values) if first_masked(values) is None else np.ma.array(values, float).filled(np.nan)
            if array.dtype.kind == "O" and all(cell is None or is_real(type(cell)) for cell in array.flat):
                array = array.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{what} is not a rectangular array of real numbers: {error}") from error
    if array.dtype.kind not in "biuf":
        held = "complex numbers" if array.dtype.kind == "c" else "text or dates; pass such data as a table"
        raise ValueError(f"{what} must hold real numbers, but holds {held}.")
    if array.ndim not in dimensions or 0 in array.shape:
        raise ValueError(
            f"{what} must have the shape {'(rows,)' if 1 in dimensions else '(rows, cols)'}, not {array.shape}."
        )
    if array.dtype != np.float32 or not isinstance(array, np.ndarray):
        array = array.astype(np.float64, copy=False)
    _require_finite(array, what)
    return array


def _require_finite(array: Matrix, what: str) -> None:
    stored = array if isinstance(array, np.ndarray) else array.data
    with np.errstate(all="ignore"):
        if np.isfinite(stored.sum()) or np.isfinite(stored).all():
            return
    place = np.unravel_index(np.argmin(np.isfinite(stored)), stored.shape)
    cause = "NaN or masked" if np.isnan(stored[place]) else "infinite"
    indices = place if stored is array else [axis[place] for axis in array.tocoo().coords]
    where = ", ".join(f"{axis} {index}" for axis, index in zip(("row", "column"), indices, strict=False))
    raise ValueError(f"{what} is {cause} in {where} (counting from 0). Fill that cell or drop the row.")


def _as_table(problem: Problem, settings: Settings, epsilons: list[float]) -> Problem:
    from .tables.design import encode
    from .tables.values import Numbers

    if problem.y.ndim > 1:
        raise ValueError(f"{problem.name}: scaling and an intercept need one right-hand side.")
    X = problem.X
    if not isinstance(X, np.ndarray):
        limits.require_memory(3 * 8 * problem.rows * problem.cols, f"{problem.name}, made dense to be encoded,")
        X = X.toarray()
    if max(X.max(), -X.min(), np.abs(problem.y).max()) > np.float64(limits.LARGEST_CELL):
        raise ValueError(f"{problem.name}: scaling and an intercept need values within ±{limits.LARGEST_CELL:g}.")
    names = problem.columns or [f"x{number + 1}" for number in range(problem.cols)]
    features = [
        Numbers(name, values.astype(np.float64), epsilon=epsilon)
        for name, values, epsilon in zip(names, X.T, cycle(epsilons))
    ]
    target = Numbers("y", problem.y.astype(np.float64))
    return encode(problem.name, features, target, settings, list(problem.notes))
