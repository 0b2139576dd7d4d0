"""Revealing and sampling unknown cards. A player's deck holds only the values revealed to it."""

from hashlib import blake2s

import numpy as np

from solver.core.jit.bits import mix_bits, shift_right, to_int64
from solver.core.jit.decorators import jit_internal, kernel
from solver.core.jit.records import Array, Record
from solver.games.spider.engine.board import FLOOR, MAX_CARDS, RANK_MASK, UNSEEN
from solver.games.spider.engine.moves import DEAL, NULL_MOVE, apply_move, is_won

# One sample of the unknown cards: their values by card, and the scratch pool they are drawn from.
CARD_SAMPLE = np.dtype([("values", "u1", MAX_CARDS), ("pool", "u1", MAX_CARDS)])


@jit_internal
def reveal_card(deck: Record, card: int, value: int) -> None:
    """Set the value of the unknown `card`, and remove that value from the unseen counts."""
    deck.value[card] = value
    deck.unseen_counts[value] -= 1
    deck.unseen_rank_counts[value & RANK_MASK] -= 1


@jit_internal
def play_and_reveal(deck: Record, board: Record, move: int, true_values: Array) -> bool:
    """Apply `move`, and reveal the exposed unknown cards from `true_values`, which is indexed by card.

    Return whether the move was a deal or revealed a card.
    """
    is_reveal = move == DEAL
    if move == DEAL:
        for card in range(board.stock_index, min(board.stock_index + deck.column_count, deck.card_count)):
            if deck.value[card] == UNSEEN:
                reveal_card(deck, card, true_values[card])
    apply_move(deck, board, move)
    for column in range(deck.column_count):
        if deck.value[board.top[column]] == UNSEEN:
            reveal_card(deck, board.top[column], true_values[board.top[column]])
            is_reveal = True
    return is_reveal


@jit_internal
def sample_unknown_cards(
    deck: Record, stratified_card: int, sample: Record, seed: int, sample_index: int, sample_count: int
) -> int:
    """Assign random values to the unknown cards in `sample.values`, and return their count.

    `stratified_card` is drawn from stratum `sample_index` of `sample_count`, so the samples cover its
    possible ranks evenly.
    """
    pool, size = sample.pool, 0
    for rank in range(deck.rank_count):
        for value in range(rank, 64, 16):
            for _ in range(deck.unseen_counts[value]):
                pool[size] = value
                size += 1
    unknown_count = size
    if deck.value[stratified_card] == UNSEEN:
        index = (sample_index * size + shift_right(seed, 1) % size) // sample_count
        size -= 1
        sample.values[stratified_card], pool[index] = pool[index], pool[size]
    for card in range(deck.card_count):
        if deck.value[card] == UNSEEN and card != stratified_card:
            index = shift_right(mix_bits(seed ^ size), 1) % size
            size -= 1
            sample.values[card], pool[index] = pool[index], pool[size]
    return unknown_count


@jit_internal
def sample_reveal(
    deck: Record, leaf: Record, sample: Record, seed: int, sample_index: int, sample_count: int
) -> None:
    """Perform the pending flip or deal of `leaf` in place, with sampled cards.

    The same `seed` and `sample_index` give every leaf the same cards (common random numbers).
    """
    move, stratified_card = DEAL, to_int64(leaf.stock_index) if leaf.stock_index < deck.card_count else FLOOR
    for column in range(deck.column_count):
        if deck.value[leaf.top[column]] == UNSEEN:
            move, stratified_card = NULL_MOVE, to_int64(leaf.top[column])
    sample_unknown_cards(
        deck, stratified_card, sample, mix_bits(seed ^ sample_index), sample_index, sample_count
    )
    play_and_reveal(deck, leaf, move, sample.values)


@kernel
def play_line(decks: Array, boards: Array, line: Array, true_values: Array) -> tuple[bool, bool]:
    """Play `line` in place, and return (whether its last move was a reveal, whether the game is won)."""
    is_reveal = False
    for move in line:
        is_reveal = play_and_reveal(decks[0], boards[0], move, true_values)
    return is_reveal, is_won(decks[0], boards[0])


def infer_unknown_values(decks: Array) -> None:
    """Fill in the unknown cards of `decks` in place if they must all have the same value."""
    unknown_counts = decks["unseen_counts"][0]
    if np.count_nonzero(unknown_counts) == 1:
        values = decks["value"][0, : decks["card_count"][0]]
        values[values == UNSEEN] = unknown_counts.argmax()
        unknown_counts[:] = decks["unseen_rank_counts"][0] = 0


def determinize_deck(decks: Array, seed: int) -> Array:
    """Return a copy of `decks` with the unknown cards assigned in a random order given by `seed`."""
    pool = np.repeat(np.arange(decks["unseen_counts"].size), decks["unseen_counts"][0]).tolist()
    # Unlike numpy's generators, a hash gives the same order in every numpy version.
    order = sorted(range(len(pool)), key=lambda index: blake2s(f"{seed} {index}".encode()).digest())
    determinized = decks.copy()
    values = determinized["value"][0, : decks["card_count"][0]]
    values[values == UNSEEN] = [pool[index] for index in order]
    determinized["unseen_counts"] = determinized["unseen_rank_counts"] = 0
    return determinized
