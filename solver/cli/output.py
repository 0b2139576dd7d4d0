"""CLI output: results on standard output and warnings on standard error, with control characters escaped."""

import json
import logging
import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from solver.core.parsing.files import escape_unprintable
from solver.core.progress import ProgressCallback
from solver.rendering.progress import display_cli_progress

EXIT_FAILURE, EXIT_BAD_INPUT, EXIT_ILLEGAL_MOVE, EXIT_INTERRUPTED = 1, 2, 3, 130


def print_line(text: str = "") -> None:
    """Print `text` to standard output, with unprintable characters escaped."""
    click.echo(_escape_lines(text))


class StderrHandler(logging.Handler):
    """A logging handler that prints escaped messages to the current `sys.stderr`."""

    def emit(self, record: logging.LogRecord) -> None:
        # click.echo would bypass rich's redirection and corrupt the progress bar.
        print(_escape_lines(record.getMessage()), file=sys.stderr, flush=True)


@contextmanager
def show_progress(
    output_path: Path | None = None, requires_out_option: bool = False
) -> Iterator[ProgressCallback]:
    """Yield a progress callback, and add resume instructions to a Ctrl-C.

    `output_path` is where finished rows are stored. `requires_out_option` is whether resuming needs `--out`.
    """
    try:
        with display_cli_progress() as on_progress:
            yield on_progress
    except KeyboardInterrupt:
        rerun_suffix = f"with {format_command(['--out', output_path])}" if requires_out_option else "again"
        resume_hint = (
            f" The finished deals are saved in {output_path}. To resume, run the same command {rerun_suffix}."
        )
        raise KeyboardInterrupt(f"Stopped.{resume_hint if output_path else ''}") from None


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, allow_nan=False))


def format_command(arguments: Iterable[object]) -> str:
    """Quote and join `arguments` for this platform's shell."""
    texts = [str(argument) for argument in arguments]
    return " ".join(map(_quote_for_windows, texts)) if os.name == "nt" else shlex.join(texts)


def _quote_for_windows(argument: str) -> str:
    """Quote `argument` for PowerShell, which interprets an unquoted @, comma or #.

    Double quotes are preferred because they also work in cmd, but they do not escape $ or a backtick.
    """
    if re.fullmatch(r"[\w./\\:=+-]+", argument):
        return argument
    if re.search('[$`"“”„]', argument):
        return "'" + re.sub("(['‘’‚‛])", r"\1\1", argument) + "'"
    return f'"{argument}"'


def _escape_lines(text: str) -> str:
    return "\n".join(map(escape_unprintable, text.split("\n")))
