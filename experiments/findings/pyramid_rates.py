"""Measure the fraction of winnable Pyramid deals under each rule set, and the players' win rates."""

import pandas as pd

import solver
from experiments.support.doc_values import DocValues, format_flags, format_rate, format_table, read_rows
from experiments.support.harness import Harness, experiment_command, only_option
from solver.core.formatting import format_percent
from solver.core.options import parse_options

# (deal count, published rate) by rule set. The published rate for three passes is from
# github.com/mchung94/pyramid-solver, and the others from solitairewinrates.com/Pyramid.html.
SOLVER_CASES = {
    "standard": (20_000, 0.0902),
    "overlap": (20_000, 0.2277),
    "clear=all": (20_000, 0.0680),
    "clear=all overlap": (20_000, 0.1592),
    "waste-only": (10_000, None),
    "drawing=when-stuck": (10_000, None),
    "passes=2": (10_000, None),
    "passes=3": (10_000, 998 / 1500),
    "passes=unlimited": (100_000, 0.6687),
    "overlap passes=unlimited": (100_000, 0.8315),
    "faces=ten": (10_000, None),
    "drawing=when-stuck faces=ten": (10_000, None),
    "faces=ten passes=unlimited": (100_000, None),
}
PLAYERS = ("expert", "greedy", "random")
PLAYER_DEAL_COUNT, PLAYER_RULES = 10_000, ("standard", "passes=3")
# For the default rules. The expert would take three CPU hours.
LARGE_DEAL_COUNT, LARGE_RUN_PLAYERS = 1_000_000, ("solver", "greedy", "random")


@experiment_command
@only_option
def main(harness: Harness) -> None:
    deal_counts = {(rules, "solver"): deal_count for rules, (deal_count, _) in SOLVER_CASES.items()}
    deal_counts |= {(rules, player): PLAYER_DEAL_COUNT for rules in PLAYER_RULES for player in PLAYERS}
    deal_counts |= {("standard", player): LARGE_DEAL_COUNT for player in LARGE_RUN_PLAYERS}
    runs = [
        harness.solve_cached("pyramid", deal_count, player=player, **parse_options(rules))
        for (rules, player), deal_count in deal_counts.items()
        if harness.is_selected(rules=rules, player=player)
    ]
    rates = solver.report(*runs)
    rates["published"] = (
        rates["rules"].map(lambda rules: SOLVER_CASES[rules][1]).where(rates["player"] == "solver")
    )
    harness.save_table("pyramid_rates", rates, seeds="from 0; see the column deals")


def iter_doc_values() -> DocValues:
    rows_by_case = {(row.rules, row.player): row for row in read_rows("pyramid_rates")}
    winnable = [row for row in rows_by_case.values() if row.player == "solver" and row.won]
    table_rows = (
        (
            format_flags(row.rules),
            format_rate(row),
            "" if pd.isna(row.published) else format_percent(row.published),
        )
        for row in winnable
    )
    yield "table", format_table("rules, can be won, published", table_rows)
    player_rows = (
        (f"`{player}`", *(format_rate(rows_by_case[rules, player]) for rules in PLAYER_RULES))
        for player in PLAYERS
    )
    yield "players", format_table("player, one pass, three passes", player_rows)
    yield "winnable", format_percent(rows_by_case["standard", "solver"].rate)
    default_row = rows_by_case["standard", "solver"]
    standard_error = (default_row.rate * (1 - default_row.rate) / default_row.deals) ** 0.5
    yield "gap", f"{(default_row.rate - default_row.published) / standard_error:.0f}"
    yield "wins", f"{default_row.won:,}"
    yield "expert", format_percent(rows_by_case["standard", "expert"].rate)
