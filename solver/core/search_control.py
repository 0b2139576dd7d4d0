"""Cancellation and progress of a search that runs on another thread."""

lazy import numpy as np

STOP, NODES = 0, 1


class SearchControl:
    """State shared with a running search: kernels poll `array[STOP]` and add to `array[NODES]`."""

    def __init__(self, is_stopped: bool = False) -> None:
        self.array = np.array([is_stopped, 0], np.int64)

    def stop(self) -> None:
        self.array[STOP] = 1

    @property
    def stopped(self) -> bool:
        return bool(self.array[STOP])

    @property
    def nodes(self) -> int:
        """Return the approximate number of expanded nodes; use it only to display progress."""
        return int(self.array[NODES])
