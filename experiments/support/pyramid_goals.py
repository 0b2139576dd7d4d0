"""Pyramid's reference table of goals, as test cases with expected results."""

from collections.abc import Iterator
from typing import NamedTuple

import click
import pandas as pd

from experiments.support.scripts import ROOT
from solver.core.limits import Limits
from solver.games.pyramid.game import Pyramid
from solver.games.pyramid.search.best import find_best_line

GOALS_PATH = ROOT / "tests" / "games" / "pyramid" / "goals.tsv"
HIGHEST_SCORE = 1290


class GoalResult(NamedTuple):
    best_value: int  # Points or cards, capped at the goal.
    min_move_count: int  # To reach the goal; 0 if it is unreachable.


class GoalCase(NamedTuple):
    kind: str
    seed: int
    option: str
    goal: int | str
    expected: GoalResult


def iter_goal_cases() -> Iterator[GoalCase]:
    """Yield three cases for each deal of the reference table, all with three passes."""
    for row in pd.read_csv(GOALS_PATH, sep="\t").fillna(0).to_dict("records"):
        best, goal = row["best_score"], row["goal_score"]
        for kind, option, value, best_value, move_count_column in (
            ("the best score", "goal-score", HIGHEST_SCORE, best, "moves_to_1290"),
            ("a goal score", "goal-score", goal, min(best, goal), "moves_to_goal_score"),
            ("four cards", "goal-cards", f"4{row['rank']}", row["most_cards"], "moves_to_four_cards"),
        ):
            yield GoalCase(
                kind, row["seed"], option, value, GoalResult(best_value, int(row[move_count_column]))
            )


def solve_goal_case(case: GoalCase) -> GoalResult:
    """Solve `case` within the default limits. A reached goal is verified by the referee."""
    game = Pyramid({"passes": 3, case.option: case.goal})
    deal, limits = game.deal(case.seed), Limits(game.solver.default_budget)
    result = game.solver.solve(deal, {"search": "auto", "shortest": True}, limits)
    referee = game.referee(deal).replay(result.moves)
    if referee.goal and referee.won:
        return GoalResult(referee.goal.amount, len(result.moves))
    best = find_best_line(deal, game.rules, limits)
    if result.outcome != "unwinnable" or not best.is_proved:
        raise click.ClickException(f"seed {case.seed}: {case.kind} was undecided within the default limits")
    return GoalResult(best.value, 0)
