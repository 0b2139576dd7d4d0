"""The shuffle of each deal numbering. A seed identifies its deal permanently, so no output may change."""

from collections.abc import Sequence
from functools import cache
from struct import Struct

lazy from pysol_cards.random import MTRandom

STANDARD_SEEDS = range(2**63)
PYSOL_SEEDS = range(1, 32001)
PYSOLFC_SEEDS = range(1, 10**20)

_UINT64_MASK = 2**64 - 1


def shuffle_standard(seed: int, size: int, suit_count: int) -> list[int]:
    """Return a pack of `size` cards in dealing order, after a Fisher-Yates shuffle driven by SplitMix64."""
    pack = list(_build_sorted_pack(size, suit_count))
    for i, random_value in zip(range(size - 1, 0, -1), _generate_splitmix64(seed, size - 1), strict=True):
        j = random_value % (i + 1)
        pack[i], pack[j] = pack[j], pack[i]
    return pack


@cache
def _build_sorted_pack(size: int, suit_count: int) -> tuple[int, ...]:
    """Return `size` cards as runs from ace to king, whose suits cycle through the first `suit_count`."""
    return tuple(i // 13 % suit_count * 13 + i % 13 for i in range(size))


def _generate_splitmix64(seed: int, count: int) -> tuple[int, ...]:
    """Return the first `count` outputs for `seed`, computed in parallel in 128-bit lanes of one integer."""
    ones, increments, mask, lanes = _build_lane_constants(count)
    mixed = (seed * ones + increments) & mask
    mixed = ((mixed ^ mixed >> 30) & mask) * 0xBF58476D1CE4E5B9 & mask
    mixed = ((mixed ^ mixed >> 27) & mask) * 0x94D049BB133111EB & mask
    return lanes.unpack((mixed ^ mixed >> 31).to_bytes(lanes.size, "little"))


@cache
def _build_lane_constants(count: int) -> tuple[int, int, int, Struct]:
    """Return three integers of `count` lanes (1, the state's increment, a 64-bit mask) and their unpacker."""
    ones = sum(1 << 128 * lane for lane in range(count))
    increments = sum((lane + 1) * 0x9E3779B97F4A7C15 << 128 * lane for lane in range(count))
    return ones, increments, ones * _UINT64_MASK, Struct("<" + "Q8x" * count)


def shuffle_pysol(seed: int, pack: Sequence[int]) -> list[int]:
    """Return `pack` in dealing order, shuffled by the linear congruential generator of the classic deals."""
    remaining, dealt, state = list(pack), [], seed
    while remaining:
        state = (state * 214013 + 2531011) % 2**31
        j = (state >> 16) % len(remaining)
        dealt.append(remaining[j])
        remaining[j] = remaining[-1]
        remaining.pop()
    return dealt


def shuffle_pysolfc(seed: int, pack: Sequence[int]) -> list[int]:
    """Return `pack` in dealing order, shuffled as PySolFC does for the game number `seed`."""
    # pysol_cards treats 32,000 as a classic deal, but PySolFC itself does not.
    return shuffle_pysol(seed, pack) if seed < 32000 else MTRandom(seed).shuffle(list(pack))[::-1]
