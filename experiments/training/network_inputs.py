"""The inputs of the value network for many leaves at once, as flat arrays."""

import numpy as np

from solver.core.jit.decorators import kernel
from solver.core.jit.records import Array
from solver.games.spider.network.features import (
    ACTIVE_GLOBAL_COUNT,
    FEATURES,
    FIRST_RANK_GROUP,
    GROUP_COUNT,
    extract_features,
)

_MAX_ACTIVE_FEATURES = FEATURES["active"].shape[0] * FEATURES["active"].shape[1]


@kernel
def encode_features(decks: Array, boards: Array) -> tuple[Array, Array, Array, Array]:
    """Return all groups' active features, each group's offset in them, the global features and the stages."""
    records, leaf_count, size = np.zeros(1, FEATURES), len(boards), 0
    active = np.empty(leaf_count * _MAX_ACTIVE_FEATURES, np.int32)
    offsets = np.empty(leaf_count * GROUP_COUNT, np.int32)
    active_global = np.empty((leaf_count, ACTIVE_GLOBAL_COUNT), np.int32)
    stages = np.empty(leaf_count, np.int32)
    for leaf in range(leaf_count):
        features = records[0]
        extract_features(decks[leaf], boards[leaf], features)
        for group in range(GROUP_COUNT):
            offsets[leaf * GROUP_COUNT + group] = size
            is_absent = decks[leaf].column_count <= group < FIRST_RANK_GROUP
            for index in range(0 if is_absent else features.active_counts[group]):
                active[size] = features.active[group, index]
                size += 1
        for index in range(ACTIVE_GLOBAL_COUNT):
            active_global[leaf, index] = features.active_global[index]
        stages[leaf] = features.stage
    return active[:size], offsets, active_global, stages
