from random import Random

import pytest

from solver import Board
from solver.advisor.analyzer import Analyzer
from solver.advisor.review import steps
from solver.advisor.review.review import Review
from solver.advisor.review.winnability import WinnabilityBounds, find_winnability_bounds
from solver.core.results import SearchResult
from solver.rendering.review_text import describe_winnability
from tests.advisor.test_analyzer import PYRAMID, create_analyzer, is_winnable


def play_random_game(position, seed):
    board, random = Board.from_position(PYRAMID, position), Random(seed)
    while moves := board.legal_moves():
        board.push(random.choice(moves))
    return board


def test_winnability_bounds_match_brute_force():
    analyzer, seen = create_analyzer(PYRAMID), set()
    for seed in range(60):
        if solution := analyzer.solve(PYRAMID.deal(seed)).moves:
            board = play_random_game(
                PYRAMID.referee(PYRAMID.deal(seed)).replay(solution[:-14]).position(), seed
            )
            bounds = find_winnability_bounds(analyzer, board.true_start, board.moves)
            referees = [
                PYRAMID.referee(board.true_start).replay(board.moves[:n]) for n in range(len(board.moves) + 1)
            ]
            last = sum(is_winnable(referee.position()) for referee in referees) - 1
            assert (bounds.last_winnable, bounds.first_unwinnable) == (last, None if board.won else last + 1)
            assert referees[last].replay(bounds.solution).won
            seen.add(last)
    assert len(seen) > 2


@pytest.mark.parametrize(
    ("won", "lost", "sentence"),
    [
        (
            4,
            11,
            "After move 4 it could still be won. From move 5 to move 10: not known. After move 11, draw, it",
        ),
        (None, 3, "From the start to move 2: not known. After move 3"),
        (7, None, "From move 8 to move 20: not known."),
        (None, 0, "At the start it is proved lost with one pass."),
        (5, 7, "After move 6: not known."),
    ],
)
def test_winnability_bounds_report_undecided_plies_as_unknown(monkeypatch, won, lost, sentence):
    def solve(self, position, budget):
        ply = len(position.waste)
        if won is not None and ply <= won:
            return SearchResult("won", ("KS",))
        return SearchResult("unwinnable" if lost is not None and ply >= lost else "unknown")

    monkeypatch.setattr(Analyzer, "solve", solve)
    start, moves = PYRAMID.deal(0), ("draw",) * 20
    bounds = find_winnability_bounds(create_analyzer(PYRAMID), start, moves)
    assert (bounds.last_winnable, bounds.first_unwinnable) == (won, lost)
    assert sentence in " ".join(describe_winnability(Review(PYRAMID, start, moves, [], bounds)))


@pytest.mark.parametrize(("name", "rules"), [("spiderette", {"suits": 1}), ("simple-simon", {})])
def test_review_charges_no_mistake_for_undecided_position(name, rules, monkeypatch):
    board = Board(name, seed=1, **rules)
    moves = board.solve().moves[:-2]
    bounds = WinnabilityBounds(0, ("1-2",))  # Only the first fully known position is solved.
    monkeypatch.setattr(steps, "find_winnability_bounds", lambda *_: bounds)
    segments = list(steps.iter_segments(board.game, board.true_start, moves, is_lost=False))[-1:]
    evaluated, _ = steps.evaluate_segments(Analyzer.create(board.game), segments, lambda ply: None)
    assert segments[0].moves and [step.played_chance for step in evaluated] == [1.0] * bool(board.game.expert)
