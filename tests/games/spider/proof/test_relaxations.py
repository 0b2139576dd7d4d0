"""Soundness tests: a relaxation must never report a winnable position as lost."""

import inspect
from collections import Counter
from random import Random

import pytest

from experiments.support.relaxations import compute_exact_verdict, create_medium_position, is_pooled_game_lost
from solver.core.limits import Limits
from solver.games.spider.game import Spider, Spiderette
from solver.games.spider.proof import reachability
from solver.games.spider.proof.reachability import find_blockade
from solver.games.spider.rules.referee import DEALING_RULES, SpiderReferee
from solver.rendering.outcome_messages import explain_loss
from tests.games.spider.positions import build_position, format_run, generate_small_position, is_winnable

# Each mutation removes one step of the reachability argument: (source fragment, replacement).
MUTATIONS = {
    "a run cannot carry a card": ("cards[-2:-1] == [card + 1]", "False"),
    "a card that turns up is not a destination": ("ranks.add(rank_of(cards[-1]))", "pass"),
    "a dealt card is not a destination": ("ranks.add(rank_of(card))", "pass"),
    "no run is finished before a column is empty": ("suits.count(suit) == position.ranks", "False"),
}


def iter_blocked_winnability(detect_blockade, dealing):
    """Yield, for each small position that `detect_blockade` reports as lost, whether brute force wins it."""
    random = Random(dealing)
    positions = (generate_small_position(random) for _ in range(4000))
    return (is_winnable(start, dealing) for start in positions if detect_blockade(start))


@pytest.mark.parametrize("dealing", DEALING_RULES)
def test_find_blockade_is_sound_on_small_games(dealing):
    winnable_flags = list(iter_blocked_winnability(find_blockade, dealing))
    assert len(winnable_flags) > 100 and not any(winnable_flags)


@pytest.mark.parametrize("mutation", MUTATIONS)
def test_small_games_detect_reachability_mutations(mutation):
    source, (original, replacement) = inspect.getsource(reachability), MUTATIONS[mutation]
    assert source.count(original) == 1
    namespace = {"__name__": reachability.__name__}
    exec(source.replace(original, replacement), namespace)
    assert any(
        any(iter_blocked_winnability(namespace["find_blockade"], dealing)) for dealing in DEALING_RULES
    )


@pytest.mark.parametrize("dealing", DEALING_RULES)
def test_pooled_game_is_sound_on_small_games(dealing):
    random = Random(dealing)
    lost = [
        start
        for start in (generate_small_position(random) for _ in range(250))
        if is_pooled_game_lost(start, dealing)
    ]
    assert len(lost) > 15 and not [start for start in lost if is_winnable(start, dealing)]


@pytest.mark.parametrize("dealing", DEALING_RULES)
def test_relaxations_agree_with_unpruned_search(dealing):
    random, verdict_counts = Random(dealing), Counter()
    for _ in range(600):
        start = create_medium_position(random)
        if is_pooled_game_lost(start, dealing) or find_blockade(start):
            verdict_counts[compute_exact_verdict(start, dealing), bool(start.stock)] += 1
    assert not verdict_counts["won", False] and not verdict_counts["won", True]
    assert min(verdict_counts["lost", False], verdict_counts["lost", True]) > 30


@pytest.mark.parametrize("dealing", DEALING_RULES)
@pytest.mark.parametrize("game_class", [Spider, Spiderette])
def test_relaxations_accept_every_position_of_a_solution(game_class, dealing):
    """Check a few solutions; `experiments.checks.spider_soundness` checks thousands."""
    checked_count = 0
    for seed, suits in enumerate((4, 4, 4, 2, 1)):
        game = game_class({"suits": suits, "dealing": dealing})
        referee = game.referee(game.deal(seed))
        for move in game.solver.solve(game.deal(seed), {"search": "beam"}, Limits(50_000)).moves:
            position = referee.position()
            assert find_blockade(position) is None
            if len(position.stock) <= len(position.columns):
                assert not is_pooled_game_lost(position, dealing, 1000)
                checked_count += 1
            referee.play(move)
    assert checked_count > 50


def test_pooled_game_moves_blocked_king_only_in_finished_run():
    assert is_pooled_game_lost(build_position("<2S> KS", "<3S> KH QH", width=2))
    assert not is_pooled_game_lost(build_position("<2H> " + format_run("S", "K", "2"), "<3H> AS", width=2))


def test_pooled_game_allows_one_card_per_destination():
    assert is_pooled_game_lost(build_position("<KS> 5S", "<KH> 5H", "<KD> 6D", width=3))


def test_pooled_game_respects_suits_when_lifting_pile():
    assert is_pooled_game_lost(build_position("<7D> 5D 4H", "<8D> 6D", "KS", width=3))
    assert not is_pooled_game_lost(build_position("<7D> 5D 4D", "<8D> 6D", "KS", width=3))


def test_pooled_game_allows_parking_before_columns_fill():
    """Moving 4H 3S off the 5S takes both empty columns; the 6D is exposed only after one is filled."""
    start = build_position("<QC> 5S 4H 3S", "6D 9C", "", "", width=4)
    assert SpiderReferee(start).replay("1-3 1-4 3-4 2-3 1-2".split()).position().down[0] == 0
    assert not is_pooled_game_lost(start)


@pytest.mark.parametrize(
    ("number", "expected_text"), [(1748, "no six can ever turn up, so no five"), (14934, "no two")]
)
def test_solver_proves_and_explains_lost_pysol_deals(number, expected_text):
    deal = Spider().deal(number, "pysol")
    result = Spider().solver.solve(deal, {"search": "auto"}, Limits(10**6))
    assert (result.outcome, result.reason) == ("unwinnable", "blockade")
    assert expected_text in explain_loss(Spider(), deal, result)
    assert Spider().solver.find_loss_proof(Spider().deal(28241, "pysol")) is None  # very hard, but winnable
