"""Goals in the form that the searches use: an array of *targets*, of which a win must meet one.

A target is a mask of cards to remove and a minimum removal count from the root. `targets=None` means no
goal, and numba then compiles the search without the goal branches.
"""

from collections.abc import Iterator
from functools import reduce
from itertools import combinations
from operator import or_

import numpy as np

from solver.core.cards import rank_of
from solver.core.jit.bits import count_bits
from solver.core.jit.decorators import jit_internal
from solver.core.jit.records import Array, Record
from solver.games.pyramid.engine.deal import BLOCKER_MASKS, KINGS
from solver.games.pyramid.engine.move_generation import generate_steps, get_playable_mask, is_cleared
from solver.games.pyramid.engine.state import CARDS_MASK, PYRAMID_MASK, remove_cards
from solver.games.pyramid.rules.goals import REMOVAL_POINTS, ROW_POINTS, Goal
from solver.games.pyramid.rules.position import PYRAMID_SIZE, ROW_COUNT, Position

REQUIRED_CARDS, MIN_REMOVALS = 0, 1  # column indices of a target array
_APEX_MASK = 1


def build_targets(deal: Record, position: Position, goal: Goal) -> Array:
    """Return the (n, 2) targets of `goal`. `deal` must have been loaded from `position`."""
    present_mask, remaining_amount = (
        int(deal["start"]) & CARDS_MASK,
        max(0, goal.amount - goal.get_progress(position)),
    )
    if goal.rank is None:
        targets = _iter_score_targets(present_mask, int(deal["king_mask"]), remaining_amount)
    else:
        targets = _iter_card_targets(present_mask, deal["cards"].tolist(), goal.rank, remaining_amount)
    return np.array(list(targets), np.int64).reshape(-1, 2)


def _iter_score_targets(present_mask: int, king_mask: int, points: int) -> Iterator[tuple[int, int]]:
    """Yield a target per count of rows cleared from the bottom; removals earn the rest of `points`."""
    max_removals = (present_mask.bit_count() + king_mask.bit_count()) // 2
    required_mask = 0
    for row in range(ROW_COUNT, -1, -1):
        rows_mask = present_mask & PYRAMID_MASK & -1 << row * (row + 1) // 2
        if rows_mask != required_mask:
            required_mask, points = rows_mask, points - ROW_POINTS[row]
        elif row < ROW_COUNT:
            continue
        removal_count = -(-points // REMOVAL_POINTS)
        if removal_count <= max_removals:
            yield present_mask if removal_count == max_removals else required_mask, removal_count
        if removal_count <= 0:
            break


def _iter_card_targets(
    present_mask: int, cards: list[int], rank: int, count: int
) -> Iterator[tuple[int, int]]:
    """Yield a target for each combination of `count` cards of `rank`, including the cards that cover them."""
    bits = [bit for bit, card in enumerate(cards) if card >= 0 and rank_of(card) == rank]
    for combination in combinations(bits, count):
        yield (
            present_mask
            & reduce(
                or_, (1 << bit | (BLOCKER_MASKS[bit] if bit < PYRAMID_SIZE else 0) for bit in combination), 0
            ),
            0,
        )


@jit_internal
def count_removals(deal: Record, state: int) -> int:
    """Return the number of pairs and kings removed between `deal.start` and `state`."""
    removed_mask = deal.start & ~state & CARDS_MASK
    return count_bits(removed_mask) + count_bits(removed_mask & deal.king_mask) >> 1


@jit_internal
def is_target_met(deal: Record, targets: Array, state: int) -> bool:
    """Return whether `state` meets any of `targets`."""
    for target in range(len(targets)):
        if (
            not state & targets[target, REQUIRED_CARDS]
            and count_removals(deal, state) >= targets[target, MIN_REMOVALS]
        ):
            return True
    return False


@jit_internal
def generate_goal_steps(
    deal: Record, scratch: Record, state: int, max_turns: int, forced_mask: int, count: int
) -> int:
    """Append steps like `generate_steps`, but only the removal of a playable king in `forced_mask`, if any.

    The apex is never forced, because removing it can end play.
    """
    if is_cleared(deal, state):
        return count
    kings = get_playable_mask(deal, state) & deal.king_mask & forced_mask & ~_APEX_MASK
    if kings and deal.pruning & KINGS:
        scratch.successors[count], scratch.turn_counts[count] = remove_cards(state, kings & -kings), 0
        return count + 1
    return generate_steps(deal, state, max_turns, scratch.successors, scratch.turn_counts, count)
