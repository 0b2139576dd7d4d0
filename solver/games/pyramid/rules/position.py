"""A Pyramid position, as plain data."""

from dataclasses import dataclass, field

from solver.core.cards import UNKNOWN

ROW_COUNT = 7
PYRAMID_SIZE = 28  # slots, indexed from the apex, row by row, left to right
DECK = frozenset(range(52))


@dataclass(frozen=True)
class Position:
    """A position. A card is `suit * 13 + rank`; stock and waste cards may be `UNKNOWN`."""

    pyramid: tuple[int | None, ...]  # the card in each slot, or None if it was removed
    stock: tuple[int, ...]  # top card first
    waste: tuple[int, ...] = ()  # bottom card first
    pass_number: int = 1
    gone: tuple[int, ...] = ()  # cards known to be removed, which constrain the `UNKNOWN` ones
    # Progress towards the goal. Both stay 0 in a game without one.
    score: int = field(default=0, repr=False)
    collected: int = field(default=0, repr=False)  # cards of the goal's rank

    def __post_init__(self) -> None:
        # With every card known `gone` is redundant, and must not affect equality.
        object.__setattr__(self, "gone", tuple(sorted(self.gone)) if self.unknown_count else ())

    @property
    def unknown_count(self) -> int:
        """Return the number of `UNKNOWN` cards."""
        return self.stock.count(UNKNOWN) + self.waste.count(UNKNOWN)

    def list_unseen_cards(self) -> list[int]:
        """Return the cards that no field names. Each is either removed or one of the `UNKNOWN` cards."""
        return sorted(DECK.difference(self.pyramid, self.stock, self.waste, self.gone))
