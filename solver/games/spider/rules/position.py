"""The immutable position of the Spider family."""

from collections import Counter
from dataclasses import dataclass

from solver.core.cards import UNKNOWN


@dataclass(frozen=True)
class Position:
    """A position. A card is `suit * 13 + rank` or `UNKNOWN`; suits 0 to 3 are S, H, D and C."""

    columns: tuple[tuple[int, ...], ...]  # Each column lists its bottom card first.
    down: tuple[int, ...]  # The number of face-down cards in each column.
    stock: tuple[int, ...]  # In dealing order.
    pack: tuple[int, ...]  # The suit of each run in the pack, sorted.
    gone: tuple[int, ...] = ()  # The suit of each removed run, sorted.
    ranks: int = 13  # Smaller only in toy games, which can be verified by brute force.

    @property
    def suits(self) -> int:
        return len(set(self.pack))

    def count_unknown_cards(self) -> Counter[int]:
        """Return the multiset of cards that the `UNKNOWN` entries stand for."""
        runs = Counter(self.pack) - Counter(self.gone)
        cards = Counter({suit * 13 + rank: runs[suit] for suit in runs for rank in range(self.ranks)})
        piles = (*self.columns, self.stock)
        return cards - Counter(card for pile in piles for card in pile if card != UNKNOWN)
