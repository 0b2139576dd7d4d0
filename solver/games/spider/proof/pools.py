"""A position of the pooled game, which represents many real positions. See `docs/spider.md`.

A card is *uncovered* if no misfit lies above it. A *pooled* card lies on an unspecified uncovered card of the
next rank, or on a floor. Every other link is *fixed*.

A card's number is `8 * rank + copy`, so one word holds a byte for each card of a rank. A *set* of cards of
one rank is a word in which the lowest bit of each member's byte is set.
"""

from functools import cache
from itertools import accumulate

import numpy as np

from solver.core.jit.bits import count_bits, find_lowest_bit, to_int64, wrapping_multiply
from solver.core.jit.decorators import jit_inline, jit_internal
from solver.core.jit.records import Array, Record
from solver.games.spider.engine.board import FACE_DOWN, FLOOR, MAX_CARDS, MAX_COLUMNS, RANK_MASK
from solver.games.spider.engine.moves import can_stack

# A card's byte: COVERED with the number of the misfit on it; or flags, with the copy of any fixed child.
COVERED, UNCOVERED, POOLED, HAS_FIXED_CHILD, SUITED, COPY_MASK = 128, 64, 32, 16, 8, 7
# A column's base is the bottom card of its top pile, with MISFIT unless that lies on the floor.
MISFIT = 128
OPEN = 127  # the base of a column that is empty, or whose floor holds a pooled card
BYTE_LOW_BITS = 0x0101010101010101

POOLS = np.dtype(
    [
        ("base", "u1", MAX_COLUMNS),
        ("stock_index", "u1"),
        ("empty_column_count", "u1"),
        ("task", "u1"),  # the multi-step move in progress, or 0
        ("cursor", "u1"),  # the card that the task has reached
        ("open_ended", "u2"),  # a bit for each column whose dealt card covers a pile of unknown length
        # These three have a nibble for each rank
        ("floors", "i8"),  # the pooled cards that lie on floors
        ("last_fixed", "i8"),  # each open-ended pile's last fixed card: covered, but may hold a pooled card
        ("tops", "i8"),  # the top cards of the open-ended piles
        ("ranks", "i8", 13),
    ]
)

NUMBERING = np.dtype(
    [
        ("number", "u1", MAX_CARDS),  # by the engine's card id
        ("same_suit", "i8", 8),  # by copy: the set of copies of the same suit
        ("copies", "i8"),
    ]
)

# Data derived from a position: a set or a count for each rank.
SUMMARY = np.dtype(
    [(name, "i8", 14) for name in ("pooled", "movable", "grounded", "destination_counts", "to_ace")]
)


def build_numbering(decks: Array) -> Array:
    """Return the map from card ids to pooled-game numbers. A copy index has the same suit in every rank."""
    values = decks["value"][0][: decks["card_count"][0]].tolist()
    counts = [0] * 64  # by value
    duplicate_indexes = []
    for value in values:
        duplicate_indexes.append(counts[value])
        counts[value] += 1
    copy_counts = tuple(max(counts[16 * suit : 16 * suit + 13]) for suit in range(4))
    numbering = np.frombuffer(bytearray(_build_suit_tables(copy_counts)), NUMBERING)
    if sum(copy_counts) <= 8:
        first_copies = [0, *accumulate(copy_counts)]
        numbering["number"][0, : len(values)] = [
            8 * (value & RANK_MASK) + first_copies[value >> 4] + index
            for value, index in zip(values, duplicate_indexes, strict=True)
        ]
    return numbering


@cache
def _build_suit_tables(copy_counts: tuple[int, ...]) -> bytes:
    """Return a NUMBERING record without card numbers, for `copy_counts` cards per rank of each suit."""
    suits = [suit for suit, copy_count in enumerate(copy_counts) for _ in range(copy_count)]
    numbering = np.zeros(1, NUMBERING)
    numbering["copies"] = len(suits)
    for copy, suit in enumerate(suits if len(suits) <= 8 else ()):
        same_suit = sum(1 << 8 * other for other, other_suit in enumerate(suits) if other_suit == suit)
        numbering["same_suit"][0, copy] = same_suit
    return numbering.tobytes()


@jit_internal
def get_byte(pools: Record, card: int) -> int:
    """Return the state byte of the card numbered `card`: its flags, and its misfit or fixed child."""
    return pools.ranks[card >> 3] >> 8 * (card & COPY_MASK) & 255


@jit_internal
def set_byte(pools: Record, card: int, byte: int) -> None:
    """Set the state byte of the card numbered `card`; see `get_byte`."""
    pools.ranks[card >> 3] ^= (get_byte(pools, card) ^ byte) << 8 * (card & COPY_MASK)


@jit_internal
def get_flagged_cards(word: int, flag: int) -> int:
    """Return the set of cards in the rank's `word` that have `flag` and are not COVERED."""
    return word >> find_lowest_bit(flag) & ~(word >> 7) & BYTE_LOW_BITS


@jit_internal
def contains_card(cards: int, card: int) -> bool:
    """Return whether `card` is in `cards`, a set of cards of its rank."""
    return cards >> 8 * (card & COPY_MASK) & 1 != 0


@jit_internal
def get_first_card(cards: int, rank: int) -> int:
    """Return the number of the first card in the non-empty set `cards` of `rank`."""
    return 8 * rank + (find_lowest_bit(cards) >> 3)


@jit_internal
def get_fixed_child(pools: Record, card: int) -> int:
    """Return the number of the card that is fixed on `card`, which must have `HAS_FIXED_CHILD`."""
    return (card & ~COPY_MASK) - 8 + (get_byte(pools, card) & COPY_MASK)


@jit_internal
def count_floor_cards(pools: Record, rank: int) -> int:
    """Return the number of pooled cards of `rank` that lie on floors."""
    return pools.floors >> 4 * rank & 15


@jit_internal
def fix_link(numbering: Record, pools: Record, card: int, parent: int) -> None:
    """Make `card` the fixed child of `parent`, which must have the next rank and no fixed child."""
    suited = SUITED * contains_card(numbering.same_suit[parent & COPY_MASK], card)
    set_byte(pools, parent, get_byte(pools, parent) | HAS_FIXED_CHILD | suited | card & COPY_MASK)
    pools.ranks[card >> 3] &= ~(POOLED * (get_byte(pools, card) < COVERED) << 8 * (card & COPY_MASK))


@jit_internal
def abstract_board(deck: Record, board: Record, numbering: Record, pools: Record) -> None:
    """Set `pools` to the position in which every link of `board` is fixed."""
    pools.stock_index = board.stock_index
    pools.empty_column_count = board.empty_column_count
    pools.task = 0
    pools.cursor = 0
    pools.floors = 0
    pools.open_ended = pools.last_fixed = pools.tops = 0
    for rank in range(13):
        pools.ranks[rank] = 0
    for column in range(deck.column_count):
        card, uncovered = to_int64(board.top[column]), UNCOVERED
        pools.base[column] = OPEN
        while card != FLOOR:
            below, number = to_int64(board.under[card]), numbering.number[card]
            set_byte(pools, number, get_byte(pools, number) | uncovered)
            if can_stack(deck.value[card], deck.value[below]):
                fix_link(numbering, pools, number, numbering.number[below])
            else:
                if uncovered:
                    pools.base[column] = number + MISFIT * (below != FLOOR)
                if below != FLOOR:
                    set_byte(pools, numbering.number[below & (FACE_DOWN - 1)], COVERED | number)
                uncovered = 0
            card = below & (FACE_DOWN - 1)


@jit_internal
def summarize_position(deck: Record, numbering: Record, pools: Record, summary: Record) -> None:
    """Fill `summary`. Unless a task is in progress, also pool every link that is free to change."""
    for rank in range(13):
        summary.grounded[rank] = 0
    for column in range(deck.column_count):
        base = pools.base[column]
        if base < OPEN:
            summary.grounded[base >> 3] |= 1 << 8 * (base & COPY_MASK)
    pooled = movable = to_ace = 0  # of the rank below
    for rank in range(deck.rank_count + 1):
        word = pools.ranks[rank] if rank < deck.rank_count else 0
        destination_count = count_bits(
            get_flagged_cards(word, UNCOVERED) & ~get_flagged_cards(word, HAS_FIXED_CHILD)
        )
        destination_count += (pools.last_fixed >> 4 * rank & 15) - (pools.tops >> 4 * rank & 15)
        if rank:
            destination_count = max(
                destination_count + count_floor_cards(pools, rank - 1) - count_bits(pooled), 0
            )
            if pools.task == 0:
                _pool_free_links(deck, pools, rank, movable, summary.grounded[rank - 1], destination_count)
            pooled = summary.pooled[rank - 1] = get_flagged_cards(pools.ranks[rank - 1], POOLED)
            pooled = pooled if count_bits(pooled) > count_floor_cards(pools, rank - 1) else 0
        summary.destination_counts[rank] = destination_count
        if rank < deck.rank_count:
            word = pools.ranks[rank]
            uncovered = get_flagged_cards(word, UNCOVERED)
            uncapped = uncovered & ~get_flagged_cards(word, HAS_FIXED_CHILD)
            suited = uncovered & get_flagged_cards(word, SUITED)
            exposable = uncapped if destination_count > 0 or rank == 0 else 0
            movable = _find_suited_parents(numbering, word, uncapped, suited, pooled, movable) | exposable
            to_ace = (
                _find_suited_parents(numbering, word, uncapped, suited, pooled, to_ace) if rank else uncovered
            )
            summary.movable[rank] = movable
            summary.to_ace[rank] = to_ace
            pooled = get_flagged_cards(word, POOLED)


@jit_inline
def _pool_free_links(
    deck: Record, pools: Record, rank: int, movable: int, grounded: int, destination_count: int
) -> None:
    """Pool each card in the set `movable`, of rank `rank - 1`, that has a destination."""
    # An empty column matters to a pile on the floor only while the columns still differ.
    has_stock = pools.stock_index < deck.card_count
    leaving = movable if destination_count or (pools.empty_column_count and has_stock) else 0
    leaving = grounded if rank == deck.rank_count and not has_stock else grounded & leaving
    for column in range(deck.column_count if leaving else 0):
        base = pools.base[column]
        if base >> 3 == rank - 1 and contains_card(leaving, base):
            set_byte(pools, base, get_byte(pools, base) | POOLED)
            pools.base[column] = OPEN
            pools.floors += 1 << 4 * (rank - 1)
    word = (
        pools.ranks[rank] if rank < deck.rank_count and (destination_count or pools.empty_column_count) else 0
    )
    parents = get_flagged_cards(word, UNCOVERED) & get_flagged_cards(word, HAS_FIXED_CHILD)
    while parents:
        parent = get_first_card(parents, rank)
        parents &= parents - 1
        child = get_fixed_child(pools, parent)
        if contains_card(movable, child):
            set_byte(pools, child, get_byte(pools, child) | POOLED)
            set_byte(pools, parent, get_byte(pools, parent) & (UNCOVERED | POOLED))


@jit_internal
def _find_suited_parents(
    numbering: Record, word: int, uncapped: int, suited: int, pooled: int, children: int
) -> int:
    """Return the set of the rank's uncovered cards on which one of `children` may lie in suit."""
    matches, pooled = 0, pooled & children
    while pooled:
        matches |= numbering.same_suit[find_lowest_bit(pooled) >> 3] & uncapped
        pooled &= pooled - 1
    while suited and children:
        bit_index = find_lowest_bit(suited)
        matches |= (children >> 8 * (word >> bit_index & COPY_MASK) & 1) << bit_index
        suited &= suited - 1
    return matches


@jit_internal
def _find_covered_card(pools: Record, misfit: int) -> int:
    """Return the card beneath `misfit`, or -1 if that card is not a misfit."""
    for rank in range(13):
        differences = pools.ranks[rank] ^ wrapping_multiply(COVERED | misfit, BYTE_LOW_BITS)
        differences |= differences >> 4 & 15 * BYTE_LOW_BITS
        differences |= differences >> 2
        matches = ~(differences | differences >> 1) & BYTE_LOW_BITS
        if matches:
            return get_first_card(matches, rank)
    return -1


@jit_internal
def uncover_pile(pools: Record, column: int) -> int:
    """Uncover the pile beneath the misfit that has left `column`, and return the exposed card."""
    card = exposed_card = _find_covered_card(pools, pools.base[column] - MISFIT)
    set_byte(pools, card, UNCOVERED)
    parents = get_flagged_cards(pools.ranks[(card >> 3) + 1], HAS_FIXED_CHILD) if card >> 3 < 12 else 0
    while parents:
        parent = get_first_card(parents, (card >> 3) + 1)
        parents &= parents - 1
        if get_fixed_child(pools, parent) == card:
            card = parent
            set_byte(pools, card, get_byte(pools, card) | UNCOVERED)
            parents = (
                get_flagged_cards(pools.ranks[(card >> 3) + 1], HAS_FIXED_CHILD) if card >> 3 < 12 else 0
            )
    pools.base[column] = card + MISFIT * (_find_covered_card(pools, card) >= 0)
    return exposed_card
