"""Measure the Spider win rates of the solver and each player, with four, two and one suits."""

from experiments.support.doc_values import DocValues, format_rate, format_table, format_verdicts, read_rows
from experiments.support.harness import Harness, build_rates_table, experiment_command, only_option
from solver.core.formatting import format_percent

SUITS = (4, 2, 1)
PLAYERS = ("expert", "tips", "greedy", "random")
SOLVER_DEAL_COUNT, PLAYER_DEAL_COUNT = 100_000, 10_000
SLOW_PLAYER_DEAL_COUNT = 1000  # For the expert with fewer suits, which searches deeper.
TIPS_EFFORTS = (3, 1)  # In addition to the default, so that the win rates bracket 8%.


@experiment_command
@only_option
def main(harness: Harness) -> None:
    efforts = TIPS_EFFORTS if harness.is_selected(suits=4, player="tips") else ()
    runs = [
        harness.solve_cached("spider", PLAYER_DEAL_COUNT, player="tips", effort=effort) for effort in efforts
    ]
    for suits in SUITS:
        if harness.is_selected(suits=suits, player="solver"):
            runs.append(harness.solve_cached("spider", SOLVER_DEAL_COUNT, suits=suits))
        for player in PLAYERS:
            deal_count = SLOW_PLAYER_DEAL_COUNT if player == "expert" and suits < 4 else PLAYER_DEAL_COUNT
            if harness.is_selected(suits=suits, player=player):
                runs.append(harness.solve_cached("spider", deal_count, suits=suits, player=player))
    harness.save_table("spider_rates", build_rates_table(runs), seeds="from 0; see the column deals")


def iter_doc_values() -> DocValues:
    rows_by_case = {
        (row.player, row.suits): row for row in read_rows("spider_rates") if row.options == "standard"
    }
    table_rows = (
        (f"`{player}`", *(format_rate(rows_by_case[player, suits]) for suits in SUITS)) for player in PLAYERS
    )
    yield "table", format_table("player, 4 suits, 2 suits, 1 suit", table_rows)
    yield "two_suits", format_verdicts(rows_by_case["solver", 2])
    yield "one_suit", format_verdicts(rows_by_case["solver", 1])
    yield "expert", format_percent(rows_by_case["expert", 4].rate)
    yield "tips", format_percent(rows_by_case["tips", 4].rate)
    yield "expert_moves", f"{rows_by_case['expert', 4].mean_length:.0f}"
