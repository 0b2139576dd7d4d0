"""Records of a structured dtype, which kernels pass as one pointer."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from solver.core.jit.llvm import copy_bytes, declare_function

Record = Any  # numba exposes fields as attributes, which type checkers cannot see
Array = np.ndarray[Any, Any]

_CACHE_LINE, _COPY_CHUNK_SIZE = 64, 128
_BYTE_POINTER = ir.IntType(8).as_pointer()


@intrinsic
def copy_record(_: Any, target: Any, source: Any) -> Any:
    """Copy the record `source` to `target`, which must have the same dtype."""

    def codegen(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        # Copy in chunks, since LLVM would call memcpy for a large record.
        for offset in range(0, target.size, _COPY_CHUNK_SIZE):
            target_pointer, source_pointer = (
                builder.gep(builder.bitcast(arg, _BYTE_POINTER), [ir.IntType(64)(offset)]) for arg in args
            )
            copy_bytes(
                builder,
                target_pointer,
                source_pointer,
                ir.IntType(64)(min(_COPY_CHUNK_SIZE, target.size - offset)),
                1,
            )
        return context.get_dummy_value()

    return (types.void(target, source), codegen) if target == source else None


@intrinsic
def are_records_equal(_: Any, left: Any, right: Any) -> Any:
    """Return whether two records of one dtype are bytewise equal."""

    def codegen(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        integer_type = ir.IntType(8 * left.size)
        loaded = [
            builder.load(builder.bitcast(arg, integer_type.as_pointer()), align=1, typ=integer_type)
            for arg in args
        ]
        return builder.icmp_unsigned("==", *loaded)

    return (types.boolean(left, right), codegen) if left == right else None


@intrinsic
def prefetch(_: Any, items: Any, index: Any) -> Any:
    """Prefetch `items[index]` into the CPU cache. An out-of-range `index` is harmless."""

    def codegen(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        address, int32 = ir.IntType(8).as_pointer(), ir.IntType(32)
        function_type = ir.FunctionType(ir.VoidType(), [address, int32, int32, int32])
        fetch = declare_function(builder.module, function_type, "llvm.prefetch.p0")
        data = context.make_array(items)(context, builder, args[0]).data
        item = builder.bitcast(builder.gep(data, [args[1]]), address)
        for offset in range(0, context.get_abi_sizeof(context.get_data_type(items.dtype)), _CACHE_LINE):
            # The arguments request a read into the data cache.
            builder.call(fetch, [builder.gep(item, [int32(offset)]), int32(0), int32(3), int32(1)])
        return context.get_dummy_value()

    return types.void(items, types.int64), codegen


def allocate_aligned(count: int, dtype: Any) -> Array:
    """Return `count` zeroed items aligned to a cache line. Untouched pages use no physical memory."""
    size = count * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype)
