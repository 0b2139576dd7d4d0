"""Resource measurement of child processes, and a description of the hardware."""

import os
import platform
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import click
import psutil

from solver.cli.output import format_command
from solver.core.process_setup import count_usable_cores


def get_child_cpu_seconds() -> float:
    """Return the CPU time of all reaped child processes, or 0 if the OS does not report it."""
    times = os.times()
    return times.children_user + times.children_system


def measure_command(
    command: Sequence[str], environment: Mapping[str, str] | None = None, poll_seconds: float = 0.2
) -> dict[str, float]:
    """Run `command`, and return its wall-clock `seconds` and its `peak_mb`, children included."""
    start_time, peak_bytes = time.monotonic(), 0
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, env=environment
    ) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                peak_bytes = max(
                    peak_bytes,
                    sum(member.memory_info().rss for member in [parent, *parent.children(recursive=True)]),
                )
            with suppress(subprocess.TimeoutExpired):
                process.wait(poll_seconds)
    if process.returncode:
        raise click.ClickException(f"{format_command(command)} exited with status {process.returncode}")
    return {"seconds": time.monotonic() - start_time, "peak_mb": peak_bytes / 2**20}


def describe_hardware() -> str:
    processor = platform.processor() or platform.machine()
    cpuinfo_path = Path("/proc/cpuinfo")
    for line in cpuinfo_path.read_text().splitlines() if cpuinfo_path.exists() else ():
        if line.startswith("model name"):
            processor = line.partition(":")[2].strip()
    return (
        f"{processor}, {count_usable_cores()} cores, {platform.system()}, Python {platform.python_version()}"
    )
