import csv
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings

from solver.core.cards import CARDS_BY_NAME
from solver.core.errors import InputError
from solver.core.limits import Limits
from solver.games.pyramid.engine.deal import Pruning
from solver.games.pyramid.game import Pyramid
from solver.games.pyramid.rules.position import Position
from solver.games.pyramid.search.solve import solve_position
from tests.games.pyramid.positions import (
    RANDOM_GENERATORS,
    build_position,
    create_random_endgame,
    create_random_game,
    find_shortest_length,
)

DEFAULT_LIMITS = Limits(Pyramid().solver.default_budget)
PRUNINGS = [Pruning.ALL, Pruning(0), *(Pruning.ALL ^ rule for rule in Pruning), *Pruning]


def find_solution_length(game, start, search="auto", shortest=False, pruning=Pruning.ALL):
    """Return the length of the solution, verified by the referee, or None if `start` is unwinnable."""
    result = solve_position(start, game.rules, search, shortest, DEFAULT_LIMITS, pruning)
    if result.outcome == "unwinnable":
        return None
    assert result.outcome == "won" and game.referee(start).replay(result.moves).won
    return len(result.moves)


def is_winnable(game, start, **options):
    return find_solution_length(game, start, **options) is not None


@settings(max_examples=500)
@given(RANDOM_GENERATORS)
def test_solve_matches_brute_force(random):
    game = create_random_game(random)
    start = create_random_endgame(random, game, random.randint(1, 6))
    expected_length = find_shortest_length(game, start)
    for pruning in PRUNINGS:
        for search in "dfs", "beam":
            assert is_winnable(game, start, search=search, pruning=pruning) == (expected_length is not None)
            assert find_solution_length(game, start, search, True, pruning) == expected_length


@settings(max_examples=600)
@given(RANDOM_GENERATORS)
def test_pruning_preserves_results_in_larger_positions(random):
    game = create_random_game(random)
    start = create_random_endgame(random, game, random.randint(7, 11))
    expected_length = find_solution_length(game, start, "beam", True, Pruning(0))
    assert find_solution_length(game, start, "beam", True) == expected_length
    for pruning in PRUNINGS:
        assert is_winnable(game, start, pruning=pruning) == (expected_length is not None)


@settings(max_examples=60)
@given(RANDOM_GENERATORS)
def test_last_pass_search_matches_dfs_on_full_deals(random):
    game = Pyramid({**create_random_game(random).explicit_rules, "passes": 1})
    deal = game.deal(random.randrange(10**6))
    verdicts = {
        is_winnable(game, deal, pruning=Pruning.ALL ^ disabled_rule)
        for disabled_rule in (0, Pruning.SHARED_WASTES, Pruning.PARTIAL_ORDER)
    }
    assert len(verdicts) == 1


# PARTIAL_ORDER reduces the size of nodes, not their count.
@pytest.mark.parametrize("rule", Pruning.ALL ^ Pruning.PARTIAL_ORDER)
def test_pruning_rule_reduces_node_count(rule):
    game = Pyramid({"passes": 1 if rule == Pruning.SHARED_WASTES else 3})
    shortest = rule == Pruning.LOWER_BOUND
    pruned_count, unpruned_count = (
        sum(
            solve_position(game.deal(seed), game.rules, "auto", shortest, Limits(200_000), pruning).nodes
            for seed in range(20)
        )
        for pruning in (Pruning.ALL, Pruning.ALL ^ rule)
    )
    assert pruned_count < unpruned_count


@settings(max_examples=150)
@given(RANDOM_GENERATORS)
def test_relaxed_rules_preserve_wins(random):
    rules = {
        **create_random_game(random).explicit_rules,
        "passes": random.randint(1, 3),
        "drawing": "any-time",
    }
    deal = Pyramid().deal(random.randrange(10**6))
    relaxations = [
        {"passes": rules["passes"] + 1},
        {"passes": "unlimited"},
        {"overlap": True},
        {"clear": "pyramid"},
    ]
    if is_winnable(Pyramid(rules), deal):
        assert all(is_winnable(Pyramid(rules | change), deal) for change in relaxations)


def test_solve_proves_loss_that_relaxation_wins():
    start = build_position(stock="6S 5S 7S 8S")
    assert not is_winnable(Pyramid({"passes": "unlimited", "clear": "all"}), start)


def test_shortest_solution_skips_unneeded_waste_king():
    game = Pyramid({"waste-only": True})
    result = solve_position(build_position("6D", "KS 7H"), game.rules, "auto", True, DEFAULT_LIMITS)
    assert result.moves == ("draw", "draw", "6D+7H")


@pytest.mark.parametrize("search, shortest", [("dfs", False), ("beam", False), ("auto", True)])
@pytest.mark.parametrize("passes", [1, 2])
def test_solve_returns_unknown_at_limit(search, shortest, passes):
    game = Pyramid({"passes": passes})
    results = {
        seed: solve_position(game.deal(seed), game.rules, search, shortest, DEFAULT_LIMITS)
        for seed in range(8)
    }
    seed = max(results, key=lambda seed: results[seed].nodes)
    deal, node_count = game.deal(seed), results[seed].nodes
    assert (
        solve_position(deal, game.rules, search, shortest, Limits(node_count)).outcome
        == results[seed].outcome
    )
    for reason, limits in ("budget", Limits(node_count // 2)), ("memory", Limits(node_count, memory=2**16)):
        result = solve_position(deal, game.rules, search, shortest, limits)
        assert (result.outcome, result.reason, result.moves) == ("unknown", reason, ())
        assert result.nodes <= limits.budget
    assert solve_position(deal, game.rules, search, shortest, DEFAULT_LIMITS) == results[seed]


def test_solve_is_thread_safe():
    def solve_seed(seed):
        game = Pyramid({"passes": 1 + seed % 3})
        return solve_position(game.deal(seed), game.rules, "auto", seed % 5 == 0, DEFAULT_LIMITS)

    with ThreadPoolExecutor(3) as executor:
        assert list(executor.map(solve_seed, range(60))) == list(map(solve_seed, range(60)))


def test_solve_rejects_oversized_stock():
    deal = Pyramid().deal(0)
    start = Position((*deal.pyramid[:-1], None), (*deal.stock, deal.pyramid[-1]))
    with pytest.raises(InputError, match="hold 25 cards"):
        is_winnable(Pyramid(), start)


def test_solve_matches_published_decks(shared_directory):
    game = Pyramid({"passes": 3})
    with open(shared_directory / "data" / "pyramid_decks.tsv", encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert len(rows) == 1500
    for index, row in enumerate(rows):
        cards = tuple(CARDS_BY_NAME[name] for name in row["deck"].upper().split())
        deal, expected_length = (
            Position(cards[:28], cards[28:]),
            int(row["shortest"]) if row["shortest"] else None,
        )
        assert is_winnable(game, deal) == (expected_length is not None)
        if index % 10 == 0:
            assert find_solution_length(game, deal, shortest=True) == expected_length
