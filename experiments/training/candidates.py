"""The candidates: the best few leaves of a search whose lines differ, which self-play compares."""

import numpy as np

from solver.core.jit.decorators import kernel
from solver.core.jit.records import Array, are_records_equal, copy_record
from solver.core.results import MOVE_CAP
from solver.games.spider.engine.moves import DEAL, NULL_MOVE, apply_move
from solver.games.spider.players.evaluate import NOT_A_LEAF, Evaluator, score_leaf
from solver.games.spider.players.line_search import Planner, reconstruct_line
from solver.games.spider.players.move_deferral import defer_moves

_MAX_PER_SIGNATURE = 2


@kernel
def select_candidates(
    decks: Array,
    planner: Planner,
    evaluator: Evaluator,
    node_count: int,
    margin: float,
    candidates: Array,
    reached_boards: Array,
) -> int:
    """Fill `candidates` with the best leaves, best first, and return their count.

    `reached_boards` receives the board that each line reaches without its deferred moves, and no two are
    equal. `margin` is the largest deficit in log-odds.
    """
    steps, line = planner.beam.steps, np.empty(MOVE_CAP, np.int32)
    leaves, scores = np.empty(node_count, np.int64), np.empty(node_count)
    leaf_count = count = 0
    for leaf in range(node_count):
        if planner.values[leaf] != NOT_A_LEAF:
            leaves[leaf_count], scores[leaf_count] = leaf, score_leaf(planner, evaluator, leaf)
            leaf_count += 1
    min_score = -np.inf
    while count < len(candidates) and leaf_count:
        best = 0
        for index in range(leaf_count):
            best = index if scores[index] > scores[best] else best
        if scores[best] < min_score:
            break
        leaf, min_score = leaves[best], max(min_score, scores[best] - margin)
        leaf_count -= 1
        leaves[best], scores[best] = leaves[leaf_count], scores[leaf_count]
        similar_count = 0
        for index in range(count):
            similar_count += steps[candidates[index]].signature == steps[leaf].signature
        if similar_count == _MAX_PER_SIGNATURE:
            continue
        reached, length = reached_boards[count], reconstruct_line(decks[0], planner, leaf, line)
        copy_record(reached, planner.beam.boards[0])
        for move in defer_moves(decks, planner.beam.boards, line[:length]):
            apply_move(decks[0], reached, NULL_MOVE if move == DEAL else move)
        is_new = length > 0
        for index in range(count):
            is_new &= not are_records_equal(reached_boards[index], reached)
        candidates[count] = leaf
        count += is_new
    return count
