"""Detection of a changed player by replaying stored games, since its version does not cover its weights."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import pyarrow.compute as pc

from solver.core.errors import InputError
from solver.storage.parquet_io import is_readable, read_part
from solver.storage.rows import ResultRow
from solver.storage.run_paths import list_parts

SAMPLE_SIZE = 32  # games; misses a change that affects one game in five with probability below 0.001

_RESULT_COLUMNS = ("outcome", "reason", "length", "cleared", "hidden")

type StoredGames = dict[int, dict[str, Any]]  # rows by seed


class PlayerChangedError(InputError):
    """The player no longer plays the games that its run holds."""


def sample_stored_games(run_path: Path, count: int = SAMPLE_SIZE) -> StoredGames:
    """Draw up to `count` completed games from the whole run, holding one part in memory at a time.

    The sample is seeded by the number of games, so it is reproducible but changes as the run grows.
    """
    is_complete = pc.field("outcome") != "unknown"
    parts = list(filter(is_readable, list_parts(run_path)))
    row_counts = [len(read_part(part, ["outcome"]).filter(is_complete)) for part in parts]
    total = sum(row_counts)
    indices = np.array(sorted(Random(total).sample(range(total), min(count, total))), np.int64)
    games: StoredGames = {}
    for part, row_count in zip(parts, row_counts, strict=True):
        if len(selected := indices[(indices >= 0) & (indices < row_count)]):
            rows = read_part(part).filter(is_complete).take(selected).to_pylist()
            games.update((row["seed"], row) for row in rows)
        indices -= row_count
    return games


def require_same_games(
    run_path: Path, stored: StoredGames, replayed: Iterable[ResultRow], advice: str
) -> None:
    """Raise `PlayerChangedError`, ending in `advice`, at the first row that differs from `stored`."""
    for row in replayed:
        if not _is_same_game(stored[row.seed], row._asdict()):
            raise PlayerChangedError(
                f"{run_path} holds games of another version of {row.player}: it now plays seed {row.seed} "
                f"differently. {advice}"
            )


def _is_same_game(stored: Mapping[str, Any], replayed: Mapping[str, Any]) -> bool:
    """Compare the columns that both rows have. A replay that timed out must be a prefix of the game."""
    has_moves = stored["moves"] is not None and replayed["moves"] is not None
    if replayed["outcome"] == "unknown":
        prefix = replayed["moves"].split() if has_moves else []
        return not prefix or stored["moves"].split()[: len(prefix)] == prefix
    columns = (*_RESULT_COLUMNS, "moves") if has_moves else _RESULT_COLUMNS
    return all(stored[name] == replayed[name] for name in columns)
