"""Messages whose values stay typed until a `TextStyle` formats them for the terminal or the web."""

from collections.abc import Mapping
from dataclasses import dataclass
from string import Formatter
from typing import Any, NamedTuple

from solver.core.cards import CARD_NAMES, RANK_NAMES, SUIT_NAMES, describe_card, rank_of


class MessageTemplate(NamedTuple):
    """A format string, and an alternative for the web where the terminal's refers to the command line."""

    terminal: str
    web: str | None = None


@dataclass(frozen=True, init=False)
class Message:
    """A template and its unformatted values. It can be an exception's argument; `str()` gives terminal text.

    Beside the standard format specs, a field can have `card` (an int), `move` (in notation), `option` (an
    option's name) or `options` (a mapping of names to values). A value can be a message or an exception.
    """

    template: MessageTemplate
    values: Mapping[str, Any]

    def __init__(self, template: MessageTemplate | str, /, **values: Any) -> None:
        vars(self).update(
            template=MessageTemplate(template) if isinstance(template, str) else template, values=values
        )

    def __str__(self) -> str:
        return TERMINAL_STYLE.format_message(self)


class TextStyle(Formatter):
    """How cards, moves and options appear in text. This base class is the terminal's style."""

    is_terminal = True

    @property
    def describes_reveals(self) -> bool:
        """Return whether the description of a move names the card that it reveals."""
        return True

    def format_message(self, message: Message | BaseException | str) -> str:
        """Format `message`, or the message of an exception. A plain string is returned unchanged."""
        match message:
            case Message(template=template, values=values):
                text = template.terminal if self.is_terminal or template.web is None else template.web
                return self.vformat(text, (), values)
            case BaseException(args=[Message() | BaseException() as argument]):
                return self.format_message(argument)
        return str(message)

    def format_field(self, value: Any, format_spec: str) -> str:
        """Format `value`, with the extra format specs `card`, `move`, `option` and `options`."""
        match format_spec:
            case "card":
                return self.format_card(value)
            case "move":
                return self.format_move(value)
            case "option":
                return self.format_option_name(value)
            case "options":
                return self.format_options(value)
        if isinstance(value, Message | BaseException):
            return self.format_message(value)
        return format(value, format_spec)

    def format_card(self, card: int) -> str:
        """Return the short name of `card`, such as `QH`."""
        return CARD_NAMES[card]

    def format_move(self, move: str) -> str:
        """Return the display form of `move`, which is in the game's notation."""
        return move

    def format_option_name(self, name: str) -> str:
        return f"--{name}"

    def format_options(self, values: Mapping[str, Any]) -> str:
        """Return options with their values, such as `--overlap --passes 3`."""
        return " ".join(
            f"--{name}" if value is True else f"--{name} {value}" for name, value in values.items()
        )

    def describe_card(self, card: int) -> str:
        """Return the long name of `card`, such as `queen of hearts`."""
        return describe_card(card)

    def describe_run(self, highest_card: int, lowest_card: int) -> str:
        """Return the name of a run in one suit, such as `nine to seven of clubs`."""
        return f"{RANK_NAMES[rank_of(highest_card)]} to {self.describe_card(lowest_card)}"

    def describe_finished_run(self, suit: int) -> str:
        return f"a run of {SUIT_NAMES[suit]}"


TERMINAL_STYLE = TextStyle()
