"""Compilation of kernels, whose machine code is cached on disk."""

import gc
import os
import sys
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, compiler, serialize
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
lazy from filelock import FileLock

from solver.core.clock import CLOCK
from solver.core.file_cache import read_cache_file, write_cache_file
from solver.core.jit.cache import delete_unused_kernels
from solver.core.jit.events import report_cache_miss
from solver.core.jit.libraries import KernelLibrary
from solver.core.jit.pipeline import Pipeline
from solver.core.source_hash import hash_sources

LOCK_TIMEOUT_SECONDS = (
    60  # Then a kernel is compiled even though another process, perhaps suspended, has begun it.
)

_delete_unused_kernels_once = cache(delete_unused_kernels)


def compile_cached(cache_directory: Path, function: Callable[..., Any]) -> Any:
    """Return a dispatcher that runs `function` without the GIL, and caches its code in `cache_directory`."""
    if function.__closure__:
        raise TypeError(f"kernel {function.__qualname__} is a closure; expected a module-level function")
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, error_model="numpy", pipeline_class=Pipeline)(
        function
    )
    dispatcher._cache = kernel_cache = _KernelCache(cache_directory, function)
    load_or_compile = dispatcher.compile

    def compile_signature(signature: Any) -> Any:
        with CLOCK.pause(), global_compiler_lock, kernel_cache.compilation_scope:
            return load_or_compile(signature)

    dispatcher.compile = compile_signature
    return dispatcher


class _KernelCache(caching.NullCache):
    """One checksummed file per signature, which one process compiles while the others wait.

    Numba's own cache raises when it cannot write, and executes damaged machine code.
    """

    def __init__(self, directory: Path, function: Callable[..., Any]) -> None:
        self.compilation_scope = ExitStack()  # closed when numba has compiled what `load_overload` missed
        self._directory, self._name = directory, function.__name__
        self._is_built_in = function.__module__.startswith("solver.")
        code = function.__code__
        self._key = hash_sources(Path(code.co_filename)), code.co_firstlineno, sys.implementation.cache_tag

    def load_overload(self, signature: Any, context: Any) -> Any:
        if result := _load_kernel(path := self._get_path(signature), context):
            return result
        if self._is_built_in:
            report_cache_miss()
        with suppress(OSError):  # This includes the timeout. Without the lock, work is only duplicated.
            lock = FileLock(lock_path := path.with_suffix(".lock"), LOCK_TIMEOUT_SECONDS)
            self.compilation_scope.enter_context(lock)
            self.compilation_scope.callback(_delete_file, lock_path)
        if gc.isenabled():  # Collections would take a tenth of the time, and free little.
            gc.disable()
            self.compilation_scope.callback(gc.enable)
        return _load_kernel(path, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # The code contains addresses of this process.
            message = f"kernel {self._name} cannot be cached: it uses a large global array or a pointer"
            warnings.warn(message, numba.NumbaWarning, stacklevel=1)
        else:
            result.fndesc.typemap = result.fndesc.calltypes = None
            library = result.library.serialize_using_object_code()
            payload = library, result.fndesc, result.environment, result.signature
            write_cache_file(self._get_path(signature), payload, serialize.dumps)
            _delete_unused_kernels_once(self._directory.parent)

    def _get_path(self, signature: Any) -> Path:
        # The name of a numba type includes its layout and, for a record, its fields.
        return self._directory / f"{self._name}-{hash_sources(repr((self._key, signature)).encode())}.kernel"


def _load_kernel(path: Path, context: Any) -> Any:
    """Return the compile result that is cached at `path`, or None."""
    with suppress(Exception):  # Whatever prevents loading, the kernel can still be compiled.
        serialized_library, descriptor, environment, signature = read_cache_file(path)
        with suppress(OSError):
            os.utime(path)  # Record the use, for `delete_unused_kernels`.
        # Numba would import its whole compiler here, and scipy. Cached code needs only the runtime.
        rtsys.initialize(context)
        library = KernelLibrary.deserialize(context.codegen(), serialized_library)
        return compiler.compile_result(
            typing_context=context.typing_context,
            target_context=context,
            entry_point=context.get_executable(library, descriptor, environment),
            library=library,
            fndesc=descriptor,
            environment=environment,
            signature=signature,
            objectmode=False,
        )
    return None


def _delete_file(path: Path) -> None:
    with suppress(OSError):  # Windows keeps an open file.
        path.unlink()
