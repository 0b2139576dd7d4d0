"""`solve hint`: print the best next moves, or coach a game interactively."""

import sys
from functools import partial
from typing import Any

import click

from solver.advisor.analyzer import Analyzer
from solver.advisor.hints import Advisor
from solver.board import Board
from solver.cli.board_loading import load_board, moves_option
from solver.cli.options import deal_options, game_options, json_option, limit_options, solver_options
from solver.cli.output import print_json, print_line, show_progress
from solver.core.errors import InputError
from solver.core.game import Game
from solver.core.limits import Limits
from solver.core.parsing.files import MAX_LINE_CHARACTERS
from solver.rendering.hint_json import serialize_hint
from solver.rendering.hint_text import format_hint
from solver.storage.seeds import Seeds
lazy from solver.cli.coach.interactive import Coach
lazy from solver.cli.hint_stream import iter_responses
lazy from solver.rendering.terminal import print_position


@click.command("hint")
@game_options
@deal_options
@moves_option
@click.option(
    "--interactive", "-i", is_flag=True, help="Coach a whole game, asking for each card that turns up."
)
@click.option("--stream", is_flag=True, help="Read one JSON deal a line, and print one JSON hint a line.")
@solver_options
@limit_options
@json_option
def command(
    game: Game[Any],
    seeds: Seeds | None,
    numbering: str,
    deal: str | None,
    moves: str | None,
    interactive: bool,
    stream: bool,
    options: dict[str, Any],
    limits: Limits,
    as_json: bool,
) -> None:
    """Print the best next moves from a position.

    With every card known: a solution, and the verdict after each move. With ?? for hidden cards: how
    many samples can be won, and the expert's best lines with their chances. Given the moves so far,
    a hint avoids repeating positions, and reports how far to undo if the game looks lost.

    \b
      solve hint --game spider --deal table.txt
      solve hint --game pyramid --deal table.txt --interactive
      solve hint --game spider --stream < deals.jsonl
    """
    if stream:
        if interactive or numbering != "standard" or (seeds, deal, moves) != (None, None, None):
            raise InputError(
                "--stream reads its deals and moves from standard input, "
                "so it excludes --deal, --moves, --seeds, --numbering and --interactive"
            )
        Analyzer.create_for_hints(game, options, limits)  # Reject an invalid option once, not on every line.
        with show_progress():
            for response in iter_responses(sys.stdin.buffer, game, partial(_compute_json, options, limits)):
                print_json(response)
        return
    if interactive and as_json:
        raise InputError("--interactive and --json are mutually exclusive")
    board = load_board(None, game, seeds, numbering, deal, moves)
    analyzer = Analyzer.create_for_hints(board.game, options, limits)
    with show_progress():
        if interactive:
            _run_coach(analyzer, board)
        elif as_json:
            print_json(_compute_json(options, limits, board))
        else:
            print_line(f"{board.text()}\n")
            print_line(format_hint(Advisor(analyzer).assess_position(board.true_start, board.moves)))


def _compute_json(options: dict[str, Any], limits: Limits, board: Board) -> dict[str, Any]:
    """Compute the hint for `board` with the solver's `options`, as JSON data."""
    advisor = Advisor(Analyzer.create_for_hints(board.game, options, limits))
    assessment = advisor.assess_position(board.true_start, board.moves)
    return {"position": board.text(), **serialize_hint(assessment)}


def _run_coach(analyzer: Analyzer[Any], board: Board) -> None:
    """Run the coach. Unless the game is won, print the saved game on exit, including on Ctrl-C."""
    coach = Coach(analyzer, board, lambda position: print_position(analyzer.game, position), print_line)
    won = False
    try:
        won = coach.run(_read_answer)
    finally:
        if not won:
            if coach.board.moves:
                print_line(f"\nThe position now:\n{coach.board.text()}")
            print_line("\nTo go on later, or for a review, save this and give it to --deal:")
            print_line(coach.format_saved_game())


def _read_answer(prompt: str) -> str | None:
    """Prompt for a line, and return it, or None at EOF. Piped input is echoed."""
    click.echo(f"{prompt}> ", nl=False)
    answer = sys.stdin.buffer.readline(MAX_LINE_CHARACTERS).decode(sys.stdin.encoding, "replace")
    if not sys.stdin.isatty():
        print_line(answer.rstrip())
    return answer or None
