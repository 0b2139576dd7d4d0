"""Bit operations for kernels. Every word is an int64, since numba promotes int64 with uint64 to float."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from solver.core.jit.decorators import jit_internal

GOLDEN_GAMMA = 0x9E3779B97F4A7C15 - 2**64


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda _c, builder, _s, args: builder.ctpop(args[0])


@intrinsic
def find_lowest_bit(_: Any, word: Any) -> Any:
    """Return the index of the lowest set bit, or 64 if `word` is 0."""
    return types.int64(types.int64), lambda _c, builder, _s, args: builder.cttz(args[0], ir.IntType(1)(0))


@intrinsic
def find_highest_bit(_: Any, word: Any) -> Any:
    """Return the index of the highest set bit, or -1 if `word` is 0."""

    def codegen(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.sub(ir.IntType(64)(63), builder.ctlz(args[0], ir.IntType(1)(0)))

    return types.int64(types.int64), codegen


@intrinsic
def shift_right(_: Any, word: Any, bit_count: Any) -> Any:
    """Return the logical (zero-filling) right shift of `word` by `bit_count`."""
    return types.int64(types.int64, types.int64), lambda _c, builder, _s, args: builder.lshr(*args)


@intrinsic
def wrapping_add(_: Any, left: Any, right: Any) -> Any:
    """Return the sum modulo 2**64. Numba lets LLVM assume that `+` never overflows."""
    return types.int64(types.int64, types.int64), lambda _c, builder, _s, args: builder.add(*args)


@intrinsic
def wrapping_multiply(_: Any, left: Any, right: Any) -> Any:
    """Return the product modulo 2**64."""
    return types.int64(types.int64, types.int64), lambda _c, builder, _s, args: builder.mul(*args)


@intrinsic
def to_int64(_: Any, number: Any) -> Any:
    """Cast `number` to int64, so that a variable has the same type in every assignment."""
    return types.int64(types.int64), lambda _c, _b, _s, args: args[0]


@intrinsic
def as_unsigned(_: Any, number: Any) -> Any:
    """Mask `number` (0 to 2**31 - 1) to 31 bits, which removes numba's negative-index check."""
    return types.int64(types.int64), lambda _c, builder, _s, args: builder.and_(
        args[0], args[0].type(2**31 - 1)
    )


@jit_internal
def mix_bits(word: int) -> int:
    """Return SplitMix64's output for the state `word`, for use as a hash or a counter-based random number."""
    word = wrapping_add(word, GOLDEN_GAMMA)
    word = wrapping_multiply(word ^ shift_right(word, 30), 0xBF58476D1CE4E5B9 - 2**64)
    word = wrapping_multiply(word ^ shift_right(word, 27), 0x94D049BB133111EB - 2**64)
    return word ^ shift_right(word, 31)
