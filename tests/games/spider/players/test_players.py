"""Tests of Spider's built-in players. Requirements common to all games are in test_contract.py."""

from dataclasses import replace

import numpy as np
import pytest
from numba import njit

from solver.core.options import resolve_options
from solver.core.search_control import SearchControl
from solver.games.spider.engine.board import encode_position
from solver.games.spider.game import Spider, Spiderette
from solver.games.spider.network import features, value
from solver.games.spider.players.options import TIPS
from solver.games.spider.rules.referee import SpiderReferee
from tests.games.spider.positions import build_position, format_run


def play_game(start, player, dealing="standard", **overrides):
    game = Spider({"dealing": dealing})
    result = game.expert.play(
        start, player, resolve_options(game.players[player], overrides, player), SearchControl()
    )
    assert game.referee(start).replay(result.moves).won == (result.outcome == "won")
    return result


def count_wins(suit_count, deal_count, player, **overrides):
    return sum(
        play_game(Spider({"suits": suit_count}).deal(seed), player, **overrides).outcome == "won"
        for seed in range(deal_count)
    )


@pytest.mark.slow
def test_players_reach_baseline_win_rates():
    # Each bound is 2 standard deviations below the rate (47%, 80% and 96%), to tolerate a retrained net.
    assert count_wins(4, 150, "expert", effort=1) >= 58
    assert count_wins(2, 50, "expert", effort=1) >= 34
    assert count_wins(1, 50, "expert", effort=1) >= 45
    assert count_wins(1, 100, "tips") > count_wins(1, 100, "greedy") > 20 > count_wins(1, 100, "random")


@pytest.mark.parametrize("player", ["greedy", "tips", "expert"])
def test_player_splits_runs_to_fill_columns_before_deal(player):
    start = build_position(
        format_run("S", "K", "2"), format_run("H", "K", "T"), stock="AS " + format_run("H", "9")
    )
    assert play_game(replace(start, pack=(0, 1)), player).outcome == "won"


@pytest.mark.parametrize("player", ["tips", "expert"])
def test_planner_keeps_enough_cards_for_last_deal(player):
    start = build_position(
        format_run("S", "K", "2"), "AS", format_run("H", "K", "J"), stock=format_run("H", "T")
    )
    assert play_game(replace(start, pack=(0, 1)), player).outcome == "won"


@pytest.mark.parametrize("player", ["random", "greedy"])
def test_simple_player_never_repeats_position(player):
    for seed in range(10):
        start = Spiderette().deal(seed)  # It has no duplicate cards, which the player would distinguish.
        referee = SpiderReferee(start)
        positions = [start, *(referee.replay([move]).position() for move in play_game(start, player).moves)]
        assert len(set(positions)) == len(positions) > 4


@pytest.mark.parametrize("tip", TIPS)
def test_tips_player_depends_on_each_tip(tip):
    deals = [Spider().deal(seed) for seed in range(5)]
    assert [play_game(deal, "tips", without=tip) for deal in deals] != [
        play_game(deal, "tips") for deal in deals
    ]


def test_loss_reason_distinguishes_stuck_from_resigned():
    kings = build_position("<QS> " + format_run("S", "J") + " KS", format_run("H", "Q") + " KH", width=2)
    assert play_game(replace(kings, pack=(0, 1)), "expert").reason == "stuck"
    with_useless_move = build_position(
        "<QS> " + format_run("S", "J") + " KS QH", format_run("H", "J") + " KH", width=2
    )
    assert play_game(replace(with_useless_move, pack=(0, 1)), "expert").reason == "resigned"


def test_reveal_sampling_is_independent_of_stock_order():
    def play_until_first_deal(start):
        moves = play_game(start, "expert", effort=17).moves
        return moves[: moves.index("deal") + 1]

    for seed in range(5):
        start = Spiderette().deal(seed)
        assert play_until_first_deal(start) == play_until_first_deal(replace(start, stock=start.stock[::-1]))


def test_feature_indexes_are_within_net_bounds():
    """Check the feature ranges, because the kernels index the weights without bounds checks."""
    extract = njit(
        lambda decks, boards, extracted: features.extract_features(decks[0], boards[0], extracted[0])
    )
    extracted = np.zeros(1, features.FEATURES)
    assert {value.load_net(suits).shape for suits in (1, 2, 4)} == {(value.ROW_COUNT, 32)}
    for suits, player in ((1, "expert"), (4, "random"), (4, "expert")):
        start = Spider({"suits": suits}).deal(3)
        referee = SpiderReferee(start)
        for move in play_game(start, player).moves:
            extract(*encode_position(referee.replay([move]).view(), "standard"), extracted)
            assert extracted["active"].max() < features.GROUP_FEATURE_COUNT
            assert extracted["active_global"].max() < features.GLOBAL_FEATURE_COUNT


def test_advice_is_legal_sorted_and_ends_at_first_reveal():
    game, start = Spider(), Spider().deal(1)
    moves = play_game(start, "expert").moves
    for move_count in range(0, len(moves) - 1, 25):
        view = game.referee(start).replay(moves[:move_count]).view()
        advice = game.expert.rank_lines(view, 3, SearchControl())
        probabilities = [candidate.win_probability for candidate in advice]
        assert probabilities == sorted(probabilities, reverse=True) and all(
            0 <= probability <= 1 for probability in probabilities
        )
        for candidate in advice:
            referee = game.referee(view).replay(candidate.moves[:-1])
            assert referee.hidden_count == game.referee(view).hidden_count
            assert (
                referee.replay(candidate.moves[-1:]).won
                or referee.hidden_count < game.referee(view).hidden_count
            )
