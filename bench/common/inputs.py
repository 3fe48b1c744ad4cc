"""Flaws in a caller's arrays that would pass unseen through a conversion to NumPy or to CSR."""

import copy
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
    if is_pandas(X) and is_pandas(y) and len(X) == len(y) and not X.index.equals(y.index):
        ours, theirs = X.index.to_flat_index(), y.index.to_flat_index()
        if (
            ours.isin(theirs).all()
            and theirs.isin(ours).all()
            and not ours.astype(object).equals(theirs.astype(object))
        ):
            raise ValueError(f"{REORDERED} Pass y.loc[X.index] to pair them by label, or y.to_numpy() by position.")


def require_valid_sparse(matrix: Any, name: str) -> None:
    """Refuse indices that point outside a SciPy matrix. SciPy and our kernels would follow them unchecked."""
    try:
        if matrix.format in ("csr", "csc", "bsr"):
            # The check may replace the arrays of the object that it is given.
            copy.copy(matrix).check_format(full_check=True)
            # It skips this where the last entry is 0.
            if matrix.indptr[-1] <= 0 and matrix.indptr.any():
                raise ValueError("indptr must be a non-decreasing sequence")
        elif matrix.format == "coo":
            type(matrix)((matrix.data, matrix.coords), shape=matrix.shape)
        elif matrix.format == "lil":
            require_valid_sparse(matrix.tocsr(), name)
    except ValueError as error:
        raise ValueError(
            f"{name} is not a valid {matrix.format.upper()} matrix of the shape {matrix.shape}: "
            f"{str(error).rstrip('.')}. Correct its indices or its shape."
        ) from error
