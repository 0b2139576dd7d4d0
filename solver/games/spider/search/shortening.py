"""`--shorten`: search for shorter solutions with beams that have a high move cost.

The order of rounds is fixed and more effort only adds rounds, so it never gives a longer solution.
"""

from itertools import count

import numpy as np

from solver.core.jit.decorators import kernel
from solver.core.jit.records import Array
from solver.core.limits import Limits
from solver.games.spider.beam.weights import load_weights
from solver.games.spider.engine.moves import DEAL, NO_REPEATED_CARD, SAME_SUIT_SPLITS, apply_move
from solver.games.spider.search.attempts import NO_LIMIT
from solver.games.spider.search.buffer_pool import BeamMemory
from solver.games.spider.search.redundant_moves import remove_redundant_moves
from solver.games.spider.search.restart_schedule import compute_max_width
from solver.games.spider.search.staged_beam import BeamPlan, run_beam

NODES_PER_EFFORT = 250_000

_FLAGS = SAME_SUIT_SPLITS | NO_REPEATED_CARD  # no shifts: each is three moves or more
_INITIAL_WIDTH = 300
_INITIAL_MOVE_COST, _MOVE_COST_RANGE = 32, range(12, 57)


def shorten_solution(
    decks: Array, boards: Array, best: Array, effort: int, limits: Limits
) -> tuple[Array, int]:
    """Return the shortest solution found (`best` if none is shorter) and the number of expanded nodes.

    No round starts after `effort * NODES_PER_EFFORT` nodes.
    """
    weights, memory, control = load_weights("brief").copy(), BeamMemory(), limits.control
    workspace = memory.workspace
    width = _INITIAL_WIDTH
    max_width = compute_max_width(limits.memory)
    move_cost = _INITIAL_MOVE_COST
    node_count = 0
    for round_index in count():
        if node_count >= effort * NODES_PER_EFFORT or control.stopped or len(best) < 2:
            break
        # At the maximum width, alternate rounds start from a prefix of `best` that ends in a deal.
        deal_ends = np.flatnonzero(best == DEAL) + 1
        is_partial = width >= max_width and round_index % 2 and len(deal_ends)
        prefix = best[: deal_ends[round_index // 2 % len(deal_ends)] if is_partial else 0]
        weights["move"], width = move_cost, min(width, max_width)
        start, plan = apply_line(decks, boards, prefix), BeamPlan(weights, width, _FLAGS, round_index)
        length, round_nodes, _ = run_beam(
            decks, start, plan, NO_LIMIT, memory.get_buffers(plan), control.array, workspace
        )
        node_count += max(round_nodes, 20 * width)  # bounds the rounds for a position with few moves
        if length >= 0:
            best = min(
                best,
                remove_redundant_moves(decks, boards, np.concatenate([prefix, workspace.line[:length]])),
                key=len,
            )
            workspace.penalties[:] = 0
        # A higher move cost gives shorter solutions but more failures.
        move_cost = min(
            max(move_cost + (3 if length >= 0 else -5), _MOVE_COST_RANGE[0]), _MOVE_COST_RANGE[-1]
        )
        width *= 2
    return best, node_count


@kernel
def apply_line(decks: Array, boards: Array, line: Array) -> Array:
    """Return a copy of `boards` with the moves of `line` applied."""
    result = boards.copy()
    for move in line:
        apply_move(decks[0], result[0], move)
    return result
