"""The expert's objectives: the game's goal, and fallbacks for when it is unreachable.

An *objective* is a target array, or None for clearing. It has a third column, the required cards as a set
of card numbers, because each sample assigns the unseen cards to different bits.
"""

from collections.abc import Iterator

import numpy as np

from solver.core.cards import rank_of
from solver.core.jit.decorators import jit_internal
from solver.core.jit.records import Array, Record
from solver.games.pyramid.engine.move_generation import is_cleared
from solver.games.pyramid.engine.state import END_BIT, PYRAMID_MASK
from solver.games.pyramid.engine.targets import MIN_REMOVALS, REQUIRED_CARDS, build_targets, is_target_met
from solver.games.pyramid.rules.goals import Goal
from solver.games.pyramid.rules.position import ROW_COUNT, Position
from solver.games.pyramid.search.dfs import search_depth_first
from solver.games.pyramid.search.exact import solve_state
from solver.games.pyramid.search.relaxed import is_relaxed_clearable, is_relaxed_reachable

_CARD_SET = 2


def build_objective(deal: Record, position: Position, goal: Goal | None) -> Array | None:
    """Return the objective that wins the game. `deal` must have been loaded from `position`."""
    return _convert_targets(deal, build_targets(deal, position, goal)) if goal else None


def iter_fallback_objectives(deal: Record, position: Position, goal: Goal | None) -> Iterator[Array | None]:
    """Return the objectives to try, best first, once `goal` is unreachable."""
    return (
        _iter_score_fallbacks(deal)
        if goal is None or goal.rank is None
        else _iter_card_fallbacks(deal, position, goal)
    )


def _iter_score_fallbacks(deal: Record) -> Iterator[Array | None]:
    """Yield clearing, then ever fewer rows, then any one removal. Rows score far more than removals."""
    yield None
    for row in range(ROW_COUNT):
        if rows_mask := int(deal["start"]) & PYRAMID_MASK & -1 << row * (row + 1) // 2:
            yield _convert_targets(deal, np.array([[rows_mask, 0]]))
    yield _convert_targets(deal, np.array([[0, 1]]))


def _iter_card_fallbacks(deal: Record, position: Position, goal: Goal) -> Iterator[Array | None]:
    """Yield descending card counts, each first with clearing, which advances a challenge's board."""
    remaining_count = sum(card >= 0 and rank_of(card) == goal.rank for card in deal["cards"].tolist())
    for amount in range(min(goal.amount - 1, position.collected + remaining_count), position.collected, -1):
        targets = build_targets(deal, position, goal._replace(amount=amount))
        yield _convert_targets(deal, targets | [deal["start"] & deal["clear_mask"], 0])
        yield _convert_targets(deal, targets)
    yield None


def _convert_targets(deal: Record, targets: Array) -> Array | None:
    """Return `targets` as an objective, or None if they equal clearing, which has faster searches."""
    clear_mask, cards = int(deal["start"] & deal["clear_mask"]), deal["cards"].tolist()
    if (
        len(targets) == 1
        and targets[0, REQUIRED_CARDS] == clear_mask
        and 2 * targets[0, MIN_REMOVALS] <= clear_mask.bit_count()
    ):
        return None
    card_sets = [
        sum(1 << cards[bit] for bit in range(END_BIT) if mask >> bit & 1)
        for mask in targets[:, REQUIRED_CARDS].tolist()
    ]
    return np.column_stack([targets, np.array(card_sets, np.int64)])


@jit_internal
def remap_objective(sample: Record, objective: Array | None) -> None:
    """Rewrite the required masks of `objective` to the bits at which `sample` has those cards."""
    if objective is not None:
        for target in range(len(objective)):
            required_mask = 0
            for bit in range(END_BIT):
                required_mask |= (objective[target, _CARD_SET] >> (sample.cards[bit] & 63) & 1) << bit
            objective[target, REQUIRED_CARDS] = required_mask


@jit_internal
def is_objective_met(deal: Record, objective: Array | None, state: int) -> bool:
    """Return whether `state` meets a target of `objective`, or is cleared if `objective` is None."""
    return is_cleared(deal, state) if objective is None else is_target_met(deal, objective, state)


@jit_internal
def is_objective_feasible(deal: Record, objective: Array | None, scratch: Record, state: int) -> bool:
    """Return False only if `objective` is provably unreachable from `state`."""
    if objective is None:
        return is_relaxed_clearable(deal, scratch, state)
    return (
        is_target_met(deal, objective, state)
        if is_cleared(deal, state)
        else is_relaxed_reachable(deal, objective, scratch, state)
    )


@jit_internal
def solve_objective(
    deal: Record, objective: Array | None, scratch: Record, arena: Array, control: Array, state: int
) -> int:
    """Search for `objective` from `state`, and return the status. A win sets `scratch.removals`."""
    if objective is None:
        return solve_state(deal, scratch, arena, control, state)
    return search_depth_first(deal, objective, scratch, arena, control, state)
