"""SIMD vectors of 32 floats, for the value networks.

Every operation is exact IEEE arithmetic in a fixed order, so results are bit-identical on every processor.
A `table` is a C-contiguous float32 array of shape (rows, LANES). Row indices are not bounds-checked.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from solver.core.jit.llvm import VectorType, declare_function
from solver.core.jit.target import has_fma

LANES = 32

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_ZEROS = ir.Constant(_VECTOR, None)
_vector_type = VectorType("Lanes", _VECTOR)


def _get_row_address(context: Any, builder: Any, table_type: Any, table: Any, row: Any) -> Any:
    data = context.make_array(table_type)(context, builder, table).data
    return builder.bitcast(builder.gep(data, [builder.mul(row, row.type(LANES))]), _VECTOR.as_pointer())


def _shuffle_lanes(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, _ZEROS, ir.Constant(ir.VectorType(ir.IntType(32), LANES), order))


@intrinsic
def load_row(_: Any, table: Any, row: Any) -> Any:
    """Return the row at index `row` of `table`, which has `LANES` floats per row, as a vector."""

    def codegen(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.load(_get_row_address(context, builder, table, *args), align=4, typ=_VECTOR)

    return _vector_type(table, types.int64), codegen


@intrinsic
def store_row(_: Any, table: Any, row: Any, vector: Any) -> Any:
    """Write `vector` to the row at index `row` of `table`, which has `LANES` floats per row."""

    def codegen(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        builder.store(args[2], _get_row_address(context, builder, table, args[0], args[1]), align=4)
        return context.get_dummy_value()

    return types.void(table, types.int64, _vector_type), codegen


@intrinsic
def broadcast(_: Any, number: Any) -> Any:
    """Return a vector with `number` in every lane."""

    def codegen(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return _shuffle_lanes(
            builder, builder.insert_element(_ZEROS, args[0], ir.IntType(32)(0)), [0] * LANES
        )

    return _vector_type(types.float32), codegen


@intrinsic
def add_vectors(_: Any, left: Any, right: Any) -> Any:
    return _vector_type(_vector_type, _vector_type), lambda _c, builder, _s, args: builder.fadd(*args)


@intrinsic
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """Return `left * right + addend` with a single rounding (fused multiply-add)."""

    def codegen(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        if not has_fma():
            return _emulate_fma(builder, *args)
        function_type = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        return builder.call(declare_function(builder.module, function_type, f"llvm.fma.v{LANES}f32"), args)

    return _vector_type(_vector_type, _vector_type, _vector_type), codegen


def _emulate_fma(builder: Any, *vectors: Any) -> Any:
    """Emit a bit-exact FMA for targets without one, where LLVM would call the C library for each lane.

    The product is exact in doubles. The sum is rounded to odd, which prevents double-rounding errors.
    """
    doubles, integers = (
        ir.VectorType(element_type, LANES) for element_type in (ir.DoubleType(), ir.IntType(64))
    )
    left, right, addend = (builder.fpext(vector, doubles) for vector in vectors)
    product = builder.fmul(left, right)
    summed = builder.fadd(product, addend)
    part = builder.fsub(summed, product)
    error = builder.fadd(builder.fsub(product, builder.fsub(summed, part)), builder.fsub(addend, part))
    zeros = ir.Constant(doubles, None)
    is_inexact = builder.zext(builder.fcmp_ordered("!=", error, zeros), integers)
    overshot = builder.zext(builder.fcmp_ordered("<", builder.fmul(error, summed), zeros), integers)
    odd = builder.or_(builder.sub(builder.bitcast(summed, integers), overshot), is_inexact)
    return builder.fptrunc(builder.bitcast(odd, doubles), _VECTOR)


@intrinsic
def mask_by_positive(_: Any, condition: Any, vector: Any) -> Any:
    """Return `vector` with 0 in each lane where `condition` is not positive."""

    def codegen(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], _ZEROS), args[1], _ZEROS)

    return _vector_type(_vector_type, _vector_type), codegen


@intrinsic
def sum_lanes(_: Any, vector: Any) -> Any:
    """Return the sum of all lanes, added pairwise in a fixed order."""

    def codegen(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        summed = args[0]
        for half in (16, 8, 4, 2, 1):
            summed = builder.fadd(
                summed, _shuffle_lanes(builder, summed, [lane ^ half for lane in range(LANES)])
            )
        return builder.extract_element(summed, ir.IntType(32)(0))

    return types.float32(_vector_type), codegen
