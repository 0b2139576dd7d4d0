"""Evaluation of a trained policy, producing result rows that every command accepts."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from solver.batch.interrupt import attach_rows_on_interrupt, defer_interrupts
from solver.batch.job import parse_output_path
from solver.batch.replay_check import require_same_games, sample_stored_games
from solver.core.errors import InputError
from solver.core.formatting import format_count
from solver.core.game import Game
from solver.core.jit.episodes import CAPPED, FIRST_RANDOM_SEED, IDLE, PLAYING, RESIGNED, STEP, STUCK, WON
from solver.core.jit.records import Array
from solver.core.log import log_warning
from solver.core.options import Option, normalize_keywords, serialize_options
from solver.core.results import Reason, SearchResult
from solver.core.source_hash import hash_sources
from solver.core.verification import verify_result
from solver.core.version import VERSION
from solver.envs.game_batch import GameBatch, StepOutput, parse_actions
from solver.games import get_game_class
from solver.storage.aggregation import collect_groups, find_group_keys
from solver.storage.deals import parse_seed_argument, validate_deal_selection
from solver.storage.parquet_io import is_readable, rows_to_table
from solver.storage.reader import array_to_seeds, filter_by_seeds, iter_parts, tables_to_frame
from solver.storage.rows import MAX_STORED_SEED, ResultRow
from solver.storage.run_key import AGENT_PREFIX, PEEK, RunKey
from solver.storage.run_paths import is_sweep_directory, list_parts
from solver.storage.seed_request import SeedRequest
from solver.storage.seeds import Seeds
from solver.storage.writer import open_run

Policy = Callable[[Array, Array], Any]

_BATCH_SIZE = Option(
    "batch_size", "The most games in one call of the policy.", 0, int_range=range(1, 10**5 + 1)
)
_ROUND_SIZE = 2048  # games played in lockstep between saves, unless `batch_size` is larger
# Two policies that differ in one game of 20 agree on all of these deals with probability 0.0014.
_PROBE_SEEDS = range(FIRST_RANDOM_SEED, FIRST_RANDOM_SEED + 128)
_REASONS: dict[int, Reason] = {STUCK: "stuck", RESIGNED: "resigned", IDLE: "move cap", CAPPED: "move cap"}


def evaluate(
    policy: Policy,
    game: str,
    seeds: int | str | Iterable[int],
    *,
    name: str = "policy",
    version: str | int | None = None,
    out: str | os.PathLike[str] | None = None,
    numbering: str = "standard",
    peek: bool = False,
    batch_size: int = _ROUND_SIZE,
    **rules: Any,
) -> pd.DataFrame:
    """Play the deals of `seeds` with `policy(observations, masks) -> actions`; return one row per deal.

    The referee verifies each game. The player name is `agent:NAME`, and `out` is a run to create or resume.
    `version` declares which rows belong to one policy. Without it, the version is a hash of the policy's
    games on fixed probe deals, and a run is resumed only if the policy reproduces the stored games.
    `batch_size` is the maximum number of games per call of `policy`.

    On Ctrl-C, the finished games are saved to `out` and attached to the `KeyboardInterrupt` as `rows`.
    """
    if not callable(policy):
        raise InputError(f"policy must be a function of observations and masks, not {type(policy).__name__}")
    if not isinstance(out, str | os.PathLike | None):
        raise InputError(f"out must be a path, not {type(out).__name__}")
    game_instance = get_game_class(game)(normalize_keywords(rules))
    if (requested_seeds := parse_seed_argument(seeds)) is None:
        raise InputError("seeds is None; expected the deals to play, such as range(2000)")
    validate_deal_selection(game_instance, requested_seeds, numbering, has_typed_deals=False)
    requested_seeds.require_within(range(MAX_STORED_SEED + 1), "the seeds of a run")
    player, options = (
        AGENT_PREFIX + _parse_identifier("name", name),
        serialize_options([PEEK], {PEEK.name: PEEK.parse_value(peek)}),
    )
    run_key = RunKey(
        game_instance.name, game_instance.suits, game_instance.serialized_rules, numbering, player, options
    )
    evaluator = _Evaluator(
        policy, game_instance, run_key, peek, cast(int, _BATCH_SIZE.parse_value(batch_size))
    )
    declared_version = None if version is None else _parse_identifier("version", version)
    if (run := parse_output_path(out)) and is_sweep_directory(run):
        run /= run_key.format_file_name(declared_version)

    tables: list[pa.Table] = []
    with attach_rows_on_interrupt(partial(_build_frame, tables)):
        policy_version = declared_version or (run and _read_version(run)) or evaluator.compute_fingerprint()
        row_version = f"{VERSION}+{policy_version}"
        request = SeedRequest.from_seeds(requested_seeds)
        with open_run(run, run_key, row_version, request) if run else nullcontext() as writer:

            def save_rows(rows: list[ResultRow]) -> None:
                rows = [row._replace(version=row_version) for row in rows]
                tables.append(rows_to_table(rows))
                if writer:
                    writer.add_rows(rows)
                    writer.flush()

            stored_seeds = Seeds()
            if run:
                tables += [filter_by_seeds(requested_seeds, part) for part in iter_parts(run)]
                stored_seeds = array_to_seeds(
                    np.concatenate([part["seed"] for part in iter_parts(run, ["seed"])])
                )
                if not declared_version:
                    _verify_stored_games(evaluator, run, stored_seeds, policy_version)
            try:
                evaluator.play_deals(requested_seeds - stored_seeds, save_rows)
            except KeyboardInterrupt:
                log_warning(
                    "Interrupted. The finished games are kept, but short games finish first, so evaluate "
                    "the remaining seeds before you compute a win rate."
                )
                raise
        frame = _build_frame(tables)
    if resigned_count := int((frame["reason"] == "resigned").sum()):
        log_warning(
            f"Note: in {format_count(resigned_count, 'game')}, {player} chose an action outside the mask, "
            "which resigns."
        )
    return frame


class _Evaluator(NamedTuple):
    """A policy with the game and settings to evaluate it under."""

    policy: Policy
    game: Game[Any]
    run_key: RunKey
    peek: bool
    batch_size: int

    def compute_fingerprint(self) -> str:
        """Hash the policy's games on the probe deals, since its weights cannot be inspected."""
        games = GameBatch(self.game, len(_PROBE_SEEDS), self.peek)
        self._play_to_end(games, games.deal_games(games.slots, _PROBE_SEEDS))
        transcript = "\n".join(" ".join(games.get_played_moves(slot)) for slot in range(len(_PROBE_SEEDS)))
        return hash_sources(transcript.encode(), length=8)

    def play_deals(self, seeds: Seeds, on_rows: Callable[[list[ResultRow]], None]) -> None:
        """Play `seeds` in rounds, and pass each round's refereed rows, with no version, to `on_rows`.

        On Ctrl-C, `on_rows` first gets the games of the current round that had finished.
        """
        round_size = max(_ROUND_SIZE, self.batch_size)
        games = GameBatch(self.game, min(seeds.count, round_size), self.peek)
        for round_seeds in batched(seeds, round_size, strict=False):
            self._play_round(games, round_seeds, on_rows)

    def _play_round(
        self, games: GameBatch, seeds: Iterable[int], on_rows: Callable[[list[ResultRow]], None]
    ) -> None:
        """Play the deals of `seeds` in lockstep, and pass their rows to `on_rows`."""
        start_time = time.process_time()
        deals = {seed: self.game.deal(seed, self.run_key.numbering) for seed in seeds}
        output = games.allocate_output(len(deals))
        for slot, deal in enumerate(deals.values()):
            games.load_position(slot, deal, output.slice_rows(slot, slot + 1))

        @defer_interrupts()
        def emit_rows() -> None:
            rows = self._referee_finished_games(games, deals)
            seconds = (time.process_time() - start_time) / len(deals)
            on_rows([row._replace(seconds=seconds) for row in rows])

        try:
            self._play_to_end(games, output)
        except KeyboardInterrupt:
            emit_rows()
            raise
        emit_rows()

    def _play_to_end(self, games: GameBatch, output: StepOutput) -> None:
        """Step the games in `output` until all have ended. The policy gets only the unfinished ones."""
        slots = games.slots[: len(output.reports)]
        while len(slots):
            batches = (
                output.slice_rows(start, start + self.batch_size)
                for start in range(0, len(slots), self.batch_size)
            )
            actions = [parse_actions(self.policy(*batch[:2]), len(batch.masks)) for batch in batches]
            output = games.run_command(STEP, slots, np.concatenate(actions))
            if not (is_playing := output.reports["ending"] == PLAYING).all():
                slots, output = slots[is_playing], StepOutput(*(array[is_playing] for array in output))

    def _referee_finished_games(self, games: GameBatch, deals: dict[int, Any]) -> list[ResultRow]:
        """Return a row for each finished game. `deals` maps seeds to deals, in the order of their slots."""
        rows = []
        for slot, (seed, deal) in enumerate(deals.items()):
            if (status := games.get_status(slot)) != PLAYING:
                moves, referee = games.get_played_moves(slot), self.game.referee(deal)
                result = SearchResult(
                    "won" if status == WON else "lost", moves, len(moves), _REASONS.get(status)
                )
                result = verify_result(result, referee)
                rows.append(
                    ResultRow.from_result(
                        self.run_key, seed, self.game.write(deal), result, referee, None, 0, ""
                    )
                )
        return rows


def _parse_identifier(parameter: str, value: object) -> str:
    """Return `value` as text that is safe in a file name. `parameter` names it in the error."""
    if not isinstance(value, str | int | float) or not re.fullmatch(r"\w[\w.-]{0,59}", str(value)):
        raise InputError(
            f"{parameter} must be 1 to 60 letters, digits, _, . or -, with no leading . or -, "
            f"not {value!r:.80}"
        )
    return str(value)


def _build_frame(tables: list[pa.Table]) -> pd.DataFrame:
    """Join `tables`, which may be empty, into one DataFrame sorted by seed."""
    return tables_to_frame(collect_groups(tables, ResultRow._fields).values() or [rows_to_table([])])


def _read_version(run: Path) -> str:
    """Return the policy's version in `run`, or "" if the run has no readable row."""
    return next(
        (group.version for part in list_parts(run) if is_readable(part) for group in find_group_keys(part)),
        "",
    )


def _verify_stored_games(evaluator: _Evaluator, run: Path, seeds: Seeds, version: str) -> None:
    """Replay the games of `seeds` in `run`, and raise `PlayerChangedError` if one differs."""
    stored_games = sample_stored_games(run, count=sys.maxsize)
    advice = f'Give another out; or, if it is the same policy and chooses at random, version="{version}".'
    evaluator.play_deals(seeds, partial(require_same_games, run, stored_games, advice=advice))
