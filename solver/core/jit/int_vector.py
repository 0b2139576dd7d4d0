"""SIMD vectors of 16 unsigned 16-bit lanes.

A vector supports `& | ^ + - << >> ~ []`, and an integer right operand is broadcast to all lanes.
`==`, `!=` and `>` return an integer bitmask with one bit per lane.
Keep vectors in variables: a list would not align them.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, type_callable

from solver.core.jit.llvm import VectorType, declare_function

VECTOR_SIZE = 16

IntVector = Any  # type checkers cannot see its operators

_WORD = ir.IntType(64)
_VECTOR, _WORDS = ir.VectorType(ir.IntType(16), VECTOR_SIZE), ir.VectorType(_WORD, VECTOR_SIZE)
_vector_type = VectorType("Row", _VECTOR)


def _broadcast(builder: Any, number: Any, vector_type: Any = _VECTOR) -> Any:
    """Emit a vector with `number` in every lane, or return `number` if it is already a vector."""
    if number.type == vector_type:
        return number
    first = builder.insert_element(vector_type(None), builder.trunc(number, vector_type.element), _WORD(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), VECTOR_SIZE)(None))


def _to_bitmask(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(VECTOR_SIZE)), _WORD)


def _call_intrinsic(builder: Any, name: str, return_type: Any, vector: Any) -> Any:
    function = declare_function(builder.module, ir.FunctionType(return_type, [vector.type]), f"llvm.{name}")
    return builder.call(function, [vector])


def _register_unary(symbol: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    """Overload the operator `symbol` for a vector. `instruction` emits the IR."""
    type_callable(symbol)(lambda _: lambda vector: _vector_type if vector == _vector_type else None)
    lower_builtin(symbol, _vector_type)(lambda _c, builder, _s, args: instruction(builder, *args))


def _register_binary(symbol: Callable[..., Any], return_type: Any, instruction: Callable[..., Any]) -> None:
    """Overload the operator `symbol` for a vector and a vector or integer. `instruction` emits the IR."""

    def resolve_type(vector: Any, right: Any) -> Any:
        return (
            return_type(_vector_type, _vector_type if right == _vector_type else types.int64)
            if vector == _vector_type
            else None
        )

    def codegen(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return instruction(
            builder, args[0], args[1] if symbol is operator.getitem else _broadcast(builder, args[1])
        )

    type_callable(symbol)(lambda _: resolve_type)
    for right in (_vector_type, types.int64):
        lower_builtin(symbol, _vector_type, right)(codegen)


def _create_comparison(sign: str) -> Callable[..., Any]:
    """Return an emitter of the unsigned comparison `sign`, whose result has one bit per lane."""
    return lambda builder, left, right: _to_bitmask(builder, builder.icmp_unsigned(sign, left, right))


_register_unary(operator.invert, ir.IRBuilder.not_)
_register_unary(operator.neg, lambda builder, vector: builder.sub(_VECTOR(None), vector))
_register_binary(operator.and_, _vector_type, ir.IRBuilder.and_)
_register_binary(operator.or_, _vector_type, ir.IRBuilder.or_)
_register_binary(operator.xor, _vector_type, ir.IRBuilder.xor)
_register_binary(operator.add, _vector_type, ir.IRBuilder.add)
_register_binary(operator.sub, _vector_type, ir.IRBuilder.sub)
_register_binary(operator.lshift, _vector_type, ir.IRBuilder.shl)
_register_binary(operator.rshift, _vector_type, ir.IRBuilder.lshr)
_register_binary(operator.eq, types.int64, _create_comparison("=="))
_register_binary(operator.ne, types.int64, _create_comparison("!="))
_register_binary(operator.gt, types.int64, _create_comparison(">"))
_register_binary(
    operator.getitem, types.int64, lambda builder, *at: builder.zext(builder.extract_element(*at), _WORD)
)


@intrinsic
def count_lane_bits(_: Any, vector: Any) -> Any:
    """Return the population count of each lane."""
    return _vector_type(_vector_type), lambda _c, builder, _s, args: _call_intrinsic(
        builder, f"ctpop.v{VECTOR_SIZE}i16", _VECTOR, args[0]
    )


@intrinsic
def to_bitset(_: Any, vector: Any) -> Any:
    """Return a word with bit `lane % 64` set for each lane value of `vector`."""

    def codegen(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        bit_indices = builder.zext(builder.and_(args[0], _VECTOR([63] * VECTOR_SIZE)), _WORDS)
        return _call_intrinsic(
            builder,
            f"vector.reduce.or.v{VECTOR_SIZE}i64",
            _WORD,
            builder.shl(_WORDS([1] * VECTOR_SIZE), bit_indices),
        )

    return types.int64(_vector_type), codegen


def _emit_load(context: Any, builder: Any, array_type: Any, array: Any, start: Any = 0) -> tuple[Any, Any]:
    """Emit a load of 16 items of `array` from index `start`; return the loaded value and its address."""
    vector_type = ir.VectorType(context.get_data_type(array_type.dtype), VECTOR_SIZE)
    first = builder.gep(context.make_array(array_type)(context, builder, array).data, [start or _WORD(0)])
    address = builder.bitcast(first, vector_type.as_pointer())
    return builder.load(address, align=1, typ=vector_type), address


@intrinsic
def load_vector(_: Any, array: Any) -> Any:
    """Return the vector of an `array` of 16 uint8 or uint16 items."""

    def codegen(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        items, _ = _emit_load(context, builder, array, args[0])
        return items if items.type == _VECTOR else builder.zext(items, _VECTOR)

    return _vector_type(array), codegen


@intrinsic
def find_nonzero_lanes(_: Any, array: Any, start: Any) -> Any:
    """Return a bitmask of the nonzero items in `array[start : start + 16]`, which must be in bounds."""

    def codegen(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        items, _ = _emit_load(context, builder, array, *args)
        return _create_comparison("!=")(builder, items, items.type(None))

    return types.int64(array, types.int64), codegen


@intrinsic
def copy_prefix(_: Any, target: Any, source: Any, count: Any) -> Any:
    """Perform `target[:count] = source[:count]` on arrays of 16 items."""

    def codegen(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        old, address = _emit_load(context, builder, target, args[0])
        new, _ = _emit_load(context, builder, source, args[1])
        is_copied = builder.icmp_signed(
            "<", old.type([*range(VECTOR_SIZE)]), _broadcast(builder, args[2], old.type)
        )
        builder.store(builder.select(is_copied, new, old), address, align=1)
        return context.get_dummy_value()

    return types.void(target, source, types.int64), codegen
