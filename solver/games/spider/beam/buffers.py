"""Preallocated memory for a beam search."""

from typing import NamedTuple

import numpy as np

from solver.core.jit.int_vector import VECTOR_SIZE
from solver.core.jit.records import Array, allocate_aligned
from solver.games.spider.beam.scoring import COST_TABLE, STEP
from solver.games.spider.engine.board import BOARD
from solver.games.spider.engine.moves import MAX_MOVES
from solver.games.spider.engine.piles import PILES

SCORE_RANGE = 1024  # children at least this much worse than the best share one bucket
NODES_PER_WIDTH = 192
CHILDREN_PER_WIDTH = 40
TAPER_DIVISOR = 32  # each ply of a tapering beam fills 1 / TAPER_DIVISOR of the free nodes
# Memory use of the two kinds of buffers, rounded up
BYTES_PER_WIDTH, BYTES_PER_TAPERING_WIDTH = 36_000, 8200
MOVE_BATCH_SIZE = 128  # moves generated before any is scored


class BeamBuffers(NamedTuple):
    """The memory of one search. Node `n` is `boards[n]` with `steps[n]`; the last board is scratch space."""

    boards: Array
    steps: Array
    children: Array
    selected: Array  # the candidate indices that `select_best` writes
    next_in_bucket: Array
    buckets: Array
    signature_counts: Array  # by signature: the number of candidates visited in one selection
    seen_hashes: Array  # always-replace transposition table; a beam proves nothing, so losses are safe
    moves: Array  # each with its parent node in the upper 32 bits
    costs: Array
    piles: Array  # direct-mapped cache for recently expanded nodes


def create_beam_buffers(width: int) -> BeamBuffers:
    """Allocate buffers that hold every ply of a whole game at `width`."""
    return _allocate_buffers(
        4096 + NODES_PER_WIDTH * width, CHILDREN_PER_WIDTH * width, width, 4096 + 256 * width
    )


def create_tapering_buffers(width: int) -> BeamBuffers:
    """Allocate buffers that hold one phase of a tapering beam whose initial width is `width`."""
    node_capacity = TAPER_DIVISOR * width
    return _allocate_buffers(node_capacity, node_capacity, width, 2 ** (2 * node_capacity).bit_length())


def _allocate_buffers(node_capacity: int, child_capacity: int, width: int, hash_capacity: int) -> BeamBuffers:
    child_capacity += 4 * MAX_MOVES
    return BeamBuffers(
        boards=allocate_aligned(node_capacity + 1, BOARD),
        steps=allocate_aligned(node_capacity, STEP),
        children=allocate_aligned(child_capacity, STEP),
        selected=allocate_aligned(child_capacity, np.uint32),
        next_in_bucket=allocate_aligned(child_capacity, np.uint32),
        buckets=allocate_aligned(SCORE_RANGE + VECTOR_SIZE, np.uint32),
        signature_counts=allocate_aligned(1024 + 32 * width, np.uint16),
        seen_hashes=allocate_aligned(hash_capacity, np.int64),
        moves=allocate_aligned(MAX_MOVES + MOVE_BATCH_SIZE + 1, np.int64),
        costs=allocate_aligned(1, COST_TABLE),
        piles=allocate_aligned(max(64, 2 ** (width - 1).bit_length()), PILES),
    )
