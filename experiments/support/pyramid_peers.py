"""External programs and tables against which Pyramid's solver is compared."""

import os
import subprocess
from pathlib import Path

import click
import pandas as pd

from experiments.support.harness import EXISTING_FILE
from solver.core.options import parse_options
from solver.games.pyramid.game import Pyramid

baseline_option = click.option(
    "--baseline",
    type=EXISTING_FILE,
    help="A program to compare with. Run as `PROGRAM PASSES OVERLAP CLEAR_ALL FIRST COUNT` with WINS=1 set, "
    "it prints each winnable seed on a line of its own.",
)
decks_option = click.option(
    "--decks",
    type=EXISTING_FILE,
    help="A tab-separated table of each `deck` and its `shortest` win in three passes, empty if none.",
)


def run_baseline(program: Path, rules: str, deal_count: int) -> set[int]:
    """Return the seeds below `deal_count` that `program` finds winnable under the serialized `rules`."""
    options = parse_options(rules)
    arguments = [options.get("passes", 1), int("overlap" in options), int("clear" in options), 0, deal_count]
    command, environment = [str(program.resolve()), *map(str, arguments)], {**os.environ, "WINS": "1"}
    stdout = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    return {int(line) for line in stdout.splitlines() if line.isdigit()}


def read_decks(path: Path) -> pd.DataFrame:
    """Read a table of decks, add a `position` column, and set `shortest` to 0 for unwinnable decks."""
    table = pd.read_csv(path, sep="\t").fillna({"shortest": 0})
    return table.assign(position=pd.Series(list(Pyramid().parse_positions(table["deck"]))))
