"""Arithmetic on one row of X, dense or sparse, so that each kernel that goes row by row is written once.

Vectors that meet a dense row must be padded to a multiple of `LANES`.
"""

import numpy as np

from ..arrays import Array
from .runtime.simd import LANES, muladd, splat, total
from .runtime.simd_memory import load, prefetch, read, store
from .storage import RawCsr, RowMajor, unpack, variants


def _sparse_dot(X: RawCsr, i: int, vector: Array) -> float:
    indptr, indices, data = X
    product = 0.0
    for k in range(indptr[i], indptr[i + 1]):
        product = muladd(data[k], vector[indices[k]], product)
    return product


@variants(sparse=_sparse_dot)
def dot(X: RowMajor, i: int, vector: Array) -> float:
    """`X[i] @ vector`."""
    address, cols, row_stride, _, itemsize = unpack(X)
    products = splat(0.0)
    for j in range(0, cols, LANES):
        values = read(address + i * row_stride + j * itemsize, cols - j, itemsize)
        products = muladd(values, load(vector, j), products)
    return float(total(products))


def _sparse_add_row(X: RawCsr, i: int, factor: float, sums: Array, offset: int) -> None:
    indptr, indices, data = X
    for k in range(indptr[i], indptr[i + 1]):
        j = np.uint64(offset) + indices[k]
        sums[j] = muladd(data[k], factor, sums[j])


@variants(sparse=_sparse_add_row)
def add_row(X: RowMajor, i: int, factor: float, sums: Array, offset: int) -> None:
    """`sums[offset:] += factor * X[i]`."""
    address, cols, row_stride, _, itemsize = unpack(X)
    for j in range(0, cols, LANES):
        values = read(address + i * row_stride + j * itemsize, cols - j, itemsize)
        store(sums, offset + j, muladd(values, factor, load(sums, offset + j)))


def _sparse_dot_and_square(X: RawCsr, i: int, vector: Array, scales: Array, upcoming: int) -> tuple[float, float]:
    indptr, indices, data = X
    prefetch(data.ctypes.data + data.itemsize * np.int64(indptr[upcoming]))
    prefetch(indices.ctypes.data + indices.itemsize * np.int64(indptr[upcoming]))
    product = square = 0.0
    for k in range(indptr[i], indptr[i + 1]):
        product = muladd(data[k], vector[indices[k]], product)
        square += data[k] * data[k] * scales[indices[k]]
    return product, square


@variants(sparse=_sparse_dot_and_square)
def dot_and_square(X: RowMajor, i: int, vector: Array, scales: Array, upcoming: int) -> tuple[float, float]:
    """`X[i] @ vector` and `sum(scales * X[i] ** 2)`, while the first half of row `upcoming` is prefetched."""
    address, cols, row_stride, _, itemsize = unpack(X)
    products = squares = splat(0.0)
    for j in range(0, cols, LANES):
        prefetch(address + upcoming * row_stride + j * itemsize // 2)
        values = read(address + i * row_stride + j * itemsize, cols - j, itemsize)
        products = muladd(values, load(vector, j), products)
        squares = muladd(values * load(scales, j), values, squares)
    return total(products), total(squares)


def _sparse_add_scaled_row(X: RawCsr, i: int, factor: float, scales: Array, sums: Array, upcoming: int) -> None:
    indptr, indices, data = X
    prefetch(data.ctypes.data + data.itemsize * np.int64(indptr[upcoming + 1]) - 1)
    prefetch(indices.ctypes.data + indices.itemsize * np.int64(indptr[upcoming + 1]) - 1)
    for k in range(indptr[i], indptr[i + 1]):
        sums[indices[k]] += factor * (data[k] * scales[indices[k]])


@variants(sparse=_sparse_add_scaled_row)
def add_scaled_row(X: RowMajor, i: int, factor: float, scales: Array, sums: Array, upcoming: int) -> None:
    """`sums += factor * scales * X[i]`, while the second half of row `upcoming` is prefetched."""
    address, cols, row_stride, _, itemsize = unpack(X)
    for j in range(0, cols, LANES):
        prefetch(address + upcoming * row_stride + (cols + j) * itemsize // 2)
        values = read(address + i * row_stride + j * itemsize, cols - j, itemsize) * load(scales, j)
        store(sums, j, muladd(values, factor, load(sums, j)))
    prefetch(address + upcoming * row_stride + cols * itemsize - 1)
