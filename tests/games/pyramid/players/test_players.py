from collections import Counter
from dataclasses import replace
from itertools import islice, permutations
from random import Random

import pytest
from hypothesis import given, settings

from solver.core.cards import KING, UNKNOWN, rank_of
from solver.core.errors import InputError
from solver.core.expert import LineEvaluation
from solver.core.options import resolve_options
from solver.core.search_control import SearchControl
from solver.games.pyramid.game import Pyramid
from solver.games.pyramid.players.advice import rank_lines
from solver.games.pyramid.players.determinization import fill_unknown_cards, sample_unknown_cards
from solver.games.pyramid.rules.referee import is_consistent
from tests.games.pyramid.positions import (
    RANDOM_GENERATORS,
    build_position,
    create_random_endgame,
    create_random_game,
    find_shortest_length,
    play_random_moves,
)


def run_player(game, start, player, **options):
    return game.expert.play(
        start, player, resolve_options(game.players[player], options, player), SearchControl()
    )


@pytest.mark.parametrize("passes, deal_count", [(1, 400), (3, 60)])
def test_win_rates_order_random_greedy_expert(passes, deal_count):
    game = Pyramid({"passes": passes})
    random, greedy, expert = (
        sum(
            run_player(game, game.deal(seed), player, **options).outcome == "won"
            for seed in range(deal_count)
        )
        for player, options in [("random", {}), ("greedy", {}), ("expert", {"effort": 1})]
    )
    assert random <= greedy < expert / 1.5


@settings(max_examples=100)
@given(RANDOM_GENERATORS)
def test_players_make_legal_moves_under_random_rules(random):
    game = create_random_game(random)
    start = create_random_endgame(random, game, random.randint(1, 10))
    for player in "random", "greedy", "expert":
        result = run_player(game, start, player)
        referee = game.referee(start).replay(result.moves)
        assert referee.won == (result.outcome == "won")
        assert referee.won or result.reason == ("resigned" if referee.legal_moves() else "stuck")


@settings(max_examples=60)
@given(RANDOM_GENERATORS)
def test_expert_is_optimal_with_known_stock(random):
    game = Pyramid({**create_random_game(random).explicit_rules, "passes": 2})
    start = replace(create_random_endgame(random, game, 5), pass_number=2)
    assert (run_player(game, start, "expert").outcome == "won") == (
        find_shortest_length(game, start) is not None
    )


def test_greedy_prefers_pyramid_card_to_waste_card():
    assert run_player(Pyramid(), build_position("6D", "7H", "6C"), "greedy").moves == ("6D+7H",)


@pytest.mark.parametrize("player", ["greedy", "random"])
def test_baseline_players_remove_last_card(player):
    game = Pyramid()
    (lone_king,) = game.parse_positions([f"pyramid: KD{' --' * 27}", "stock:"])
    assert game.expert.play(lone_king, player, {}, SearchControl()).moves == ("KD",)
    assert game.expert.play(game.deal(840), "greedy", {}, SearchControl()).outcome == "won"


def test_player_seed_changes_random_game():
    game = Pyramid()
    assert run_player(game, game.deal(0), "random") != run_player(
        game, game.deal(0), "random", **{"player-seed": 1}
    )


def test_list_lines_finds_every_line_to_next_reveal():
    lines = Pyramid().expert.generate_lines(build_position("2D 6D 7H", "JS ?? ??"))
    assert sorted(" ".join(line) for line, _ in lines) == ["6D+7H 2D+JS", "6D+7H draw", "draw"]


@settings(max_examples=50)
@given(RANDOM_GENERATORS)
def test_sample_unknown_cards_is_consistent_with_partial_gone(random):
    game = create_random_game(random)
    view = play_random_moves(random, game, 15).view()
    view = replace(view, gone=tuple(random.sample(view.gone, random.randint(0, len(view.gone)))))
    for cards in islice(sample_unknown_cards(view, game.rules["faces"], random), 5):
        assert len(set(cards)) == view.unknown_count and set(cards) <= set(view.list_unseen_cards())
        assert is_consistent(fill_unknown_cards(view, cards), game.rules["faces"])


def test_sample_unknown_cards_is_uniform():
    view = build_position("6D 7H", "?? ??")
    # Two of 4 kings, a 6 and a 7 of 3 each, or another pair: 6, 9 and 5 * 16 ways.
    min_rank_counts = Counter(
        min(map(rank_of, cards)) for cards in islice(sample_unknown_cards(view, "standard", Random(0)), 4750)
    )
    assert min_rank_counts[KING] == pytest.approx(300, rel=0.2) and min_rank_counts[5] == pytest.approx(
        450, rel=0.15
    )


def test_rank_lines_matches_exact_win_probability():
    # Every later move is forced, so the win probability is the fraction of winnable orders.
    game = Pyramid({"clear": "all"})
    view = game.referee(build_position("KS", "6C 5H 7H 8H")).view()
    outcomes = [
        find_shortest_length(game, fill_unknown_cards(view, order)) is not None
        for order in permutations(view.list_unseen_cards())
    ]
    assert 0 < sum(outcomes) < len(outcomes)
    (evaluation,) = game.expert.rank_lines(view, 3, SearchControl())
    assert evaluation.moves == ("KS", "draw")
    assert evaluation.win_probability == pytest.approx(sum(outcomes) / len(outcomes), abs=0.05)


def test_rank_lines_gives_probability_one_only_to_immediate_win():
    first, second = Pyramid().expert.rank_lines(build_position("6D", "7H ?? ??"), 2, SearchControl())
    assert first == LineEvaluation(("6D+7H",), 1.0)
    assert second.moves == ("draw",) and 0.99 < second.win_probability < 1


def test_rank_lines_returns_solution_or_nothing_for_known_position():
    game = Pyramid({"passes": 2})
    assert game.expert.rank_lines(build_position("6D", "KS 7H", pass_number=2), 3, SearchControl()) == [
        LineEvaluation(("KS", "6D+7H"), 1.0)
    ]
    assert game.expert.rank_lines(build_position("6D 7H", pass_number=2), 3, SearchControl()) == []


@settings(max_examples=25)
@given(RANDOM_GENERATORS)
def test_rank_lines_is_legal_with_scattered_unknown_cards(random):
    game = create_random_game(random)
    true_position = play_random_moves(random, game, random.randint(0, 40)).position()

    def hide_random_cards(cards):
        return tuple(UNKNOWN if random.random() < 0.2 else card for card in cards)

    stock, waste = (
        true_position.stock[:1] + hide_random_cards(true_position.stock[1:]),
        hide_random_cards(true_position.waste[:-1]) + true_position.waste[-1:],
    )
    view = replace(true_position, stock=stock, waste=waste)
    for evaluation in rank_lines(view, game.rules, 3, 1, SearchControl(), node_budget=20_000):
        referee = game.referee(view).replay(evaluation.moves)
        assert referee.won or referee.list_unnamed_cards()
        assert 0 <= evaluation.win_probability <= 1


def test_rank_lines_rejects_unknown_face_up_card():
    with pytest.raises(InputError, match="the stock's top card lies face up"):
        Pyramid().expert.rank_lines(build_position("6D", "?? ?? ??"), 1, SearchControl())
