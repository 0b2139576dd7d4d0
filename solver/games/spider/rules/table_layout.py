"""The display layout: the stock and the finished runs in the top row, and the columns below."""

from math import ceil

from solver.core.formatting import format_count
from solver.core.table_layout import Pile, TableLayout
from solver.games.spider.rules.position import Position

_COLUMNS_Y = 1.35


def build_table_layout(position: Position, has_stock: bool) -> TableLayout:
    column_count, pack, stock = len(position.columns), position.pack, position.stock
    piles = [Pile(stock[::-1], 0, 0, len(stock), "stock", "stack")] * has_stock
    width = max(column_count, has_stock + len(pack))  # With few columns, the top row is the wider one.
    for index, suit in enumerate(pack):
        is_gone = pack[:index].count(suit) < position.gone.count(suit)
        run = tuple(range(suit * 13, suit * 13 + position.ranks)) if is_gone else ()
        piles.append(Pile(run, width - len(pack) + index, 0, kind="home"))
    for index, (cards, down) in enumerate(zip(position.columns, position.down, strict=True)):
        piles.append(Pile(cards, (width - column_count) // 2 + index, _COLUMNS_Y, down, str(index + 1)))
    deal_count = ceil(len(stock) / column_count)
    caption = (
        f"{len(position.gone)} of {len(pack)} runs gone"
        + f", {format_count(deal_count, 'deal')} left" * has_stock
    )
    return TableLayout(tuple(piles), caption)
