"""Locating, inferring and filling in the `UNKNOWN` cards of a position."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from solver.core.cards import UNKNOWN
from solver.games.spider.rules.position import Position
from solver.games.spider.rules.referee import SpiderReferee


def list_unknown_top_columns(position: Position) -> list[int]:
    """Return the indexes of the columns whose top card is `UNKNOWN`."""
    return [column for column, cards in enumerate(position.columns) if cards[-1:] == (UNKNOWN,)]


def assign_revealed_cards(start: Position, moves: Sequence[str], cards: Sequence[int]) -> Position:
    """Return `start` with `cards` replacing the `UNKNOWN` cards that are on top after `moves`."""
    current = SpiderReferee(start, "relaxed").replay(moves).position()
    columns, stock = [list(column) for column in start.columns], list(start.stock)
    dealt_count, column_count = len(stock) - len(current.stock), len(columns)
    for column, card in zip(list_unknown_top_columns(current), cards, strict=True):
        # An `UNKNOWN` card cannot move, so it was dealt onto this column or started there.
        if stock_indexes := [
            index for index in range(column, dealt_count, column_count) if stock[index] == UNKNOWN
        ]:
            stock[stock_indexes[-1]] = card
        else:
            columns[column][len(current.columns[column]) - 1] = card
    return replace(start, columns=tuple(map(tuple, columns)), stock=tuple(stock))


def infer_unknown_cards(position: Position) -> Position:
    """Return `position` with its `UNKNOWN` cards filled in if all must be equal, else unchanged."""
    unknown_counts = position.count_unknown_cards()
    return fill_unknown_cards(position, unknown_counts.elements()) if len(unknown_counts) == 1 else position


def fill_unknown_cards(position: Position, cards: Iterable[int]) -> Position:
    """Return `position` with `cards` replacing its `UNKNOWN` cards, column by column, then the stock."""
    replacements = iter(cards)
    *columns, stock = (
        tuple([next(replacements) if card == UNKNOWN else card for card in pile])
        for pile in (*position.columns, position.stock)
    )
    return replace(position, columns=tuple(columns), stock=stock)
