"""Adaptive width, early abort and checkpoints, driven by the misfit count of a beam's best position.

Below `full_width_misfits` a win is nearly certain, and the beam narrows. At `abort_misfits` or more after a
free phase, the beam stops. Below `resume_misfits`, the next beam resumes there instead of at the root.
"""

import numpy as np

from solver.core.jit.bits import to_int64
from solver.core.jit.decorators import jit_internal
from solver.core.jit.records import Array, Record
from solver.games.spider.engine.board import WHEN_STUCK

_MISFIT_OFFSET = 3  # added to the misfit count, so that a beam with no misfits keeps some width
_FAILURE_PENALTY = 6  # misfits added to a checkpoint for each beam that fails after it

# One per phase: the range of its initial nodes, which stay in the buffers, and their penalized misfit count
CHECKPOINT = np.dtype([("first", "i4"), ("end", "i4"), ("misfit_count", "i4")])


@jit_internal
def count_misfits(deck: Record, board: Record) -> int:
    misfit_count = 0
    for column in range(deck.column_count):
        misfit_count += board.misfit_counts[column]
    return misfit_count


@jit_internal
def compute_adaptive_width(
    deck: Record, best_board: Record, width: int, weights: Record, is_closing: bool
) -> int:
    """Return `width`, scaled down if `best_board` has fewer than `weights.full_width_misfits` misfits."""
    if is_closing and deck.dealing == WHEN_STUCK:  # few misfits do not make it easier to get stuck
        return max(1, width)
    full_width_misfits = weights.full_width_misfits + _MISFIT_OFFSET
    return max(
        1,
        (
            width * min(count_misfits(deck, best_board) + _MISFIT_OFFSET, full_width_misfits)
            + full_width_misfits // 2
        )
        // full_width_misfits,
    )


@jit_internal
def should_abort(misfit_count: int, weights: Record) -> bool:
    """Return whether `misfit_count` has reached `weights.abort_misfits`, for which 0 means no limit."""
    return 0 < weights.abort_misfits <= misfit_count


@jit_internal
def select_checkpoint(checkpoints: Array, weights: Array) -> int:
    """Return the latest phase to resume from, or -1.

    Later checkpoints are invalidated, since their nodes will be overwritten.
    """
    resume_phase = -1
    for phase in range(min(len(checkpoints), len(weights))):
        checkpoint = checkpoints[phase]
        if resume_phase < 0 and checkpoint.end and checkpoint.misfit_count < weights[phase].resume_misfits:
            resume_phase = phase
        checkpoint.end = to_int64(checkpoint.end) * (resume_phase >= 0)
        checkpoint.misfit_count += _FAILURE_PENALTY
    return resume_phase
