"""Storage of validated games in a person's runs, with one row per deal."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple

from solver.core.options import OptionValue
from solver.core.verification import verify_result
from solver.core.version import VERSION
from solver.storage.game_store import create_person_run_key, get_person_run_path
from solver.storage.importing.deduplication import (
    REPEAT_STATUSES,
    Attempt,
    RankKey,
    RepeatStatus,
    classify_repeat,
    get_rank_key,
    is_same_deal,
)
from solver.storage.importing.validation import ImportedGame
from solver.storage.parquet_io import read_part
from solver.storage.reader import load_game_from_row
from solver.storage.rows import ResultRow
from solver.storage.run_key import IMPORTED_NUMBERING, RunKey
from solver.storage.run_paths import is_sweep_directory, list_parts, validate_sweep_directory
from solver.storage.user_directories import get_imported_runs_directory
from solver.storage.writer import RunWriter, open_run

_SEED_MODULUS = 10**12  # large enough to make collisions between runs unlikely, small enough to type

ImportStatus = Literal["new"] | RepeatStatus


class ImportResult(NamedTuple):
    imported_game: ImportedGame
    seed: int
    status: ImportStatus  # relative to the stored game of the same deal


def import_games(
    games: Iterable[ImportedGame], name: str, undos: OptionValue, out: Path | None, is_continued: bool = False
) -> dict[Path, list[ImportResult]]:
    """Store `games` in a run for each set of rules, once all are refereed and all the runs are open.

    With `is_continued`, a win that extends the moves of a stored loss replaces that loss.
    """
    games_by_key: dict[RunKey, list[ImportedGame]] = defaultdict(list)
    for imported_game in games:
        games_by_key[create_person_run_key(imported_game.game, IMPORTED_NUMBERING, name, undos)].append(
            imported_game
        )
    if len(games_by_key) > 1:
        validate_sweep_directory(out)
    is_one_run = len(games_by_key) == 1 and not (out and is_sweep_directory(out))
    directory = out or get_imported_runs_directory()
    run_paths = {
        run_key: out if out and is_one_run else get_person_run_path(directory, run_key)
        for run_key in games_by_key
    }
    with ExitStack() as stack:
        writers = {
            run_key: stack.enter_context(open_run(run_path, run_key))
            for run_key, run_path in run_paths.items()
        }
        return {
            run_path: _add_games_to_run(
                games_by_key[run_key], run_key, run_path, writers[run_key], is_continued
            )
            for run_key, run_path in run_paths.items()
        }


def _add_games_to_run(
    games: list[ImportedGame], run_key: RunKey, run_path: Path, writer: RunWriter, is_continued: bool
) -> list[ImportResult]:
    """Write each of `games` that is a new deal or extends a stored game, and return every game's status."""
    rows: dict[int, ResultRow] = {}
    parts: dict[int, Path] = {}
    attempts_by_rank_key: dict[RankKey, dict[int, Attempt]] = defaultdict(dict)  # then by seed
    for part in list_parts(run_path):
        for stored_row in read_part(part).to_pylist():
            seed, (game, start, moves, _) = stored_row["seed"], load_game_from_row(stored_row)
            parts[seed] = part
            attempts_by_rank_key[get_rank_key(game, start)][seed] = Attempt(
                start, moves, stored_row["outcome"] == "won"
            )
    import_results = []
    for imported_game in games:
        game, result = imported_game.game, imported_game.result
        attempt = Attempt(imported_game.start, tuple(result.moves), result.outcome == "won")
        candidates = attempts_by_rank_key[get_rank_key(game, imported_game.start)]
        statuses = {
            seed: classify_repeat(game, earlier, attempt, is_continued)
            for seed, earlier in candidates.items()
            if is_same_deal(game, earlier.start, attempt.start)
        }
        if statuses:  # several only in a run of an earlier release, which distinguished deals by suits
            seed = min(statuses, key=lambda seed: REPEAT_STATUSES.index(statuses[seed]))
        else:
            # The seed comes from the first face-up cards, so that a deal has the same one in any run.
            seeds = count(game.derive_rng_seed(imported_game.start, 0) % _SEED_MODULUS)
            seed = next(seed for seed in seeds if seed not in rows and seed not in parts)
        import_results.append(import_result := ImportResult(imported_game, seed, statuses.get(seed, "new")))
        if import_result.status in ("new", "longer"):
            rows[seed], candidates[seed] = _create_row(run_key, seed, imported_game), attempt
    writer.replaced_rows = {seed: parts[seed] for seed in rows if seed in parts}
    writer.add_rows(list(rows.values()))
    writer.flush()
    return import_results


def _create_row(run_key: RunKey, seed: int, imported_game: ImportedGame) -> ResultRow:
    """Verify `imported_game` with the referee, and return its result row."""
    referee = imported_game.game.referee(imported_game.start)
    result = verify_result(imported_game.result, referee)
    return ResultRow.from_result(
        run_key, seed, imported_game.game.write(imported_game.start), result, referee, None, 0, VERSION
    )
