"""A position packed into one 64-bit integer.

Bits 0-27 mark the remaining pyramid cards, and bits 28-51 those of the *talon*: the waste from its bottom,
then the stock from its top. Draws and recycles preserve that order. Bits 52-57 hold the *cursor*, the bit
index of the stock's top card. The bits from 58 count the recycles.
"""

from solver.core.jit.bits import find_highest_bit, find_lowest_bit
from solver.core.jit.decorators import jit_internal
from solver.games.pyramid.rules.position import PYRAMID_SIZE, ROW_COUNT

END_BIT = 52  # the cursor of an empty stock
PYRAMID_MASK = (1 << PYRAMID_SIZE) - 1
CARDS_MASK = (1 << END_BIT) - 1
TALON_MASK = CARDS_MASK ^ PYRAMID_MASK
CURSOR_MASK = 63 << END_BIT
RECYCLE_UNIT = 1 << END_BIT + 6

MAX_REMOVALS = 28  # 24 pairs and 4 kings
UNLIMITED_RECYCLES = 31  # more than a game can use: each removal needs at most one recycle


@jit_internal
def get_cursor(state: int) -> int:
    """Return the bit index that splits the talon of `state`. The cards below it are in the waste."""
    return state >> END_BIT & 63


@jit_internal
def seek_cursor(state: int, bit: int) -> int:
    """Return `state` with its cursor on the first talon card at or after `bit`."""
    return state & ~CURSOR_MASK | find_lowest_bit(state & TALON_MASK & -1 << bit | 1 << END_BIT) << END_BIT


@jit_internal
def remove_cards(state: int, card_mask: int) -> int:
    """Return `state` without the cards in `card_mask`, advancing the cursor if necessary."""
    return seek_cursor(state ^ card_mask, get_cursor(state))


@jit_internal
def get_stock_top(state: int) -> int:
    """Return the one-bit mask of the stock's top card, or 0."""
    return 1 << get_cursor(state) & CARDS_MASK


@jit_internal
def get_waste_mask(state: int) -> int:
    return state & TALON_MASK & (1 << get_cursor(state)) - 1


@jit_internal
def get_waste_top(state: int) -> int:
    """Return the one-bit mask of the waste's top card, or 0."""
    return 1 << find_highest_bit(get_waste_mask(state) | 1) & TALON_MASK


@jit_internal
def get_uncovered_mask(state: int) -> int:
    """Return the bitmask of the remaining pyramid cards that no card covers."""
    covered_mask = 0
    for row in range(1, ROW_COUNT):
        row_mask = (1 << row) - 1 << row * (row - 1) // 2
        covered_mask |= (state | state >> 1) >> row & row_mask
    return state & PYRAMID_MASK & ~covered_mask
