"""Compare the expert with a custom player that follows the first of `expert_lines`: moves and CPU time."""

import time
from collections import deque
from random import Random
from typing import Any

import pandas as pd

import solver
from experiments.support.doc_values import DocValues, read_table
from experiments.support.harness import Harness, experiment_command
from solver.batch.chunk_execution import CancellationToken, Chunk, run_chunk
from solver.batch.settings import RunSettings, create_settings
from solver.core.options import parse_options
from solver.games import get_game_class

# The number of deals by (game, rules).
CASES = {
    ("spider", "suits=4"): 40,
    ("pyramid", "passes=1"): 200,
    ("spider", "suits=1"): 20,
    ("spiderette", "suits=4"): 100,
    ("pyramid", "passes=3"): 200,
}


class Follower(solver.Player):
    def __init__(self, game: Any, random: Random) -> None:
        super().__init__(game, random)
        self.pending_moves = deque[str]()

    def choose(self, view: Any, moves: list[str]) -> str | None:
        if not self.pending_moves and (lines := self.expert_lines(view)):
            self.pending_moves += lines[0].moves
        return self.pending_moves.popleft() if self.pending_moves else None


@experiment_command
def main(harness: Harness) -> None:
    table_rows = []
    for (name, rules), deal_count in [*CASES.items()][:2] if harness.quick else CASES.items():
        game, deal_count = (
            get_game_class(name)(parse_options(rules)),
            deal_count // (10 if harness.quick else 1),
        )
        players = create_settings(game, player=Follower), create_settings(game, player="expert")
        players[1].warm_up()
        for seed in range(10**9, 10**9 + 2):  # Load the remaining kernels.
            _measure_game(players[0], seed)
        games = pd.DataFrame(
            [
                (*_measure_game(players[0], seed), *_measure_game(players[1], seed))
                for seed in range(deal_count)
            ],
            columns=["moves", "ms", "other_moves", "other_ms"],
        )
        ms, other_ms = games["ms"].mean(), games["other_ms"].mean()
        same_count = (games["moves"] == games["other_moves"]).sum()
        case = {"game": name, "rules": rules, "count": deal_count, "same_moves": same_count}
        table_rows.append({**case, "ms": ms, "other_ms": other_ms, "time_ratio": ms / other_ms})
    harness.save_table("expert_lines_speed", pd.DataFrame(table_rows), seeds="from 0; see the column count")


def iter_doc_values() -> DocValues:
    table = read_table("expert_lines_speed")
    yield "same", f"{table['same_moves'].sum()} of {table['count'].sum()}"
    yield "ratios", f"{table['time_ratio'].min():.1f} to {table['time_ratio'].max():.1f}"


def _measure_game(settings: RunSettings, seed: int) -> tuple[str | None, float]:
    """Play `seed` as a run does, and return the moves and the CPU time in milliseconds."""
    start_time = time.process_time()
    (row,) = run_chunk(settings, Chunk([seed]), CancellationToken()).rows
    return row.moves, 1000 * (time.process_time() - start_time)
