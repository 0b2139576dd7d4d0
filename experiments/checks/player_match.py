"""Compare the win rate of this checkout's player with a git revision's, on the same deals.

The seeds start at 10^9, as for all tuning. The difference is the checkout's rate minus the revision's.
"""

import re
import tempfile
from pathlib import Path

import click
import pandas as pd

import solver
from experiments.support.harness import RESULTS_DIRECTORY
from experiments.support.revisions import extract_revision, measure_solve_command, revision_option
from experiments.support.scripts import ROOT
from experiments.training.tuning import FIRST_TUNING_SEED
from solver.core.process_setup import count_usable_cores
from solver.core.source_hash import hash_sources

MATCHES = (
    ("--player expert", 4000),
    ("--player expert --suits 2", 600),
    ("--player expert --suits 1", 600),
    ("--player expert --game spiderette", 4000),
)


@click.command()
@revision_option
@click.option(
    "--jobs", type=click.IntRange(1), default=count_usable_cores, help="How many cores.  [default: all]"
)
@click.option(
    "--match",
    "matches",
    type=(str, click.IntRange(2)),
    multiple=True,
    default=MATCHES,
    metavar="OPTIONS GAMES",
    help="Options for `solve`, and the number of deals; may be repeated.  [default: Spider's expert]",
)
def main(revision: str, jobs: int, matches: tuple[tuple[str, int], ...]) -> None:
    with tempfile.TemporaryDirectory() as temp_directory:
        source_directories = {"checkout": ROOT, "revision": extract_revision(revision, Path(temp_directory))}
        for options, game_count in matches:
            runs = {
                side: _play_games(source_directory, options, game_count, jobs)
                for side, source_directory in source_directories.items()
            }
            comparison = solver.compare(runs["checkout"], runs["revision"])
            interval = f"{comparison.low:+.2%} to {comparison.high:+.2%}"
            click.echo(f"{options}: {comparison.difference:+.2%} ({interval}), p = {comparison.p:.2g}")
            for side, rows in runs.items():
                won = rows["outcome"] == "won"
                mean_length, ms = rows["length"][won].astype(float).mean(), 1000 * rows["seconds"].mean()
                click.echo(
                    f"  {side}: wins {won.mean():.2%} in {mean_length:.0f} moves, at {ms:.3g} ms a game"
                )


def _play_games(source_directory: Path, options: str, game_count: int, jobs: int) -> pd.DataFrame:
    """Return the cached rows of `game_count` games played by the package in `source_directory`."""
    run_directory = (
        RESULTS_DIRECTORY
        / "cache"
        / hash_sources(source_directory / "solver")
        / re.sub(r"\W+", "-", f"match {options}")
    )
    end_seed = FIRST_TUNING_SEED + game_count
    measure_solve_command(
        source_directory,
        f"{options} --seeds {FIRST_TUNING_SEED}-{end_seed - 1} --store outcomes --jobs {jobs}",
        run_directory,
    )
    return pd.read_parquet(run_directory, filters=[("seed", "<", end_seed)])
