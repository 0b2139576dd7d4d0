"""Measure the length of Spider solutions before and after shortening."""

from pathlib import Path

import click

import solver
from experiments.support.doc_values import DocValues, read_rows
from experiments.support.harness import EXISTING_FILE, Harness, build_rates_table, experiment_command

DEAL_COUNT = 100
SINGLE_DEAL_EFFORT = 200


@experiment_command
@click.option(
    "--deal", type=EXISTING_FILE, help=f"A typed deal to shorten too, with --effort {SINGLE_DEAL_EFFORT}."
)
def main(harness: Harness, deal: Path | None) -> None:
    runs = {"first win": harness.solve_cached("spider", DEAL_COUNT)}
    for effort in (1,) if harness.quick else (1, 10):
        runs[f"effort {effort}"] = harness.solve_cached("spider", DEAL_COUNT, shorten=True, effort=effort)
    if deal:
        runs[deal.name] = solver.solve(
            deal=deal, shorten=True, effort=1 if harness.quick else SINGLE_DEAL_EFFORT
        )
    table = build_rates_table(runs.values()).assign(name=list(runs))
    harness.save_table(
        "spider_short", table[["name", "deals", "won", "mean_length", "seconds"]], seeds=f"0-{DEAL_COUNT - 1}"
    )


def iter_doc_values() -> DocValues:
    first, brief, default, *typed = read_rows("spider_short")
    yield "first", f"{first.mean_length:.0f}"
    for name, row in zip(("brief", "default", "typed"), (brief, default, *typed), strict=False):
        yield name, f"{row.mean_length:.0f} moves in {row.seconds:.2g} s"
