"""Calls the CLI's entry point as its console script does."""

import io
import json
import shlex
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

from solver.cli import main

IDENTITY = {"game", "suits", "rules", "numbering", "player", "options"}
COUNTS = {"deals", "won", "unwinnable", "unknown", "lost", "rate", "low", "high"}
COMPARISON = "deals both only_first only_second neither unknown difference low high p".split()
COLUMNS = dict(
    column.split(":")
    for column in (
        "game:string suits:int8 rules:string numbering:string player:string options:string seed:int64 "
        "outcome:string reason:string deal:string moves:string length:int32 cleared:int16 hidden:int16 "
        "nodes:int64 budget:int64 seconds:double version:string"
    ).split()
)


def run_cli(command_line, stdin_text="", status=0):
    """Run `solve COMMAND_LINE`, assert that it exits with `status`, and return its standard output."""
    stdin, stdout, stderr = (
        io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="\n") for text in (stdin_text, "", "")
    )
    with patch.object(sys, "stdin", stdin), redirect_stdout(stdout), redirect_stderr(stderr):
        try:
            main(shlex.split(command_line), prog_name="solve")
        except SystemExit as system_exit:
            stderr.seek(0)
            assert system_exit.code == status, stderr.read()
    stdout.seek(0)
    return stdout.read()


def run_cli_json(command_line, **options):
    return json.loads(run_cli(f"{command_line} --json", **options))
