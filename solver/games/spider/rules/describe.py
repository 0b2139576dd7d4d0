"""Plain-English descriptions of Spider moves."""

from collections import Counter

from solver.core.cards import UNKNOWN
from solver.core.formatting import format_count
from solver.core.messages import TERMINAL_STYLE, TextStyle
from solver.games.spider.rules.notation import DEAL, parse_move
from solver.games.spider.rules.position import Position
from solver.games.spider.rules.referee import SpiderReferee


def describe_move(
    position: Position, move: str, style: TextStyle = TERMINAL_STYLE, is_played: bool = False
) -> str:
    """Describe a legal `move` as a sentence without its full stop, in the past tense if `is_played`."""
    after = SpiderReferee(position, "relaxed").replay([move]).position()
    finished_suits = (Counter(after.gone) - Counter(position.gone)).elements()
    effects = [
        f"{style.describe_finished_run(suit)} {'left' if is_played else 'leaves'}" for suit in finished_suits
    ]
    for number, (cards, down, previous_down) in enumerate(
        zip(after.columns, after.down, position.down, strict=True), 1
    ):
        if down < previous_down and style.describes_reveals:
            card_text = "a card" if cards[down] == UNKNOWN else f"the {style.describe_card(cards[down])}"
            effects.append(f"{card_text} {'turned' if is_played else 'turns'} up in column {number}")
    if move == DEAL:
        action = f"{'Dealt' if is_played else 'Deal'} {_describe_deal(position)}"
    else:
        action = f"{'Moved' if is_played else 'Move'} {_describe_card_move(position, move, style)}"
    return "; ".join([action, *effects])


def _describe_deal(position: Position) -> str:
    if len(position.stock) < len(position.columns):
        return f"the last {format_count(len(position.stock), 'card')} from the stock"
    return "a row from the stock"


def _describe_card_move(position: Position, move: str, style: TextStyle) -> str:
    source, target, count = parse_move(move)
    cards, target_cards = position.columns[source][-count:], position.columns[target]
    cards_text = f"the {style.describe_card(cards[0])}"
    if count > 1:
        cards_text = f"the {style.describe_run(cards[0], cards[-1])}"
    target_text = (
        f"onto the {style.describe_card(target_cards[-1])} in column" if target_cards else "to empty column"
    )
    return f"{cards_text} from column {source + 1} {target_text} {target + 1}"
