"""The parser's errors and notes, as typed data."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from solver.core.errors import InputError
from solver.core.log import log_warning
from solver.core.messages import Message


class FileReadError(InputError):
    """A file cannot be opened or decoded. The message includes its name."""


class LineError(InputError):
    """A line of a text is invalid. `line_number` counts from 1, and `message` is the cause without it."""

    def __init__(self, line_number: int, message: Message | BaseException | str) -> None:
        super().__init__(line_number, message)
        self.line_number, self.message = line_number, message

    def __str__(self) -> str:
        return f"line {self.line_number}: {self.message}"


class DealError(InputError):
    """One deal of a text is invalid.

    `message` is the cause without its location, for a `TextStyle`; `reason` is its terminal text.
    `deal_number` counts from 1, as does `line_range`: the first and last line at fault, if they are known.
    """

    def __init__(
        self,
        message: Message | BaseException | str,
        deal_number: int,
        line_range: tuple[int, int] | None = None,
    ) -> None:
        super().__init__(message, deal_number, line_range)
        self.message, self.reason = message, str(message)
        self.deal_number, self.line_range = deal_number, line_range

    def __str__(self) -> str:
        return f"deal {self.deal_number}{', ' if self.line_range else ': '}{self.format_without_deal()}"

    def format_without_deal(self) -> str:
        """Format the lines and the reason, for a text that holds only one deal."""
        if self.line_range is None:
            return self.reason
        first, last = self.line_range
        return f"line {first}: {self.reason}" if first == last else f"lines {first}-{last}: {self.reason}"


class ParserNote(NamedTuple):
    """A decision of the parser that the user should know about."""

    kind: Literal["skipped_lines", "assigned_suits", "overridden_rules"]
    text: str  # a sentence that starts in lower case


type NoteHandler = Callable[[ParserNote], None]


def log_note(parser_note: ParserNote) -> None:
    log_warning(f"Note: {parser_note.text}")
