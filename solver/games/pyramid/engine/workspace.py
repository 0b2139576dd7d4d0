"""Thread-local search buffers, kernel status codes and node counting."""

import threading

import numpy as np

from solver.core.jit.decorators import jit_internal
from solver.core.jit.records import Array, Record
from solver.core.limits import DEFAULT_MEMORY
from solver.core.results import MOVE_CAP, Reason, SearchResult
from solver.core.search_control import NODES, STOP, SearchControl
from solver.games.pyramid.engine.deal import DEAL
from solver.games.pyramid.engine.move_generation import MAX_STEPS
from solver.games.pyramid.engine.state import MAX_REMOVALS
from solver.games.pyramid.rules.notation import DRAW, RECYCLE, format_removal

# Kernel status codes
WON, UNWINNABLE, OUT_OF_BUDGET, TIMEOUT, OUT_OF_MEMORY, STUCK, RESIGNED = range(7)
_REASONS: dict[int, Reason] = {
    OUT_OF_BUDGET: "budget",
    TIMEOUT: "timeout",
    OUT_OF_MEMORY: "memory",
    STUCK: "stuck",
    RESIGNED: "resigned",
}

# A removal's code is `52 * card + partner`; a king is its own partner.
DRAW_CODE, RECYCLE_CODE = 52 * 52, 52 * 52 + 1
_MOVES = [*(format_removal(*{first, second}) for first in range(52) for second in range(52)), DRAW, RECYCLE]

SHAPE_COUNT = 1430  # distinct sets of remaining pyramid slots
MAX_DEPTH = MAX_REMOVALS + 2
MAX_LINE_STATES = 4096
MIN_MEMORY_BYTES = 2**16

SCRATCH = np.dtype(
    [
        ("node_count", np.int64),
        ("budget", np.int64),
        # A search's solution, and its expansion into move codes
        ("removal_count", np.int64),
        ("removals", np.int64, MAX_DEPTH),
        ("move_count", np.int64),
        ("moves", np.int64, MOVE_CAP),
        # Generated steps, and the depth-first search's stack
        ("successors", np.int64, MAX_DEPTH * MAX_STEPS),
        ("turn_counts", np.int64, MAX_DEPTH * MAX_STEPS),
        ("path", np.int64, MAX_DEPTH),
        ("next_step", np.int64, MAX_DEPTH),
        ("step_end", np.int64, MAX_DEPTH),
        # `search_last_pass`
        ("top_masks", np.int32, SHAPE_COUNT + 1),
        ("exit_offsets", np.int64, SHAPE_COUNT + 1),
        ("link_heads", np.int64, 25 * (SHAPE_COUNT + 1)),
        ("waste_sets", np.int64, 25 * (SHAPE_COUNT + 1)),
        # `generate_lines`
        ("line_states", np.int64, MAX_LINE_STATES),
        ("line_parents", np.int64, MAX_LINE_STATES),
        ("line_stack", np.int64, MAX_LINE_STATES),
        ("line_ends", np.int64, MAX_LINE_STATES),
        ("line_scores", np.int64, MAX_LINE_STATES),
        # The relaxation. A shape has at most 3**6 combinations of spare pairs, so the table never fills.
        ("relaxed_stack", np.int64, MAX_DEPTH * MAX_STEPS),
        ("relaxed_table", np.int64, 2**22),
    ]
)


# The first argument of every search kernel: deals, scratches, the arena and a `SearchControl`'s array
Buffers = tuple[Array, Array, Array, Array]


class Workspace(threading.local):
    """The buffers that all searches of one thread reuse."""

    def __init__(self) -> None:
        self.deals = np.zeros(2, DEAL)  # the true deal, and the expert's sample
        self.scratches = np.zeros(1, SCRATCH)
        self.move_codes = self.scratches["moves"][0]
        self._arena = np.empty(0, np.int64)

    def get_arena(self, memory_bytes: int = DEFAULT_MEMORY) -> Array:
        """Return an int64 array of `memory_bytes` for search tables. Untouched pages use no memory."""
        word_count = max(memory_bytes, MIN_MEMORY_BYTES) // 8
        if len(self._arena) != word_count:
            self._arena = np.empty(word_count, np.int64)
        return self._arena

    def get_buffers(self, control: SearchControl, memory_bytes: int = DEFAULT_MEMORY) -> Buffers:
        return self.deals, self.scratches, self.get_arena(memory_bytes), control.array

    def decode_moves(self, count: int) -> tuple[str, ...]:
        """Return the first `count` moves that the last kernel recorded, as text."""
        return tuple([_MOVES[code] for code in self.move_codes[:count].tolist()])

    def build_result(self, status: int, move_count: int, node_count: int) -> SearchResult:
        """Convert a kernel's return values to a `SearchResult`."""
        if status == WON:
            return SearchResult("won", self.decode_moves(move_count), node_count)
        if status == UNWINNABLE:  # Only the relaxation decides a position without expanding it.
            return SearchResult("unwinnable", (), node_count, "search" if node_count else "relaxation")
        if status in (STUCK, RESIGNED):
            return SearchResult("lost", self.decode_moves(move_count), node_count, _REASONS[status])
        return SearchResult("unknown", (), node_count, _REASONS[status])


WORKSPACE = Workspace()


@jit_internal
def count_node(scratch: Record, control: Array) -> int:
    """Count one expanded node and return 0, or return the status of the limit that stops the search."""
    if control[STOP]:
        return TIMEOUT
    if scratch.node_count >= scratch.budget:
        return OUT_OF_BUDGET
    scratch.node_count += 1
    control[NODES] += 1
    return 0
