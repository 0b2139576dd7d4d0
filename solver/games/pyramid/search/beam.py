"""Beam search, which also finds shortest solutions.

Each layer adds one removal, and keeps its best states. A beam that was never truncated is exhaustive: it
proves a loss, or that no shorter solution exists.
"""

import numpy as np

from solver.core.jit.bits import GOLDEN_GAMMA, count_bits, shift_right, wrapping_multiply
from solver.core.jit.decorators import jit_internal, kernel
from solver.core.jit.records import Array, Record
from solver.games.pyramid.engine.deal import DOMINANCE, LOWER_BOUND
from solver.games.pyramid.engine.move_generation import (
    MAX_STEPS,
    UNREACHABLE,
    count_turns_between,
    generate_steps,
    is_cleared,
    is_draw_allowed,
    remove_pyramid_kings,
)
from solver.games.pyramid.engine.move_reconstruction import record_win
from solver.games.pyramid.engine.state import CARDS_MASK, CURSOR_MASK, PYRAMID_MASK
from solver.games.pyramid.engine.targets import (
    MIN_REMOVALS,
    REQUIRED_CARDS,
    count_removals,
    generate_goal_steps,
    is_target_met,
)
from solver.games.pyramid.engine.transposition_table import clear_table
from solver.games.pyramid.engine.workspace import OUT_OF_MEMORY, UNWINNABLE, WON, Buffers, count_node
from solver.games.pyramid.search.exact import get_skipped_kings
from solver.games.pyramid.search.relaxed import is_relaxed_clearable, is_relaxed_reachable

INCOMPLETE = -1  # the status of a search that truncated a layer

# A node is a state and `parent index << 16 | move count`. Skipped kings are not counted.
_STATE, _PARENT_AND_COST = 0, 1
_COST_MASK = 2**16 - 1
_PRIORITY_COUNT = 1024


@kernel
def run_beam_search(
    buffers: Buffers, targets: Array | None, budget: int, width: int, length_bound: int
) -> tuple[int, int, int]:
    """Search for the shortest win of fewer than `length_bound` moves, with `width` states per layer.

    Return (status, move count, node count); the move count is 0 without a win. The status is WON if the win
    is proved shortest, UNWINNABLE if none exists, INCOMPLETE if a layer was truncated, or the limit hit.
    """
    deals, scratches, arena, control = buffers
    deal, scratch = deals[0], scratches[0]
    scratch.node_count, scratch.budget, scratch.move_count = 0, budget, 0
    clear_table(scratch.relaxed_table)
    skipped_kings_mask = get_skipped_kings(deal) & PYRAMID_MASK if targets is None else 0
    length_bound -= count_bits(skipped_kings_mask)
    capacity = len(arena) // 4
    nodes, slots = arena[: 2 * capacity].reshape(capacity, 2), arena[2 * capacity :]
    histogram = np.zeros(_PRIORITY_COUNT, np.int64)

    nodes[0, _STATE], nodes[0, _PARENT_AND_COST] = (
        remove_pyramid_kings(deal, deal.start) if skipped_kings_mask else deal.start,
        0,
    )
    layer_start, layer_end, best_index, is_complete = 0, 1, -1, True
    while layer_start < layer_end:
        end = layer_end
        for index in range(layer_start, layer_end):
            state, cost = nodes[index, _STATE], nodes[index, _PARENT_AND_COST] & _COST_MASK
            if is_cleared(deal, state) if targets is None else is_target_met(deal, targets, state):
                if cost < length_bound:
                    best_index, length_bound = index, cost
                continue
            stop_status = count_node(scratch, control)
            if stop_status:
                return stop_status, 0, scratch.node_count
            if end + MAX_STEPS > capacity:
                return OUT_OF_MEMORY, 0, scratch.node_count
            end = _expand_node(deal, targets, scratch, nodes, index, end, length_bound)
        end = _drop_dominated(deal, nodes, slots, layer_end, end)
        if end - layer_end > width:
            end, is_complete = _truncate_layer(deal, targets, nodes, histogram, layer_end, end, width), False
        layer_start, layer_end = layer_end, end

    if best_index >= 0:
        _trace_removals(scratch, nodes, best_index, skipped_kings_mask)
        record_win(deal, scratch, deal.start, skipped_kings_mask)
    status = INCOMPLETE if not is_complete else WON if best_index >= 0 else UNWINNABLE
    return status, scratch.move_count, scratch.node_count


@jit_internal
def _compute_lower_bound(deal: Record, targets: Array | None, state: int) -> int:
    """Return a lower bound on the removals from `state` to a win, excluding skipped kings."""
    if targets is None:
        return _count_min_removals(deal, state & deal.clear_mask & ~(deal.king_mask & PYRAMID_MASK))
    removal_count, lower_bound = count_removals(deal, state), UNREACHABLE
    for target in range(len(targets)):
        card_bound = _count_min_removals(deal, state & targets[target, REQUIRED_CARDS])
        lower_bound = min(lower_bound, max(card_bound, targets[target, MIN_REMOVALS] - removal_count))
    return lower_bound


@jit_internal
def _count_min_removals(deal: Record, cards: int) -> int:
    """Return the minimum removals for the mask `cards`: each takes a king, or one low and one high card."""
    removal_count = count_bits(cards & deal.king_mask)
    for value in range(1, 7):
        removal_count += max(
            count_bits(cards & deal.value_masks[value]), count_bits(cards & deal.value_masks[13 - value])
        )
    return removal_count


@jit_internal
def _expand_node(
    deal: Record,
    targets: Array | None,
    scratch: Record,
    nodes: Array,
    parent: int,
    end: int,
    length_bound: int,
) -> int:
    """Append the unpruned children of node `parent` at index `end`, and return the new end."""
    state, parent_cost = nodes[parent, _STATE], nodes[parent, _PARENT_AND_COST] & _COST_MASK
    is_bounded = deal.pruning & LOWER_BOUND != 0
    max_turns = length_bound - 1 - parent_cost - is_bounded * _compute_lower_bound(deal, targets, state)
    if targets is None:
        step_count = generate_steps(deal, state, max_turns, scratch.successors, scratch.turn_counts, 0)
    else:
        common_mask = CARDS_MASK  # removing a king that some target lacks may waste a move
        for target in range(len(targets)):
            common_mask &= targets[target, REQUIRED_CARDS]
        step_count = generate_goal_steps(deal, scratch, state, max_turns, common_mask, 0)
    for step in range(step_count):
        child = (
            remove_pyramid_kings(deal, scratch.successors[step])
            if targets is None
            else scratch.successors[step]
        )
        cost = parent_cost + scratch.turn_counts[step] + 1
        if cost + is_bounded * _compute_lower_bound(deal, targets, child) >= length_bound:
            continue
        if (
            is_relaxed_clearable(deal, scratch, child)
            if targets is None
            else is_relaxed_reachable(deal, targets, scratch, child)
        ):
            nodes[end, _STATE], nodes[end, _PARENT_AND_COST] = child, parent << 16 | cost
            end += 1
    return end


@jit_internal
def _dominates(deal: Record, nodes: Array, index: int, other_index: int) -> bool:
    """Return whether turns alone lead from node `index` to `other_index` at no greater total cost."""
    state, other_state = nodes[index, _STATE], nodes[other_index, _STATE]
    cost_margin = (nodes[other_index, _PARENT_AND_COST] & _COST_MASK) - (
        nodes[index, _PARENT_AND_COST] & _COST_MASK
    )
    if not deal.pruning & DOMINANCE:
        return state == other_state and cost_margin >= 0
    if not (state ^ other_state) & CURSOR_MASK:
        return state <= other_state and cost_margin >= 0
    return count_turns_between(deal, state, other_state) <= cost_margin and is_draw_allowed(deal, state)


@jit_internal
def _drop_dominated(deal: Record, nodes: Array, slots: Array, start: int, end: int) -> int:
    """Remove the dominated nodes in `start:end`, and return the new end. `slots` is hash table space."""
    size = 2 * (end - start)
    for slot in range(size):
        slots[slot] = 0
    for index in range(start, end):
        state = nodes[index, _STATE]
        slot = shift_right(wrapping_multiply(state & CARDS_MASK, GOLDEN_GAMMA), 33) * size >> 31
        while slots[slot]:
            other_index = slots[slot]
            if (
                nodes[other_index, _PARENT_AND_COST] >= 0
                and not (nodes[other_index, _STATE] ^ state) & CARDS_MASK
            ):
                if _dominates(deal, nodes, other_index, index):
                    nodes[index, _PARENT_AND_COST] = -1
                    break
                if _dominates(deal, nodes, index, other_index):
                    nodes[other_index, _PARENT_AND_COST] = -1
            slot = slot + 1 if slot + 1 < size else 0
        else:
            slots[slot] = index
    return _compact_layer(nodes, start, end)


@jit_internal
def _compute_priority(deal: Record, targets: Array | None, nodes: Array, index: int) -> int:
    """Return the node's cost plus three times its lower bound. Lower is better."""
    cost = nodes[index, _PARENT_AND_COST] & _COST_MASK
    return min(cost + 3 * _compute_lower_bound(deal, targets, nodes[index, _STATE]), _PRIORITY_COUNT - 1)


@jit_internal
def _truncate_layer(
    deal: Record, targets: Array | None, nodes: Array, histogram: Array, start: int, end: int, width: int
) -> int:
    """Keep the `width` best nodes in `start:end`, and return the new end. `histogram` must be zeroed."""
    for index in range(start, end):
        histogram[_compute_priority(deal, targets, nodes, index)] += 1
    for priority in range(_PRIORITY_COUNT):
        histogram[priority] = min(histogram[priority], width)
        width -= histogram[priority]
    for index in range(start, end):
        priority = _compute_priority(deal, targets, nodes, index)
        if histogram[priority]:
            histogram[priority] -= 1
        else:
            nodes[index, _PARENT_AND_COST] = -1
    return _compact_layer(nodes, start, end)


@jit_internal
def _compact_layer(nodes: Array, start: int, end: int) -> int:
    """Remove the nodes in `start:end` that are marked with -1, and return the new end."""
    write_index = start
    for index in range(start, end):
        nodes[write_index, _STATE], nodes[write_index, _PARENT_AND_COST] = (
            nodes[index, _STATE],
            nodes[index, _PARENT_AND_COST],
        )
        write_index += nodes[index, _PARENT_AND_COST] >= 0
    return write_index


@jit_internal
def _trace_removals(scratch: Record, nodes: Array, best_index: int, skipped_kings_mask: int) -> None:
    """Write the removals from the root to node `best_index` to `scratch.removals`."""
    count, index = 0, best_index
    while index:
        count, index = count + 1, nodes[index, _PARENT_AND_COST] >> 16
    scratch.removal_count, index = count, best_index
    while index:
        count, parent = count - 1, nodes[index, _PARENT_AND_COST] >> 16
        cards = (nodes[parent, _STATE] ^ nodes[index, _STATE]) & CARDS_MASK
        scratch.removals[count] = cards & ~skipped_kings_mask
        index = parent
