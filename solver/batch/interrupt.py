"""Handling of Ctrl-C, so that it loses no finished row."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from solver.core.errors import SolverError


@contextmanager
def defer_interrupts() -> Iterator[list[int]]:
    """Record each SIGINT in the yielded list, and raise `KeyboardInterrupt` only when the block ends."""
    signals: list[int] = []
    if threading.current_thread() is not threading.main_thread():
        yield signals
        return
    previous_handler = signal.signal(signal.SIGINT, lambda number, _frame: signals.append(number))
    try:
        yield signals
    finally:
        signal.signal(signal.SIGINT, previous_handler or signal.SIG_DFL)
    if signals:
        raise KeyboardInterrupt


@contextmanager
def attach_rows_on_interrupt(get_rows: Callable[[], object]) -> Iterator[None]:
    """Set `rows` to `get_rows()` on a `KeyboardInterrupt` or `SolverError` that leaves the block."""
    try:
        yield
    except (KeyboardInterrupt, SolverError) as error:
        # Neither a second Ctrl-C nor an unreadable run may replace the original exception.
        with suppress(KeyboardInterrupt, SolverError, OSError), defer_interrupts():
            vars(error)["rows"] = get_rows()
        raise
