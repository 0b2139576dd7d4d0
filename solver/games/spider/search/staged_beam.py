"""One beam search with every card known, in stages separated by the deals.

Each deal is preceded by two phases. The *free* phase rewards empty columns. The *closing* phase starts from
its best nodes and prepares the tableau for the next row. Phase `2 * d` is the free phase with `d` deals left,
and phase `2 * d - 1` follows it.

A very wide beam *tapers*: it stores one phase at a time, and narrows as that fills its buffers. Width matters
in the first plies, where a hard deal is decided, and not in the long sequence that follows.
"""

from typing import NamedTuple

import numpy as np

from solver.core.jit.bits import to_int64
from solver.core.jit.decorators import jit_internal, kernel
from solver.core.jit.records import Array, Record, copy_record
from solver.core.search_control import NODES, STOP
from solver.games.spider.beam.buffers import TAPER_DIVISOR, BeamBuffers
from solver.games.spider.beam.frontier import (
    NO_SCORE,
    add_candidate,
    build_nodes,
    clear_table,
    compact_nodes,
    expand_nodes,
    init_root,
    load_piles,
    rescore_nodes,
    select_best,
    trace_line,
)
from solver.games.spider.beam.scoring import init_costs, init_hash_keys
from solver.games.spider.engine.board import MAX_CARDS
from solver.games.spider.engine.moves import (
    DEAL,
    LEAN,
    NULL_MOVE,
    ONE_EMPTY_COLUMN,
    SAME_SUIT_SPLITS,
    apply_move,
    can_deal,
    count_remaining_deals,
    has_too_few_cards_to_deal,
    is_won,
)
from solver.games.spider.engine.piles import PILES, read_piles
from solver.games.spider.search.adaptive_width import (
    CHECKPOINT,
    compute_adaptive_width,
    count_misfits,
    select_checkpoint,
    should_abort,
)
from solver.games.spider.search.hidden_card_costs import ORIGINS, add_hidden_card_costs, record_origins
from solver.games.spider.search.lookahead import count_available_lifts
from solver.games.spider.search.penalties import add_penalties, penalize_misfits
from solver.games.spider.search.scarcity_costs import SCARCITY, add_scarcity_costs

_MAX_PLIES_TO_FIRST_DEAL = 40
_MAX_LINE_LENGTH = 4000
_PHASE_COUNT = 11  # of a fresh deal


class BeamPlan(NamedTuple):
    """The parameters of one beam."""

    weights: Array  # by phase
    width: int
    flags: int
    salt: int = 0  # seeds the hash keys and the cost noise; 0 disables noise and penalties
    merge_duplicates: bool = True
    is_tapering: bool = False


class Phase(NamedTuple):
    """The parameters of one phase of a beam."""

    weights: Record
    width: int
    flags: int
    is_tapering: bool
    is_closing: bool
    mask: int
    budget: int
    piles: Record  # scratch space for the lookahead


class Workspace(NamedTuple):
    """Output and scratch arrays shared by consecutive beams on one deal."""

    line: Array  # the solution
    penalties: Array  # by card; see penalties.py
    checkpoints: Array  # by phase; see adaptive_width.py
    origins: Array
    scarcities: Array
    piles: Array


def create_workspace() -> Workspace:
    return Workspace(
        np.empty(_MAX_LINE_LENGTH, np.int32),
        np.zeros(MAX_CARDS, np.int16),
        np.zeros(_PHASE_COUNT, CHECKPOINT),
        np.empty(1, ORIGINS),
        np.empty(1, SCARCITY),
        np.zeros(1, PILES),
    )


@kernel
def run_beam(
    decks: Array,
    starts: Array,
    plan: BeamPlan,
    budget: int,
    beam: BeamBuffers,
    control: Array,
    workspace: Workspace,
) -> tuple[int, int, int]:
    """Run the beam `plan` from `starts[0]` for at most `budget` nodes.

    Return the length of the solution in `workspace.line` (-1 if none), the number of expanded nodes, and the
    misfit count of the best position reached.
    """
    weights, width, flags, salt, merge_duplicates, is_tapering = plan
    deck, start, costs = decks[0], starts[0], beam.costs[0]
    record_origins(deck, start, workspace.origins[0])
    init_hash_keys(deck, costs, salt, merge_duplicates, False)
    init_root(beam, start)
    first_phase, first, end, node_count, best_node = 2 * count_remaining_deals(deck, start), 0, 1, 0, 0
    resume_phase = select_checkpoint(workspace.checkpoints, weights)
    if resume_phase >= 0:
        checkpoint = workspace.checkpoints[resume_phase]
        first_phase, first, end = resume_phase, to_int64(checkpoint.first), to_int64(checkpoint.end)
    for phase_index in range(first_phase, -1, -1):
        # A user's position may have more deals left than a fresh deal.
        phase_weights = weights[
            phase_index if phase_index < len(weights) else len(weights) - 1 - phase_index % 2
        ]
        init_costs(deck, beam.boards[first].stock_index, phase_weights, costs)
        add_hidden_card_costs(
            deck, start, beam.boards[first].stock_index, workspace.origins[0], phase_weights, costs
        )
        add_scarcity_costs(deck, beam.boards[first], workspace.scarcities[0], phase_weights, costs)
        add_penalties(deck, workspace.penalties, salt, phase_weights, costs)
        is_closing = phase_index % 2 == 1
        phase_flags = flags | ONE_EMPTY_COLUMN if phase_index == 0 else flags
        phase_flags &= ~(SAME_SUIT_SPLITS | ONE_EMPTY_COLUMN | LEAN) if is_closing else -1
        mask = clear_table(beam, width)
        phase = Phase(
            phase_weights,
            width,
            phase_flags,
            is_tapering,
            is_closing,
            mask,
            budget - node_count,
            workspace.piles[0],
        )
        end, best_node, phase_nodes = _search_phase(deck, beam, phase, first, end, control)
        node_count += phase_nodes
        if is_won(deck, beam.boards[best_node]):
            return trace_line(deck, beam, best_node, workspace.line), node_count, 0
        misfit_count = count_misfits(deck, beam.boards[best_node])
        if phase_index == 0 or (not is_closing and should_abort(misfit_count, phase_weights)):
            break
        first, end = end, _seed_next_phase(deck, beam, phase, first, end, best_node)
        if first == end or node_count >= budget or control[STOP]:
            break
        if not is_closing and phase_index <= _PHASE_COUNT:
            checkpoint = workspace.checkpoints[phase_index - 1]
            checkpoint.first, checkpoint.end, checkpoint.misfit_count = first, end, misfit_count
        if is_tapering:
            first, end = compact_nodes(beam, first, end)
    return -1, node_count, penalize_misfits(deck, beam.boards[best_node], workspace.penalties)


@jit_internal
def _search_phase(
    deck: Record, beam: BeamBuffers, phase: Phase, first: int, end: int, control: Array
) -> tuple[int, int, int]:
    """Search from nodes `first` to `end`; return the new end, the best node and the expanded node count."""
    weights, width, flags, is_tapering, is_closing, mask, budget, _ = phase
    rescore_nodes(deck, beam, first, end, mask, 0)
    best_score, best_node, stall_plies, node_count = NO_SCORE, first, 0, 0
    while first < end:
        stall_plies += 1
        if weights.available_lift:
            _add_lookahead_scores(deck, beam, phase, first, end, node_count == 0)
        for node in range(first, end):
            board = beam.boards[node]
            if is_won(deck, board):
                return end, node, node_count
            if beam.steps[node].score < best_score and (can_deal(deck, board) or not is_closing):
                best_score, best_node, stall_plies = beam.steps[node].score, node, 0
        max_stall_plies = (
            weights.max_stall_eighths // 8 if best_score < NO_SCORE else _MAX_PLIES_TO_FIRST_DEAL
        )
        if stall_plies >= max_stall_plies or node_count == budget or control[STOP]:
            break
        count = min(end - first, budget - node_count)
        node_count += count
        control[NODES] += count
        child_count = expand_nodes(deck, beam, first, first + count, flags)
        if is_tapering:  # reserve nodes for the start of the next phase
            width = (len(beam.steps) - end - phase.width) // TAPER_DIVISOR
        ply_width = compute_adaptive_width(
            deck, beam.boards[best_node], width * weights.width // 32, weights, is_closing
        )
        selected_count = select_best(
            beam, beam.children, child_count, ply_width, weights.similarity_cost, mask, 0
        )
        first, end = end, build_nodes(deck, beam, beam.children, selected_count, end)
    return end, best_node, node_count


@jit_internal
def _add_lookahead_scores(
    deck: Record, beam: BeamBuffers, phase: Phase, first: int, end: int, is_start: bool
) -> None:
    """Replace the lookahead term that nodes `first` to `end` inherited in their scores by their own."""
    dealt_board = beam.boards[len(beam.steps)]
    for node in range(first, end):
        board, step = beam.boards[node], beam.steps[node]
        inherited_lifts = 0 if is_start else to_int64(board.lookahead_lifts)
        if phase.is_closing:
            copy_record(dealt_board, board)
            apply_move(deck, dealt_board, DEAL)
            read_piles(deck, dealt_board, phase.piles)
        else:
            load_piles(deck, beam, node, phase.piles)
        board.lookahead_lifts = count_available_lifts(
            deck, dealt_board if phase.is_closing else board, phase.piles
        )
        step.score += phase.weights.available_lift * (board.lookahead_lifts - inherited_lifts)


@jit_internal
def _seed_next_phase(
    deck: Record, beam: BeamBuffers, phase: Phase, first: int, end: int, best_node: int
) -> int:
    """Append the best of nodes `first` to `end` as the next phase's initial nodes; return the new end."""
    weights, width, _, _, is_closing, mask, _, _ = phase
    count = 0
    for node in range(end - 1, first - 1, -1):  # later nodes first: they are better, and the buffer may fill
        board = beam.boards[node]
        if can_deal(deck, board) if is_closing else not has_too_few_cards_to_deal(deck, board):
            count = add_candidate(beam, node, DEAL if is_closing else NULL_MOVE, beam.children, count)
    pool_width = compute_adaptive_width(
        deck, beam.boards[best_node], width * weights.pool_width // 32, weights, is_closing
    )
    selected_count = select_best(
        beam, beam.children, count, pool_width, weights.pool_similarity_cost, mask, 1 << 32
    )
    return build_nodes(deck, beam, beam.children, selected_count, end)
