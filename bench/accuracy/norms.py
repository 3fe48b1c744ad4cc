"""Norms of the columns of a matrix."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
EPS = float(np.finfo(np.float64).eps)


def lengths_of(columns: Array) -> Array:
    """Cheaper than `norms`, and as good in the unit problem for anything that has not blown up."""
    lengths: Array = np.sqrt(np.einsum("ij,ij->j", columns, columns))
    return lengths


def norms(columns: Array) -> Array:
    """The norm of each column, whether or not its square is within float64's range."""
    largest = np.abs(columns).max(axis=0, initial=0)
    lengths: Array = largest * lengths_of(relative(columns, largest))
    return lengths


def relative(values: Array, sizes: Array) -> Array:
    """`values / sizes`, or the values themselves where the size is zero."""
    return values / np.where(sizes > 0, sizes, 1.0)
