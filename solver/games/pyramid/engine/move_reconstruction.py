"""Expansion of a search's removals into a full move list."""

from solver.core.jit.bits import find_highest_bit, find_lowest_bit
from solver.core.jit.decorators import jit_internal
from solver.core.jit.records import Record
from solver.games.pyramid.engine.move_generation import apply_turn, get_playable_mask
from solver.games.pyramid.engine.state import (
    CARDS_MASK,
    END_BIT,
    PYRAMID_MASK,
    TALON_MASK,
    get_cursor,
    remove_cards,
)
from solver.games.pyramid.engine.workspace import DRAW_CODE, RECYCLE_CODE


@jit_internal
def record_move(deal: Record, scratch: Record, state: int, next_state: int) -> None:
    """Append the code of the move from `state` to `next_state` to `scratch.moves`."""
    cards = (state ^ next_state) & CARDS_MASK
    if cards:
        code = 52 * deal.cards[find_lowest_bit(cards)] + deal.cards[find_highest_bit(cards)]
    else:
        code = RECYCLE_CODE if get_cursor(state) == END_BIT else DRAW_CODE
    scratch.moves[scratch.move_count] = code
    scratch.move_count += 1


@jit_internal
def record_win(deal: Record, scratch: Record, state: int, skipped_kings: int) -> None:
    """Append the moves that play `scratch.removals` from `state`, each removal as early as possible.

    The kings in the mask `skipped_kings`, which the search omitted, are removed as they become playable.
    """
    removal_index = 0
    required_kings = deal.clear_mask & skipped_kings
    while (removal_index < scratch.removal_count or state & required_kings) and scratch.move_count < len(
        scratch.moves
    ):
        cards = scratch.removals[removal_index] if removal_index < scratch.removal_count else TALON_MASK
        playable = get_playable_mask(deal, state)
        kings = playable & skipped_kings
        if not kings & PYRAMID_MASK and not cards & TALON_MASK & ~playable:
            next_state = remove_cards(state, cards)
            removal_index += 1
        elif kings:
            next_state = remove_cards(state, kings & -kings)
        else:
            next_state = apply_turn(deal, state)
        record_move(deal, scratch, state, next_state)
        state = next_state
