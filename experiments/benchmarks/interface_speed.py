"""Compare the time and memory of each job in each interface with a release, in one run.

The rows of "first verdict" and "first hint" start from an empty compile cache, and need an idle machine.
"""

import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import pandas as pd

from experiments.support.doc_values import DocValues, format_table, read_table
from experiments.support.harness import Harness, experiment_command, only_option
from experiments.support.interface_trials import COLD_INTERFACES, WARM_INTERFACES, Installation
from experiments.support.machine import get_child_cpu_seconds
from experiments.support.revisions import extract_revision
from experiments.support.scripts import ROOT
from solver.core.jit.cache import get_cache_directory

SIZE_NAMES = ("small", "large")
QUICK_ROWS = (
    ("import", "command", "small"),
    ("hint", "python", "small"),
    ("Solve page move", "browser", "small"),
)
MAX_ROUND_COUNT, MAX_ROW_CPU_SECONDS = 3, 4  # A row is repeated within these limits, and keeps its minima.


@experiment_command
@only_option
@click.option("--revision", default="9fce556", show_default=True, help="The release; --quick omits it.")
def main(harness: Harness, revision: str) -> None:
    directory = harness.cache_directory / "interface_speed" / revision
    sources = {"": ROOT} if harness.quick else {"": ROOT, "other_": extract_revision(revision, directory)}
    kernel_directory = harness.results_directory.absolute() / "cache" / "kernels"
    # A quick trial uses the kernels of the other tests.
    environment = {
        "SOLVER_CACHE_DIR": str(get_cache_directory("solver").parent if harness.quick else kernel_directory)
    }
    installations = {}
    for prefix, source_directory in sources.items():
        (input_directory := directory.absolute() / f"{prefix}inputs").mkdir(parents=True, exist_ok=True)
        installations[prefix] = Installation(source_directory.absolute(), input_directory, environment)
    rows = []
    for job, interface, size in QUICK_ROWS if harness.quick else _iter_rows():
        if harness.is_selected(**(key := {"job": job, "interface": interface, "size": size})):
            if not (path := directory / f"{job}-{interface}-{size}.json").exists():
                round_count = 1 if harness.quick or job in COLD_INTERFACES else MAX_ROUND_COUNT
                usage = _measure_row(
                    installations, (job, interface, size == "large"), round_count, kernel_directory
                )
                path.write_text(json.dumps(key | usage))
            click.echo(text := path.read_text(), err=True)
            rows.append(json.loads(text))
    harness.save_table("interface_speed", pd.DataFrame(rows), seeds="from 0")
    shutil.rmtree(directory)  # Only an interrupted run resumes.


def iter_doc_values() -> DocValues:
    table = read_table("interface_speed").set_index(["job", "interface", "size"]).sort_index()
    ratios, interfaces = (
        (table["cpu_seconds"] / table["other_cpu_seconds"]).dropna(),
        WARM_INTERFACES["verdict"],
    )

    def format_cell(job: str, interface: str) -> str:
        return "/".join(
            f"{ratios[key]:.2f}" for size in SIZE_NAMES if (key := (job, interface, size)) in ratios
        )

    rows = (
        (job, *(format_cell(job, interface) for interface in interfaces))
        for job in WARM_INTERFACES
        if "page" not in job
    )
    yield "table", format_table(", ".join(["job", *interfaces]), rows)
    yield "memory_ratio", f"{(table['peak_mb'] / table['other_peak_mb']).median():.2f}"
    first_hints = table.loc["first hint"]
    yield "first_hint", f"{first_hints['seconds'].max():.0f} s"
    yield "first_hint_ratio", f"{(first_hints['seconds'] / first_hints['other_seconds']).max():.2f}"
    move_seconds = table["cpu_seconds"].xs("Solve page move").xs("browser")
    yield "long_game", f"{move_seconds['large'] / move_seconds['small']:.2f}"


def _iter_rows() -> Iterator[tuple[str, str, str]]:
    """Yield the job, the interface and the size of each row."""
    for job, interfaces in (WARM_INTERFACES | COLD_INTERFACES).items():
        for interface in interfaces:
            yield from ((job, interface, size) for size in SIZE_NAMES[: 1 if job in COLD_INTERFACES else 2])


def _measure_row(
    installations: dict[str, Installation],
    trial: tuple[str, str, bool],
    round_count: int,
    kernel_directory: Path,
) -> dict[str, Any]:
    """Measure `trial` in each installation in turn, and return the columns, prefixed by its key."""
    rounds: list[dict[str, float]] = []
    start_cpu_seconds = get_child_cpu_seconds()
    while len(rounds) < round_count and not (
        rounds and get_child_cpu_seconds() - start_cpu_seconds > MAX_ROW_CPU_SECONDS
    ):
        rounds.append({})
        for prefix, installation in installations.items():
            cached_paths = None
            while cached_paths != (cached_paths := set(kernel_directory.rglob("*"))):  # again, if it compiled
                usage = _measure_trial(installation, *trial)
            rounds[-1] |= {prefix + name: value for name, value in usage.items()}
    return {name: min(usage[name] for usage in rounds) for name in rounds[0]}


def _measure_trial(installation: Installation, job: str, interface: str, is_large: bool) -> dict[str, float]:
    """Return `seconds`, `cpu_seconds` and `peak_mb`, or nothing if `installation` lacks this interface."""
    with tempfile.TemporaryDirectory() as temp_directory:
        output_path = Path(temp_directory, "output")
        arguments = installation.build_arguments(job, interface, is_large, output_path)
        # The server's games and cached reviews must be neither the user's nor an earlier round's.
        environment = dict.fromkeys(
            ("XDG_DATA_HOME", "XDG_CACHE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), temp_directory
        )
        if job in COLD_INTERFACES:
            environment["SOLVER_CACHE_DIR"] = temp_directory
        start_cpu_seconds = get_child_cpu_seconds()
        usage = installation.run(arguments, **environment)
        usage["cpu_seconds"] = get_child_cpu_seconds() - start_cpu_seconds
        if interface != "command" and output_path in arguments:
            usage = usage | json.loads(output_path.read_text()) if output_path.exists() else {}
    if job in COLD_INTERFACES:
        del usage["cpu_seconds"]  # It would omit the compilers that outlive their parent.
    return usage
