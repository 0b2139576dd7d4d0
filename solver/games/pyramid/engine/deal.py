"""The `DEAL` record: the cards, rules and lookup masks that are constant during a search."""

from enum import IntFlag

import numpy as np

from solver.core.cards import KING, UNKNOWN
from solver.core.errors import InputError
from solver.core.jit.bits import find_lowest_bit
from solver.core.jit.decorators import jit_internal, kernel
from solver.core.jit.records import Array, Record
from solver.core.options import OptionValues
from solver.games.pyramid.engine.state import (
    CARDS_MASK,
    END_BIT,
    PYRAMID_MASK,
    UNLIMITED_RECYCLES,
    seek_cursor,
)
from solver.games.pyramid.rules.position import PYRAMID_SIZE, Position


class Pruning(IntFlag):
    """Pruning rules, proved in docs/pyramid.md. None changes a verdict or the shortest solution length."""

    KINGS = 1  # remove a king as soon as it is playable
    RELAXATION = 2  # prune a state that is lost even with every talon card playable
    DOMINANCE = 4  # prune a state with the same cards later in the talon's cycle
    SHARED_WASTES = 8  # merge states that differ only in the waste during the last pass; requires KINGS
    PARTIAL_ORDER = 16  # with SHARED_WASTES, remove a pair at the first opportunity or never
    LOWER_BOUND = 32  # prune a line that cannot be shorter than the best solution
    ALL = 63


KINGS, RELAXATION, DOMINANCE, SHARED_WASTES, PARTIAL_ORDER, LOWER_BOUND = map(int, Pruning)

DEAL = np.dtype(
    [
        ("start", np.int64),  # the root state
        ("clear_mask", np.int64),  # removing these cards ends play, and wins if there is no goal
        ("max_recycles", np.int64),  # counted from the root; at most UNLIMITED_RECYCLES
        ("overlap", np.int64),
        ("waste_only", np.int64),
        ("when_stuck", np.int64),
        ("max_value", np.int64),  # the highest value of a card other than a king
        ("pruning", np.int64),
        ("king_mask", np.int64),
        ("cards", np.int64, END_BIT),  # the card at each bit
        # By bit, the cards that make 13 with it. Index 64, the lowest bit of an empty mask, has none.
        ("partner_masks", np.int64, 65),
        ("value_masks", np.int64, 14),
    ]
)


def _build_cover_masks() -> Array:
    """Return, for each pyramid index, the mask of the two cards that directly cover it."""
    covers = np.zeros(PYRAMID_SIZE, np.int64)
    for row in range(1, 7):
        for index in range(row * (row - 1) // 2, row * (row + 1) // 2):
            covers[index] = 3 << index + row
    return covers


COVER_MASKS = _build_cover_masks()


def _build_blocker_masks() -> list[int]:
    """Return, for each pyramid index, the mask of all cards that must be removed to uncover it."""
    blockers = [0] * PYRAMID_SIZE
    for index in reversed(range(PYRAMID_SIZE)):
        for cover in range(PYRAMID_SIZE):
            if COVER_MASKS[index] >> cover & 1:
                blockers[index] |= 1 << cover | blockers[cover]
    return blockers


BLOCKER_MASKS = _build_blocker_masks()


def load_deal(deals: Array, position: Position, rules: OptionValues, pruning: int = Pruning.ALL) -> None:
    """Fill `deals[0]` from a fully known `position`. `pruning` is a set of `Pruning` flags."""
    talon = position.waste + position.stock
    if len(talon) > END_BIT - PYRAMID_SIZE:
        raise InputError(f"the stock and the waste hold {len(talon)} cards, but a deal leaves them only 24")
    cards = np.array([*[-1 if card is None else card for card in position.pyramid], *talon], np.int64)
    max_recycles = (
        UNLIMITED_RECYCLES if rules["passes"] == "unlimited" else rules["passes"] - position.pass_number
    )
    encoded_rules = (  # a NamedTuple would cost microseconds per deal
        CARDS_MASK if rules["clear"] == "all" else PYRAMID_MASK,
        max(0, min(max_recycles, UNLIMITED_RECYCLES)),
        int(rules["overlap"]),
        int(rules["waste-only"]),
        int(rules["drawing"] == "when-stuck"),
        10 if rules["faces"] == "ten" else 12,
    )
    _init_deal(deals, cards, len(position.waste), encoded_rules, int(pruning))


def get_unseen_mask(view: Position) -> int:
    """Return the mask of the bits that `load_deal` assigns to the `UNKNOWN` cards of `view`."""
    return sum(1 << bit for bit, card in enumerate(view.waste + view.stock, PYRAMID_SIZE) if card == UNKNOWN)


@kernel
def _init_deal(deals: Array, cards: Array, waste_size: int, rules: tuple[int, ...], pruning: int) -> None:
    """Fill `deals[0]`. `cards` lists the pyramid, with -1 for a removed card, and then the talon."""
    deal = deals[0]
    deal.clear_mask, deal.max_recycles, deal.overlap, deal.waste_only, deal.when_stuck, deal.max_value = rules
    deal.pruning = pruning
    present_mask = 0
    for bit in range(END_BIT):
        deal.cards[bit] = cards[bit] if bit < len(cards) else -1
        if deal.cards[bit] >= 0:
            present_mask |= 1 << bit
    deal.start = seek_cursor(present_mask, PYRAMID_SIZE + waste_size)
    build_value_masks(deal)


@jit_internal
def build_value_masks(deal: Record) -> None:
    """Recompute `value_masks`, `partner_masks` and `king_mask` from `deal.cards`."""
    for value in range(14):
        deal.value_masks[value] = 0
    remaining_mask = deal.start & CARDS_MASK
    while remaining_mask:
        bit = find_lowest_bit(remaining_mask)
        remaining_mask &= remaining_mask - 1
        deal.value_masks[_get_value(deal, bit)] |= 1 << bit
    for bit in range(END_BIT):
        deal.partner_masks[bit] = deal.value_masks[13 - _get_value(deal, bit)]
    deal.king_mask = deal.value_masks[13]


@jit_internal
def _get_value(deal: Record, bit: int) -> int:
    """Return the pairing value, 1 to 13, of the card at `bit`."""
    rank = deal.cards[bit] % 13
    return 13 if rank == KING else min(rank + 1, deal.max_value)
