"""Measure what default hints and reviews leave undecided in lost games, beside a git revision.

Hints see only the face-up cards, in played positions and, as easy cases, in fresh deals. A quick trial runs
only this checkout.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import click
import pandas as pd

from experiments.support import timed_advisor
from experiments.support.doc_values import DocValues, format_table, read_table
from experiments.support.harness import Harness, experiment_command
from experiments.support.played_positions import GAME, iter_lost_games, iter_played_positions
from experiments.support.revisions import extract_revision
from experiments.support.scripts import ROOT
from solver.storage.deals import format_saved_game

SEED_COUNT, QUICK_SEED_COUNT = 45, 1
QUICK_POSITION_COUNT = 1  # of each kind


@experiment_command
@click.option(
    "--revision", default="9fce556", show_default=True, help="The baseline: a commit, tag or branch."
)
def main(harness: Harness, revision: str) -> None:
    seeds = range(QUICK_SEED_COUNT if harness.quick else SEED_COUNT)
    positions = {"fresh": map(GAME.deal, seeds), "played": iter_played_positions(seeds)}
    requests = [
        (kind, GAME.write(GAME.referee(position).view()))
        for kind in positions
        for position in islice(positions[kind], QUICK_POSITION_COUNT if harness.quick else None)
    ]
    requests += [("review", format_saved_game(GAME, deal, moves)) for deal, moves in iter_lost_games(seeds)]
    with tempfile.TemporaryDirectory() as temp_directory:
        sources = {} if harness.quick else {revision: extract_revision(revision, Path(temp_directory))}
        sources["checkout"] = ROOT
        with ThreadPoolExecutor() as executor:  # Both start together, so that their times see the same load.
            tables = executor.map(lambda path: _run_trials(path, requests), sources.values())
            trials = pd.concat(
                table.assign(program=name) for name, table in zip(sources, tables, strict=True)
            )
    hints, reviews = trials.query("kind != 'review'"), trials.query("kind == 'review'")
    seed_text = f"0-{seeds[-1]}"
    harness.save_table("played_answers", _summarize_hints(hints), seeds=seed_text)
    harness.save_table("played_answers.reviews", _summarize_reviews(reviews), seeds=seed_text)


def iter_doc_values() -> DocValues:
    hints = read_table("played_answers").replace({"program": {"checkout": "now"}})
    rows = (
        (
            f"{row['positions']} {row['kind']}",
            row["program"],
            f"{row['unknown_share']:.1%}",
            f"{row['median_seconds']:.2f} s",
            f"{row['most_seconds']:.1f} s",
        )
        for row in hints.to_dict("records")
    )
    yield "hints", format_table("positions, release, unknown samples, median CPU, longest", rows)
    baseline, checkout = read_table("played_answers.reviews").to_dict("records")
    yield "games", str(checkout["games"])
    for name, row in (("before", baseline), ("now", checkout)):
        yield f"undecided_{name}", f"{row['mean_undecided_plies']:.1f}"


def _run_trials(source_directory: Path, requests: list[tuple[str, str]]) -> pd.DataFrame:
    """Return a row for each of `requests`, answered by the package in `source_directory`."""
    output = subprocess.check_output(
        [sys.executable, "-P", timed_advisor.__file__],
        input=json.dumps(requests),
        text=True,
        env={**os.environ, "PYTHONPATH": str(source_directory)},
    )
    return pd.DataFrame(json.loads(output))


def _summarize_hints(trials: pd.DataFrame) -> pd.DataFrame:
    table = (
        trials.assign(unknown_share=trials["unknown"] / trials["samples"])
        .groupby(["kind", "program"])
        .agg(
            positions=("seconds", "size"),
            unknown_share=("unknown_share", "mean"),
            median_seconds=("seconds", "median"),
            mean_seconds=("seconds", "mean"),
            most_seconds=("seconds", "max"),
        )
    )
    return table.reset_index()


def _summarize_reviews(trials: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each program. A game is exact if each of its plies is solved or proved lost."""
    undecided_plies = trials["plies"] - trials["won_plies"] - trials["lost_plies"]
    table = (
        trials.assign(undecided_plies=undecided_plies, is_exact=undecided_plies == 0)
        .groupby("program", sort=False)
        .agg(
            games=("seconds", "size"),
            exact_games=("is_exact", "sum"),
            mean_won_plies=("won_plies", "mean"),
            mean_undecided_plies=("undecided_plies", "mean"),
            mean_seconds=("seconds", "mean"),
        )
    )
    return table.reset_index()
