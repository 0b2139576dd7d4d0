"""The value network, which predicts the log-odds of winning from a search leaf.

Each group's feature embeddings are summed and passed through a ReLU. Groups of one kind (columns, ranks,
suits) are sum-pooled, and two dense layers produce the output. All weights form one 32-column matrix.
"""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np

from solver.core.jit.bits import GOLDEN_GAMMA, shift_right, to_int64, wrapping_multiply
from solver.core.jit.decorators import jit_internal
from solver.core.jit.float_vector import (
    LANES,
    add_vectors,
    broadcast,
    load_row,
    mask_by_positive,
    multiply_add,
    store_row,
    sum_lanes,
)
from solver.core.jit.records import Array, Record, allocate_aligned
from solver.games.spider.network.features import (
    ACTIVE_GLOBAL_COUNT,
    FIRST_RANK_GROUP,
    FIRST_SUIT_GROUP,
    GLOBAL_FEATURE_COUNT,
    GROUP_COUNT,
    GROUP_FEATURE_COUNT,
    STAGE_COUNT,
    extract_features,
)

NETS_DIRECTORY = Path(__file__).with_name("nets")  # One file per suit count.
QUANTIZATION_SCALE = 4096  # Files store each weight times this, as int16.

# The sizes of a group embedding and of the wide layer, in rows of 32.
GROUP_SIZE, WIDE_SIZE = 2, 3
# The activation rows hold the three pools, the wide layer and the narrow layer, in that order.
WIDE_START = 3 * GROUP_SIZE
NARROW_START = WIDE_START + WIDE_SIZE
_SLOT_BITS = 4  # The cache has 16 slots per group.
LAYERS = np.dtype(
    [
        ("values", "f4", (NARROW_START + 1, LANES)),
        ("sums", "f4", (GROUP_SIZE * GROUP_COUNT << _SLOT_BITS, LANES)),
        ("keys", "i8", GROUP_COUNT << _SLOT_BITS),
    ]
)

# The first row of each block of the weight matrix.
GLOBAL_OFFSET = GROUP_SIZE * GROUP_FEATURE_COUNT
WIDE_OFFSET = GLOBAL_OFFSET + WIDE_SIZE * GLOBAL_FEATURE_COUNT
NARROW_OFFSET = WIDE_OFFSET + WIDE_SIZE * WIDE_START * LANES
BIAS_OFFSET = NARROW_OFFSET + WIDE_SIZE * LANES
OUTPUT_OFFSET = BIAS_OFFSET + STAGE_COUNT
ROW_COUNT = OUTPUT_OFFSET + 1


def dequantize_weights(quantized: Array) -> Array:
    """Convert integer weights to an aligned float32 weight matrix."""
    net = allocate_aligned(ROW_COUNT * LANES, np.float32).reshape(ROW_COUNT, LANES)
    net[:] = quantized / QUANTIZATION_SCALE
    return net


@cache
def load_net(suit_count: int) -> Array:
    """Load the shipped weight matrix for `suit_count` (1, 2 or 4)."""
    with np.load(NETS_DIRECTORY / f"{suit_count}.npz") as stored:
        return dequantize_weights(stored["weights"])


@cache
def compute_net_hash(suit_count: int) -> str:
    """Return 8 hex digits of the SHA-256 of the shipped weights for `suit_count`."""
    return hashlib.sha256(load_net(suit_count).tobytes()).hexdigest()[:8]


@jit_internal
def _get_pool_row(group: int) -> int:
    """Return the first activation row of the pool that `group` is summed into."""
    return GROUP_SIZE * ((group >= FIRST_RANK_GROUP) + (group >= FIRST_SUIT_GROUP))


@jit_internal
def _sum_group_embeddings(net: Array, features: Record, group: int, layers: Record) -> int:
    """Sum the embeddings of `group`'s active features, and return the result's row in `layers.sums`.

    Sums are cached by a hash of the features, because nearby leaves share most of their groups.
    """
    count = to_int64(features.active_counts[group])
    packed, key = features.active_words[group], count
    for index in range(count >> 2):
        key = wrapping_multiply(key ^ shift_right(key, 29) ^ packed[index], GOLDEN_GAMMA)
    remainder = packed[count >> 2] & (1 << 16 * (count & 3)) - 1
    key = wrapping_multiply(key ^ shift_right(key, 29) ^ remainder, GOLDEN_GAMMA) | 1
    slot = group << _SLOT_BITS | shift_right(key, 64 - _SLOT_BITS)
    if layers.keys[slot] != key:
        low = high = broadcast(0)
        for index in range(count):
            row = GROUP_SIZE * features.active[group, index]
            low, high = add_vectors(low, load_row(net, row)), add_vectors(high, load_row(net, row + 1))
        store_row(layers.sums, GROUP_SIZE * slot, low)
        store_row(layers.sums, GROUP_SIZE * slot + 1, high)
        layers.keys[slot] = key
    return GROUP_SIZE * slot


@jit_internal
def _apply_dense_layer(
    net: Array, row: int, activations: Array, start: int, stop: int, accumulator: Record
) -> Record:
    """Return ReLU(`accumulator` + `activations[start:stop]` times the weights from `row` on)."""
    # Four accumulators break the dependency chain between the multiply-adds.
    second = third = fourth = broadcast(0)
    for source in range(start, stop):
        for lane in range(0, LANES, 4):
            accumulator = multiply_add(broadcast(activations[source, lane]), load_row(net, row), accumulator)
            second = multiply_add(broadcast(activations[source, lane + 1]), load_row(net, row + 1), second)
            third = multiply_add(broadcast(activations[source, lane + 2]), load_row(net, row + 2), third)
            fourth = multiply_add(broadcast(activations[source, lane + 3]), load_row(net, row + 3), fourth)
            row += 4
    accumulator = add_vectors(add_vectors(accumulator, second), add_vectors(third, fourth))
    return mask_by_positive(accumulator, accumulator)


@jit_internal
def predict_log_odds(deck: Record, board: Record, net: Array, features: Record, layers: Record) -> float:
    """Return the log-odds of winning. `features` and `layers` receive the inputs and activations."""
    extract_features(deck, board, features)
    activations = layers.values
    for row in range(WIDE_START):
        store_row(activations, row, broadcast(0))
    for group in range(GROUP_COUNT):
        if deck.column_count <= group < FIRST_RANK_GROUP:
            continue
        row = _sum_group_embeddings(net, features, group, layers)
        for half in range(GROUP_SIZE):
            accumulator, pool = load_row(layers.sums, row + half), _get_pool_row(group) + half
            store_row(
                activations,
                pool,
                add_vectors(load_row(activations, pool), mask_by_positive(accumulator, accumulator)),
            )
    for part in range(WIDE_SIZE):
        accumulator = broadcast(0)
        for index in range(ACTIVE_GLOBAL_COUNT):
            accumulator = add_vectors(
                accumulator, load_row(net, GLOBAL_OFFSET + WIDE_SIZE * features.active_global[index] + part)
            )
        store_row(
            activations,
            WIDE_START + part,
            _apply_dense_layer(
                net, WIDE_OFFSET + part * WIDE_START * LANES, activations, 0, WIDE_START, accumulator
            ),
        )
    narrow = _apply_dense_layer(
        net,
        NARROW_OFFSET,
        activations,
        WIDE_START,
        NARROW_START,
        load_row(net, BIAS_OFFSET + features.stage),
    )
    store_row(activations, NARROW_START, narrow)
    return sum_lanes(multiply_add(narrow, load_row(net, OUTPUT_OFFSET), broadcast(0)))
