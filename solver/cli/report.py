"""`solve report`: the win rates of runs side by side, or lists of their seeds."""

from contextlib import nullcontext
from pathlib import Path

import click

from solver.cli.formats import TABLE_FORMATTERS, format_csv, format_option, format_text_table, resolve_format
from solver.cli.options import json_option
from solver.cli.output import print_json, print_line, show_progress
from solver.cli.plotting import mark_option, plot_option, save_plot
from solver.cli.rates import print_quantile_table, print_rate_table, to_rate_records, to_records
from solver.core.errors import InputError
from solver.core.log import log_warning
from solver.core.progress import ignore_progress
from solver.storage.run_key import SOLVER
lazy from solver.analysis.curves import plot_sweep
lazy from solver.analysis.plots import plot_quantiles
lazy from solver.analysis.tables import KEY_COLUMNS, LISTED_OUTCOMES, collect_parts, report, select_rows
lazy from solver.storage.aggregation import Part, collect_groups
lazy from solver.storage.reader import array_to_seeds, tables_to_frame

SEED_LIST_COLUMNS = ["seed", "outcome", "nodes", "length"]


@click.command("report", short_help="Win rates with intervals, side by side.")
@click.argument("runs", metavar="RUN...", nargs=-1, required=True)
@format_option
@json_option
@click.option(
    "--without-luck", is_flag=True, help="Also estimate each rate with the luck of the cards taken out."
)
@click.option(
    "--quantiles",
    is_flag=True,
    help="Show and plot the quantiles of the length of wins and of positions searched, in place of rates. "
    "CSV and JSON always have them.",
)
@plot_option
@mark_option
@click.option(
    "--list",
    "list_name",
    type=click.Choice(["winnable", "unwinnable", "unknown", "hardest", "easiest"]),
    help="List seeds in place of rates. Difficulty is the number of expanded positions.",
)
@click.option(
    "--top",
    type=click.IntRange(1),
    metavar="N",
    help="How many to list.  [default: 10 hardest or easiest, else all]",
)
def command(
    runs: tuple[str, ...],
    output_format: str | None,
    as_json: bool,
    without_luck: bool,
    quantiles: bool,
    plot: Path | None,
    marks: dict[str, float],
    list_name: str | None,
    top: int | None,
) -> None:
    """Print win rates with 95% intervals. No deal counts twice, and rules or players are never pooled.

    A RUN may be a directory of runs, such as the output of a sweep.
    """

    output_format = resolve_format(output_format, as_json)
    if top and not list_name:
        raise InputError("--top requires --list")
    if sum(map(bool, (list_name, without_luck, quantiles))) > 1:
        raise InputError("--list, --without-luck and --quantiles are mutually exclusive")
    if marks and quantiles:
        raise InputError("--mark and --quantiles are mutually exclusive")
    if marks and not plot:
        raise InputError("--mark requires --plot")
    with show_progress() if without_luck else nullcontext(ignore_progress) as on_progress:
        rates = report(*runs, without_luck=without_luck, on_progress=on_progress)
    if duplicate_count := rates.attrs.get("repeats"):
        log_warning(
            f"Rows that repeat a deal of the same rules and player, and are not counted: {duplicate_count:,}."
        )
    if plot:
        save_plot(plot_quantiles(rates) if quantiles else plot_sweep(rates, marks=marks), plot)
    if list_name:
        _print_seed_lists(
            collect_parts(runs),
            list_name,
            top or (None if list_name in LISTED_OUTCOMES else 10),
            output_format,
        )
    elif output_format == "json":
        print_json({"runs": to_rate_records(rates)})
    elif output_format == "csv":
        print_line(format_csv(list(rates.columns), to_rate_records(rates)))
    elif quantiles:
        print_quantile_table(to_rate_records(rates), output_format)
    else:
        print_rate_table(to_rate_records(rates), output_format)


def _print_seed_lists(parts: list[Part], list_name: str, max_count: int | None, output_format: str) -> None:
    """Print up to `max_count` seeds of the list `list_name` for each run."""
    is_seeds_only = list_name in LISTED_OUTCOMES and output_format == "table"
    columns = SEED_LIST_COLUMNS + ["reason"] * (list_name in ("unwinnable", "unknown"))
    columns = columns[:2] if is_seeds_only else columns
    seed_lists = [
        (group.run_key, select_rows(tables_to_frame([rows]), list_name).iloc[:max_count])
        for group, rows in collect_groups(parts, columns).items()
        if list_name in ("winnable", "unknown") or group.run_key.player == SOLVER
    ]
    if not seed_lists:
        raise InputError(f"--list {list_name} requires a solver run, but these runs have only players")
    if output_format == "table":
        # The heading of a single list goes to standard error, so that the output is valid for --seeds.
        print_heading = log_warning if len(seed_lists) == 1 else print_line
        for run_key, frame in seed_lists:
            print_heading(f"{run_key}:")
            seeds = frame["seed"].to_numpy()
            print_line(
                str(array_to_seeds(seeds)) if is_seeds_only else format_text_table(columns, to_records(frame))
            )
        return
    seed_rows = [run_key._asdict() | row for run_key, frame in seed_lists for row in to_records(frame)]
    if output_format == "json":
        return print_json({"seeds": seed_rows})
    print_line(TABLE_FORMATTERS[output_format](KEY_COLUMNS + columns, seed_rows))
