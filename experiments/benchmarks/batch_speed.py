"""Measure the batch runner's time overhead, memory, files, and start and stop latency."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd

import solver
from experiments.support.doc_values import DocValues, format_table, read_rows
from experiments.support.harness import Harness, experiment_command
from experiments.support.machine import measure_command
from solver.batch.job import Job
from solver.batch.run import execute_job
from solver.batch.settings import RunSettings, create_settings
from solver.core.limits import Limits
from solver.core.process_setup import tune_process
from solver.games import get_game_class
from solver.storage.seeds import Seeds

CHEAPEST_JOB = "--game pyramid --passes unlimited"
TIMED_JOBS = [("pyramid", {"passes": "unlimited"}, 20_000), ("pyramid", {}, 10_000), ("spider", {}, 1000)]


@experiment_command
def main(harness: Harness) -> None:
    tune_process()  # Match the command's process settings.
    # With fewer timed deals, a run's startup would dominate its time.
    size_divisor, timed_divisor = (500, 50) if harness.quick else (1, 1)
    with tempfile.TemporaryDirectory() as temp_directory:
        overheads = [
            measure_overhead(
                create_settings(get_game_class(game)(rules)),
                deal_count // timed_divisor,
                Path(temp_directory, f"timed{index}"),
            )
            for index, (game, rules, deal_count) in enumerate(TIMED_JOBS)
        ]
        latencies = measure_latencies(Path(temp_directory, "endless"))
        sizes = [
            measure_footprint(deal_count // size_divisor, Path(temp_directory, str(deal_count)))
            for deal_count in (100_000, 1_000_000)
        ]
    harness.save_table("batch_speed", pd.DataFrame(overheads), seeds="from 0")
    harness.save_table("batch_speed.delays", pd.DataFrame([latencies]), seeds="from 0")
    harness.save_table("batch_speed.sizes", pd.DataFrame(sizes), seeds="from 0; see the column deals")


def iter_doc_values() -> DocValues:
    table_rows = (
        (row.job, f"{row.dealing_adds:.0%}", f"{row.batch_adds:.0%}") for row in read_rows("batch_speed")
    )
    yield "table", format_table("job, dealing adds, the batch adds", table_rows)
    sizes = (
        (row.deals, round(row.peak_mb), row.files, round(row.disk_mb))
        for row in read_rows("batch_speed.sizes")
    )
    yield "sizes", format_table("deals, peak memory in MB, files, MB on disk", sizes)
    [latencies] = read_rows("batch_speed.delays")
    yield "first_row", f"{latencies.first_row_seconds:.1f} s"
    yield "stop", f"{latencies.stop_seconds:.1f} s"


def measure_overhead(settings: RunSettings, deal_count: int, run_directory: Path) -> dict[str, Any]:
    """Return the CPU time of dealing and of the batch runner, relative to search and referee.

    A row's `seconds` covers four steps, whose proportions come from `_measure_steps`. Subtracting the totals
    of two separate runs would measure mostly timing noise.
    """
    # Warm-up: load the libraries and kernels.
    execute_job(Job(settings, Seeds.parse(deal_count), None, run_directory, jobs=1))
    start_time = time.process_time()
    row_seconds = execute_job(
        Job(settings, Seeds.parse(range(deal_count)), None, run_directory, jobs=1)
    ).counts.seconds
    total_seconds = time.process_time() - start_time
    step_seconds = _measure_steps(settings, deal_count // 2)
    solve_seconds = row_seconds * (step_seconds["search"] + step_seconds["referee"]) / step_seconds.sum()
    dealing_seconds = row_seconds * step_seconds["deal"] / step_seconds.sum()
    overheads = {
        "dealing_adds": dealing_seconds / solve_seconds,
        "batch_adds": (total_seconds - solve_seconds - dealing_seconds) / solve_seconds,
    }
    return {"job": settings.run_key.game_description, "ms": 1000 * solve_seconds / deal_count, **overheads}


def _measure_steps(settings: RunSettings, deal_count: int) -> pd.Series[float]:
    """Return the CPU seconds of dealing, search, referee and formatting, outside the batch runner.

    Each is the total over `deal_count` deals.
    """
    game, limits, clock = settings.game, Limits(settings.game.solver.default_budget), time.thread_time
    durations = []
    for seed in range(deal_count):
        start_time = clock()
        position, deal_end = game.deal(seed), clock()
        result, search_end = game.solver.solve(position, settings.options, limits), clock()
        _, referee_end = game.referee(position).replay(result.moves).won, clock()
        game.write(position), " ".join(result.moves)
        durations.append(
            (deal_end - start_time, search_end - deal_end, referee_end - search_end, clock() - referee_end)
        )
    return pd.DataFrame(durations, columns=["deal", "search", "referee", "text"]).sum()


def measure_footprint(deal_count: int, run_directory: Path) -> dict[str, Any]:
    """Return the file count, and the peak memory and disk usage in MB, of a run of `deal_count` deals."""
    peak_mb = measure_command(_build_command(f"0-{deal_count - 1}", run_directory))["peak_mb"]
    if solver.report(run_directory)["deals"].item() != deal_count:
        raise RuntimeError(f"{run_directory} does not have the expected {deal_count:,} rows")
    files = list(run_directory.glob("*.parquet"))
    disk_mb = sum(file.stat().st_size for file in files) / 2**20
    return {"deals": deal_count, "peak_mb": peak_mb, "files": len(files), "disk_mb": disk_mb}


def measure_latencies(run_directory: Path) -> dict[str, Any]:
    """Return the seconds from launch to the first stored row, and from an interrupt to exit."""
    start_time = time.monotonic()
    with subprocess.Popen(
        _build_command("0-999999999999", run_directory), stdout=subprocess.DEVNULL
    ) as process:
        while not (
            any(run_directory.glob("*.parquet")) and len(pd.read_parquet(run_directory, columns=["seed"]))
        ):
            if process.poll() is not None:
                raise RuntimeError(f"solve exited with status {process.returncode} before storing a row")
            time.sleep(0.05)
        first_row_seconds = time.monotonic() - start_time
        time.sleep(2)
        start_time = time.monotonic()
        process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
    return {"first_row_seconds": first_row_seconds, "stop_seconds": time.monotonic() - start_time}


def _build_command(seeds: str, run_directory: Path) -> list[str]:
    return [
        sys.executable,
        "-m",
        "solver",
        *CHEAPEST_JOB.split(),
        "--seeds",
        seeds,
        "--out",
        str(run_directory),
    ]
