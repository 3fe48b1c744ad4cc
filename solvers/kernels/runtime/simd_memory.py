"""Load and store the vectors of `simd.py`. Arrays are indexed flat, in elements, with no check of their bounds."""

from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba import types

from .intrinsics import call_llvm, instruction
from .simd import DOUBLE, DOUBLES, INT32, LANES, SQUARE, VECTOR, broadcast, call_math, shuffle

CACHE_LINE_BYTES = 64


# Arrays of float64, by index


def _vector_pointer(builder: Any, array: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(array, [index]), DOUBLES.as_pointer())


def _load(builder: Any, array: Any, index: Any) -> Any:
    return builder.load(_vector_pointer(builder, array, index), align=8)


def _strided(builder: Any, first: Any, stride: Any) -> list[Any]:
    """The `LANES` integers `first + i * stride`."""
    return [builder.add(first, builder.mul(stride, stride.type(i))) for i in range(LANES)]


def load_strided(builder: Any, array: Any, index: Any, stride: Any) -> Iterator[Any]:
    """Emit the loads of a square, each only when it is asked for."""
    return (_load(builder, array, at) for at in _strided(builder, index, stride))


@instruction(VECTOR)
def load(builder: Any, array: Any, index: Any) -> Any:
    return _load(builder, array, index)


@instruction(types.none)
def store(builder: Any, array: Any, index: Any, vector: Any) -> None:
    builder.store(vector, _vector_pointer(builder, array, index), align=8)


@instruction(SQUARE)
def load_square(builder: Any, array: Any, index: Any, stride: Any) -> Any:
    """`load` at `LANES` indices that lie `stride` apart."""
    return list(load_strided(builder, array, index, stride))


@instruction(types.none)
def store_square(builder: Any, array: Any, index: Any, stride: Any, square: Any) -> None:
    """`store` at `LANES` indices that lie `stride` apart."""
    for at, vector in zip(_strided(builder, index, stride), square, strict=True):
        builder.store(vector, _vector_pointer(builder, array, at), align=8)


@instruction(types.none)
def add_to_pair(builder: Any, array: Any, index: Any, factor: Any, pair: Any) -> None:
    """`array[index : index + 2] += factor * pair`, with one load and one store."""
    pair_type = ir.VectorType(DOUBLE, 2)
    terms = ir.Constant(pair_type, None)
    for i, value in enumerate(pair):
        terms = builder.insert_element(terms, value, INT32(i))
    pointer = builder.bitcast(builder.gep(array, [index]), pair_type.as_pointer())
    factors = broadcast(builder, factor)
    products = builder.fmul(terms, shuffle(builder, factors, factors, [0, 0]))
    builder.store(builder.fadd(builder.load(pointer, align=8), products), pointer, align=8)


# The next ones finish with each vector of the square before they load the next. Loading it whole would spill the sums.


@instruction(types.UniTuple(SQUARE, 3))
def add_outer(builder: Any, array: Any, index: Any, stride: Any, vectors: Any, squares: Any) -> Any:
    """To each of three squares add `load_square(array, index, stride)` times one of three vectors."""
    for i, loaded in enumerate(load_strided(builder, array, index, stride)):
        for vector, square in zip(vectors, squares, strict=True):
            square[i] = call_math(builder, "fmuladd", loaded, vector, square[i])
    return squares


@instruction(types.UniTuple(VECTOR, 3))
def add_inner(builder: Any, array: Any, index: Any, stride: Any, squares: Any, vectors: Any) -> Any:
    """To each of three vectors add all vectors of `load_square(array, index, stride)` times one of three squares."""
    for i, loaded in enumerate(load_strided(builder, array, index, stride)):
        for k, square in enumerate(squares):
            vectors[k] = call_math(builder, "fmuladd", loaded, square[i], vectors[k])
    return vectors


def _add_biased(count: int) -> Any:
    @instruction(types.UniTuple(SQUARE, 2))
    def add(builder: Any, array: Any, index: Any, stride: Any, vector: Any, sums: Any) -> Any:
        """Add `load_square(array, index, stride) * vector` to a square of biased sums, and its errors to another."""
        highs, lows = sums
        for i, loaded in zip(range(count), load_strided(builder, array, index, stride), strict=False):
            result = call_math(builder, "fma", loaded, vector, highs[i])
            error = call_math(builder, "fma", loaded, vector, builder.fsub(highs[i], result))
            highs[i] = result
            lows[i] = builder.fadd(lows[i], error)
        return sums

    return add


# They need FMA. The second leaves the last half of each square as it is.
add_biased, add_biased_half = _add_biased(LANES), _add_biased(LANES // 2)


# Memory of float64 or float32, by address


def _masked_load(builder: Any, address: Any, mask: Any, element_type: Any) -> Any:
    vector_type = ir.VectorType(element_type, LANES)
    name = f"llvm.masked.load.v{LANES}{element_type.intrinsic_name}.p0"
    pointer = builder.inttoptr(address, vector_type.as_pointer())
    alignment = INT32(4)
    return call_llvm(builder, name, vector_type, pointer, alignment, mask, ir.Constant(vector_type, None))


def _read(builder: Any, addresses: list[Any], count: Any, itemsize: Any) -> list[Any]:
    """From each address, `count` floats of `itemsize` bytes, widened. Lanes past them are zero and touch no memory."""
    indices = ir.Constant(ir.VectorType(count.type, LANES), list(range(LANES)))
    mask = builder.icmp_signed("<", indices, broadcast(builder, count))
    with builder.if_else(builder.icmp_signed("==", itemsize, itemsize.type(8))) as (if_float64, if_float32):
        with if_float64:
            float64_block = builder.block
            doubles = [_masked_load(builder, address, mask, DOUBLE) for address in addresses]
        with if_float32:
            float32_block = builder.block
            singles = [_masked_load(builder, address, mask, ir.FloatType()) for address in addresses]
            widened = [builder.fpext(vector, DOUBLES) for vector in singles]
    vectors = [builder.phi(DOUBLES) for _ in addresses]
    for vector, from_float64, from_float32 in zip(vectors, doubles, widened, strict=True):
        vector.add_incoming(from_float64, float64_block)
        vector.add_incoming(from_float32, float32_block)
    return vectors


@instruction(VECTOR)
def read(builder: Any, address: Any, count: Any, itemsize: Any) -> Any:
    """Up to `count` float64 or float32 values from a byte address, with zero in the other lanes."""
    return _read(builder, [address], count, itemsize)[0]


@instruction(SQUARE)
def read_square(builder: Any, address: Any, stride: Any, count: Any, itemsize: Any) -> Any:
    """`read` at `LANES` addresses that lie `stride` bytes apart."""
    return _read(builder, _strided(builder, address, stride), count, itemsize)


@instruction(types.int64)
def size_of(builder: Any, value: Any) -> Any:
    """The bytes in a float64 or a float32, as a constant that the compiler knows."""
    return ir.IntType(64)(8 if value.type == DOUBLE else 4)


@instruction(types.none)
def prefetch(builder: Any, address: Any) -> None:
    """Start fetching the cache line at a byte address, such as `array.ctypes.data + 8 * i`. Any address is safe."""
    pointer = builder.inttoptr(address, ir.IntType(8).as_pointer())
    for_reading, into_all_levels, data_cache = INT32(0), INT32(3), INT32(1)
    call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, for_reading, into_all_levels, data_cache)
