"""Rate tables and row selections from stored runs or DataFrames."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable
from hashlib import blake2b
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from solver.analysis import quantiles
from solver.analysis.missing_seeds import MissingSeedFinder
from solver.analysis.option_columns import build_option_columns
from solver.analysis.rates import summarize_counts
from solver.core.errors import InputError
from solver.core.log import log_warning
from solver.core.progress import ProgressCallback, ignore_progress
from solver.storage.aggregation import Part, count_outcomes_by_group, find_group_keys, split_by_group
from solver.storage.legacy import DEAL_DEPENDENT_RELEASE, AggregationKey
from solver.storage.outcome_counts import OutcomeCounts
from solver.storage.parquet_io import SCHEMA
from solver.storage.reader import RunPath, list_run_files
from solver.storage.rows import MAX_STORED_SEED
from solver.storage.run_key import RunKey
from solver.storage.seed_request import SeedRequest, read_seed_request
lazy from solver.analysis import control_variate

Run = RunPath | pd.DataFrame

KEY_COLUMNS = list(RunKey._fields)
COUNT_COLUMNS = [*KEY_COLUMNS, "seed", "outcome", "length", "nodes", "seconds", "version"]
REPLAY_COLUMNS = [*COUNT_COLUMNS, "deal", "moves"]
LISTED_OUTCOMES = {"winnable": "won", "unwinnable": "unwinnable", "unknown": "unknown"}  # by list name
DETAIL_COLUMNS = ["missing", "missing_seeds", *quantiles.COLUMNS]  # of `report`, before `version`


def collect_parts(runs: Iterable[Run], columns: list[str] = COUNT_COLUMNS) -> list[Part]:
    """Return the inputs of `solver.storage.aggregation` for `runs`. DataFrames must have `columns`."""
    parts: list[Part] = []
    for run in runs:
        parts += (
            list_run_files(run)
            if isinstance(run, str | os.PathLike)
            else split_by_group(_to_arrow_table(run, columns))
        )
    return parts


def report(
    *runs: Run, without_luck: bool = False, on_progress: ProgressCallback = ignore_progress
) -> pd.DataFrame:
    """Return one row per group: counts, win rate, 95% interval, mean CPU seconds per deal, and options.

    It also has `DETAIL_COLUMNS`. `without_luck` adds the columns of the luck-adjusted rate.
    """
    parts = collect_parts(runs, REPLAY_COLUMNS if without_luck else COUNT_COLUMNS)
    finders = _create_missing_seed_finders(parts)
    row_quantiles = defaultdict[AggregationKey, quantiles.RowQuantiles](quantiles.RowQuantiles)

    def add_rows(group: AggregationKey, rows: pa.Table) -> None:
        finders[group].add_seeds(rows["seed"].to_numpy())
        row_quantiles[group].add_rows(rows)

    counts_by_group = count_outcomes_by_group(parts, add_rows)
    details = {
        group: _report_missing_seeds(group.run_key, finders[group]) | row_quantiles[group].to_record()
        for group in counts_by_group
    }
    table = build_rate_table(counts_by_group, details)
    if repeat_count := sum(outcome_counts.duplicate_count for outcome_counts in counts_by_group.values()):
        table.attrs["repeats"] = repeat_count
    if without_luck:
        rates = control_variate.estimate_adjusted_rates(parts, table["deals"].sum(), on_progress)
        columns = zip(*(rates.get(group, [float("nan")] * 3) for group in counts_by_group), strict=True)
        for index, (name, column) in enumerate(
            zip(control_variate.COLUMNS, columns, strict=True), list(table).index("seconds")
        ):
            table.insert(index, name, list(column))
    return table


def _create_missing_seed_finders(parts: list[Part]) -> dict[AggregationKey, MissingSeedFinder]:
    """Return a `defaultdict` of finders that have the requests which `parts` store."""
    finders = defaultdict[AggregationKey, MissingSeedFinder](MissingSeedFinder)
    added_requests = set[tuple[Path, SeedRequest]]()  # by run; a run has one group, so one part is read
    for part in parts:
        if isinstance(part, Path) and (request := read_seed_request(part)):
            for group in () if (part.parent, request) in added_requests else find_group_keys(part):
                finders[group].add_request(request)
                added_requests.add((part.parent, request))
    return finders


def _report_missing_seeds(run_key: RunKey, finder: MissingSeedFinder) -> dict[str, Any]:
    """Return the columns `missing` and `missing_seeds`, and log a warning if any seed is missing."""
    missing = finder.find_missing()
    if not missing.seed_count or run_key.is_person:  # a person may play any deals
        return {"missing": 0, "missing_seeds": None}
    log_warning(f"Note: {run_key} has {missing.describe()}")
    return {"missing": missing.seed_count, "missing_seeds": str(missing.first_seeds)}


def build_rate_table(
    counts_by_group: dict[AggregationKey, OutcomeCounts],
    details: dict[AggregationKey, dict[str, Any]] | None = None,
) -> pd.DataFrame:
    """Return a row per group. `details` has further columns for each, which precede `version`."""
    if not counts_by_group:
        raise InputError("there are no rows yet")
    records = []
    for group, outcome_counts in counts_by_group.items():
        counts = summarize_counts(outcome_counts)
        if group.invalid_reason:
            log_warning(f"Note: {group.error_message}")
            counts |= dict.fromkeys(("rate", "low", "high"), math.nan)
        seconds = outcome_counts.seconds / outcome_counts.deal_count
        records.append(
            {
                **group.run_key._asdict(),
                **counts,
                "seconds": seconds,
                **(details[group] if details else {}),
                "version": outcome_counts.version,
            }
        )
    table = pd.DataFrame(records).astype({"suits": "Int8"})
    options = build_option_columns([group.run_key for group in counts_by_group])
    return table.join(options.drop(columns=table.columns, errors="ignore"))


def select_rows(rows: pd.DataFrame, criterion: str) -> pd.DataFrame:
    """Return one group's rows for `criterion`: `hardest`, `easiest` or a key of `LISTED_OUTCOMES`."""
    if criterion == "hardest":
        ranked = rows.assign(open=rows["outcome"] == "unknown")
        return ranked.sort_values(["open", "nodes"], ascending=False, kind="stable").drop(columns="open")
    if criterion == "easiest":
        return rows[rows["outcome"] == "won"].sort_values("nodes", kind="stable")
    return rows[rows["outcome"] == LISTED_OUTCOMES[criterion]]


def _to_arrow_table(rows: pd.DataFrame, columns: list[str]) -> pa.Table:
    """Convert `columns` of `rows` to the types of a stored run, or raise InputError."""
    if not isinstance(rows, pd.DataFrame):
        raise InputError(f"a run must be a path or a DataFrame of result rows; got {type(rows).__name__}")
    if "deal" not in columns and "version" in rows and (rows["version"] == DEAL_DEPENDENT_RELEASE).any():
        columns = [*columns, "deal"]
    if missing := [name for name in columns if name not in rows]:
        raise InputError(f"the DataFrame has no column {missing[0]!r}; expected result rows")
    try:
        if rows["seed"].dtype in (object, "uint64"):
            rows = rows.assign(seed=[_to_storable_seed(seed) for seed in rows["seed"]])
        table = pa.Table.from_pandas(rows[columns], preserve_index=False, nthreads=1)
        return table.cast(pa.schema(map(SCHEMA.field, columns)))
    except (pa.ArrowException, ValueError, OverflowError) as error:
        raise InputError(f"the DataFrame's column types do not match a stored run: {error}") from None


def _to_storable_seed(seed: Any) -> Any:
    """Replace a seed too large for int64 by a negative hash. Aggregation needs only distinct values."""
    if not isinstance(seed, int) or seed <= MAX_STORED_SEED:
        return seed
    return ~(int.from_bytes(blake2b(str(seed).encode(), digest_size=8).digest()) >> 1)
