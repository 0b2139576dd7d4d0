"""The options, cached runs and output files that all experiments share."""

import os
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache, wraps
from pathlib import Path
from typing import Any

import click
import pandas as pd
from matplotlib.figure import Figure

import solver
from experiments.support.machine import describe_hardware
from experiments.support.scripts import ROOT
from solver.analysis.tables import DETAIL_COLUMNS
from solver.cli.output import format_command
from solver.core.source_hash import hash_sources
from solver.core.version import VERSION

RESULTS_DIRECTORY = ROOT / "results"
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
QUICK_DEAL_COUNT, QUICK_PYRAMID_DEAL_COUNT, QUICK_BUDGET = 8, 100, 100_000
_DEFAULT_OPTIONS = {"suits": 4, "dealing": "standard", "player": "solver"}
_hash_sources_once = cache(hash_sources)  # Edits during an experiment do not affect the loaded code.


@dataclass(frozen=True)
class Harness:
    """The settings of one experiment invocation. `quick` selects a small sample for a smoke test."""

    quick: bool
    results_directory: Path
    jobs: int | None = None
    row_filter: str | None = None  # A pandas query that selects the rows to recompute; others are kept.

    def is_selected(self, **row: Any) -> bool:
        """Return whether `row_filter` matches a row with these values; needs `only_option`."""
        return self.row_filter is None or not pd.DataFrame([row]).query(self.row_filter).empty

    @property
    def cache_directory(self) -> Path:
        """Return the directory of resumable intermediate results, keyed by a hash of the source."""
        return (
            self.results_directory
            / "cache"
            / _hash_sources_once(ROOT / "solver", ROOT / "experiments" / "support")
        )

    def solve_cached(self, game: str, seeds: int | Collection[int], **options: Any) -> pd.DataFrame:
        """Return the result rows of `seeds` (an int means `range(seeds)`), computing each once.

        `options` go to `solver.solve`. A quick trial truncates `seeds` and lowers the solver's budget.
        """
        seed_list = range(seeds) if isinstance(seeds, int) else list(seeds)
        options = {name: value for name, value in options.items() if value != _DEFAULT_OPTIONS.get(name)}
        if self.quick:
            seed_list = seed_list[: QUICK_PYRAMID_DEAL_COUNT if game == "pyramid" else QUICK_DEAL_COUNT]
            if game != "pyramid" and "player" not in options:
                options["budget"] = QUICK_BUDGET
        run_directory = self.cache_directory / "-".join(
            [game, *(f"{name}_{value}" for name, value in sorted(options.items()))]
        )
        return solver.solve(
            game, seed_list, out=run_directory, jobs=self.jobs, **{"store": "outcomes", **options}
        )

    def save_table(self, name: str, table: pd.DataFrame, *, seeds: str) -> None:
        """Write `name`.parquet, with its provenance in `attrs`.

        `name` is SCRIPT or SCRIPT.PART, and `seeds` describes the seeds in words.
        """
        is_report = set(DETAIL_COLUMNS) <= set(table)  # A finding keeps only the counts and rates.
        table = table.drop(columns=DETAIL_COLUMNS if is_report else [])
        table.attrs = {
            "command": _format_command(),
            "version": VERSION,
            "seeds": seeds,
            "hardware": describe_hardware(),
        }
        path = self.results_directory / f"{name}.parquet"
        if self.row_filter and path.exists():
            table = _replace_rows(table, pd.read_parquet(path), self.row_filter)
        table.to_parquet(path, index=False, compression="zstd")
        click.echo(f"{table.head(60).to_string(index=False)}\nSaved as {path}")

    def save_figure(self, name: str, figure: Figure) -> None:
        figure.savefig(self.results_directory / f"{name}.png", dpi=130)
        click.echo(f"Saved as {self.results_directory / name}.png")


only_option = click.option(
    "--only", metavar="QUERY", help='Recompute only the matching rows, as in "suits < 4".'
)


def experiment_command(function: Callable[..., None]) -> click.Command:
    """Wrap `function`, whose first parameter is a `Harness`, in a click command."""

    @click.command()
    @click.option("--quick", is_flag=True, help="Use a small sample, as a smoke test.")
    @click.option(
        "--results",
        type=click.Path(file_okay=False, path_type=Path),
        help="The output directory.  [default: results, or results/cache/quick with --quick]",
    )
    @click.option(
        "--jobs", type=click.IntRange(1), help="The number of cores for untimed runs.  [default: all]"
    )
    @wraps(function)
    def command(
        quick: bool, results: Path | None, jobs: int | None, only: str | None = None, **options: Any
    ) -> None:
        results = results or (RESULTS_DIRECTORY / "cache" / "quick" if quick else RESULTS_DIRECTORY)
        results.mkdir(parents=True, exist_ok=True)
        function(Harness(quick, results, 1 if quick else jobs, only), **options)

    return command


def build_rates_table(runs: Collection[pd.DataFrame]) -> pd.DataFrame:
    """Return the `solver.report` row of each run, plus the mean length of its wins."""
    table = pd.concat([solver.report(rows) for rows in runs], ignore_index=True)
    table["mean_length"] = [rows["length"][rows["outcome"] == "won"].astype(float).mean() for rows in runs]
    return table


def _replace_rows(new: pd.DataFrame, old: pd.DataFrame, query: str) -> pd.DataFrame:
    """Replace the rows of `old` that match `query` with `new`, keeping both tables' provenance."""
    stale_index = old.query(query).index
    new_index = stale_index if len(stale_index) == len(new) else range(len(old), len(old) + len(new))
    table = pd.concat([old.drop(stale_index), new.set_axis(new_index)]).sort_index()
    table.attrs = {**new.attrs, "other_lines": old.attrs}
    return table


def _format_command() -> str:
    """Return the current command line, with machine-specific paths reduced to file names."""
    arguments = [Path(argument).name if os.sep in argument else argument for argument in sys.argv[1:]]
    return format_command(["python", "-m", "experiments", *arguments])
