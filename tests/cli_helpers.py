"""Helpers that run the CLI, either in this process, which is fast, or in a subprocess."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
from click.testing import CliRunner

from solver.cli import main

ROOT = Path(__file__).parents[1]
DATA_DIRECTORY = ROOT / "tests" / "data"
TYPED_DIRECTORY = DATA_DIRECTORY / "typed"
SOLVE_COMMAND = [sys.executable, "-m", "solver"]


def split_arguments(*arguments):
    """Yield CLI arguments. A string is split at whitespace; a path or a list item is one argument."""
    for argument in arguments:
        yield from (
            argument.split()
            if isinstance(argument, str)
            else map(str, argument if isinstance(argument, list) else [argument])
        )


def run_cli(*arguments, status=0, stdin=None):
    """Run `solve` in this process, assert that it exits with `status`, and return click's result."""
    result = CliRunner().invoke(main, list(split_arguments(*arguments)), input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def run_cli_json(*arguments, **options):
    """Call `run_cli` with `--json`, and return the parsed standard output."""
    return json.loads(run_cli(*arguments, "--json", **options).stdout)


@contextmanager
def start_process(*arguments, command=SOLVE_COMMAND, **options):
    """Run `command` in a subprocess that is killed when the block exits. `options` go to `Popen`."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [*command, *split_arguments(*arguments)], text=True, **(pipes | options)
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def read_sorted_rows(run):
    """Read `run` with pandas, sorted by seed and without the nondeterministic column `seconds`."""
    return pd.read_parquet(run).drop(columns="seconds").sort_values("seed", ignore_index=True)


def count_saved_rows(run):
    return pq.read_table(run, columns=["seed"]).num_rows if any(run.glob("*.parquet")) else 0


def wait_until(condition, process=None, timeout=180):
    """Poll `condition` and return its first truthy result. Fail if `process` exits first.

    `timeout` is in seconds; the default allows for kernel compilation.
    """
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert process is None or process.poll() is None, process.communicate()
        assert time.monotonic() < deadline, f"the condition is still false after {timeout} s"
        time.sleep(0.1)
    return result


def swipe(page, start, end):
    """Send a touch drag from `start` to `end`, (x, y) in pixels. It scrolls unless the page prevents that."""
    cdp_session = page.cdp_session
    points = [
        {"x": start[0] + (end[0] - start[0]) * step / 6, "y": start[1] + (end[1] - start[1]) * step / 6}
        for step in range(7)
    ]
    for event_type, point in zip(["touchStart", *["touchMove"] * 6], points, strict=True):
        cdp_session.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": [point]})
    time.sleep(0.1)  # releasing at speed starts a fling, which would consume the next tap
    cdp_session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_until_idle()
