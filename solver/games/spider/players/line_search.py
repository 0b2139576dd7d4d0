"""The players' beam search for lines to the next reveal, which is a flipped card or a deal.

A leaf is a node that ends such a line. A leaf with an unknown top card is a flip; any other is won or
precedes a deal. The heuristic has three weight records: for free play, for filling the empty columns before a
deal, and for selecting the leaves to evaluate. Node ranges `first`, `last` are half-open.
"""

from typing import NamedTuple

import numpy as np

from solver.core.jit.bits import to_int64
from solver.core.jit.decorators import jit_internal, kernel
from solver.core.jit.records import Array, Record, allocate_aligned, copy_record
from solver.games.spider.beam.buffers import BeamBuffers, create_beam_buffers
from solver.games.spider.beam.frontier import (
    NO_SCORE,
    add_candidate,
    build_nodes,
    clear_table,
    expand_nodes,
    get_slot,
    init_root,
    rescore_nodes,
    select_best,
    trace_line,
)
from solver.games.spider.beam.scoring import STEP, init_costs, init_hash_keys
from solver.games.spider.engine.board import FACE_DOWN, FLOOR, RANK_MASK, RELAXED, UNSEEN, WHEN_STUCK
from solver.games.spider.engine.moves import (
    DEAL,
    NULL_MOVE,
    ONE_EMPTY_COLUMN,
    SAME_SUIT_SPLITS,
    SHIFTS,
    apply_move,
    can_deal,
    card_of,
    count_unseen_tops,
    has_too_few_cards_to_deal,
    has_unseen_top,
    is_won,
    source_of,
    target_of,
)

FREE_PLAY, FILLING, LEAF_SELECTION = range(3)
FALLBACK_WIDTH = 256

_LEAF_SALT, _POOL_SALT, _FILLING_SALT = 0x5A5A << 32, 0x3C3C << 32, 0x6969 << 32
_MAX_STALL_PLIES = 24

_COUNTERS = np.dtype(
    [
        ("flip_count", "i8"),
        ("deal_count", "i8"),
        ("table_mask", "i8"),
        ("expanded_count", "i8"),
        ("winning_node", "i8"),
        ("is_pruned", "?"),  # Whether a ply has filled the beam since `init_search`.
    ]
)


class Planner(NamedTuple):
    """The buffers of one search."""

    beam: BeamBuffers
    flip_steps: Array  # Candidate moves that flip a card.
    deal_steps: Array  # Candidate moves after which a deal is legal.
    counters: Array
    values: Array  # By node: the net's log-odds.


def create_planner(width: int, capacity_factor: int = 1) -> Planner:
    """Allocate a planner for beams up to `width`.

    `capacity_factor` scales the leaf lists, which drop new leaves once they are full.
    """
    beam = create_beam_buffers(max(width, FALLBACK_WIDTH))
    capacity = capacity_factor * len(beam.selected)
    beam = beam._replace(next_in_bucket=allocate_aligned(capacity, np.uint32))
    values = np.zeros(len(beam.steps), np.float32)
    return Planner(
        beam,
        allocate_aligned(capacity, STEP),
        allocate_aligned(capacity, STEP),
        allocate_aligned(1, _COUNTERS),
        values,
    )


@jit_internal
def init_search(deck: Record, board: Record, planner: Planner, heuristic: Array, width: int) -> None:
    """Reset `planner`, with `board` as node 0."""
    init_hash_keys(deck, planner.beam.costs[0], 0, False, True)
    init_costs(deck, board.stock_index, heuristic[FREE_PLAY], planner.beam.costs[0])
    init_root(planner.beam, board)
    planner.counters[0].table_mask = clear_table(planner.beam, 2 * width)
    planner.counters[0].flip_count = planner.counters[0].deal_count = 0
    planner.counters[0].is_pruned = False


@jit_internal
def find_leaves(
    deck: Record, planner: Planner, heuristic: Array, first: int, last: int, width: int, flags: int
) -> tuple[int, int]:
    """Search from nodes `range(first, last)`, and return the node range of the new leaves.

    If the search finds a win, the range holds only that node. `flags` are the move generation flags.
    """
    beam, counters, selection_weights = planner.beam, planner.counters[0], heuristic[LEAF_SELECTION]
    counters.flip_count = counters.deal_count = 0
    counters.winning_node = -1
    stock_index = beam.boards[first].stock_index
    last = run_beam(deck, planner, heuristic, FREE_PLAY, first, last, width, flags | ONE_EMPTY_COLUMN)
    if (
        counters.winning_node < 0
        and not counters.flip_count
        and stock_index < deck.card_count
        and _has_empty_column(beam, first, last)
    ):
        count = 0
        for node in range(first, last):
            count = add_candidate(beam, node, NULL_MOVE, beam.children, count)
        filling_weights = heuristic[FILLING]
        pool_width = max(1, width * filling_weights.pool_width // 32)
        count = select_best(
            beam,
            beam.children,
            count,
            pool_width,
            filling_weights.pool_similarity_cost,
            counters.table_mask,
            _POOL_SALT,
        )
        first, last = last, build_nodes(deck, beam, beam.children, count, last)
        init_costs(deck, stock_index, filling_weights, beam.costs[0])
        counters.deal_count = 0  # These were scored with other costs; the best will be found again.
        symmetry_flag = 0 if is_next_row_known(deck, stock_index) else ONE_EMPTY_COLUMN
        last = run_beam(
            deck, planner, heuristic, FILLING, first, last, width, flags & ~SAME_SUIT_SPLITS | symmetry_flag
        )
        init_costs(deck, stock_index, heuristic[FREE_PLAY], beam.costs[0])
    if counters.winning_node >= 0:
        return counters.winning_node, counters.winning_node + 1

    # A deal is rarely best while a flip is available, so deals then get a separate quota.
    max_flips = max(1, width * selection_weights.pool_width // 32)
    max_deals = max_flips if counters.flip_count == 0 else max(1, width * selection_weights.width // 32)
    count = select_best(
        beam,
        planner.flip_steps,
        counters.flip_count,
        max_flips,
        selection_weights.similarity_cost,
        counters.table_mask,
        _LEAF_SALT,
    )
    flips_stop = build_nodes(deck, beam, planner.flip_steps, count, last)
    count = select_best(
        beam,
        planner.deal_steps,
        counters.deal_count,
        max_deals,
        selection_weights.pool_similarity_cost,
        counters.table_mask,
        _LEAF_SALT,
    )
    return last, build_nodes(deck, beam, planner.deal_steps, count, flips_stop)


@jit_internal
def is_next_row_known(deck: Record, stock_index: int) -> bool:
    """Return whether a stock row starts at card `stock_index` and all its cards are known."""
    is_known = stock_index < deck.card_count
    for card in range(stock_index, min(stock_index + deck.column_count, deck.card_count)):
        is_known &= deck.value[card] != UNSEEN
    return is_known


@jit_internal
def _has_empty_column(beam: BeamBuffers, first: int, last: int) -> bool:
    """Return whether any board of `beam` with an index in `range(first, last)` has an empty column."""
    for node in range(first, last):
        if beam.boards[node].empty_column_count:
            return True
    return False


@jit_internal
def run_beam(
    deck: Record,
    planner: Planner,
    heuristic: Array,
    phase: int,
    first: int,
    last: int,
    width: int,
    flags: int,
) -> int:
    """Run a beam search from nodes `range(first, last)`, collect its leaves, and return the node count."""
    beam, counters, weights = planner.beam, planner.counters[0], heuristic[phase]
    salt = _FILLING_SALT * phase
    rescore_nodes(deck, beam, first, last, counters.table_mask, salt)
    for node in range(first, last):
        if can_deal(deck, beam.boards[node]):
            counters.deal_count = add_candidate(
                beam, node, NULL_MOVE, planner.deal_steps, counters.deal_count
            )
    best_score, stall_plies = NO_SCORE, 0
    while first < last:
        stall_plies += 1
        for node in range(first, last):
            if is_won(deck, beam.boards[node]):
                counters.winning_node = node
                return last
            if beam.steps[node].score < best_score:
                best_score, stall_plies = beam.steps[node].score, 0
        if stall_plies >= (
            weights.max_stall_eighths // 8 if counters.flip_count + counters.deal_count else _MAX_STALL_PLIES
        ):
            break
        counters.expanded_count += last - first
        count = _collect_leaves(
            deck, planner, heuristic[LEAF_SELECTION], expand_nodes(deck, beam, first, last, flags), salt
        )
        beam_width = max(1, width * weights.width // 32)
        count = select_best(
            beam, beam.children, count, beam_width, weights.similarity_cost, counters.table_mask, salt
        )
        counters.is_pruned |= count == beam_width
        first, last = last, build_nodes(deck, beam, beam.children, count, last)
    return last


@jit_internal
def _collect_leaves(deck: Record, planner: Planner, selection_weights: Record, count: int, salt: int) -> int:
    """Copy the leaves among the first `count` children to the flip and deal lists.

    Compact the children to those that are unvisited and flip no card, and return their count.
    """
    beam, counters = planner.beam, planner.counters[0]
    scratch = beam.boards[len(beam.steps)]
    retained_count = 0
    for index in range(count):
        child = beam.children[index]
        board, move = beam.boards[child.parent], child.move
        below = board.under[card_of(move)]
        exposed_value = deck.value[below & (FACE_DOWN - 1)]
        may_finish_run = (
            deck.value[board.top[source_of(move)]] & RANK_MASK == 0 or exposed_value & RANK_MASK == 0
        )
        if may_finish_run or deck.dealing == WHEN_STUCK:
            copy_record(scratch, board)
            apply_move(deck, scratch, move)
            if has_too_few_cards_to_deal(deck, scratch):
                continue
            is_flip = count_unseen_tops(deck, scratch) > count_unseen_tops(deck, board)
            empty_count, is_deal_legal = to_int64(scratch.empty_column_count), can_deal(deck, scratch)
        else:
            is_flip = exposed_value == UNSEEN
            empty_count = board.empty_column_count + (below == FLOOR) - (board.top[target_of(move)] == FLOOR)
            is_deal_legal = board.stock_index < deck.card_count and (
                empty_count == 0 or deck.dealing == RELAXED
            )
        if is_flip:
            if counters.flip_count < len(planner.flip_steps):
                child.score += selection_weights.first_empty_column * min(empty_count, 1)
                child.score += selection_weights.extra_empty_column * max(empty_count - 1, 0)
                copy_record(planner.flip_steps[counters.flip_count], child)
                counters.flip_count += 1
            continue
        if is_deal_legal and counters.deal_count < len(planner.deal_steps):
            copy_record(planner.deal_steps[counters.deal_count], child)
            counters.deal_count += 1
        if beam.seen_hashes[get_slot(child.hash ^ salt, counters.table_mask)] != child.hash ^ salt:
            copy_record(beam.children[retained_count], child)
            retained_count += 1
    return retained_count


@jit_internal
def find_root_leaves(
    deck: Record, board: Record, planner: Planner, heuristic: Array, width: int, flags: int
) -> tuple[int, int]:
    """Return the node range of the leaves from `board`. If it is empty, retry wider with all splits."""
    init_search(deck, board, planner, heuristic, width)
    first, last = find_leaves(deck, planner, heuristic, 0, 1, width, flags)
    if first == last and (width < FALLBACK_WIDTH or flags & SAME_SUIT_SPLITS):
        width = max(width, FALLBACK_WIDTH)
        init_search(deck, board, planner, heuristic, width)
        first, last = find_leaves(deck, planner, heuristic, 0, 1, width, flags & ~SAME_SUIT_SPLITS)
    return first, last


@jit_internal
def reconstruct_line(deck: Record, planner: Planner, leaf: int, line: Array) -> int:
    """Write the legal moves to `leaf` into `line`, and return their count, or 0 if they do not fit.

    If a card flips in the middle of a shift, the line ends there.
    """
    beam = planner.beam
    length = trace_line(deck, beam, leaf, line[:-1])
    if length < 0:
        return 0
    board = beam.boards[len(beam.steps)]
    copy_record(board, beam.boards[0])
    for index in range(length):
        apply_move(deck, board, line[index])
        if has_unseen_top(deck, board):
            return index + 1
    if is_won(deck, board):
        return length
    line[length] = DEAL
    return length + 1


@kernel
def list_leaves(
    decks: Array, boards: Array, planner: Planner, heuristic: Array, width: int
) -> tuple[int, int]:
    """Search from `boards[0]`, and return the node range of the leaves."""
    return find_root_leaves(decks[0], boards[0], planner, heuristic, width, SHIFTS | SAME_SUIT_SPLITS)


@kernel
def write_leaf_line(decks: Array, planner: Planner, leaf: int, line: Array) -> int:
    """Call `reconstruct_line` from Python."""
    return reconstruct_line(decks[0], planner, leaf, line)
