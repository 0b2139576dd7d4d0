"""The public Python API. Heavy libraries are imported lazily, so that `import solver` is fast."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import chain, islice
from types import UnionType
from typing import IO, Any

lazy import pandas as pd

from solver.batch.interrupt import attach_rows_on_interrupt
from solver.batch.job import Job, open_jobs, parse_output_path
from solver.batch.precision import execute_to_precision
from solver.batch.result import JobResult, concatenate_results
from solver.batch.shard import Shard
from solver.batch.sweep import create_sweep
from solver.board import Board
from solver.core.errors import InputError
from solver.core.limits import Limits
from solver.core.log import log_warning
from solver.core.options import normalize_keywords
from solver.core.parsing.files import TextSource
from solver.core.player import Player
from solver.core.process_setup import parse_job_count
from solver.core.sample_size import parse_precision
from solver.games import DEFAULT_GAME, GAMES, get_game_class
from solver.rendering.progress import display_api_progress
from solver.storage.deals import parse_seed_argument
lazy from solver.analysis import paired, tables
lazy from solver.analysis.paired import Comparison
lazy from solver.batch import grading
lazy from solver.storage import reader
lazy from solver.storage.reader import load_game_from_row
lazy from solver.storage.verification import VerificationReport, verify_run

Path = str | os.PathLike[str]
PlayerSpec = str | Callable[..., Player]


def solve(
    game: str | None = None,
    seeds: int | str | Iterable[int] | None = None,
    *,
    deal: Path | IO[str] | Board | Iterable[Board] | None = None,
    numbering: str = "standard",
    player: PlayerSpec | Iterable[PlayerSpec] = "solver",
    budget: int | None = None,
    timeout: float | None = None,
    memory: str | int | None = None,
    jobs: int | None = None,
    out: Path | None = None,
    store: str = "games",
    precision: float | str | None = None,
    shard: str | tuple[int, int] | None = None,
    retry_unknown: bool = False,
    scheduler: str | None = None,
    progress: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Solve or play the deals, and return a row for each, ordered by seed.

    The parameters and `options` are the command's options: `suits=2`, `passes=3`, `effort=3`,
    `player_seed=1`. `out` is the path of a run to create or resume; without it, nothing is written.
    `game` defaults to the game of the boards in `deal`, which also supply the rules, or else to Spider.
    A list for a rule, the player or an option creates a sweep: its runs are concatenated, and `out` is
    their directory. A `KeyboardInterrupt` or `SolverError` has the finished rows in its `rows` attribute.
    `precision`, such as 0.005 or "0.5%", selects only as many of the first seeds as an interval of that
    margin needs. `shard`, such as "3/16", selects the third of 16 blocks of the seeds.
    """
    limits = Limits.parse(budget, timeout, memory)
    worker_options = _parse_worker_options(jobs, scheduler, retry_unknown) | {
        "precision": None if precision is None else parse_precision(precision),
        "shard": None if shard is None else Shard.parse(shard),
    }
    results: list[JobResult] = []
    with (
        attach_rows_on_interrupt(lambda: concatenate_results(results)),
        _open_jobs(
            game, seeds, deal, numbering, player, options, limits, store, out, worker_options
        ) as batch_jobs,
        display_api_progress(progress) as on_progress,
    ):
        for job in batch_jobs:
            execute_to_precision(job, on_progress, results)
        return concatenate_results(results)


def grade(
    game: str | None = None,
    seeds: int | str | Iterable[int] | None = None,
    *,
    deal: Path | IO[str] | Board | Iterable[Board] | None = None,
    numbering: str = "standard",
    count: int | None = None,
    budget: int | None = None,
    timeout: float | None = None,
    memory: str | int | None = None,
    jobs: int | None = None,
    out: Path | None = None,
    retry_unknown: bool = False,
    scheduler: str | None = None,
    progress: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Return the winnable deals, with the columns `seed`, `difficulty`, `grade`, `deal` and `solution`.

    The difficulty is derived from the results of several programs; it is not measured on people.
    If JSON deals have an `id`, that is a column too.
    The parameters are those of `solve` for the solver, and `out` is a directory for the runs.
    `count` limits the result, and the work, to the first `count` deals of each grade.
    A `KeyboardInterrupt` or `SolverError` has the solver's and players' finished rows in `rows`.
    """

    _check_type("out", out, str | os.PathLike | None, "a path")
    grade_count = grading.parse_grade_count(count)
    limits = Limits.parse(budget, timeout, memory)
    worker_options = _parse_worker_options(jobs, scheduler, retry_unknown)
    results: list[JobResult] = []
    with (
        attach_rows_on_interrupt(lambda: concatenate_results(results)),
        _open_jobs(
            game, seeds, deal, numbering, "solver", options, limits, "games", None, worker_options
        ) as batch_jobs,
        display_api_progress(progress) as on_progress,
    ):
        graded = grading.grade_deals(batch_jobs, parse_output_path(out), on_progress, results, grade_count)
        records = list(graded.iter_deals())
        deals = pd.DataFrame(records, columns=list(graded.columns))
        if "id" in deals:  # With a missing id, pandas would round integers to floats.
            deals["id"] = pd.Series([record["id"] for record in records], dtype=object)
    if graded.solver_result.counts.count_outcome("unknown") or graded.is_incomplete:
        log_warning(graded.format_summary())
    return deals


def load(*runs: Path) -> pd.DataFrame:
    """Return the concatenated rows of `runs`, each the path of a run or of a directory of runs."""

    if not runs:
        raise InputError("load() requires the path of at least one run")
    for path in runs:
        _check_type("a run", path, str | os.PathLike, "a path")
    return reader.load_runs(runs)


def report(*runs: Path | pd.DataFrame, without_luck: bool = False, progress: bool = False) -> pd.DataFrame:
    """Return the counts, win rate and 95% interval for each game, rule set and player in `runs`.

    The columns also have the quantiles of `length` and `nodes`, and the seeds that are `missing`.
    `without_luck` adds a variance-reduced estimate, which needs extra computation for each game.
    """

    if not runs:
        raise InputError("report() requires at least one run")
    with display_api_progress(progress) as on_progress:
        return tables.report(*runs, without_luck=without_luck, on_progress=on_progress)


def check(
    run: Path,
    seeds: int | str | Iterable[int] | None = None,
    *,
    independent: bool = False,
    replay_only: bool = False,
    budget: int | None = None,
    memory: str | int | None = None,
    jobs: int | None = None,
    progress: bool = False,
) -> VerificationReport:
    """Replay the games of `run`, search its `unwinnable` deals again, and return the counts.

    The parameters are the options of `solve check`, and the result's attributes are its JSON keys.
    `independent` searches with the referee alone, through at most `budget` positions a deal.
    """
    _check_type("run", run, str | os.PathLike, "a path")
    with display_api_progress(progress) as on_progress:
        return verify_run(
            run,
            parse_seed_argument(seeds),
            replay_only=replay_only,
            independent=independent,
            limits=Limits.parse(budget, memory=memory),
            job_count=parse_job_count(jobs),
            on_progress=on_progress,
        )


def compare(first: Path | pd.DataFrame, second: Path | pd.DataFrame) -> Comparison:
    """Return the win rate of `first` minus that of `second`, with its 95% interval, on their shared deals."""

    return paired.compare(first, second)


def deal(game: str, seed: int, *, numbering: str = "standard", **rules: Any) -> Board:
    """Return the board of the deal that `seed` identifies in `numbering`."""
    return Board(game, seed=seed, numbering=numbering, **rules)


def replay(row: Any) -> Board:
    """Return the board of the game in `row`, such as `rows.iloc[0]`, after its last move."""

    if getattr(row, "ndim", 1) == 2:
        if len(row) != 1:
            raise InputError(f"row must be one row, such as rows.iloc[0], not {len(row):,} rows")
        row = row.iloc[0]
    if hasattr(row, "_asdict"):
        row = row._asdict()
    try:
        stored = load_game_from_row(row)
    except KeyError, IndexError, TypeError:
        raise InputError("row must be one row with all its columns, such as rows.iloc[0]") from None
    return Board.from_position(stored.game, stored.position, stored.moves, row=stored.row)


def _parse_worker_options(jobs: Any, scheduler: Any, retry_unknown: bool) -> dict[str, Any]:
    """Validate the arguments that control execution, and return them as keywords for `open_jobs`."""
    _check_type("scheduler", scheduler, str | None, "an address")
    return {"jobs": parse_job_count(jobs), "scheduler": scheduler, "retry_unknown": retry_unknown}


def _open_jobs(
    game: Any,
    seeds: Any,
    deal: Any,
    numbering: Any,
    player: Any,
    keywords: dict[str, Any],
    limits: Limits,
    store: str,
    out: Any,
    worker_options: dict[str, Any],
) -> AbstractContextManager[list[Job]]:
    """Validate the arguments of `solve` or `grade`, and return a context manager for their jobs."""
    _check_type("game", game, str | None, "a name")
    _check_type("numbering", numbering, str, "a name")
    _check_type("out", out, str | os.PathLike | None, "a path")
    board, source = _resolve_deal_source(deal)
    arguments = normalize_keywords(keywords)
    if board is not None:
        if game not in (None, board.game.name):
            raise InputError(f"game is {game!r}, but deal has a board of {board.game.name!r}")
        game, arguments = board.game.name, board.game.explicit_rules | arguments
    rule_names = {option.name for name in GAMES for option in get_game_class(name).rule_options}
    rules = {name: value for name, value in arguments.items() if name in rule_names}
    options = {name: value for name, value in arguments.items() if name not in rule_names}
    game_type = get_game_class(DEFAULT_GAME if game is None else game)
    sweep = create_sweep(game_type, rules, numbering, player, options, limits, store)
    return open_jobs(sweep, parse_seed_argument(seeds), source, out, **worker_options)


def _resolve_deal_source(deal: Any) -> tuple[Board | None, TextSource | None]:
    """Return the first board in `deal`, or None if it has no boards, and a text source of its deals."""
    if isinstance(deal, str) and "\n" in deal.strip():
        raise InputError(
            "deal is a multi-line string, not a path; pass Board(game, text) or io.StringIO(text)"
        )
    if deal is None or isinstance(deal, str | os.PathLike):
        return None, deal and os.fspath(deal)
    if isinstance(deal, bytes) or not isinstance(deal, Board | Iterable):
        raise InputError(f"deal must be a path, a text file or Boards, not {type(deal).__name__}")
    try:
        remaining = iter([deal] if isinstance(deal, Board) else deal)
        head = list(islice(remaining, 1))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read the deals: {error}") from None
    if head and isinstance(head[0], Board):
        return head[0], _iter_board_texts(chain(head, remaining), head[0])
    return None, chain(head, remaining)


def _iter_board_texts(boards: Iterable[Board], first_board: Board) -> Iterator[str]:
    """Yield each board's position as text. Raise `InputError` unless it matches `first_board`'s rules."""
    for board in boards:
        _check_type("each item of deal", board, Board, "a Board, like the first")
        if (board.game.name, board.game.rules) != (first_board.game.name, first_board.game.rules):
            raise InputError("all boards in deal must have the same game and rules")
        yield board.text()


def _check_type(name: str, value: object, expected_type: type | UnionType, description: str) -> None:
    """Raise `InputError` unless the parameter `name` has `expected_type`, which `description` names."""
    if not isinstance(value, expected_type):
        raise InputError(f"{name} must be {description}, not {type(value).__name__}")
