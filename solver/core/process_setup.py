"""The number of worker processes, and the interpreter settings of each."""

import atexit
import gc
import os

lazy from loky import cpu_count

from solver.core.quantities import parse_count

MAX_JOBS = 1024


def parse_job_count(raw_value: object) -> int:
    """Validate the `raw_value` of `--jobs`; None means all usable cores."""
    return count_usable_cores() if raw_value is None else parse_count("--jobs", raw_value, MAX_JOBS)


def count_usable_cores() -> int:
    """Return the number of cores available to this process, respecting CPU affinity and cgroup quotas."""
    return cpu_count()


def tune_process() -> None:
    """Configure a process that runs only the solver, which takes a third off its start and exit."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # else numpy and scipy each start a thread per core
    gc.set_threshold(250_000)  # importing the libraries allocates many objects, but no garbage
    atexit.register(gc.freeze)
