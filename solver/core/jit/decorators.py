"""Decorators that compile kernels, which Python calls, and the internal functions that kernels call."""

from collections.abc import Callable
from typing import Any, cast

from solver.core.jit.cache import get_cache_directory
from solver.core.jit.helper_compiler import InternalFunction
from solver.core.jit.kernel_compiler import compile_cached


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls. It runs without the GIL, and is cached on disk."""
    return cast(F, compile_cached(get_cache_directory(function.__module__), function))


def jit_internal[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that only kernels call, and that allocates nothing.

    It has no Python wrapper and no reference counting, and machine code only inside the kernels that call it.
    Integer arguments are widened to int64, so it is compiled once rather than per integer type and constant.
    """
    return cast(F, InternalFunction(function))


def jit_inline[F: Callable[..., Any]](function: F) -> F:
    """Compile like `jit_internal` and force inlining, for a hot function above LLVM's size threshold."""
    return cast(F, InternalFunction(function, forceinline=True))
