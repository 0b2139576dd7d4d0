"""Move deferral: a move that can be played after a flip is better chosen with that card known."""

import numpy as np

from solver.core.jit.decorators import jit_internal, kernel
from solver.core.jit.records import Array, Record, copy_record
from solver.games.spider.engine.board import BOARD
from solver.games.spider.engine.moves import (
    DEAL,
    NULL_MOVE,
    ONE_EMPTY_COLUMN,
    SAME_SUIT_SPLITS,
    SHIFTS,
    apply_move,
    has_unseen_top,
)
from solver.games.spider.network.value import predict_log_odds
from solver.games.spider.players.evaluate import Evaluator
from solver.games.spider.players.line_search import FREE_PLAY, Planner, init_search, run_beam
from solver.games.spider.search.redundant_moves import IMPOSSIBLE, replay_line, translate_move

_BEAM_WIDTH, _ROUND_COUNT = 64, 4  # For the search over the deferred moves.


@kernel
def defer_moves(decks: Array, start_boards: Array, line: Array) -> Array:
    """Return `line` without the moves that remain playable after its final flip, whatever the card."""
    deck, length = decks[0], len(line)
    boards = np.empty(length + 2, BOARD)  # Before each move, after the last, and one scratch board.
    copy_record(boards[0], start_boards[0])
    replay_line(deck, line, boards, 0, length)
    if length == 0 or line[-1] == DEAL or not has_unseen_top(deck, boards[length]):
        return line
    is_deferred, moves = np.zeros(length, np.bool_), line.copy()
    for index in range(length - 2, -1, -1):
        is_deferred[index] = True
        is_deferred[index] = _reorder_moves(deck, line, boards, is_deferred, moves) > 0
    return moves[: _reorder_moves(deck, line, boards, is_deferred, moves)]


@jit_internal
def _reorder_moves(deck: Record, line: Array, boards: Array, is_deferred: Array, moves: Array) -> int:
    """Write the moves that are not deferred into `moves`, and return their count.

    Return 0 if playing the deferred moves afterwards does not reach the final position of `line`.
    """
    board, goal, count = boards[len(line) + 1], boards[len(line)], 0
    copy_record(board, boards[0])
    for is_deferred_pass in (False, True):
        for index in range(len(line)):
            if is_deferred[index] == is_deferred_pass:
                move = translate_move(deck, board, line[index], boards[index])
                if move == IMPOSSIBLE or has_unseen_top(deck, board) != is_deferred_pass:
                    return 0
                apply_move(deck, board, move)
                if not is_deferred_pass and move != NULL_MOVE:
                    moves[count] = move
                    count += 1
    for card in range(deck.card_count):
        if board.under[card] != goal.under[card]:
            return 0
    return count


@jit_internal
def evaluate_with_deferred_moves(deck: Record, leaf: Record, planner: Planner, evaluator: Evaluator) -> float:
    """Return the best log-odds reachable from the board `leaf` without using its flipped card, if it has one.

    `leaf` is overwritten with the board that has them.
    The net was trained on leaves with the deferred moves already played, so it treats disorder as permanent.
    """
    best_value, flags = -np.inf, SHIFTS | SAME_SUIT_SPLITS | ONE_EMPTY_COLUMN
    for _ in range(_ROUND_COUNT):
        init_search(deck, leaf, planner, evaluator.heuristic, _BEAM_WIDTH)
        node_count, previous_value = 1, best_value
        if has_unseen_top(deck, leaf):
            node_count = run_beam(deck, planner, evaluator.heuristic, FREE_PLAY, 0, 1, _BEAM_WIDTH, flags)
        for node in range(node_count):
            board = planner.beam.boards[node]
            value = predict_log_odds(deck, board, evaluator.net, evaluator.features[0], evaluator.layers[0])
            if value > best_value:
                best_value = value
                copy_record(leaf, board)
        if best_value == previous_value:
            break
    return best_value
