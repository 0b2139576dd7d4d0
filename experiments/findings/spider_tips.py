"""Measure the effect of each of the guide's five tips, by omitting it from the player `tips`."""

from experiments.findings.spider_rates import PLAYER_DEAL_COUNT
from experiments.support.doc_values import DocValues, format_difference, format_table, read_rows
from experiments.support.harness import Harness, experiment_command
from solver.analysis.paired import compare_many
from solver.games.spider.players.options import TIPS


@experiment_command
def main(harness: Harness) -> None:
    base_run = harness.solve_cached("spider", PLAYER_DEAL_COUNT, player="tips")
    ablation_runs = {
        f"without {tip}": harness.solve_cached("spider", PLAYER_DEAL_COUNT, player="tips", without=tip)
        for tip in TIPS
    }
    harness.save_table(
        "spider_tips", compare_many(ablation_runs, base=base_run), seeds=f"0-{len(base_run) - 1}"
    )


def iter_doc_values() -> DocValues:
    rows = read_rows("spider_tips")
    header = ", ".join(f"`{row.name.split()[1]}`" for row in rows)
    yield "table", format_table(f"without, {header}", [("points", *map(format_difference, rows))])
