"""Line simplification: removes repeated positions, and merges move pairs that one move can replace."""

from collections.abc import Sequence

import numpy as np

from solver.core.jit.bits import mix_bits, to_int64, wrapping_add
from solver.core.jit.decorators import jit_internal, kernel
from solver.core.jit.records import Array, Record, copy_record
from solver.games.spider.engine.board import BOARD, FACE_DOWN, FLOOR
from solver.games.spider.engine.moves import (
    DEAL,
    apply_move,
    card_count_of,
    encode_move,
    has_unseen_top,
    source_of,
    target_of,
)
from solver.games.spider.rules import notation
from solver.games.spider.search.redundant_moves import remove_redundant_moves


def encode_moves(moves: Sequence[str]) -> Array:
    """Convert moves from text to engine moves with the card field unset. See `attach_card`."""
    parts = (None if move == notation.DEAL else notation.parse_move(move) for move in moves)
    return np.array(
        [DEAL if part is None else part[0] << 8 | part[1] << 12 | part[2] << 16 for part in parts], np.int32
    )


def simplify_line(decks: Array, boards: Array, line: Array) -> Array:
    """Return a line no longer than `line` to the same position, or to an earlier reveal.

    The card fields of the moves may be unset.
    """
    line = _remove_cycles(decks, boards, line)
    while len(line) > 2 or (len(line) == 2 and line[1] != DEAL):
        shorter = _remove_cycles(decks, boards, remove_redundant_moves(decks, boards, line))
        if len(shorter) == len(line):
            break
        line = shorter
    return line


@kernel
def _remove_cycles(decks: Array, start_boards: Array, line: Array) -> Array:
    """Return `line` without cycles, truncated at its first flip.

    `remove_redundant_moves` distinguishes equal cards, so it misses cycles that swap two of them.
    """
    deck, result, length = decks[0], line.copy(), 0
    boards, hashes = np.empty(len(line) + 1, BOARD), np.empty(len(line) + 1, np.int64)
    copy_record(boards[0], start_boards[0])
    hashes[0] = _hash_tableau(deck, boards[0])
    for move in line:
        result[length] = attach_card(boards[length], move)
        copy_record(boards[length + 1], boards[length])
        apply_move(deck, boards[length + 1], result[length])
        length += 1
        if has_unseen_top(deck, boards[length]):
            break
        hashes[length] = _hash_tableau(deck, boards[length])
        for earlier in range(length):
            if hashes[earlier] == hashes[length]:
                length = earlier
                break
    return result[:length]


@jit_internal
def attach_card(board: Record, move: int) -> int:
    """Return `move` from `encode_moves` with its card field set from `board`."""
    if move == DEAL:
        return move
    card = board.top[source_of(move)]
    for _ in range(card_count_of(move) - 1):
        card = board.under[card]
    return encode_move(card, source_of(move), target_of(move), card_count_of(move), 0)


@jit_internal
def _hash_tableau(deck: Record, board: Record) -> int:
    """Return a hash of the position in which cards of equal value are interchangeable."""
    tableau_hash = to_int64(board.stock_index)
    for column in range(deck.column_count):
        card, column_hash = board.top[column], mix_bits(column)
        while card != FLOOR:
            column_hash = mix_bits(column_hash ^ deck.value[card] ^ (board.under[card] & FACE_DOWN))
            card = board.under[card] & (FACE_DOWN - 1)
        tableau_hash = wrapping_add(tableau_hash, column_hash)
    return tableau_hash
