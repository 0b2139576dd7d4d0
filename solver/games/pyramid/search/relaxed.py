"""The relaxation in which every talon card is always playable. A loss there proves a real loss."""

import numpy as np

from solver.core.jit.bits import count_bits, find_lowest_bit
from solver.core.jit.decorators import jit_internal
from solver.core.jit.records import Array, Record
from solver.games.pyramid.engine.deal import BLOCKER_MASKS, COVER_MASKS, RELAXATION
from solver.games.pyramid.engine.move_generation import find_pyramid_partners, remove_pyramid_kings
from solver.games.pyramid.engine.state import CARDS_MASK, PYRAMID_MASK, TALON_MASK, get_uncovered_mask
from solver.games.pyramid.engine.targets import MIN_REMOVALS, REQUIRED_CARDS
from solver.games.pyramid.engine.transposition_table import find_slot, insert_entry
from solver.games.pyramid.rules.position import PYRAMID_SIZE

_WIN_FLAG = 1 << 52


def _build_exclusion_masks() -> Array:
    """Return masks, indexed by [overlap, bit], of the pyramid cards never playable together with `bit`."""
    masks = np.zeros((2, PYRAMID_SIZE), np.int64)
    for overlap, bit, other_bit in np.ndindex(2, PYRAMID_SIZE, PYRAMID_SIZE):
        if (BLOCKER_MASKS[bit] & ~(COVER_MASKS[bit] * overlap)) >> other_bit & 1:
            masks[overlap, bit] |= 1 << other_bit
            masks[overlap, other_bit] |= 1 << bit
    return masks


_EXCLUSION_MASKS = _build_exclusion_masks()


@jit_internal
def is_relaxed_clearable(deal: Record, scratch: Record, state: int) -> bool:
    """Return False only if `state` is lost.

    Results are cached in `scratch.relaxed_table`, which is valid for one pyramid and one set of cards.
    """
    if not deal.pruning & RELAXATION:
        return True
    entry = scratch.relaxed_table[find_slot(scratch.relaxed_table, _compute_key(deal, state), CARDS_MASK)]
    return entry & _WIN_FLAG != 0 if entry else _solve_relaxation(deal, None, scratch, state & CARDS_MASK)


@jit_internal
def is_relaxed_reachable(deal: Record, targets: Array, scratch: Record, state: int) -> bool:
    """Return False only if no target is reachable. The cache is valid for one root and one `targets`."""
    return not deal.pruning & RELAXATION or _solve_relaxation(deal, targets, scratch, state & CARDS_MASK)


@jit_internal
def _compute_key(deal: Record, cards: int) -> int:
    """Return the cache key: the pyramid and the talon's counts of values 1 to 6, which imply the others."""
    key = cards & PYRAMID_MASK | 1 << 51
    for value in range(1, 7):
        key |= count_bits(cards & TALON_MASK & deal.value_masks[value]) << PYRAMID_SIZE + 3 * (value - 1)
    return key


@jit_internal
def _solve_relaxation(deal: Record, targets: Array | None, scratch: Record, cards: int) -> bool:
    """Return whether the relaxation is winnable from the mask `cards`, by depth-first search.

    The stack holds pending card masks, and the complemented keys of the current path.
    """
    table, stack = scratch.relaxed_table, scratch.relaxed_stack
    stack[0], stack_size = cards, 1
    while stack_size:
        stack_size -= 1
        if stack[stack_size] < 0:
            continue
        cards = remove_pyramid_kings(deal, stack[stack_size])
        key = _compute_key(deal, cards)
        slot = find_slot(table, key, CARDS_MASK)
        if table[slot] == key:
            continue
        if targets is None:
            is_win = table[slot] != 0 or (not cards & PYRAMID_MASK and _can_clear_talon(deal, cards))
        else:
            is_win = table[slot] != 0 or _can_meet_target(deal, targets, cards)
        if is_win:
            for index in range(stack_size):
                if stack[index] < 0:
                    table[find_slot(table, ~stack[index], CARDS_MASK)] |= _WIN_FLAG
            return True
        insert_entry(table, slot, key)  # stored as lost; flagged if a win is found below it
        stranded = _find_stranded_cards(deal, cards)
        if stranded != 0 if targets is None else _blocks_all_targets(targets, stranded):
            continue
        stack[stack_size] = ~key
        stack_size = _push_removals(deal, cards, stack, stack_size + 1)
    return False


@jit_internal
def _push_removals(deal: Record, cards: int, stack: Array, stack_size: int) -> int:
    """Push the card mask after each removal, and return the new stack size.

    Pyramid pairs are pushed last, to be tried first, because they use no talon card.
    """
    uncovered_mask = get_uncovered_mask(cards)
    for is_pyramid_pair in range(2):
        remaining_mask = uncovered_mask
        while remaining_mask:
            bit = find_lowest_bit(remaining_mask)
            remaining_mask &= remaining_mask - 1
            if is_pyramid_pair:
                partner_mask = (
                    find_pyramid_partners(deal, cards, uncovered_mask, bit) | deal.king_mask & 1 << bit
                )
            else:
                partner_mask = cards & TALON_MASK & deal.partner_masks[bit]
                partner_mask &= -partner_mask
            while partner_mask:
                stack[stack_size] = cards ^ (1 << bit | partner_mask & -partner_mask)
                stack_size += 1
                partner_mask &= partner_mask - 1
    return stack_size


@jit_internal
def _find_stranded_cards(deal: Record, cards: int) -> int:
    """Return the mask of pyramid cards that can never be playable together with a partner."""
    stranded = 0
    for bit in range(PYRAMID_SIZE):
        stranded |= (deal.partner_masks[bit] & cards & ~_EXCLUSION_MASKS[deal.overlap & 1, bit] == 0) << bit
    return stranded & cards & ~deal.king_mask


@jit_internal
def _blocks_all_targets(targets: Array, stranded: int) -> bool:
    """Return whether every target requires a card of the mask `stranded`."""
    is_blocked = True
    for target in range(len(targets)):
        is_blocked &= targets[target, REQUIRED_CARDS] & stranded != 0
    return is_blocked


@jit_internal
def _can_clear_talon(deal: Record, cards: int) -> bool:
    """Return whether the talon cards that must be cleared pair off. Under waste-only they cannot pair."""
    remaining = cards & deal.clear_mask & ~deal.king_mask
    for value in range(1, 7):
        if count_bits(remaining & deal.value_masks[value]) != count_bits(
            remaining & deal.value_masks[13 - value]
        ):
            return False
    return not (remaining and deal.waste_only)


@jit_internal
def _can_meet_target(deal: Record, targets: Array, cards: int) -> bool:
    """Return whether removing the talon's kings and all its possible pairs may meet a target.

    Cards are counted by value from the root, so the result depends only on `_compute_key(deal, cards)`.
    """
    remaining = cards & (PYRAMID_MASK | ~deal.king_mask if deal.waste_only else PYRAMID_MASK)
    removed = deal.start & CARDS_MASK & ~remaining
    for target in range(len(targets)):
        required = targets[target, REQUIRED_CARDS]
        if required & cards & PYRAMID_MASK:
            continue
        removal_count, has_enough_pairs = count_bits(removed & deal.king_mask), True
        for value in range(1, 7):
            low, high = deal.value_masks[value], deal.value_masks[13 - value]
            pair_count = min(count_bits(removed & low), count_bits(removed & high))
            has_enough_pairs &= pair_count >= max(count_bits(required & low), count_bits(required & high))
            removal_count += pair_count
        if has_enough_pairs and removal_count >= targets[target, MIN_REMOVALS]:
            return True
    return False
