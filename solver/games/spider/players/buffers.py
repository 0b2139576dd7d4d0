"""Thread-local caching of the players' buffers. Page faults on new memory cost as much as a search."""

import threading
import weakref
from collections import deque
from collections.abc import Callable
from typing import Any

# Each hint runs in a new thread, which adopts the cache of the last thread that exited.
_idle_caches: deque[dict[str, Any]] = deque(maxlen=1)


class _ThreadState(threading.local):
    def __init__(self) -> None:
        try:
            self.cache = _idle_caches.pop()
        except IndexError:
            self.cache = {}
        self._sentinel = set[None]()  # any object that supports weak references; freed when the thread exits
        weakref.finalize(self._sentinel, _idle_caches.append, self.cache)


_thread_state = _ThreadState()


def get_thread_buffers[T](factory: Callable[..., T], *arguments: int) -> T:
    """Return this thread's cached `factory(*arguments)`. Only the latest result per factory is kept."""
    cache = _thread_state.cache
    if cache.get(factory.__name__, [None])[0] != arguments:
        cache[factory.__name__] = arguments, factory(*arguments)
    return cache[factory.__name__][1]
