"""Conversion of stored games to training arrays."""

from collections.abc import Iterable
from random import Random
from typing import Any

import numpy as np
import pyarrow.compute as pc

from solver.analysis.tables import KEY_COLUMNS, REPLAY_COLUMNS, Run, collect_parts
from solver.core.errors import IllegalMoveError, InputError
from solver.core.jit.episodes import NO_MOVE, REPLAY, WON
from solver.core.jit.records import Array
from solver.core.log import log_warning
from solver.envs.game_batch import GameBatch, StepOutput
from solver.storage.aggregation import iter_unique_rows
from solver.storage.deals import parse_seed_argument
from solver.storage.reader import filter_by_seeds, get_run_game, load_game_from_row
from solver.storage.run_key import SOLVER, RunKey


class Dataset(dict[str, Array]):
    """A dict of arrays whose keys are also readable as attributes."""

    def __getattr__(self, name: str) -> Array:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def dataset(run: Run, seeds: int | str | Iterable[int] | None = None, *, peek: bool = False) -> Dataset:
    """Return arrays with one entry per move of `run`, which is a path or rows.

    The keys are `observations` and `masks` before the move, `actions`, and the game's `seed` and `won`.
    `seeds` selects games. A mask always allows the played move, even if it repeated a position.
    Observations include hidden cards only with `peek`, although the solver's moves depend on them.
    """
    run_key, rows = _load_games(run, seeds)
    batch, lines = GameBatch(get_run_game(run_key), 1, peek), [row["moves"].split() for row in rows]
    lengths = [len(line) for line in lines]
    move_count = sum(lengths)
    try:
        output = batch.allocate_output(move_count + 1)
    except MemoryError:
        raise InputError(
            f"{move_count:,} moves do not fit in memory; select fewer games with seeds="
        ) from None
    actions, start = np.empty(move_count, np.int64), 0
    for row, line in zip(rows, lines, strict=True):
        end = start + len(line)  # the next game overwrites the final position at index `end`
        actions[start:end] = _replay_game(batch, row, line, output.slice_rows(start, end + 1))
        start = end
    observations, masks, _ = output.slice_rows(0, move_count)
    masks[np.arange(move_count), actions], masks[:, -1] = True, False
    return Dataset(
        observations=observations,
        masks=masks,
        actions=actions,
        seed=np.repeat([row["seed"] for row in rows], lengths),
        won=np.repeat([row["outcome"] == "won" for row in rows], lengths),
    )


def _load_games(run: Run, seeds: Any) -> tuple[RunKey, list[dict[str, Any]]]:
    """Return the first run key and the rows with moves. All rows must share one game and rule set."""
    requested_seeds, rows = parse_seed_argument(seeds), []
    run_keys: dict[RunKey, None] = {}
    for group, table in iter_unique_rows(
        collect_parts([run], REPLAY_COLUMNS), [*KEY_COLUMNS, "deal", "moves", "length"]
    ):
        table = filter_by_seeds(requested_seeds, table) if requested_seeds else table
        if len(table := table.filter(pc.field("length") > 0)):
            run_keys[group.run_key] = None
            rows += table.to_pylist()
    if not rows:
        raise InputError(
            "run contains no moves" + f" for the seeds {requested_seeds}" * bool(requested_seeds)
        )
    if any(row["moves"] is None for row in rows):
        raise InputError("run was stored with --store outcomes, which keeps no moves")
    first_key, *_ = run_keys
    for run_key in run_keys:
        if run_key[:3] != first_key[:3]:
            raise InputError(
                f"run must have one game and rule set, not {first_key.game_description} "
                f"and {run_key.game_description}"
            )
        if run_key.player == SOLVER or run_key.advantage_description:
            log_warning(f"Note: the moves of {run_key.player_description} may depend on hidden cards.")
    return first_key, rows


def _replay_game(batch: GameBatch, row: dict[str, Any], line: list[str], output: StepOutput) -> Array:
    """Replay `line`, write its `len(line) + 1` positions to `output`, and return the actions."""
    seed, start, after_moves = row["seed"], output.slice_rows(0, 1), output.slice_rows(1, len(line) + 1)
    if row["numbering"] == "standard":
        batch.deal_games(batch.slots, seed, start)
    else:
        position = load_game_from_row(row).position
        if batch.peek and not batch.game.is_fully_known(position):
            raise InputError(f"seed {seed} has cards that were never revealed, but peek=True")
        batch.load_position(0, batch.game.sample(position, Random(0)), start)
    try:
        codes = np.fromiter(map(batch.kernel.encode_move, line), np.int64, len(line))
    except IllegalMoveError as error:
        raise InputError(f"seed {seed}: {error}") from None
    reports = batch.run_command(REPLAY, np.zeros_like(codes), codes, after_moves).reports
    if NO_MOVE in reports["action"] or (reports["ending"][-1] == WON) != (row["outcome"] == "won"):
        raise InputError(f"the moves of seed {seed} do not lead to its outcome; run solve check")
    return reports["action"]
