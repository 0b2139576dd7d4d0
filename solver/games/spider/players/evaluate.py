"""The expert's search: generate leaves, evaluate them with the net, and restart near the best."""

from typing import NamedTuple

import numpy as np

from solver.core.jit.bits import mix_bits
from solver.core.jit.decorators import jit_internal
from solver.core.jit.records import Array, Record, allocate_aligned
from solver.games.spider.beam.frontier import add_candidate, build_nodes, select_best
from solver.games.spider.beam.scoring import init_costs
from solver.games.spider.beam.weights import load_weights
from solver.games.spider.engine.moves import (
    DEAL,
    NULL_MOVE,
    SAME_SUIT_SPLITS,
    SHIFTS,
    count_remaining_deals,
    has_unseen_top,
    is_won,
)
from solver.games.spider.network.features import FEATURES
from solver.games.spider.network.value import LAYERS, predict_log_odds
from solver.games.spider.players.line_search import (
    FREE_PLAY,
    LEAF_SELECTION,
    Planner,
    find_leaves,
    find_root_leaves,
    is_next_row_known,
)

WIN_LOG_ODDS = 30.0
NOT_A_LEAF = -1000.0
MIN_MOVE_COST = 2  # In the heuristic's cost units.
_GENERATION_FLAGS = SHIFTS | SAME_SUIT_SPLITS
_ROW_SALT, _RESTART_SALT = 0x1717 << 32, 0x0B2D << 32
_WIDTH_EIGHTHS_BY_DEALS_LEFT = (18, 13, 9, 7, 5, 4)
_MAX_RESTART_NODES, _RESTART_MARGIN, _RESTART_SIMILARITY_PENALTY = 6, 0.15, 10

# Tie-breakers between leaves of nearly equal value, in log-odds.
_HEURISTIC_WEIGHT = 1 / 2048
_MAX_NOISE = 0.004
_TIEBREAK = np.dtype([("move_penalty", "f8"), ("seed", "i8")])


class Evaluator(NamedTuple):
    """The value network, the search heuristic, and the scratch buffers for evaluation."""

    net: Array
    heuristic: Array
    features: Array
    layers: Array
    tiebreak: Array


def build_expert_heuristic() -> Array:
    """Return the tuned heuristic with a higher stall limit, and with landing costs for a known row."""
    heuristic = load_weights("expert").copy()
    heuristic["max_stall_eighths"][FREE_PLAY] = 80
    heuristic["lands_in_suit"], heuristic["lands_off_suit"], heuristic["lands_higher"] = (
        (-30, -49, 0),
        -12,
        (10, 17, 0),
    )
    return heuristic


def create_evaluator(net: Array) -> Evaluator:
    return Evaluator(
        net,
        build_expert_heuristic(),
        allocate_aligned(1, FEATURES),
        allocate_aligned(1, LAYERS),
        allocate_aligned(1, _TIEBREAK),
    )


@jit_internal
def to_probability(log_odds: float) -> float:
    """Return the logistic function of `log_odds`, without `exp`, whose rounding is platform-dependent."""
    exponential = 1 + min(abs(log_odds), WIN_LOG_ODDS) / 65536
    for _ in range(16):
        exponential *= exponential
    return exponential / (1 + exponential) if log_odds > 0 else 1 / (1 + exponential)


@jit_internal
def compute_move_penalty(suit_count: int, log_odds: float) -> float:
    """Return the gain in log-odds that each move must bring.

    Only the length of a win matters, so the penalty grows with the win probability. It is smaller with fewer
    suits, where wins are short anyway.
    """
    return (0.0009 if suit_count == 4 else 0.0001) / max(1 - to_probability(log_odds), 0.002)


@jit_internal
def scale_beam_width(deck: Record, board: Record, width: int, log_odds: float) -> int:
    """Return `width` scaled up late in the game, and down if `log_odds` indicates a decided game."""
    width = width * _WIDTH_EIGHTHS_BY_DEALS_LEFT[min(count_remaining_deals(deck, board), 5)] // 8
    halvings = (log_odds > 2.5) + (log_odds > 4) + (log_odds > 5) + (log_odds > 6) + (log_odds < -4)
    return max(4, width >> halvings)


@jit_internal
def search_best_leaf(
    deck: Record, board: Record, planner: Planner, evaluator: Evaluator, width: int, round_count: int
) -> tuple[int, int]:
    """Search from `board` for up to `round_count` rounds, and fill `planner.values` for every node.

    Return the best leaf (-1 if there is none) and the node count.
    """
    first, last = find_root_leaves(deck, board, planner, evaluator.heuristic, width, _GENERATION_FLAGS)
    return refine_leaves(deck, planner, evaluator, 0, first, last, width, round_count)


@jit_internal
def refine_leaves(
    deck: Record,
    planner: Planner,
    evaluator: Evaluator,
    start: int,
    first: int,
    last: int,
    width: int,
    round_count: int,
) -> tuple[int, int]:
    """Evaluate the leaves `range(first, last)`, and restart the search near the best of them.

    `start` is the first node of the search that produced them. Return the best leaf (-1 if there is none) and
    the node count.
    """
    beam, values = planner.beam, planner.values
    best, best_score, evaluated_count = -1, 0.0, start
    for rounds_left in range(round_count, 0, -1):
        for node in range(evaluated_count, first):
            values[node] = NOT_A_LEAF
        previous_best = best
        for leaf in range(first, last):
            if is_won(deck, beam.boards[leaf]):
                values[leaf] = WIN_LOG_ODDS
                return leaf, last
            values[leaf] = predict_log_odds(
                deck, beam.boards[leaf], evaluator.net, evaluator.features[0], evaluator.layers[0]
            )
            if best < 0:
                evaluator.tiebreak[0].move_penalty = compute_move_penalty(deck.suit_count, values[leaf])
            score = score_leaf(planner, evaluator, leaf)
            if best < 0 or score > best_score:
                best, best_score = leaf, score
        evaluated_count = last
        if best == previous_best or rounds_left == 1:
            break
        # The heuristic only approximates the net, so restart from the nodes that lead to the best leaves.
        count = 0
        for leaf in range(first, last):
            deficit = best_score - score_leaf(planner, evaluator, leaf)
            if deficit < _RESTART_MARGIN:
                node = beam.steps[leaf].parent if has_unseen_top(deck, beam.boards[leaf]) else leaf
                count = add_candidate(beam, node, NULL_MOVE, beam.children, count)
                beam.children[count - 1].score = int(1000 * deficit)
        salt = _RESTART_SALT * rounds_left
        count = select_best(
            beam,
            beam.children,
            count,
            _MAX_RESTART_NODES,
            _RESTART_SIMILARITY_PENALTY,
            planner.counters[0].table_mask,
            salt,
        )
        first, last = last, build_nodes(deck, beam, beam.children, count, last)
        if first == last:
            break
        first, last = find_leaves(
            deck, planner, evaluator.heuristic, first, last, max(2, width // 2), _GENERATION_FLAGS
        )
    return best, evaluated_count


@jit_internal
def search_through_known_rows(
    deck: Record, planner: Planner, evaluator: Evaluator, best: int, last: int, width: int, round_count: int
) -> int:
    """Extend the search past each fully known stock row, and return the resulting best leaf.

    While leaf `best` ends in the deal of a known row, deal on the best such leaves and search from all of
    them. `last` is the current node count.
    """
    beam, start = planner.beam, 0
    while (
        best >= 0
        and is_next_row_known(deck, beam.boards[best].stock_index)
        and not has_unseen_top(deck, beam.boards[best])
    ):
        count = 0
        for leaf in range(start, last):
            if planner.values[leaf] != NOT_A_LEAF and not has_unseen_top(deck, beam.boards[leaf]):
                count = add_candidate(beam, leaf, DEAL, beam.children, count)
                # The heuristic scores how the row lands; the net scores everything else.
                beam.children[count - 1].score = beam.steps[leaf].score // 2 - int(200 * planner.values[leaf])
        similarity_penalty = evaluator.heuristic[LEAF_SELECTION].pool_similarity_cost
        count = select_best(
            beam,
            beam.children,
            count,
            max(2, width // 2),
            similarity_penalty,
            planner.counters[0].table_mask,
            _ROW_SALT,
        )
        start, last = last, build_nodes(deck, beam, beam.children, count, last)
        if start == last:
            break
        init_costs(deck, beam.boards[start].stock_index, evaluator.heuristic[FREE_PLAY], beam.costs[0])
        first, last = find_leaves(deck, planner, evaluator.heuristic, start, last, width, _GENERATION_FLAGS)
        deeper_leaf, last = refine_leaves(deck, planner, evaluator, start, first, last, width, round_count)
        if deeper_leaf < 0:
            break
        best = deeper_leaf
    return best


@jit_internal
def score_leaf(planner: Planner, evaluator: Evaluator, leaf: int) -> float:
    """Return `leaf`'s log-odds, less penalties for heuristic cost and length, plus seeded noise."""
    step, tiebreak = planner.beam.steps[leaf], evaluator.tiebreak[0]
    noise = (mix_bits(step.hash ^ tiebreak.seed) & 1023) * _MAX_NOISE / 1024 if tiebreak.seed else 0.0
    return planner.values[leaf] - _HEURISTIC_WEIGHT * step.score - tiebreak.move_penalty * step.length + noise
