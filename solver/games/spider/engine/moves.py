"""Move encoding, and the move application shared by all searches and players.

A move is an int that packs the lifted card, the source and target columns, the card count, and the number of
suit changes among the cards. A move with suit changes is a *shift* (supermove): it stands for several legal
moves that transfer a mixed-suit pile through temporary destinations and change nothing else.
"""

from solver.core.jit.decorators import jit_internal
from solver.core.jit.records import Array, Record
from solver.games.spider.engine.board import (
    FACE_DOWN,
    FLOOR,
    MAX_COLUMNS,
    RANK_MASK,
    RELAXED,
    STANDARD,
    UNSEEN,
)
from solver.games.spider.rules.notation import DEAL as DEAL_TEXT
from solver.games.spider.rules.notation import format_move

DEAL, NULL_MOVE = 0, 1
MAX_MOVES = MAX_COLUMNS * 13 * (MAX_COLUMNS - 1) + 1

# Move generation flags, combined with OR. With none, exactly the legal moves are generated.
SHIFTS = 1
SAME_SUIT_SPLITS = 2  # a run is split only to move onto its own suit
ONE_EMPTY_COLUMN = 4  # only the first empty column is a target, and never for a whole column
NO_REPEATED_CARD = 8  # beams only: no card moves twice in a row, since one move is equivalent
LEAN = 16  # beams only: use `add_lean_moves`

_NOTATION_BY_CODE = [DEAL_TEXT] + [
    format_move(code & 15, code >> 4 & 15, code >> 8) for code in range(1, 4096)
]


def format_moves(line: Array) -> tuple[str, ...]:
    """Return the notation of each move in `line`, which must contain no shifts."""
    return tuple([_NOTATION_BY_CODE[code] for code in (line >> 8).tolist()])


@jit_internal
def encode_move(card: int, source: int, target: int, card_count: int, suit_changes: int) -> int:
    return card | source << 8 | target << 12 | card_count << 16 | suit_changes << 20


@jit_internal
def card_of(move: int) -> int:
    return move & 255


@jit_internal
def source_of(move: int) -> int:
    return move >> 8 & 15


@jit_internal
def target_of(move: int) -> int:
    return move >> 12 & 15


@jit_internal
def card_count_of(move: int) -> int:
    return move >> 16 & 15


@jit_internal
def suit_changes_of(move: int) -> int:
    return move >> 20 & 15


@jit_internal
def can_stack(value: int, below: int) -> bool:
    """Return whether a card of `value` may lie on a card of value `below`, in any suit."""
    return below & RANK_MASK == (value & RANK_MASK) + 1 and value != UNSEEN


@jit_internal
def get_run_length(deck: Record, board: Record, card: int) -> int:
    """Return the number of cards in the same-suit run that starts at `card` and extends beneath it."""
    length = 1
    while deck.value[board.under[card]] == deck.value[card] + 1:
        card = board.under[card]
        length += 1
    return length


@jit_internal
def _detach_card(deck: Record, board: Record, column: int, card: int) -> None:
    """Remove `card` and the cards on it from `column`, and turn the exposed card face up."""
    below = board.under[card]
    board.top[column] = below & (FACE_DOWN - 1)
    board.empty_column_count += below == FLOOR
    board.misfit_counts[column] -= (below != FLOOR) & (not can_stack(deck.value[card], deck.value[below]))


@jit_internal
def _remove_finished_runs(deck: Record, board: Record, column: int) -> None:
    """Remove each complete run from the top of `column`, in place."""
    card = board.top[column]
    while deck.value[card] & RANK_MASK == 0 and get_run_length(deck, board, card) == deck.rank_count:
        for _ in range(deck.rank_count - 1):
            card = board.under[card]
        _detach_card(deck, board, column, card)
        board.under[card] = FLOOR  # so that equal positions have equal boards
        board.finished_run_count += 1
        card = board.top[column]


@jit_internal
def apply_move(deck: Record, board: Record, move: int) -> None:
    """Apply `move` to `board` in place and remove finished runs. Legality is not checked."""
    if move == DEAL:
        _deal_row(deck, board)
    elif move != NULL_MOVE:
        card, source, target = card_of(move), source_of(move), target_of(move)
        top_card = board.top[source]
        _detach_card(deck, board, source, card)
        board.empty_column_count -= board.top[target] == FLOOR
        board.under[card] = board.top[target]
        board.top[target] = top_card
        if (deck.value[top_card] & RANK_MASK == 0) | (deck.value[board.top[source]] & RANK_MASK == 0):
            _remove_finished_runs(deck, board, target)
            _remove_finished_runs(deck, board, source)


@jit_internal
def _deal_row(deck: Record, board: Record) -> None:
    """Deal a stock card to each column, while the stock lasts, and remove the runs that this completes."""
    for column in range(min(deck.column_count, deck.card_count - board.stock_index)):
        card, below = board.stock_index, board.top[column]
        board.stock_index += 1
        board.empty_column_count -= below == FLOOR
        board.misfit_counts[column] += below != FLOOR and not can_stack(deck.value[card], deck.value[below])
        board.under[card] = below
        board.top[column] = card
        _remove_finished_runs(deck, board, column)


@jit_internal
def can_deal(deck: Record, board: Record) -> bool:
    """Return whether the deck's dealing rule allows the next row to be dealt."""
    if board.stock_index == deck.card_count or (board.empty_column_count and deck.dealing != RELAXED):
        return False
    if deck.dealing == STANDARD or deck.dealing == RELAXED:
        return True
    top_ranks = 0
    for column in range(deck.column_count):
        top_ranks |= 1 << (deck.value[board.top[column]] & RANK_MASK)
    for column in range(deck.column_count):
        # WHEN_STUCK. Only the head of the top run can be a misfit that is free to move.
        head = board.top[column]
        while deck.value[board.under[head]] == deck.value[head] + 1:
            head = board.under[head]
        value = deck.value[head]
        if top_ranks >> (value & RANK_MASK) & 2 and not can_stack(value, deck.value[board.under[head]]):
            return False
    return True


@jit_internal
def count_remaining_deals(deck: Record, board: Record) -> int:
    return (deck.card_count - board.stock_index + deck.column_count - 1) // deck.column_count


@jit_internal
def is_won(deck: Record, board: Record) -> bool:
    return board.empty_column_count == deck.column_count and board.stock_index == deck.card_count


@jit_internal
def has_too_few_cards_to_deal(deck: Record, board: Record) -> bool:
    """Return whether the stock can never be dealt, because the tableau has fewer cards than columns."""
    tableau_count = board.stock_index - board.finished_run_count * deck.rank_count
    return (
        deck.dealing != RELAXED and board.stock_index < deck.card_count and tableau_count < deck.column_count
    )


@jit_internal
def count_unseen_tops(deck: Record, board: Record) -> int:
    """Return the number of top cards that have not been revealed to the player yet."""
    count = 0
    for column in range(deck.column_count):
        count += deck.value[board.top[column]] == UNSEEN
    return count


@jit_internal
def has_unseen_top(deck: Record, board: Record) -> bool:
    return count_unseen_tops(deck, board) > 0
