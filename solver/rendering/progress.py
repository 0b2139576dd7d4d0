"""Progress display on standard error: a bar in a terminal, and periodic lines in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

lazy from rich import progress as bars
lazy from rich.console import Console

from solver.core.clock import CLOCK
from solver.core.progress import ProgressCallback, ignore_progress

DISPLAY_DELAY_SECONDS = 0.5  # a task that finishes sooner shows no progress
MIN_LOG_INTERVAL_SECONDS = 10.0  # the interval grows with the elapsed time
_BAR_WIDTH = 16  # characters
_REDRAW_INTERVAL_SECONDS = 0.25
_SECONDS_PER_YEAR = 365 * 86400


class ProgressBar:
    """A rich progress display, which estimates speed and remaining time even when it is not drawn."""

    def __init__(self) -> None:

        columns = bars.BarColumn(bar_width=_BAR_WIDTH), bars.TextColumn("{task.description}", markup=False)
        options: dict[str, Any] = {
            "transient": True,
            "refresh_per_second": 1 / _REDRAW_INTERVAL_SECONDS,
            "get_time": CLOCK.now,
        }
        self.display = bars.Progress(*columns, console=Console(stderr=True), **options)
        self._task_id, (self._task,) = self.display.add_task("", total=0), self.display.tasks

    def update(self, message: str, completed: int, total: int) -> str:
        """Record that `completed` of `total` is done. Return `message` with the speed and remaining time."""
        if completed < self._task.completed or (total or 0) != self._task.total:  # a new task started
            self.display.reset(self._task_id, total=total, completed=completed)
        self.display.update(self._task_id, completed=completed)
        if (speed := self._task.speed) and (seconds := self._task.time_remaining):
            remaining = (
                f"{seconds / _SECONDS_PER_YEAR:,.0f} years"
                if seconds > 2 * _SECONDS_PER_YEAR
                else timedelta(seconds=seconds)
            )
            message += f", {speed:,.{0 if speed >= 10 else 2}f} a second, {remaining} left"
        self.display.update(self._task_id, description=message)
        return message


@contextmanager
def display_cli_progress() -> Iterator[ProgressCallback]:
    """Yield a callback that draws a bar if standard error is a terminal, and otherwise prints lines."""
    start_time, next_log_seconds, bar = time.monotonic(), MIN_LOG_INTERVAL_SECONDS / 2, None

    def on_progress(message: str, completed: int, total: int) -> None:
        nonlocal next_log_seconds, bar
        if (elapsed_seconds := time.monotonic() - start_time) < DISPLAY_DELAY_SECONDS:
            return
        bar = bar or ProgressBar()
        message = bar.update(message, completed, total)
        if bar.display.console.is_terminal:
            bar.display.start()
        elif elapsed_seconds >= next_log_seconds:
            next_log_seconds = elapsed_seconds + max(MIN_LOG_INTERVAL_SECONDS, min(elapsed_seconds / 10, 600))
            print(message, file=sys.stderr, flush=True)

    try:
        yield on_progress
    finally:
        if bar and bar.display.live.is_started:
            bar.display.stop()


@contextmanager
def display_api_progress(enabled: bool) -> Iterator[ProgressCallback]:
    """Yield a callback that redraws one text line, if `enabled`. Notebooks show it without widgets."""
    if not enabled:
        yield ignore_progress
        return
    line, next_redraw_time, bar = "", 0.0, ProgressBar()

    def on_progress(message: str, completed: int, total: int) -> None:
        nonlocal line, next_redraw_time
        filled = "#" * round(_BAR_WIDTH * completed / (total or 1))
        line = f"[{filled:-<{_BAR_WIDTH}}] {bar.update(message, completed, total)}".ljust(len(line))
        if time.monotonic() >= next_redraw_time:
            next_redraw_time = time.monotonic() + _REDRAW_INTERVAL_SECONDS
            print(f"\r{line}", end="", file=sys.stderr, flush=True)

    try:
        yield on_progress
    finally:
        print(f"\r{line}\n" * bool(line), end="", file=sys.stderr, flush=True)
