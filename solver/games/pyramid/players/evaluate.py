"""The expert's line scoring: a static evaluation, then determinized searches of the best lines."""

from solver.core.jit.bits import count_bits, find_lowest_bit, mix_bits, shift_right
from solver.core.jit.decorators import jit_internal
from solver.core.jit.records import Array, Record, copy_record
from solver.games.pyramid.engine.deal import build_value_masks
from solver.games.pyramid.engine.move_generation import generate_steps, remove_pyramid_kings
from solver.games.pyramid.engine.state import PYRAMID_MASK, RECYCLE_UNIT, TALON_MASK
from solver.games.pyramid.engine.transposition_table import find_slot
from solver.games.pyramid.engine.workspace import WON
from solver.games.pyramid.players.objectives import (
    is_objective_feasible,
    is_objective_met,
    remap_objective,
    solve_objective,
)
from solver.games.pyramid.players.reveals import STATE_MASK, generate_lines

# Static scores range from 1 to _WIN_SCORE, so one more winning sample outweighs them.
LOST_SCORE, DEFERRABLE_SCORE = -1, 0
_WIN_SCORE = 512
_SHORTLIST_BONUS = 1 << 32

ENDGAME_BUDGET = 2_000_000  # nodes, for a search that is expected to finish

# Limits per unit of effort
SAMPLES_PER_EFFORT = 32  # per decision
_NODES_PER_EFFORT = 5000  # per decision; no new sample starts after this
_SEARCH_NODES_PER_EFFORT = 150  # nodes per line and sample; a timeout counts as a loss


@jit_internal
def mask_unseen_order(deal: Record, sample: Record, objective: Array | None, unseen_mask: int) -> None:
    """Copy `deal` to `sample` with the cards of `unseen_mask` sorted, which erases their order."""
    copy_record(sample, deal)
    cards, remaining_mask = 0, unseen_mask
    while remaining_mask:
        cards |= 1 << deal.cards[find_lowest_bit(remaining_mask)]
        remaining_mask &= remaining_mask - 1
    while unseen_mask:
        sample.cards[find_lowest_bit(unseen_mask)] = find_lowest_bit(cards)
        unseen_mask &= unseen_mask - 1
        cards &= cards - 1
    build_value_masks(sample)
    remap_objective(sample, objective)


@jit_internal
def score_lines(
    sample: Record, objective: Array | None, scratch: Record, arena: Array, state: int, unseen_mask: int
) -> int:
    """Generate the lines from `state`, write static scores to `scratch.line_scores`; return the count."""
    line_count = generate_lines(sample, objective, scratch, arena, state, unseen_mask)
    for line in range(line_count):
        end_state = scratch.line_states[scratch.line_ends[line]]
        # A remaining talon card is an obstacle in the last pass, and a spare partner before it.
        talon_score = count_bits(end_state & TALON_MASK & ~sample.king_mask) * (
            -8 if end_state // RECYCLE_UNIT == sample.max_recycles else 1
        )
        static_score = _WIN_SCORE // 2 - 2 * count_bits(end_state & PYRAMID_MASK) + talon_score
        scratch.line_scores[line] = (
            static_score if is_objective_feasible(sample, objective, scratch, end_state) else LOST_SCORE
        )

    # Set the sign bit of each entry that only adds a removal which can wait until after the reveal.
    for line in range(line_count):
        end_state = scratch.line_states[scratch.line_ends[line]]
        for step in range(generate_steps(sample, end_state, 0, scratch.successors, scratch.turn_counts, 0)):
            slot = find_slot(arena, remove_pyramid_kings(sample, scratch.successors[step]), STATE_MASK)
            if arena[slot] and not (end_state ^ scratch.successors[step]) & unseen_mask:
                arena[slot] |= ~STATE_MASK
    for line in range(line_count):
        end_state = scratch.line_states[scratch.line_ends[line]]
        # The static score would penalize the remaining cards.
        if objective is not None and is_objective_met(sample, objective, end_state):
            scratch.line_scores[line] = _WIN_SCORE
        elif arena[find_slot(arena, end_state, STATE_MASK)] < 0:
            scratch.line_scores[line] = min(scratch.line_scores[line], DEFERRABLE_SCORE)
    return line_count


@jit_internal
def select_best_line(scratch: Record, line_count: int, lower_bound: int, upper_bound: int) -> int:
    """Return the index of the line with the highest score strictly between the bounds, or -1."""
    best = -1
    for line in range(line_count):
        if lower_bound < scratch.line_scores[line] < upper_bound:
            best, lower_bound = line, scratch.line_scores[line]
    return best


@jit_internal
def build_shortlist(scratch: Record, line_count: int, lower_bound: int, max_count: int) -> int:
    """Write up to `max_count` best lines above `lower_bound` to `scratch.line_stack`; return their count.

    Each gets `_SHORTLIST_BONUS`, so that it outranks every other line.
    """
    for shortlist_size in range(max_count):
        line = select_best_line(scratch, line_count, lower_bound, _SHORTLIST_BONUS)
        if line < 0:
            return shortlist_size
        scratch.line_scores[line] += _SHORTLIST_BONUS
        scratch.line_stack[shortlist_size] = line
    return max_count


@jit_internal
def score_by_sampling(
    sample: Record,
    objective: Array | None,
    scratch: Record,
    arena: Array,
    control: Array,
    shortlist_size: int,
    unseen_mask: int,
    effort: int,
    max_samples: int,
    rng_state: int,
) -> None:
    """Add `_WIN_SCORE` to a shortlisted line for each shuffle of the unseen cards that it wins."""
    node_limit = scratch.node_count + effort * _NODES_PER_EFFORT
    for sample_index in range(max_samples if shortlist_size > 1 else 0):
        _shuffle_unseen(sample, scratch, unseen_mask, mix_bits(rng_state ^ sample_index))
        remap_objective(sample, objective)
        for index in range(shortlist_size):
            line = scratch.line_stack[index]
            end_state = scratch.line_states[scratch.line_ends[line]]
            is_polynomial = objective is None and end_state // RECYCLE_UNIT == sample.max_recycles
            scratch.budget = scratch.node_count + (
                ENDGAME_BUDGET if is_polynomial else effort * _SEARCH_NODES_PER_EFFORT
            )
            if solve_objective(sample, objective, scratch, arena, control, end_state) == WON:
                scratch.line_scores[line] += _WIN_SCORE
        if scratch.node_count >= node_limit:
            break


@jit_internal
def _shuffle_unseen(sample: Record, scratch: Record, unseen_mask: int, rng_state: int) -> None:
    """Apply a Fisher-Yates shuffle to the cards of `sample` at the bits of `unseen_mask`."""
    bits, count = scratch.path, 0
    while unseen_mask:
        bits[count] = find_lowest_bit(unseen_mask)
        unseen_mask &= unseen_mask - 1
        count += 1
        rng_state = mix_bits(rng_state)
        bit, other_bit = bits[count - 1], bits[shift_right(rng_state, 1) % count]
        sample.cards[bit], sample.cards[other_bit] = sample.cards[other_bit], sample.cards[bit]
    build_value_masks(sample)
