"""The solver and its proofs on random layouts: 2 to 10 columns, any stock, and cards face up or down."""

from collections import Counter
from random import Random

import pytest

from experiments.support.relaxations import is_pooled_game_lost
from solver.core.limits import Limits
from solver.games.spider.game import Spider
from solver.games.spider.proof.reachability import find_blockade
from solver.games.spider.rules.position import Position
from solver.games.spider.rules.referee import DEALING_RULES, SpiderReferee, normalize_position
from solver.games.spider.search.solve import solve_position
from tests.games.spider.positions import generate_heights, generate_layout_rules, is_winnable

MEMORY = 2**24


def generate_toy_deal(random):
    """Return a new deal with 3 to 8 ranks and up to 8 runs, which has at most 24 cards."""
    rank_count = random.randint(3, 8)
    pack = sorted(random.randrange(4) for _ in range(random.randint(2, 24 // rank_count)))
    cards = [suit * 13 + rank for suit in pack for rank in range(rank_count)]
    random.shuffle(cards)
    heights = generate_heights(random, random.randint(2, min(10, len(cards))), len(cards))
    columns = tuple(tuple(cards.pop() for _ in range(height)) for height in heights)
    is_open = random.random() < 0.4
    down = tuple(0 if is_open else height - 1 for height in heights)
    return normalize_position(Position(columns, down, tuple(cards), tuple(pack), (), rank_count))


@pytest.mark.parametrize("dealing", DEALING_RULES)
def test_verdicts_match_referee_on_toy_layouts(dealing):
    """Replay each win, and search each loss by brute force. A larger proof is too slow to check."""
    random, counts = Random(dealing), Counter()
    for _ in range(150):
        deal = generate_toy_deal(random)
        result = solve_position(deal, dealing, {"search": "dfs"}, Limits(5000, memory=MEMORY))
        if result.outcome == "won":
            assert SpiderReferee(deal, dealing).replay(result.moves).won
            assert not find_blockade(deal) and not is_pooled_game_lost(deal, dealing, 1000)
        elif result.outcome == "unwinnable" and result.nodes <= 100:
            assert not is_winnable(deal, dealing), deal
            counts["lost with several rows"] += len(deal.stock) > len(deal.columns)
            counts["lost face up"] += not any(deal.down)
        counts[result.outcome] += 1
    assert min(counts["won"], counts["lost with several rows"], counts["lost face up"]) >= 5


def test_verdicts_match_referee_on_full_layouts():
    """No proof may call a position along a win lost, and brute force must confirm each small proof."""
    random, counts = Random(0), Counter()
    for seed in range(60):
        game = Spider(generate_layout_rules(random))
        deal = game.deal(seed)
        result = game.solver.solve(deal, {"search": "auto"}, Limits(10_000, memory=MEMORY))
        if result.outcome == "unwinnable" and 0 < result.nodes <= 1000 and len(deal.stock) < 20:
            assert not is_winnable(deal, game.dealing), game.serialized_rules
            counts["confirmed"] += 1
        referee = game.referee(deal)
        for ply, move in enumerate(result.moves):
            if ply % 8 == 0:
                position = referee.position()
                proof = game.solver.solve(position, {"search": "dfs"}, Limits(300, memory=MEMORY))
                assert proof.outcome != "unwinnable", (game.serialized_rules, seed, ply)
            referee.play(move)
        assert referee.won == (result.outcome == "won")
        counts[result.outcome] += 1
    assert min(counts["won"], counts["confirmed"]) >= 5


@pytest.mark.parametrize("rules", [{"layout": "2x5"}, {"layout": "3x3", "packs": 1}])
def test_solver_proves_long_games_with_few_columns_lost(rules):
    game = Spider(rules)
    results = [game.solver.solve(game.deal(seed), {"search": "auto"}, Limits(200_000)) for seed in range(5)]
    assert {result.outcome for result in results} == {"unwinnable"}
