"""Validate the grades by each grade's win rate in games that are not part of the grading panel."""

from itertools import groupby
from typing import Any

import click
import pandas as pd

import solver
from experiments.support.doc_values import DocValues, format_flags, format_table, read_rows
from experiments.support.harness import QUICK_DEAL_COUNT, Harness, experiment_command, only_option
from experiments.training.tuning import FIRST_TUNING_SEED
from solver.analysis.rates import rate_of
from solver.core.grades import GRADES
from solver.core.options import parse_options
from solver.games import get_game_class

BUDGET = 100_000  # The few deals that need more would dominate the running time.

# (game, rules, validation player, validation deal count, deal count for --fit)
CASES: list[tuple[str, dict[str, Any], str, int, int]] = [
    ("spider", {"suits": 4}, "tips", 3000, 500),
    ("spider", {"suits": 2}, "tips", 200, 100),
    ("spider", {"suits": 1}, "tips", 200, 100),
    ("spiderette", {"suits": 4}, "tips", 300, 150),
    ("spiderette", {"suits": 2}, "tips", 300, 150),
    ("spiderette", {"suits": 1}, "tips", 300, 150),
    ("pyramid", {"passes": 1}, "expert", 2000, 2000),
    ("pyramid", {"passes": 2}, "expert", 200, 300),
    ("pyramid", {"passes": 3}, "random", 600, 400),
    ("will-o-the-wisp", {"suits": 4}, "tips", 300, 150),
    ("will-o-the-wisp", {"suits": 2}, "tips", 300, 150),
    ("will-o-the-wisp", {"suits": 1}, "tips", 300, 150),
]


@experiment_command
@only_option
@click.option("--fit", is_flag=True, help="Print difficulty quantiles on tuning seeds, to choose thresholds.")
def main(harness: Harness, fit: bool) -> None:
    table_rows = []
    for game, rules, player, check_count, fit_count in CASES[:9:4] if harness.quick else CASES:
        case = {"game": game, "rules": " ".join(f"{name}={value}" for name, value in rules.items())}
        if not harness.is_selected(**case, player=player):
            continue
        first_seed, deal_count = (FIRST_TUNING_SEED, fit_count) if fit else (0, check_count)
        seeds = range(first_seed, first_seed + (QUICK_DEAL_COUNT if harness.quick else deal_count))
        shared_options = {**rules, "jobs": harness.jobs}
        deals = solver.grade(
            game, seeds, budget=BUDGET, out=harness.cache_directory / "grades", **shared_options
        )
        played = solver.solve(game, deals["seed"], player=player, store="outcomes", **shared_options)
        deals["won"] = played["outcome"] == "won"
        if fit:
            quantiles = deals["difficulty"].quantile([0, 0.1, 0.2, 0.3, 0.5, 0.75, 0.9, 1])
            rates = deals.groupby("grade")["won"].agg(deals="size", rate="mean")
            click.echo(f"{game} {rules}\n{quantiles.to_frame().T.to_string()}\n{rates.T.to_string()}\n")
            continue
        for grade in GRADES:
            if len(won := deals["won"][deals["grade"] == grade]):
                rate, low, high = rate_of(int(won.sum()), len(won))
                counts = {"seeds": len(seeds), "grade": grade, "deals": len(won), "won": won.sum()}
                table_rows.append(
                    {**case, "player": player, **counts, "rate": rate, "low": low, "high": high}
                )
    if not fit:
        harness.save_table("grade_checks", pd.DataFrame(table_rows), seeds="from 0; see the column seeds")


def iter_doc_values() -> DocValues:
    table_rows, limits = [], []
    for (game, rules, player), grades in groupby(
        read_rows("grade_checks"), lambda row: (row.game, row.rules, row.player)
    ):
        name = f"{game} {format_flags(rules)}"
        table_rows.append(
            (
                name,
                f"`{player}`",
                *(f"{row.rate:.0%} ({100 * row.low:.0f}–{100 * row.high:.0f})" for row in grades),
            )
        )
        scale = get_game_class(game)(parse_options(rules)).require_expert("grading").difficulty_scale
        limits.append((name, *(scale.thresholds or ())))
    yield "table", format_table("game, player, easy, medium, hard", table_rows)
    yield "limits", format_table("game, easy up to, medium up to", limits)
