"""Flaws in a caller's arrays that would pass unseen through a conversion to NumPy or to CSR."""

import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

REORDERED = "X and y have the same index labels in another order, but rows are paired by position."
# These have a `__float__`, but are not real numbers.
_NOT_REAL = str, bytes, complex, np.complexfloating, np.datetime64, np.timedelta64, np.void, np.ndarray


def is_real(kind: type) -> bool:
    """Whether a cell of this type, in an array of objects, is a real number."""
    return hasattr(kind, "__float__") and not issubclass(kind, _NOT_REAL)


def first_masked(values: Any) -> tuple[int, ...] | None:
    """The place of the first masked cell of an array, or of a sequence of rows."""
    if isinstance(values, np.ma.MaskedArray):
        return tuple(np.argwhere(values.mask)[0].tolist()) if np.ma.is_masked(values) else None
    if isinstance(values, Sequence) and any(issubclass(kind, np.ma.MaskedArray) for kind in set(map(type, values))):
        for row, cells in enumerate(values):
            if (place := first_masked(cells)) is not None:
                return row, *place
    return None


def is_pandas(values: Any) -> bool:
    # Nobody holds a frame without having imported pandas, and importing it is slow.
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(values, (pandas.DataFrame, pandas.Series))


def require_same_order(X: Any, y: Any) -> None:
    """Refuse pandas objects whose labels pair the rows in one way, and their positions in another."""
    if is_pandas(X) and is_pandas(y) and not X.index.equals(y.index) and len(X) == len(y):
        ours, theirs = X.index.to_flat_index(), y.index.to_flat_index()
        if (
            ours.isin(theirs).all()
            and theirs.isin(ours).all()
            and not ours.astype(object).equals(theirs.astype(object))
        ):
            raise ValueError(f"{REORDERED} Pass y.loc[X.index] to pair them by label, or y.to_numpy() by position.")


def require_valid_sparse(matrix: Any, name: str) -> None:
    """Refuse indices that point outside a SciPy matrix. SciPy and our kernels would follow them unchecked."""
    if flaw := _sparse_flaw(matrix):
        raise ValueError(
            f"{name} is not a valid {matrix.format.upper()} matrix of the shape {matrix.shape}: {flaw}. "
            "Correct its indices or its shape."
        )


def _sparse_flaw(matrix: Any) -> str | None:
    """SciPy's `check_format` changes the matrix, lets some bad pointers pass, and adds half to a small solve."""
    form, shape = matrix.format, matrix.shape
    if form == "coo":
        return next(filter(None, map(_index_outside, matrix.coords, shape)), None)
    if form == "lil":
        return _sparse_flaw(matrix.tocsr())
    if form not in ("csr", "csc", "bsr"):
        return None
    height, width = matrix.blocksize if form == "bsr" else (1, 1)
    rows, cols = math.prod(shape[:-1]) // height, shape[-1] // width
    lines, size = (cols, rows) if form == "csc" else (rows, cols)
    starts, stored = matrix.indptr, min(len(matrix.indices), len(matrix.data))
    if len(starts) != lines + 1 or starts[0] != 0 or starts[-1] > stored or (starts[1:] < starts[:-1]).any():
        return f"indptr must be {lines + 1} numbers that start at 0, never fall, and end at {stored} or below"
    return _index_outside(matrix.indices[: starts[-1]], size)


def _index_outside(indices: Any, size: int) -> str | None:
    # Read as unsigned, a negative index is a very large one, so one pass finds both kinds.
    unsigned = indices.view(f"u{indices.itemsize}")
    if not len(indices) or unsigned.max() < size:
        return None
    return f"it has the index {indices[unsigned.argmax()]}, which is not within 0 to {size - 1}"
