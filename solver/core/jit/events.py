"""Notification that one of the solver's kernels is not in the cache. This module does not import numba."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

COMPILE_NOTICE = (
    "Compiling the search for this machine, which may take half a minute. "
    "To compile everything ahead of time, run: solve compile"
)
COMPILATION_LOGGER = logging.getLogger("solver.compilation")

_listeners: list[Callable[[], None]] = []


@contextmanager
def notify_on_compile(callback: Callable[[], None], *, once: bool = True) -> Iterator[None]:
    """Call `callback` when a kernel must be compiled in the block: only the first time, or each time."""
    _listeners.append(listener := cache(callback) if once else callback)
    try:
        yield
    finally:
        _listeners.remove(listener)


def report_cache_miss() -> None:
    """Log `COMPILE_NOTICE`, and call the callbacks of `notify_on_compile`, whichever thread added them."""
    _log_compile_notice()
    for listener in _listeners.copy():
        listener()


@cache  # once per process
def _log_compile_notice() -> None:
    COMPILATION_LOGGER.warning(COMPILE_NOTICE)
