"""Enforcement of a timeout on user code that does not check for one."""

import ctypes
import threading
from collections.abc import Callable
from contextlib import suppress

from solver.core.clock import CLOCK
from solver.core.errors import SolverError
from solver.core.player import PlayerTimeoutError
from solver.core.search_control import SearchControl

POLL_INTERVAL_SECONDS = 0.05
RESEND_INTERVAL_SECONDS = 0.25  # Python discards an exception raised in `__del__` or a weakref callback
GRACE_PERIOD_SECONDS = 2.0  # for the code to exit after its timeout


class PlayerHungError(SolverError):
    """The player is blocked in a call that Python cannot interrupt, or catches every exception."""


def call_until_cancelled[T](control: SearchControl, function: Callable[[], T]) -> tuple[T, float]:
    """Run `function` in a thread, and return its result and CPU time in seconds.

    Once `control` is stopped, raise `PlayerTimeoutError` in that thread. Raise `PlayerHungError` if it has
    not exited after `GRACE_PERIOD_SECONDS`.
    """
    outcomes: list[tuple[T, float] | BaseException] = []

    def run_function() -> None:
        with suppress(PlayerTimeoutError):  # it may arrive just as `function` returns
            try:
                outcomes.append((function(), CLOCK.get_cpu_time()))
            except BaseException as error:
                outcomes.append(error)

    thread = threading.Thread(target=run_function, daemon=True)
    thread.start()
    while thread.is_alive() and not control.stopped:
        thread.join(POLL_INTERVAL_SECONDS)
    thread.join(POLL_INTERVAL_SECONDS)
    deadline = CLOCK.now() + GRACE_PERIOD_SECONDS
    while thread.is_alive() and not outcomes:
        if CLOCK.now() > deadline:
            raise PlayerHungError
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(thread.ident or 0), ctypes.py_object(PlayerTimeoutError)
        )
        thread.join(RESEND_INTERVAL_SECONDS)
    outcome = outcomes[0] if outcomes else PlayerTimeoutError()
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome
