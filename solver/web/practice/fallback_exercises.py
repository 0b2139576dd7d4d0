"""Exercises from the games of a weak built-in player, for a user who has no unpractised mistake."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from solver.core.game import Game
from solver.core.game_record import GameRecord
from solver.core.results import Line
from solver.storage.practice_store import Exercise
from solver.web import tasks
from solver.web.practice.exercise import create_exercise

FIRST_SEED = 7 * 10**9  # Far above the seeds of the Play page, so that an exercise reveals none of those.
BATCH_DEAL_COUNT = 100  # deals that one task searches
MAX_LINE_LENGTH = 10  # moves in the better line, unless it is a certain win
_MAX_REVIEWS_PER_BATCH = 4
_MAX_AUTO_MOVES = 30


def find_fallback_exercise(game: Game[Any], batch_index: int) -> Exercise | None:
    """Return an exercise from the deals of batch `batch_index`, or None if none is suitable.

    It returns only one, because the mistakes of one game are very similar.
    """
    player, first_seed = tasks.get_baseline_player(game), FIRST_SEED + batch_index * BATCH_DEAL_COUNT
    deals = map(game.deal, range(first_seed, first_seed + BATCH_DEAL_COUNT))
    for deal, moves in islice(_iter_lost_games(game, player, deals), _MAX_REVIEWS_PER_BATCH):
        mistakes = tasks.summarize_game_mistakes(game, deal, moves, is_lost=False).exercise_steps
        suitable_mistakes = [
            step for step in mistakes if len(step.best_line) <= MAX_LINE_LENGTH or step.best_chance == 1
        ]
        if suitable_mistakes:
            return create_exercise(game.write(deal), moves, suitable_mistakes[0], player=player or "")
    return None


def _iter_lost_games(game: Game[Any], player: str | None, deals: Iterable[Any]) -> Iterator[tuple[Any, Line]]:
    """Yield the deal and moves of each game that `player` loses and the expert wins.

    Most Pyramid deals are unwinnable, and reviewing them is slow and finds no mistake. If `player` is None,
    the games consist of automatic moves, and the expert is not consulted.
    """
    for deal in deals:
        moves = tasks.play_deal(player, game, deal).moves if player else _play_auto_moves(game, deal)
        is_lost = not game.referee(deal).replay(moves).won
        if is_lost and (not player or tasks.play_deal("expert", game, deal).outcome == "won"):
            yield deal, moves


def _play_auto_moves(game: Game[Any], deal: Any) -> Line:
    """Return a line of the top-ranked automatic moves that repeats no position."""
    record, visited = GameRecord(game, deal), {deal}
    while record.ply < _MAX_AUTO_MOVES:
        moves = [move for move in record.list_legal_moves() if record.play(move).position not in visited]
        if not moves:
            break
        record = record.play(max(moves, key=partial(game.rank_auto_move, record.position)))
        visited.add(record.position)
    return record.moves
