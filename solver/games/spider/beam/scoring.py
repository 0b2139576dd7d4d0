"""A position's score, hash and signature, as sums over its *links* (one card lying on another).

A move changes one link and two column tops, so a child is scored incrementally without being built.
"""

import numpy as np

from solver.core.jit.bits import mix_bits, wrapping_add, wrapping_multiply
from solver.core.jit.decorators import jit_internal
from solver.core.jit.records import Record
from solver.games.spider.engine.board import (
    FACE_DOWN,
    FLOOR,
    FLOOR_VALUE,
    MAX_CARDS,
    MAX_COLUMNS,
    RANK_MASK,
    UNSEEN,
)

# Link kinds. HIGHER is added to MISFIT unless the card's rank is lower than that of the card beneath.
IN_SUIT, OFF_SUIT, ON_FLOOR, MISFIT, HIGHER = range(5)


def _classify_link(value: int, below: int) -> int:
    """Return the index in `costs.link` for a card of `value` that lies on a card of value `below`."""
    if below == FLOOR_VALUE:
        return ON_FLOOR
    if below & RANK_MASK == (value & RANK_MASK) + 1 and value != UNSEEN:
        return IN_SUIT if below == value + 1 else OFF_SUIT
    return MISFIT + HIGHER * (value & RANK_MASK >= below & RANK_MASK)


# Indexed by the values of a card and of the card beneath. The lookup is much faster than `_classify_link`.
LINK_KINDS = np.array(
    [[_classify_link(value, below) for below in range(128)] for value in range(UNSEEN + 1)], np.uint8
)

# One phase's weights, precomputed for each card of one deal.
COST_TABLE = np.dtype(
    [
        ("below_key", "i8", 2 * FACE_DOWN),
        ("card_key", "i8", FACE_DOWN),
        ("column_key", "i8", MAX_COLUMNS),
        ("in_play", "i8", 16),  # card count by rank, including the next row
        ("in_next_row", "i8", 16),  # card count by rank
        ("in_stock", "i8", 2 * 64),  # by value
        ("kind_key", "i8", 8),  # by link kind: the factor in a signature
        ("link", "i2", (MAX_CARDS, 8)),  # by card and kind of link; always 0 for IN_SUIT
        ("covered", "i2", 2 * FACE_DOWN),
        ("landing", "i2", (MAX_COLUMNS, FACE_DOWN)),  # by column and top card
        ("empty_columns", "i2", MAX_COLUMNS + 2),
        ("last_misfit", "i2", FACE_DOWN),  # by a column's misfit count: the cost of the last one
        ("empty_column_change", "i2", (16, 8, 4)),  # by empty column count, old link kind, new link kind
        ("finished_run", "i2"),
        ("move", "i2"),
    ],
    align=True,
)

# A search node, or a candidate move that would create one.
STEP = np.dtype(
    [
        ("hash", "i8"),
        ("signature", "i8"),  # a hash of the cards that are misfits
        ("score", "i4"),
        ("parent", "i4"),
        ("move", "i4"),
        ("length", "i4"),  # approximate number of legal moves from the root
    ]
)


@jit_internal
def init_hash_keys(
    deck: Record, costs: Record, salt: int, merge_duplicates: bool, distinguish_floors: bool
) -> None:
    """Fill the hash and signature keys of `costs` from `salt`.

    With `merge_duplicates`, positions that differ only by swapping equal cards usually share a hash.
    With `distinguish_floors`, equal signatures also require the same bottom cards.
    """
    for card in range(FLOOR + 1):
        card_id = deck.value[card] if merge_duplicates and deck.value[card] != UNSEEN else 256 + card
        costs.card_key[card] = mix_bits(salt << 12 | card_id) | 1
        costs.below_key[card] = mix_bits(salt << 12 | 512 | card_id)
        costs.below_key[card + FACE_DOWN] = mix_bits(salt << 12 | 1024 | card)
    costs.kind_key[MISFIT] = costs.kind_key[MISFIT + HIGHER] = 1
    costs.kind_key[ON_FLOOR] = costs.below_key[FLOOR] if distinguish_floors else 0


@jit_internal
def init_costs(deck: Record, stock_index: int, weights: Record, costs: Record) -> None:
    """Fill `costs` from one phase's `weights`, for the stage before card `stock_index` is dealt."""
    row_end = min(stock_index + deck.column_count, deck.card_count)
    for rank in range(16):
        costs.in_play[rank] = costs.in_next_row[rank] = 0
    for value in range(len(costs.in_stock)):
        costs.in_stock[value] = 0
    for card in range(deck.card_count):
        value = deck.value[card]
        costs.in_play[value & RANK_MASK] += card < row_end
        costs.in_next_row[value & RANK_MASK] += stock_index <= card < row_end
        costs.in_stock[value] += card >= stock_index
    for card in range(row_end):
        _set_card_costs(deck, card, weights, costs)
    for column in range(deck.column_count):
        _set_landing_costs(deck, column, stock_index + column, weights, costs)

    costs.last_misfit[1], costs.last_misfit[2] = weights.misfits_1, weights.misfits_2
    costs.last_misfit[3], costs.last_misfit[4] = weights.misfits_3, weights.misfits_4
    for empty_count in range(MAX_COLUMNS + 1):
        empty_column_cost = weights.extra_empty_column if empty_count else weights.first_empty_column
        costs.empty_columns[empty_count + 1] = costs.empty_columns[empty_count] + empty_column_cost
        for kind in (IN_SUIT, OFF_SUIT, MISFIT, MISFIT + HIGHER):
            costs.empty_column_change[empty_count, ON_FLOOR, kind & MISFIT] = empty_column_cost
            costs.empty_column_change[empty_count + 1, kind, ON_FLOOR] = -empty_column_cost
    costs.finished_run = weights.finished_run
    costs.move = weights.move


@jit_internal
def _set_card_costs(deck: Record, card: int, weights: Record, costs: Record) -> None:
    """Set the cost of each kind of link from `card`, and the cost of covering `card`."""
    value = deck.value[card]
    rank = value & RANK_MASK
    is_king, is_ace, is_seen = rank == deck.rank_count - 1, rank == 0, value != UNSEEN
    rank_offset = rank - 6 if is_seen else 0
    parent_surplus = costs.in_play[rank + 1] - costs.in_play[rank] if is_seen and not is_king else 0
    costs.link[card, OFF_SUIT] = (
        weights.off_suit + weights.off_suit_parent_in_stock * costs.in_stock[value + 1]
    )
    costs.link[card, MISFIT] = (
        weights.misfit
        + weights.misfit_rank * rank_offset // 4
        + weights.misfit_king * is_king
        + weights.misfit_ace * is_ace
        + weights.misfit_parents_in_next_row * costs.in_next_row[rank + 1]
        + weights.misfit_parent_surplus * parent_surplus
    )
    costs.link[card, ON_FLOOR] = (
        weights.floor
        + weights.floor_rank * rank_offset // 4
        + weights.floor_king * is_king
        + weights.floor_parent_surplus * parent_surplus
    )
    costs.link[card, MISFIT + HIGHER] = costs.link[card, MISFIT] + weights.misfit_higher
    covered_cost = weights.covered_ace * is_ace
    if is_seen and not is_ace:
        covered_cost += weights.covered_parent_surplus * (costs.in_play[rank] - costs.in_play[rank - 1])
        covered_cost += weights.covered_children_in_next_row * costs.in_next_row[rank - 1]
    costs.covered[card] = covered_cost
    costs.covered[card + FACE_DOWN] = covered_cost + weights.face_down


@jit_internal
def _set_landing_costs(deck: Record, column: int, dealt_card: int, weights: Record, costs: Record) -> None:
    """Set, for each possible top card of `column`, the cost of `dealt_card` landing on it."""
    is_known = dealt_card < deck.card_count and deck.value[dealt_card] != UNSEEN
    # Where the coming cards do not tell the columns apart, the hash does not either.
    costs.column_key[column] = mix_bits(column) if is_known else 0
    value, landing = deck.value[dealt_card], costs.landing[column]
    higher = is_known * weights.lands_higher
    off_suit = is_known * weights.lands_off_suit
    in_suit = is_known * weights.lands_in_suit
    for card in range(FLOOR):
        below = deck.value[card]
        cost = higher if value & RANK_MASK >= below & RANK_MASK else 0
        cost = off_suit if below & RANK_MASK == (value & RANK_MASK) + 1 else cost
        landing[card] = in_suit if below == value + 1 else cost
    costs.landing[column, FLOOR] = weights.lands_in_empty_column if is_known else 0


@jit_internal
def add_misfit_cost(costs: Record, card: int, extra_cost: int) -> None:
    """Add `extra_cost` to the cost of `card` as a misfit, on a lower or a higher rank."""
    costs.link[card, MISFIT] += extra_cost
    costs.link[card, MISFIT + HIGHER] += extra_cost


@jit_internal
def get_link_cost(costs: Record, kind: int, below: int, card: int) -> int:
    """Return the cost of `card` lying on `below`. Multiplying by 0 or 1 avoids an unpredictable branch."""
    covered_cost = costs.covered[below] * (kind & MISFIT == MISFIT)
    return costs.link[card, kind] + covered_cost


@jit_internal
def compute_link_hash(costs: Record, below: int, card: int) -> int:
    """Return the term of a board's hash for `card` lying on the card `below`."""
    return wrapping_multiply(costs.below_key[below], costs.card_key[card])


@jit_internal
def compute_signature_hash(costs: Record, kind: int, card: int) -> int:
    """Return the signature term of `card`, which ignores the card beneath, for a more diverse beam."""
    return wrapping_multiply(costs.card_key[card], costs.kind_key[kind])


@jit_internal
def compute_top_hash(costs: Record, column: int, card: int) -> int:
    """Return the term of a board's hash for `card` as the top card of `column`."""
    return wrapping_multiply(costs.column_key[column], costs.card_key[card])


@jit_internal
def evaluate_board(deck: Record, board: Record, costs: Record, step: Record) -> None:
    """Compute the score, hash and signature of `step` from the whole of `board`."""
    score = (
        costs.empty_columns[board.empty_column_count]
        + costs.finished_run * board.finished_run_count
        + costs.move * step.length
    )
    hash_value = signature = 0
    for column in range(deck.column_count):
        card = board.top[column]
        score += costs.landing[column, card]
        for misfit_count in range(1, 5):
            score += costs.last_misfit[misfit_count] * (board.misfit_counts[column] >= misfit_count)
        hash_value = wrapping_add(hash_value, compute_top_hash(costs, column, card))
        while card != FLOOR:
            below = board.under[card]
            kind = LINK_KINDS[deck.value[card], deck.value[below]]
            score += get_link_cost(costs, kind, below, card)
            hash_value = wrapping_add(hash_value, compute_link_hash(costs, below, card))
            signature = wrapping_add(signature, compute_signature_hash(costs, kind, card))
            card = below & (FACE_DOWN - 1)
    step.score, step.hash, step.signature = score, hash_value, signature
