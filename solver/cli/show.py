"""`solve show`: replay one game."""

import sys
from typing import Any

import click

from solver.cli.board_loading import add_run_argument, load_board, moves_option, write_page
from solver.cli.options import deal_options, game_options
from solver.core.game import Game
from solver.core.log import log_warning
from solver.rendering.replay_page import render_replay_page
from solver.storage.seeds import Seeds
lazy from solver.rendering.terminal import print_game, run_interactive_replay


@click.command("show")
@add_run_argument("html", "reveal")
@game_options
@deal_options
@moves_option
@click.option("--html", metavar="PAGE", help="Write the game as one HTML page; - is standard output.")
@click.option("--reveal", is_flag=True, help="Show the face-down cards.")
def command(
    run: str | None,
    game: Game[Any],
    seeds: Seeds | None,
    numbering: str,
    deal: str | None,
    moves: str | None,
    html: str | None,
    reveal: bool,
) -> None:
    """Replay one game, in the terminal or as a page.

    \b
      solve show RUN --seeds 17
      solve show --game pyramid --deal deck.txt --moves moves.txt --html game.html
    """
    board = load_board(run, game, seeds, numbering, deal, moves)
    if html is not None:
        write_page(render_replay_page(board.build_replay(), reveal=reveal), html)
    else:
        if board.moves and sys.stdin.isatty() and sys.stdout.isatty():
            run_interactive_replay(board.build_replay(), reveal, click.getchar)
        else:
            print_game(board.build_replay(), reveal)
    if run is None and moves is None and not board.moves:
        log_warning("This is the deal alone. To replay a game, give --moves FILE or a run.")
