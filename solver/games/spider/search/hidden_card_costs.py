"""Heuristic terms that require knowledge of every card, and so are used only by the solver.

A misfit stays in the column that it was dealt to, so the cards beneath it and those dealt on it later are
known in advance. These terms are folded into the cost table, and add no time per node.
"""

import numpy as np

from solver.core.jit.bits import count_bits, to_int64
from solver.core.jit.decorators import jit_internal
from solver.core.jit.records import Record
from solver.games.spider.beam.scoring import OFF_SUIT, add_misfit_cost
from solver.games.spider.engine.board import FACE_DOWN, FLOOR, MAX_CARDS, RANK_MASK

# Each card's location in the starting position
ORIGINS = np.dtype(
    [
        ("column", "i1", MAX_CARDS),
        ("height", "i1", MAX_CARDS),  # 0 for a card of the stock
        ("kings_below", "i1", MAX_CARDS),
        ("buried", "i1", 64),  # by value: the number of cards with at least two others on them
        # Scratch
        ("by_rank", "i2", 16),
        ("column_cost", "i2", 16),
    ]
)


@jit_internal
def record_origins(deck: Record, start: Record, origins: Record) -> None:
    """Fill `origins` with each card's column and depth in `start`."""
    for value in range(64):
        origins.buried[value] = 0
    for card in range(deck.card_count):
        origins.column[card] = (card - start.stock_index) % deck.column_count
        origins.height[card] = origins.kings_below[card] = 0
    for column in range(deck.column_count):
        card, depth = to_int64(start.top[column]), 0
        while card != FLOOR:
            origins.column[card] = column
            origins.buried[deck.value[card]] += depth > 1
            below = start.under[card] & (FACE_DOWN - 1)
            while below != FLOOR:
                origins.height[card] += 1
                origins.kings_below[card] += deck.value[below] & RANK_MASK == deck.rank_count - 1
                below = start.under[below] & (FACE_DOWN - 1)
            card, depth = start.under[card] & (FACE_DOWN - 1), depth + 1


@jit_internal
def add_hidden_card_costs(
    deck: Record, start: Record, stock_index: int, origins: Record, weights: Record, costs: Record
) -> None:
    """Add to the `costs` from `init_costs`, for the stage before card `stock_index` is dealt."""
    king, dealt_values = deck.rank_count - 1, 0
    for card in range(stock_index):
        dealt_values |= 1 << deck.value[card]
    for column in range(deck.column_count):
        next_rank = (
            deck.value[stock_index + column] & RANK_MASK
            if stock_index + column < deck.card_count
            else RANK_MASK - 1
        )
        has_parent = costs.in_next_row[next_rank + 1] > costs.in_next_row[next_rank] // 2
        later_kings = 0
        for later_card in range(stock_index + column + deck.column_count, deck.card_count, deck.column_count):
            later_kings += deck.value[later_card] & RANK_MASK == king
        origins.column_cost[column] = (
            weights.column_next_king * (next_rank == king)
            + weights.column_next_has_parent * has_parent
            + weights.column_later_kings * later_kings
        )
        if next_rank <= king:
            _add_landing_costs(deck, column, next_rank, has_parent, origins, weights, costs)
    for card in range(stock_index):
        value, height = to_int64(deck.value[card]), origins.height[card]
        rank = value & RANK_MASK
        missing_ranks = min(deck.rank_count - count_bits(dealt_values >> (value & 48) & 0x1FFF), 3)
        cost = (
            origins.column_cost[origins.column[card]] + weights.misfit_kings_below * origins.kings_below[card]
        )
        if height:
            below = deck.value[start.under[card] & (FACE_DOWN - 1)]
            cost += weights.misfit_height * (height - 3)
            cost += weights.misfit_frees_child * ((below & RANK_MASK) + 1 == rank)
            cost += weights.misfit_frees_parent * (below & RANK_MASK == rank + 1)
            cost += weights.misfit_frees_same_suit * (abs(below - value) == 1)
        else:
            cost += weights.misfit_dealt + weights.misfit_just_dealt * (
                card >= stock_index - deck.column_count
            )
        add_misfit_cost(costs, card, cost + weights.misfit_parent_buried * origins.buried[value + 1])
        costs.link[card, OFF_SUIT] += (
            weights.off_suit_rank * (rank - 6) // 4
            + weights.off_suit_missing_ranks * (missing_ranks - 1)
            + weights.off_suit_parent_buried * origins.buried[value + 1]
            + weights.off_suit_duplicate_pending * (costs.in_stock[value] + origins.buried[value])
            + weights.off_suit_ace * (rank == 0)
        )
        covered_cost = (
            weights.covered_king * (rank == king)
            + weights.covered_rank * (rank - 6) // 4
            + weights.covered_missing_ranks * (missing_ranks - 1)
            + weights.covered_duplicate_pending * costs.in_stock[value]
        )
        costs.covered[card] += covered_cost
        costs.covered[card + FACE_DOWN] += covered_cost


@jit_internal
def _add_landing_costs(
    deck: Record,
    column: int,
    next_rank: int,
    has_parent: bool,
    origins: Record,
    weights: Record,
    costs: Record,
) -> None:
    """Add to the costs of a card of `next_rank` being dealt on each possible top card of `column`.

    With `has_parent`, it can move onto another card of its row, so the card beneath is soon exposed again.
    """
    in_order, on_child = weights.lands_in_order_with_parent * has_parent, weights.lands_on_child
    on_next_parent, on_rank = weights.lands_on_next_row_parent * has_parent, weights.lands_on_rank
    for rank in range(16):
        cost = in_order if rank == next_rank + 1 else on_rank * (rank - 6) // 4
        origins.by_rank[rank] = (
            cost
            + on_next_parent * (costs.in_next_row[rank - 1 & RANK_MASK] > 0)
            + on_child * (rank + 1 == next_rank)
        )
    landing = costs.landing[column]
    for card in range(FLOOR):
        landing[card] += origins.by_rank[deck.value[card] & RANK_MASK]
