"""Clocks that pause during kernel compilation, so that timeouts and timings exclude it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class _Clock:
    def __init__(self) -> None:
        self._lock, self._thread_state = threading.Lock(), threading.local()
        self._pause_count, self._paused_at, self._paused_seconds = 0, 0.0, 0.0

    def now(self) -> float:
        """Return monotonic seconds, excluding the time during which any thread held a `pause`."""
        with self._lock:
            return (self._paused_at if self._pause_count else time.monotonic()) - self._paused_seconds

    def get_cpu_time(self) -> float:
        """Return the calling thread's CPU seconds, including those added by `add_cpu_time`."""
        return time.thread_time() + getattr(self._thread_state, "cpu_offset", 0.0)

    def add_cpu_time(self, seconds: float) -> None:
        """Add to the calling thread's CPU time the `seconds` that another thread spent on its behalf."""
        self._thread_state.cpu_offset = getattr(self._thread_state, "cpu_offset", 0.0) + seconds

    @contextmanager
    def pause(self) -> Iterator[None]:
        """Stop `now` for all threads, and `get_cpu_time` for this thread, within the block. Reentrant."""
        cpu_time = self.get_cpu_time()
        with self._lock:
            self._paused_at = self._paused_at if self._pause_count else time.monotonic()
            self._pause_count += 1
        try:
            yield
        finally:
            self._thread_state.cpu_offset = cpu_time - time.thread_time()
            with self._lock:
                self._pause_count -= 1
                self._paused_seconds += 0 if self._pause_count else time.monotonic() - self._paused_at


CLOCK = _Clock()
