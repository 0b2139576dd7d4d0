"""The search with the referee alone: its verdicts against the solver's, and its limits."""

import tracemalloc

import pytest

from solver.core.independent_search import search_independently
from solver.core.limits import DEFAULT_MEMORY, Limits
from solver.core.options import resolve_options
from solver.games import get_game_class
from solver.games.pyramid.rules.position import Position as PyramidPosition
from solver.games.spider.rules.position import Position as SpiderPosition

SIMPLE_SIMON = get_game_class("simple-simon")()


def create_pyramid_endgame(deal):
    return PyramidPosition((*deal.pyramid[:3], *[None] * 25), deal.stock[:6])


def create_spider_toy(deal):
    """Return three columns and one row of stock, from the four lowest ranks of three suits."""
    cards = tuple(card for column in deal.columns for card in column if card % 13 < 4 and card < 39)
    return SpiderPosition((cards[:3], cards[3:6], cards[6:9]), (1, 1, 1), cards[9:], (0, 1, 2), ranks=4)


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("pyramid", {}),
        ("pyramid", {"passes": 2, "waste-only": True}),
        ("pyramid", {"passes": "unlimited"}),
        ("spider", {}),
        ("spider", {"dealing": "relaxed"}),
    ],
)
def test_independent_search_agrees_with_solver(name, rules):
    game, outcomes = get_game_class(name)(rules), set()
    options = resolve_options(game.solver.options, {"search": "dfs"}, "the solver")
    for seed in range(100):
        start = (
            create_pyramid_endgame(game.deal(seed))
            if name == "pyramid"
            else create_spider_toy(SIMPLE_SIMON.deal(seed))
        )
        result = search_independently(game, start, 10**5, DEFAULT_MEMORY)
        assert result.outcome == game.solver.solve(start, options, Limits(10**6, 2**24)).outcome
        assert game.referee(start).replay(result.moves).won == (result.outcome == "won")
        outcomes.add(result.outcome)
    assert outcomes == {"won", "unwinnable"}


def test_independent_search_needs_budget_for_every_position():
    start = SIMPLE_SIMON.deal(3)
    position_count = search_independently(SIMPLE_SIMON, start, 10**5, DEFAULT_MEMORY).nodes
    assert search_independently(SIMPLE_SIMON, start, position_count, DEFAULT_MEMORY).outcome == "unwinnable"
    result = search_independently(SIMPLE_SIMON, start, position_count - 1, DEFAULT_MEMORY)
    assert (result.outcome, result.reason) == ("unknown", "budget")


@pytest.mark.parametrize("name", ["pyramid", "spider"])
def test_independent_search_stays_within_memory(name):
    game, memory = get_game_class(name)(), 2**19
    start = game.deal(0)
    tracemalloc.start()
    try:
        result = search_independently(game, start, 10**9, memory)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (result.outcome, result.reason) == ("unknown", "memory") and peak_bytes < memory
