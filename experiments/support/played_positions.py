"""Positions like those that players ask about: late in four-suit Spider games that go on to be lost."""

from collections.abc import Iterable, Iterator

from solver.core.options import resolve_options
from solver.core.results import Line
from solver.core.search_control import SearchControl
from solver.games.spider.game import Spider
from solver.games.spider.rules.position import Position

GAME = Spider()
_PLAYERS: tuple[tuple[str, dict[str, int]], ...] = (
    ("tips", {}),
    ("expert", {"effort": 1}),
)  # for even and odd seeds
_MAX_STOCK_SIZE = 30


def iter_lost_games(seeds: Iterable[int]) -> Iterator[tuple[Position, Line]]:
    """Yield the deal and the moves of each game of `seeds` that its weak player loses."""
    for seed in seeds:
        player, options = _PLAYERS[seed % len(_PLAYERS)]
        deal = GAME.deal(seed)
        result = GAME.expert.play(
            deal, player, resolve_options(GAME.players[player], options, player), SearchControl()
        )
        if result.outcome == "lost":
            yield deal, result.moves


def iter_played_positions(seeds: Iterable[int]) -> Iterator[Position]:
    """Yield the position just after each of the last four rows, in each lost game of `seeds`."""
    for deal, moves in iter_lost_games(seeds):
        referee = GAME.referee(deal)
        for move in moves:
            stock_size = len(referee.stock)
            referee.play(move)
            if len(referee.stock) < stock_size and len(referee.stock) <= _MAX_STOCK_SIZE:
                yield referee.position()
