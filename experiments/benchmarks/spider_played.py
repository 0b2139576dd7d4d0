"""Count the positions from lost games that stay undecided, beside a git revision at equal CPU time.

Each position is solved once by each side, in turn, for one CPU second. The time of its verdict gives
its outcome at each shorter limit. A quick trial runs only this checkout.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
import pandas as pd

from experiments.support import timed_solver
from experiments.support.doc_values import DocValues, format_table, read_table
from experiments.support.harness import Harness, experiment_command
from experiments.support.played_positions import GAME, iter_played_positions
from experiments.support.revisions import extract_revision
from experiments.support.scripts import ROOT

SEED_COUNT, QUICK_SEED_COUNT = 250, 3
# By column of the table: the CPU seconds after which it counts the undecided positions
TIME_LIMITS = {"unknown_at_20_ms": 0.02, "unknown_at_200_ms": 0.2, "unknown": 1.0}


@experiment_command
@click.option("--revision", default="9fce556", show_default=True, help="A commit, tag or branch.")
@click.option("--first", type=click.IntRange(0), default=0, show_default=True, help="The first seed.")
def main(harness: Harness, revision: str, first: int) -> None:
    seeds = range(first, first + (QUICK_SEED_COUNT if harness.quick else SEED_COUNT))
    texts = _load_position_texts(harness, seeds)
    with tempfile.TemporaryDirectory() as temp_directory:
        source_directories = {"checkout": ROOT}
        if not harness.quick:
            source_directories[revision] = extract_revision(revision, Path(temp_directory))
        trials = run_trials(source_directories, texts)
    harness.save_table("spider_played", summarize_trials(trials), seeds=f"{seeds[0]}-{seeds[-1]}")


def iter_doc_values() -> DocValues:
    table = read_table("spider_played")
    checkout, baseline = table.to_dict("records")
    rows = (
        (f"{seconds:g} s", baseline[column], checkout[column], f"{checkout[column] / baseline[column]:.2f}")
        for column, seconds in TIME_LIMITS.items()
    )
    yield "table", format_table(f"CPU time, undecided by {baseline['program']}, undecided now, ratio", rows)
    yield "positions", f"{checkout['positions']:,}"


def run_trials(source_directories: dict[str, Path], texts: list[str]) -> pd.DataFrame:
    """Return a row for each position in `texts` and each program in `source_directories`."""
    rows: list[tuple[Any, ...]] = []
    with ExitStack() as stack:
        processes = {
            program: stack.enter_context(
                subprocess.Popen(
                    [sys.executable, "-P", timed_solver.__file__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                    env={**os.environ, "PYTHONPATH": str(source_directory)},
                )
            )
            for program, source_directory in source_directories.items()
        }
        for index, text in enumerate(texts):
            for program, process in processes.items():
                print(json.dumps([text, TIME_LIMITS["unknown"]]), file=process.stdin, flush=True)
                if not (answer := process.stdout and process.stdout.readline()):
                    raise click.ClickException(f"the solver of {program} exited at position {index}")
                rows.append((program, index, *json.loads(answer)))
    return pd.DataFrame(rows, columns=["program", "position", "outcome", "length", "seconds"])


def summarize_trials(trials: pd.DataFrame) -> pd.DataFrame:
    """Return a row of counts for each program. Raise `ClickException` if two verdicts conflict."""
    verdict_counts = trials.query("outcome != 'unknown'").groupby("position")["outcome"].nunique()
    if conflicts := verdict_counts.index[verdict_counts > 1].tolist():
        raise click.ClickException(f"the positions {conflicts} are both won and unwinnable")
    rows = []
    for program, group in trials.groupby("program", sort=False):
        decided = group[(group["outcome"] != "unknown") & (group["seconds"] <= TIME_LIMITS["unknown"])]
        wins = decided[decided["outcome"] == "won"]
        rows.append(
            {
                "program": program,
                "positions": len(group),
                "won": len(wins),
                "unwinnable": len(decided) - len(wins),
                **{
                    column: len(group) - (decided["seconds"] <= seconds).sum()
                    for column, seconds in TIME_LIMITS.items()
                },
                "mean_win_length": wins["length"].mean(),
            }
        )
    return pd.DataFrame(rows)


def _load_position_texts(harness: Harness, seeds: range) -> list[str]:
    """Return the played positions of `seeds` as text, cached by the versions of the players."""
    versions = "-".join(GAME.expert.get_player_version(player) for player in ("tips", "expert"))
    path = harness.results_directory / "cache" / f"played-{versions}-{seeds[0]}-{seeds[-1]}.json"
    if not path.exists():
        texts = [GAME.write(position) for position in iter_played_positions(seeds)]
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(texts))
    return json.loads(path.read_text())
