"""The interface for editing a position one card at a time, as the web keypad does.

A position may be invalid while it is being edited. A card that has not been entered is `UNKNOWN`.
"""

from abc import ABC, abstractmethod
from collections import Counter
from typing import NamedTuple

from solver.core.challenge import Challenge
from solver.core.messages import Message


class CardLocation(NamedTuple):
    """The location of a card: `pile` is an index into `TableLayout.piles`."""

    pile: int
    height: int  # the number of cards under it


class CountField(NamedTuple):
    """An editable integer of a position, such as the number of rows left to deal."""

    name: str
    label: str
    value: int
    allowed_range: range


class ValidationIssue(NamedTuple):
    """The reason why a position is invalid, and the locations of the cards involved."""

    message: Message | str
    locations: tuple[CardLocation, ...] = ()


class PositionEditor[P](ABC):
    """A game's editing operations. Each returns a new position, without validating it."""

    needs_suits = True  # False if suits do not affect play
    max_face_down_count = 0  # in any one column of an initial deal
    challenge_type: type[Challenge[P]] | None = None

    @abstractmethod
    def with_pile(self, position: P, pile: int, cards: tuple[int, ...], face_down_count: int) -> P:
        """Return `position` with `cards`, bottom first, in the layout's pile at index `pile`."""

    @abstractmethod
    def count_unassigned_cards(self, position: P) -> Counter[int]:
        """Return the multiset of cards that an `UNKNOWN` card in `position` may be."""

    @abstractmethod
    def list_count_fields(self, position: P) -> list[CountField]: ...

    @abstractmethod
    def with_count(self, position: P, name: str, value: int) -> P:
        """Return `position` with the count field `name` set to `value`, from its `allowed_range`."""

    @abstractmethod
    def find_issue(self, position: P) -> ValidationIssue | None:
        """Return why `position` is invalid, or None. All its face-up cards must have been entered."""

    @abstractmethod
    def encode_position(self, position: P) -> bytes:
        """Encode `position` as JSON for storage. Unlike `Game.write`, this preserves an invalid one."""

    @abstractmethod
    def decode_position(self, data: bytes) -> P:
        """Decode the output of `encode_position`; raise `ValueError` if `data` does not match its schema."""

    def adapt_to_rules(self, position: P) -> P:
        """Convert a `position` that was entered under other rules of this game to the current rules."""
        return position

    def add_suit_to_pack(self, position: P, suit: int) -> P:
        """Return `position` with `suit` in its pack, if the pack has a suit that is not determined yet."""
        return position
