"""The `expert` player's choice of leaf. Close candidates are compared on sampled reveals."""

from typing import NamedTuple

import numpy as np

from solver.core.jit.bits import mix_bits
from solver.core.jit.decorators import jit_internal, kernel
from solver.core.jit.records import Array, Record, allocate_aligned, copy_record
from solver.games.spider.beam.frontier import add_candidate, build_nodes
from solver.games.spider.beam.scoring import evaluate_board
from solver.games.spider.engine.board import BOARD, DECK
from solver.games.spider.engine.moves import has_unseen_top
from solver.games.spider.players.card_reveal import CARD_SAMPLE, sample_reveal
from solver.games.spider.players.evaluate import (
    MIN_MOVE_COST,
    NOT_A_LEAF,
    WIN_LOG_ODDS,
    Evaluator,
    create_evaluator,
    refine_leaves,
    scale_beam_width,
    score_leaf,
    search_best_leaf,
    search_through_known_rows,
    to_probability,
)
from solver.games.spider.players.line_search import FREE_PLAY, Planner, create_planner, init_search
from solver.games.spider.players.line_simplification import attach_card
from solver.games.spider.players.move_deferral import evaluate_with_deferred_moves

CHOOSE_LEAF, REFINE_LINE, EVALUATE_LEAF = range(3)  # The commands of `run_command`.
MAX_CANDIDATES = 4
_CANDIDATE_MARGIN = 0.03  # The maximum deficit in win probability, relative to the best leaf.
_PROBE_WIDTH, _SAMPLE_WIDTH, _ROUND_COUNT = 4, 8, 4
_COST_PER_LOG_ODDS, _MAX_MOVE_COST = 400, 14  # In the heuristic's cost units.
_DOUBTFUL_LOG_ODDS = (-3.0, 2.5)
_LARGE_SEARCH_NODES_PER_WIDTH = 38  # A search that ends sooner rarely misses a better leaf.
_MIN_BUFFER_WIDTH = 1400  # A search through known rows needs many times the nodes of a search to one reveal.


class ExpertLimits(NamedTuple):
    """The search parameters for one effort level."""

    width: int
    endgame_width: int  # For a second search after the last row, if the game is doubtful.
    resignation_width: int  # For a second search, if the probe found no leaf.
    candidate_count: int  # The maximum number of leaves compared by sampling.
    sample_count: int  # Sampled reveals per candidate.
    decided_log_odds: float = 3.5  # Beyond this magnitude, sampling gains too little for its cost.
    samples_rows: bool = False  # Whether deals are compared too, and not only flips.


class ExpertState(NamedTuple):
    """The expert's preallocated buffers."""

    planner: Planner
    sample_planner: Planner
    evaluator: Evaluator
    decks: Array  # With `boards`, the scratch position for a sampled reveal.
    boards: Array
    samples: Array
    candidates: Array  # The compared leaves, best first.
    probabilities: Array


def create_expert_state(net: Array, limits: ExpertLimits) -> ExpertState:
    sample_buffers = allocate_aligned(1, DECK), allocate_aligned(1, BOARD), allocate_aligned(1, CARD_SAMPLE)
    candidate_buffers = np.zeros(MAX_CANDIDATES, np.int64), np.zeros(MAX_CANDIDATES)
    return ExpertState(
        create_planner(max(3 * limits.width, limits.endgame_width, _MIN_BUFFER_WIDTH), capacity_factor=2),
        create_planner(1),
        create_evaluator(net),
        *sample_buffers,
        *candidate_buffers,
    )


@kernel
def run_command(
    command: int,
    decks: Array,
    boards: Array,
    expert: ExpertState,
    limits: ExpertLimits,
    seed: int,
    line: Array,
) -> tuple[int, int]:
    """Search from `boards[0]`. Return the best node (-1 if none), and the node count before any deal.

    `expert.planner.values` receives the nodes' log-odds. Only `REFINE_LINE` reads `line`, which must hold no
    deal. The commands share one kernel, since each kernel compiles its own copy of the beam and the net.
    """
    deck, board, planner, evaluator = decks[0], boards[0], expert.planner, expert.evaluator
    evaluator.tiebreak[0].seed, evaluator.heuristic[FREE_PLAY].move = seed, MIN_MOVE_COST
    if command == CHOOSE_LEAF:
        return _choose_leaf(deck, board, expert, limits, seed)
    if command == REFINE_LINE:
        return _refine_line(deck, board, expert, line, limits.width)
    planner.values[0] = evaluate_with_deferred_moves(deck, board, planner, evaluator)
    return 0, 1


@jit_internal
def _choose_leaf(
    deck: Record, board: Record, expert: ExpertState, limits: ExpertLimits, seed: int
) -> tuple[int, int]:
    """Return the leaf that the expert plays to (-1 if none), and the node count before any deal."""
    planner, evaluator = expert.planner, expert.evaluator
    # A narrow probe search estimates the win probability, which determines the beam width.
    best, node_count = search_best_leaf(deck, board, planner, evaluator, _PROBE_WIDTH, 1)
    if best < 0 and planner.counters[0].is_pruned:
        width = limits.resignation_width
        best, node_count = search_best_leaf(deck, board, planner, evaluator, width, 2)
    elif best < 0 or planner.values[best] >= WIN_LOG_ODDS:
        return best, node_count
    else:
        width = scale_beam_width(deck, board, limits.width, planner.values[best])
        extra_cost = int(_COST_PER_LOG_ODDS * evaluator.tiebreak[0].move_penalty)
        evaluator.heuristic[FREE_PLAY].move = min(MIN_MOVE_COST + extra_cost, _MAX_MOVE_COST)
        best, node_count = search_best_leaf(deck, board, planner, evaluator, width, _ROUND_COUNT)
        is_endgame = board.stock_index == deck.card_count and limits.endgame_width > width
        if is_endgame and _needs_wider_search(planner, best, node_count, width):
            width = limits.endgame_width
            best, node_count = search_best_leaf(deck, board, planner, evaluator, width, _ROUND_COUNT)
        if best < 0:  # A wide beam can miss a leaf that a narrow one found.
            evaluator.heuristic[FREE_PLAY].move = MIN_MOVE_COST
            return search_best_leaf(deck, board, planner, evaluator, _PROBE_WIDTH, 1)
    if best < 0:
        return best, node_count
    deeper_leaf = search_through_known_rows(deck, planner, evaluator, best, node_count, width, _ROUND_COUNT)
    if deeper_leaf == best and limits.sample_count and abs(planner.values[best]) < limits.decided_log_odds:
        count = _select_candidates(deck, expert, best, node_count, limits)
        if count > 1:
            _rank_by_sampling(deck, expert, count, limits, mix_bits(seed ^ planner.beam.steps[best].score))
            return expert.candidates[0], node_count
    return deeper_leaf, node_count


@jit_internal
def _refine_line(
    deck: Record, board: Record, expert: ExpertState, line: Array, width: int
) -> tuple[int, int]:
    """Search near the first reveal or the win of `line`. Return the best leaf and the node count."""
    planner, evaluator, beam = expert.planner, expert.evaluator, expert.planner.beam
    init_search(deck, board, planner, evaluator.heuristic, width)
    leaf = 0
    while leaf < len(line) and not has_unseen_top(deck, beam.boards[leaf]):
        add_candidate(beam, leaf, attach_card(beam.boards[leaf], line[leaf]), beam.children, 0)
        beam.children[0].length, beam.selected[0] = leaf + 1, 0
        leaf = build_nodes(deck, beam, beam.children, 1, leaf + 1) - 1
    evaluate_board(deck, beam.boards[leaf], beam.costs[0], beam.steps[leaf])
    return refine_leaves(deck, planner, evaluator, 0, leaf, leaf + 1, width, _ROUND_COUNT)


@jit_internal
def _needs_wider_search(planner: Planner, best: int, node_count: int, width: int) -> bool:
    """Return whether the search of `width` that found leaf `best` was large, and left the game doubtful."""
    if best < 0:
        return planner.counters[0].is_pruned
    is_large = planner.counters[0].is_pruned and node_count > _LARGE_SEARCH_NODES_PER_WIDTH * width
    return is_large and _DOUBTFUL_LOG_ODDS[0] < planner.values[best] < _DOUBTFUL_LOG_ODDS[1]


@jit_internal
def _select_candidates(
    deck: Record, expert: ExpertState, best: int, node_count: int, limits: ExpertLimits
) -> int:
    """Fill `expert.candidates`, and return their count.

    The candidates are the best leaves with distinct signatures within `_CANDIDATE_MARGIN` of leaf `best`.
    """
    values, steps, boards = expert.planner.values, expert.planner.beam.steps, expert.planner.beam.boards
    expert.candidates[0], expert.probabilities[0] = best, to_probability(values[best])
    count = 1
    if not (limits.samples_rows or has_unseen_top(deck, boards[best])):
        return count
    while count < limits.candidate_count and values[best] < WIN_LOG_ODDS:
        candidate = -1
        for leaf in range(node_count):
            if values[leaf] != NOT_A_LEAF and (
                candidate < 0
                or score_leaf(expert.planner, expert.evaluator, leaf)
                > score_leaf(expert.planner, expert.evaluator, candidate)
            ):
                is_new = limits.samples_rows or has_unseen_top(deck, boards[leaf])
                for index in range(count):
                    is_new &= steps[expert.candidates[index]].signature != steps[leaf].signature
                candidate = leaf if is_new else candidate
        if candidate < 0 or to_probability(values[candidate]) < expert.probabilities[0] - _CANDIDATE_MARGIN:
            break
        expert.candidates[count], expert.probabilities[count] = candidate, to_probability(values[candidate])
        count += 1
    return count


@jit_internal
def _rank_by_sampling(deck: Record, expert: ExpertState, count: int, limits: ExpertLimits, seed: int) -> None:
    """Re-estimate the first `count` candidates by searching after sampled reveals, and sort them."""
    for index in range(count):
        probability_sum = 0.0
        for sample_index in range(limits.sample_count):
            probability_sum += _evaluate_sampled_reveal(
                deck, expert, expert.candidates[index], limits, seed, sample_index
            )
        # The net's estimate is a prior with the weight of 4 samples.
        candidate, probability = (
            expert.candidates[index],
            (probability_sum + 4 * expert.probabilities[index]) / (limits.sample_count + 4),
        )
        while index and expert.probabilities[index - 1] < probability:
            expert.candidates[index], expert.probabilities[index] = (
                expert.candidates[index - 1],
                expert.probabilities[index - 1],
            )
            index -= 1
        expert.candidates[index], expert.probabilities[index] = candidate, probability


@jit_internal
def _evaluate_sampled_reveal(
    known_deck: Record, expert: ExpertState, leaf: int, limits: ExpertLimits, seed: int, sample_index: int
) -> float:
    """Return the win probability of `leaf` after one sampled reveal and a shallow search.

    Every candidate gets the same cards for a given `sample_index`, which cancels the sampling noise.
    """
    deck, board = expert.decks[0], expert.boards[0]
    copy_record(deck, known_deck)
    copy_record(board, expert.planner.beam.boards[leaf])
    sample_reveal(deck, board, expert.samples[0], seed, sample_index, limits.sample_count)
    width = scale_beam_width(deck, board, _SAMPLE_WIDTH, 0.0)
    best, _ = search_best_leaf(deck, board, expert.sample_planner, expert.evaluator, width, 2)
    return to_probability(expert.sample_planner.values[best]) if best >= 0 else 0.0
