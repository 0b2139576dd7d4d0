"""The interface of a game's reference implementation of its rules."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Self

from solver.core.errors import IllegalMoveError
from solver.core.messages import Message, MessageTemplate

ILLEGAL_MOVE_IN_LINE = MessageTemplate("move {number}, {move:move}: {cause}")


class Referee[P](ABC):
    """A mutable game in progress. It shares no logic with any search, so it can verify their results."""

    @abstractmethod
    def play(self, move: str) -> None:
        """Play `move`, or change nothing and raise `IllegalMoveError`, whose argument is the rule."""

    @abstractmethod
    def legal_moves(self) -> list[str]: ...

    @abstractmethod
    def position(self) -> P:
        """Return the current position, including its face-down cards."""

    @abstractmethod
    def view(self) -> P:
        """Return the current position with `UNKNOWN` for each unseen card."""

    @property
    @abstractmethod
    def won(self) -> bool: ...

    @property
    @abstractmethod
    def cleared_count(self) -> int:
        """Return the number of cards removed from play."""

    @property
    @abstractmethod
    def hidden_count(self) -> int:
        """Return the number of cards that have never been seen. A move that lowers it is a *reveal*."""

    @property
    def score(self) -> int | None:
        """Return the points earned since this referee's start position; None if the game has no score."""
        return None

    def replay(self, moves: Iterable[str]) -> Self:
        """Play `moves` and return `self`. Raise `IllegalMoveError` with an illegal move's 1-based number."""
        for number, move in enumerate(moves, 1):
            try:
                self.play(move)
            except IllegalMoveError as error:
                raise IllegalMoveError(
                    Message(ILLEGAL_MOVE_IN_LINE, number=number, move=move, cause=error)
                ) from None
        return self
