"""Exhaustive best-first search, which can prove a position unwinnable.

Every visited position is stored as an exact key. The priority order affects only how soon a win is found.
`docs/spider.md` argues that the pruning rules are sound.
"""

from typing import NamedTuple

import numpy as np

from solver.core.jit.bits import find_highest_bit, mix_bits, to_int64
from solver.core.jit.decorators import jit_internal, kernel
from solver.core.jit.records import Array, Record, allocate_aligned, copy_record
from solver.core.search_control import NODES, STOP
from solver.games.spider.engine.board import BOARD, FLOOR
from solver.games.spider.engine.move_generation import generate_moves
from solver.games.spider.engine.moves import (
    DEAL,
    MAX_MOVES,
    NULL_MOVE,
    ONE_EMPTY_COLUMN,
    apply_move,
    can_deal,
    has_too_few_cards_to_deal,
    is_won,
)
from solver.games.spider.engine.piles import PILES, read_piles
from solver.games.spider.proof.packing import PACKER, pack_board, unpack_board
from solver.games.spider.proof.pooled_game import (
    MAY_WIN,
    UNDECIDED,
    PooledGame,
    create_pooled_game,
    solve_pooled_game,
)
from solver.games.spider.proof.transposition_table import (
    FULL,
    LOW_32_BITS,
    MIN_WORD_COUNT,
    clear_entries,
    create_table,
    insert_key,
    limit_growth,
    matches_key,
)

# Pruning flags, combined with OR.
COLUMN_ORDER = 1  # with an empty stock, columns are interchangeable
TOO_FEW_CARDS = 2  # no row can be dealt on a tableau with fewer cards than columns
POOLED = 4  # with an empty stock, a loss in the pooled game is a loss
POOLED_WITH_STOCK = 8  # the same with one row left to deal
ALL_PRUNING = COLUMN_ORDER | TOO_FEW_CARDS | POOLED | POOLED_WITH_STOCK

WON, UNWINNABLE, OVER_BUDGET, OUT_OF_MEMORY, STOPPED = range(5)

# Entry header. Word 0: the parent, and the next entry of equal priority. Word 1: the pooled game's budget.
_BUDGET_OFFSET, _HEADER_WORDS = 1, 2
_INITIAL_POOLED_BUDGET = 200
_RETRY_PRIORITY_OFFSET = 6  # added to the priority of an entry whose pooled check ran out of budget
_PRIORITY_COUNT = 2048
_QUEUE = np.dtype(
    [
        ("is_started", "i8"),
        ("first", "i8"),
        ("heads", "i8", _PRIORITY_COUNT),
        ("signature_counts", "i4", 2**14),
    ]
)


class SearchState(NamedTuple):
    """The buffers of one search, which also hold all that is needed to resume it."""

    table: Array
    boards: Array  # the position being expanded, and a child
    moves: Array
    packers: Array
    piles: Array
    queues: Array
    pooled_game: PooledGame
    word_count: int  # the limit for `table` and `pooled_game.table` together


def create_search_state(decks: Array, memory: int) -> SearchState:
    """Allocate a search's state. `memory`, in bytes, is shared by its table and the pooled game's."""
    buffers = (
        allocate_aligned(2, BOARD),
        np.zeros(MAX_MOVES, np.int64),
        allocate_aligned(1, PACKER),
        allocate_aligned(1, PILES),
        allocate_aligned(1, _QUEUE),
    )
    table_memory = memory * 7 // 8  # Either table leaves some memory for the other.
    pooled_game, word_count = create_pooled_game(decks, table_memory), max(memory // 8, 2 * MIN_WORD_COUNT)
    return SearchState(create_table(table_memory), *buffers, pooled_game, word_count)


@kernel
def run_search(
    decks: Array, starts: Array, pruning: int, budget: int, state: SearchState, control: Array
) -> tuple[int, int, Array]:
    """Return the verdict, the number of expanded nodes (including the pooled game's), and a line.

    `pruning` combines the pruning flags. Only after OVER_BUDGET may a call with the same `state` resume.
    After WON the line is the solution. After OVER_BUDGET it leads to the parent of the next position in the
    queue, which is left in `state.boards[0]`.
    """
    deck, start, board, child = decks[0], starts[0], state.boards[0], state.boards[1]
    table, packer, queue, line = state.table, state.packers[0], state.queues[0], np.empty(0, np.int32)
    entry = node_count = move_count = 0
    if not queue.is_started:
        clear_entries(table)
        clear_entries(state.pooled_game.table)
        copy_record(board, start)
        queue.is_started, state.moves[0], move_count = True, NULL_MOVE, 1  # the root is added by a null move
    while True:
        limit_growth(table, state.pooled_game.table, state.word_count)
        for index in range(move_count):
            copy_record(child, board)
            apply_move(deck, child, state.moves[index])
            if pruning & TOO_FEW_CARDS and has_too_few_cards_to_deal(deck, child):
                continue
            child_entry = insert_key(
                table, packer.words, _pack_board(deck, child, pruning, packer), _HEADER_WORDS
            )
            if child_entry == FULL:
                return OUT_OF_MEMORY, node_count, line
            if child_entry > 0:
                rule = POOLED if child.stock_index == deck.card_count else POOLED_WITH_STOCK
                needs_pooled_check = pruning & rule != 0 and (not entry or _is_irreversible(board, child))
                table[child_entry] = entry << 32
                table[child_entry + _BUDGET_OFFSET] = _INITIAL_POOLED_BUDGET * needs_pooled_check
                _enqueue_entry(table, queue, child_entry, _compute_priority(deck, child, queue))
                if is_won(deck, child):
                    line = np.empty(_get_depth(table, child_entry), np.int32)
                    _reconstruct_moves(deck, start, pruning, state, child_entry, line)
                    return WON, node_count, line
        while queue.first < _PRIORITY_COUNT and not queue.heads[queue.first]:
            queue.first += 1
        if queue.first == _PRIORITY_COUNT:
            return UNWINNABLE, node_count, line
        entry = queue.heads[queue.first]
        if node_count >= budget or control[STOP]:
            parent = table[entry] >> 32
            line = np.empty(_get_depth(table, parent) if parent else 0, np.int32)
            _reconstruct_moves(deck, start, pruning, state, parent, line)
            return (STOPPED if control[STOP] else OVER_BUDGET), node_count, line
        queue.heads[queue.first] = table[entry] & LOW_32_BITS
        unpack_board(deck, start, table[entry + _HEADER_WORDS :], board, packer)
        verdict, pooled_nodes, pooled_budget = MAY_WIN, 0, table[entry + _BUDGET_OFFSET]
        if pooled_budget:
            limit_growth(state.pooled_game.table, table, state.word_count)
            verdict, pooled_nodes = solve_pooled_game(
                deck, board, state.pooled_game, min(budget - node_count - 1, pooled_budget), control
            )
        if verdict == UNDECIDED:  # retry later with more budget; resolved positions stay cached
            table[entry + _BUDGET_OFFSET] = 4 * pooled_budget
            _enqueue_entry(table, queue, entry, queue.first + _RETRY_PRIORITY_OFFSET)
        move_count = _list_moves(deck, board, pruning, state) if verdict == MAY_WIN else 0
        node_count += pooled_nodes + 1
        control[NODES] += pooled_nodes + 1


@jit_internal
def _compute_priority(deck: Record, board: Record, queue: Record) -> int:
    """Return the queue priority of `board`; lower is sooner. Each stock card counts as a misfit."""
    misfit_count = run_count = deck.card_count - board.stock_index
    signature = to_int64(board.stock_index)
    for column in range(deck.column_count):
        misfit_count += board.misfit_counts[column]
        signature = signature * 31 + board.misfit_counts[column] & LOW_32_BITS
        card = board.top[column]
        while card < FLOOR:
            run_count += deck.value[board.under[card]] != deck.value[card] + 1
            card = board.under[card]
    # Penalize each doubling of the positions with equal misfit counts, or they would dominate the queue.
    slot = mix_bits(signature) & (len(queue.signature_counts) - 1)
    queue.signature_counts[slot] += 1
    disorder = run_count + deck.column_count - board.empty_column_count
    if (
        0 < misfit_count == deck.card_count - board.stock_index
    ):  # only a deal can help, so prefer no empty columns
        disorder = misfit_count + 2 * deck.column_count + 4 * board.empty_column_count
    return 3 * misfit_count + 2 * disorder + 3 * find_highest_bit(queue.signature_counts[slot])


@jit_internal
def _enqueue_entry(table: Array, queue: Record, entry: int, priority: int) -> None:
    """Push `entry` onto the linked list for `priority`, which is clamped to `_PRIORITY_COUNT - 1`."""
    priority = min(priority, _PRIORITY_COUNT - 1)
    queue.first = min(queue.first, priority)
    table[entry], queue.heads[priority] = table[entry] & ~LOW_32_BITS | queue.heads[priority], entry


@jit_internal
def _is_irreversible(board: Record, child: Record) -> bool:
    """Return whether a row was dealt or a misfit was lifted. Every other move is reversible."""
    has_changed = board.stock_index != child.stock_index
    for column in range(len(board.misfit_counts)):
        has_changed |= board.misfit_counts[column] != child.misfit_counts[column]
    return has_changed


@jit_internal
def _pack_board(deck: Record, board: Record, pruning: int, packer: Record) -> int:
    """Pack `board` into a key, with sorted columns if `pruning` allows it and the stock is empty."""
    return pack_board(
        deck, board, pruning & COLUMN_ORDER != 0 and board.stock_index == deck.card_count, packer
    )


@jit_internal
def _list_moves(deck: Record, board: Record, pruning: int, state: SearchState) -> int:
    """Write the moves of `board`, including a legal deal, to `state.moves`, and return their count."""
    read_piles(deck, board, state.piles[0])
    flags = ONE_EMPTY_COLUMN if pruning & COLUMN_ORDER and board.stock_index == deck.card_count else 0
    count = generate_moves(deck, board, state.piles[0], flags, state.moves)
    state.moves[count] = DEAL
    return count + can_deal(deck, board)


@jit_internal
def _get_depth(table: Array, entry: int) -> int:
    """Return the number of moves from the root to `entry`, by following its parent links."""
    depth = 0
    while table[entry] >> 32:
        entry, depth = table[entry] >> 32, depth + 1
    return depth


@jit_internal
def _reconstruct_moves(
    deck: Record, start: Record, pruning: int, state: SearchState, entry: int, line: Array
) -> None:
    """Fill `line` with the moves from `start` to `entry`.

    Keys may have sorted columns, so this replays from `start` and finds the move that gives each next key.
    """
    board, child, packer = state.boards[0], state.boards[1], state.packers[0]
    for ply in range(len(line) - 1, -1, -1):
        line[ply], entry = entry, state.table[entry] >> 32
    copy_record(board, start)
    for ply in range(len(line)):
        entry = line[ply]
        for index in range(_list_moves(deck, board, pruning, state)):
            line[ply] = state.moves[index]
            copy_record(child, board)
            apply_move(deck, child, line[ply])
            if matches_key(
                state.table, entry + _HEADER_WORDS, packer.words, _pack_board(deck, child, pruning, packer)
            ):
                break
        copy_record(board, child)
