"""Storage for one person's run: the finished games with their dates, and the game in progress."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct, field

from solver.core.errors import InputError
from solver.core.forfeit import ForfeitReason
from solver.core.game import Game
from solver.core.log import log_warning
from solver.core.options import UNDOS_OPTION, OptionValue, serialize_options
from solver.core.results import Line, SearchResult
from solver.core.verification import verify_result
from solver.core.version import VERSION
from solver.storage.long_seeds import encode_seed
from solver.storage.parquet_io import read_run_key
from solver.storage.reader import get_row_seed, iter_parts
from solver.storage.rows import ResultRow
from solver.storage.run_key import PERSON_PREFIX, RunKey
from solver.storage.run_paths import list_runs
from solver.storage.sidecar import Sidecar
from solver.storage.writer import RunWriter, open_run

MAX_NAME_LENGTH = 40


class ActiveGameState(Struct, frozen=True):
    """The stored game in progress. Each `field(name=...)` is a key in users' files, and must never change."""

    seed: int = field(name="seed")
    revision: int = field(name="revision", default=0)  # incremented by every change, to detect a stale page
    moves: Line = field(name="moves", default=())
    seen_tags: tuple[int, ...] = field(name="seen", default=())  # of the cards seen, also in undone moves
    reveal_ply: int = field(name="locked", default=0)  # undoing to an earlier ply passes a reveal
    undo_count: int = field(name="undos", default=0)  # undos that passed a reveal
    # No move has followed the last such undo, so going further back is part of it.
    is_undoing: bool = field(name="is_going_back", default=False)
    is_resigned: bool = field(name="is_given_up", default=False)  # and nothing has been done since


class FinishedGame(NamedTuple):
    seed: int
    date: str | None  # end time, ISO 8601 in UTC; None if the game was stored without one
    row: dict[str, Any]


def read_finished_games(run_path: Path) -> dict[int, FinishedGame]:
    """Return the games by seed, in the order of play with undated games first. No lock is needed."""
    dates = _open_dates(run_path).read() or {}
    play_order = {seed: index for index, seed in enumerate(dates)}
    rows = {get_row_seed(row): row for part in iter_parts(run_path) for row in part.to_pylist()}
    seeds = sorted(rows, key=lambda seed: play_order.get(str(seed), -1))
    return {seed: FinishedGame(seed, dates.get(str(seed)), rows[seed]) for seed in seeds}


def read_active_game(run_path: Path) -> ActiveGameState | None:
    """Return the game in progress, or None if there is none or it is unreadable."""
    return _open_active_game(run_path).read()


def list_person_runs(directory: Path) -> dict[Path, RunKey]:
    """Return the runs of people in `directory`. One with a damaged part is identified by its other files."""
    run_keys = {}
    for run_path in list_runs(directory) if directory.is_dir() else []:
        run_key = next(filter(None, map(read_run_key, sorted(run_path.glob("*.parquet")))), None)
        if run_key and run_key.is_person:
            run_keys[run_path] = run_key
    return run_keys


def _open_active_game(run_path: Path) -> Sidecar[ActiveGameState]:
    return Sidecar(run_path, "playing", ActiveGameState)


def _open_dates(run_path: Path) -> Sidecar[dict[str, str]]:
    """Return the sidecar of each `FinishedGame.date`, keyed by decimal seed, in the order of play."""
    return Sidecar(run_path, "dates", dict[str, str])


class GameStore:
    """Read and write access to a person's locked run. Create it with `open_game_store`."""

    def __init__(self, path: Path, run_key: RunKey, writer: RunWriter) -> None:
        self.path, self.run_key, self._writer = path, run_key, writer
        self.notices = list(writer.repair_messages)  # damage reports for the user
        self._active_game, self._dates = _open_active_game(path), _open_dates(path)
        self.report_if_lost(
            self._active_game, "Your unfinished game", "It is not counted, and this is a new deal"
        )
        self.report_if_lost(self._dates, "The list of your games' dates", "The games still count")
        self.games = read_finished_games(path)

    def add_game(
        self, game: Game[Any], seed: int, result: SearchResult, forfeit_reason: ForfeitReason | None = None
    ) -> None:
        """Verify `result` with the referee, and store it as the game of `seed` with the current time.

        `forfeit_reason`, if given, replaces `result.reason`.
        """
        referee = game.referee(deal := game.deal(seed, self.run_key.numbering))
        result = verify_result(result, referee)
        row = ResultRow.from_result(
            self.run_key, encode_seed(seed), game.write(deal), result, referee, None, 0, VERSION
        )._replace(reason=forfeit_reason or result.reason)
        self.add_finished_games(
            [FinishedGame(seed, datetime.now(UTC).isoformat(timespec="seconds"), row._asdict())]
        )

    def add_finished_games(self, games: Sequence[FinishedGame]) -> None:
        """Store `games` with their dates, and flush them to disk."""
        # Write the dates first: a date without a row is ignored, but a row would never get its date.
        dates = {str(game.seed): game.date for game in [*self.games.values(), *games] if game.date}
        self._dates.write(dates, self.run_key)
        self._writer.add_rows([ResultRow(**game.row) for game in games])
        self._writer.flush()
        self.games = self.games | {game.seed: game for game in games}  # copy on write, for reader threads

    def save_active_game(self, state: ActiveGameState) -> None:
        self._active_game.write(state, self.run_key)

    def report_if_lost(self, sidecar: Sidecar[Any], subject: str, consequence: str) -> None:
        """Quarantine `sidecar` if it is unreadable, and add a notice made of `subject` and `consequence`."""
        if paths := sidecar.quarantine_if_unreadable():
            self.notices.append(
                f"{subject} was damaged beyond repair, and is kept as {paths[0]}. {consequence}."
            )
            log_warning(self.notices[-1])


def create_person_run_key(game: Game[Any], numbering: str, name: str, undos: OptionValue) -> RunKey:
    """Return the run key for the person `name`. `undos` is the undo limit. Validate `name`."""
    name = name.strip()
    if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
        raise InputError(f"a name is 1 to {MAX_NAME_LENGTH} letters, digits or signs, not {name[:60]!r}")
    return RunKey(
        game.name,
        game.suits,
        game.serialized_rules,
        numbering,
        PERSON_PREFIX + name,
        serialize_options([UNDOS_OPTION], {UNDOS_OPTION.name: undos}),
    )


def get_person_run_path(directory: Path, run_key: RunKey) -> Path:
    """Return the path in `directory` of the person's run with `run_key`."""
    is_plain = re.fullmatch("[a-z0-9]+", run_key.player.removeprefix(PERSON_PREFIX))
    return directory / run_key.format_file_name(None if is_plain else "")  # a hash keeps names distinct


@contextmanager
def open_game_store(path: Path, run_key: RunKey) -> Iterator[GameStore]:
    """Open or create the run at `path`, and hold its lock until the context exits."""
    with open_run(path, run_key) as writer:
        yield GameStore(path, run_key, writer)
