"""Arithmetic in float32 on the vectors of `simd.py`, each of whose lanes then holds the bits of two float32."""

from typing import Any

from llvmlite import ir
from numba import types

from .intrinsics import call_llvm, instruction
from .simd import DOUBLES, LANES, SQUARE, VECTOR, add_across, shuffle
from .simd_memory import load_strided

_SINGLES = ir.VectorType(ir.FloatType(), 2 * LANES)


@instruction(VECTOR)
def narrow(builder: Any, first: Any, second: Any) -> Any:
    """Round two vectors of float64 to one of float32."""
    both = shuffle(builder, first, second, list(range(2 * LANES)))
    return builder.bitcast(builder.fptrunc(both, _SINGLES), DOUBLES)


@instruction(types.UniTuple(SQUARE, 3))
def add_outer32(builder: Any, array: Any, index: Any, stride: Any, vectors: Any, squares: Any) -> Any:
    """`add_outer` in float32."""
    for i, loaded in enumerate(load_strided(builder, array, index, stride)):
        for vector, square in zip(vectors, squares, strict=True):
            operands = [builder.bitcast(operand, _SINGLES) for operand in (loaded, vector, square[i])]
            result = call_llvm(builder, f"llvm.fmuladd.v{2 * LANES}f32", _SINGLES, *operands)
            square[i] = builder.bitcast(result, DOUBLES)
    return squares


@instruction(VECTOR)
def totals32(builder: Any, square: Any) -> Any:
    """`totals` of a square of float32, as a vector of float64."""

    def add(a: Any, b: Any) -> Any:
        return builder.bitcast(builder.fadd(builder.bitcast(a, _SINGLES), builder.bitcast(b, _SINGLES)), DOUBLES)

    pairs = builder.bitcast(add_across(builder, square, add), _SINGLES)
    even, odd = (shuffle(builder, pairs, pairs, list(range(first, 2 * LANES, 2))) for first in (0, 1))
    return builder.fpext(builder.fadd(even, odd), DOUBLES)
