"""`solve grade`: list winnable deals with their difficulty."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from solver.batch.grading import GradingResult, grade_deals, parse_grade_count
from solver.batch.job import DEFAULT_RUNS_DIRECTORY, open_jobs, parse_output_path
from solver.batch.settings import create_settings
from solver.batch.sweep import Sweep
from solver.cli.formats import iter_csv_lines, resolve_format
from solver.cli.options import batch_options, deal_options, game_options, limit_options, solver_options
from solver.cli.output import show_progress
from solver.core.errors import InputError
from solver.core.log import log_warning
from solver.storage.seeds import Seeds

DEFAULT_OUTPUT_DIRECTORY = DEFAULT_RUNS_DIRECTORY.with_name("grades")


@click.command("grade", short_help="Winnable deals, each with a difficulty and a solution.")
@game_options
@deal_options
@click.option("--count", metavar="N", help="List only the first N deals of each grade, and stop at them.")
@click.option("--format", "output_format", type=click.Choice(["csv", "json"]), help="[default: csv]")
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@solver_options
@limit_options
@click.option(
    "--out",
    metavar="DIRECTORY",
    help=f"Stores the runs, for resuming.  [default: {DEFAULT_OUTPUT_DIRECTORY}]",
)
@batch_options
def command(
    seeds: Seeds | None,
    deal: str | None,
    count: str | None,
    output_format: str | None,
    as_json: bool,
    out: str | None,
    worker_options: dict[str, Any],
    **settings_arguments: Any,
) -> None:
    """Print the winnable deals, each with a difficulty, a grade and a solution.

    The difficulty is derived from the results of several programs. It is not measured on people.

    \b
      solve grade --game spider --suits 2 --seeds 0-999 > deals.csv
    """
    output_format = resolve_format(output_format, as_json, "csv")
    grade_count = parse_grade_count(count)
    if out and Path(out).suffix.lower() in (".csv", ".json"):
        raise InputError(
            f"--out is the directory for the runs; to save the list, end the command with > {out}"
        )
    with open_jobs(
        Sweep([create_settings(**settings_arguments)], False), seeds, deal, None, **worker_options
    ) as jobs:
        output_directory = parse_output_path(out) or (
            DEFAULT_OUTPUT_DIRECTORY if jobs[0].seeds.count > 1 else None
        )
        with show_progress(output_directory) as on_progress:
            grading = grade_deals(jobs, output_directory, on_progress, count=grade_count)
        if output_format == "json":
            _print_json_array(grading.iter_deals())
        else:
            _print_csv(grading)
    log_warning(grading.format_summary())
    log_warning("The grades come from the results of programs. They are not measured on people.")
    if output_directory:
        log_warning(f"Runs: {output_directory}")


def _print_json_array(deals: Iterable[dict[str, Any]]) -> None:
    """Stream `deals` to standard output as one JSON array."""
    click.echo("[", nl=False)
    for index, deal in enumerate(deals):
        click.echo(f"{',' * bool(index)}\n{json.dumps(deal)}", nl=False)
    click.echo("\n]")


def _print_csv(grading: GradingResult) -> None:
    for line in iter_csv_lines(grading.columns, map(_flatten_deal, grading.iter_deals())):
        click.echo(line)


def _flatten_deal(deal: dict[str, Any]) -> dict[str, Any]:
    """Return `deal` with its solution as text, and its other nested values as JSON."""
    nested = {key: json.dumps(value) for key, value in deal.items() if isinstance(value, dict | list)}
    return deal | nested | {"solution": " ".join(deal["solution"])}
