"""The move generator. A *step* is any number of turns (draws and recycles) and then one removal."""

from solver.core.jit.bits import count_bits, find_lowest_bit
from solver.core.jit.decorators import jit_internal
from solver.core.jit.records import Array, Record
from solver.games.pyramid.engine.deal import COVER_MASKS, KINGS
from solver.games.pyramid.engine.state import (
    END_BIT,
    PYRAMID_MASK,
    RECYCLE_UNIT,
    TALON_MASK,
    UNLIMITED_RECYCLES,
    get_cursor,
    get_stock_top,
    get_uncovered_mask,
    get_waste_mask,
    get_waste_top,
    remove_cards,
    seek_cursor,
)
from solver.games.pyramid.rules.position import PYRAMID_SIZE

MAX_STEPS = 256  # per state: each of 25 talon tops has at most 8 playable partners
UNREACHABLE = 1 << 20  # an infinite turn or move count


@jit_internal
def is_cleared(deal: Record, state: int) -> bool:
    """Return whether play has ended by clearing, which is a win if there is no goal."""
    return not state & deal.clear_mask


@jit_internal
def remove_pyramid_kings(deal: Record, state: int) -> int:
    """Remove uncovered pyramid kings repeatedly, if the `KINGS` rule is enabled."""
    while deal.pruning & KINGS and get_uncovered_mask(state) & deal.king_mask:
        state ^= get_uncovered_mask(state) & deal.king_mask
    return state


@jit_internal
def find_pyramid_partners(deal: Record, state: int, uncovered_mask: int, bit: int) -> int:
    """Return the mask of pyramid cards removable with the uncovered card at `bit`.

    A pair of two uncovered cards is reported only for its lower bit.
    """
    partner_mask = uncovered_mask & deal.partner_masks[bit] & -1 << bit
    if deal.overlap:
        covered_mask = state & PYRAMID_MASK & deal.partner_masks[bit] & ~uncovered_mask
        while covered_mask:
            partner_bit = find_lowest_bit(covered_mask)
            covered_mask &= covered_mask - 1
            if state & COVER_MASKS[partner_bit] == 1 << bit:
                partner_mask |= 1 << partner_bit
    return partner_mask


@jit_internal
def is_draw_allowed(deal: Record, state: int) -> bool:
    """Return False if drawing is when-stuck and the pyramid has a removal."""
    if deal.when_stuck:
        uncovered_mask = remaining_mask = get_uncovered_mask(state)
        while remaining_mask:
            if remaining_mask & deal.king_mask or find_pyramid_partners(
                deal, state, uncovered_mask, find_lowest_bit(remaining_mask)
            ):
                return False
            remaining_mask &= remaining_mask - 1
    return True


@jit_internal
def can_turn(deal: Record, state: int) -> bool:
    """Return whether the stock has a card, or the waste can be recycled."""
    return get_cursor(state) != END_BIT or (
        state & TALON_MASK != 0 and state // RECYCLE_UNIT < deal.max_recycles
    )


@jit_internal
def apply_turn(deal: Record, state: int) -> int:
    """Return the state after a draw, or after a recycle if the stock is empty."""
    if get_cursor(state) != END_BIT:
        return seek_cursor(state, get_cursor(state) + 1)
    return seek_cursor(
        state if deal.max_recycles == UNLIMITED_RECYCLES else state + RECYCLE_UNIT, PYRAMID_SIZE
    )


@jit_internal
def count_turns_between(deal: Record, from_state: int, to_state: int) -> int:
    """Return the number of turns between two states with the same cards, or `UNREACHABLE`."""
    cycle_length = count_bits(from_state & TALON_MASK) + 1
    turn_count = count_bits(get_waste_mask(to_state)) - count_bits(get_waste_mask(from_state))
    turn_count += cycle_length * (to_state // RECYCLE_UNIT - from_state // RECYCLE_UNIT)
    if turn_count < 0:
        return turn_count + cycle_length if deal.max_recycles == UNLIMITED_RECYCLES else UNREACHABLE
    return turn_count


@jit_internal
def get_playable_mask(deal: Record, state: int) -> int:
    """Return the uncovered pyramid cards, the waste top and, unless waste-only, the stock top."""
    return get_uncovered_mask(state) | get_waste_top(state) | (0 if deal.waste_only else get_stock_top(state))


@jit_internal
def generate_steps(
    deal: Record, state: int, max_turns: int, successors: Array, turn_counts: Array, count: int
) -> int:
    """Append each step of at most `max_turns` turns at index `count`, and return the new count.

    `successors` receives the resulting states, and `turn_counts` their turns. Redundant steps are omitted:
    a full cycle of the talon, and removing from the waste a card that was playable on the stock.
    """
    uncovered_mask = remaining_mask = get_uncovered_mask(state)
    while remaining_mask:
        bit = find_lowest_bit(remaining_mask)
        remaining_mask &= remaining_mask - 1
        partner_mask = find_pyramid_partners(deal, state, uncovered_mask, bit) | deal.king_mask & 1 << bit
        while partner_mask:
            successors[count], turn_counts[count] = state ^ (1 << bit | partner_mask & -partner_mask), 0
            count += 1
            partner_mask &= partner_mask - 1

    max_turns = min(max_turns, count_bits(state & TALON_MASK)) if is_draw_allowed(deal, state) else 0
    for turn_count in range(max_turns + 1):
        waste, stock = get_waste_top(state), 0 if deal.waste_only else get_stock_top(state)
        tops = stock | (waste if deal.waste_only or not turn_count else 0)
        while tops:
            top = tops & -tops
            tops ^= top
            partner_mask = (
                deal.partner_masks[find_lowest_bit(top)] & (uncovered_mask | waste) | deal.king_mask & top
            )
            while partner_mask:
                successors[count], turn_counts[count] = (
                    remove_cards(state, top | partner_mask & -partner_mask),
                    turn_count,
                )
                count += 1
                partner_mask &= partner_mask - 1
        if not can_turn(deal, state) or (stock & deal.king_mask and deal.pruning & KINGS):
            break
        state = apply_turn(deal, state)
    return count


@jit_internal
def generate_moves(deal: Record, scratch: Record, state: int) -> int:
    """Write the state after each legal move to `scratch.successors`, a turn last; return their count."""
    count = generate_steps(deal, state, 0, scratch.successors, scratch.turn_counts, 0)
    if can_turn(deal, state) and is_draw_allowed(deal, state):
        scratch.successors[count] = apply_turn(deal, state)
        count += 1
    return count
