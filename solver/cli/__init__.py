"""The `solve` command. Its modules import numba, pyarrow and pandas lazily, so that --help is fast."""

import errno
import io
import os
import sys
from functools import wraps
from importlib import import_module
from typing import Any

import click
from click.core import ParameterSource

from solver.cli.job import job_options, run_main_job
from solver.cli.options import Command
from solver.cli.output import EXIT_BAD_INPUT, EXIT_FAILURE, EXIT_ILLEGAL_MOVE, EXIT_INTERRUPTED, StderrHandler
from solver.core.errors import IllegalMoveError, InputError, SolverError
from solver.core.log import LOGGER, log_warning
from solver.core.parsing.files import escape_unprintable
from solver.core.version import VERSION
from solver.games import GAMES

COMMANDS = (
    "play",
    "import",
    "deal",
    "check",
    "hint",
    "show",
    "review",
    "report",
    "compare",
    "grade",
    "compile",
)


class CommandGroup(click.Group):
    """A command group that imports subcommands on demand, and maps errors to messages and exit statuses."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        """Run the command, with log messages written to stderr."""
        LOGGER.addHandler(handler := StderrHandler())
        try:
            return super().main(*arguments, **options)
        finally:
            LOGGER.removeHandler(handler)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = "importing" if cmd_name == "import" else cmd_name
        return import_module(f"solver.cli.{module}").command if cmd_name in COMMANDS else None

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        """Resolve the subcommand, with a usage error if a game or a deal file is given instead."""
        if args[0].lower() in GAMES:
            ctx.fail(f"the game must be passed as an option: --game {args[0].lower()}")
        if args[0] not in COMMANDS and os.path.isfile(args[0]):
            ctx.fail(f"a deal file must be passed as an option: --deal {escape_unprintable(args[0])}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        """Invoke the subcommand, and convert an expected exception to a message and an exit status."""
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")  # an unencodable character must not abort a job
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt as interrupt:
            log_warning(str(interrupt) or "Stopped.")
            ctx.exit(EXIT_INTERRUPTED)
        except (SolverError, OSError, MemoryError) as error:
            if isinstance(error, OSError) and error.errno == errno.EPIPE:
                raise  # the pipe was closed, as by `head`; click exits silently
            log_warning(f"Error: {str(error) or 'out of memory'}")
            ctx.exit(_get_exit_status(error))


def _get_exit_status(error: Exception) -> int:
    if isinstance(error, IllegalMoveError):
        return EXIT_ILLEGAL_MOVE
    return EXIT_BAD_INPUT if isinstance(error, InputError) else EXIT_FAILURE


def _skip_for_subcommand(run_job: Command) -> Command:
    """Call `run_job` only if there is no subcommand, so that a subcommand does not process its options."""

    @wraps(run_job)
    def wrapper(**options: Any) -> None:
        context = click.get_current_context()
        if context.invoked_subcommand is None:
            run_job(**options)
        elif any(context.get_parameter_source(name) is ParameterSource.COMMANDLINE for name in options):
            raise InputError(f"options must follow the command: solve {context.invoked_subcommand} --...")

    return wrapper


@click.group(
    "solve",
    cls=CommandGroup,
    invoke_without_command=True,
    no_args_is_help=True,
    subcommand_metavar="| COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@_skip_for_subcommand
@job_options
@click.version_option(VERSION, message="%(version)s")
def main(**options: Any) -> None:
    """Solve or play deals of solitaire, and store a row for each.

    \b
    Can these deals be won, with every card known?
      solve --game spider --suits 4 --seeds 0-9999
    How often does a player win who sees only face-up cards?
      solve --game spider --seeds 0-9999 --player expert
    A comma list of rules, players or efforts runs every combination:
      solve --suits 1,2,4 --player tips,expert --seeds 0-999 --out sweep
    """
    run_main_job(**options)
