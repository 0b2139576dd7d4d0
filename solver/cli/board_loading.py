"""Loading of the single game that `hint`, `check`, `show` and `review` operate on."""

from functools import wraps
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from solver.board import Board
from solver.cli.options import Command, Decorator
from solver.cli.output import print_line
from solver.core.errors import InputError
from solver.core.game import Game
from solver.core.parsing.files import format_source_name, read_lines
from solver.core.parsing.move_parser import parse_moves
from solver.rendering.replay_page import save_page
from solver.storage.deals import get_single_seed, select_single_deal
from solver.storage.seeds import Seeds
lazy from solver.storage.reader import load_stored_game

moves_option = click.option(
    "--moves", metavar="FILE", help="Moves to play after those in the --deal file; - is standard input."
)


def load_deal_and_moves(
    game: Game[Any], seeds: Seeds | None, numbering: str, deal: str | None, moves: str | None
) -> tuple[Board, list[str]]:
    """Return a board at the initial position, and the unverified moves from the files `deal` and `moves`."""
    if moves == deal == "-":
        raise InputError("--deal and --moves cannot both be standard input")
    extra_moves = [] if moves is None else parse_moves(read_lines(moves), game.move_examples)
    loaded = select_single_deal(game, seeds, numbering, deal)
    source = Path(format_source_name(deal)).name if deal else game.format_deal_name(loaded.seed, numbering)
    all_moves = (
        loaded.game.complete_moves(loaded.position, [*loaded.moves, *extra_moves])
        if extra_moves
        else loaded.moves
    )
    return Board.from_position(loaded.game, loaded.position, source=source), list(all_moves)


def load_board(
    run: str | None, game: Game[Any], seeds: Seeds | None, numbering: str, deal: str | None, moves: str | None
) -> Board:
    """Load a game from `run`, or else from the other arguments, and return its board after the last move."""
    if run is not None:
        stored = load_stored_game(run, get_single_seed(seeds))
        if seeds is not None:
            seeds.require_numbering(stored.row["numbering"], ())
        return Board.from_position(stored.game, stored.position, stored.moves, row=stored.row)
    board, all_moves = load_deal_and_moves(game, seeds, numbering, deal, moves)
    for move in all_moves:
        board.push(move)
    return board


def write_page(page: str, path: str) -> None:
    """Write `page` to `path`, or to standard output if `path` is "-"."""
    if path == "-":
        click.echo(page.encode())
    else:
        save_page(page, path)
        print_line(f"Wrote {format_source_name(path)}; open it in a browser.")


def add_run_argument(*allowed_options: str) -> Decorator:
    """Add an optional RUN argument, which excludes all options but `--seeds` and `allowed_options`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def wrapper(run: str | None, **arguments: Any) -> Any:
            context = click.get_current_context()
            for option in context.command.params:
                is_specified = context.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE
                if run is not None and is_specified and option.name not in ("run", "seeds", *allowed_options):
                    raise InputError(f"{option.opts[0]} cannot be used with a run, which defines its games")
            return command(run=run, **arguments)

        return click.argument("run", required=False)(wrapper)

    return decorate
