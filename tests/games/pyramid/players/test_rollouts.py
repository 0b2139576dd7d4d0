"""Tests of hint rollouts from views that do not list the removed cards."""

from dataclasses import replace
from itertools import islice
from random import Random

import pytest
from hypothesis import given, settings

from solver.core.cards import UNKNOWN
from solver.core.search_control import SearchControl
from solver.games.pyramid.game import Pyramid
from solver.games.pyramid.players import rollouts
from solver.games.pyramid.players.determinization import fill_unknown_cards, sample_unknown_cards
from tests.games.pyramid.positions import (
    RANDOM_GENERATORS,
    add_goal,
    build_position,
    create_random_endgame,
    create_random_game,
)


def play_until_reveal(game, view, cards, reveal_count):
    """Return the rollout's moves before more than `reveal_count` of `cards` have been revealed."""
    start = fill_unknown_cards(view, cards)
    moves, _ = rollouts.play_without_card_set(view, start, game.rules, 0, SearchControl())
    referee = game.referee(start)
    for index, move in enumerate(moves):
        if len(cards) - referee.hidden_count > reveal_count:
            return moves[:index]
        referee.play(move)
    return moves


def test_play_without_card_set_ignores_unrevealed_cards():
    game, random, move_count = Pyramid({"passes": 2}), Random(0), 0
    for _ in range(25):
        start = replace(create_random_endgame(random, game, 12), pass_number=1)
        view = replace(game.referee(start).view(), gone=())
        if view.unknown_count < 6:
            continue
        prefix = list(start.stock[1:4])
        later_view = replace(view, stock=start.stock[:4] + view.stock[4:])
        suffixes = islice(sample_unknown_cards(later_view, "standard", random), 3)
        (moves,) = {play_until_reveal(game, view, prefix + suffix, len(prefix)) for suffix in suffixes}
        move_count += len(moves)
    assert move_count > 30


def test_rank_lines_never_gives_expert_kernel_an_unknown_card_set(monkeypatch):
    play_expert_game, unseen_counts = rollouts.play_expert_game, set()

    def record_unseen_count(buffers, objective, unseen_mask, *arguments):
        unseen_counts.add(unseen_mask.bit_count())
        return play_expert_game(buffers, objective, unseen_mask, *arguments)

    monkeypatch.setattr(rollouts, "play_expert_game", record_unseen_count)
    Pyramid().expert.rank_lines(build_position("6D", "2S ?? ?? ?? ??"), 1, SearchControl())
    assert max(unseen_counts) == 1


def test_rank_lines_matches_exact_probability_without_gone():
    # Drawing reaches both unknown cards, so the game is won exactly if they are kings.
    game, view = Pyramid({"goal-cards": "2K"}), build_position("6D", "2S ?? ??", "7H JS")
    expected = 6 / (6 + 2 * 9 + 4 * 16)  # two kings, a 2-J or 6-7 pair, or another pair
    evaluation = game.expert.rank_lines(view, 3, SearchControl())[0]
    assert evaluation.win_probability == pytest.approx(expected, abs=0.02)


@settings(max_examples=40)
@given(RANDOM_GENERATORS)
def test_play_without_card_set_is_legal_with_unknown_waste(random):
    game = create_random_game(random)
    game = random.choice([game, add_goal(game, "score", 300), add_goal(game, "7", 2)])
    view = game.referee(create_random_endgame(random, game, 8)).view()
    view = replace(view, waste=(UNKNOWN,) * len(view.waste[:-1]) + view.waste[-1:], gone=())
    if game.rules["faces"] == "standard":  # with ten, a random endgame can be inconsistent
        start = game.sample(view, random)
        moves, _ = rollouts.play_without_card_set(view, start, game.rules, 0, SearchControl())
        game.referee(start).replay(moves)  # raises on an illegal move
