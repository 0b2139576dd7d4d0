"""Aggregation of rows, with duplicate seeds removed and each player and version counted separately.

The main job's summary, `report` and `compare` all use it. Only a few parts are in memory at a time.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from solver.core.errors import InputError
from solver.storage.legacy import DEAL_DEPENDENT_RELEASE, AggregationKey
from solver.storage.outcome_counts import OutcomeCounts
from solver.storage.parquet_io import read_part
from solver.storage.run_key import AGENT_PREFIX, RunKey

type Part = Path | pa.Table

_KEY_COLUMNS = [*RunKey._fields, "version"]
# Of two rows for one seed, the lower rank is kept, then the earlier part; never the better result.
_OUTCOME_RANKS = {"won": 0, "lost": 0, "unwinnable": 1, "unknown": 2}


def iter_unique_rows(
    parts: Sequence[Part], columns: Iterable[str] = ()
) -> Iterator[tuple[AggregationKey, pa.Table]]:
    """Yield each group's rows in batches, sorted by seed and with one row per seed.

    In addition to `columns`, the tables have `seed`, `outcome`, `length`, `version`, `copies` (the number
    of rows that had the seed) and `part` (an index into `parts`).
    """
    columns = list(dict.fromkeys(["seed", "outcome", "length", "version", *columns]))
    first_seeds = _list_first_seeds(parts)
    pending: dict[AggregationKey, list[pa.Table]] = defaultdict(list)
    for (_, part_index), (next_first_seed, _) in zip(
        first_seeds, [*first_seeds[1:], (2**63, 0)], strict=False
    ):
        for group, rows in _iter_groups(parts[part_index], columns):
            pending[group].append(rows.append_column("part", pa.array(np.full(len(rows), part_index))))
        for group in list(pending):  # no later part has a seed below `next_first_seed`
            rows = pa.concat_tables(pending.pop(group))
            is_complete = rows["seed"].to_numpy() <= next_first_seed - 1
            if is_complete.any():
                yield group, _drop_duplicate_seeds(group, rows.filter(is_complete))
            if not is_complete.all():
                pending[group].append(rows.filter(~is_complete))


def collect_groups(parts: Sequence[Part], columns: Sequence[str]) -> dict[AggregationKey, pa.Table]:
    """Return `columns` of each group's unique rows, with the groups in the order of their first parts."""
    tables_by_group: dict[AggregationKey, list[pa.Table]] = defaultdict(list)
    for group, rows in iter_unique_rows(parts, columns):
        tables_by_group[group].append(rows.select(["part", *columns]))
    tables = {group: pa.concat_tables(group_tables) for group, group_tables in tables_by_group.items()}
    order = sorted(tables, key=lambda group: tables[group]["part"].to_numpy().min())
    return {group: tables[group].select(list(columns)) for group in order}


def count_outcomes_by_group(
    parts: Sequence[Part], on_rows: Callable[[AggregationKey, pa.Table], None] = lambda _group, _rows: None
) -> dict[AggregationKey, OutcomeCounts]:
    """Return each group's outcome counts, with the groups in the order of their first parts.

    `on_rows` receives each batch of `iter_unique_rows`, with the column `nodes`.
    """
    counts: dict[AggregationKey, OutcomeCounts] = defaultdict(OutcomeCounts)
    first_part_indices: dict[AggregationKey, int] = {}
    for group, rows in iter_unique_rows(parts, ["seconds", "nodes"]):
        on_rows(group, rows)
        counts[group] += count_outcomes(rows)
        first_part_indices[group] = min(
            first_part_indices.get(group, len(parts)), rows["part"].to_numpy().min()
        )
    return {group: counts[group] for group in sorted(first_part_indices, key=first_part_indices.__getitem__)}


def count_outcomes(rows: pa.Table) -> OutcomeCounts:
    """Count a table from `iter_unique_rows`. It needs the column `seconds`; `reason` is optional."""
    counts = OutcomeCounts(seconds=float(np.nansum(rows["seconds"].to_numpy())))
    counts.versions.update(rows["version"].unique().to_pylist())
    counts.duplicate_count = int(rows["copies"].to_numpy().sum()) - len(rows)
    names = [name for name in ("outcome", "reason") if name in rows.column_names]
    for values, is_match in _iter_value_masks(rows, names):
        counts.counter[values["outcome"], values.get("reason")] = int(is_match.sum())
    return counts


def find_group_keys(part: Part) -> set[AggregationKey]:
    """Return the key of every group that has a row in `part`."""
    return {group for group, _ in _iter_groups(part, ["seed"])}


def split_by_group(rows: pa.Table) -> list[pa.Table]:
    """Split `rows` into one part per group, so that aggregation preserves the order of the groups."""
    return [group_rows for _, group_rows in _iter_groups(rows, rows.column_names)]


def _list_first_seeds(parts: Sequence[Part]) -> list[tuple[int, int]]:
    """Return the sorted (minimum seed, index) pairs of the non-empty `parts`."""
    columns = (_read_columns(part, ["seed"])["seed"].to_numpy() for part in parts)
    return sorted((int(seeds.min()), part_index) for part_index, seeds in enumerate(columns) if len(seeds))


def _read_columns(part: Part, columns: list[str]) -> pa.Table:
    return part.select(columns) if isinstance(part, pa.Table) else read_part(part, columns)


def _iter_groups(part: Part, columns: list[str]) -> Iterator[tuple[AggregationKey, pa.Table]]:
    """Yield each group of `part` with `columns` of its rows."""
    rows = _read_columns(part, list(dict.fromkeys([*_KEY_COLUMNS, "outcome", "length", *columns])))
    is_won_at_start = pc.and_(pc.equal(rows["outcome"], "won"), pc.equal(rows["length"], 0))
    keys = rows.select(_KEY_COLUMNS).append_column("is_free_win", is_won_at_start)
    if (
        DEAL_DEPENDENT_RELEASE in rows["version"].unique().to_pylist()
    ):  # `deal` is large, so read it only here
        keys = keys.append_column("has_deal", _read_columns(part, ["deal"])["deal"].is_valid())
    masks: dict[AggregationKey, Any] = {}
    for key, is_match in _iter_value_masks(keys, keys.column_names):
        group = AggregationKey.from_run_key(
            RunKey.from_row(key), str(key["version"]), key.get("has_deal", True), key["is_free_win"]
        )
        masks[group] = masks.get(group, False) | is_match
    for group, mask in masks.items():
        yield group, rows.select(columns).replace_schema_metadata().filter(mask)


def _iter_value_masks(rows: pa.Table, names: list[str]) -> Iterator[tuple[dict[str, Any], np.ndarray]]:
    """Yield each distinct combination of the columns `names` and its row mask, by first occurrence."""
    codes = np.zeros(len(rows), np.int64)
    for name in names:
        values = rows[name].combine_chunks().dictionary_encode(null_encoding="encode")
        codes = codes * len(values.dictionary) + values.indices.to_numpy()
    for first_index in sorted(np.unique(codes, return_index=True)[1]):
        yield rows.select(names).slice(first_index, 1).to_pylist()[0], codes == codes[first_index]


def _drop_duplicate_seeds(group: AggregationKey, rows: pa.Table) -> pa.Table:
    """Keep one row per seed (see `_OUTCOME_RANKS`), sort by seed, and add the column `copies`."""
    ranks, seeds = np.zeros(len(rows), np.int8), rows["seed"].to_numpy()
    for row, is_match in _iter_value_masks(rows, ["outcome"]):
        if row["outcome"] not in _OUTCOME_RANKS:
            raise InputError(
                f"{row['outcome']!r} is not an outcome; expected one of {', '.join(_OUTCOME_RANKS)}"
            )
        ranks[is_match] = _OUTCOME_RANKS[row["outcome"]]
    order = np.lexsort((rows["part"].to_numpy(), ranks, seeds))
    if group.run_key.is_custom_player and not group.invalid_reason:
        _require_one_player(group.run_key.player, rows, order[ranks[order] == _OUTCOME_RANKS["lost"]])
    _, first_indices, copy_counts = np.unique(seeds[order], return_index=True, return_counts=True)
    return rows.take(order[first_indices]).append_column("copies", pa.array(copy_counts))


def _require_one_player(player: str, rows: pa.Table, indices: np.ndarray) -> None:
    """Raise `InputError` if a seed has two different games. `indices`: the completed games, by seed."""
    games = rows.select(["seed", "outcome", "length"]).take(indices)
    seeds, lengths = games["seed"].to_numpy(), games["length"].fill_null(0).to_numpy()
    is_won, is_repeat = pc.equal(games["outcome"], "won").to_numpy(), seeds[1:] == seeds[:-1]
    conflicts = {"both won and lost": is_won[1:] != is_won[:-1]}
    if not player.startswith(AGENT_PREFIX):  # a policy may sample its actions
        conflicts["played two different games on"] = lengths[1:] != lengths[:-1]
    for conflict, differs in conflicts.items():
        for seed in seeds[1:][is_repeat & differs]:
            raise InputError(
                f"{player} {conflict} seed {seed}, so the rows are not of one player. Use its runs "
                "separately, and set a new Player.version whenever its weights or globals change."
            )
