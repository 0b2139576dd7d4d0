"""Verification of a stored run: every game is replayed, and every `unwinnable` deal is searched again."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any, get_args

from solver.core.errors import IllegalMoveError, InputError
from solver.core.independent_search import DEFAULT_BUDGET
from solver.core.limits import Limits
from solver.core.options import parse_options, resolve_options
from solver.core.progress import ProgressCallback, ignore_progress
from solver.core.results import Proof
from solver.core.verification import solve_within_memory, verify_moves, verify_result
from solver.storage.independent_workers import Search, open_independent_workers
from solver.storage.reader import (
    RunPath,
    filter_by_seeds,
    get_run_game,
    iter_parts,
    load_game_from_row,
    resolve_runs,
)
from solver.storage.run_key import SOLVER, RunKey
from solver.storage.seeds import Seeds

MAX_REPORTED_ERRORS = 20
_BATCH_SIZE = 4096  # rows in memory at a time


@dataclass
class VerificationReport:
    """Row counts of `verify_run`. The field names are the keys of `solve check --json`."""

    rows: int = 0
    replayed: int = 0
    without_moves: int = 0  # unwinnable, unknown, or stored with --store outcomes
    confirmed: int = 0  # `unwinnable` rows that a new search proved again
    unconfirmed: int = 0  # `unwinnable` rows that are neither confirmed nor faulty
    faulty: int = 0
    faults: list[str] = field(default_factory=list)  # the first `MAX_REPORTED_ERRORS` messages

    def add_error(self, message: str) -> None:
        """Count an error, and keep `message` if fewer than `MAX_REPORTED_ERRORS` are stored."""
        self.faulty += 1
        if len(self.faults) < MAX_REPORTED_ERRORS:
            self.faults.append(message)


def verify_run(
    run_path: RunPath,
    seeds: Seeds | None = None,
    *,
    replay_only: bool = False,
    independent: bool = False,
    limits: Limits | None = None,
    job_count: int = 1,
    on_progress: ProgressCallback = ignore_progress,
) -> VerificationReport:
    """Verify the rows of `run_path`, or only those of `seeds`, with `job_count` searches at a time.

    With `replay_only` nothing is searched, and every `unwinnable` row counts as unconfirmed.
    With `independent` only `search_independently` confirms a row.
    `limits.budget`, if set, and `limits.memory` apply to each search that can confirm a row.
    """
    if replay_only and independent:
        raise InputError("--replay-only skips the search that --independent requests; give only one")
    limits = limits or Limits()
    report, paths = VerificationReport(), resolve_runs(run_path)

    def verify_runs(limits: Limits) -> None:
        search_row = partial(_search_again, limits=limits, independent_search=independent_search)
        with ThreadPoolExecutor(job_count) as executor:
            for path in paths:
                prefix = f"{path.name}, " * (len(paths) > 1)
                for batch in batched(_iter_rows(path, seeds), _BATCH_SIZE, strict=False):
                    unwinnable_rows = _replay_rows(batch, report, prefix)
                    if replay_only:
                        report.unconfirmed += len(unwinnable_rows)
                        unwinnable_rows = []
                    outcomes = executor.map(search_row, unwinnable_rows)
                    for row, outcome in zip(unwinnable_rows, outcomes, strict=True):
                        report.confirmed += outcome == "unwinnable"
                        report.unconfirmed += outcome == "unknown"
                        if outcome == "won":
                            report.add_error(
                                f"{prefix}seed {row['seed']}: stored as unwinnable, but a search wins it"
                            )
                        if independent:  # a row can take seconds
                            on_progress(
                                f"losses: {report.confirmed:,} confirmed, {report.unconfirmed:,} not", 0, 0
                            )
                    if limits.control.stopped:
                        return
                    on_progress(f"{report.rows:,} rows checked", 0, 0)

    independent_limits = limits.with_default_budget(DEFAULT_BUDGET)
    workers = open_independent_workers(job_count, independent_limits) if independent else nullcontext()
    with workers as independent_search:
        limits.run(verify_runs)
    if seeds and not report.rows:
        raise InputError(f"{run_path} has no row for --seeds {seeds}")
    return report


def _iter_rows(run_path: Path, seeds: Seeds | None) -> Iterator[tuple[dict[str, Any], bool]]:
    """Yield each row, and whether an earlier row has the same identity and seed."""
    earlier_seeds: dict[RunKey, Seeds] = defaultdict(Seeds)
    for part in iter_parts(run_path):
        part_seeds: dict[RunKey, set[int]] = defaultdict(set)
        for batch in (filter_by_seeds(seeds, part) if seeds else part).to_batches(_BATCH_SIZE):
            for row in batch.to_pylist():
                run_key, seed = RunKey.from_row(row), row["seed"]
                yield row, seed in part_seeds[run_key] or seed in earlier_seeds[run_key]
                part_seeds[run_key].add(seed)
        for run_key, new_seeds in part_seeds.items():
            earlier_seeds[run_key] |= Seeds.from_iterable(new_seeds)


def _replay_rows(
    batch: tuple[tuple[dict[str, Any], bool], ...], report: VerificationReport, prefix: str
) -> list[dict[str, Any]]:
    """Count the rows and their errors in `report`, and return the `unwinnable` rows without an error."""
    unwinnable_rows = []
    for row, is_duplicate in batch:
        report.rows += 1
        report.replayed += row["moves"] is not None
        report.without_moves += row["moves"] is None
        if message := "it has two rows" if is_duplicate else _find_row_error(row):
            report.add_error(f"{prefix}seed {row['seed']}: {message}")
        elif row["outcome"] == "unwinnable":
            unwinnable_rows.append(row)
    return unwinnable_rows


def _search_again(row: dict[str, Any], limits: Limits, independent_search: Search | None) -> str:
    """Return the outcome of a new search of the deal of `row`.

    The solver uses the row's options, and by default the row's budget or its own, whichever is larger.
    With `independent_search` it runs only if that reaches a limit, and may find a win but confirms nothing.
    """
    if limits.control.stopped:
        return "unknown"
    game = get_run_game(run_key := RunKey.from_row(row))
    if row["deal"] is not None:
        position = load_game_from_row(row).position
    elif row["seed"] in game.numberings.get(run_key.numbering, ()):
        position = game.deal(row["seed"], run_key.numbering)
    else:  # a typed deal that was stored with --store outcomes
        return "unknown"
    if independent_search:
        result = verify_result(independent_search(game, position), game.referee(position))
        if result.outcome != "unknown":
            return result.outcome
        limits = replace(limits, budget=0)
    options = game.solver.drop_slow_options(
        resolve_options(game.solver.options, parse_options(run_key.options), "the solver")
    )
    limits = limits.with_default_budget(max(row["budget"] or 0, game.solver.default_budget))
    result = verify_result(solve_within_memory(game, position, options, limits), game.referee(position))
    return "unknown" if independent_search and result.outcome != "won" else result.outcome


def _find_row_error(row: dict[str, Any]) -> str | None:
    """Replay `row`, and return a message for its first inconsistency, or None."""
    if row["outcome"] not in ("won", "unknown", "unwinnable" if row["player"] == SOLVER else "lost"):
        return f"{row['outcome']!r} is not an outcome of the player {row['player']}"
    if row["outcome"] == "unwinnable" and row["reason"] not in (None, *get_args(Proof)):
        return f"the reason {row['reason']!r} is not a proof; expected one of {', '.join(get_args(Proof))}"
    if row["deal"] is None and row["moves"] is None:
        return None
    try:
        game, position, moves, _ = load_game_from_row(row)
        referee = verify_moves(game.referee(position), row["outcome"], moves)
    except (IllegalMoveError, InputError) as error:
        return str(error)
    replayed = {"length": len(moves), "cleared": referee.cleared_count, "hidden": referee.hidden_count}
    for name, value in replayed.items():
        if (row[name] or 0) != value:
            return f"{name} is stored as {row[name]}, but the replay gives {value}"
    return None
