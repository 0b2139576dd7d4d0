"""Measure winnability and the expert's rate by the number of columns, with the cards face down and up."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from experiments.support.doc_values import DocValues, format_rate, read_rows
from experiments.support.harness import Harness, build_rates_table, experiment_command
from solver.analysis.plots import PLAYER_STYLE, SOLVER_STYLE, add_legend

COLUMN_COUNTS, QUICK_COLUMN_COUNTS = range(3, 11), (8,)
CARDS_PER_COLUMN = 3  # With one pack, so that seven columns are Will o' the Wisp.
SOLVER_DEAL_COUNT, EXPERT_DEAL_COUNT = 100, 200
BUDGET = 200_000


@experiment_command
def main(harness: Harness) -> None:
    runs = []
    for column_count in QUICK_COLUMN_COUNTS if harness.quick else COLUMN_COUNTS:
        for is_face_up in (False, True):
            rules = {"layout": f"{column_count}x{CARDS_PER_COLUMN}", "packs": 1, "face_up": is_face_up}
            runs.append(harness.solve_cached("spider", SOLVER_DEAL_COUNT, budget=BUDGET, **rules))
            runs.append(harness.solve_cached("spider", EXPERT_DEAL_COUNT, player="expert", **rules))
    rates = build_rates_table(runs)
    harness.save_table("spider_layouts", rates, seeds="from 0; see the column deals")
    harness.save_figure("spider_layouts", _plot_rates(rates))


def iter_doc_values() -> DocValues:
    rows = {(row.layout, row.face_up, row.player): row for row in read_rows("spider_layouts")}
    yield "wisp_expert", format_rate(rows["7x3", False, "expert"])
    yield "wisp_face_up", format_rate(rows["7x3", True, "expert"])


def _plot_rates(rates: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(9, 5), layout="constrained")
    axes = figure.subplots()
    series: Any = rates.groupby(["player", "face_up"], sort=False)
    for index, ((player, is_face_up), rows) in enumerate(series):
        style = SOLVER_STYLE if player == "solver" else PLAYER_STYLE
        subject = "can be won, with every card known" if player == "solver" else "won by the expert"
        offset = 0.06 * (index - 1.5)  # So that the intervals do not overlap.
        axes.errorbar(
            rows["layout"].str.partition("x")[0].astype(int) + offset,
            rows["rate"],
            [rows["rate"] - rows["low"], rows["high"] - rows["rate"]],
            color=style["color"],
            marker=style["marker"],
            markerfacecolor="white" if is_face_up else style["color"],
            linestyle="--" if is_face_up else "-",
            elinewidth=1,
            label=f"{subject}; columns face {'up' if is_face_up else 'down'}",
        )
    axes.set(xlabel="Columns", ylabel="Share of deals, with its 95% interval")
    title = f"One pack of four suits, {CARDS_PER_COLUMN} cards in each column"
    axes.set_title(f"{title}\nDeals that the solver left unknown extend its intervals upwards", loc="left")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(color="0.9")
    axes.spines[["top", "right"]].set_visible(False)
    add_legend(figure)
    return figure
