"""The value after each reveal of a game, and after sampled alternatives, for measuring luck."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from solver.core.cards import UNKNOWN
from solver.core.jit.bits import mix_bits
from solver.core.jit.decorators import jit_internal, kernel
from solver.core.jit.records import Array, Record, allocate_aligned, copy_record
from solver.core.results import RevealEvaluation
from solver.games.spider.engine.board import BOARD, DECK, FACE_DOWN, FLOOR, MAX_CARDS, encode_position
from solver.games.spider.engine.moves import DEAL, NULL_MOVE, card_of, is_won
from solver.games.spider.network.value import load_net
from solver.games.spider.players.buffers import get_thread_buffers
from solver.games.spider.players.card_reveal import CARD_SAMPLE, play_and_reveal, sample_unknown_cards
from solver.games.spider.players.evaluate import WIN_LOG_ODDS, Evaluator, create_evaluator, search_best_leaf
from solver.games.spider.players.line_search import Planner, create_planner
from solver.games.spider.players.line_simplification import attach_card, encode_moves
from solver.games.spider.rules.position import Position
from solver.games.spider.rules.referee import SpiderReferee

BEAM_WIDTH, ROUND_COUNT = 6, 1  # For the search behind each estimate.
CARD_SAMPLE_COUNT, ROW_SAMPLE_COUNT = 10, 40  # A dealt row has far more variance than one card.


class RevealBuffers(NamedTuple):
    planner: Planner
    evaluator: Evaluator
    decks: Array  # With `boards`, the scratch position.
    boards: Array
    samples: Array


def evaluate_reveals(
    start: Position, dealing: str, moves: Sequence[str], is_dealt: bool, seed: int
) -> list[RevealEvaluation]:
    """Return the actual and sampled log-odds after each reveal in `moves`.

    If `is_dealt`, the initial top cards count as the first reveal. `seed` seeds the samples.
    """
    view, line = SpiderReferee(start, dealing).view(), encode_moves(moves)
    if is_dealt:
        view = replace(view, columns=tuple((UNKNOWN,) * len(column) for column in view.columns))
        line = np.insert(line, 0, NULL_MOVE)
    true_values, estimates = (
        encode_position(start, dealing)[0]["value"][0],
        np.full((MAX_CARDS, 2 + ROW_SAMPLE_COUNT), np.nan),
    )
    count = _fill_estimates(
        *encode_position(view, dealing),
        line,
        true_values,
        get_thread_buffers(_create_buffers, start.suits),
        seed,
        estimates,
    )
    rows = (row[~np.isnan(row)].tolist() for row in estimates[:count])
    return [
        RevealEvaluation(actual, sampled, unknown_count / estimates[0, 0])
        for unknown_count, actual, *sampled in rows
    ]


def _create_buffers(suit_count: int) -> RevealBuffers:
    sample_buffers = allocate_aligned(1, DECK), allocate_aligned(1, BOARD), allocate_aligned(1, CARD_SAMPLE)
    return RevealBuffers(create_planner(BEAM_WIDTH), create_evaluator(load_net(suit_count)), *sample_buffers)


@kernel
def _fill_estimates(
    decks: Array,
    boards: Array,
    line: Array,
    true_values: Array,
    buffers: RevealBuffers,
    seed: int,
    estimates: Array,
) -> int:
    """Write one row of `estimates` per reveal in `line`, and return the row count.

    A row holds the number of unknown cards, the actual log-odds, and then the sampled log-odds.
    """
    deck, board, count = decks[0], boards[0], 0
    for step in line:
        move = step if step == NULL_MOVE else attach_card(board, step)
        if _play_on_copy(deck, board, move, true_values, buffers):
            estimates[count, 1], is_row = _estimate_log_odds(buffers), move == DEAL or move == NULL_MOVE
            sample_count, sample = ROW_SAMPLE_COUNT if is_row else CARD_SAMPLE_COUNT, buffers.samples[0]
            exposed_card = FLOOR if is_row else board.under[card_of(move)] & (FACE_DOWN - 1)
            for sample_index in range(sample_count):
                estimates[count, 0] = sample_unknown_cards(
                    deck,
                    exposed_card,
                    sample,
                    mix_bits(seed ^ count << 8 ^ sample_index),
                    sample_index,
                    sample_count,
                )
                _play_on_copy(deck, board, move, sample.values, buffers)
                estimates[count, 2 + sample_index] = _estimate_log_odds(buffers)
            count += 1
        play_and_reveal(deck, board, move, true_values)
    return count


@jit_internal
def _play_on_copy(deck: Record, board: Record, move: int, card_values: Array, buffers: RevealBuffers) -> bool:
    """Play `move` on a copy in `buffers`, revealing from `card_values`. Return whether it revealed."""
    copy_record(buffers.decks[0], deck)
    copy_record(buffers.boards[0], board)
    return play_and_reveal(buffers.decks[0], buffers.boards[0], move, card_values)


@jit_internal
def _estimate_log_odds(buffers: RevealBuffers) -> float:
    """Return the log-odds of the best leaf from the position in `buffers`."""
    deck, board = buffers.decks[0], buffers.boards[0]
    if is_won(deck, board):
        return WIN_LOG_ODDS
    best, _ = search_best_leaf(deck, board, buffers.planner, buffers.evaluator, BEAM_WIDTH, ROUND_COUNT)
    return buffers.planner.values[best] if best >= 0 else -WIN_LOG_ODDS
