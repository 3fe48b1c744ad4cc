"""The sums of squares of a matrix's columns, in one pass and with no copy."""

import numpy as np

from ..arrays import Array, Matrix, Sparse, is_sparse
from .runtime.jit import kernel
from .runtime.simd import LANES, muladd, splat, total
from .runtime.simd_memory import load, prefetch, read, store
from .runtime.threads import over_rows
from .storage import ColumnMajor, RawCsr, RowMajor, Storage, storage_of, unpack, variants

_BYTES_AHEAD = 4096
# NumPy has summed this many in the time that it takes to call a kernel.
_FEW_ENTRIES = 4000


def column_squares(X: Matrix | Sparse) -> Array:
    """The sum of squares of each column of any X. It may overflow to inf."""
    if not is_sparse(X) and (X.size < _FEW_ENTRIES or X.itemsize not in X.strides):
        return np.asarray(np.einsum("ij,ij->j", X, X, dtype=np.float64))
    parts = over_rows(_squares_of_rows, X.shape[0], X.size, storage_of(X), X.shape[1])
    with np.errstate(over="ignore"):
        return sum(parts[1:], parts[0])


@kernel()
def _squares_of_rows(X: Storage, cols: int, start: int, stop: int) -> Array:
    squares = np.zeros(cols + LANES)
    _add_squares(X, squares, start, stop)
    return squares[:cols]


def _add_sparse_squares(X: RawCsr, squares: Array, start: int, stop: int) -> None:
    indptr, indices, data = X
    for k in range(indptr[start], indptr[stop]):
        squares[indices[k]] += data[k] * data[k]


def _add_column_major_squares(X: ColumnMajor, squares: Array, start: int, stop: int) -> None:
    address, cols, _, col_stride, itemsize = unpack(X)
    for j in range(cols):
        sums = splat(0.0)
        for i in range(start, stop, LANES):
            entry = address + j * col_stride + i * itemsize
            prefetch(entry + _BYTES_AHEAD)
            values = read(entry, stop - i, itemsize)
            sums = muladd(values, values, sums)
        squares[j] += total(sums)


@variants(sparse=_add_sparse_squares, column_major=_add_column_major_squares)
def _add_squares(X: RowMajor, squares: Array, start: int, stop: int) -> None:
    address, cols, row_stride, _, itemsize = unpack(X)
    for i in range(start, stop):
        for j in range(0, cols, LANES):
            entry = address + i * row_stride + j * itemsize
            prefetch(entry + _BYTES_AHEAD)
            values = read(entry, cols - j, itemsize)
            store(squares, j, muladd(values, values, load(squares, j)))
