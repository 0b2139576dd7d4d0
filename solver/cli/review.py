"""`solve review`: separate mistakes from luck in one game."""

from typing import Any

import click

from solver.advisor.analyzer import Analyzer
from solver.cli.board_loading import add_run_argument, load_board, moves_option, write_page
from solver.cli.options import deal_options, game_options, json_option, limit_options
from solver.cli.output import print_json, print_line, show_progress
from solver.core.errors import InputError
from solver.core.game import Game
from solver.core.limits import Limits
from solver.rendering.replay_page import check_page_path, render_replay_page, save_page
from solver.rendering.review_json import serialize_review
from solver.rendering.review_text import format_review
from solver.storage.seeds import Seeds


@click.command("review")
@add_run_argument("html", "as_json", "budget", "timeout", "memory")
@game_options
@deal_options
@moves_option
@click.option(
    "--html", metavar="PAGE", help="Write the replay page, with a graph of the chance; - is standard output."
)
@limit_options
@json_option
def command(
    run: str | None,
    game: Game[Any],
    seeds: Seeds | None,
    numbering: str,
    deal: str | None,
    moves: str | None,
    html: str | None,
    limits: Limits,
    as_json: bool,
) -> None:
    """Report where a game was lost, by mistakes or by luck.

    Moves are evaluated only on the cards that the player had seen. Type ?? for cards never revealed. If
    every card is known, it also finds how long the game was winnable. --budget and --memory limit
    each such search, and --timeout the whole review.

    \b
      solve review RUN --seeds 9 --html review.html
      solve review --game spider --deal table.txt --moves moves.txt
    """
    if html == "-" and as_json:
        raise InputError("--html - and --json cannot both write to standard output")
    board = load_board(run, game, seeds, numbering, deal, moves)
    if html is not None and html != "-":
        check_page_path(html)
    with show_progress() as on_progress:
        review = board.compute_review(Analyzer.create(board.game, limits=limits), on_progress)
    replay = board.build_replay()
    if as_json:
        if html is not None:
            save_page(render_replay_page(replay, review), html)
        print_json(serialize_review(review))
        return
    if html != "-":
        heading = [replay.heading, replay.ending and replay.ending.text]
        print_line("\n".join(filter(None, [*heading, f"\n{format_review(review)}"])))
    if html is not None:
        write_page(render_replay_page(replay, review), html)
