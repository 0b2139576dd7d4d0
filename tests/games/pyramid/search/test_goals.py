import csv
from dataclasses import astuple
from pathlib import Path

import pytest
from hypothesis import given, settings

from solver.core.limits import Limits
from solver.games.pyramid.engine.deal import Pruning
from solver.games.pyramid.game import Pyramid
from solver.games.pyramid.search.best import find_best_line
from solver.games.pyramid.search.solve import solve_position
from tests.games.pyramid.positions import (
    RANDOM_GENERATORS,
    add_goal,
    build_position,
    choose_random_goal,
    create_random_endgame,
    create_random_game,
    find_shortest_lengths_by_amount,
)
from tests.games.pyramid.search.test_solve import DEFAULT_LIMITS, find_solution_length, is_winnable

GOAL_PRUNING_RULES = Pruning.KINGS | Pruning.RELAXATION | Pruning.DOMINANCE | Pruning.LOWER_BOUND
PRUNINGS = [
    Pruning.ALL,
    Pruning(0),
    *(GOAL_PRUNING_RULES ^ rule for rule in GOAL_PRUNING_RULES),
    *GOAL_PRUNING_RULES,
]
THREE_PASSES = Pyramid({"passes": 3})
HARD_DEAL = Pyramid().deal(10**9 + 11)  # with one pass


def find_max_amount(game, start):
    """Return the proved maximum, after asserting that its line replays and ends with a useful move."""
    best = find_best_line(start, game.rules, DEFAULT_LIMITS)
    before, after = (game.referee(start).replay(moves) for moves in (best.moves[:-1], best.moves))
    attribute = "score" if game.rules["goal-cards"] == "none" else "collected"
    assert best.is_proved and getattr(after, attribute) == best.value
    assert best.clears_board == after.is_cleared
    assert not best.moves or best.clears_board or getattr(before, attribute) < best.value
    return best.value


@pytest.mark.parametrize("faces", ["standard", "ten"])  # with ten, three ranks share one value
@settings(max_examples=250)
@given(RANDOM_GENERATORS)
def test_goal_search_matches_brute_force(faces, random):
    game = Pyramid(create_random_game(random).explicit_rules | {"faces": faces})
    start = create_random_endgame(random, game, random.randint(1, 5))
    goal = choose_random_goal(random, start)
    lengths_by_amount = find_shortest_lengths_by_amount(game, start, goal)
    max_amount = max(lengths_by_amount)
    assert find_max_amount(add_goal(game, goal, max_amount + 1), start) == max_amount
    if goal == "score":
        assert find_max_amount(game, start) == max_amount
    for amount in {
        max_amount + 1,
        max_amount,
        random.choice(list(lengths_by_amount)),
        random.randint(0, max_amount),
    } - {0}:
        expected_length = min(
            (moves for reached_amount, moves in lengths_by_amount.items() if reached_amount >= amount),
            default=None,
        )
        goal_game = add_goal(game, goal, amount)
        for pruning in PRUNINGS:
            for search in "dfs", "beam":
                assert is_winnable(goal_game, start, search=search, pruning=pruning) == (
                    expected_length is not None
                )
            assert (
                find_solution_length(goal_game, start, random.choice(["dfs", "beam"]), True, pruning)
                == expected_length
            )


@settings(max_examples=300)
@given(RANDOM_GENERATORS)
def test_goal_pruning_preserves_results_in_larger_positions(random):
    game = create_random_game(random)
    start = create_random_endgame(random, game, random.randint(6, 9))
    goal = choose_random_goal(random, start)
    max_amount = find_max_amount(add_goal(game, goal, 9999 if goal == "score" else 5), start)
    assert not is_winnable(add_goal(game, goal, max_amount + 1), start, pruning=Pruning(0))
    for amount in {max_amount, random.randint(0, max_amount)} - {0}:
        goal_game = add_goal(game, goal, amount)
        assert find_solution_length(goal_game, start, shortest=True) == find_solution_length(
            goal_game, start, "beam", True, Pruning(0)
        )


@pytest.mark.parametrize("rule", GOAL_PRUNING_RULES)
def test_goal_pruning_rule_reduces_node_count(rule):
    game, shortest = add_goal(Pyramid({"passes": 2}), "score", 1200), rule == Pruning.LOWER_BOUND
    pruned_count, unpruned_count = (
        sum(
            solve_position(game.deal(seed), game.rules, "auto", shortest, Limits(50_000), pruning).nodes
            for seed in range(8)
        )
        for pruning in (Pruning.ALL, Pruning.ALL ^ rule)
    )
    assert pruned_count < unpruned_count


@pytest.mark.parametrize(
    "start, goal, amount, moves",
    [
        (build_position("KD", "6S 7S"), "score", 510, "draw 6S+7S KD"),  # the apex ends play
        (build_position("2D KD 6S", "7H"), "6", 1, "6S+7H"),  # the goal does not need the king
        (build_position("2D", "JS KS"), "K", 1, "draw KS"),  # the pair would end play
    ],
)
def test_goal_search_finds_shortest_line(start, goal, amount, moves):
    rules = add_goal(Pyramid(), goal, amount).rules
    assert solve_position(start, rules, "auto", True, DEFAULT_LIMITS).moves == tuple(moves.split())


@pytest.mark.parametrize("goal, amount", [("score", 700), ("3", 4)])
def test_goal_search_continues_from_position_progress(goal, amount):
    game = add_goal(THREE_PASSES, goal, amount)
    moves = solve_position(game.deal(2), game.rules, "auto", True, DEFAULT_LIMITS).moves
    for move_count in len(moves) - 5, len(moves):
        midgame = game.referee(game.deal(2)).replay(moves[:move_count]).position()
        assert game.referee(midgame).goal.get_progress(midgame) > 0
        assert find_solution_length(game, midgame, shortest=True) == len(moves) - move_count
        assert find_max_amount(game, midgame) >= amount


def test_find_best_line_is_unproved_at_limit():
    game, deal, stopped_limits = Pyramid(), HARD_DEAL, Limits(10**6)
    max_amount = find_max_amount(game, deal)
    for limits in Limits(300), Limits(10**6, memory=2**16):
        best = find_best_line(deal, game.rules, limits)
        assert (
            not best.is_proved and 0 < game.referee(deal).replay(best.moves).score == best.value <= max_amount
        )
        assert limits.control.nodes <= limits.budget
    stopped_limits.control.stop()
    assert astuple(find_best_line(deal, game.rules, stopped_limits))[:3] == (0, (), False)


@pytest.mark.parametrize("search, shortest", [("dfs", False), ("beam", False), ("auto", True)])
def test_goal_search_returns_unknown_at_limit(search, shortest):
    game = Pyramid({"goal-score": 1200})
    for reason, limits in ("budget", Limits(300)), ("memory", Limits(10**7, memory=2**16)):
        result = solve_position(HARD_DEAL, game.rules, search, shortest, limits)
        assert (result.outcome, result.reason, result.moves) == ("unknown", reason, ())


def test_goal_search_matches_reference_solver():
    """The table was made with the breadth-first solvers of github.com/mchung94/solitaire-player."""
    with open(Path(__file__).parents[1] / "goals.tsv", encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert len(rows) == 40
    for row in rows:
        deal = Pyramid().deal(int(row["seed"]))
        assert find_max_amount(THREE_PASSES, deal) == int(row["best_score"])
        assert find_max_amount(add_goal(THREE_PASSES, row["rank"], 4), deal) == int(row["most_cards"])
        for goal, amount, expected_length in (
            ("score", 1290, row["moves_to_1290"]),
            ("score", row["goal_score"], row["moves_to_goal_score"]),
            (row["rank"], 4, row["moves_to_four_cards"]),
        ):
            length = find_solution_length(add_goal(THREE_PASSES, goal, amount), deal, shortest=True)
            assert length == (int(expected_length) if expected_length else None)
