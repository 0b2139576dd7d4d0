"""The result of a job. pyarrow is imported lazily, so that a single deal does not wait for it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path
from typing import Any

lazy import pandas as pd
lazy import pyarrow as pa

from solver.batch.job import Job
from solver.storage.outcome_counts import OutcomeCounts
from solver.storage.rows import MAX_STORED_SEED, ResultRow
from solver.storage.seeds import Seeds
lazy from solver.storage.aggregation import collect_groups, iter_unique_rows
lazy from solver.storage.parquet_io import estimate_row_bytes, rows_to_table
lazy from solver.storage.reader import filter_by_seeds, iter_parts, list_run_files, tables_to_frame


@dataclass(frozen=True)
class JobResult:
    job: Job
    counts: OutcomeCounts  # of the job's seeds, including rows that were stored before
    new_row_count: int
    seconds: float
    in_memory_rows: list[ResultRow]  # empty unless `job.out` is None

    def to_frame(self) -> pd.DataFrame:
        """Return the rows of the job's seeds, sorted by seed."""
        if self.job.out is not None:
            return tables_to_frame([self._read_stored_rows(self.job.out)])
        rows = sorted(self.in_memory_rows, key=attrgetter("seed"))
        if not rows or rows[-1].seed <= MAX_STORED_SEED:
            return tables_to_frame([rows_to_table(rows)])
        frame = tables_to_frame([rows_to_table([row._replace(seed=0) for row in rows])])
        return frame.assign(seed=frame["seed"].astype(object) + [row.seed for row in rows])

    def iter_rows(self, columns: list[str]) -> Iterator[dict[str, Any]]:
        """Yield the job's rows in seed order, each with at least `seed`, `outcome` and `columns`."""
        yield from map(ResultRow._asdict, sorted(self.in_memory_rows, key=attrgetter("seed")))
        for _, rows in iter_unique_rows(list_run_files(self.job.out) if self.job.out else [], columns):
            yield from filter_by_seeds(self.job.seeds, rows).to_pylist()

    def get_single_row(self) -> dict[str, Any]:
        """Return the row of a job that has one seed."""
        return (
            self._read_stored_rows(self.job.out).to_pylist()[0]
            if self.job.out
            else self.in_memory_rows[0]._asdict()
        )

    def estimate_row_bytes(self) -> float:
        """Return the size on disk of a further row, for a job that stores its rows."""
        assert self.job.out is not None
        return estimate_row_bytes(self._read_stored_rows(self.job.out), self.job.settings.run_key)

    def _read_stored_rows(self, out: Path) -> pa.Table:
        """Read the rows for this job's seeds from the run directory `out`."""
        groups = collect_groups(
            [filter_by_seeds(self.job.seeds, part) for part in iter_parts(out)], ResultRow._fields
        )
        (rows,) = groups.values() or [rows_to_table([])]
        return rows


def merge_results(stages: Sequence[JobResult]) -> JobResult:
    """Return one result for the `stages` of a job, which differ only in their disjoint seeds."""
    return JobResult(
        replace(stages[0].job, seeds=Seeds(span for stage in stages for span in stage.job.seeds.spans)),
        sum((stage.counts for stage in stages), OutcomeCounts()),
        sum(stage.new_row_count for stage in stages),
        sum(stage.seconds for stage in stages),
        [row for stage in stages for row in stage.in_memory_rows],
    )


def concatenate_results(results: Sequence[JobResult]) -> pd.DataFrame:
    """Return the rows that `results` have so far, run after run; with all the columns even if none."""
    frames = [result.to_frame() for result in results] or [tables_to_frame([rows_to_table([])])]
    return pd.concat(frames, ignore_index=True) if len(frames) > 1 else frames[0]
