"""Formatting of tables as aligned text, Markdown, LaTeX or CSV, with user-supplied text escaped."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import click
lazy from tabulate import tabulate

from solver.cli.output import print_line
from solver.core.errors import InputError
from solver.core.log import log_warning
from solver.core.parsing.files import escape_unprintable

Rows = Sequence[Mapping[str, Any]]

_MARKUP = re.compile(r"[\\`*_\[\]<>|&!~$#]")
_NUMERIC_CELL = re.compile(r"[-+0-9][0-9,.%]*( to [-+0-9.%]+)?|< [0-9.]+|unlimited|")


def format_text_table(columns: Sequence[str], rows: Rows) -> str:
    return _format_table("plain", columns, rows)


def format_markdown_table(columns: Sequence[str], rows: Rows) -> str:
    return _format_table("pipe", columns, rows, lambda text: _MARKUP.sub(r"\\\g<0>", text))


def format_latex_table(columns: Sequence[str], rows: Rows) -> str:
    return _format_table("latex", columns, rows)


def format_csv(columns: Sequence[str], rows: Rows) -> str:
    return "\n".join(iter_csv_lines(columns, rows))


def iter_csv_lines(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    for cells in chain([columns], ([row[name] for name in columns] for row in rows)):
        csv.writer(text := io.StringIO(), lineterminator="\n").writerow(map(_escape_formula, cells))
        yield text.getvalue().removesuffix("\n")


TABLE_FORMATTERS = {
    "table": format_text_table,
    "markdown": format_markdown_table,
    "csv": format_csv,
    "latex": format_latex_table,
}
format_option = click.option(
    "--format", "output_format", type=click.Choice([*TABLE_FORMATTERS, "json"]), help="[default: table]"
)


def resolve_format(output_format: str | None, as_json: bool, default: str = "table") -> str:
    """Return the format selected by `--format` and `--json`. Raise `InputError` if they conflict."""
    if as_json and output_format not in (None, "json"):
        raise InputError(f"pass --json or --format {output_format}, not both")
    return "json" if as_json else output_format or default


def print_caption(text: str, output_format: str) -> None:
    """Print `text` below a table: to standard output for the `table` format, otherwise to standard error."""
    if output_format == "table":
        print_line(f"\n{text}")
    else:
        log_warning(text)


def _format_table(style: str, columns: Sequence[str], rows: Rows, escape: Callable[[str], str] = str) -> str:
    """Format `rows` in the tabulate `style`, with numeric columns right-aligned."""
    cells = {
        name: ["" if row[name] is None else escape(escape_unprintable(str(row[name]))) for row in rows]
        for name in columns
    }
    alignments = [
        "right" if all(map(_NUMERIC_CELL.fullmatch, column)) else "left" for column in cells.values()
    ]
    return tabulate(cells, "keys", style, disable_numparse=True, colalign=alignments if rows else None)


def _escape_formula(value: Any) -> Any:
    """Prefix an apostrophe to a string that a spreadsheet would evaluate as a formula."""
    return (
        f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
    )
