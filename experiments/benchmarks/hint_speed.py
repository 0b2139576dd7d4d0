"""Measure the CPU time of a default hint, excluding compilation, at random positions of played games."""

import time
from itertools import cycle
from random import Random
from typing import Any

import numpy as np
import pandas as pd

import solver
from experiments.support.doc_values import DocValues, format_flags, format_table, read_table
from experiments.support.harness import Harness, experiment_command
from solver.core.options import parse_options

# The number of positions by (game, rules).
CASES = {
    ("spider", "suits=4"): 60,
    ("spider", "suits=2"): 20,
    ("spider", "suits=1"): 20,
    ("pyramid", "passes=1"): 20,
    ("pyramid", "passes=3"): 20,
    ("pyramid", "passes=3 goal-cards=4A"): 20,
}
PEEK_BY_KIND = {"hidden cards": False, "every card known": True}
PLAYERS = {"spider": ("expert", "tips", "greedy"), "pyramid": ("expert", "greedy")}


@experiment_command
def main(harness: Harness) -> None:
    table_rows = []
    for (game, rules), position_count in [*CASES.items()][::4] if harness.quick else CASES.items():
        seeds = range(2 if harness.quick else position_count)
        boards = [_create_position(game, rules, *pair) for pair in zip(seeds, cycle(PLAYERS[game]))]
        for kind, peek in PEEK_BY_KIND.items():
            times = np.array([_measure_hint_seconds(board, peek) for board in boards])
            case = {"game": game, "rules": rules, "kind": kind, "count": len(times)}
            statistics = {"median_seconds": np.median(times), "most_seconds": times.max()}
            table_rows.append({**case, "in_a_second": (times < 1).sum(), **statistics})
    harness.save_table("hint_speed", pd.DataFrame(table_rows), seeds="from 0; see the column count")


def iter_doc_values() -> DocValues:
    table = read_table("hint_speed")
    for kind, group in table.groupby("kind"):
        yield str(kind).split()[0], f"{group['in_a_second'].sum()} of {group['count'].sum()}"
    yield "longest", f"{table['most_seconds'].max():.0f} s"
    table_rows = (
        (f"{game} {format_flags(str(rules))}", *(f"{seconds:.2f} s" for seconds in group["median_seconds"]))
        for (game, rules), group in table.groupby(["game", "rules"], sort=False)
    )
    yield "medians", format_table(", ".join(["game", *PEEK_BY_KIND]), table_rows)


def _create_position(game: str, rules: str, seed: int, player: str) -> solver.Board:
    """Return the board at a random ply of `player`'s game."""
    options: dict[str, Any] = parse_options(rules)
    board = solver.replay(solver.solve(game, seed, player=player, jobs=1, **options))
    return solver.Board.from_position(
        board.game, board.true_start, board.moves[: Random(seed).randint(0, len(board.moves))]
    )


def _measure_hint_seconds(board: solver.Board, peek: bool) -> float:
    """Return a hint's CPU seconds. A slow hint is repeated, since it may have compiled a kernel."""
    for _ in range(2):
        start_time = time.process_time()
        str(board.hint(peek=peek))
        if (seconds := time.process_time() - start_time) < 1:
            break
    return seconds
