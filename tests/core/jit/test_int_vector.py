"""Tests of the integer vector operations against NumPy."""

import numpy as np
import pytest
from numba import njit

from solver.core.jit.int_vector import (
    VECTOR_SIZE,
    copy_prefix,
    count_lane_bits,
    find_nonzero_lanes,
    load_vector,
    to_bitset,
)


@njit
def list_lanes(vector):
    return [vector[index] for index in range(VECTOR_SIZE)]


@njit
def apply_operators(first, second, number):
    left, right = load_vector(first), load_vector(second)
    items = [
        list_lanes(left & right),
        list_lanes(left | number),
        list_lanes(left ^ right),
        list_lanes(left + right),
        list_lanes(left - number),
        list_lanes(left << 3),
        list_lanes(left >> 3),
        list_lanes(~left),
        list_lanes(-left),
        list_lanes(count_lane_bits(left)),
    ]
    return items, [left & 3 == right & 3, left & 3 != 0, left > right], to_bitset(right)


@njit
def run_copy_prefix(target, source, count):
    copy_prefix(target, source, count)
    return target


@njit
def run_find_nonzero_lanes(items, start):
    return find_nonzero_lanes(items, start)


def to_bitmask(flags):
    return sum(1 << int(index) for index in np.flatnonzero(flags))


@pytest.mark.parametrize("seed", range(10))
def test_vector_operators_match_numpy(seed):
    random = np.random.default_rng(seed)
    first = random.integers(2**16, size=VECTOR_SIZE, dtype=np.uint16)
    second = random.integers(256, size=VECTOR_SIZE, dtype=np.uint8)
    first[seed] = 0
    number = np.uint16(random.integers(2**16))
    vectors, comparisons, bitset = apply_operators(first, second, int(number) - 2**16)
    expected = [
        first & second,
        first | number,
        first ^ second,
        first + second,
        first - number,
        first << 3,
        first >> 3,
        ~first,
        -first,
    ]
    assert vectors == [vector.tolist() for vector in expected] + [
        [item.bit_count() for item in first.tolist()]
    ]
    assert comparisons == [
        to_bitmask(first & 3 == second & 3),
        to_bitmask(first & 3),
        to_bitmask(first > second),
    ]
    assert bitset % 2**64 == sum({1 << item % 64 for item in second.tolist()})


def test_copy_prefix_and_find_nonzero_lanes_match_slices():
    source, items = np.arange(1, VECTOR_SIZE + 1, dtype=np.uint8), np.arange(40, dtype=np.uint32) % 3 << 20
    for count in range(VECTOR_SIZE + 1):
        assert run_copy_prefix(np.zeros(VECTOR_SIZE, np.uint8), source, count).tolist() == [
            *source[:count],
            *[0] * (VECTOR_SIZE - count),
        ]
        assert run_find_nonzero_lanes(items, count) == to_bitmask(items[count : count + VECTOR_SIZE])
