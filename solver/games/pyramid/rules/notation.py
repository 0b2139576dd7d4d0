"""Text notation for Pyramid moves and positions."""

from functools import lru_cache

from solver.core.cards import CARD_NAMES, CARDS_BY_NAME, rank_of
from solver.core.errors import IllegalMoveError
from solver.games.pyramid.rules.position import Position

DRAW = "draw"
RECYCLE = "recycle"
REMOVED = "--"
COUNTER_DEFAULTS = {"pass": 1, "score": 0, "collected": 0}  # by label, the value in a new deal


@lru_cache(maxsize=4096)
def format_removal(*cards: int) -> str:
    """Format the removal of a king, or of a pair with its lower rank first."""
    return "+".join(CARD_NAMES[card] for card in sorted(cards, key=rank_of))


@lru_cache(maxsize=4096)
def parse_removal(move: str) -> tuple[int, ...]:
    """Return the one or two cards of `move`, which must not be a draw or a recycle."""
    names = move.split("+")
    if len(names) > 2 or not all(name in CARDS_BY_NAME for name in names):
        raise IllegalMoveError("a move is written 6D+7H, KS, draw or recycle")
    return tuple(CARDS_BY_NAME[name] for name in names)


def get_changed_counters(position: Position) -> dict[str, int]:
    """Return the counters of `position` that differ from `COUNTER_DEFAULTS`, by label."""
    counters = zip(COUNTER_DEFAULTS, (position.pass_number, position.score, position.collected), strict=True)
    return {label: count for label, count in counters if count != COUNTER_DEFAULTS[label]}


def format_position(position: Position) -> str:
    lines = [
        ["pyramid:", *[REMOVED if card is None else CARD_NAMES[card] for card in position.pyramid]],
        ["stock:", *map(CARD_NAMES.__getitem__, position.stock)],
    ]
    if position.waste:
        lines.append(["waste:", *map(CARD_NAMES.__getitem__, position.waste)])
    lines += [[f"{label}:", str(count)] for label, count in get_changed_counters(position).items()]
    if position.gone:
        lines.append(["gone:", *map(CARD_NAMES.__getitem__, position.gone)])
    return "\n".join(map(" ".join, lines))
