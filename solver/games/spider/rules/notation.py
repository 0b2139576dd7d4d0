"""The text notation of Spider moves and positions."""

import re
from functools import lru_cache

from solver.core.cards import CARD_NAMES, SUITS, UNKNOWN, suit_of
from solver.core.errors import IllegalMoveError
from solver.games.spider.rules.deals import Layout
from solver.games.spider.rules.position import Position

DEAL = "deal"

_MOVE_PATTERN = re.compile(r"([0-9]{1,3})-([0-9]{1,3})(?:x([0-9]{1,3}))?")


def format_move(source: int, target: int, count: int) -> str:
    """Format a card move. `source` and `target` are 0-based; the notation is 1-based."""
    return f"{source + 1}-{target + 1}" + (f"x{count}" if count > 1 else "")


@lru_cache(maxsize=4096)
def parse_move(move: str) -> tuple[int, int, int]:
    """Parse a card move into (source, target, card count), with 0-based columns."""
    match = _MOVE_PATTERN.fullmatch(move)
    if not match:
        raise IllegalMoveError("a move is written 3-7, 3-7x4 or deal")
    return int(match[1]) - 1, int(match[2]) - 1, int(match[3] or 1)


def format_position(position: Position, layout: Layout) -> str:
    lines = []
    for number, (column, down) in enumerate(zip(position.columns, position.down, strict=True), 1):
        hidden = [CARD_NAMES[card] if card == UNKNOWN else f"<{CARD_NAMES[card]}>" for card in column[:down]]
        lines.append(" ".join([f"{number}:", *hidden, *map(CARD_NAMES.__getitem__, column[down:])]))
    if layout.stock_size:
        lines.append(" ".join(["stock:", *map(CARD_NAMES.__getitem__, position.stock)]))
    if position.gone:
        lines.append(" ".join(["gone:", *(SUITS[suit] for suit in position.gone)]))
    if position.gone or any(UNKNOWN in pile for pile in (*position.columns, position.stock)):
        lines.append(f"suits: {format_pack(position)}")
    if (
        not (any(position.down) or position.gone or layout.is_open)
        and len(position.stock) == layout.stock_size
    ):
        lines.append("hidden: none")  # Otherwise it would parse as an unmarked initial deal.
    return "\n".join(lines)


def format_pack(position: Position) -> str:
    """Return the suit count as text, or the suit letters if the known cards do not determine them."""
    known = (card for pile in (*position.columns, position.stock) for card in pile if card != UNKNOWN)
    if position.suits in (4, len({*position.gone, *map(suit_of, known)})):
        return str(position.suits)
    return " ".join(SUITS[suit] for suit in sorted(set(position.pack)))
