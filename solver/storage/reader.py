"""Reading the rows of stored runs, and reconstructing the game of a row."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import pandas as pd

from solver.core.errors import InputError
from solver.core.game import Game
from solver.core.log import log_warning
from solver.core.options import parse_options
from solver.games import get_game_class
from solver.storage.long_seeds import decode_long_seed, encode_seed
from solver.storage.options import compute_sort_key
from solver.storage.parquet_io import is_readable, read_part, read_run_key
from solver.storage.rows import ResultRow
from solver.storage.run_key import TYPED_PREFIX, RunKey
from solver.storage.run_paths import get_backup_path, list_parts, list_runs
from solver.storage.seeds import Seeds

RunPath = str | os.PathLike[str]


class StoredGame(NamedTuple):
    """A row with its game, initial position and moves."""

    game: Game[Any]
    position: Any
    moves: tuple[str, ...]
    row: dict[str, Any]


def resolve_runs(run_path: RunPath) -> list[Path]:
    """Return `[run_path]` for a run, or the runs in a directory sorted by rules, player and options.

    A directory without runs stands for its subdirectories, such as one for each shard.
    """
    path = Path(run_path).expanduser()
    if not path.is_dir() or _list_parquet_files(path):
        return [path]
    run_paths = list_runs(path) or [run for child in sorted(path.glob("[!._]*")) for run in list_runs(child)]
    if not run_paths:
        raise InputError(f"{path} is not a run, and holds none")
    run_keys = {child: read_run_key(_list_parquet_files(child)[0]) for child in run_paths}
    sort_keys = {child: compute_sort_key(run_key) for child, run_key in run_keys.items() if run_key}
    return sorted(run_paths, key=lambda child: sort_keys.get(child, ()))


def list_run_files(run_path: RunPath) -> list[Path]:
    """Return the parquet files of a run, a directory of runs, or a single file of rows."""
    path = Path(run_path).expanduser()
    if path.is_file():
        with open(path, "rb") as file:
            if file.read(4) != b"PAR1":
                raise InputError(f"{path} is not a run: expected parquet, as solve --out writes it")
        return [path]
    if not path.is_dir():
        raise InputError(f"there is no run at {path}")
    files = [file for run_directory in resolve_runs(path) for file in _list_parquet_files(run_directory)]
    for part in files:
        if get_backup_path(part).exists() and not is_readable(part):
            log_warning(f"{part} is damaged or missing, so its backup is read. Adding a game restores it.")
    return files


def _list_parquet_files(directory: Path) -> list[Path]:
    return sorted({*filter(Path.is_file, directory.glob("[!._]*.parquet")), *list_parts(directory)})


def iter_parts(run_path: RunPath, columns: Sequence[str] = ResultRow._fields) -> Iterator[pa.Table]:
    """Return a lazy iterator over `columns` of each file of `list_run_files(run_path)`."""
    return (read_part(path, columns).replace_schema_metadata() for path in list_run_files(run_path))


def filter_by_seeds(seeds: Seeds, part: pa.Table) -> pa.Table:
    """Return the rows of `part` whose seed is in `seeds`."""
    return part.filter(seeds.get_membership_mask(part["seed"].to_numpy()))


def array_to_seeds(seeds: np.ndarray) -> Seeds:
    """Convert an array of seeds to ranges without creating a Python object per seed."""
    seeds = np.sort(seeds)
    if not len(seeds):
        return Seeds()
    is_gap = np.diff(seeds) > 1
    first_seeds, last_seeds = seeds[np.append(True, is_gap)].tolist(), seeds[np.append(is_gap, True)].tolist()
    return Seeds(range(first, last + 1) for first, last in zip(first_seeds, last_seeds, strict=True))


def read_run_seeds(run_path: RunPath) -> Seeds:
    """Return the seeds for which the run has rows. Raise `InputError` if it is empty."""
    spans = [
        span
        for part in iter_parts(run_path, ["seed"])
        for span in array_to_seeds(part["seed"].to_numpy()).spans
    ]
    if not spans:
        raise InputError(f"{run_path} has no rows yet")
    if any(span.start < 0 for span in spans):
        return Seeds.from_iterable(
            get_row_seed(row) for part in iter_parts(run_path) for row in part.to_pylist()
        )
    return Seeds(spans)


def tables_to_frame(tables: Iterable[pa.Table]) -> pd.DataFrame:
    """Concatenate `tables` into a DataFrame, keeping nullable integer columns as integers."""

    table = pa.concat_tables(tables)
    frame = table.to_pandas()
    nullable_types = {pa.int8(): pd.Int8Dtype(), pa.int32(): pd.Int32Dtype(), pa.int64(): pd.Int64Dtype()}
    for name in {"suits", "length", "budget"}.intersection(table.column_names):
        frame[name] = table[name].to_pandas(types_mapper=nullable_types.get)
    return frame


def load_runs(paths: Iterable[RunPath], columns: Sequence[str] = ResultRow._fields) -> pd.DataFrame:
    """Return `columns` of the runs at `paths`, run by run, each sorted by seed."""
    run_paths = (path for run_path in paths for path in resolve_runs(run_path))
    return tables_to_frame(
        pa.concat_tables(iter_parts(run_path, columns)).sort_by("seed") for run_path in run_paths
    )


def read_row(run_path: RunPath, seed: int | None) -> dict[str, Any]:
    """Return the row of `seed`, or the run's only row if `seed` is None. It must exist and be unique."""
    rows: list[dict[str, Any]] = []
    for path in list_run_files(run_path):
        if seed is None:
            rows += read_part(path).slice(0, 2).to_pylist()
        elif encode_seed(seed) in read_part(path, ["seed"])["seed"].to_numpy():
            rows += read_part(path).filter(pc.field("seed") == encode_seed(seed)).to_pylist()
        if len(rows) > 1:
            if len(run_paths := resolve_runs(run_path)) > 1:
                raise InputError(
                    f"{run_path} holds {len(run_paths):,} runs; name one of them, such as {run_paths[0]}"
                )
            problem = (
                "many deals; select one with --seeds N" if seed is None else f"seed {seed} more than once"
            )
            raise InputError(f"{run_path} has {problem}")
    if not rows:
        raise InputError(f"{run_path} has no row" + ("s" if seed is None else f" for seed {seed}"))
    return rows[0]


def load_stored_game(run_path: RunPath, seed: int | None) -> StoredGame:
    """Return the game of the row that `read_row` selects."""
    return load_game_from_row(read_row(run_path, seed))


def get_row_seed(row: Any) -> int:
    """Return the deal number of `row`, decoding one that overflows the `seed` column."""
    seed = int(row["seed"])
    return (
        seed
        if seed >= 0
        else decode_long_seed(get_run_game(RunKey.from_row(row)), row["numbering"], seed, row["deal"])
    )


def load_game_from_row(row: Any) -> StoredGame:
    """Reconstruct the game of `row`, any mapping of columns, and check its deal against its seed."""
    run_key, seed, deal, moves = RunKey.from_row(row), get_row_seed(row), row["deal"], row["moves"]
    if not isinstance(deal, str):
        raise InputError(f"seed {seed} was stored with --store outcomes, which keeps no deal and no moves")
    game = get_run_game(run_key)
    if run_key.numbering.startswith(TYPED_PREFIX):
        positions = list(game.parse_positions(deal.splitlines()))
    elif seed in game.numberings.get(run_key.numbering, ()):
        positions = [game.deal(seed, run_key.numbering)]
    else:
        raise InputError(f"the {run_key.numbering} deals of {game.name} have no seed {seed}")
    if [game.write(position) for position in positions] != [deal]:
        raise InputError(f"the stored deal is not that of seed {seed}")
    return StoredGame(
        game, positions[0], tuple(moves.split()) if isinstance(moves, str) else (), dict(row) | {"seed": seed}
    )


@cache
def get_run_game(run_key: RunKey) -> Game[Any]:
    """Return the game with the rules of `run_key`."""
    suits = {} if run_key.suits is None else {"suits": run_key.suits}
    return get_game_class(run_key.game)({**parse_options(run_key.rules), **suits})
