"""Turn what a caller passes into the arrays that solvers take, or say what is wrong with it."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from lsqbench.common.host import free_memory
from lsqbench.common.inputs import first_masked, is_pandas, is_real, require_same_order, require_valid_sparse

EPS = 2.0**-52
# Coefficients near zero have no digits to speak of: their error is taken relative to at least this much of |y|.
SIZE_FLOOR = 1e-6

Array: TypeAlias = NDArray[np.float64]
# (rows, cols) in float64 or float32, with any strides, perhaps read-only. It is not converted, to spare a copy.
Matrix: TypeAlias = NDArray[np.floating[Any]]
# A SciPy CSR array of float64, with sorted indices and no duplicates.
Sparse: TypeAlias = Any
# Called with the current coefficients after each iteration. Returning True stops the solver.
Callback: TypeAlias = Callable[[Array], object]

_FLOAT64, _FLOAT32 = np.dtype(np.float64), np.dtype(np.float32)


class TooLargeError(ValueError):
    """The solver would need more memory than there is."""


class Fault(NamedTuple):
    """A cell that is not finite. Of several, the least is the one to report."""

    name: str
    place: tuple[int, ...]
    cause: str

    def error(self) -> ValueError:
        return ValueError(f"{_cell(self.name, self.place)} is {self.cause}. Fill that cell or drop the row.")


def is_sparse(X: object) -> bool:
    # Nobody holds a sparse matrix without having imported the module, and importing it is slow.
    sparse = sys.modules.get("scipy.sparse")
    return type(X) is not np.ndarray and sparse is not None and bool(sparse.issparse(X))


def as_arrays(X: Any, y: Any, first: int = 0) -> tuple[Matrix | Sparse, Array]:
    """Check types and shapes. The values are left to `require_finite`, which costs a pass over the data.

    Args:
        first: The number that errors give to the first row, if these rows are a block of a larger X.
    """
    if type(X) is not np.ndarray:
        require_same_order(X, y)
    X = _as_csr(X) if is_sparse(X) else as_floats(X, "X", first)
    y = as_floats(y, "y", first).astype(np.float64, copy=False)
    require_shapes(X, y)
    return X, y


def require_shapes(X: Any, y: Any) -> None:
    shape = X.shape
    if len(shape) != 2:
        hint = " For a single feature, pass X.reshape(-1, 1)." if X.ndim == 1 else ""
        raise ValueError(f"X must have the shape (rows, cols), not {shape}.{hint}")
    if y.ndim != 1 and (y.ndim != 2 or y.shape[1] == 0):
        raise ValueError(f"y must have the shape (rows,) or (rows, k), not {y.shape}.")
    if 0 in shape:
        raise ValueError(f"X has no {'rows' if shape[0] == 0 else 'columns'}: its shape is {shape}.")
    if shape[0] != len(y):
        raise ValueError(f"X has {shape[0]} rows but y has {len(y)}.")


def require_finite(X: Matrix | Sparse, y: Array) -> None:
    """Raise a ValueError that names the first NaN or inf.

    Our solvers call this only once their own first pass has given something that is not finite.
    """
    if fault := first_fault(X, y):
        raise fault.error()


def first_fault(X: Matrix | Sparse, y: Array, first: int = 0) -> Fault | None:
    """The first NaN or inf in X, or else in y, with rows numbered from `first`."""
    for name, values in (("X", X), ("y", y)):
        stored: Any = values.data if is_sparse(values) else values
        if stored.size == 0 or (np.isfinite(stored.min()) and np.isfinite(stored.max())):
            continue
        place = tuple(np.unravel_index(np.argmin(np.isfinite(stored)), stored.shape))
        value = stored[place]
        if stored is not values:
            place = tuple(axis[place[0]] for axis in cast(Sparse, X).tocoo().coords)
        return Fault(name, _moved(place, first), "NaN" if np.isnan(value) else str(value))
    return None


def to_dense(X: Sparse) -> Matrix:
    require_memory(8 * X.shape[0] * X.shape[1], "A dense copy of the sparse X")
    dense: Matrix = X.toarray()
    return dense


def require_memory(needed: float, purpose: str, remedy: str = "'auto' and 'lsqr' solve such problems in less.") -> None:
    """Refuse what would take over half of the free memory, before the system kills the process for it."""
    if needed >= 1e8 and needed > (free := free_memory()) / 2:
        raise TooLargeError(f"{purpose} would take {needed / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB is free. {remedy}")


def as_floats(values: Any, name: str, first: int = 0) -> Matrix:
    if type(values) is np.ndarray and (values.dtype is _FLOAT64 or values.dtype is _FLOAT32) and values.flags.aligned:
        return values
    if (masked := first_masked(values)) is not None:
        raise ValueError(f"{_cell(name, _moved(masked, first))} is masked. Fill it or drop the row.")
    if is_sparse(values):
        require_valid_sparse(values, name)
        values = values.toarray()
    try:
        array = np.asarray(_unboxed(values) if is_pandas(values) else values)
    except ValueError as error:
        raise ValueError(f"The rows of {name} have unequal lengths.") from error
    if array.dtype.kind in "biuf":
        return array.astype(_FLOAT32 if array.dtype == _FLOAT32 else _FLOAT64, copy=not array.flags.aligned)
    if array.dtype.kind != "O":
        raise _not_real(name, array.dtype)
    # Mixed DataFrames arrive as objects. Text stays an error even where float() would parse it.
    strangers = {kind for kind in set(map(type, array.flat)) if not is_real(kind)}
    if strangers:
        place, cell = next((place, cell) for place, cell in np.ndenumerate(array) if type(cell) in strangers)
        raise ValueError(f"{_cell(name, _moved(place, first))} is {cell!r}, which is not a real number.")
    return array.astype(np.float64)


def _unboxed(values: Any) -> Any:
    """Left to itself, pandas makes a Python object of every cell once a column is boolean or nullable."""
    if values.size > 1000 and values.ndim == 2:
        types = set(values.dtypes)
        if types != {_FLOAT32} and all(dtype.kind in "biuf" for dtype in types):
            return values.to_numpy(np.float64)
    return values.to_numpy()


def _as_csr(X: Any) -> Sparse:
    from scipy.sparse import csr_array

    if X.dtype.kind not in "biuf":
        raise _not_real("X", X.dtype)
    require_valid_sparse(X, "X")
    X = csr_array(X.astype(np.float64, copy=False))
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def _not_real(name: str, dtype: np.dtype[Any]) -> ValueError:
    held = {"c": "complex numbers", "U": "text", "S": "text", "M": "dates"}.get(dtype.kind, f"values of type {dtype}")
    return ValueError(f"{name} holds {held}; least squares here takes real numbers.")


def _moved(place: tuple[Any, ...], rows: int) -> tuple[int, ...]:
    return tuple(int(index) + (rows if axis == 0 else 0) for axis, index in enumerate(place))


def _cell(name: str, place: tuple[Any, ...]) -> str:
    words = ", ".join(f"{axis} {index}" for axis, index in zip(("row", "column"), place, strict=False))
    return f"{name}[{', '.join(map(str, place))}] ({words}, counting from 0)" if place else name
