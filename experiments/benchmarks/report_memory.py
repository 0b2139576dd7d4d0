"""Measure the peak memory of `report`, `compare` and `pandas.read_parquet` on a large run."""

import sys
import tempfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

import solver
from experiments.support.doc_values import DocValues, format_table, read_rows
from experiments.support.harness import Harness, experiment_command
from experiments.support.machine import measure_command
from solver.storage.parquet_io import write_part
from solver.storage.reader import iter_parts
from solver.storage.run_key import RunKey
from solver.storage.run_paths import get_part_path, list_parts

DEAL_COUNT = 25_000  # Enough solved deals to fill one parquet file.
COPY_COUNT = 80


@experiment_command
def main(harness: Harness) -> None:
    deal_count, copy_count = (20, 2) if harness.quick else (DEAL_COUNT, COPY_COUNT)
    with tempfile.TemporaryDirectory() as run_directory:
        create_large_run(Path(run_directory), deal_count, copy_count)
        commands = {
            "solve report RUN": ["-m", "solver", "report", run_directory],
            "solve report RUN --list hardest": ["-m", "solver", "report", run_directory, "--list", "hardest"],
            "solve compare RUN RUN": ["-m", "solver", "compare", run_directory, run_directory],
            "pandas.read_parquet(RUN)": ["-c", f"import pandas; pandas.read_parquet({run_directory!r})"],
        }
        table_rows = [
            {
                "command": name,
                "rows": deal_count * copy_count,
                "peak_mb": measure_command([sys.executable, *arguments])["peak_mb"],
            }
            for name, arguments in commands.items()
        ]
    harness.save_table("report_memory", pd.DataFrame(table_rows), seeds=f"0-{deal_count - 1}, repeated")


def iter_doc_values() -> DocValues:
    rows = read_rows("report_memory")
    yield (
        "table",
        format_table("command, peak MB", ((f"`{row.command}`", round(row.peak_mb)) for row in rows)),
    )
    yield "rows", f"{rows[0].rows:,}"
    yield "report", f"{rows[0].peak_mb:.0f} MB"


def create_large_run(run_directory: Path, deal_count: int, copy_count: int) -> None:
    """Solve `deal_count` deals, and repeat their rows under new seeds to get `copy_count` copies."""
    identity = RunKey.from_row(
        solver.solve("pyramid", range(deal_count), passes="unlimited", out=run_directory).iloc[0]
    )
    part, last_part_index = pa.concat_tables(iter_parts(run_directory)), len(list_parts(run_directory)) - 1
    for copy_index in range(1, copy_count):
        seeds = pc.add(part["seed"], copy_index * deal_count)
        write_part(
            get_part_path(run_directory, last_part_index + copy_index),
            part.set_column(part.column_names.index("seed"), "seed", seeds),
            identity,
        )
    if solver.report(run_directory)["deals"].item() != deal_count * copy_count:
        raise RuntimeError(f"{run_directory} does not have the expected {deal_count * copy_count:,} rows")
