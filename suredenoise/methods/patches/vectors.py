"""Vectors of eight float32 lanes for Numba, which LLVM maps to the registers of any processor.

Rows of a patch are too short for loops over them to be vectorised automatically. Arrays are addressed by
flat position, and nothing checks the bounds: callers leave room for whole vectors.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 8

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INDEX = ir.IntType(32)


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_VECTOR = _VectorType("float32x8")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _instruction(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a Numba function of one that emits instructions. A parameter of `None` is an array."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            given = zip(cgutils.unpack_tuple(builder, packed[0]), signature.args[0], parameters, strict=True)
            values = [
                context.make_array(kind)(context, builder, value).data
                if wanted is None
                else context.cast(builder, value, kind, wanted)
                for value, kind, wanted in given
            ]
            answer = emit(builder, *values)
            return context.get_dummy_value() if answer is None else answer

        def typed(_context: Any, *kinds: Any) -> Any:
            return result(types.StarArgTuple.from_types(kinds)), generate

        return intrinsic(typed)

    return define


def _call(builder: Any, name: str, *values: Any) -> Any:
    form = ir.FunctionType(values[0].type, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, form, name), values)


def _address(builder: Any, array: Any, at: Any) -> Any:
    return builder.bitcast(builder.gep(array, [at]), _FLOATS.as_pointer())


def _repeat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_FLOATS(ir.Undefined), value, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))


@_instruction(_VECTOR, None, types.intp)
def load(builder: Any, array: Any, at: Any) -> Any:
    return builder.load(_address(builder, array, at), align=4, typ=_FLOATS)


@_instruction(types.none, None, types.intp, _VECTOR)
def store(builder: Any, array: Any, at: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, array, at), align=4)


@_instruction(_VECTOR, types.float32)
def repeat(builder: Any, value: Any) -> Any:
    return _repeat(builder, value)


@_instruction(_VECTOR, None, types.intp)
def load_one(builder: Any, array: Any, at: Any) -> Any:
    """One element in every lane."""
    return _repeat(builder, builder.load(builder.gep(array, [at])))


@_instruction(_VECTOR, _VECTOR, _VECTOR)
def add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b)


@_instruction(_VECTOR, _VECTOR, _VECTOR)
def subtract(builder: Any, a: Any, b: Any) -> Any:
    return builder.fsub(a, b)


@_instruction(_VECTOR, _VECTOR, _VECTOR)
def multiply(builder: Any, a: Any, b: Any) -> Any:
    return builder.fmul(a, b)


@_instruction(_VECTOR, _VECTOR, _VECTOR)
def divide(builder: Any, a: Any, b: Any) -> Any:
    return builder.fdiv(a, b)


@_instruction(_VECTOR, _VECTOR)
def square_root(builder: Any, a: Any) -> Any:
    return _call(builder, f"llvm.sqrt.v{LANES}f32", a)


@_instruction(_VECTOR, _VECTOR, _VECTOR, _VECTOR)
def add_product(builder: Any, total: Any, a: Any, b: Any) -> Any:
    return _call(builder, f"llvm.fmuladd.v{LANES}f32", a, b, total)


@_instruction(_VECTOR, _VECTOR, _VECTOR)
def smaller(builder: Any, a: Any, b: Any) -> Any:
    """In each lane, `a` if it is less than `b`, and otherwise `b`. So a NaN in `a` is passed over."""
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@_instruction(types.intp, _VECTOR, _VECTOR)
def lanes_below(builder: Any, a: Any, b: Any) -> Any:
    """A bit for each lane in which `a` is less than `b`."""
    bits = builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(LANES))
    return builder.zext(bits, cgutils.intp_t)


@_instruction(types.intp, types.intp)
def count_bits(builder: Any, bits: Any) -> Any:
    return builder.ctpop(bits)


@_instruction(types.intp, types.intp)
def lowest_bit(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, cgutils.false_bit)
