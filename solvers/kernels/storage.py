"""The forms in which kernels take a matrix, and the buffers that they work in.

The kernels that work on panels take a `RawMatrix`, and are compiled once for all layouts and types. Those that read X
in place take a `Storage`, and are compiled for each kind that they meet.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..arrays import Array, Matrix, Sparse, is_sparse
from .runtime.jit import ZERO, in_kernels, kernel, snippet
from .runtime.simd import LANES
from .runtime.simd_memory import CACHE_LINE_BYTES, size_of

F = TypeVar("F", bound=Callable[..., Any])

# A dense matrix as `address, cols, row_stride, col_stride, itemsize`, with strides in bytes. Whoever holds it must hold
# the array too. It is a plain tuple because numba takes so long over a named one that small solves would lose a tenth.
RawMatrix: TypeAlias = tuple[int, int, int, int, int]

_HUGE_PAGE_BYTES = 2**21
_FLOATS_PER_LINE = CACHE_LINE_BYTES // 8


@kernel()
def raw_matrix(values: Matrix) -> RawMatrix:
    """Describe a matrix, or a vector as one column. It is compiled because `ctypes.data` is slow in Python."""
    address: Any = np.int64(values.ctypes.data)
    if values.ndim == 1:
        return address, 1, values.strides[0], values.itemsize, values.itemsize
    return address, values.shape[-1], values.strides[0], values.strides[-1], values.itemsize


@snippet
def column_count(matrix: RawMatrix) -> int:
    return matrix[1]


@snippet
def without_columns(matrix: RawMatrix) -> RawMatrix:
    """A matrix with the same rows and no columns, for a kernel that expects a y."""
    address, _, row_stride, col_stride, itemsize = matrix
    return address, ZERO, row_stride, col_stride, itemsize


class RowMajor(NamedTuple):
    """A dense matrix whose rows are contiguous."""

    matrix: RawMatrix
    zero: np.floating[Any]  # of the entries' type: loops are a third faster when compiled for one size of float


class ColumnMajor(RowMajor):
    """A dense matrix whose columns are contiguous."""


class RawCsr(NamedTuple):
    """The arrays of a CSR matrix. Unsigned indices spare numba's test for a negative one."""

    indptr: NDArray[np.unsignedinteger[Any]]
    indices: NDArray[np.unsignedinteger[Any]]
    data: Array


# A RowMajor, a ColumnMajor or a RawCsr.
Storage: TypeAlias = Any


def storage_of(X: Matrix | Sparse, row_major: bool = False) -> Storage:
    """The `Storage` of a sparse X, or of a dense one with contiguous rows or columns.

    Args:
        row_major: The rows are contiguous. Read X by them, even if its columns are contiguous too.
    """
    if is_sparse(X):
        return raw_csr(X)
    kind = ColumnMajor if X.strides[0] == X.itemsize and not row_major else RowMajor
    return kind(raw_matrix(X), X.dtype.type(0))


def raw_csr(X: Sparse) -> RawCsr:
    return RawCsr(_unsigned(X.indptr), _unsigned(X.indices), read_only(X.data))


def read_only(array: Any) -> Any:
    """A contiguous, read-only view. numba would compile once for writable arrays and again for the others."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def _unsigned(indices: Any) -> Any:
    return read_only(indices).view(f"u{indices.itemsize}")


def variants(sparse: Callable[..., Any], column_major: Callable[..., Any] | None = None) -> Callable[[F], F]:
    """Let kernels call a function of a `RowMajor` X, and compile one of these instead when X is stored otherwise."""

    def decorate(row_major: F) -> F:
        by_storage: dict[type, Callable[..., Any]] = {RowMajor: row_major, RawCsr: sparse}
        if column_major is not None:
            by_storage[ColumnMajor] = column_major
        return in_kernels(by_storage)(row_major)

    return decorate


@snippet
def unpack(X: RowMajor) -> RawMatrix:
    """The `RawMatrix` of a dense `Storage`, with an item size that the compiler knows."""
    address, cols, row_stride, col_stride, _ = X.matrix
    return address, cols, row_stride, col_stride, size_of(X.zero)


@snippet
def whole_vectors(count: int) -> int:
    """Round up to a multiple of `LANES`."""
    return (count + LANES - 1) // LANES * LANES


@kernel(inline=True)
def aligned_zeros(size: int) -> Array:
    """At least `size` zeros from the start of a cache line. A vector that straddles two loads at half the speed."""
    buffer = np.zeros(size + _FLOATS_PER_LINE)
    floats_to_next_line = -(np.int64(buffer.ctypes.data) // 8) % _FLOATS_PER_LINE
    return buffer[floats_to_next_line:]


def huge_aligned_zeros(size: int) -> Array:
    """`aligned_zeros` for a large buffer, in huge pages. Mapping ordinary ones can take longer than the work in them.

    NumPy asks Linux for huge pages for an array of two or more, and numba never does.
    """
    alignment = _HUGE_PAGE_BYTES if 8 * size > _HUGE_PAGE_BYTES / 2 else CACHE_LINE_BYTES
    buffer = np.zeros(size + 2 * alignment // 8)
    first = -buffer.ctypes.data % alignment // 8
    return buffer[first : first + size]


@kernel(inline=True)
def aligned_copy(vector: Array) -> Array:
    copy = aligned_zeros(len(vector))[: len(vector)]
    for j in range(len(vector)):
        copy[j] = vector[j]
    return copy
