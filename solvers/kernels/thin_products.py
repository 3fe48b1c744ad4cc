"""Products of a few vectors with a matrix, between passes over X. BLAS would leave threads spinning during the next."""

import numpy as np

from ..arrays import Array
from .runtime.jit import kernel
from .runtime.simd import LANES, muladd, splat, total
from .runtime.simd_memory import load, store


@kernel()
def times_transpose(vectors: Array, matrix: Array) -> Array:
    """`vectors @ matrix.T`, for contiguous arrays."""
    rows, cols = matrix.shape
    whole = cols - cols % (2 * LANES)
    result = np.zeros((len(vectors), rows))
    for i in range(rows):
        for t in range(len(vectors)):
            even = odd = splat(0.0)
            for j in range(0, whole, 2 * LANES):
                even = muladd(load(matrix, i * cols + j), load(vectors, t * cols + j), even)
                odd = muladd(load(matrix, i * cols + j + LANES), load(vectors, t * cols + j + LANES), odd)
            result[t, i] = total(even + odd)
            for j in range(whole, cols):
                result[t, i] += matrix[i, j] * vectors[t, j]
    return result


@kernel()
def times(vectors: Array, matrix: Array) -> Array:
    """`vectors @ matrix`, for contiguous arrays."""
    rows, cols = matrix.shape
    whole = cols - cols % LANES
    result = np.zeros((len(vectors), cols))
    for i in range(rows):
        for t in range(len(vectors)):
            multiple = vectors[t, i]
            for j in range(0, whole, LANES):
                store(result, t * cols + j, muladd(load(matrix, i * cols + j), multiple, load(result, t * cols + j)))
            for j in range(whole, cols):
                result[t, j] += multiple * matrix[i, j]
    return result
