"""Exact solving: dispatch to the depth-first or the last-pass search."""

from solver.core.jit.decorators import jit_internal, kernel
from solver.core.jit.records import Array, Record
from solver.games.pyramid.engine.deal import KINGS, SHARED_WASTES
from solver.games.pyramid.engine.move_reconstruction import record_win
from solver.games.pyramid.engine.state import RECYCLE_UNIT, TALON_MASK, remove_cards
from solver.games.pyramid.engine.transposition_table import clear_table
from solver.games.pyramid.engine.workspace import UNWINNABLE, WON, Buffers
from solver.games.pyramid.search.dfs import search_depth_first
from solver.games.pyramid.search.last_pass import search_last_pass
from solver.games.pyramid.search.relaxed import is_relaxed_clearable


@jit_internal
def solve_state(deal: Record, scratch: Record, arena: Array, control: Array, state: int) -> int:
    """Search for a clearing from `state`, and return the status.

    A win sets `scratch.removals`, without the skipped kings.
    """
    state = remove_cards(state, state & TALON_MASK & get_skipped_kings(deal))
    if not is_relaxed_clearable(deal, scratch, state):
        return UNWINNABLE
    if state // RECYCLE_UNIT == deal.max_recycles and deal.pruning & SHARED_WASTES and deal.pruning & KINGS:
        return search_last_pass(deal, scratch, arena, control, state)
    return search_depth_first(deal, None, scratch, arena, control, state)


@jit_internal
def get_skipped_kings(deal: Record) -> int:
    """Return the mask of kings that the search omits and `record_win` reinserts."""
    return deal.king_mask if deal.pruning & KINGS else 0


@kernel
def solve_clearing(buffers: Buffers, budget: int) -> tuple[int, int, int]:
    """Search for a clearing of `deals[0]` within `budget` nodes; return (status, move count, node count)."""
    deals, scratches, arena, control = buffers
    deal, scratch = deals[0], scratches[0]
    scratch.node_count, scratch.budget, scratch.move_count = 0, budget, 0
    clear_table(scratch.relaxed_table)
    status = solve_state(deal, scratch, arena, control, deal.start)
    if status == WON:
        record_win(deal, scratch, deal.start, get_skipped_kings(deal))
    return status, scratch.move_count, scratch.node_count


@kernel
def solve_targets(buffers: Buffers, targets: Array, budget: int) -> tuple[int, int, int]:
    """Search for any of `targets` within `budget` nodes; return (status, move count, node count).

    Goals count kings and buried waste cards, so kings are not skipped and wastes are not merged.
    """
    deals, scratches, arena, control = buffers
    deal, scratch = deals[0], scratches[0]
    scratch.node_count, scratch.budget, scratch.move_count = 0, budget, 0
    clear_table(scratch.relaxed_table)
    status = search_depth_first(deal, targets, scratch, arena, control, deal.start)
    if status == WON:
        record_win(deal, scratch, deal.start, 0)
    return status, scratch.move_count, scratch.node_count
