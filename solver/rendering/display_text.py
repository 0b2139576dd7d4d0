"""The text style of the web pages, which replaces CLI notation with symbols and phrases."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import Any

from solver.core.cards import CARDS_BY_NAME, RANK_NAMES, RANKS, UNKNOWN, rank_of, suit_of
from solver.core.game import Game
from solver.core.messages import TextStyle
from solver.storage.run_key import PERSON_PREFIX, SOLVER

_RANK_LABELS = tuple("10" if rank == "T" else rank for rank in RANKS)
_SUIT_SYMBOLS = "♠♥♦♣"
_COMPACT_SYMBOLS = str.maketrans("-x", "→×")
_TEXT_VARIATION_SELECTOR = "\ufe0e"  # prevents phones from rendering a suit symbol as an emoji


@dataclass(frozen=True)
class WebStyle(TextStyle):
    """Formats cards with suit symbols, and rules as phrases instead of CLI flags."""

    game: Game[Any]
    shows_suits: bool = True  # False where the user entered only ranks
    is_brief: bool = False  # describe moves with short card names, and omit revealed cards

    is_terminal = False

    @property
    def describes_reveals(self) -> bool:
        return not self.is_brief

    def format_card(self, card: int) -> str:
        if card == UNKNOWN:
            return "unknown cards"
        rank = _RANK_LABELS[rank_of(card)]
        return rank + _SUIT_SYMBOLS[suit_of(card)] + _TEXT_VARIATION_SELECTOR if self.shows_suits else rank

    def format_move(self, move: str) -> str:
        return "+".join(
            self.format_card(CARDS_BY_NAME[name]) if name in CARDS_BY_NAME else name
            for name in move.split("+")
        )

    def format_compact_move(self, move: str) -> str:
        """Return `move` for a list of moves: `3→7×4` for `3-7x4`."""
        return self.format_move(move).translate(_COMPACT_SYMBOLS)

    def format_option_name(self, name: str) -> str:
        labels = self.game.rule_labels.get(name)
        return f"“{labels.label if labels else name}”"

    def format_options(self, values: Mapping[str, Any]) -> str:
        options = {option.name: option for option in self.game.rule_options}
        return " ".join(
            f"“{self.game.describe_rule(options[name], options[name].parse_value(value))}”"
            for name, value in values.items()
        )

    def describe_card(self, card: int) -> str:
        if card == UNKNOWN:
            return super().describe_card(card)
        if self.is_brief:
            return self.format_card(card)
        return super().describe_card(card) if self.shows_suits else RANK_NAMES[rank_of(card)]

    def describe_run(self, highest_card: int, lowest_card: int) -> str:
        if self.is_brief:
            return f"{self.format_card(highest_card)}–{self.format_card(lowest_card)}"
        return super().describe_run(highest_card, lowest_card)

    def describe_finished_run(self, suit: int) -> str:
        return super().describe_finished_run(suit) if self.shows_suits else "a run"


def format_rule_summary(game: Game[Any], included_defaults: Container[str] = ()) -> str:
    """Format the suit count, the non-default rules, and the rules named in `included_defaults`."""
    return ", ".join(game.list_rule_phrases(included_defaults)) or "standard rules"


def format_player_name(player: str) -> str:
    """Return the display name for a value of the `player` column."""
    return "the solver" if player == SOLVER else player.removeprefix(PERSON_PREFIX)
