"""The JSON formats of a position: the native one and Solvitaire's."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from solver.core.cards import CARD_NAMES, RANKS, SUITS
from solver.core.errors import InputError
from solver.core.parsing.card_parser import ParsedCard, normalize_text
from solver.core.parsing.json_deals import parse_card, parse_pile, parse_settings
from solver.core.parsing.parsed_deal import SectionContents
from solver.games.spider.rules.notation import format_pack
from solver.games.spider.rules.position import Position

_NUMBERED_RANK = re.compile(r"\b(?:1[1-3]|1)(?=[SHDC]\b)", re.I)


def position_to_json(position: Position) -> dict[str, Any]:
    """Return `position` as a JSON object in the native format."""
    names = ([CARD_NAMES[card] for card in column] for column in position.columns)
    columns = [
        {"down": cards[:down], "up": cards[down:]} for cards, down in zip(names, position.down, strict=True)
    ]
    pack, gone = format_pack(position), [SUITS[suit] for suit in position.gone]
    return {
        "suits": int(pack) if pack.isdecimal() else pack.split(),
        "columns": columns,
        "stock": [CARD_NAMES[card] for card in position.stock],
        **({"gone": gone} if gone else {}),
    }


def iter_json_sections(data: Mapping[str, Any]) -> Iterator[SectionContents]:
    """Yield the (label, content) sections of a JSON deal in either format."""
    return _iter_solvitaire_sections(data) if "tableaupiles" in data else _iter_native_sections(data)


def _iter_native_sections(data: Mapping[str, Any]) -> Iterator[SectionContents]:
    """Yield (label, contents) for each section of a JSON deal in this package's `columns` format."""
    columns = data.get("columns")
    if "columns" not in data:
        raise InputError('a JSON deal needs "tableau piles", as Solvitaire writes them, or "columns"')
    if not isinstance(columns, list) or not columns or not all(map(_is_column, columns)):
        raise InputError('"columns" is a list of objects such as {"down": ["QH", "4S"], "up": ["9C"]}')
    for number, column in enumerate(columns, 1):
        down = [(card, True) for card, _ in parse_pile(column.get("down"))]
        yield str(number), down + parse_pile(column.get("up"))
    if "stock" in data:
        yield "stock", parse_pile(data["stock"])
    yield from parse_settings(data, ["gone", "suits"])
    if not any(column.get("down") for column in columns):
        yield "hidden", "none"


def _is_column(column: Any) -> bool:
    return isinstance(column, dict) and column.keys() <= {"down", "up"}


def _iter_solvitaire_sections(data: Mapping[str, Any]) -> Iterator[SectionContents]:
    """Yield (label, contents) for each section of a JSON deal in Solvitaire's format."""
    if not isinstance(columns := data["tableaupiles"], list) or not columns:
        raise InputError('"tableau piles" is a list of columns')
    for number, column in enumerate(columns, 1):
        yield str(number), parse_pile(column, _parse_solvitaire_card)
    if "stock" in data:
        yield "stock", parse_pile(data["stock"], _parse_solvitaire_card)[::-1]  # Last card first.


@lru_cache(maxsize=256)
def _parse_solvitaire_card(name: str) -> ParsedCard:
    """Parse a Solvitaire card name. Ranks may be 1 and 11 to 13; a lowercase suit means face down."""
    card, is_marked = parse_card(_NUMBERED_RANK.sub(lambda rank: RANKS[int(rank[0]) - 1], name))
    return card, is_marked or normalize_text(name).strip(" .")[-1] in "shdc"
