"""Helpers for a script's `iter_doc_values()`, which yields (name, Markdown) pairs for the manual."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from experiments.support.harness import RESULTS_DIRECTORY
from solver.core.formatting import format_percent

DocValues = Iterator[tuple[str, str]]


def read_table(name: str) -> pd.DataFrame:
    """Read results/`name`.parquet."""
    return pd.read_parquet(RESULTS_DIRECTORY / f"{name}.parquet")


def read_rows(name: str) -> list[Any]:
    """Return the rows of results/`name`.parquet as named tuples."""
    return list(read_table(name).itertuples())


def format_cells(*values: object) -> str:
    """Join `values` into part of a Markdown table row, with thousands separators in integers."""
    return " | ".join(f"{value:,}" if isinstance(value, int) else str(value) for value in values)


def format_table(header: str, rows: Iterable[Iterable[object]]) -> str:
    """Return a Markdown table. `header` is the column names, separated by ", "."""
    column_names = header.split(", ")
    body = "".join(f"| {format_cells(*row)} |\n" for row in rows)
    return f"\n\n| {format_cells(*column_names)} |\n|{'---|' * len(column_names)}\n{body}\n"


def format_rate(row: Any) -> str:
    """Format the `rate` of `row` with its interval, as in "9.44% (9.03–9.85)"."""
    return f"{format_percent(row.rate)} ({format_percent(row.low)[:-1]}–{format_percent(row.high)[:-1]})"


def format_verdicts(row: Any) -> str:
    """Format the deal, unwinnable and unknown counts and the rate of `row` as table cells."""
    return format_cells(row.deals, row.unwinnable, row.unknown, format_rate(row))


def format_difference(row: Any) -> str:
    """Format a paired difference in percentage points, ± the longer side of its interval."""
    margin = max(row.high - row.difference, row.difference - row.low)
    return f"{100 * row.difference:+z.1f} ±{100 * margin:.1f}"


def format_flags(serialized_options: str) -> str:
    """Convert serialized options, such as "passes=3", to command-line flags in Markdown."""
    flags = " ".join(f"--{option.replace('=', ' ')}" for option in serialized_options.split())
    return "default" if serialized_options == "standard" else f"`{flags}`"
