"""The solver's beam buffers. Small ones are pooled, since page faults on new memory cost as much as a search.

Large ones are freed after each attempt, so that they never add to the memory of the next.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from solver.games.spider.beam.buffers import (
    BYTES_PER_TAPERING_WIDTH,
    BYTES_PER_WIDTH,
    BeamBuffers,
    create_beam_buffers,
    create_tapering_buffers,
)
from solver.games.spider.search.staged_beam import BeamPlan, create_workspace

_BUFFER_WIDTH_FACTOR = 2  # buffer width over beam width, since some phases are wider than the beam
_MIN_BUFFER_WIDTH = 2048
_MAX_POOLED_WIDTH = 256  # such a beam touches about 10 MB

_idle_memories: list[BeamMemory] = []


class BeamMemory:
    """The workspace and the buffers of consecutive beams in one thread."""

    def __init__(self) -> None:
        self.workspace = create_workspace()
        self._pooled_buffers = create_beam_buffers(_MIN_BUFFER_WIDTH)
        self._large_buffers: dict[tuple[bool, int], BeamBuffers] = {}  # at most one

    def get_buffers(self, plan: BeamPlan) -> BeamBuffers:
        """Return buffers for `plan`. This frees any large ones of another size."""
        if plan.is_tapering:
            width, create_buffers = plan.width, create_tapering_buffers
        elif plan.width > _MAX_POOLED_WIDTH:
            width = max(_BUFFER_WIDTH_FACTOR * plan.width, _MIN_BUFFER_WIDTH)
            create_buffers = create_beam_buffers
        else:
            return self._pooled_buffers
        if (key := (plan.is_tapering, width)) not in self._large_buffers:
            self._large_buffers.clear()
            self._large_buffers[key] = create_buffers(width)
        return self._large_buffers[key]

    def reset(self) -> None:
        """Clear the penalties and checkpoints, and free the large buffers."""
        self.workspace.penalties.fill(0)
        self.workspace.checkpoints.fill(0)
        self._large_buffers.clear()


@contextmanager
def borrow_beam_memory() -> Iterator[BeamMemory]:
    """Lend an idle `BeamMemory`, or else a new one, for the duration of the block."""
    try:
        memory = _idle_memories.pop()
    except IndexError:
        memory = BeamMemory()
    try:
        yield memory
    finally:
        memory.reset()
        _idle_memories.append(memory)


def get_bytes_per_width(is_tapering: bool) -> int:
    """Return an upper bound on the memory that a beam uses for each unit of its width."""
    return BYTES_PER_TAPERING_WIDTH if is_tapering else _BUFFER_WIDTH_FACTOR * BYTES_PER_WIDTH
