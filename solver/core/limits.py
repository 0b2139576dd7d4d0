"""The resource limits of a search: nodes, memory, threads and time."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from math import inf
from typing import Self

from solver.core.clock import CLOCK
from solver.core.quantities import parse_count, parse_memory_size, parse_timeout
from solver.core.search_control import SearchControl

DEFAULT_MEMORY = 384 * 2**20
MAX_BUDGET = 10**18


@dataclass(frozen=True)
class Limits:
    """A `Solver` obeys all fields but `timeout`, which `enforce_timeout` applies by stopping `control`.

    A search that is stopped through `control` reports the reason `timeout`.
    """

    budget: int = 0  # nodes; 0 means unset
    memory: int = DEFAULT_MEMORY  # bytes
    threads: int = 1  # never affects the result
    control: SearchControl = field(default_factory=SearchControl)
    timeout: float | None = None  # seconds

    @classmethod
    def parse(cls, budget: object = None, timeout: object = None, memory: object = None) -> Self:
        """Create limits from unvalidated user input, in which None selects the default."""
        return cls(
            0 if budget is None else parse_count("--budget", budget, MAX_BUDGET),
            DEFAULT_MEMORY if memory is None else parse_memory_size(memory),
            timeout=None if timeout is None else parse_timeout(timeout),
        )

    def with_default_budget(self, default: int) -> Self:
        """Return these limits with `default` as the budget, if `budget` is unset."""
        return self if self.budget else replace(self, budget=default)

    @contextmanager
    def enforce_timeout(self) -> Iterator[None]:
        """Stop `control` if the block runs longer than `timeout` seconds, excluding compilation."""
        if self.timeout is None:
            yield
            return
        deadline, finished = CLOCK.now() + self.timeout, threading.Event()

        def stop_at_deadline() -> None:
            while (remaining_seconds := deadline - CLOCK.now()) > 0:
                if finished.wait(max(remaining_seconds, 0.001)):
                    return
            self.control.stop()

        threading.Thread(target=stop_at_deadline, daemon=True).start()
        try:
            yield
        finally:
            finished.set()

    def run[T](self, task: Callable[[Self], T]) -> T:
        """Run `task` under a fresh copy of these limits, in a thread, so that the caller receives Ctrl-C.

        The task's CPU time is charged to the calling thread's `CLOCK.cpu_time`.
        """
        limits, future, cpu_seconds = replace(self, control=SearchControl()), Future[T](), 0.0
        deadline = CLOCK.now() + (inf if self.timeout is None else self.timeout)

        def run_timed() -> None:
            nonlocal cpu_seconds
            try:
                future.set_result(task(limits))
            except BaseException as error:
                future.set_exception(error)
            cpu_seconds = CLOCK.get_cpu_time()  # the thread is new, so its clock started at 0

        thread = threading.Thread(target=run_timed)
        if CLOCK.now() >= deadline:  # A short task could finish before this thread runs again.
            limits.control.stop()
        try:
            thread.start()
            while thread.is_alive():
                if (remaining_seconds := deadline - CLOCK.now()) <= 0:
                    limits.control.stop()
                thread.join(max(remaining_seconds, 0.001) if 0 < remaining_seconds < 0.1 else 0.1)
            return future.result()
        finally:
            limits.control.stop()
            CLOCK.add_cpu_time(cpu_seconds)
