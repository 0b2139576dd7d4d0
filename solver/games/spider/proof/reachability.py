"""The reachability relaxation: which cards can ever become top cards while no column is empty.

A card may be lifted once any card of the next rank has been on top. If even then no column empties and no
suit shows all its ranks, the position is lost. `docs/spider.md` has the argument.
"""

from dataclasses import dataclass

from solver.core.cards import rank_of, suit_of
from solver.games.spider.rules.position import Position


@dataclass(frozen=True)
class Blockade:
    """A proof that a position is lost."""

    hidden_ranks: frozenset[int]  # ranks that never become a top card
    stuck_cards: tuple[int, ...]  # for each column, a card that never leaves it


def find_blockade(position: Position) -> Blockade | None:
    """Return a proof that `position` is lost, or None if the relaxation is inconclusive."""
    if not all(position.columns):
        return None
    columns = [list(column) for column in position.columns]
    reached = {column[-1] for column in columns}
    ranks = {rank_of(card) for card in reached}
    face_up = {
        card for cards, down_count in zip(columns, position.down, strict=True) for card in cards[down_count:]
    }
    stock = position.stock
    while True:
        while liftable := [cards for cards in columns if _can_lift(cards, ranks)]:
            for cards in liftable:
                cards.pop()
                if not cards:
                    return None
                reached.add(cards[-1])
                ranks.add(rank_of(cards[-1]))
        if not stock:
            break
        for cards, card in zip(columns, stock, strict=False):
            cards.append(card)
            reached.add(card)
            ranks.add(rank_of(card))
        stock = stock[len(columns) :]
    suits = [suit_of(card) for card in reached | face_up]
    if any(suits.count(suit) == position.ranks for suit in set(suits)):
        return None
    return Blockade(frozenset(range(position.ranks)) - ranks, tuple(cards[-1] for cards in columns))


def _can_lift(cards: list[int], ranks: set[int]) -> bool:
    """Return whether the last of `cards` can leave: onto one of `ranks`, or with its same-suit parent."""
    card, parent_rank = cards[-1], rank_of(cards[-1]) + 1
    return parent_rank in ranks or (cards[-2:-1] == [card + 1] and rank_of(card + 1) == parent_rank)
