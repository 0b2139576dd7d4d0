"""Migration of the runs that earlier releases of `solve play` stored under the working directory."""

import shutil
from pathlib import Path

from solver.core.errors import InputError, SolverError
from solver.core.formatting import format_count
from solver.core.log import log_warning
from solver.storage.game_store import (
    get_person_run_path,
    list_person_runs,
    open_game_store,
    read_active_game,
    read_finished_games,
)
from solver.storage.run_key import RunKey


def migrate_runs(old_directory: Path, new_directory: Path) -> None:
    """Move each person's run in `old_directory` to `new_directory`, or merge it into an existing one."""
    for old_path, run_key in list_person_runs(old_directory).items():
        new_path = get_person_run_path(new_directory, run_key)
        # An earlier release left a symbolic link to `new` at `old`.
        if old_path.resolve() == new_path.resolve() or not any(old_path.glob("*.playing.parquet")):
            continue
        try:
            (_merge_run if new_path.exists() else _move_run)(old_path, new_path, run_key)
        except (SolverError, OSError) as error:  # continuing would start an empty duplicate run
            raise InputError(f"the record in {old_path} cannot be migrated to {new_path}: {error}") from None


def _move_run(old_path: Path, new_path: Path, run_key: RunKey) -> None:
    """Copy the run to `new_path` under its lock, then delete `old_path` unless it is a symlink."""
    with open_game_store(old_path, run_key):  # fails if the run is in use
        staging_path = new_path.with_name(f".{new_path.name}")
        shutil.copytree(old_path, staging_path, dirs_exist_ok=True)
        staging_path.rename(new_path)
    if not old_path.is_symlink():
        shutil.rmtree(old_path)
    log_warning(f"Your record in {old_path} has moved to {new_path}, for use from any directory.")


def _merge_run(old_path: Path, new_path: Path, run_key: RunKey) -> None:
    """Copy the games that `new_path` lacks, leaving `old_path` unchanged.

    The active game is copied only when the new run has no game in progress.
    """
    with open_game_store(old_path, run_key) as old_store:
        old_games, old_active_game = old_store.games, read_active_game(old_path)
    new_games, new_active_game = read_finished_games(new_path), read_active_game(new_path)
    missing_games = [game for seed, game in old_games.items() if seed not in new_games]
    can_replace_active_game = (
        new_active_game is None
        or new_active_game.seed in new_games
        or not new_active_game.reveal_ply
        and not new_active_game.moves
    )
    if old_active_game and (
        old_active_game.seed in new_games | old_games
        or (new_active_game and new_active_game.seed == old_active_game.seed)
    ):
        old_active_game = None
    if missing_games or (old_active_game and can_replace_active_game):
        with open_game_store(new_path, run_key) as new_store:
            new_store.add_finished_games(missing_games)
            if old_active_game and can_replace_active_game:
                new_store.save_active_game(old_active_game)
        suffix = " and the unfinished one" if old_active_game and can_replace_active_game else ""
        log_warning(
            f"Copied {format_count(len(missing_games), 'finished game')}{suffix} "
            f"from {old_path} to your record."
        )
    if old_active_game and not can_replace_active_game:
        log_warning(
            f"{old_path} has an unfinished game too. "
            "It will be copied when you start here with no game in progress."
        )
