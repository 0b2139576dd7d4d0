"""The expert's kernels: determinization between reveals, and exact search once every card is known."""

from solver.core.jit.bits import count_bits, mix_bits
from solver.core.jit.decorators import kernel
from solver.core.jit.records import Array
from solver.core.search_control import STOP
from solver.games.pyramid.engine.move_generation import generate_moves, get_playable_mask, is_cleared
from solver.games.pyramid.engine.move_reconstruction import record_win
from solver.games.pyramid.engine.state import END_BIT
from solver.games.pyramid.engine.transposition_table import clear_table
from solver.games.pyramid.engine.workspace import RESIGNED, STUCK, TIMEOUT, WON, Buffers
from solver.games.pyramid.players.evaluate import (
    DEFERRABLE_SCORE,
    ENDGAME_BUDGET,
    LOST_SCORE,
    SAMPLES_PER_EFFORT,
    build_shortlist,
    mask_unseen_order,
    score_by_sampling,
    score_lines,
    select_best_line,
)
from solver.games.pyramid.players.objectives import is_objective_met, solve_objective
from solver.games.pyramid.players.reveals import STATE_MASK, record_line

_PLAY_SHORTLIST_SIZE, _HINT_SHORTLIST_SIZE = 4, 10


def play_expert_game(
    buffers: Buffers, objective: Array | None, unseen_mask: int, effort: int, rng_state: int
) -> tuple[int, int, int]:
    """Play `deals[0]` for `objective`, and return (status, move count, node count). WON means it was met."""
    state = int(buffers[0]["start"][0])
    return play_expert_turns(buffers, objective, state, unseen_mask, effort, rng_state, 0, END_BIT)[:3]


@kernel
def play_expert_turns(
    buffers: Buffers,
    objective: Array | None,
    state: int,
    unseen_mask: int,
    effort: int,
    rng_state: int,
    turn_index: int,
    max_turns: int,
) -> tuple[int, int, int, int]:
    """Play up to `max_turns` lines from `state`, which follows `turn_index` lines of the game in `deals[0]`.

    Return (status, move count, node count, number of lines that the last turn left in `line_scores`).
    Every decision uses a copy of the deal without the order of the cards in `unseen_mask`.
    """
    deals, scratches, arena, control = buffers
    deal, sample, scratch = deals[0], deals[1], scratches[0]
    line_count, scratch.node_count, scratch.move_count = 0, 0, 0
    for _ in range(turn_index):
        rng_state = mix_bits(rng_state)
    clear_table(scratch.relaxed_table)
    while max_turns and not is_cleared(deal, state) and not is_objective_met(deal, objective, state):
        max_turns -= 1
        unseen_mask &= ~get_playable_mask(deal, state)
        mask_unseen_order(deal, sample, objective, unseen_mask)
        if count_bits(unseen_mask) <= 1:  # a single unseen card is determined
            scratch.budget = scratch.node_count + ENDGAME_BUDGET
            if solve_objective(sample, objective, scratch, arena, control, state) != WON:
                break
            record_win(deal, scratch, state, deal.king_mask if objective is None else 0)
            return WON, scratch.move_count, scratch.node_count, 0
        rng_state = mix_bits(rng_state)
        line_count = score_lines(sample, objective, scratch, arena, state, unseen_mask)
        shortlist_size = build_shortlist(scratch, line_count, DEFERRABLE_SCORE, _PLAY_SHORTLIST_SIZE)
        score_by_sampling(
            sample,
            objective,
            scratch,
            arena,
            control,
            shortlist_size,
            unseen_mask,
            effort,
            effort * SAMPLES_PER_EFFORT,
            rng_state,
        )
        line = select_best_line(scratch, line_count, DEFERRABLE_SCORE, STATE_MASK)
        if line < 0 or control[STOP]:
            break
        record_line(deal, scratch, scratch.line_ends[line])
        state = scratch.line_states[scratch.line_ends[line]]
    if control[STOP]:
        return TIMEOUT, 0, scratch.node_count, 0
    if is_objective_met(deal, objective, state):
        return WON, scratch.move_count, scratch.node_count, line_count
    status = RESIGNED if generate_moves(deal, scratch, state) else STUCK
    return status, scratch.move_count, scratch.node_count, line_count


@kernel
def score_start_lines(
    buffers: Buffers, objective: Array | None, unseen_mask: int, effort: int, max_samples: int, rng_state: int
) -> Array:
    """Return the expert's score for each line from the root, in the order of `generate_lines`.

    At most `max_samples` shuffles of the unseen cards are searched.
    """
    deals, scratches, arena, control = buffers
    deal, sample, scratch = deals[0], deals[1], scratches[0]
    scratch.node_count = 0
    clear_table(scratch.relaxed_table)
    mask_unseen_order(deal, sample, objective, unseen_mask)
    line_count = score_lines(sample, objective, scratch, arena, deal.start, unseen_mask)
    shortlist_size = build_shortlist(scratch, line_count, LOST_SCORE, _HINT_SHORTLIST_SIZE)
    score_by_sampling(
        sample,
        objective,
        scratch,
        arena,
        control,
        shortlist_size,
        unseen_mask,
        effort,
        max_samples,
        rng_state,
    )
    return scratch.line_scores[:line_count].copy()
