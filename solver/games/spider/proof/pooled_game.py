"""The pooled game: a relaxation that merges positions which differ only by reversible moves.

Every real move is either a move or a no-op here, so a position that is lost here is lost in the real game.
`docs/spider.md` has the argument.
"""

from typing import NamedTuple

import numpy as np

from solver.core.jit.bits import count_bits, to_int64
from solver.core.jit.decorators import jit_internal
from solver.core.jit.records import Array, Record, allocate_aligned, copy_record
from solver.core.search_control import STOP
from solver.games.spider.engine.board import RELAXED
from solver.games.spider.proof.pools import (
    COPY_MASK,
    COVERED,
    HAS_FIXED_CHILD,
    MISFIT,
    OPEN,
    POOLED,
    POOLS,
    SUMMARY,
    UNCOVERED,
    abstract_board,
    build_numbering,
    contains_card,
    count_floor_cards,
    fix_link,
    get_byte,
    get_first_card,
    get_fixed_child,
    get_flagged_cards,
    set_byte,
    summarize_position,
    uncover_pile,
)
from solver.games.spider.proof.transposition_table import FULL, LOW_32_BITS, create_table, insert_key

WINNING_EMPTY_COLUMNS = 3  # assume a win: nearly all such positions are won, and they have many moves

LOST, MAY_WIN, UNDECIDED = range(3)

_RUN, _DEAL = 1, 2  # tasks: removing a run, and dealing on column `task - _DEAL`
_MAX_CHILDREN = 256
_WORD_COUNT = POOLS.itemsize // 8

_MAX_STACK_SIZE = 2**16

# An entry's header word is parent << 2 | mark.
_UNMARKED, _SEEN, _WINS = range(3)
_MARK_MASK = 3


class PooledGame(NamedTuple):
    """The transposition table and scratch buffers of the pooled game."""

    table: Array
    numberings: Array
    positions: Array  # the one being expanded, then its children
    words: Array  # the same memory, a row for each position
    summaries: Array
    stack: Array  # parent << 32 | entry << 1 | is_irreversible, or ~count to truncate `unresolved`
    unresolved: Array


def create_pooled_game(decks: Array, memory: int) -> PooledGame:
    positions = allocate_aligned(1 + _MAX_CHILDREN, POOLS)
    words = positions.view(np.int64).reshape(-1, _WORD_COUNT)
    stacks = (np.empty(_MAX_STACK_SIZE, np.int64) for _ in range(2))
    return PooledGame(
        create_table(memory), build_numbering(decks), positions, words, allocate_aligned(1, SUMMARY), *stacks
    )


@jit_internal
def solve_pooled_game(
    deck: Record, board: Record, game: PooledGame, budget: int, control: Array
) -> tuple[int, int]:
    """Return LOST, MAY_WIN or UNDECIDED (`budget` exhausted), and the number of expanded nodes.

    Only LOST is a proof, and it is never returned with more than one row left to deal. Resolved positions
    stay in `game.table` for later calls.
    """
    table, numbering, pools, summary = game.table, game.numberings[0], game.positions[0], game.summaries[0]
    if numbering.copies > 8 or deck.card_count - board.stock_index > deck.column_count:
        return MAY_WIN, 0
    abstract_board(deck, board, numbering, game.positions[1])
    # Depth-first search. `unresolved` holds visited entries that may reach the current path by reversible
    # moves. When the search backtracks over an irreversible move, all entries beyond it are proved lost.
    stack, unresolved = game.stack, game.unresolved
    count, entry, stack_size, unresolved_count, node_count = 1, 0, 0, 0, 0
    while True:
        for child in range(1, count + 1):
            summarize_position(deck, numbering, game.positions[child], summary)
            is_irreversible = entry != 0 and _is_irreversible(deck, pools, game.positions[child])
            child_entry = (
                FULL if _is_assumed_won(deck, game.positions[child]) else _store_position(game, child)
            )
            if child_entry > 0:
                table[child_entry] = _UNMARKED
            if child_entry == FULL or table[abs(child_entry)] & _MARK_MASK == _WINS:
                _unmark_unresolved(table, unresolved, unresolved_count, entry)
                return MAY_WIN, node_count
            if table[abs(child_entry)] & _MARK_MASK == _UNMARKED:
                stack[stack_size] = entry << 32 | abs(child_entry) << 1 | is_irreversible
                stack_size += 1
        entry = 0
        while stack_size and not entry:
            stack_size -= 1
            item = stack[stack_size]
            if item < 0:
                unresolved_count = ~item
            elif table[(item & LOW_32_BITS) >> 1] & _MARK_MASK == _UNMARKED:
                entry = (item & LOW_32_BITS) >> 1
                stack[stack_size], stack_size = ~unresolved_count, stack_size + (item & 1)
                table[entry] = item >> 32 << 2 | _SEEN
                unresolved[unresolved_count] = entry
                unresolved_count += 1
        if not entry:
            return LOST, node_count
        if (
            node_count >= budget
            or control[STOP]
            or max(unresolved_count, stack_size) + _MAX_CHILDREN > _MAX_STACK_SIZE
        ):
            _unmark_unresolved(table, unresolved, unresolved_count, 0)
            return (UNDECIDED if node_count >= budget else MAY_WIN), node_count
        node_count += 1
        _load_position(game, entry)
        summarize_position(deck, numbering, pools, summary)
        if pools.task == 0:
            count = _generate_children(deck, game.positions, summary)
        elif pools.task == _RUN:
            count = _continue_run_removal(numbering, game.positions, summary)
        else:
            count = _deal_to_column(deck, numbering, game.positions, summary)


@jit_internal
def _is_irreversible(deck: Record, parent: Record, child: Record) -> bool:
    """Return whether the move lifted a misfit, or is part of a deal or of a run removal."""
    has_changed = parent.task + child.task > 0
    for column in range(deck.column_count):
        has_changed |= (parent.base[column] >= MISFIT) & (parent.base[column] != child.base[column])
    return has_changed


@jit_internal
def _is_assumed_won(deck: Record, pools: Record) -> bool:
    """Return whether `pools` has no misfit and no stock, or has WINNING_EMPTY_COLUMNS empty columns."""
    is_sorted = pools.stock_index == deck.card_count
    for column in range(deck.column_count):
        is_sorted &= pools.base[column] < MISFIT
    return is_sorted or pools.empty_column_count >= WINNING_EMPTY_COLUMNS


@jit_internal
def _store_position(game: PooledGame, child: int) -> int:
    """Insert position `child` as `insert_key` does. With at most four copies, two ranks share a key word."""
    words, length = game.words[child], _WORD_COUNT
    if game.numberings[0].copies <= 4:
        length -= 6
        for index in range(length, _WORD_COUNT):
            words[index - 6] |= words[index] << 32
    return insert_key(game.table, words, length, 1)


@jit_internal
def _load_position(game: PooledGame, entry: int) -> None:
    """Unpack the key of `entry` into position 0."""
    words, length = game.words[0], _WORD_COUNT - 6 * (game.numberings[0].copies <= 4)
    for index in range(length):
        words[index] = game.table[entry + 1 + index]
    for index in range(length, _WORD_COUNT):
        words[index], words[index - 6] = words[index - 6] >> 32 & LOW_32_BITS, words[index - 6] & LOW_32_BITS


@jit_internal
def _unmark_unresolved(table: Array, unresolved: Array, count: int, winning_entry: int) -> None:
    """Mark the path to `winning_entry` (0 for none) as won, and unmark the other unresolved entries."""
    while winning_entry:
        table[winning_entry], winning_entry = _WINS, table[winning_entry] >> 2
    for index in range(count):
        if table[unresolved[index]] != _WINS:
            table[unresolved[index]] = _UNMARKED


@jit_internal
def _create_child(positions: Array, count: int) -> Record:
    """Copy position 0 to the slot after the first `count` children, and return the copy."""
    copy_record(positions[count + 1], positions[0])
    return positions[count + 1]


@jit_internal
def _generate_children(deck: Record, positions: Array, summary: Record) -> int:
    """Write the children of position 0, the most promising last, and return their count."""
    pools, count, king = positions[0], 0, deck.rank_count - 1
    has_stock = pools.stock_index < deck.card_count
    if has_stock and (pools.empty_column_count == 0 or deck.dealing == RELAXED):
        _create_child(positions, 0).task, count = _DEAL, 1
    for to_empty in range(1, -1, -1):  # first the moves that fill an empty column
        for rank in range(king):
            # With no stock, an empty column dominates a second destination of the same rank.
            destination_count = summary.destination_counts[rank + 1]
            if to_empty:
                is_possible = pools.empty_column_count > 0 and count_bits(
                    summary.pooled[rank]
                ) > count_floor_cards(pools, rank)
                is_possible &= has_stock or destination_count == 0
            else:
                is_possible = count_floor_cards(pools, rank) > 0 and destination_count > 0
            if is_possible and summary.pooled[rank] & summary.movable[rank]:
                is_only_move = not to_empty and destination_count > 1 and not has_stock
                _add_floor_cards(
                    _create_child(positions, 0 if is_only_move else count), rank, 2 * to_empty - 1
                )
                if is_only_move:
                    return 1
                count += 1
        for column in range(deck.column_count):
            card = pools.base[column] - MISFIT
            if card >= 0 and contains_card(summary.movable[card >> 3], card):
                # A misfit with a destination moves there, since it can still move on to an empty column.
                if (
                    to_empty == (summary.destination_counts[(card >> 3) + 1] == 0)
                    and pools.empty_column_count >= to_empty
                ):
                    child = _create_child(positions, count)
                    set_byte(child, card, get_byte(child, card) | POOLED)
                    _add_floor_cards(child, card >> 3, to_empty)
                    count = _add_uncovered_children(positions, count, column)
    kings = summary.to_ace[king]
    while kings:
        column = _begin_run_removal(deck, _create_child(positions, count), get_first_card(kings, king))
        count = count + 1 if column < 0 else _add_uncovered_children(positions, count, column)
        kings &= kings - 1
    return count


@jit_internal
def _add_floor_cards(pools: Record, rank: int, count: int) -> None:
    """Move `count` pooled cards of `rank` to empty columns, or from floors if `count` is negative."""
    pools.floors += count << 4 * rank
    pools.empty_column_count -= count


@jit_internal
def _add_uncovered_children(positions: Array, count: int, column: int) -> int:
    """Complete child `count + 1`, whose misfit has left `column`, and return the new child count.

    If the uncovered pile is open-ended, there is one child for each top rank that it may have.
    """
    pools = positions[count + 1]
    last_fixed = uncover_pile(pools, column) >> 3
    if not pools.open_ended >> column & 1:
        return count + 1
    pools.open_ended ^= 1 << column
    pools.last_fixed -= 1 << 4 * last_fixed
    for rank in range(last_fixed + 1):
        if pools.tops >> 4 * rank & 15:
            copy_record(positions[count + 2], pools)
            pools.tops -= 1 << 4 * rank
            pools, count = positions[count + 2], count + 1
    return count


@jit_internal
def _begin_run_removal(deck: Record, pools: Record, king: int) -> int:
    """Detach `king` and start the removal of its run. Return its column if it is a misfit, else -1."""
    pools.task, pools.cursor = _RUN, king
    if get_byte(pools, king) & POOLED:
        _add_floor_cards(pools, king >> 3, -1)
    for column in range(deck.column_count):
        if pools.base[column] == king + MISFIT:
            return column
        if pools.base[column] == king:
            pools.base[column] = OPEN
            pools.empty_column_count += 1
    return -1


@jit_internal
def _deduplicate_cards(numbering: Record, pools: Record, cards: int, rank: int) -> int:
    """Return the set `cards` with only one card per suit among those without a fixed child."""
    uncapped = cards & ~get_flagged_cards(pools.ranks[rank], HAS_FIXED_CHILD)
    distinct = cards ^ uncapped
    while uncapped:
        distinct |= uncapped & -uncapped
        uncapped &= ~numbering.same_suit[get_first_card(uncapped, 0)]
    return distinct


@jit_internal
def _continue_run_removal(numbering: Record, positions: Array, summary: Record) -> int:
    """Remove the run up to its next pooled link, branch on the next card, and return the child count."""
    pools, count = positions[0], 0
    card = to_int64(pools.cursor)
    while get_byte(pools, card) & HAS_FIXED_CHILD:
        card, above = get_fixed_child(pools, card), card
        set_byte(pools, above, 0)
    set_byte(pools, card, 0)
    rank = (card >> 3) - 1
    if rank < 0:
        child = _create_child(positions, 0)
        child.task = child.cursor = 0
        return 1
    choices = summary.pooled[rank] & summary.to_ace[rank] & numbering.same_suit[card & COPY_MASK]
    choices = _deduplicate_cards(numbering, pools, choices, rank)
    while choices:
        _create_child(positions, count).cursor = get_first_card(choices, rank)
        choices, count = choices & (choices - 1), count + 1
    return count


@jit_internal
def _deal_to_column(deck: Record, numbering: Record, positions: Array, summary: Record) -> int:
    """Deal on the task's column, branch on the rank of its top card, and return the child count."""
    pools, count = positions[0], 0
    column = pools.task - _DEAL
    card = pools.base[column] & (MISFIT - 1)
    if card == OPEN:
        return _resolve_floor_card(deck, numbering, positions, summary, column)
    while get_byte(pools, card) & HAS_FIXED_CHILD:
        card = get_fixed_child(pools, card)
    tops = _find_top_ranks(pools, summary, card)
    for rank in range((card >> 3) + 1):
        if tops >> rank & 1:
            _attach_dealt_card(
                deck, numbering, _create_child(positions, count), card, rank, tops != 1 << (card >> 3)
            )
            count += 1
    return count


@jit_internal
def _resolve_floor_card(
    deck: Record, numbering: Record, positions: Array, summary: Record, column: int
) -> int:
    """Branch on the card on the floor of `column`, pooled or newly dealt, and return the child count."""
    pools, count = positions[0], 0
    for rank in range(deck.rank_count):
        choices = (
            _deduplicate_cards(numbering, pools, summary.pooled[rank], rank)
            if count_floor_cards(pools, rank)
            else 0
        )
        while choices:
            child, floor_card = _create_child(positions, count), get_first_card(choices, rank)
            choices, count = choices & (choices - 1), count + 1
            set_byte(child, floor_card, get_byte(child, floor_card) & ~POOLED)
            child.base[column] = floor_card
            child.floors -= 1 << 4 * rank
    if pools.empty_column_count:
        child, count = _create_child(positions, count), count + 1
        child.empty_column_count -= 1
        child.base[column] = _draw_stock_card(deck, numbering, child)
    return count


@jit_internal
def _find_top_ranks(pools: Record, summary: Record, card: int) -> int:
    """Return a bitmask of the ranks that the top of the pile containing `card` may have."""
    cards, ranks = 1 << 8 * (card & COPY_MASK), 0
    for rank in range(card >> 3, -1, -1):
        capped = cards & get_flagged_cards(pools.ranks[rank], HAS_FIXED_CHILD)
        is_open, cards = cards != capped, 0
        ranks |= (is_open and summary.destination_counts[rank] > 0) << rank
        if rank and is_open and count_bits(summary.pooled[rank - 1]) > count_floor_cards(pools, rank - 1):
            cards = summary.pooled[rank - 1]
        while capped:
            cards |= 1 << 8 * (get_fixed_child(pools, get_first_card(capped, rank)) & COPY_MASK)
            capped &= capped - 1
    return ranks


@jit_internal
def _draw_stock_card(deck: Record, numbering: Record, pools: Record) -> int:
    """Take the next stock card, advance the deal task, and return the card's number."""
    dealt_card = numbering.number[pools.stock_index]
    set_byte(pools, dealt_card, UNCOVERED)
    pools.stock_index += 1
    pools.task = 0 if pools.stock_index == deck.card_count else pools.task + 1
    return dealt_card


@jit_internal
def _attach_dealt_card(
    deck: Record, numbering: Record, pools: Record, last_fixed: int, top_rank: int, is_open_ended: bool
) -> None:
    """Deal the next card on a pile whose fixed part ends at `last_fixed` and whose top has `top_rank`."""
    column = pools.task - _DEAL
    dealt_card = _draw_stock_card(deck, numbering, pools)
    if top_rank == (dealt_card >> 3) + 1:
        if top_rank == last_fixed >> 3:
            fix_link(numbering, pools, dealt_card, last_fixed)
        else:
            set_byte(pools, dealt_card, UNCOVERED | POOLED)
        return
    card = pools.base[column] & (MISFIT - 1)
    while card != last_fixed:
        set_byte(pools, card, get_byte(pools, card) & ~UNCOVERED)
        card = get_fixed_child(pools, card)
    set_byte(pools, last_fixed, COVERED | dealt_card)
    pools.base[column] = dealt_card + MISFIT
    if is_open_ended:
        pools.open_ended |= 1 << column
        pools.last_fixed += 1 << 4 * (last_fixed >> 3)
        pools.tops += 1 << 4 * top_rank
