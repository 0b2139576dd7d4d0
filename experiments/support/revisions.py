"""Extract and run another git revision of the solver, with this environment's libraries."""

import os
import shlex
import subprocess
import sys
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import click

from experiments.support.machine import measure_command
from experiments.support.scripts import ROOT

revision_option = click.option(
    "--revision", default="HEAD", show_default=True, help="A commit, tag or branch."
)


def extract_revision(revision: str, output_directory: Path) -> Path:
    """Extract the `solver` package of `revision` into `output_directory`, and return that path."""
    process = subprocess.run(
        ["git", "archive", "--format=zip", revision, "solver"], cwd=ROOT, capture_output=True
    )
    if process.returncode:
        raise click.ClickException(f"cannot extract revision {revision!r}: {process.stderr.decode().strip()}")
    ZipFile(BytesIO(process.stdout)).extractall(output_directory)
    return output_directory


def measure_solve_command(
    source_directory: Path, options: str, run_directory: Path, **environment: str
) -> dict[str, float]:
    """Run `solve` from the package in `source_directory`, and return its `seconds` and `peak_mb`."""
    command = [sys.executable, "-P", "-m", "solver", *shlex.split(options), "--out", str(run_directory)]
    return measure_command(command, {**os.environ, "PYTHONPATH": str(source_directory), **environment})
