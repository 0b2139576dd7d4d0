from functools import cache

import pytest

from solver.core.limits import Limits
from solver.core.options import resolve_options
from solver.games import get_game_class

RULES = {"spider": {}, "spiderette": {}, "pyramid": {"passes": 3, "clear": "all"}}


@cache
def _find_won_game(name):
    game = get_game_class(name)(RULES[name])
    options = resolve_options(game.players["solver"], {}, "the solver")
    for deal in map(game.deal, range(20)):
        if (result := game.solver.solve(deal, options, Limits(200_000))).outcome == "won":
            return game, deal, result.moves
    raise AssertionError("none of 20 deals was won")


@pytest.fixture(params=RULES)
def won_game(request):
    """Return (game, deal, moves), where the moves clear the table."""
    return _find_won_game(request.param)
