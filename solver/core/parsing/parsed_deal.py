"""The parser's output: a deal's labelled lines, before its game validates them."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from solver.core.errors import InputError
from solver.core.messages import Message
from solver.core.options import Option, OptionValues
from solver.core.parsing.card_parser import GAP, SUITLESS, ParsedCard, has_suited_card
from solver.core.parsing.diagnostics import DealError, ParserNote

SectionContents = tuple[str, list[ParsedCard] | str]  # a label with its cards, or with the text of a setting


@dataclass(frozen=True)
class TextSchema:
    """The labels and JSON keys that one game accepts."""

    game: str
    rule_options: tuple[Option, ...]
    move_examples: tuple[str, ...]
    pack_size: int
    labels: Mapping[str, str]  # maps a spelling to its label; to "" if it only numbers a line
    opening_labels: frozenset[str]  # the labels that can begin a deal
    setting_labels: frozenset[str]  # the labels whose value is not a list of cards
    parse_json_object: Callable[[Mapping[str, Any]], Iterable[SectionContents]]
    stock_sizes: tuple[int, ...] = ()  # indexed by the number of deals left
    allows_suitless_ranks: bool = False  # True if 1 to 3 ranks beside a short word are cards, not a title


@dataclass(slots=True)
class ParsedLine:
    """One tokenized line. `number` counts from 1."""

    number: int
    label: str  # "" if it has none
    text: str  # what follows the label
    cards: list[ParsedCard]
    invalid_tokens: list[str]  # the tokens that are not cards
    is_title: bool = False
    is_heading: bool = False  # a title that can only begin a deal, such as `Pyramid: Monday`
    prefix: str = ""  # the words in the label's position, in lower case, whether or not they are a label
    has_unknown_prefix: bool = False  # as in `Deck 12: KS ...`, where the prefix can only be a title


@dataclass
class ParsedDeal:
    """The lines of one deal, grouped by label ("" before any label). `number` counts deals from 1."""

    number: int
    sections: dict[str, list[ParsedLine]] = field(default_factory=dict)
    rules: OptionValues = field(default_factory=dict)  # those that the text states
    moves: list[str] = field(default_factory=list)
    saved_labels: set[str] = field(default_factory=set)  # `rules` and `moves`, if they were there
    notes: list[ParserNote] = field(default_factory=list)  # added by the game; reported once per file
    id: Any = None  # the user's own identifier of a JSON deal: any JSON value
    # The remaining fields are set only for text input, not for JSON.
    card_count: int = 0
    truncating_line: int | None = None  # the number of the title line that ended it
    ambiguous_title: ParsedLine | None = None  # a preceding title that may be a card or a move
    blank_lines: Collection[int] = ()  # the numbers of the blank lines in and around it

    @property
    def has_suits(self) -> bool:
        """Return whether any card was typed with its suit. Valid until the game assigns suits."""
        return any(has_suited_card(line.cards) for section in self.sections.values() for line in section)

    def get_cards(self, label: str) -> list[ParsedCard]:
        """Return the cards in the section `label`. A lone dash means an empty pile."""
        cards = [card for line in self.sections.get(label, ()) for card in line.cards]
        return [] if cards == [(GAP, False)] else cards

    def find_first_suitless_card(self, labels: Iterable[str]) -> tuple[ParsedLine, int]:
        """Return the line and the rank of the first suitless card under `labels`, which must exist."""
        lines = (line for label in labels for line in self.sections.get(label, ()))
        return next((line, card - SUITLESS) for line in lines for card, _ in line.cards if card >= SUITLESS)

    def get_setting(self, label: str) -> str | None:
        """Return the text after `label`; None if the deal has no such label."""
        if label not in self.sections:
            return None
        return " ".join(line.text for line in self.sections[label]).strip(" \t,;|.")

    def create_error(
        self, cause: Message | InputError | str, location: ParsedLine | str | None = None
    ) -> DealError:
        """Create an error for `location`: a line, a section's label, or None for the whole deal."""
        if isinstance(location, ParsedLine):
            lines = [location]
        elif location in self.sections:
            lines = self.sections[location]
        else:
            lines = [line for section in self.sections.values() for line in section]
            if self.truncating_line:
                cause = Message(
                    "{cause} (line {line} was read as a title)", cause=cause, line=self.truncating_line
                )
        return DealError(cause, self.number, (lines[0].number, lines[-1].number))
