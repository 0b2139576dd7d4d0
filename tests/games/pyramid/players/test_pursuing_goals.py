"""Tests of the players and hints under a goal."""

from dataclasses import replace
from itertools import permutations
from random import Random

import pytest
from hypothesis import example, given, settings

from solver.core.cards import RANKS
from solver.core.limits import Limits
from solver.core.search_control import SearchControl
from solver.games.pyramid.game import Pyramid
from solver.games.pyramid.players.advice import rank_lines
from solver.games.pyramid.players.determinization import fill_unknown_cards
from tests.games.pyramid.players.test_players import run_player
from tests.games.pyramid.positions import (
    RANDOM_GENERATORS,
    add_goal,
    build_position,
    choose_random_goal,
    create_random_endgame,
    create_random_game,
    find_shortest_length,
    find_shortest_lengths_by_amount,
)


def add_random_goal(random, game, start):
    goal = choose_random_goal(random, start)
    return add_goal(game, goal, random.randint(1, 1200 if goal == "score" else 5))


@settings(max_examples=150)
@given(RANDOM_GENERATORS)
def test_players_make_legal_moves_and_stop_at_goal(random):
    game = create_random_game(random)
    start = create_random_endgame(random, game, random.randint(1, 10))
    game = add_random_goal(random, game, start)
    for player in "random", "greedy", "expert":
        result = run_player(game, start, player)
        referee = game.referee(start).replay(result.moves)
        assert result.outcome == ("won" if referee.won else "lost")
        assert referee.won or result.reason == ("resigned" if referee.legal_moves() else "stuck")


@settings(max_examples=60)
@given(RANDOM_GENERATORS)
def test_expert_maximizes_progress_with_known_stock(random):
    game = Pyramid({**create_random_game(random).explicit_rules, "passes": 2})
    start = replace(create_random_endgame(random, game, 4), pass_number=2)
    goal = choose_random_goal(random, start)
    max_amount = max(find_shortest_lengths_by_amount(game, start, goal))
    for amount in {max(max_amount, 1), max_amount + 1}:
        goal_game = add_goal(game, goal, amount)
        referee = goal_game.referee(start).replay(run_player(goal_game, start, "expert").moves)
        assert referee.goal.get_progress(referee.position()) == max_amount


@settings(max_examples=40)
@given(RANDOM_GENERATORS)
@example(Random(10))  # has a line that stops before a reveal
def test_rank_lines_ends_at_reveal_or_max_progress(random):
    game = create_random_game(random)
    start = create_random_endgame(random, game, 8)
    game = add_random_goal(random, game, start)
    view = game.referee(start).view()
    for evaluation in rank_lines(view, game.rules, 3, 1, SearchControl(), node_budget=200):
        referee = game.referee(view).replay(evaluation.moves)
        assert (evaluation.win_probability == 1) == referee.won
        if not (referee.won or referee.list_unnamed_cards() or referee.is_cleared):
            # A line may stop short of a reveal only if no continuation from the true position earns more.
            end = game.referee(start).replay(evaluation.moves).position()
            goal = "score" if referee.goal.rank is None else RANKS[referee.goal.rank]
            assert max(find_shortest_lengths_by_amount(game, end, goal)) == referee.goal.get_progress(end)


def test_expert_defers_apex_king_until_goal_is_met():
    game = Pyramid({"goal-cards": "2K"})
    result = run_player(game, build_position("KS", "2H 3H KD JH TH"), "expert")
    assert result.outcome == "won" and result.moves == ("draw", "draw", "KD", "KS")


def test_rank_lines_matches_exact_goal_probability():
    game = Pyramid({"goal-cards": "1x5"})
    view = game.referee(build_position("2S", "6C 5H 7H 8H JH")).view()
    outcomes = [
        find_shortest_length(game, fill_unknown_cards(view, order)) is not None
        for order in permutations(view.list_unseen_cards())
    ]
    assert 0 < sum(outcomes) < len(outcomes)
    (evaluation,) = game.expert.rank_lines(view, 3, SearchControl())
    assert evaluation.win_probability == pytest.approx(sum(outcomes) / len(outcomes), abs=0.05)


def test_expert_reaches_most_solvable_goals():
    game = Pyramid({"passes": 3, "goal-cards": "4A"})
    deals = [
        deal
        for deal in map(game.deal, range(30))
        if game.solver.solve(deal, {"search": "auto", "shortest": False}, Limits(10**7)).outcome == "won"
    ]
    assert sum(run_player(game, deal, "expert").outcome == "won" for deal in deals) >= 0.9 * len(deals) > 15


@pytest.mark.parametrize("goal", [{"goal-cards": "8A"}, {"goal-score": 2500}], ids=str)
def test_rank_lines_returns_expert_line_for_unreachable_goal(goal):
    game = Pyramid({"passes": 3, **goal})
    view = game.referee(game.deal(1)).view()
    evaluations = game.expert.rank_lines(view, 3, SearchControl())
    assert evaluations and all(entry.win_probability == 0 for entry in evaluations)
    assert game.referee(view).replay(evaluations[0].moves).list_unnamed_cards()
    referee = game.referee(game.deal(1)).replay(run_player(game, game.deal(1), "expert").moves)
    assert referee.collected == 4 or referee.score >= 1200
