"""The engine's position: a deck record of card values, and a board record of what each card lies on.

A card id is the card's index in the starting layout: the tableau first, then the stock. A board therefore
leaks no hidden information, and a player's deck holds `UNSEEN` for each unrevealed card.
"""

from functools import lru_cache
from itertools import pairwise

import numpy as np

from solver.core.cards import UNKNOWN, rank_of, suit_of
from solver.core.jit.records import Array
from solver.games.spider.rules.position import Position
from solver.games.spider.rules.referee import DEALING_RULES

MAX_COLUMNS = 10
MAX_CARDS = 104
FLOOR = MAX_CARDS  # the card id that the bottom card of a column lies on
FACE_DOWN = 128  # flag in `under`, set while the card beneath is face down

# A card's value is suit * 16 + rank. UNSEEN and FLOOR_VALUE have ranks that no card can stack on.
RANK_MASK = 15
UNSEEN = 0x4E
FLOOR_VALUE = 0x5F

STANDARD, RELAXED, WHEN_STUCK = range(len(DEALING_RULES))

DECK = np.dtype(
    [
        ("value", "u1", 2 * FACE_DOWN),  # by card id; UNSEEN from index FACE_DOWN on
        ("unseen_counts", "u1", 64),  # by value: the number of UNSEEN cards that have it
        ("unseen_rank_counts", "u1", 16),
        ("card_count", "i1"),
        ("column_count", "i1"),
        ("rank_count", "i1"),
        ("suit_count", "i1"),
        ("dealing", "i1"),
    ]
)

BOARD = np.dtype(
    [
        ("under", "u1", MAX_CARDS),
        ("top", "u1", MAX_COLUMNS),
        ("misfit_counts", "u1", MAX_COLUMNS),  # cards out of sequence or on a face-down card
        ("stock_index", "i1"),  # id of the next card to deal, and the number of cards dealt so far
        ("finished_run_count", "i1"),  # since the starting position
        ("empty_column_count", "i1"),
        ("lookahead_lifts", "u1"),  # the result of `count_available_lifts`, stored by the solver's beam
    ]
)

_VALUE_BY_CARD = [suit_of(card) * 16 + rank_of(card) for card in range(52)] + [UNSEEN]  # UNKNOWN is -1
_CARD_BY_VALUE = {value: card for card, value in enumerate(_VALUE_BY_CARD)} | {UNSEEN: UNKNOWN}
_IN_SEQUENCE_PAIRS = {
    (below, card) for below in range(52) for card in range(52) if rank_of(below) == rank_of(card) + 1
}

# `encode_position` writes bytes, which is many times faster than setting record fields.
_UNSEEN_OFFSET = 2 * FACE_DOWN
_UNSEEN_RANKS_OFFSET = 2 * FACE_DOWN + 64
_MISFITS_OFFSET = MAX_CARDS + MAX_COLUMNS
_BLANK_DECK = bytes(FLOOR_VALUE if card == FLOOR else UNSEEN for card in range(_UNSEEN_OFFSET)).ljust(
    DECK.itemsize, b"\0"
)


def encode_position(position: Position, dealing: str) -> tuple[Array, Array]:
    """Return a deck and a board, each as an array of one record.

    `dealing` is a name in `DEALING`. No finished run may lie on top of a column of `position`.
    """
    columns = position.columns
    values = [_VALUE_BY_CARD[card] for pile in (*columns, position.stock) for card in pile]
    deck = bytearray(_BLANK_DECK)
    deck[: len(values)] = values
    deck[-5:] = len(values), len(columns), position.ranks, position.suits, DEALING_RULES.index(dealing)
    if UNSEEN in values:
        for card, count in position.count_unknown_cards().items():
            deck[_UNSEEN_OFFSET + _VALUE_BY_CARD[card]] = count
            deck[_UNSEEN_RANKS_OFFSET + rank_of(card)] += count

    board = bytearray(_build_board_template(tuple(map(len, columns)), position.down))
    for column, (cards, down_count) in enumerate(zip(columns, position.down, strict=True)):
        in_sequence_count = sum(map(_IN_SEQUENCE_PAIRS.__contains__, pairwise(cards[down_count:])))
        board[_MISFITS_OFFSET + column] = max(len(cards) - 1, 0) - in_sequence_count
    return np.frombuffer(deck, DECK), np.frombuffer(board, BOARD)


@lru_cache(maxsize=64)
def _build_board_template(heights: tuple[int, ...], down_counts: tuple[int, ...]) -> bytes:
    """Return the bytes of a board with zero misfit counts. All fresh deals share one template."""
    under, top, card = [FLOOR] * MAX_CARDS, [FLOOR] * MAX_COLUMNS, 0
    for column, (card_count, down_count) in enumerate(zip(heights, down_counts, strict=True)):
        for height in range(card_count):
            if height:
                under[card] = card - 1 + (FACE_DOWN if height <= down_count else 0)
            top[column] = card
            card += 1
    return bytes([*under, *top, *[0] * MAX_COLUMNS, card, 0, heights.count(0), 0])


def decode_position(
    decks: Array, boards: Array
) -> tuple[tuple[tuple[int, ...], ...], tuple[int, ...], tuple[int, ...]]:
    """Return the columns, the face-down counts and the stock of an encoded position."""
    deck, board = decks[0], boards[0]
    cards = [_CARD_BY_VALUE[value] for value in deck["value"][: deck["card_count"]]]
    columns, down_counts = [], []
    for top in board["top"][: deck["column_count"]]:
        links = [int(top)]
        while links[-1] != FLOOR:
            links.append(int(board["under"][links[-1] % FACE_DOWN]))
        columns.append(tuple(cards[link % FACE_DOWN] for link in reversed(links[:-1])))
        down_counts.append(sum(link >= FACE_DOWN for link in links))
    return tuple(columns), tuple(down_counts), tuple(cards[board["stock_index"] :])
