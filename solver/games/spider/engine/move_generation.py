"""The move generator shared by the beam search, the exhaustive search and the players.

It finds the movable cards of all columns at once, as one rank mask per column, and then their targets.
"""

from solver.core.jit.bits import as_unsigned, count_bits, find_lowest_bit
from solver.core.jit.decorators import jit_inline, jit_internal
from solver.core.jit.int_vector import IntVector, count_lane_bits, load_vector, to_bitset
from solver.core.jit.records import Array, Record
from solver.games.spider.engine.board import FLOOR, RANK_MASK
from solver.games.spider.engine.moves import ONE_EMPTY_COLUMN, SAME_SUIT_SPLITS, SHIFTS, encode_move
from solver.games.spider.engine.piles import HEADS, HIGH_SUIT_BITS, LOW_SUIT_BITS, RANKS

_ALL_RANKS = 0x1FFF


@jit_internal
def generate_moves(deck: Record, board: Record, piles: Record, flags: int, moves: Array) -> int:
    """Write the card moves (never DEAL) to `moves` and return their count. `piles` must match `board`."""
    return add_moves(deck, board, piles, flags, FLOOR, 0, moves, 0)


@jit_inline
def add_moves(
    deck: Record,
    board: Record,
    piles: Record,
    flags: int,
    excluded_card: int,
    tag: int,
    moves: Array,
    count: int,
) -> int:
    """Append the card moves to `moves` from index `count`, and return the new count.

    `flags` are generation flags from `moves.py`. `excluded_card` gets no move (FLOOR excludes none), and
    `tag` is ORed into each move.
    """
    tops, empty_columns, to_card, to_empty, suit_joins = _find_movable_cards(board, piles, flags)
    # The cards that may move onto another suit.
    unrestricted = load_vector(piles.masks[HEADS if flags & SAME_SUIT_SPLITS else RANKS])
    to_card, to_empty = to_card & (unrestricted | suit_joins), to_empty & unrestricted
    empty_columns &= -empty_columns if flags & ONE_EMPTY_COLUMN else -1
    movable = to_card | to_empty
    sources, rank_filter = movable != 0, -1
    while sources:
        source, rank, sources, rank_filter = _pop_movable_card(movable, sources, rank_filter)
        card, move = piles.cards[source, rank], tag | _make_partial_move(piles, source, rank)
        compare_mask = RANK_MASK if unrestricted[source] >> rank & 1 else -1
        targets = (tops ^ deck.value[card] + 1) & compare_mask == 0
        if empty_columns:
            is_redundant = (flags & ONE_EMPTY_COLUMN != 0) & (board.under[card] == FLOOR)
            targets &= -(to_card[source] >> rank & 1)
            targets |= empty_columns & -(to_empty[source] >> rank & (not is_redundant))
        targets &= -(card != excluded_card)
        # Write two moves unconditionally, since the exit of so short a loop is unpredictable.
        while True:
            for _ in range(2):
                moves[as_unsigned(count)] = move | find_lowest_bit(targets) << 12
                count += targets != 0
                targets &= targets - 1
            if not targets:
                break
    return count


@jit_inline
def add_lean_moves(
    deck: Record,
    board: Record,
    piles: Record,
    flags: int,
    excluded_card: int,
    tag: int,
    moves: Array,
    count: int,
) -> int:
    """Append moves as `add_moves` does, but prune those that mostly rearrange the tableau.

    - A card has at most one move: to its own suit, else to another card, else to an empty column.
    - A card in sequence moves only to its own suit, or to expose a card that a top run could join.
    - Only a top run is split, and only to make a longer one.
    """
    tops, empty_columns, to_card, to_empty, suit_joins = _find_movable_cards(board, piles, flags)
    ranks, heads = load_vector(piles.masks[RANKS]), load_vector(piles.masks[HEADS])
    top_run = _mask_through_lowest_bit(heads)
    # The value of each top run's highest card.
    run_heads = (tops & ~RANK_MASK) + count_lane_bits(top_run >> 1)
    non_joining = ranks & ~_mask_cards_with_values(piles, to_bitset(run_heads) << 1)
    unrestricted = heads & ~(non_joining >> 1)
    movable = to_card & (unrestricted | suit_joins & (heads | top_run)) | to_empty & unrestricted
    sources, rank_filter = movable != 0, -1
    while sources:
        source, rank, sources, rank_filter = _pop_movable_card(movable, sources, rank_filter)
        card, is_head = piles.cards[source, rank], piles.masks[HEADS, source] >> rank & 1
        suit_targets, rank_targets = tops == deck.value[card] + 1, tops & RANK_MASK == rank + 1
        # Three 16-bit groups of columns, in order of preference.
        targets = suit_targets | rank_targets << 16 | empty_columns * (board.under[card] != FLOOR) << 32
        targets &= -is_head | suit_targets & (run_heads > run_heads[source])
        moves[as_unsigned(count)] = (
            tag | _make_partial_move(piles, source, rank) | find_lowest_bit(targets) % 16 << 12
        )
        count += (targets != 0) & (card != excluded_card)
    return count


@jit_inline
def _find_movable_cards(
    board: Record, piles: Record, flags: int
) -> tuple[IntVector, int, IntVector, IntVector, IntVector]:
    """Return the top card values, a bitmask of the empty columns, and three rank masks per column.

    The masks hold the cards that can move onto a card, those that can move to an empty column, and those
    whose same-suit parent is a top card.
    """
    tops = load_vector(piles.tops)
    ranks = load_vector(piles.masks[RANKS])
    heads = load_vector(piles.masks[HEADS])
    accepted_values, empty_columns = to_bitset(tops) >> 1, tops & RANK_MASK == RANK_MASK
    accepted_ranks = (
        accepted_values | accepted_values >> 16 | accepted_values >> 32 | accepted_values >> 48
    ) & _ALL_RANKS >> 1
    to_card = to_empty = _mask_through_lowest_bit(heads)
    if flags & SHIFTS:
        # A run that ends in an ace is never parked on a card, where it might complete a suit.
        chain = unparkable = heads & (to_card & -(ranks & 1) | ~accepted_ranks)
        # Each empty column doubles the number of runs that can move between two parking cards.
        max_runs = 1 << min(board.empty_column_count, 5)
        for run_count in range(1, max_runs):
            to_empty = _mask_through_lowest_bit(chain) if 2 * run_count == max_runs else to_empty
            chain = ((~heads & _ALL_RANKS) + (chain << 1)) & unparkable  # the carry reaches each next head
        to_card = _mask_through_lowest_bit(chain)
    return (
        tops,
        empty_columns,
        to_card & accepted_ranks,
        to_empty & -(empty_columns != 0),
        ranks & _mask_cards_with_values(piles, accepted_values),
    )


@jit_inline
def _pop_movable_card(movable: IntVector, sources: int, rank_filter: int) -> tuple[int, int, int, int]:
    """Return the next movable card's column and rank, and the new `sources` and `rank_filter`.

    `sources` is a bitmask of the remaining columns, and `rank_filter` masks the remaining ranks of the first.
    One flat loop over all columns avoids a branch misprediction at the end of each.
    """
    source = find_lowest_bit(sources)
    ranks = movable[source] & rank_filter
    remaining_ranks = ranks & ranks - 1
    return (
        source,
        find_lowest_bit(ranks) & RANK_MASK,
        sources & sources - (remaining_ranks == 0),
        remaining_ranks or -1,
    )


@jit_inline
def _make_partial_move(piles: Record, source: int, rank: int) -> int:
    """Return the move of the card of `rank` in column `source`, with the target field left 0."""
    suit_changes = count_bits(piles.masks[HEADS, source] & (1 << rank) - 1)
    return encode_move(
        piles.cards[source, rank], source, 0, rank + 1 - (piles.tops[source] & RANK_MASK), suit_changes
    )


@jit_inline
def _mask_cards_with_values(piles: Record, values: int) -> IntVector:
    """Return each column's rank mask of cards in the bitset `values`; absent ranks have arbitrary bits."""
    low_suit_bits = load_vector(piles.masks[LOW_SUIT_BITS])
    high_suit_bits = load_vector(piles.masks[HIGH_SUIT_BITS])
    return ~high_suit_bits & (~low_suit_bits & values | low_suit_bits & values >> 16) | high_suit_bits & (
        ~low_suit_bits & values >> 32 | low_suit_bits & values >> 48
    )


@jit_inline
def _mask_through_lowest_bit(bits: IntVector) -> IntVector:
    """Return, for each lane, a mask of its lowest set bit and all lower bits."""
    return bits ^ (bits - 1)
