"""Plain-English descriptions of Pyramid moves."""

from solver.core.cards import UNKNOWN
from solver.core.messages import TERMINAL_STYLE, TextStyle
from solver.games.pyramid.rules.notation import DRAW, RECYCLE, parse_removal
from solver.games.pyramid.rules.position import Position


def describe_move(
    position: Position, move: str, style: TextStyle = TERMINAL_STYLE, is_played: bool = False
) -> str:
    """Describe a legal `move` as a sentence without its full stop, in the past tense if `is_played`."""
    if move == DRAW:
        top = (
            "the top card"
            if position.stock[0] == UNKNOWN
            else f"the {style.describe_card(position.stock[0])}"
        )
        return f"Drew {top} from the stock" if is_played else f"Draw: put {top} from the stock on the waste"
    if move == RECYCLE:
        verb = "Turned" if is_played else "Turn"
        return f"{verb} the waste over to be the stock, for pass {position.pass_number + 1}"
    cards = [
        f"the {style.describe_card(card)}{_describe_origin(position, card)}" for card in parse_removal(move)
    ]
    return f"{'Removed' if is_played else 'Remove'} {' and '.join(cards)}"


def _describe_origin(position: Position, card: int) -> str:
    """Return the suffix " (stock)" or " (waste)" for `card`, or "" for a pyramid card."""
    return " (stock)" if card in position.stock else " (waste)" if card in position.waste else ""
