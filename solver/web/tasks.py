"""The functions that the routes submit to the task queue, and their helpers."""

from functools import cache, partial
from typing import Any

from solver.advisor.analyzer import Analyzer
from solver.advisor.hints import Advisor
from solver.advisor.review.mistakes import AttemptScore, MistakeSummary, score_attempt, summarize_mistakes
from solver.board import Board
from solver.core.compilation import compile_on_spare_cores
from solver.core.errors import InputError
from solver.core.forfeit import is_lost_in_play
from solver.core.game import Game
from solver.core.limits import Limits
from solver.core.options import resolve_options
from solver.core.results import Line, SearchResult
from solver.core.search_control import SearchControl
from solver.core.verification import verify_result
from solver.core.worker_process import send_event
from solver.games import list_hint_compilation_tasks
from solver.rendering.display_text import WebStyle
from solver.rendering.hint_text import RecommendedLine, format_recommended_line
from solver.rendering.replay_page import ReplayPage, build_replay_page
from solver.storage.reader import load_game_from_row
from solver.web.task_messages import CompileStarted, report_progress, report_timeout

HINT_TIMEOUT_SECONDS, REVIEW_TIMEOUT_SECONDS = 10, 60  # Compilation time is excluded.


def compile_kernels(game: Game[Any]) -> None:
    """Compile the expert's and the solver's kernels for `game`, with their default options."""
    with compile_on_spare_cores(
        partial(list_hint_compilation_tasks, game, game.expert is None),
        lambda _, done, total: send_event(CompileStarted(done, total)),
    ):
        if game.expert:  # first, since the spare cores begin with the solver
            game.expert.rank_lines(game.referee(game.deal(0)).view(), 1, SearchControl())
            game.expert.compile_kernels("expert", resolve_options(game.players["expert"], {}, "expert"))
        game.solver.compile_kernels(resolve_options(game.solver.options, {}, "solver"))


def compute_hint(game: Game[Any], start: Any, moves: Line) -> RecommendedLine:
    """Return the recommended line after `moves` from `start`, using only the cards seen so far."""
    return format_recommended_line(
        get_advisor(game).recommend_lines(game.mask_unseen_cards(start, moves), moves), WebStyle(game)
    )


def build_review_page(row: dict[str, Any]) -> ReplayPage:
    """Return the review of the game in `row`, or only its replay if it has no move or no expert."""
    game, start, moves, row = load_game_from_row(row)
    board = Board.from_position(game, start, moves, row=row)
    try:
        game_review = board.compute_review(
            Analyzer.create(game, limits=Limits(timeout=REVIEW_TIMEOUT_SECONDS)), report_progress
        )
    except InputError:
        cause = "no built-in player can judge these rules" if moves else "no move was made"
        replay_only = build_replay_page(board.build_replay())
        return replay_only._replace(subtitle=f"{replay_only.subtitle}. Only a replay, since {cause}.")
    if game_review.timed_out:
        report_timeout()
    return build_replay_page(board.build_replay(), game_review)


def is_won_by_player(player: str, row: dict[str, Any]) -> bool:
    """Return whether the built-in `player` wins the deal of `row`."""
    game, start, _, _ = load_game_from_row(row)
    if not game.is_fully_known(start):
        raise InputError("some of their cards never showed")
    return play_deal(player, game, start).outcome == "won"


def get_baseline_player(game: Game[Any]) -> str | None:
    """Return the name of the weak built-in player that a person is compared with, or None."""
    return next((name for name in ("tips", "greedy") if name in game.players), None)


def play_deal(player: str, game: Game[Any], start: Any) -> SearchResult:
    """Play `start` with the built-in `player` and its default options, and verify the result."""
    options = resolve_options(game.players[player], {}, player)
    result = game.require_expert(player).play(start, player, options, SearchControl())
    return verify_result(result, game.referee(start))


def summarize_row_mistakes(row: dict[str, Any]) -> MistakeSummary:
    game, start, moves, row = load_game_from_row(row)
    if not moves:
        raise InputError("no move was made")
    return summarize_game_mistakes(game, start, moves, is_lost_in_play(row))


def summarize_game_mistakes(game: Game[Any], start: Any, moves: Line, is_lost: bool) -> MistakeSummary:
    analyzer = Analyzer.create(game, limits=Limits(timeout=REVIEW_TIMEOUT_SECONDS))
    summary = analyzer.run_task(
        lambda active_analyzer: summarize_mistakes(active_analyzer, start, moves, is_lost)
    )
    if not summary.is_complete:
        report_timeout()
    return summary


def score_practice_attempt(game: Game[Any], view: Any, better_line: Line, moves: Line) -> AttemptScore:
    """Score `moves` against `better_line`; both begin at `view`."""
    analyzer = Analyzer.create(game, limits=Limits(timeout=HINT_TIMEOUT_SECONDS))
    return analyzer.run_task(lambda active_analyzer: score_attempt(active_analyzer, view, better_line, moves))


def get_advisor(game: Game[Any]) -> Advisor[Any]:
    """Return the advisor for `game`. There is one instance per rule set, since it caches its searches."""
    return _create_advisor(type(game), tuple(game.explicit_rules.items()))


@cache
def _create_advisor(game_type: type[Game[Any]], rules: tuple[tuple[str, Any], ...]) -> Advisor[Any]:
    return Advisor(Analyzer.create(game_type(dict(rules)), limits=Limits(timeout=HINT_TIMEOUT_SECONDS)))
