"""Removal of redundant moves from a solution.

Each move in turn is dropped, or merged with the next move of the same card. An edit is accepted if the
following moves stay legal, and reach the original board or a win within `_HORIZON` moves.
"""

import numpy as np

from solver.core.jit.decorators import jit_internal, kernel
from solver.core.jit.records import Array, Record, are_records_equal, copy_record
from solver.games.spider.engine.board import BOARD, FLOOR
from solver.games.spider.engine.moves import (
    DEAL,
    NULL_MOVE,
    apply_move,
    can_deal,
    can_stack,
    card_of,
    encode_move,
    is_won,
    source_of,
    target_of,
)

_HORIZON = 48
IMPOSSIBLE = -1


def remove_redundant_moves(decks: Array, starts: Array, solution: Array) -> Array:
    """Return a copy of `solution` without its redundant moves."""
    # Allocate outside the kernel, since numba is slow to compile allocations.
    line, edited = solution.copy(), np.empty(_HORIZON, np.int32)
    boards = np.empty(len(line) + 2, BOARD)  # before each move, after the last, and one for scratch
    return line[: _simplify_line(decks, starts, line, boards, edited)]


@kernel
def _simplify_line(decks: Array, starts: Array, line: Array, boards: Array, edited: Array) -> int:
    """Edit `line` in place until no move can be removed, and return its new length."""
    deck, length = decks[0], len(line)
    copy_record(boards[0], starts[0])
    while True:
        replay_line(deck, line, boards, 0, length)
        for ply in range(length):
            if line[ply] <= NULL_MOVE:
                continue
            next_ply = _find_next_card_move(line, ply, length)
            if next_ply == IMPOSSIBLE and not _can_be_redundant(deck, boards[ply], line[ply]):
                continue
            if not _try_edit(deck, line, length, boards, edited, ply, IMPOSSIBLE) and next_ply != IMPOSSIBLE:
                _try_edit(deck, line, length, boards, edited, ply, next_ply)
        new_length = 0
        for ply in range(length):
            line[new_length] = line[ply]
            new_length += line[ply] != NULL_MOVE
        if new_length == length:
            return length
        length = new_length


@jit_internal
def _find_next_card_move(line: Array, ply: int, length: int) -> int:
    """Return the next ply within `_HORIZON` that moves the same card as `ply`, or IMPOSSIBLE."""
    for next_ply in range(ply + 1, min(ply + _HORIZON, length)):
        if card_of(line[next_ply]) == card_of(line[ply]) and line[next_ply] > NULL_MOVE:
            return next_ply
    return IMPOSSIBLE


@jit_internal
def _can_be_redundant(deck: Record, board: Record, move: int) -> bool:
    """Return whether a card's last move may be redundant: it fills an empty column or splits a run."""
    card = card_of(move)
    return board.top[target_of(move)] == FLOOR or deck.value[board.under[card]] == deck.value[card] + 1


@jit_internal
def replay_line(deck: Record, line: Array, boards: Array, first: int, end: int) -> None:
    """Recompute `boards[first + 1 : end + 1]` by applying `line[first:end]` to `boards[first]`."""
    for ply in range(first, end):
        copy_record(boards[ply + 1], boards[ply])
        apply_move(deck, boards[ply + 1], line[ply])


@jit_internal
def _try_edit(
    deck: Record, line: Array, length: int, boards: Array, edited: Array, first: int, replacement_ply: int
) -> bool:
    """Drop the move at ply `first`, or replace it by the move at `replacement_ply` unless that is IMPOSSIBLE.

    Return whether the edit was accepted, in which case `line` and `boards` are updated.
    """
    board = boards[len(boards) - 1]
    copy_record(board, boards[first])
    for ply in range(first, min(first + _HORIZON, length)):
        model_ply = replacement_ply if ply == first else ply
        move = (
            NULL_MOVE
            if model_ply < 0 or ply == replacement_ply
            else translate_move(deck, board, line[model_ply], boards[model_ply])
        )
        if move == IMPOSSIBLE:
            return False
        apply_move(deck, board, move)
        edited[ply - first] = move
        if are_records_equal(board, boards[ply + 1]) or (ply == length - 1 and is_won(deck, board)):
            for index in range(first, ply + 1):
                line[index] = edited[index - first]
            replay_line(deck, line, boards, first, ply + 1)
            return True
    return False


@jit_internal
def translate_move(deck: Record, board: Record, move: int, original_board: Record) -> int:
    """Return the legal move that has the effect on `board` that `move` had on `original_board`.

    Return NULL_MOVE if the card is already at its destination, and IMPOSSIBLE if there is no such move.
    """
    if move <= NULL_MOVE:
        return move if move != DEAL or can_deal(deck, board) else IMPOSSIBLE
    card, target = card_of(move), target_of(move)
    target_card = original_board.top[target]
    source, count = source_of(move), _get_depth_in_run(deck, board, source_of(move), card)
    if not count or board.top[target] != target_card:
        source = -1
        for column in range(deck.column_count):
            depth = _get_depth_in_run(deck, board, column, card)
            if depth:
                source, count = column, depth
            if board.top[column] == target_card and board.top[target] != target_card:
                target = column
    if board.under[card] == target_card and (target_card != FLOOR or source == target_of(move)):
        return NULL_MOVE
    if source < 0 or not (
        board.top[target] == FLOOR or can_stack(deck.value[card], deck.value[board.top[target]])
    ):
        return IMPOSSIBLE
    return encode_move(card, source, target, count, 0)


@jit_internal
def _get_depth_in_run(deck: Record, board: Record, column: int, card: int) -> int:
    """Return the number of cards that move with `card` if it is in the top run of `column`, else 0."""
    head, depth = board.top[column], 1
    while head != card and head != FLOOR and deck.value[board.under[head]] == deck.value[head] + 1:
        head, depth = board.under[head], depth + 1
    return depth if head == card else 0
