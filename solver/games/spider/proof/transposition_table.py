"""A transposition table of exact keys, in one int64 array whose pages are touched only as it fills.

Entries grow down from the end of the array: each is the caller's header words followed by a key. An index of
`size` slots lies at `size:2 * size`, so each doubling rehashes into unused memory. A slot holds the key's
hash in its upper 32 bits and the entry's offset in its lower 32 bits.
"""

import weakref
from collections import deque
from contextlib import suppress

import numpy as np

from solver.core.jit.bits import GOLDEN_GAMMA, shift_right, wrapping_multiply
from solver.core.jit.decorators import jit_internal
from solver.core.jit.records import Array

LOW_32_BITS = 2**32 - 1
FULL = 0  # returned by `insert_key` when the table has no capacity left

_SIZE, _COUNT, _END, _RESERVED = range(4)
_INITIAL_SIZE = 512
MIN_WORD_COUNT = 4 * _INITIAL_SIZE

# The storage of freed tables is reused if little was touched, since its page faults cost a millisecond.
_MAX_POOLED_WORDS = 2**19
_idle_storage: deque[Array] = deque(maxlen=4)


def create_table(memory: int) -> Array:
    """Return a table of about `memory` bytes. Call `clear_entries` before using it."""
    word_count, storage = min(max(memory // 8, MIN_WORD_COUNT), LOW_32_BITS >> 1), None
    with suppress(IndexError):
        storage = _idle_storage.pop()
    if storage is None or len(storage) < word_count:
        storage = np.empty(word_count, np.int64)
    table = storage[:word_count]
    table[_SIZE], table[_END] = 0, word_count
    weakref.finalize(table, _recycle_storage, storage, word_count)
    return table


def _recycle_storage(storage: Array, word_count: int) -> None:
    """Pool `storage`, unless the table in its first `word_count` words was large."""
    if 2 * storage[_SIZE] + word_count - storage[_END] <= _MAX_POOLED_WORDS:
        _idle_storage.append(storage)


@jit_internal
def clear_entries(table: Array) -> None:
    """Empty `table`, and reset its index to the initial size."""
    table[_SIZE], table[_COUNT], table[_RESERVED] = _INITIAL_SIZE, 0, 0
    table[_END] = len(table) - 1  # Leave one word of padding, since `unpack_board` reads past a key.
    for slot in range(_INITIAL_SIZE, 2 * _INITIAL_SIZE):
        table[slot] = 0


@jit_internal
def limit_growth(table: Array, other: Array, word_count: int) -> None:
    """Limit `table` so that it and the table `other`, at its present size, use at most `word_count` words."""
    other_word_count = 2 * other[_SIZE] + len(other) - other[_END]
    table[_RESERVED] = max(0, len(table) + other_word_count - word_count)


@jit_internal
def matches_key(table: Array, offset: int, key: Array, length: int) -> bool:
    """Return whether `key` is stored at `offset`. Keys are prefix-free, so lengths need no comparison."""
    for index in range(length):
        if table[offset + index] != key[index]:
            return False
    return True


@jit_internal
def insert_key(table: Array, key: Array, length: int, header_words: int) -> int:
    """Insert the first `length` words of `key`, and return the offset of its entry, or FULL.

    A new entry starts with `header_words` uninitialized words. The offset is negated if the key already
    exists.
    """
    hash_value = 0
    for index in range(length):
        hash_value = wrapping_multiply(hash_value ^ shift_right(hash_value, 29) ^ key[index], GOLDEN_GAMMA)
    hash_value = shift_right(wrapping_multiply(hash_value ^ shift_right(hash_value, 32), GOLDEN_GAMMA), 33)
    size = table[_SIZE]
    slot = hash_value & (size - 1) | size
    while table[slot]:
        if table[slot] >> 32 == hash_value and matches_key(
            table, (table[slot] & LOW_32_BITS) + header_words, key, length
        ):
            return -(table[slot] & LOW_32_BITS)
        slot = (slot + 1) & (size - 1) | size
    entry = table[_END] - header_words - length
    if entry - table[_RESERVED] < 2 * size or 8 * table[_COUNT] > 7 * size:
        return FULL
    table[slot], table[_END] = hash_value << 32 | entry, entry
    for index in range(length):
        table[entry + header_words + index] = key[index]
    table[_COUNT] += 1
    if 4 * table[_COUNT] > 3 * size and 4 * size < entry - table[_RESERVED]:
        _grow_index(table)
    return entry


@jit_internal
def _grow_index(table: Array) -> None:
    """Double the index and rehash its slots."""
    size = table[_SIZE] = 2 * table[_SIZE]
    for slot in range(size, 2 * size):
        table[slot] = 0
    for old_slot in range(size // 2, size):
        if table[old_slot]:
            slot = table[old_slot] >> 32 & (size - 1) | size
            while table[slot]:
                slot = (slot + 1) & (size - 1) | size
            table[slot] = table[old_slot]
