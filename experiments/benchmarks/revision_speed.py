"""Compare the speed of this checkout with a git revision, running the same commands on one core."""

import tempfile
from pathlib import Path

import click
import pandas as pd

from experiments.support.machine import get_child_cpu_seconds
from experiments.support.revisions import extract_revision, measure_solve_command, revision_option
from experiments.support.scripts import ROOT

JOBS = (
    "--seeds 0",  # The first job's time includes compilation.
    "--seeds 0-9999",
    "--seeds 0-1999 --suits 2",
    "--seeds 0-1999 --suits 1",
)


@click.command()
@revision_option
@click.option(
    "--job",
    "jobs",
    multiple=True,
    default=JOBS,
    help="Options for `solve`; may be repeated. The first job compiles.  [default: Spider's]",
)
def main(revision: str, jobs: tuple[str, ...]) -> None:
    with tempfile.TemporaryDirectory() as temp_directory:
        source_directories = {
            "revision": extract_revision(revision, Path(temp_directory, "unpacked")),
            "checkout": ROOT,
        }
        for index, job in enumerate(jobs):
            table = pd.DataFrame(
                {
                    side: _measure_job(
                        source_directory,
                        job,
                        Path(temp_directory, f"{side}{index}"),
                        Path(temp_directory, side),
                    )
                    for side, source_directory in source_directories.items()
                }
            )
            table["ratio"] = table["checkout"] / table["revision"]
            click.echo(f"solve {job}\n{table.round(2).to_string()}\n")


def _measure_job(
    source_directory: Path, job: str, run_directory: Path, cache_directory: Path
) -> dict[str, float]:
    """Run `solve` with the options `job`, and return its CPU time, outcome counts and peak memory."""
    child_seconds_before = get_child_cpu_seconds()
    usage = measure_solve_command(
        source_directory, f"--jobs 1 {job}", run_directory, SOLVER_CACHE_DIR=str(cache_directory)
    )
    cpu_seconds, rows = (
        get_child_cpu_seconds() - child_seconds_before,
        pd.read_parquet(run_directory, columns=["outcome", "length", "seconds"]),
    )
    return {
        "CPU seconds": cpu_seconds,
        "of those, in rows": rows["seconds"].sum(),
        **{outcome: (rows["outcome"] == outcome).sum() for outcome in ("won", "unwinnable", "unknown")},
        "mean moves": rows["length"][rows["outcome"] == "won"].astype(float).mean(),
        "peak MB": usage["peak_mb"],
    }
