"""The messages that a worker process sends to the task queue."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from solver.core.search_control import SearchControl
from solver.core.worker_process import send_event

_preemptible_controls: list[SearchControl] = []  # of the running task, if it is preemptible


class Progress(msgspec.Struct, frozen=True):
    """The progress of one or more tasks: `done` of `total` units. `total` is 0 if it is unknown."""

    message: str = ""
    done: int = 0
    total: int = 0


class PartialResult(msgspec.Struct, frozen=True):
    """What a running task has found so far."""

    value: Any


class SearchTimedOut(msgspec.Struct, frozen=True):
    """The task's result depends on the machine's load, so it must not be cached on disk."""


class CompileStarted(msgspec.Struct, frozen=True):
    """The task waits for numba's compiler. `done` of `total` parts are compiled; `total` is 0 if unknown."""

    done: int = 0
    total: int = 0


class TaskOutcome(msgspec.Struct, frozen=True):
    """A task's return value, or its error message."""

    value: Any = None
    error: str | None = None
    is_retryable: bool = False  # The task crashed or expired, so the same arguments may still succeed.


def report_progress(message: str, done: int = 0, total: int = 0) -> None:
    """Report the running task's progress to the pages that wait for it."""
    send_event(Progress(message, done, total))


def report_partial_result(value: object) -> None:
    """Set the running task's `partial_result` to `value`."""
    send_event(PartialResult(value))


def report_timeout() -> None:
    """Keep the running task's result out of the disk cache."""
    send_event(SearchTimedOut())


@contextmanager
def allow_preemption(control: SearchControl) -> Iterator[None]:
    """Stop `control` if the queue preempts the running task within the block."""
    _preemptible_controls.append(control)
    try:
        yield
    finally:
        _preemptible_controls.remove(control)


def stop_preemptible_task() -> None:
    for control in _preemptible_controls.copy():
        control.stop()
