"""An open-addressing hash set of nonzero int64 entries, hashed by their low 52 bits.

The backing array starts with the slot count and the entry count. A table of `size` slots occupies
`size:2 * size`, so doubling needs no allocation, and a small search stays in the CPU cache.
"""

from solver.core.jit.bits import GOLDEN_GAMMA, shift_right, wrapping_multiply
from solver.core.jit.decorators import jit_internal
from solver.core.jit.records import Array
from solver.games.pyramid.engine.state import CARDS_MASK

_SIZE, _COUNT = 0, 1
INITIAL_SIZE = 512


@jit_internal
def clear_table(table: Array) -> None:
    table[_SIZE], table[_COUNT] = INITIAL_SIZE, 0
    for slot in range(INITIAL_SIZE, 2 * INITIAL_SIZE):
        table[slot] = 0


@jit_internal
def find_slot(table: Array, entry: int, key_mask: int) -> int:
    """Return the slot whose entry equals `entry` on the bits of `key_mask`, or else an empty slot."""
    size = table[_SIZE]
    slot = shift_right(wrapping_multiply(entry & CARDS_MASK, GOLDEN_GAMMA), 32) * size >> 32 | size
    while table[slot] and (table[slot] ^ entry) & key_mask:
        slot = (slot + 1) & (size - 1) | size
    return slot


@jit_internal
def insert_entry(table: Array, slot: int, entry: int) -> bool:
    """Store `entry` in the empty `slot` from `find_slot`. Return False if the table is now full."""
    table[slot] = entry
    table[_COUNT] += 1
    size = table[_SIZE]
    if 2 * table[_COUNT] <= size:
        return True
    if 4 * size > len(table):
        return 8 * table[_COUNT] < 7 * size
    _grow_table(table)
    return True


@jit_internal
def _grow_table(table: Array) -> None:
    """Double the slot count, and rehash every entry."""
    size = table[_SIZE]
    table[_SIZE] = 2 * size
    for slot in range(2 * size, 4 * size):
        table[slot] = 0
    for slot in range(size, 2 * size):
        if table[slot]:
            table[find_slot(table, table[slot], -1)] = table[slot]
