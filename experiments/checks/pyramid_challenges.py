"""Measure how often Pyramid's expert reaches a daily challenge's goal that the solver can reach.

All games have three passes. Eight aces need two boards, so that case checks whether a hint's line clears
every clearable board.
"""

from typing import Any

import pandas as pd

import solver
from experiments.support.doc_values import DocValues, read_rows
from experiments.support.harness import Harness, experiment_command
from solver.core.options import parse_options

GOALS = ("goal-cards=4A", "goal-score=1200")
DEAL_COUNT, BOARD_COUNT = 1000, 200


@experiment_command
def main(harness: Harness) -> None:
    table_rows = []
    for goal in GOALS:
        options: dict[str, Any] = {"passes": 3, **parse_options(goal)}
        runs = (
            harness.solve_cached("pyramid", 10 if harness.quick else DEAL_COUNT, player=name, **options)
            for name in ("solver", "expert")
        )
        solved, played = (run["outcome"] for run in runs)
        counts = {"winnable": (solved != "unwinnable").sum(), "won": (played == "won").sum()}
        table_rows.append({"rules": goal, "deals": len(solved), **counts})
    boards = harness.solve_cached("pyramid", 4 if harness.quick else BOARD_COUNT, passes=3)
    clearable = boards["seed"][boards["outcome"] == "won"].tolist()
    counts = {"winnable": len(clearable), "won": sum(map(_is_cleared_by_hint, clearable))}
    table_rows.append({"rules": "goal-cards=8A", "deals": len(boards), **counts})
    harness.save_table("pyramid_challenges", pd.DataFrame(table_rows), seeds="from 0; see the column deals")


def iter_doc_values() -> DocValues:
    aces, score, eight_aces = read_rows("pyramid_challenges")
    for name, row in (("aces", aces), ("score", score)):
        yield name, f"{row.won / row.winnable:.1%} ({row.won} of {row.winnable})"
    yield "cleared", f"{eight_aces.won} of {eight_aces.winnable}"


def _is_cleared_by_hint(seed: int) -> bool:
    """Return whether the hint's plan for the goal of eight aces clears the deal `seed`."""
    board = solver.Board("pyramid", seed=seed, passes=3)
    hint = solver.Board("pyramid", seed=seed, passes=3, goal_cards="8A").hint()
    return board.game.referee(board.true_start).replay(hint.data["plan"]["moves"]).won
