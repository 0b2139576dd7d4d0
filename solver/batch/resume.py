"""Resumption: finding which of a job's seeds its run already has."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from solver.batch.job import Job
from solver.core.log import log_warning
from solver.storage.aggregation import count_outcomes, iter_unique_rows
from solver.storage.outcome_counts import OutcomeCounts
from solver.storage.reader import array_to_seeds, filter_by_seeds
from solver.storage.run_paths import list_parts
from solver.storage.seeds import Seeds


class Checkpoint(NamedTuple):
    finished_seeds: Seeds  # seeds whose stored rows are kept
    counts: OutcomeCounts  # of `finished_seeds`
    retried_rows: dict[int, Path]  # the part of each seed whose row is to be replaced


def read_checkpoint(job: Job, run_path: Path) -> Checkpoint:
    """Return the progress of `job` in the run at `run_path`, and log a summary of it."""
    paths, spans, counts, retried_rows, outcome_only_count = (
        list_parts(run_path),
        [],
        OutcomeCounts(),
        dict[int, Path](),
        0,
    )
    for _, rows in iter_unique_rows(paths, ["reason", "budget", "seconds", "deal"]):
        rows = filter_by_seeds(job.seeds, rows)
        if job.retry_unknown:
            should_retry = _get_retry_mask(job, rows)
            seeds, part_indices = (rows[name].filter(should_retry).to_pylist() for name in ("seed", "part"))
            retried_rows.update(
                (seed, paths[part_index]) for seed, part_index in zip(seeds, part_indices, strict=True)
            )
            rows = rows.filter(~should_retry)
        if len(rows):
            spans += array_to_seeds(rows["seed"].to_numpy()).spans
            counts += count_outcomes(rows)
            outcome_only_count += rows["deal"].null_count

    if counts.deal_count and not job.label and job.stage_index is None:  # not logged for each run or stage
        log_warning(f"{run_path} already has {counts.deal_count:,} of these {job.seeds.count:,} deals.")
    if counts.duplicate_count:
        log_warning(f"Duplicate rows, which are not counted: {counts.duplicate_count:,}.")
    if outcome_only_count and job.settings.stores_games:
        log_warning(f"{outcome_only_count:,} of the rows were stored without deal and moves.")
    if retried_rows:
        log_warning(f"Unknown deals to retry: {len(retried_rows):,}.")
    if job.retry_unknown and (unknown_count := counts.count_outcome("unknown")):
        log_warning(
            f"Unknown deals that already had this budget and need a larger --budget: {unknown_count:,}."
        )
    return Checkpoint(Seeds(spans), counts, retried_rows)


def _get_retry_mask(job: Job, rows: pa.Table) -> np.ndarray:
    """Return a mask of the `unknown` rows, except those where this version already exhausted the budget."""
    budget, version = job.settings.budget, job.settings.version
    columns = (rows[name].to_pylist() for name in ("outcome", "reason", "budget", "version"))
    return np.array(
        [
            outcome == "unknown"
            and not (reason == "budget" and row_version == version and row_budget >= budget)
            for outcome, reason, row_budget, row_version in zip(*columns, strict=True)
        ],
        bool,
    )
