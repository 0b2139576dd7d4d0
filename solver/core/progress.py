"""The callback through which long operations report their progress."""

from collections.abc import Callable

ProgressCallback = Callable[[str, int, int], None]  # (description, done, total); a total of 0 means unknown


def ignore_progress(description: str, done: int, total: int) -> None:
    """Do nothing; the default `ProgressCallback`."""
