"""Expansion of shifts (supermoves of mixed-suit piles) into legal moves."""

from solver.core.jit.decorators import jit_internal
from solver.core.jit.records import Array, Record
from solver.games.spider.engine.board import FLOOR, RANK_MASK
from solver.games.spider.engine.moves import (
    NULL_MOVE,
    apply_move,
    can_stack,
    card_count_of,
    card_of,
    encode_move,
    source_of,
    suit_changes_of,
    target_of,
)


@jit_internal
def expand_shift(deck: Record, board: Record, move: int, line: Array, length: int, stack: Array) -> int:
    """Apply `move` to `board` as legal moves, and append them to `line` from index `length`.

    Return the new length, or -1 if `line` is full. `stack` is scratch space.
    """
    stack[0] = move
    stack_size = 0 if move == NULL_MOVE else 1
    while stack_size:
        stack_size -= 1
        move = stack[stack_size]
        if suit_changes_of(move) == 0:
            if length == len(line):
                return -1
            line[length] = move
            length += 1
            apply_move(deck, board, move)
            continue
        # Park the upper part, move the lower part, and then move the upper part back onto it.
        parking_move = _find_parking_move(deck, board, move)
        source, parking_column, target = source_of(move), target_of(parking_move), target_of(move)
        count, suit_changes = card_count_of(parking_move), suit_changes_of(parking_move)
        stack[stack_size] = encode_move(card_of(parking_move), parking_column, target, count, suit_changes)
        lower_changes = suit_changes_of(move) - suit_changes - 1
        stack[stack_size + 1] = encode_move(
            card_of(move), source, target, card_count_of(move) - count, lower_changes
        )
        stack[stack_size + 2] = parking_move
        stack_size += 3
    return length


@jit_internal
def _find_parking_move(deck: Record, board: Record, shift: int) -> int:
    """Return the move that parks the upper part of the pile: on a card, else in an empty column."""
    source = source_of(shift)
    empty_column = empty_count = 0
    for column in range(deck.column_count):
        if board.top[column] == FLOOR and column != target_of(shift):
            empty_column = column
            empty_count += 1
    # Park the fewest runs such that the other empty columns suffice for the lower part.
    runs_to_park = max(1, suit_changes_of(shift) + 1 - (1 << empty_count >> 1))
    card = board.top[source]
    suit_changes = move_to_empty = 0
    for count in range(1, card_count_of(shift)):
        value = deck.value[card]
        if deck.value[board.under[card]] != value + 1:
            if suit_changes > 0 or (value & RANK_MASK) + 1 != count:
                for column in range(deck.column_count):
                    if can_stack(value, deck.value[board.top[column]]):
                        return encode_move(card, source, column, count, suit_changes)
            suit_changes += 1
            if suit_changes == runs_to_park:
                move_to_empty = encode_move(card, source, empty_column, count, suit_changes - 1)
        card = board.under[card]
    return move_to_empty
