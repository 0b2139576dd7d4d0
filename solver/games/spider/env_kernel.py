"""The environment kernel of the Spider family.

An observation has one row per column, top card first; one for the stock, next card first; and one with the
king of each finished run. With `n` columns, action `n * source + target` moves the cards that can stack on
the target, or the whole top run if the target is empty. Action `n * n` deals. Eleven actions per column pair
follow: if one column of the pair is empty, they move 1 to 11 cards of a longer run from the other onto it.
"""

from typing import Any

import numpy as np

from solver.core.cards import KING, rank_of, suit_of
from solver.core.env_kernel import HIDDEN, EnvKernel
from solver.core.errors import InputError
from solver.core.jit.bits import to_int64, wrapping_add, wrapping_multiply
from solver.core.jit.decorators import jit_internal, kernel
from solver.core.jit.episodes import (
    MAX_LEGAL_MOVES,
    NEW_DEAL,
    NO_MOVE,
    add_legal_move,
    begin_step,
    finish_step,
    shuffle_cards,
)
from solver.core.jit.records import Array, Record, copy_record
from solver.games.spider.engine.board import (
    BOARD,
    DECK,
    FACE_DOWN,
    FLOOR,
    FLOOR_VALUE,
    MAX_CARDS,
    MAX_COLUMNS,
    RANK_MASK,
    encode_position,
)
from solver.games.spider.engine.move_generation import generate_moves
from solver.games.spider.engine.moves import (
    DEAL,
    apply_move,
    can_deal,
    can_stack,
    card_count_of,
    card_of,
    format_moves,
    is_won,
    source_of,
    target_of,
)
from solver.games.spider.engine.piles import PILES, read_piles, update_piles
from solver.games.spider.rules import notation
from solver.games.spider.rules.deals import Layout, create_standard_deal
from solver.games.spider.rules.position import Position
from solver.games.spider.rules.referee import normalize_position

# With an empty column, millions of positions can be reachable without a repetition.
MAX_IDLE_MOVES = 100  # An episode is truncated after this many consecutive reversible moves.

_SPLITS_PER_PAIR = 11  # A run in the tableau has at most 12 cards.

_MOVE_TEXTS = format_moves(np.arange(1 << 12) << 8)  # A move code is an engine move without its card.
_MOVE_CODES = {_MOVE_TEXTS[code]: code for code in (DEAL, *range(1 << 8, 1 << 12))}

_KING_COUNTERS = np.array([(value & RANK_MASK == KING) << 8 * (value >> 4) for value in range(64)])
_KEYS = np.random.PCG64(0).random_raw((MAX_COLUMNS + 1, 128)).view(np.int64) >> 1  # Differences fit int64.
_LOCATION_KEYS = _KEYS[1:]
_VALUE_KEY_PREFIX_SUMS = _KEYS[0]  # By card value: the sum of the keys of all lower values.

# The data that is constant across deals.
_RULES = np.dtype(
    [
        ("deck", DECK),
        ("board", BOARD),
        ("pack_index", "u1", MAX_CARDS),  # By card: its index in the shuffled pack.
        ("row_length", "i8"),  # Of each observation row.
        ("card_codes", "i1", (2, FLOOR_VALUE + 1)),  # Observation codes, by [is_hidden, card value].
    ]
)

_GAME_STATE = np.dtype(
    [
        ("deck", DECK),
        ("board", BOARD),
        ("piles", PILES),
        ("run_counts", "u1", 4),  # By suit: the number of runs in the pack.
        ("heights", "u1", MAX_COLUMNS),
        ("observation", "i1", (MAX_COLUMNS + 2) * MAX_CARDS),  # A row never exceeds the pack.
        ("moves", "i4", MAX_LEGAL_MOVES),
        # Position hashes since the last irreversible move, ending with the current position's.
        ("history_length", "i8"),
        ("history", "i8", MAX_IDLE_MOVES + 1),
    ],
    align=True,
)


class SpiderEnvKernel(EnvKernel[Position]):
    state_dtype = _GAME_STATE
    moves = _MOVE_TEXTS

    def __init__(self, layout: Layout, suit_count: int, dealing: str, peek: bool) -> None:
        column_count, deal = len(layout.heights), create_standard_deal(layout, suit_count, 0)
        self._dealing = dealing
        self._row_length = _compute_max_column_height(deal, max(layout.heights) + KING)
        self.action_count = (
            column_count * column_count + 1 + column_count * (column_count - 1) // 2 * _SPLITS_PER_PAIR + 1
        )
        self.observation_high = np.full((column_count + 2, self._row_length), HIDDEN + 52 * peek, np.int8)
        deal_order = sum(layout.rows, [])
        self._rules = np.zeros(1, _RULES)
        self._rules["deck"], self._rules["board"] = encode_position(deal, dealing)
        self._rules["pack_index"] = [
            *np.argsort(deal_order, kind="stable"),
            *range(len(deal_order), MAX_CARDS),
        ]
        self._rules["row_length"] = self._row_length
        for card in range(52):
            value = 16 * suit_of(card) + rank_of(card)
            self._rules["card_codes"][0, :, value] = card + 1, HIDDEN + (card + 1) * peek

    def encode_move(self, move: str) -> int:
        return _MOVE_CODES.get(
            move if move in _MOVE_CODES else notation.format_move(*notation.parse_move(move)), NO_MOVE
        )

    def init_state(self, state: Array, position: Position) -> None:
        position = normalize_position(position)
        # A move preserves a card's height plus rank, or changes that sum to at most 13.
        height_rank_sums = (
            height + rank_of(card) for cards in position.columns for height, card in enumerate(cards, 1)
        )
        if _compute_max_column_height(position, max(13, *height_rank_sums)) > self._row_length:
            raise InputError(
                "no deal leads to this position: a column could exceed "
                f"the observation's row length of {self._row_length} cards"
            )
        state["deck"], state["board"] = encode_position(position, self._dealing)
        state["run_counts"], state["history_length"] = np.bincount(position.pack, minlength=4), 0

    def run(self, command: int, *arrays: Any) -> None:
        _step_batch(self._rules, command, *arrays)


def _compute_max_column_height(position: Position, max_height_without_deals: int) -> int:
    """Return an upper bound on the height of any column after all remaining deals.

    Each deal adds at most 13 cards to a column: a king, and a full pile built on it.
    """
    deal_count = -(-len(position.stock) // len(position.columns))
    return min(max_height_without_deals + 13 * deal_count, 13 * len(position.pack))


@kernel
def _step_batch(
    rules_array: Array,
    command: int,
    states: Array,
    episodes: Array,
    slots: Array,
    choices: Array,
    observations: Array,
    masks: Array,
    outputs: Array,
) -> None:
    """Apply `command` with `choices[row]` to the game in `slots[row]`, and write each row's outputs."""
    rules = rules_array[0]
    for row in range(len(slots)):
        state, episode, output = states[slots[row]], episodes[slots[row]], outputs[row]
        move_index = begin_step(episode, command, choices[row], output)
        if move_index == NEW_DEAL:
            _deal_game(rules, state, episode.seed)
        elif move_index != NO_MOVE:
            output.points = _apply_move(rules, state, state.moves[move_index])
        if not state.history_length:
            _rebuild_derived_state(rules, state)
        _list_legal_moves(state, episode)
        finish_step(
            episode,
            is_won(state.deck, state.board),
            state.history_length > MAX_IDLE_MOVES,
            masks,
            row,
            output,
        )
        _copy_observation(state, observations, row)


@jit_internal
def _deal_game(rules: Record, state: Record, seed: int) -> None:
    """Reset `state` to the standard deal for `seed`, and mark its derived fields as stale."""
    deck, pack = state.deck, state.moves  # `moves` is scratch here; it is refilled afterwards.
    copy_record(deck, rules.deck)
    copy_record(state.board, rules.board)  # `misfit_counts` may be stale; only searches read it.
    for suit in range(4):
        state.run_counts[suit] = deck.card_count // 13 // deck.suit_count if suit < deck.suit_count else 0
    for card in range(deck.card_count):
        pack[card] = (card // 13 & deck.suit_count - 1) * 16 + card % 13
    shuffle_cards(seed, pack, deck.card_count)
    for card in range(deck.card_count):
        deck.value[card] = pack[rules.pack_index[card]]
    state.history_length = 0


@jit_internal
def _apply_move(rules: Record, state: Record, move: int) -> int:
    """Apply `move` and return the score change.

    A deal or a finished run sets `history_length` to 0, which marks the derived fields as stale.
    """
    deck, board = state.deck, state.board
    finished_before, below = to_int64(board.finished_run_count), board.under[card_of(move)]
    apply_move(deck, board, move)
    if move == DEAL or board.finished_run_count != finished_before:
        state.history_length = 0
        return 100 * (board.finished_run_count - finished_before) - (move != DEAL)
    key = _compute_hash_after(state, move)
    is_reversible = below == FLOOR or can_stack(deck.value[card_of(move)], deck.value[below])
    if not is_reversible or state.history_length > MAX_IDLE_MOVES:  # Replays can exceed the limit.
        state.history_length = 0
    state.history[state.history_length] = key
    state.history_length += 1
    _update_observation(rules, state, source_of(move), target_of(move), card_count_of(move))
    update_piles(deck, board, move, state.piles)
    return -1


@jit_internal
def _compute_hash_after(state: Record, move: int) -> int:
    """Return the position hash after `move`, which must not be a deal.

    The hash is the sum over all cards of value key times location key. A location is (column, height + rank),
    so the cards of a run share one. Equal cards have equal keys, so swapping them preserves the hash.
    """
    source, target, count = source_of(move), target_of(move), card_count_of(move)
    head = to_int64(state.deck.value[card_of(move)])
    source_key = _LOCATION_KEYS[source, state.heights[source] - count + (head & RANK_MASK)]
    target_key = _LOCATION_KEYS[target, state.heights[target] + (head & RANK_MASK)]
    run_key = _VALUE_KEY_PREFIX_SUMS[head + 1] - _VALUE_KEY_PREFIX_SUMS[head + 1 - count]
    return wrapping_add(
        state.history[state.history_length - 1], wrapping_multiply(run_key, target_key - source_key)
    )


@jit_internal
def _list_legal_moves(state: Record, episode: Record) -> None:
    """Fill `state.moves`, and register each move with its action and repetition flag in `episode`."""
    deck, board, column_count = state.deck, state.board, to_int64(state.deck.column_count)
    episode.legal_count = 0
    for index in range(generate_moves(deck, board, state.piles, 0, state.moves)):
        move = to_int64(state.moves[index])
        source, target, card = source_of(move), target_of(move), card_of(move)
        action = column_count * source + target
        if board.top[target] == FLOOR and deck.value[board.under[card]] == deck.value[card] + 1:
            low, high = min(source, target), max(source, target)
            pair_index = low * (2 * column_count - low - 1) // 2 + high - low - 1
            action = column_count * column_count + _SPLITS_PER_PAIR * pair_index + card_count_of(move)
        repeats_position = False
        if state.history_length > 1:
            key = _compute_hash_after(state, move)
            for history_index in range(state.history_length - 1):
                repeats_position |= state.history[history_index] == key
        add_legal_move(episode, index, move >> 8, action, repeats_position)
    if can_deal(deck, board):
        state.moves[episode.legal_count] = DEAL
        add_legal_move(episode, episode.legal_count, DEAL, column_count * column_count, False)


@jit_internal
def _rebuild_derived_state(rules: Record, state: Record) -> None:
    """Recompute the piles, heights and observation from the deck and board, and reset the history."""
    deck, board, observation = state.deck, state.board, state.observation
    state.history_length, state.history[0] = 1, 0
    read_piles(deck, board, state.piles)
    for index in range(len(observation)):
        observation[index] = 0
    king_counts = 0  # Kings still in play, packed as one byte per suit.
    for column in range(deck.column_count):
        link, height = to_int64(board.top[column]), 0
        while link != FLOOR:
            card = link & FACE_DOWN - 1
            observation[column * rules.row_length + height] = rules.card_codes[
                link // FACE_DOWN, deck.value[card]
            ]
            king_counts += _KING_COUNTERS[deck.value[card]]
            link, height = to_int64(board.under[card]), height + 1
        state.heights[column] = height
    index = deck.column_count * rules.row_length
    for card in range(board.stock_index, deck.card_count):
        observation[index + card - board.stock_index] = rules.card_codes[1, deck.value[card]]
        king_counts += _KING_COUNTERS[deck.value[card]]
    index += rules.row_length
    for suit in range(4):
        for _ in range(state.run_counts[suit] - (king_counts >> 8 * suit & 255)):
            observation[index] = rules.card_codes[0, 16 * suit + KING]
            index += 1


@jit_internal
def _update_observation(rules: Record, state: Record, source: int, target: int, count: int) -> None:
    """Update the observation and heights after a move of `count` cards that finished no run."""
    source_row, target_row = (
        state.observation[source * rules.row_length :],
        state.observation[target * rules.row_length :],
    )
    remaining_count = state.heights[source] - count
    for index in range(state.heights[target] - 1, -1, -1):
        target_row[index + count] = target_row[index]
    for index in range(count):
        target_row[index] = source_row[index]
    for index in range(remaining_count + count):
        source_row[index] = source_row[index + count] * (index < remaining_count)
    source_row[0] = rules.card_codes[0, state.deck.value[state.board.top[source]]]
    state.heights[source], state.heights[target] = remaining_count, state.heights[target] + count


@jit_internal
def _copy_observation(state: Record, observations: Array, row: int) -> None:
    for index in range(observations.shape[1]):
        observations[row, index] = state.observation[index]
