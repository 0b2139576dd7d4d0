"""Compilation of internal functions, which only kernels call."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numba
from numba.core import types

from solver.core.jit.pipeline import Pipeline


class InternalFunction:
    """A function that numba compiles into its callers, without wrappers or reference counting."""

    def __init__(self, function: Callable[..., Any], forceinline: bool = False) -> None:
        self._function, self._forceinline = function, forceinline

    @cached_property
    def dispatcher(self) -> Any:
        """Return a dispatcher that widens integer arguments to int64. Cached kernels never need one."""
        options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
        dispatcher = numba.njit(
            error_model="numpy", forceinline=self._forceinline, pipeline_class=Pipeline, **options
        )(self._function)
        get_call_template = dispatcher.get_call_template

        def get_widened_template(args: Any, keywords: Any) -> Any:
            widened = [
                numba.int64 if isinstance(arg, types.Integer) else types.unliteral(arg) for arg in args
            ]
            return get_call_template(tuple(widened), keywords)

        dispatcher.get_call_template = get_widened_template
        return dispatcher

    @property
    def _numba_type_(self) -> Any:
        return self.dispatcher._numba_type_
