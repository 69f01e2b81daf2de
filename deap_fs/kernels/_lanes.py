"""Sixteen floats as one value in compiled code, which LLVM maps to the processor's vectors.

Each lane is computed on its own, so no result depends on the width of the hardware's vectors.
Offsets count elements from the start of a C-contiguous array and are not checked.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.extending import models, overload, register_model

LANES = 16

# Callers leave out an intrinsic's first parameter, which Numba's own annotations do not say.
intrinsic: Any = extending.intrinsic


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


DOUBLES, SINGLES = Lanes(types.float64), Lanes(types.float32)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)


def _vector(lanes: Lanes) -> ir.VectorType:
    return ir.VectorType(ir.DoubleType() if lanes == DOUBLES else ir.FloatType(), LANES)


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, _vector(lanes))


def _elementwise(result: Lanes, arguments: tuple[Any, ...], emit: Any) -> Any:
    """Type and build `emit(builder, *vectors)`; a plain number stands in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = []
        for value, kind in zip(values, signature.args, strict=True):
            if not isinstance(kind, Lanes):
                number = context.cast(builder, value, kind, result.dtype)
                one = builder.insert_element(_vector(result)(None), number, ir.IntType(32)(0))
                value = builder.shuffle_vector(one, one, _INTEGERS(None))
            vectors.append(value)
        return emit(builder, *vectors)

    return result(*arguments), generate


def _kind(*arguments: Any) -> Lanes:
    return next(argument for argument in arguments if isinstance(argument, Lanes))


def _lanes_of(array: Any) -> Lanes:
    return DOUBLES if array.dtype == types.float64 else SINGLES


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    vector = _vector(_lanes_of(signature.args[0]))
    return builder.bitcast(builder.gep(array.data, [values[1]]), vector.as_pointer())


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return _lanes_of(array)(array, types.intp), generate


@intrinsic
def store(typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return types.none(array, types.intp, _lanes_of(array)), generate


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Start bringing lanes into the second-level cache. An offset past the end does no harm."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        start = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        word = cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for line in (0, 64):
            builder.call(function, [builder.gep(start, [word(line)]), word(0), word(2), word(1)])

    return types.none(array, types.intp), generate


@intrinsic
def peek(typing: Any, array: Any, offset: Any) -> Any:
    """One element, without the test for a negative index that `array[offset]` pays for."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        return builder.load(builder.gep(data, [values[1]]))

    return array.dtype(array, types.intp), generate


@intrinsic
def doubles(typing: Any, x: Any) -> Any:
    """Widen single-precision lanes, or put a number in every lane."""
    return _elementwise(DOUBLES, (x,), lambda builder, x: builder.fpext(x, _vector(DOUBLES)))


@intrinsic
def singles(typing: Any, x: Any) -> Any:
    """Narrow double-precision lanes, or put a number in every lane."""
    return _elementwise(SINGLES, (x,), lambda builder, x: builder.fptrunc(x, _vector(SINGLES)))


@intrinsic
def multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, fused where the processor can."""
    kind = _kind(a, b, c)

    def emit(builder: Any, *vectors: Any) -> Any:
        signature = ir.FunctionType(_vector(kind), [_vector(kind)] * 3)
        name = f"llvm.fmuladd.v{LANES}f{kind.dtype.bitwidth}"
        function = cgutils.get_or_insert_function(builder.module, signature, name)
        return builder.call(function, vectors)

    return _elementwise(kind, (a, b, c), emit)


def _chooser(comparison: str) -> Any:
    def emit(builder: Any, a: Any, b: Any, yes: Any, no: Any) -> Any:
        return builder.select(builder.fcmp_ordered(comparison, a, b), yes, no)

    @intrinsic
    def choose(typing: Any, a: Any, b: Any, yes: Any, no: Any) -> Any:
        return _elementwise(_kind(a, b, yes, no), (a, b, yes, no), emit)

    return choose


if_less = _chooser("<")
if_equal = _chooser("==")


@intrinsic
def lanes_at_most(typing: Any, a: Any, b: Any) -> Any:
    """A whole number with one bit for each lane, set where a <= b."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<=", *values), ir.IntType(LANES))
        return builder.zext(bits, cgutils.intp_t)

    return types.intp(a, b), generate


@intrinsic
def first_lane(typing: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set. There must be one."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.intp(types.intp), generate


@intrinsic
def add_to_exponent(typing: Any, x: Any, carrier: Any) -> Any:
    """x * 2**n in single precision, where n is the integer in the low bits of `carrier`."""

    def emit(builder: Any, x: Any, carrier: Any) -> Any:
        shift = builder.shl(builder.bitcast(carrier, _INTEGERS), _INTEGERS([23] * LANES))
        return builder.bitcast(builder.add(builder.bitcast(x, _INTEGERS), shift), x.type)

    return _elementwise(SINGLES, (x, carrier), emit)


def _arithmetic(symbol: Any, instruction: str) -> None:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        return getattr(builder, instruction)(a, b)

    @intrinsic
    def apply(typing: Any, a: Any, b: Any) -> Any:
        return _elementwise(_kind(a, b), (a, b), emit)

    @overload(symbol)
    def on_lanes(a, b):  # type: ignore[no-untyped-def]  # Numba wants the lambda's signature.
        if isinstance(a, Lanes) or isinstance(b, Lanes):
            return lambda a, b: apply(a, b)
        return None


_arithmetic(operator.add, "fadd")
_arithmetic(operator.sub, "fsub")
_arithmetic(operator.mul, "fmul")
_arithmetic(operator.truediv, "fdiv")
