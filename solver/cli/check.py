"""`solve check`: verify a list of moves or the rows of a run."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import click

from solver.board import Board
from solver.cli.board_loading import add_run_argument, load_deal_and_moves, moves_option
from solver.cli.options import (
    budget_option,
    deal_options,
    game_options,
    jobs_option,
    json_option,
    memory_option,
)
from solver.cli.output import EXIT_ILLEGAL_MOVE, print_json, print_line, show_progress
from solver.core.errors import IllegalMoveError, InputError
from solver.core.formatting import format_count
from solver.core.game import Game
from solver.core.independent_search import DEFAULT_BUDGET
from solver.core.limits import Limits
from solver.core.process_setup import parse_job_count
from solver.rendering.outcome_messages import describe_ending
from solver.storage.seeds import Seeds
lazy from solver.storage.verification import verify_run

_MISSING_INPUT_MESSAGE = "nothing to check; pass --moves FILE with a deal, a saved --deal, or a run"
_RUN_OPTIONS = ("replay_only", "independent", "budget", "memory", "jobs")


@click.command("check")
@add_run_argument("as_json", *_RUN_OPTIONS)
@game_options
@deal_options
@moves_option
@click.option("--replay-only", is_flag=True, help="Do not search a run's unwinnable deals again.")
@click.option(
    "--independent",
    is_flag=True,
    help=f"Search them with the referee alone; --budget defaults to {DEFAULT_BUDGET:,}.",
)
@budget_option
@memory_option
@jobs_option
@json_option
def command(
    run: str | None,
    game: Game[Any],
    seeds: Seeds | None,
    numbering: str,
    deal: str | None,
    moves: str | None,
    as_json: bool,
    **run_options: Any,
) -> None:
    """Verify a list of moves, or every game of a run.

    A run's unwinnable deals are searched again. The exit status is 3 if a move is illegal or a row is false.

    \b
      solve check --game spider --seeds 17 --moves moves.txt
      solve check RUN
      solve check RUN --independent --budget 1000000
    """
    if run is None:
        for name, value in run_options.items():
            if value not in (None, False):
                raise InputError(f"--{name.replace('_', '-')} requires a run")
        if moves is None and deal is None:
            raise InputError(_MISSING_INPUT_MESSAGE)
        board, all_moves = load_deal_and_moves(game, seeds, numbering, deal, moves)
        if moves is None and not all_moves:
            raise InputError(_MISSING_INPUT_MESSAGE)
        is_valid = _check_moves(board, all_moves, as_json)
    else:
        is_valid = _check_run(run, seeds, as_json, **run_options)
    if not is_valid:
        click.get_current_context().exit(EXIT_ILLEGAL_MOVE)


def _check_moves(board: Board, moves: Sequence[str], as_json: bool) -> bool:
    """Play `moves` on `board`, print the verdict, and return whether all of them are legal."""
    error_message = None
    try:
        for move in moves:
            board.push(move)
    except IllegalMoveError as error:
        error_message = str(error)
    verdict = "illegal" if error_message else "won" if board.won else "not finished"
    end = None if error_message else describe_ending(board.game, board.true_position)
    if as_json:
        print_json(
            {
                "verdict": verdict,
                "fault": error_message,
                "length": len(moves),
                "cleared": board.cleared,
                "score": board.score,
                "ending": end.text if end else None,
            }
        )
        return not error_message
    description = f"{format_count(len(moves), 'legal move')}, {board.cleared} cards cleared"
    description += f", score {board.score}" * (board.score is not None)
    print_line(f"{verdict}: {error_message or description}")
    if end and (not board.won or board.game.get_goal_progress(board.true_position)):
        print_line(end.text)
    if verdict != "won":
        print_line(f"\nThe position {'before that move' if error_message else 'now'}:\n{board.text()}")
    return not error_message


def _check_run(
    run: str,
    seeds: Seeds | None,
    as_json: bool,
    *,
    replay_only: bool,
    independent: bool,
    budget: str | None,
    memory: str | None,
    jobs: str | None,
) -> bool:
    """Verify the rows of `run`, print the counts, and return whether no row is faulty."""
    with show_progress() as on_progress:
        result = verify_run(
            run,
            seeds,
            replay_only=replay_only,
            independent=independent,
            limits=Limits.parse(budget, memory=memory),
            job_count=parse_job_count(jobs),
            on_progress=on_progress,
        )
    if as_json:
        print_json(asdict(result))
    else:
        for message in result.faults:
            print_line(message)
        print_line(
            f"rows: {result.rows:,}; games replayed: {result.replayed:,}; "
            f"rows with no moves to replay: {result.without_moves:,}; faulty: {result.faulty:,}"
        )
        if result.confirmed or result.unconfirmed:
            method = "the referee alone" if independent else "a new search"
            print_line(
                f"unwinnable rows confirmed by {method}: {result.confirmed:,}; "
                f"not confirmed: {result.unconfirmed:,}"
            )
        if independent and result.unconfirmed:
            print_line("A larger --budget or more --memory may confirm more of them.")
    return not result.faulty
