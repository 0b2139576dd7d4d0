"""Measure at which stage each player loses four-suit games, by visible cards and with every card known."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from experiments.support.doc_values import DocValues, format_table, read_table
from experiments.support.harness import Harness, experiment_command
from experiments.support.reviews import GAME_COUNT, PLAYERS, STOCK_ROW_COUNT, review_games
from solver.analysis.plots import PLAYER_STYLE, SOLVER_STYLE

CAUSES = {"mistakes": ("by mistakes", PLAYER_STYLE["color"]), "luck": ("by luck", "#56B4E9")}
VERDICTS = {
    "winnable": ("the solver still wins", SOLVER_STYLE["color"]),
    "unknown": ("not known", "0.85"),
    "unwinnable": ("proved lost", "0.3"),
}


@experiment_command
def main(harness: Harness) -> None:
    games = {player: review_games(harness, player, range(GAME_COUNT)) for player in PLAYERS}
    table = pd.DataFrame([row for player in PLAYERS for row in iter_stage_rows(player, games[player])])
    harness.save_table("spider_losses", table, seeds=f"0-{len(games[PLAYERS[0]]) - 1}")
    harness.save_figure("spider_losses", _plot_losses(table))


def iter_doc_values() -> DocValues:
    table_rows = []
    for player, stages in read_table("spider_losses").groupby("player", sort=False):
        causes = (f"{100 * stages[cause].sum():+z.0f}" for cause in CAUSES)
        winnable = (f"{fraction:.0%}" for fraction in (stages["winnable"] / stages["lost"]).tail(2))
        table_rows.append((f"`{player}`", *causes, *winnable))
    yield "table", format_table("player, mistakes, luck, winnable after row 4, after row 5", table_rows)


def iter_stage_rows(player: str, games: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Yield a table row per stage of the lost `games`, with the count of each verdict at its start.

    `mistakes` and `luck` are mean changes in win probability, so a loss to mistakes is negative.
    """
    lost = games[~games["won"]]
    if lost.empty:
        return
    for stage in range(STOCK_ROW_COUNT + 1):
        # A game that ended in an earlier stage is judged by its final position.
        start_plies = [
            [0, *dealt_by][stage] if stage <= len(dealt_by) else length
            for dealt_by, length in zip(lost["dealt_by"], lost["length"], strict=True)
        ]
        winnable = int((lost["last_winnable"].astype(float) >= start_plies).sum())
        unwinnable = int((lost["first_unwinnable"].astype(float) <= start_plies).sum())
        yield {
            "player": player,
            "rows_dealt": stage,
            "lost": len(lost),
            "mistakes": -np.mean([stage_sums[stage] for stage_sums in lost["mistakes"]]),
            "luck": np.mean([stage_sums[stage] for stage_sums in lost["luck"]]),
            "winnable": winnable,
            "unknown": len(lost) - winnable - unwinnable,
            "unwinnable": unwinnable,
        }


def _plot_losses(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(11, 6), layout="constrained")
    cause_row, verdict_row = figure.subplots(2, table["player"].nunique(), sharey="row", squeeze=False)
    for (player, stages), cause_axes, verdict_axes in zip(
        table.groupby("player", sort=False), cause_row, verdict_row, strict=True
    ):
        cause_axes.set_title(f"{player}: {stages['lost'].iloc[0]} lost games", loc="left")
        _draw_causes(cause_axes, stages)
        _draw_verdicts(verdict_axes, stages)
    cause_row[0].set_ylabel("By what the player saw:\nchange in the chance, in points")
    verdict_row[0].set_ylabel("With every card known:\ngames as the stage begins")
    for axes in figure.axes:
        axes.set(xticks=range(STOCK_ROW_COUNT + 1), xlabel="Stage: rows dealt so far")
        axes.spines[["top", "right"]].set_visible(False)
    for row in (cause_row, verdict_row):
        row[-1].legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, reverse=row is verdict_row)
    return figure


def _draw_causes(axes: Axes, stages: pd.DataFrame) -> None:
    """Draw a bar per stage for each of `CAUSES`, in percentage points of win probability."""
    for offset, (name, (label, color)) in zip((-0.2, 0.2), CAUSES.items(), strict=True):
        axes.bar(stages["rows_dealt"] + offset, 100 * stages[name], 0.4, color=color, label=label)
    axes.axhline(0, color="0.35", linewidth=1)


def _draw_verdicts(axes: Axes, stages: pd.DataFrame) -> None:
    """Draw stacked bars of the fraction of lost games with each of `VERDICTS`, by stage."""
    bottom = np.zeros(len(stages))
    for name, (label, color) in VERDICTS.items():
        fractions = (stages[name] / stages["lost"]).to_numpy()
        axes.bar(stages["rows_dealt"], fractions, bottom=bottom, color=color, label=label)
        bottom += fractions
    axes.yaxis.set_major_formatter(PercentFormatter(1))
