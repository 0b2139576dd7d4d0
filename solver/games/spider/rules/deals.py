"""The layouts of the Spider family, and the mapping from seeds to deals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, pairwise, starmap
from operator import itemgetter
from typing import Any

from solver.core.cards import SUITS, suit_of
from solver.core.shuffle import shuffle_pysol, shuffle_pysolfc, shuffle_standard
from solver.games.spider.rules.position import Position


@dataclass(frozen=True)
class Layout:
    """The shape of a game's initial deal."""

    heights: tuple[int, ...]  # The initial card count of each column.
    run_count: int
    is_open: bool = False  # Whether every card is dealt face up.
    pysol_order: tuple[int, ...] = ()  # The column of each card, in PySol's dealing order.

    @property
    def stock_size(self) -> int:
        return 13 * self.run_count - sum(self.heights)

    @cached_property
    def rows(self) -> list[list[int]]:
        """Return the column indexes that receive a card in each row of the initial deal."""
        columns = list(enumerate(self.heights))
        return [[column for column, height in columns if row < height] for row in range(max(self.heights))]

    @cached_property
    def standard_order(self) -> tuple[int, ...]:
        """Return the column of each card, when the initial deal goes row by row."""
        return tuple(column for row in self.rows for column in row)


SPIDER = Layout((6, 6, 6, 6, 5, 5, 5, 5, 5, 5), 8, pysol_order=(*[*range(10)] * 4, 0, 3, 6, 9, *range(10)))
SPIDERETTE = Layout((1, 2, 3, 4, 5, 6, 7), 4)

type _Getter = Callable[[Sequence[int]], Any]

_PYSOL_PACKS = {  # by suit count
    suit_count: [SUITS.index(suit) * 13 + rank for suit in suits for rank in range(13)]
    for suit_count, suits in {4: "CSHD", 2: "CCHH", 1: "CCCC"}.items()
}
_CLASSIC_PACK = [SUITS.index(suit) * 13 + rank for rank in range(13) for suit in "CDHS"]


def create_standard_deal(layout: Layout, suit_count: int, seed: int) -> Position:
    return _deal_cards(
        layout, shuffle_standard(seed, layout.run_count * 13, suit_count), layout.standard_order
    )


def create_pysol_deal(layout: Layout, suit_count: int, seed: int, numbering: str) -> Position:
    """Return game number `seed` in `numbering`, which is "pysol" or "pysolfc"."""
    # These single-pack games use the pack order of Windows FreeCell.
    is_classic = layout.run_count == suit_count == 4 and seed < 32000
    pack = _CLASSIC_PACK if is_classic else _PYSOL_PACKS[suit_count]
    shuffle = shuffle_pysolfc if numbering == "pysolfc" else shuffle_pysol
    return _deal_cards(layout, shuffle(seed, pack * (layout.run_count // 4)), layout.pysol_order)


def _deal_cards(layout: Layout, cards: Sequence[int], order: tuple[int, ...]) -> Position:
    """Return the position with `cards[i]` dealt to column `order[i]`, and the rest as the stock."""
    select_tableau, select_columns, down = _prepare_dealing(layout, order)
    pack = tuple([suit_of(card) for card in sorted(cards)[::13]])
    return Position(select_columns(select_tableau(cards)), down, tuple(cards[len(order) :]), pack)


@cache
def _prepare_dealing(layout: Layout, order: tuple[int, ...]) -> tuple[_Getter, _Getter, tuple[int, ...]]:
    """Return a getter that sorts cards by column, one that splits its result, and the face-down counts."""
    heights = [order.count(column) for column in range(len(layout.heights))]
    return (
        itemgetter(*sorted(range(len(order)), key=order.__getitem__)),
        itemgetter(*starmap(slice, pairwise([0, *accumulate(heights)]))),
        tuple(0 if layout.is_open else height - 1 for height in heights),
    )
