"""The tables of win rates and quantiles that `solve report` and sweeps print."""

from typing import Any

lazy import pandas as pd

from solver.cli.formats import TABLE_FORMATTERS, print_caption
from solver.cli.output import print_line
from solver.core.formatting import format_percent
from solver.core.results import OUTCOMES
from solver.storage.run_key import SOLVER, RunKey
lazy from solver.analysis.option_columns import (
    build_varying_columns,
    describe_game,
    describe_player,
    to_option_value,
)
lazy from solver.analysis.quantiles import LEVELS, METRICS

FILE_RATE_CAPTION = (
    "A rate for a file is of its positions, which may lie in mid-game. It is no rate of whole deals."
)


def to_records(table: pd.DataFrame) -> list[Any]:
    """Convert `table` to a list of dicts, with None for missing values."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def to_option_records(options: pd.DataFrame) -> list[dict[str, Any]]:
    """Convert option columns to a list of dicts, with values as the options accept them."""
    rows = options.astype(object).to_dict("index").values()
    return [{str(name): to_option_value(value) for name, value in row.items()} for row in rows]


def to_rate_records(rates: pd.DataFrame) -> list[dict[str, Any]]:
    """Convert a report to a list of dicts. The columns after `version` are converted as options."""
    options = to_option_records(rates.iloc[:, list(rates).index("version") + 1 :])
    return [row | row_options for row, row_options in zip(to_records(rates), options, strict=True)]


def print_rate_table(rows: list[dict[str, Any]], output_format: str = "table") -> None:
    """Print `rows` with captions."""
    run_keys = list(map(RunKey.from_row, rows))
    count_columns = [
        "deals",
        *(outcome for outcome in OUTCOMES if outcome == "won" or any(row[outcome] for row in rows)),
    ]
    table_rows = [
        {
            **key_cells,
            **{name: f"{row[name]:,}" for name in count_columns},
            **_format_rate_cells(row, "", ("rate", "95% interval")),
            **(
                _format_rate_cells(row, "adjusted_", ("without luck", "its interval"))
                if "adjusted_rate" in row
                else {}
            ),
        }
        for row, key_cells in zip(rows, _build_key_cells(rows), strict=True)
    ]
    print_line(TABLE_FORMATTERS[output_format](list(table_rows[0]), table_rows))
    if any(run_key.is_typed for run_key in run_keys):
        print_caption(FILE_RATE_CAPTION, output_format)
    if any(run_key.player == SOLVER and not run_key.is_typed for run_key in run_keys):
        print_caption(
            "The solver's rate is the share of deals that can be won, not a player's chance.", output_format
        )
    if any(run_key.is_winnable_only for run_key in run_keys):
        print_caption(
            "The runs of winnable deals only were made to grade deals. Their rates are not win rates.",
            output_format,
        )


def print_quantile_table(rows: list[dict[str, Any]], output_format: str) -> None:
    """Print a line of quantiles for each of `METRICS` and `rows`."""
    table_rows = [
        {
            **key_cells,
            "quantity": description,
            **{
                level: None if (value := row[f"{metric}_{level}"]) is None else f"{value:,.0f}"
                for level in LEVELS
            },
        }
        for metric, description in METRICS.items()
        for row, key_cells in zip(rows, _build_key_cells(rows), strict=True)
    ]
    print_line(TABLE_FORMATTERS[output_format](list(table_rows[0]), table_rows))
    if any(row["unknown"] for row in rows):
        print_caption("An unknown deal counts with the positions searched before it stopped.", output_format)


def _build_key_cells(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the cells that identify each row. A rule or option gets a column only if it varies."""
    run_keys = list(map(RunKey.from_row, rows))
    varied_options = to_option_records(build_varying_columns(run_keys))
    has_duplicate_keys = len(set(run_keys)) < len(rows)
    return [
        {
            "game": describe_game(run_key, options),
            "player": f"{describe_player(run_key, options)} ({run_key.visibility_description})",
            **options,
            **({"version": row["version"]} if has_duplicate_keys else {}),
        }
        for row, run_key, options in zip(rows, run_keys, varied_options, strict=True)
    ]


def _format_rate_cells(row: dict[str, Any], prefix: str, headings: tuple[str, str]) -> dict[str, str]:
    """Format the rate and interval in the columns that start with `prefix`, keyed by `headings`."""
    rate, low, high = (row[prefix + name] for name in ("rate", "low", "high"))
    cells = (
        ("", "")
        if rate is None
        else (format_percent(rate), f"{format_percent(low)} to {format_percent(high)}")
    )
    return dict(zip(headings, cells, strict=True))
