"""Measure the fraction of three-pass Pyramid deals that allow each score, with every card known."""

import click
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from experiments.support.doc_values import DocValues, format_rate, read_rows
from experiments.support.harness import Harness, experiment_command
from experiments.support.pyramid_goals import HIGHEST_SCORE
from solver.analysis.plots import SOLVER_STYLE
from solver.analysis.rates import rate_of
from solver.core.formatting import format_percent
from solver.core.limits import Limits
from solver.games.pyramid.game import Pyramid
from solver.games.pyramid.rules.goals import REMOVAL_POINTS
from solver.games.pyramid.search.best import find_best_line

DEAL_COUNT = 10_000
QUOTED_SCORES = (300, HIGHEST_SCORE)


@experiment_command
def main(harness: Harness) -> None:
    game = Pyramid({"passes": 3})
    best_scores = [_compute_best_score(game, seed) for seed in range(20 if harness.quick else DEAL_COUNT)]
    table_rows = []
    for score in range(0, HIGHEST_SCORE + 1, REMOVAL_POINTS):
        reachable_count = sum(best_score >= score for best_score in best_scores)
        table_rows.append(
            (score, len(best_scores), reachable_count, *rate_of(reachable_count, len(best_scores)))
        )
    table = pd.DataFrame(table_rows, columns=["score", "deals", "allowing", "rate", "low", "high"])
    harness.save_table("pyramid_scores", table, seeds=f"0-{len(best_scores) - 1}")
    harness.save_figure("pyramid_scores", _plot_scores(table))


def iter_doc_values() -> DocValues:
    yield from (
        (str(row.score), format_rate(row))
        for row in read_rows("pyramid_scores")
        if row.score in QUOTED_SCORES
    )


def _compute_best_score(game: Pyramid, seed: int) -> int:
    best = find_best_line(game.deal(seed), game.rules, Limits(game.solver.default_budget))
    if not best.is_proved:
        raise click.ClickException(f"seed {seed}: the highest score was not proved")
    return best.value


def _plot_scores(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes, color = figure.subplots(), SOLVER_STYLE["color"]
    axes.step(table["score"], table["rate"], color=color, linewidth=1.2, label="with every card known")
    band = table["score"], table["low"], table["high"]
    axes.fill_between(*band, step="pre", color=color, alpha=0.25, linewidth=0, label="95% interval")
    annotation = f"{format_percent(table['rate'].iloc[-1])} allow the highest score, {HIGHEST_SCORE:,}"
    axes.annotate(annotation, (HIGHEST_SCORE, table["low"].iloc[-1] - 0.02), ha="right", va="top")
    axes.set(xlim=(0, HIGHEST_SCORE + 10), ylim=(0, 1.02), xlabel="score", ylabel="deals that allow so much")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_title(f"Pyramid with three passes: the scores of {table['deals'].iloc[0]:,} deals", loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.92")
    axes.legend(loc="lower left", frameon=False)
    return figure
