"""Validation of one parsed deal, and its conversion to a position."""

import re
from dataclasses import replace

from solver.core.cards import CARD_NAMES, RANKS, UNKNOWN
from solver.core.errors import InputError
from solver.core.parsing.card_parser import GAP, SUITLESS, ParsedCard, parse_suits, remove_separator_dashes
from solver.core.parsing.parsed_deal import ParsedDeal
from solver.games.spider.parsing.labels import SETTING_LABELS
from solver.games.spider.parsing.pack import SUIT_COUNTS, PackConstraints, infer_pack
from solver.games.spider.parsing.rows import convert_rows_to_columns
from solver.games.spider.parsing.stock import (
    flatten_stock,
    get_stock_lines,
    has_stock,
    list_stock_sizes,
    validate_hidden_stock,
)
from solver.games.spider.rules.deals import Layout
from solver.games.spider.rules.position import Position
from solver.games.spider.rules.referee import SpiderReferee

Piles = list[list[ParsedCard]]

_FOUNDATION = re.compile(r"\b([SHDC])-([K0])\b", re.I)  # Other programs write S-K (finished) or S-0 (empty).


def build_position(parsed: ParsedDeal, layout: Layout, suit_count: int | None) -> Position:
    """Return the position that `parsed` describes, or raise `InputError`.

    If `suit_count` is None, it is inferred from the text.
    """
    parsed_columns, stock_rows = _read_piles(parsed, layout)
    parsed_columns = list(map(remove_separator_dashes, parsed_columns))
    parsed_stock = flatten_stock(parsed, stock_rows, len(layout.heights))
    constraints = _read_pack_constraints(parsed, layout, suit_count)
    piles = [[card for card, _ in pile] for pile in (*parsed_columns, parsed_stock)]
    cards = [card for pile in piles for card in pile]
    if GAP in cards:
        raise parsed.create_error(
            "-- marks a gap under 'rows:', and belongs nowhere else; a face-down card is ??"
        )
    if max(cards, default=0) >= SUITLESS:
        piles, constraints = _assign_single_suit(parsed, piles, constraints)
        cards = [card for pile in piles for card in pile]
    *columns, stock = map(tuple, piles)

    has_face_down_cards = any(is_down for column in parsed_columns for _, is_down in column)
    if layout.is_open and not layout.stock_size and (stock or has_face_down_cards):
        raise parsed.create_error(
            "this game has no stock and no face-down card, so write no ?? and no brackets"
        )
    if layout.is_open and has_face_down_cards:
        raise parsed.create_error("these rules deal the columns face up, so write no ?? or brackets in them")
    missing_count = layout.run_count * 13 - len(cards)
    if (
        layout.stock_size
        and not stock
        and "stock" not in parsed.sections
        and (missing_count % 13 or UNKNOWN in cards)
    ):
        reason = f"the {missing_count} missing cards make no whole runs, so " if missing_count % 13 else ""
        raise parsed.create_error(f"{reason}the stock is missing; add a line 'stock:' with its cards, if any")
    valid_sizes = list_stock_sizes(layout)
    if set(stock) == {UNKNOWN}:
        validate_hidden_stock(parsed, len(stock), len(cards) - len(stock), valid_sizes, layout.run_count * 13)
    try:
        pack, gone = infer_pack(cards, constraints)
    except InputError as error:
        raise parsed.create_error(str(error)) from None
    if len(stock) not in valid_sizes:
        allowed = f"{', '.join(map(str, valid_sizes[:-1]))} or " * bool(layout.stock_size)
        allowed += str(layout.stock_size)
        raise parsed.create_error(f"the stock has {len(stock)} cards, but deals leave {allowed}", "stock")

    is_initial = (
        not layout.is_open
        and len(stock) == valid_sizes[-1]
        and _has_initial_heights(list(map(len, columns)), layout)
    )
    down = _count_face_down_cards(parsed, parsed_columns, is_initial)
    position = Position(tuple(columns), down, stock, pack, gone)
    if max(map(len, columns)) >= 13:  # A finished run is removed immediately.
        position = SpiderReferee(position).position()
    for number, column in enumerate(position.columns, 1):
        if column and column[-1] == UNKNOWN:
            raise parsed.create_error(
                f"column {number} has a finished run, so say which card it turns up", str(number)
            )
    return position


def _read_piles(parsed: ParsedDeal, layout: Layout) -> tuple[Piles, Piles]:
    """Return the cards of each column and of each stock line."""
    column_count = len(layout.heights)
    numbers = [int(label) for label in parsed.sections if label.isdigit()]
    if bool(numbers) + ("rows" in parsed.sections) + ("" in parsed.sections) > 1:
        raise parsed.create_error(
            "give every column its number, or none; a table typed by rows needs no numbers"
        )
    if "rows" in parsed.sections:
        return convert_rows_to_columns(parsed, layout), get_stock_lines(parsed)
    if not numbers:
        return _read_unnumbered_piles(parsed, layout)
    if 0 in numbers:
        raise parsed.create_error("columns count from 1, as they do in moves", "0")
    if len(numbers) != column_count or max(numbers) != column_count:
        missing_numbers = [str(number) for number in range(1, column_count + 1) if number not in numbers]
        cause = f"no line for column {', '.join(missing_numbers)}; an empty column is its number and a colon"
        if not missing_numbers or (len(numbers) == max(numbers) and len(missing_numbers) > 2):
            cause = f"this game has {column_count} columns, not {max(numbers)}"
        raise parsed.create_error(cause)
    columns = [parsed.get_cards(str(number)) for number in range(1, column_count + 1)]
    last_column, *trailing_lines = [
        line.cards for line in parsed.sections[str(column_count)] if line.cards
    ] or [[]]
    if not trailing_lines or has_stock(parsed):
        return columns, get_stock_lines(parsed)
    if not _has_initial_heights([*map(len, columns[:-1]), len(last_column)], layout):
        raise parsed.create_error(
            "put 'stock:' after the last column, to show where it ends", str(column_count)
        )
    return [*columns[:-1], last_column], trailing_lines


def _read_unnumbered_piles(parsed: ParsedDeal, layout: Layout) -> tuple[Piles, Piles]:
    """Return the columns and stock lines of a deal whose columns have no labels."""
    lines = [[] if line.cards == [(GAP, False)] else line.cards for line in parsed.sections.get("", ())]
    column_count, lengths = len(layout.heights), list(map(len, lines))
    if not lines and len(get_stock_lines(parsed)) > 1:
        raise parsed.create_error(
            "all the lines after 'stock:' are its cards; put it last, or number the columns"
        )
    row_lengths = list(map(len, layout.rows))
    if lengths[: len(row_lengths)] == row_lengths:
        raise parsed.create_error(
            "these lines look like rows: put a line 'rows:' above them, or number the columns"
        )
    if not has_stock(parsed) and _has_initial_heights(lengths[:column_count], layout):
        return lines[:column_count], lines[column_count:]
    if (
        layout.is_open
        and 0 < len(lines) < column_count
        and (numbers := _find_column_line_numbers(parsed, column_count))
    ):
        columns = {line.number: cards for line, cards in zip(parsed.sections[""], lines, strict=True)}
        lines = [columns.get(number, []) for number in numbers]
    if len(lines) != column_count:
        raise parsed.create_error(
            f"this game has {column_count} columns, not {len(lines)}; write one line per column, "
            "as in '1: <QH> 4S' or '2:' for an empty one, or put 'rows:' above rows"
        )
    return lines, get_stock_lines(parsed)


def _find_column_line_numbers(parsed: ParsedDeal, column_count: int) -> range | None:
    """Return the line numbers of the columns, or None if they are ambiguous.

    Blank lines count as empty columns, which is how PySolFC writes them.
    """
    card_line_numbers = {line.number for line in parsed.sections[""]}
    candidates = (
        range(first, first + column_count)
        for first in range(max(card_line_numbers) - column_count + 1, min(card_line_numbers) + 1)
    )
    matches = [
        numbers for numbers in candidates if card_line_numbers.union(parsed.blank_lines).issuperset(numbers)
    ]
    return matches[0] if len(matches) == 1 else None


def _has_initial_heights(heights: list[int], layout: Layout) -> bool:
    """Return whether `heights` match the layout in any order: programs differ in the column order."""
    return sorted(heights) == sorted(layout.heights)


def _read_pack_constraints(
    parsed: ParsedDeal, layout: Layout, required_suit_count: int | None
) -> PackConstraints:
    """Validate the `suits:` and `gone:` settings of `parsed`. `required_suit_count` is from `--suits`."""
    if parsed.get_setting("freecells"):
        raise parsed.create_error("this game has no free cells", "freecells")
    suit_count, suits = _parse_count_or_suits(parsed, "suits")
    if suit_count is not None and (
        suit_count not in SUIT_COUNTS or (suits and len(set(suits)) != suit_count)
    ):
        raise parsed.create_error(
            "'suits:' takes 1, 2 or 4, or that many different suits, as in S H", "suits"
        )
    if None not in (suit_count, required_suit_count) and suit_count != required_suit_count:
        raise parsed.create_error(
            f"the text says {suit_count} suits, but --suits is {required_suit_count}", "suits"
        )
    gone_count, gone = _parse_count_or_suits(parsed, "gone")
    return PackConstraints(layout.run_count, suit_count or required_suit_count, suits, gone, gone_count)


def _parse_count_or_suits(parsed: ParsedDeal, label: str) -> tuple[int | None, tuple[int, ...] | None]:
    """Parse the setting `label` as (count, sorted suits). An element that is not given is None."""
    text = parsed.get_setting(label)
    if text is None:
        return None, None
    if text.lower() in ("none", "-", "--"):
        return 0, None
    if len(text) == 1 and text in "012345678":
        return int(text), None
    if (suits := parse_suits(_FOUNDATION.sub(lambda pile: pile[1] * (pile[2] != "0"), text))) is None:
        raise parsed.create_error(f"'{label}:' takes a number, or suits as in S H", label)
    return len(suits), tuple(sorted(suits))


def _assign_single_suit(
    parsed: ParsedDeal, piles: list[list[int]], constraints: PackConstraints
) -> tuple[list[list[int]], PackConstraints]:
    """Assign the same suit to every bare rank, and return the piles with one-suit constraints."""
    if constraints.suit_count not in (None, 1) or any(
        0 <= card < SUITLESS for pile in piles for card in pile
    ):
        line, rank = parsed.find_first_suitless_card(
            label for label in parsed.sections if label not in SETTING_LABELS
        )
        cause = f"{RANKS[rank]} has no suit; suits may be left out only on every card of a one-suit game"
        raise parsed.create_error(cause, line)
    suit = (constraints.suits or constraints.gone or (0,))[0]
    suited = [[card if card == UNKNOWN else suit * 13 + card - SUITLESS for card in pile] for pile in piles]
    return suited, replace(constraints, suit_count=1)


def _count_face_down_cards(
    parsed: ParsedDeal, columns: list[list[ParsedCard]], is_initial: bool
) -> tuple[int, ...]:
    """Return each column's face-down count. An unmarked initial deal has only its top cards face up."""
    marks = [[is_down for _, is_down in column] for column in columns]
    down = tuple(map(sum, marks))
    hidden_setting = parsed.get_setting("hidden")
    if hidden_setting is not None and (hidden_setting.lower() not in ("none", "0") or any(down)):
        raise parsed.create_error(
            "'hidden: none' says that no card is face down; to mark one, write <QH> or ??", "hidden"
        )
    if is_initial and not any(down) and hidden_setting is None:
        return tuple(len(column) - 1 for column in columns)
    for number, (column, flags, count) in enumerate(zip(columns, marks, down, strict=True), 1):
        if flags and flags[-1]:
            cause = f"the last card of column {number} is its top card, which always lies face up"
            raise parsed.create_error(f"{cause}; type the bottom card first", str(number))
        if not all(flags[:count]):
            card = column[flags.index(False)][0]
            name = RANKS[card - SUITLESS] if card >= SUITLESS else CARD_NAMES[card]
            cause = f"{name} lies under a face-down card; if it is face down too, write <{name}>"
            raise parsed.create_error(cause, str(number))
    return down
