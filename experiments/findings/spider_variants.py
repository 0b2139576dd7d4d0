"""Compare four-suit Spiderette with Spider, and measure the effect of the dealing rules."""

import pandas as pd

from experiments.findings.spider_rates import PLAYER_DEAL_COUNT
from experiments.support.doc_values import (
    DocValues,
    format_difference,
    format_rate,
    format_table,
    format_verdicts,
    read_rows,
)
from experiments.support.harness import Harness, build_rates_table, experiment_command
from solver.analysis.paired import compare_many

ALTERNATIVE_DEALING_RULES = ("relaxed", "when-stuck")
# (deal count under standard dealing, deal count under each alternative) by (game, player).
DEAL_COUNTS = {
    ("spider", "solver"): (PLAYER_DEAL_COUNT, 1000),
    ("spider", "expert"): (PLAYER_DEAL_COUNT, 2000),
    ("spider", "tips"): (PLAYER_DEAL_COUNT, PLAYER_DEAL_COUNT),
    ("spiderette", "solver"): (3000, 1000),
    ("spiderette", "expert"): (PLAYER_DEAL_COUNT, 5000),
    ("spiderette", "tips"): (PLAYER_DEAL_COUNT, PLAYER_DEAL_COUNT),
}


@experiment_command
def main(harness: Harness) -> None:
    runs, comparisons = [], []
    for (game, player), (standard_count, alternative_count) in DEAL_COUNTS.items():
        standard = harness.solve_cached(game, standard_count, player=player)
        alternatives = {
            dealing: harness.solve_cached(game, alternative_count, player=player, dealing=dealing)
            for dealing in ALTERNATIVE_DEALING_RULES
        }
        runs += [standard, *alternatives.values()]
        if player != "solver":
            comparisons.append(compare_many(alternatives, standard).assign(game=game, player=player))
    harness.save_table("spider_variants", build_rates_table(runs), seeds="from 0; see the column deals")
    harness.save_table(
        "spider_variants.dealing", pd.concat(comparisons), seeds="from 0; see the column deals"
    )


def iter_doc_values() -> DocValues:
    rows_by_player = {
        row.player: row
        for row in read_rows("spider_variants")
        if (row.game, row.rules) == ("spiderette", "standard")
    }
    yield "spiderette", format_verdicts(rows_by_player["solver"])
    yield "spiderette_unknown", f"{rows_by_player['solver'].unknown / rows_by_player['solver'].deals:.1%}"
    yield "spiderette_expert", format_rate(rows_by_player["expert"])
    yield "spiderette_tips", format_rate(rows_by_player["tips"])
    comparisons = [row for row in read_rows("spider_variants.dealing") if row.player == "expert"]
    table_rows = (
        (f"`{name}`", *(format_difference(row) for row in comparisons if row.name == name))
        for name in ALTERNATIVE_DEALING_RULES
    )
    yield "dealing", format_table("`--dealing`, Spider, Spiderette", table_rows)
