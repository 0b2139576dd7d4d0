"""Each column's top *pile* (cards in descending rank, of any suits), as the move generator reads it.

A pile contains each rank at most once, so it is stored as bit masks over the ranks.
"""

import numpy as np

from solver.core.jit.bits import to_int64
from solver.core.jit.decorators import jit_inline, jit_internal
from solver.core.jit.int_vector import VECTOR_SIZE, copy_prefix
from solver.core.jit.records import Record
from solver.games.spider.engine.board import MAX_COLUMNS, RANK_MASK, UNSEEN
from solver.games.spider.engine.moves import card_of, source_of, target_of

# Mask indices: all cards, the highest card of each same-suit run, and the two bits of each card's suit
_MASK_COUNT = 4
RANKS, HEADS, LOW_SUIT_BITS, HIGH_SUIT_BITS = range(_MASK_COUNT)

PILES = np.dtype(
    [
        ("masks", "u2", (_MASK_COUNT, VECTOR_SIZE)),  # by column
        ("cards", "u1", (MAX_COLUMNS, VECTOR_SIZE)),  # by rank
        ("tops", "u1", VECTOR_SIZE),  # the value of each column's top card
        ("finished_run_count", "i8"),  # copied from the board
        ("owner", "i8"),  # the beam node that these piles belong to, when they are cached
    ]
)


@jit_internal
def read_piles(deck: Record, board: Record, piles: Record) -> None:
    """Fill `piles` from all columns of `board`."""
    for column in range(VECTOR_SIZE):
        piles.masks[RANKS, column] = piles.masks[HEADS, column] = 0
        piles.tops[column] = UNSEEN
    for column in range(deck.column_count):
        read_pile(deck, board, board.top[column], column, piles)
    piles.finished_run_count = board.finished_run_count


@jit_inline
def update_piles(deck: Record, board: Record, move: int, piles: Record) -> None:
    """Update `piles` incrementally for the card move `move`, which has already been applied to `board`."""
    if piles.finished_run_count != board.finished_run_count:
        read_piles(deck, board, piles)
        return
    source, target, value = source_of(move), target_of(move), deck.value[card_of(move)]
    head = 1 << (value & RANK_MASK)
    for mask_index in range(_MASK_COUNT):
        moved = piles.masks[mask_index, source] & 2 * head - 1
        piles.masks[mask_index, source] ^= moved
        piles.masks[mask_index, target] |= moved
    piles.masks[HEADS, target] = piles.masks[HEADS, target] & ~head | head * (piles.tops[target] != value + 1)
    copy_prefix(piles.cards[target], piles.cards[source], (value & RANK_MASK) + 1)
    piles.tops[target], piles.tops[source] = piles.tops[source], deck.value[board.top[source]]
    if not piles.masks[RANKS, source]:
        read_pile(deck, board, board.top[source], source, piles)


@jit_inline
def read_pile(deck: Record, board: Record, card: int, column: int, piles: Record) -> None:
    """Set the pile of `column` to the one whose top card is `card`."""
    piles.tops[column] = value = to_int64(deck.value[card])
    ranks = heads = low_suit_bits = high_suit_bits = 0
    is_in_pile = value < UNSEEN
    while is_in_pile:
        rank = value & RANK_MASK
        piles.cards[column, rank] = card
        card = to_int64(board.under[card])
        below = to_int64(deck.value[card])
        ranks |= 1 << rank
        heads |= (below != value + 1) << rank
        low_suit_bits |= (value >> 4 & 1) << rank
        high_suit_bits |= value >> 5 << rank
        is_in_pile, value = below & RANK_MASK == rank + 1, below
    piles.masks[RANKS, column], piles.masks[HEADS, column] = ranks, heads
    piles.masks[LOW_SUIT_BITS, column], piles.masks[HIGH_SUIT_BITS, column] = low_suit_bits, high_suit_bits
