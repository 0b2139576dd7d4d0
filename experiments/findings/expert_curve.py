"""Measure the four-suit expert's win rate and time at each effort, relative to the default."""

import pandas as pd

import solver
from experiments.support.doc_values import DocValues, format_difference, format_flags, format_table, read_rows
from experiments.support.harness import Harness, experiment_command

DEAL_COUNTS = {1: 3000, 3: 3000, 30: 1000}  # By effort.


@experiment_command
def main(harness: Harness) -> None:
    table_rows = []
    for effort, deal_count in [*DEAL_COUNTS.items()][: 2 if harness.quick else None]:
        default_games = harness.solve_cached("spider", deal_count, player="expert")
        games = harness.solve_cached("spider", deal_count, player="expert", effort=effort)
        comparison = solver.compare(games, default_games)
        table_rows.append(
            {
                "options": f"effort={effort}",
                "time_ratio": games["seconds"].sum() / default_games["seconds"].sum(),
            }
            | {
                "deals": comparison.deals,
                "difference": comparison.difference,
                "low": comparison.low,
                "high": comparison.high,
            }
        )
    harness.save_table("expert_curve", pd.DataFrame(table_rows), seeds="from 0; see the column deals")


def iter_doc_values() -> DocValues:
    table_rows = (
        (format_flags(row.options), format_difference(row), f"{row.time_ratio:.2f}")
        for row in read_rows("expert_curve")
    )
    yield "table", format_table("option, gain over the default in points, time as a multiple", table_rows)
