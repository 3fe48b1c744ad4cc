"""Explicit SIMD vectors for kernels, where numba's own vectoriser cannot keep a tile of sums in registers.

A *vector* is `LANES` floats, and a *square* is a tuple of `LANES` vectors. `+`, `-` and `*` take a vector with a float,
a vector or a square, and `muladd` takes any mix. They broadcast the smaller operand, and round exactly as written. LLVM
maps them to whatever instructions the CPU has. `simd_memory.py` loads and stores them.
"""

import operator
import platform
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.extending import lower_builtin, models, register_model, type_callable

from .intrinsics import call_llvm, instruction, lower


def _compiles_for(feature: str) -> bool:
    """Whether the kernels may use this extension of AVX."""
    if config.CPU_FEATURES is not None:
        return f"+{feature}" in config.CPU_FEATURES.split(",")
    try:
        return bool(config.ENABLE_AVX and binding.get_host_cpu_features().get(feature))
    except RuntimeError:
        # LLVM cannot list the features of every CPU.
        return False


# Three squares of sums and their operands then fill the registers, with AVX-512, AVX2 and NEON alike.
LANES = 8 if _compiles_for("avx512f") else 4
HAS_FMA = platform.machine().lower() not in ("x86_64", "amd64") or _compiles_for("fma")

INT32 = ir.IntType(32)
DOUBLE = ir.DoubleType()
DOUBLES = ir.VectorType(DOUBLE, LANES)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(f"float64x{LANES}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, DOUBLES)


VECTOR = _VectorType()
SQUARE = types.UniTuple(VECTOR, LANES)


# Arithmetic


def shuffle(builder: Any, a: Any, b: Any, lanes: list[int]) -> Any:
    """Pick lanes from two vectors, with those of `b` numbered after those of `a`."""
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(INT32, len(lanes)), lanes))


def broadcast(builder: Any, value: Any) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    first = builder.insert_element(ir.Constant(ir.VectorType(value.type, LANES), None), value, INT32(0))
    return shuffle(builder, first, first, [0] * LANES)


def _widest(*operand_types: Any) -> Any:
    if SQUARE in operand_types:
        return SQUARE
    return VECTOR if VECTOR in operand_types else types.float64


def _elementwise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Extend an operation on operands of one type to any mix of floats, vectors and squares."""

    def apply(builder: Any, *operands: Any) -> Any:
        if any(isinstance(operand, list) for operand in operands):
            squares = [operand if isinstance(operand, list) else [operand] * LANES for operand in operands]
            return [apply(builder, *vectors) for vectors in zip(*squares, strict=True)]
        if any(operand.type == DOUBLES for operand in operands):
            return emit(builder, *(broadcast(builder, operand) for operand in operands))
        return emit(builder, *operands)

    apply.__name__ = emit.__name__
    apply.__doc__ = emit.__doc__
    return apply


def _define_operator(symbol: Any, emit: Callable[..., Any]) -> None:
    operand_types = (types.float64, VECTOR, SQUARE)
    pairs = [(a, b) for a in operand_types for b in operand_types if VECTOR in (a, b)]

    def result_type(a: Any, b: Any) -> Any:
        return _widest(a, b) if (a, b) in pairs else None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return lower(_elementwise(emit), context, builder, signature.args, values)

    type_callable(symbol)(lambda _: result_type)
    for pair in pairs:
        lower_builtin(symbol, *pair)(generate)


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.iadd, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.isub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.imul, ir.IRBuilder.fmul)


def call_math(builder: Any, name: str, *operands: Any) -> Any:
    """Call the form of an LLVM intrinsic that suits floats or vectors."""
    operand_type = operands[0].type
    suffix = f"v{LANES}f64" if operand_type == DOUBLES else "f64"
    return call_llvm(builder, f"llvm.{name}.{suffix}", operand_type, *operands)


def _split(builder: Any, value: Any, is_rounded: bool) -> tuple[Any, Any]:
    """Split a float into its leading 26 bits and the rest, which has 26 bits if `is_rounded` and otherwise 27."""
    bits_type = ir.VectorType(ir.IntType(64), LANES) if value.type == DOUBLES else ir.IntType(64)
    bits = builder.bitcast(value, bits_type)
    if is_rounded:
        bits = builder.add(bits, bits_type(1 << 26))
    high = builder.bitcast(builder.and_(bits, bits_type(-(1 << 27))), value.type)
    return high, builder.fsub(value, high)


@instruction(_widest)
@_elementwise
def product_minus(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b - c` with one rounding, provided that subtracting c from the rounded product is exact.

    Without FMA, the product's error comes from Dekker's method, in which each product of two halves is exact. The
    library's `fma` would take over twenty times as long.
    """
    if HAS_FMA:
        return call_math(builder, "fma", a, b, builder.fneg(c))
    product = builder.fmul(a, b)
    a_high, a_low = _split(builder, a, is_rounded=False)
    b_high, b_low = _split(builder, b, is_rounded=True)
    error = builder.fsub(builder.fmul(a_high, b_high), product)
    for halves in ((a_low, b_high), (a_high, b_low), (a_low, b_low)):
        error = builder.fadd(error, builder.fmul(*halves))
    return builder.fadd(builder.fsub(product, c), error)


@instruction(_widest)
@_elementwise
def muladd(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, fused where the CPU has the instruction."""
    return call_math(builder, "fmuladd", a, b, c)


@instruction(_widest)
@_elementwise
def negate(builder: Any, a: Any) -> Any:
    return builder.fneg(a)


@instruction(VECTOR)
def sqrt(builder: Any, vector: Any) -> Any:
    return call_math(builder, "sqrt", vector)


@instruction(VECTOR)
def where_positive(builder: Any, condition: Any, vector: Any) -> Any:
    """The vector, with zero in each lane in which `condition` is not positive."""
    zeros = ir.Constant(DOUBLES, None)
    return builder.select(builder.fcmp_ordered(">", condition, zeros), vector, zeros)


# Moving values between lanes


@instruction(VECTOR)
def splat(builder: Any, value: Any) -> Any:
    """A vector with this float in every lane."""
    return broadcast(builder, value)


@instruction(SQUARE)
def splat_lanes(builder: Any, vector: Any) -> Any:
    """The square whose i-th vector repeats lane i."""
    return [shuffle(builder, vector, vector, [i] * LANES) for i in range(LANES)]


@instruction(types.float64)
def lane(builder: Any, vector: Any, index: Any) -> Any:
    """One float of a vector."""
    return builder.extract_element(vector, index)


@instruction(types.float64)
def total(builder: Any, vector: Any) -> Any:
    """The sum of a vector's lanes."""
    half = LANES // 2
    while half:
        low = shuffle(builder, vector, vector, list(range(half)))
        high = shuffle(builder, vector, vector, list(range(half, 2 * half)))
        vector = builder.fadd(low, high)
        half //= 2
    return builder.extract_element(vector, INT32(0))


def _interleave(builder: Any, a: Any, b: Any, width: int) -> tuple[Any, Any]:
    """Swap the odd groups of `width` lanes in `a` with the even groups in `b`."""
    even = [LANES + i - width if i & width else i for i in range(LANES)]
    odd = [i + width for i in even]
    return shuffle(builder, a, b, even), shuffle(builder, a, b, odd)


def add_across(builder: Any, square: Any, add: Callable[[Any, Any], Any]) -> Any:
    """Emit `totals` with this addition."""
    while len(square) > 1:
        width = LANES // len(square)
        pairs = zip(square[::2], square[1::2], strict=True)
        square = [add(*_interleave(builder, a, b, width)) for a, b in pairs]
    return square[0]


@instruction(VECTOR)
def totals(builder: Any, square: Any) -> Any:
    """The vector whose lane i is the total of the square's i-th vector."""
    return add_across(builder, square, builder.fadd)


@instruction(SQUARE)
def transpose(builder: Any, square: Any) -> Any:
    width = 1
    while width < LANES:
        for i in range(LANES):
            if not i & width:
                square[i], square[i + width] = _interleave(builder, square[i], square[i + width], width)
        width *= 2
    return square


@instruction(VECTOR)
def forward_substitute(builder: Any, columns: Any, inverses: Any, values: Any) -> Any:
    """Solve `L x = values`, given the columns of L below its diagonal, and the inverses of that diagonal."""
    for j, column in enumerate(columns[:-1]):
        multiple = shuffle(builder, builder.fmul(values, inverses), values, [j] * LANES)
        updated = call_math(builder, "fmuladd", builder.fneg(multiple), column, values)
        values = shuffle(builder, values, updated, [i if i <= j else LANES + i for i in range(LANES)])
    return builder.fmul(values, inverses)
