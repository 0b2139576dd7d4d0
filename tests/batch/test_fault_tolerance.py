"""Real processes that are killed, interrupted, run concurrently, or run out of disk space."""

import os
import random
import signal
import sys
import time
from contextlib import suppress

import pandas as pd
import psutil
import pytest
from pandas.testing import assert_frame_equal

from solver.batch.chunk_execution import MAX_CHUNK_SECONDS
from solver.storage.writer import SAVE_INTERVAL_SECONDS
from tests.cli_helpers import (
    count_saved_rows,
    read_sorted_rows,
    run_cli,
    run_cli_json,
    start_process,
    wait_until,
)

PYRAMID = "--game pyramid --passes 3"
ENDLESS_JOB = f"{PYRAMID} --seeds 0-999999999999"
HARD_JOB = "--game spider --numbering pysol --search beam --budget 1e15 --memory 2GB"
HARD_SEED = 14934

# Flushes constantly into small parts, so that kills happen during writes.
FREQUENT_SAVE_COMMAND = [
    sys.executable,
    "-c",
    "from solver.batch import chunks; from solver.storage import writer; from solver.__main__ import start;"
    "writer.SAVE_INTERVAL_SECONDS, writer.MAX_PART_BYTES, chunks.MAX_CHUNK_SIZE = 0, 20_000, 10; start()",
]
# On a loaded machine, cancelled workers may need longer than the default to return their rows.
LONG_CANCEL_TIMEOUT_COMMAND = [
    sys.executable,
    "-c",
    "from solver.batch import run; from solver.__main__ import start;"
    "run.CANCEL_TIMEOUT_SECONDS = 60; start()",
]
LOGGING_PLAYER_SOURCE = """
import os, time, solver
class Slow(solver.Player):
    def choose(self, view, moves):
        time.sleep(0.02)
        with open("diary", "a") as diary:
            print(time.time(), os.getpid(), file=diary)
"""

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals or limits")


def read_player_log(working_directory):
    """Return the (timestamp, process id) that the logging player wrote for each game."""
    path = working_directory / "diary"
    return [line.split() for line in path.read_text().splitlines()] if path.exists() else []


def list_worker_processes(process):
    """Return the worker interpreters, omitting the launcher processes of a Windows venv."""
    workers = []
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if "solver.batch.workers.process" in child.cmdline() and not child.children():
                workers.append(child)
    return workers


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def send_interrupt(process):
    """Send SIGINT to the process group as a terminal does, assert a clean exit, and return stderr."""
    os.killpg(process.pid, signal.SIGINT)
    _, stderr = process.communicate(timeout=120)
    assert process.returncode == 130
    assert "Traceback" not in stderr
    return stderr


def test_resume_after_repeated_kills_matches_uninterrupted_run(working_directory):
    run, rng, saved_count = working_directory / "run", random.Random(1), 0
    for attempt in range(8):
        with start_process(ENDLESS_JOB, "--jobs 2 --out run", command=FREQUENT_SAVE_COMMAND) as process:
            if attempt % 4:
                wait_until(lambda minimum=saved_count + 50: count_saved_rows(run) > minimum, process)
            time.sleep(rng.uniform(0, 0.05 if attempt % 4 else 0.8))
        seeds = read_sorted_rows(run)["seed"] if count_saved_rows(run) else pd.Series()
        assert len(seeds) >= saved_count and seeds.is_unique
        saved_count = len(seeds)
    assert len(list(run.glob("[!.]*.parquet"))) > 1
    job = f"{PYRAMID} --seeds 0-{seeds.max() + 10} --jobs 1"
    assert run_cli_json(job, "--out run")["new"] == seeds.max() + 11 - saved_count
    run_cli(job, "--out uninterrupted")
    assert_frame_equal(read_sorted_rows(run), read_sorted_rows("uninterrupted"))


def test_kill_loses_only_recent_rows_and_ends_workers(working_directory):
    assert SAVE_INTERVAL_SECONDS + MAX_CHUNK_SECONDS < 5
    (working_directory / "slow.py").write_text(LOGGING_PLAYER_SOURCE)
    with start_process(ENDLESS_JOB, "--player slow.py:Slow --jobs 2 --out run") as process:
        wait_until(lambda: len({pid for _, pid in read_player_log(working_directory)}) == 2, process)
        finished_count = len(read_player_log(working_directory))
        wait_until(lambda: count_saved_rows(working_directory / "run") > finished_count, process, timeout=30)
        workers = list_worker_processes(process)
    assert workers and count_saved_rows(working_directory / "run") > finished_count
    wait_until(lambda: all(map(has_exited, workers)))


def test_worker_death_ends_run_with_rows_saved(working_directory):
    (working_directory / "slow.py").write_text(LOGGING_PLAYER_SOURCE)
    with start_process(ENDLESS_JOB, "--player slow.py:Slow --jobs 2 --out run") as process:
        (worker,) = wait_until(
            lambda: (
                {int(pid) for _, pid in read_player_log(working_directory)}
                & {w.pid for w in list_worker_processes(process)}
            ),
            process,
        )
        psutil.Process(worker).kill()
        _, stderr = process.communicate(timeout=120)
    assert process.returncode == 1
    assert "a worker process died" in stderr
    assert read_sorted_rows("run")["seed"].is_unique and count_saved_rows(working_directory / "run")


def test_worker_processes_match_single_process(working_directory):
    with start_process(ENDLESS_JOB, "--jobs 3 --out many") as process:
        wait_until(lambda: sum(w.cpu_times().user > 2 for w in list_worker_processes(process)) == 2, process)
        before = count_saved_rows(working_directory / "many")
        wait_until(lambda: count_saved_rows(working_directory / "many") > before, process)
    sample = read_sorted_rows("many").iloc[::10].reset_index(drop=True)
    run_cli(PYRAMID, "--jobs 1 --out one --seeds", ",".join(map(str, sample["seed"])))
    assert_frame_equal(sample, read_sorted_rows("one"))


@posix_only
def test_interrupt_saves_finished_rows_and_explains_resume(working_directory):
    (working_directory / "slow.py").write_text(LOGGING_PLAYER_SOURCE)
    with start_process(
        ENDLESS_JOB,
        "--player slow.py:Slow --jobs 2 --out run",
        command=LONG_CANCEL_TIMEOUT_COMMAND,
        start_new_session=True,
    ) as process:
        wait_until(lambda: len({pid for _, pid in read_player_log(working_directory)}) == 2, process)
        finished = len(read_player_log(working_directory))
        assert "run the same command again" in send_interrupt(process)
    assert (
        count_saved_rows(working_directory / "run") >= finished - 2
    )  # Each worker logs before its game ends.


@posix_only
@pytest.mark.parametrize(("seeds", "easy_seeds"), [(f"1-3,{HARD_SEED}", [1, 2, 3]), (HARD_SEED, [])])
def test_interrupt_cancels_running_search_without_row(working_directory, seeds, easy_seeds):
    run_cli(HARD_JOB, "--seeds 1")  # compiles
    with start_process(HARD_JOB, f"--seeds {seeds} --jobs 2 --out run", start_new_session=True) as process:
        wait_until(lambda: count_saved_rows(working_directory / "run") == len(easy_seeds), process)
        parent = psutil.Process(process.pid)  # Either it or a worker may receive the hard seed.
        wait_until(
            lambda: any(member.cpu_times().user > 3 for member in [parent, *list_worker_processes(process)]),
            process,
        )
        send_interrupt(process)
    assert list(read_sorted_rows("run")["seed"]) == easy_seeds


def test_timeout_ends_search_as_unknown(working_directory):
    result = run_cli_json(HARD_JOB, f"--seeds {HARD_SEED} --timeout 0.2")
    assert (result["outcome"], result["reason"]) == ("unknown", "timeout")


def test_lock_is_held_until_process_dies(working_directory):
    with start_process(ENDLESS_JOB, "--jobs 1 --out run") as process:
        wait_until(lambda: count_saved_rows(working_directory / "run"), process)
        assert "another command is writing" in run_cli(PYRAMID, "--seeds 0-9 --out run", status=2).stderr
    assert run_cli_json(PYRAMID, "--seeds 0-9 --out run")["deals"] == 10


@posix_only
def test_full_disk_reports_error_and_keeps_saved_rows(working_directory):
    job = f"{PYRAMID} --jobs 1 --out run"
    run_cli(job, "--seeds 0-99")
    before = read_sorted_rows("run")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (25_000, 25_000))"
    with start_process(
        job,
        "--seeds 0-999",
        command=[sys.executable, "-c", f"{limit}; from solver.__main__ import start; start()"],
    ) as limited_process:
        _, stderr = limited_process.communicate(timeout=120)
    assert limited_process.returncode == 1
    assert "cannot save to run" in stderr and "Traceback" not in stderr
    assert_frame_equal(read_sorted_rows("run")[:100], before)
    assert run_cli_json(job, "--seeds 0-999")["deals"] == 1000
    assert list(read_sorted_rows("run")["seed"]) == list(range(1000))
