"""Generation of *lines*: the move sequences from a state to the next reveal or the end of play."""

from solver.core.jit.decorators import jit_internal, kernel
from solver.core.jit.records import Array, Record
from solver.games.pyramid.engine.move_generation import generate_moves, get_playable_mask, is_cleared
from solver.games.pyramid.engine.move_reconstruction import record_move
from solver.games.pyramid.engine.state import remove_cards
from solver.games.pyramid.engine.transposition_table import clear_table, find_slot, insert_entry
from solver.games.pyramid.engine.workspace import MAX_LINE_STATES
from solver.games.pyramid.players.objectives import is_objective_met

STATE_MASK = 2**63 - 1
_APEX_MASK = 1


@jit_internal
def generate_lines(
    deal: Record, objective: Array | None, scratch: Record, table: Array, state: int, unseen_mask: int
) -> int:
    """Write each line's final index in `scratch.line_states` to `scratch.line_ends`; return the count.

    Playable kings are forced, except the apex under an `objective`, where it could end play early.
    Turns are expanded first, so a reveal is found even if `MAX_LINE_STATES` is exceeded.
    """
    clear_table(table)
    scratch.line_states[0], scratch.line_stack[0] = state, 0
    state_count, stack_size, line_count = 1, 1, 0
    while stack_size:
        stack_size -= 1
        index = scratch.line_stack[stack_size]
        state = scratch.line_states[index]
        playable = get_playable_mask(deal, state)
        if playable & unseen_mask or is_cleared(deal, state) or is_objective_met(deal, objective, state):
            scratch.line_ends[line_count] = index
            line_count += 1
            continue
        kings = playable & deal.king_mask & (-1 if objective is None else ~_APEX_MASK)
        scratch.successors[0] = remove_cards(state, kings & -kings)
        for move in range(1 if kings else generate_moves(deal, scratch, state)):
            slot = find_slot(table, scratch.successors[move], STATE_MASK)
            if not table[slot] and state_count < MAX_LINE_STATES:
                insert_entry(table, slot, scratch.successors[move])
                scratch.line_states[state_count], scratch.line_parents[state_count] = (
                    scratch.successors[move],
                    index,
                )
                scratch.line_stack[stack_size] = state_count
                state_count += 1
                stack_size += 1
    scratch.node_count += state_count
    return line_count


@jit_internal
def record_line(deal: Record, scratch: Record, index: int) -> None:
    """Append the moves from the root to `scratch.line_states[index]` to `scratch.moves`."""
    length = 0
    while index:
        scratch.line_stack[length] = index
        length += 1
        index = scratch.line_parents[index]
    for step in range(length - 1, -1, -1):
        child = scratch.line_stack[step]
        record_move(
            deal, scratch, scratch.line_states[scratch.line_parents[child]], scratch.line_states[child]
        )


@kernel
def generate_start_lines(
    deals: Array, objective: Array | None, scratches: Array, arena: Array, unseen_mask: int
) -> int:
    """Run `generate_lines` from the root of `deals[0]`, and return the line count."""
    return generate_lines(deals[0], objective, scratches[0], arena, deals[0].start, unseen_mask)


@kernel
def write_line_moves(deals: Array, scratches: Array, line: int) -> int:
    """Write the moves of the generated line with index `line`, and return their count."""
    scratch = scratches[0]
    scratch.move_count = 0
    record_line(deals[0], scratch, scratch.line_ends[line])
    return scratch.move_count
