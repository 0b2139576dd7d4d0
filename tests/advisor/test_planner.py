"""Tests of line planning. Each hint uses a new `Advisor`, as separate commands do."""

from random import Random

import pytest

from solver import Board
from solver.advisor.analyzer import Analyzer
from solver.advisor.hints import Advisor
from solver.rendering.hint_text import REPETITION_MESSAGE
from tests.cli_helpers import TYPED_DIRECTORY, run_cli_json


def play_hinted_moves(board, peek, max_moves=400):
    """Play the first move of each hint until there is none, and assert that no position repeats."""
    game, seen = board.game, {board.true_position}
    for _ in range(max_moves):
        start = board.true_start if peek else game.mask_unseen_cards(board.true_start, board.moves)
        if not (line := Advisor(Analyzer.create(game)).recommend_lines(start, board.moves).recommended_line):
            break
        board.push(line[0])
        assert board.true_position not in seen
        seen.add(board.true_position)
    return board


def test_hint_continues_previous_line():
    text = (TYPED_DIRECTORY / "spider_hint_loop.txt").read_text()
    first = Board("spider", text).hint()[0]
    after = run_cli_json("hint --deal -", stdin=f"{text}\nmoves: {first.moves[0]}")["lines"][0]
    assert (after["moves"], after["chance"]) == ([*first.moves[1:]], first.chance)


@pytest.mark.parametrize("peek", [False, True])
def test_hinted_moves_win_game(peek):
    assert play_hinted_moves(Board("spiderette", seed=1, suits=1), peek).won


@pytest.mark.parametrize("deviation_count", [3, 40])
def test_hinted_moves_win_game_after_deviations(deviation_count):
    board, random = Board("spiderette", seed=1, suits=1), Random(0)
    for move in board.solve().moves[:25]:
        board.push(move)
    while deviation_count:
        hidden = board.position.down, board.position.stock
        board.push(random.choice(board.legal_moves()))
        if (board.position.down, board.position.stock) == hidden:
            deviation_count -= 1
        else:
            board.pop()
    assert play_hinted_moves(board, peek=True).won


def test_hinted_moves_win_deal_that_exceeds_hint_budget(monkeypatch):
    board = Board("spiderette", seed=0, suits=2)
    monkeypatch.setattr(board.game.solver, "hint_budget", 10)
    monkeypatch.setattr("solver.advisor.planner._EASY_BUDGET", 10)
    assert board.solve(budget=10).outcome == "unknown" and play_hinted_moves(board, peek=True).won


def test_hinted_moves_terminate_with_unlimited_passes():
    board = play_hinted_moves(Board("pyramid", seed=0, passes="unlimited"), peek=True)
    assert board.score >= 130 and not board.hint().data["plan"]["moves"]


def test_hint_reports_repetition_of_earlier_position():
    text, repetitions = (TYPED_DIRECTORY / "spider_hint_loop.txt").read_text(), []
    for move in Board("spider", text).legal_moves():
        board = Board("spider", f"{text}\nmoves: {move}")
        if move != "deal":
            hint, before = board.hint(budget=100), board.true_start
            repetitions.append(
                any(board.push(hinted_move) or board.true_position == before for hinted_move in hint[0].moves)
            )
            assert repetitions[-1] == (REPETITION_MESSAGE in str(hint))
    assert repetitions.count(False) > len(repetitions) / 2


@pytest.mark.parametrize(
    ("name", "rules"),
    [("spider", {}), ("spiderette", {}), ("pyramid", {"passes": 2}), ("pyramid", {"waste_only": True})],
)
def test_masked_start_contains_only_revealed_cards(name, rules):
    board, random = Board(name, seed=2, **rules), Random(0)
    while len(board.moves) < 70 and (moves := board.legal_moves()):
        board.push(random.choice(moves))
        start = board.game.mask_unseen_cards(board.true_start, board.moves)
        assert Board.from_position(board.game, start, board.moves).true_position == board.position


def test_hint_without_peek_equals_hint_for_view():
    board = Board("spider", seed=0, suits=2)
    assert str(board.hint(peek=False)) == str(board.view().hint()) != str(board.hint())
