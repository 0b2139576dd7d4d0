"""Lossless bit packing of a board. Positions that differ only by swapping equal cards get the same key.

The key starts with the stock index (7 bits), followed by each column. Each run of a column, from the top
down, is a set bit, its lowest card's value (6 bits) and its length (4 bits). A clear bit ends the runs. The
next bit is set if there are face-down cards, and then 7 bits give the id of the top one. Face-down cards
never move, so the starting board determines the others.
"""

import numpy as np

from solver.core.jit.bits import shift_right, to_int64
from solver.core.jit.decorators import jit_internal
from solver.core.jit.records import Array, Record, copy_record
from solver.games.spider.engine.board import FACE_DOWN, FLOOR, MAX_CARDS, MAX_COLUMNS
from solver.games.spider.engine.moves import can_stack

MAX_WORDS = (7 + 9 * MAX_COLUMNS + 11 * MAX_CARDS) // 64 + 2

PACKER = np.dtype(
    [
        ("words", "i8", MAX_WORDS),
        ("tops", "u1", MAX_COLUMNS),
        ("bases", "u1", MAX_COLUMNS),  # what the face-up cards lie on
        ("run_offsets", "i8", MAX_COLUMNS),
        ("free_card", "u1", 64),  # by value: the head of a linked list of unassigned cards
        ("next_free_card", "u1", MAX_CARDS),
        ("is_down", "u1", MAX_CARDS),
    ],
    align=True,
)


@jit_internal
def _write_bits(words: Array, offset: int, field: int, bit_count: int) -> int:
    """Append the `bit_count` bits of `field` at bit `offset`, and return the new offset."""
    words[offset >> 6] |= field << (offset & 63)
    words[(offset >> 6) + 1] = shift_right(field >> 1, 63 - (offset & 63))
    return offset + bit_count


@jit_internal
def _read_bits(words: Array, offset: int, bit_count: int) -> int:
    """Return the `bit_count` bits of `words` that start at bit `offset`. This also reads the next word."""
    field = shift_right(words[offset >> 6], offset & 63) | words[(offset >> 6) + 1] << 1 << (
        63 - (offset & 63)
    )
    return field & ((1 << bit_count) - 1)


@jit_internal
def _is_column_less(deck: Record, board: Record, left: int, right: int) -> bool:
    """Compare the columns whose top cards are `left` and `right`, by everything that a key records."""
    while left < FLOOR and right < FLOOR:
        if deck.value[left] != deck.value[right]:
            return deck.value[left] < deck.value[right]
        left, right = to_int64(board.under[left]), to_int64(board.under[right])
    return left < right


@jit_internal
def _sort_tops(deck: Record, board: Record, tops: Array) -> None:
    """Sort `tops`, the top card of each column, in place by the columns' contents."""
    for column in range(1, deck.column_count):
        top = tops[column]
        while column and _is_column_less(deck, board, top, tops[column - 1]):
            tops[column] = tops[column - 1]
            column -= 1
        tops[column] = top


@jit_internal
def pack_board(deck: Record, board: Record, sort_columns: bool, packer: Record) -> int:
    """Write the key of `board` to `packer.words`, and return its length in words."""
    words = packer.words
    words[0] = 0
    for column in range(deck.column_count):
        packer.tops[column] = board.top[column]
    if sort_columns:
        _sort_tops(deck, board, packer.tops)
    offset = _write_bits(words, 0, board.stock_index, 7)
    for column in range(deck.column_count):
        card = packer.tops[column]
        while card < FLOOR:
            lowest_value, length = deck.value[card], 1
            while deck.value[board.under[card]] == deck.value[card] + 1:
                card = board.under[card]
                length += 1
            offset = _write_bits(words, offset, length << 7 | lowest_value * 2 + 1, 11)
            card = board.under[card]
        offset = (
            _write_bits(words, offset, 0, 2)
            if card == FLOOR
            else _write_bits(words, offset, (card - FACE_DOWN) * 4 + 2, 9)
        )
    return (offset + 63) >> 6


@jit_internal
def unpack_board(deck: Record, start: Record, words: Array, board: Record, packer: Record) -> None:
    """Rebuild `board` from its key. It must be reachable from `start`; `words` needs one word of padding."""
    copy_record(board, start)
    board.stock_index = _read_bits(words, 0, 7)
    for card in range(board.stock_index):
        packer.is_down[card] = 0
    # Read the face-down cards first, since face-up cards are assigned from the remaining ids.
    offset, tableau_count = 7, 0
    for column in range(deck.column_count):
        packer.run_offsets[column] = offset
        while _read_bits(words, offset, 1):
            offset += 11
        has_down = _read_bits(words, offset + 1, 1)
        card = _read_bits(words, offset + 2, 7) + FACE_DOWN if has_down else FLOOR
        offset += 9 if has_down else 2
        packer.bases[column], board.misfit_counts[column] = card, 0
        while card != FLOOR:
            packer.is_down[card - FACE_DOWN] = 1
            board.misfit_counts[column] += 1
            tableau_count += 1
            card = to_int64(start.under[card - FACE_DOWN])
    for card in range(board.stock_index):
        if not packer.is_down[card]:
            packer.next_free_card[card] = packer.free_card[deck.value[card]]
            packer.free_card[deck.value[card]] = card

    board.empty_column_count = 0
    for column in range(deck.column_count):
        tableau_count += _unpack_runs(deck, words, board, column, packer)
        board.empty_column_count += board.top[column] == FLOOR
    board.finished_run_count = (board.stock_index - tableau_count) // deck.rank_count


@jit_internal
def _unpack_runs(deck: Record, words: Array, board: Record, column: int, packer: Record) -> int:
    """Link the face-up cards of `column`, and return their count."""
    offset, above, card_count = packer.run_offsets[column], -1, 0
    board.top[column] = FLOOR
    while _read_bits(words, offset, 1):
        lowest_value = _read_bits(words, offset + 1, 6)
        for value in range(lowest_value, lowest_value + _read_bits(words, offset + 7, 4)):
            card = to_int64(packer.free_card[value])
            packer.free_card[value] = packer.next_free_card[card]
            if above < 0:
                board.top[column] = card
            else:
                board.under[above] = card
                board.misfit_counts[column] += not can_stack(deck.value[above], value)
            above = card
            card_count += 1
        offset += 11
    if card_count:
        board.under[above] = packer.bases[column]
    return card_count
