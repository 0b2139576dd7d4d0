from dataclasses import replace
from random import Random

import pytest

from solver import Board
from solver.core.results import SearchResult
from solver.games.spider.solver import SpiderSolver
from tests.cli_helpers import TYPED_DIRECTORY


def create_lost_board(row_count):
    """Return a winnable deal after random moves that include dealing `row_count` rows."""
    board, random = Board("spiderette", seed=3, suits=2), Random(0)
    while len(board.true_position.stock) and row_count:
        board.push(move := random.choice(board.legal_moves()))
        row_count -= move == "deal"
    return board


def test_undo_advice_includes_solution_when_all_cards_known():
    board = create_lost_board(4)
    hint = board.hint()
    advice = hint.data["go_back"]
    assert hint.data["outcome"] == "unwinnable" and f"Go back {advice['moves']} move" in str(hint)
    earlier = board.moves[: -advice["moves"]]
    assert Board.from_position(board.game, board.true_start, [*earlier, *advice["solution"]]).won
    next_board = Board.from_position(board.game, board.true_start, board.moves[: len(earlier) + 1])
    assert next_board.solve(budget=40_000).outcome != "won"


def test_undo_advice_uses_cards_revealed_later():
    board = create_lost_board(4)
    advice = board.hint(peek=False).data["go_back"]
    assert advice["won"] >= advice["samples"] / 2 == 5 and not advice["solution"]
    start = board.game.mask_unseen_cards(board.true_start, board.moves)
    earlier_hint = Board.from_position(board.game, start, board.moves[: -advice["moves"]]).hint()
    assert earlier_hint.data["winnable"]["won"] >= 8 and board.view().hint().data["go_back"] is None


@pytest.mark.parametrize("peek", [False, True])
def test_undo_advice_is_empty_for_unwinnable_deal(peek):
    board = Board("pyramid", seed=0)
    board.push("draw")
    assert board.hint(peek=peek).data["go_back"]["moves"] is None


def test_undo_advice_searches_undecided_positions_longer():
    hint = Board("spider", TYPED_DIRECTORY / "spider_go_back_to_start.txt").hint()
    advice = hint.data["go_back"]
    assert advice["won"] >= 5 and f"Go back {advice['moves']} moves" in str(hint)


@pytest.mark.parametrize("peek", [False, True])
def test_undo_advice_reports_undecided_earlier_positions(monkeypatch, peek):
    board, solve = create_lost_board(4), SpiderSolver.solve

    def solve_without_wins(*arguments):
        result = solve(*arguments)
        return SearchResult("unknown", reason="memory") if result.outcome == "won" else result

    monkeypatch.setattr(SpiderSolver, "solve", solve_without_wins)
    hint = board.hint(peek=peek, budget=20_000)
    assert (hint.data["go_back"]["moves"], hint.data["go_back"]["decided"]) == (None, False)
    assert "did not decide whether an earlier position" in str(hint) and "No earlier" not in str(hint)


@pytest.mark.parametrize("peek", [False, True])
def test_undo_advice_is_absent_if_nothing_is_decided(peek):
    board = Board("spider", seed=0)
    board.push("deal")
    hint = board.hint(peek=peek, budget=1)
    assert hint.data["go_back"] is None and not hint.assessment.looks_lost


def test_undo_advice_does_not_call_undecided_position_lost(monkeypatch):
    board, solve = Board("spider", seed=0, suits=1), SpiderSolver.solve
    board.push("deal")

    def solve_only_start(self, position, options, limits):
        return solve(
            self, position, options, limits if len(position.stock) == 50 else replace(limits, budget=1)
        )

    monkeypatch.setattr(SpiderSolver, "solve", solve_only_start)
    assert "This position is not proved lost. To be safer, go back 1 move" in str(board.hint())


def create_challenge_board(turn_count, **goal):
    """Return a board with an unreachable goal, after `turn_count` draws and recycles."""
    board = Board("pyramid", seed=1, passes=3, **goal)
    for _ in range(turn_count):
        board.push("draw" if "draw" in board.legal_moves() else "recycle")
    return board


@pytest.mark.parametrize("goal", [{"goal_cards": "8A"}, {"goal_score": 5000}])
def test_undo_advice_finds_last_position_that_gives_more_in_challenge(goal):
    board = create_challenge_board(66, **goal)
    hint = board.hint()
    advice, value = hint.data["go_back"], hint.data["best"]["value"]
    ply = len(board.moves) - advice["moves"]
    earlier_value, next_value = (
        create_challenge_board(count, **goal).hint().data["best"]["value"] for count in (ply, ply + 1)
    )
    assert advice["best"]["value"] == earlier_value > next_value == value and not advice["solution"]
    assert "from there this board gives" in str(hint)


def test_undo_advice_compares_each_sample_with_itself_in_challenge():
    board = create_challenge_board(2, goal_cards="8A")
    assert board.hint(peek=False).data["go_back"]["moves"] is None
    board = Board("pyramid", seed=1, goal_score=5000)
    for _ in range(15):
        board.push("draw")
    advice = board.hint(peek=False).data["go_back"]
    assert advice["moves"] and advice["improved"] >= 5 and advice["won"] == 0
