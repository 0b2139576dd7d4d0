"""Tests of move deferral, and of the win probability of the resulting leaves."""

import numpy as np
import pytest

from solver.core.search_control import SearchControl
from solver.games.spider.engine.board import encode_position
from solver.games.spider.engine.moves import format_moves
from solver.games.spider.game import Spider
from solver.games.spider.players.line_simplification import encode_moves, simplify_line
from solver.games.spider.players.move_deferral import defer_moves
from tests.games.spider.positions import build_position

GAME = Spider()


def apply_deferral(view, moves):
    decks, boards = encode_position(view, "standard")
    return format_moves(defer_moves(decks, boards, simplify_line(decks, boards, encode_moves(moves))))


@pytest.mark.parametrize(
    ("columns", "line", "expected"),
    [
        (["<QH> 5S", "6H", "KD 9C", "TC"], ["3-4", "1-2"], ["1-2"]),
        (["<QH> 5S", "6H 9C", "KD", "TC"], ["2-4", "1-2"], ["2-4", "1-2"]),  # 2-4 uncovers the target.
        (["<QH> 5S", "KD 6S", "7H", "TC"], ["2-3", "1-3"], ["1-2"]),  # The 6 can carry the 5 later.
        (["<QH> 5D", "KD 6S", "7H", "TC"], ["2-3", "1-3"], ["2-3", "1-3"]),  # Not if the suits differ.
        (["<QH> 5S", "KD 4S", "6H", "TC"], ["2-1", "1-3x2"], ["1-3"]),  # The 4 can move later.
    ],
)
def test_defer_moves_drops_only_moves_that_stay_playable(columns, line, expected):
    assert apply_deferral(GAME.referee(build_position(*columns, width=4)).view(), line) == tuple(expected)


def test_defer_moves_keeps_line_ending_in_deal():
    view = GAME.referee(GAME.deal(0)).view()
    assert apply_deferral(view, ["deal"]) == ("deal",) and apply_deferral(view, []) == ()


def list_reachable_tableaus(start, max_moves):
    """Return the tableaus reachable in at most `max_moves` moves without a flip, by brute force."""
    visited = frontier = {start}
    for _ in range(max_moves):
        successors = (
            GAME.referee(position).replay([move]).position()
            for position in frontier
            for move in GAME.referee(position).legal_moves()
            if move != "deal"
        )
        frontier = {position for position in successors if position.down == start.down} - visited
        visited = visited | frontier
    return {tuple(sorted(position.columns)) for position in visited}


def iter_expert_views(seed, reveal_count):
    referee = GAME.referee(GAME.deal(seed))
    for _ in range(reveal_count):
        yield referee.view()
        referee.replay(GAME.expert.choose_line(referee.view(), SearchControl()))


def test_defer_moves_keeps_leaf_reachable_and_probability_equal():
    probability_losses = []
    for view in (view for seed in range(3) for view in iter_expert_views(seed, 20)):
        for line, leaf in GAME.expert.generate_lines(view)[:12]:
            retained = apply_deferral(view, line)
            assert len(retained) <= len(line)
            if 0 < len(line) - len(retained) <= 2 and len(probability_losses) < 60:
                after = GAME.referee(view).replay(retained).position()
                assert tuple(sorted(leaf.columns)) in list_reachable_tableaus(
                    after, len(line) - len(retained)
                )
                full, short = GAME.expert.evaluate_lines(view, [line, retained], SearchControl())
                probability_losses.append(full.win_probability - short.win_probability)
    assert len(probability_losses) == 60 and np.mean(probability_losses) < 0.001
