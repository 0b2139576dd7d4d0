"""The depth-first search for a win, under any rules."""

from solver.core.jit.decorators import jit_internal
from solver.core.jit.records import Array, Record
from solver.games.pyramid.engine.deal import DOMINANCE
from solver.games.pyramid.engine.move_generation import (
    UNREACHABLE,
    count_turns_between,
    generate_steps,
    is_cleared,
    is_draw_allowed,
    remove_pyramid_kings,
)
from solver.games.pyramid.engine.state import CARDS_MASK, CURSOR_MASK
from solver.games.pyramid.engine.targets import generate_goal_steps, is_target_met
from solver.games.pyramid.engine.transposition_table import clear_table, find_slot, insert_entry
from solver.games.pyramid.engine.workspace import OUT_OF_MEMORY, UNWINNABLE, WON, count_node
from solver.games.pyramid.search.relaxed import is_relaxed_clearable, is_relaxed_reachable


@jit_internal
def search_depth_first(
    deal: Record, targets: Array | None, scratch: Record, table: Array, control: Array, state: int
) -> int:
    """Search from `state`, and return the status. A win sets `scratch.removals`."""
    clear_table(table)
    scratch.successors[0], scratch.next_step[0], scratch.step_end[0] = state, 0, 1
    depth = 0
    while depth >= 0:
        # 1. Take the next step at this depth, or backtrack.
        step = scratch.next_step[depth]
        if step == scratch.step_end[depth]:
            depth -= 1
            continue
        scratch.next_step[depth] += 1
        state = scratch.path[depth] = (
            remove_pyramid_kings(deal, scratch.successors[step])
            if targets is None
            else scratch.successors[step]
        )
        if is_cleared(deal, state) if targets is None else is_target_met(deal, targets, state):
            for index in range(depth):
                scratch.removals[index] = (
                    scratch.path[index] ^ scratch.successors[scratch.next_step[index + 1] - 1]
                ) & CARDS_MASK
            scratch.removal_count = depth
            return WON

        # 2. Prune the state if its relaxation is lost.
        if not (
            is_relaxed_clearable(deal, scratch, state)
            if targets is None
            else is_relaxed_reachable(deal, targets, scratch, state)
        ):
            continue

        # 3. Probe the table: these cards may have been searched from another point in the talon's cycle.
        slot = find_slot(table, state, _get_key_mask(deal, state))
        max_turns = UNREACHABLE
        if table[slot]:
            if count_turns_between(deal, table[slot], state) != UNREACHABLE:
                continue
            max_turns = count_turns_between(deal, state, table[slot])
            table[slot] = state
        elif not insert_entry(table, slot, state):
            return OUT_OF_MEMORY

        # 4. Expand the state.
        stop_status = count_node(scratch, control)
        if stop_status:
            return stop_status
        first_step = scratch.step_end[depth]
        depth += 1
        scratch.next_step[depth] = first_step
        if targets is None:
            scratch.step_end[depth] = generate_steps(
                deal, state, max_turns, scratch.successors, scratch.turn_counts, first_step
            )
        else:
            scratch.step_end[depth] = generate_goal_steps(
                deal, scratch, state, max_turns, CARDS_MASK, first_step
            )
    return UNWINNABLE


@jit_internal
def _get_key_mask(deal: Record, state: int) -> int:
    """Return the bits on which two states must agree for the earlier to dominate the later."""
    if not deal.pruning & DOMINANCE:
        return -1
    return CARDS_MASK if is_draw_allowed(deal, state) else CARDS_MASK | CURSOR_MASK
