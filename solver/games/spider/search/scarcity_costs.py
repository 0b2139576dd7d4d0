"""Heuristic terms for the supply of each rank and the demand for it, estimated at the start of each phase.

A card's *depth* is the number of misfits above it. A rank's *shortage* is the number of its cards that need a
destination minus the number of destinations, each discounted by its depth. These terms matter when few moves
are left. They are folded into the cost table, and add no time per node.
"""

import numpy as np

from solver.core.jit.bits import to_int64
from solver.core.jit.decorators import jit_internal
from solver.core.jit.records import Record
from solver.games.spider.beam.scoring import OFF_SUIT, ON_FLOOR, add_misfit_cost
from solver.games.spider.engine.board import FACE_DOWN, FLOOR, RANK_MASK
from solver.games.spider.engine.moves import can_stack

_TOP_CARD_SHARE = 16  # of a shortage; each misfit above a card scales its share by 3/4
_MAX_SHORTAGE = 2 * _TOP_CARD_SHARE
_MAX_DEPTH = 6

SCARCITY = np.dtype(
    [
        ("shortages", "i2", 16),  # by rank; the last is for the rank below the ace
        ("min_depths", "i2", 64),  # by value
        ("suit_depths", "i2", 4),  # the sum of `min_depths` over a suit
    ]
)


@jit_internal
def add_scarcity_costs(deck: Record, board: Record, scarcity: Record, weights: Record, costs: Record) -> None:
    """Add to the `costs` of a phase whose best initial position is `board`. `scarcity` is scratch space."""
    if not _has_scarcity_weights(weights):
        return
    _measure_scarcity(deck, board, scarcity)
    min_suit_depth = _MAX_DEPTH * deck.rank_count
    for suit in range(4):
        min_suit_depth = min(min_suit_depth, scarcity.suit_depths[suit])
    for card in range(board.stock_index):
        value = to_int64(deck.value[card])
        shortage, parent_depth = scarcity.shortages[value & RANK_MASK], scarcity.min_depths[value + 1] - 2
        add_misfit_cost(
            costs,
            card,
            weights.misfit_shortage * shortage // _TOP_CARD_SHARE
            + weights.misfit_parent_depth * parent_depth // 2,
        )
        costs.link[card, ON_FLOOR] += weights.floor_shortage * shortage // _TOP_CARD_SHARE
        costs.link[card, OFF_SUIT] += (
            weights.off_suit_parent_depth * parent_depth // 2
            + weights.off_suit_suit_depth * (scarcity.suit_depths[value >> 4] - min_suit_depth - 4) // 8
        )
        child_shortage = scarcity.shortages[value - 1 & RANK_MASK]
        covered_cost = weights.covered_shortage * child_shortage // _TOP_CARD_SHARE
        costs.covered[card] += covered_cost
        costs.covered[card + FACE_DOWN] += covered_cost
    for column in range(deck.column_count):
        _add_column_costs(deck, board, column, scarcity, weights, costs)


@jit_internal
def _has_scarcity_weights(weights: Record) -> bool:
    shortage_bits = weights.misfit_shortage | weights.floor_shortage | weights.covered_shortage
    depth_bits = weights.misfit_depth | weights.misfit_parent_depth
    suit_bits = weights.off_suit_parent_depth | weights.off_suit_suit_depth
    difficulty_bits = weights.misfit_difficulty_above | weights.misfit_difficulty_below
    return shortage_bits | depth_bits | suit_bits | difficulty_bits | weights.misfit_next_difficulty != 0


@jit_internal
def _is_misfit(deck: Record, board: Record, card: int) -> bool:
    return board.under[card] != FLOOR and not can_stack(deck.value[card], deck.value[board.under[card]])


@jit_internal
def _measure_scarcity(deck: Record, board: Record, scarcity: Record) -> None:
    """Fill `scarcity` from the tableau of `board` and from the next row, whose cards count half."""
    shortages, min_depths = scarcity.shortages, scarcity.min_depths
    for rank in range(16):
        shortages[rank] = 0
    for value in range(64):
        min_depths[value] = _MAX_DEPTH if value & RANK_MASK < deck.rank_count else 2
    for column in range(deck.column_count):
        card, depth, share, is_destination = to_int64(board.top[column]), 0, _TOP_CARD_SHARE, True
        while card != FLOOR:
            value = to_int64(deck.value[card])
            min_depths[value] = min(min_depths[value], depth)
            shortages[value - 1 & RANK_MASK] -= share * is_destination
            is_destination = _is_misfit(deck, board, card)
            floor_share = share // 2 * (board.under[card] == FLOOR)
            shortages[value & RANK_MASK] += share if is_destination else floor_share
            if is_destination:
                depth, share = depth + 1, (3 * share + 1) // 4
            card = board.under[card] & (FACE_DOWN - 1)
    for card in range(board.stock_index, min(board.stock_index + deck.column_count, deck.card_count)):
        value = to_int64(deck.value[card])
        min_depths[value] = min(min_depths[value], 2)
        shortages[value & RANK_MASK] += _TOP_CARD_SHARE // 2
        shortages[value - 1 & RANK_MASK] -= _TOP_CARD_SHARE // 2
    for rank in range(16):
        has_parent = rank < deck.rank_count - 1
        shortages[rank] = min(max(shortages[rank], -_MAX_SHORTAGE), _MAX_SHORTAGE) * has_parent
    for suit in range(4):
        scarcity.suit_depths[suit] = 0
        for rank in range(deck.rank_count):
            scarcity.suit_depths[suit] += min_depths[16 * suit + rank]


@jit_internal
def _estimate_difficulty(deck: Record, card: int, scarcity: Record) -> int:
    """Return the difficulty of lifting `card`, from 0 to `3 * _MAX_SHORTAGE` for a king."""
    rank = deck.value[card] & RANK_MASK
    return 3 * _MAX_SHORTAGE if rank == deck.rank_count - 1 else _MAX_SHORTAGE + scarcity.shortages[rank]


@jit_internal
def _add_column_costs(
    deck: Record, board: Record, column: int, scarcity: Record, weights: Record, costs: Record
) -> None:
    """Add the costs of each misfit of `column` that depend on the other cards of that column."""
    card, difficulty_above, difficulty_below, depth = to_int64(board.top[column]), 0, 0, 0
    while card != FLOOR:  # The bottom card counts too, since it must leave to empty the column.
        if board.under[card] == FLOOR or _is_misfit(deck, board, card):
            difficulty_below += _estimate_difficulty(deck, card, scarcity)
        card = board.under[card] & (FACE_DOWN - 1)
    card, unit = to_int64(board.top[column]), 2 * _MAX_SHORTAGE
    while card != FLOOR:
        below = board.under[card] & (FACE_DOWN - 1)
        if _is_misfit(deck, board, card):
            difficulty = _estimate_difficulty(deck, card, scarcity)
            difficulty_below -= difficulty
            next_difficulty = _estimate_difficulty(deck, below, scarcity) * _is_misfit(deck, board, below)
            cost = (
                weights.misfit_depth * (min(depth, _MAX_DEPTH) - 2) // 2
                + weights.misfit_difficulty_above * (min(difficulty_above, 4 * unit) - unit) // unit
                + weights.misfit_difficulty_below * (min(difficulty_below, 4 * unit) - 2 * unit) // unit
                + weights.misfit_next_difficulty * (next_difficulty - _MAX_SHORTAGE) // _MAX_SHORTAGE
            )
            add_misfit_cost(costs, card, cost)
            difficulty_above, depth = difficulty_above + difficulty, depth + 1
        card = below
