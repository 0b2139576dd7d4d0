"""`solve compare`: the paired difference between two runs."""

from pathlib import Path
from typing import Any

import click
lazy import pandas as pd

from solver.cli.formats import TABLE_FORMATTERS, format_csv, format_option, print_caption, resolve_format
from solver.cli.options import json_option
from solver.cli.output import print_json, print_line
from solver.cli.plotting import plot_option, save_plot
from solver.core.errors import InputError
from solver.core.formatting import format_percent
lazy from solver.analysis.paired import (
    RunOutcomes,
    compare_runs,
    compare_with_base,
    load_run_groups,
    load_single_run,
)
lazy from solver.analysis.plots import plot_differences
lazy from solver.storage.reader import resolve_runs


@click.command("compare", short_help="The paired difference on the deals that two runs share.")
@click.argument("runs", metavar="RUN RUN", nargs=-1, required=True)
@format_option
@json_option
@plot_option
def command(runs: tuple[str, ...], output_format: str | None, as_json: bool, plot: Path | None) -> None:
    """Print the first run's win rate minus the second's, on their shared deals.

    A directory expands to its runs. With more than two runs, each is compared with the last.
    """

    output_format = resolve_format(output_format, as_json)
    *others, base = (
        side
        for run in runs
        for side in (load_run_groups(run) if len(resolve_runs(run)) > 1 else [load_single_run(run)])
    )
    others = [side for side in others if not side.is_same(base)] or others[:1]
    if not others:
        raise InputError("compare requires at least two runs, or a directory that contains several")
    if len(others) == 1 and output_format in ("table", "json"):
        _print_comparison(others[0], base, output_format == "json", plot)
    else:
        _print_comparison_table(others, base, output_format, plot)


def _format_names(sides: list[RunOutcomes], game_separator: str | None = "; ") -> list[str]:
    """Return each run's game and player, plus its version if two runs differ only in that.

    `game_separator` follows the game; None omits the game.
    """
    ambiguous_keys = {
        first.run_key
        for first in sides
        for second in sides
        if first.run_key == second.run_key and first.version != second.version
    }
    return [
        (f"{side.run_key.game_description}{game_separator}" if game_separator else "")
        + side.run_key.player_description
        + f", version {side.version}" * (side.run_key in ambiguous_keys)
        for side in sides
    ]


def _print_comparison_table(
    sides: list[RunOutcomes], base: RunOutcomes, output_format: str, plot: Path | None
) -> None:
    """Print a row for the comparison of each of `sides` with `base`, and save it to `plot` if set."""
    *full_names, base_name = _format_names([*sides, base])
    is_one_game = {side.run_key.game_description for side in sides} == {base.run_key.game_description}
    names = _format_names([*sides, base], None)[:-1] if is_one_game else full_names
    table = compare_with_base(list(zip(names, sides, strict=True)), base)
    if plot:
        labels = names if is_one_game else _format_names([*sides, base], "\n")[:-1]
        figure = plot_differences(table.assign(name=labels))
        figure.suptitle(f"Difference from {base_name}", fontsize="medium", parse_math=False)
        save_plot(figure, plot)
    rows: list[dict[Any, Any]] = table.drop(columns="name").to_dict("records")
    if output_format == "json":
        comparisons = [
            {"first": side.run_key._asdict(), **row} for side, row in zip(sides, rows, strict=True)
        ]
        return print_json({"second": base.run_key._asdict(), "comparisons": comparisons})
    if output_format == "csv":
        pairs = zip(sides, rows, strict=True)
        csv_rows = [
            {**_build_key_columns("first", side), **_build_key_columns("second", base), **row}
            for side, row in pairs
        ]
        return print_line(format_csv(list(csv_rows[0]), csv_rows))
    runs = [{"run": name} for name in names]
    if output_format != "table":  # an exported table has no heading that names the base run
        runs = [{"first": name, "second": base_name} for name in full_names]
    table_rows = [
        {
            **run,
            "deals": f"{row['deals']:,}",
            "points": f"{100 * row['difference']:+.2f}",
            "95% interval": f"{100 * row['low']:+.2f} to {100 * row['high']:+.2f}",
            "p": "< 0.0001" if row["p"] < 1e-4 else f"{row['p']:.2g}",
        }
        for run, row in zip(runs, rows, strict=True)
    ]
    print_line(
        f"Difference from {base_name}:\n" * (output_format == "table")
        + TABLE_FORMATTERS[output_format](list(table_rows[0]), table_rows)
    )
    if len(sides) > 1:
        print_caption(
            "The intervals hold simultaneously, and p is corrected for the number of comparisons.",
            output_format,
        )


def _build_key_columns(prefix: str, side: RunOutcomes) -> dict[str, object]:
    """Return the fields of the run key of `side`, with `prefix` added to their names."""
    return {f"{prefix}_{name}": value for name, value in side.run_key._asdict().items()}


def _print_comparison(
    first_side: RunOutcomes, second_side: RunOutcomes, as_json: bool, plot: Path | None
) -> None:
    """Print the paired comparison of two runs, and save it to `plot` if set."""
    comparison, first, second = compare_runs(first_side, second_side), first_side.run_key, second_side.run_key
    if plot:
        name = "\nminus\n".join(_format_names([first_side, second_side], "\n"))
        save_plot(plot_differences(pd.DataFrame([{"name": name, **comparison._asdict()}])), plot)
    if as_json:
        return print_json({"first": first._asdict(), "second": second._asdict(), **comparison._asdict()})
    for label, name, exclusive_wins in zip(
        ("First: ", "Second:"), _format_names([first_side, second_side]), comparison[2:4], strict=True
    ):
        won_count = comparison.both + exclusive_wins
        print_line(f"{label} {name}: {won_count:,} won, {format_percent(won_count / comparison.deals)}")
    print_line(
        f"Of {comparison.deals:,} shared deals, both won {comparison.both:,}, "
        f"only the first {comparison.only_first:,}, only the second {comparison.only_second:,}, "
        f"and neither {comparison.neither:,}."
    )
    print_line(
        f"First minus second: {100 * comparison.difference:+.2f} percentage points "
        f"(95% interval {100 * comparison.low:+.2f} to {100 * comparison.high:+.2f}; "
        f"{'p < 0.0001' if comparison.p < 1e-4 else f'p = {comparison.p:.2g}'})"
    )
    if comparison.unknown:
        print_line(
            f"Deals left unknown by either: {comparison.unknown:,}. "
            "The interval allows for any outcome of those."
        )
