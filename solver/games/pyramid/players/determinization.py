"""Determinization: sampling of a view's `UNKNOWN` cards."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import comb, prod
from random import Random

from solver.core.cards import UNKNOWN
from solver.core.errors import InputError
from solver.games.pyramid.rules.position import Position
from solver.games.pyramid.rules.referee import get_card_value

# One way to choose the `UNKNOWN` cards of two partner values, or of the kings: (candidates, count) per value
type _Selection = list[tuple[list[int], int]]


def fill_unknown_cards(view: Position, cards: Sequence[int]) -> Position:
    """Return `view` with its `UNKNOWN` cards replaced by `cards`, in talon order: waste, then stock."""
    card_iterator = iter(cards)
    waste, stock = (
        tuple([next(card_iterator) if card == UNKNOWN else card for card in pile])
        for pile in (view.waste, view.stock)
    )
    return replace(view, stock=stock, waste=waste)


def sample_unknown_cards(view: Position, faces: str, random: Random) -> Iterator[list[int]]:
    """Yield lists for `fill_unknown_cards` indefinitely.

    They are uniform over the assignments under which the removed cards form kings and pairs.
    """
    unseen = view.list_unseen_cards()
    while len(unseen) == view.unknown_count:
        yield random.sample(unseen, len(unseen))
    groups = _list_selections(view, faces)

    # 1. totals[i][n] is the number of ways to choose n cards from the groups before index i.
    totals = [Counter({0: 1})]
    for group in groups:
        totals.append(Counter())
        for size, selection in group.items():
            weight = _count_combinations(selection)
            for previous_size, total in totals[-2].items():
                totals[-1][previous_size + size] += weight * total
    if not totals[-1][view.unknown_count]:
        raise InputError("whatever the ?? are, the cards that have left do not make kings and pairs")

    # 2. From the last group back, choose a size in proportion to the card sets that complete it.
    while True:
        cards: list[int] = []
        for group, previous_totals in zip(groups[::-1], totals[-2::-1], strict=True):
            remaining = view.unknown_count - len(cards)
            weights = [_count_combinations(group[size]) * previous_totals[remaining - size] for size in group]
            for candidates, count in random.choices(list(group.values()), weights)[0]:
                cards += random.sample(candidates, count)
        yield random.sample(cards, len(cards))


def _list_selections(view: Position, faces: str) -> list[dict[int, _Selection]]:
    """Return, for the kings and for each pair of partner values, the consistent selections by card count."""
    candidates: list[list[int]] = [[] for _ in range(14)]
    for card in view.list_unseen_cards():
        candidates[get_card_value(card, faces)].append(card)
    gone_counts = Counter(get_card_value(card, faces) for card in view.gone)
    groups = [{count: [(candidates[13], count)] for count in range(len(candidates[13]) + 1)}]
    for low in range(1, 7):
        # Each card that is not visible is either `UNKNOWN` or part of a removed pair.
        counts = {value: len(candidates[value]) + gone_counts[value] for value in (low, 13 - low)}
        pair_counts = range(max(gone_counts[value] for value in counts), min(counts.values()) + 1)
        groups.append(
            {
                sum(counts.values()) - 2 * pair_count: [
                    (candidates[value], count - pair_count) for value, count in counts.items()
                ]
                for pair_count in pair_counts
            }
        )
    return groups


def _count_combinations(selection: _Selection) -> int:
    """Return the number of ways to choose `count` of `candidates` for every such pair in `selection`."""
    return prod(comb(len(candidates), count) for candidates, count in selection)
