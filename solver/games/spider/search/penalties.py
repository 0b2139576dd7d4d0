"""Guided local search: a failed beam raises the cost of its remaining misfits for the next beam."""

from solver.core.jit.bits import mix_bits, shift_right
from solver.core.jit.decorators import jit_internal
from solver.core.jit.records import Array, Record
from solver.games.spider.beam.scoring import add_misfit_cost
from solver.games.spider.engine.board import FACE_DOWN, FLOOR
from solver.games.spider.engine.moves import can_stack
from solver.games.spider.search.adaptive_width import count_misfits

_PENALTY = 15  # added to the cost of each misfit that a failed beam left
_RETAINED_PERCENT = 85  # of a card's penalty, from one beam to the next


@jit_internal
def add_penalties(deck: Record, penalties: Array, salt: int, weights: Record, costs: Record) -> None:
    """Add `penalties` (by card) and noise to `costs`, so that beams diverge. A `salt` of 0 adds nothing."""
    for card in range(deck.card_count if salt else 0):
        add_misfit_cost(
            costs, card, penalties[card] + _compute_jitter(salt << 8 | card, weights.misfit_jitter)
        )
    for column in range(deck.column_count if salt and weights.landing_jitter else 0):
        key = mix_bits(salt << 24 ^ costs.column_key[column] ^ costs.in_play[column] << 16)
        for card in range(deck.card_count):
            costs.landing[column, card] += _compute_jitter(key ^ deck.value[card], weights.landing_jitter)


@jit_internal
def _compute_jitter(key: int, amplitude: int) -> int:
    """Return a pseudorandom integer from `-amplitude` to `amplitude`, determined by `key`."""
    return (shift_right(mix_bits(key), 32) * (2 * amplitude + 1) >> 32) - amplitude


@jit_internal
def penalize_misfits(deck: Record, board: Record, penalties: Array) -> int:
    """Decay `penalties`, penalize the misfits of `board`, and return their count. The mean stays near 0."""
    misfit_count = count_misfits(deck, board)
    for card in range(deck.card_count):
        penalties[card] = (
            penalties[card] * _RETAINED_PERCENT + 50
        ) // 100 - _PENALTY * misfit_count // deck.card_count
    for column in range(deck.column_count):
        card = board.top[column]
        while card != FLOOR:
            below = board.under[card]
            penalties[card] += _PENALTY * (
                below != FLOOR and not can_stack(deck.value[card], deck.value[below])
            )
            card = below & (FACE_DOWN - 1)
    return misfit_count
