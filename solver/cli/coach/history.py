"""The history of the user's answers in a coached game, which supports undo and correction."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from solver.core.cards import CARD_NAMES
from solver.core.errors import IllegalMoveError, InputError
from solver.core.game_record import GameRecord


@dataclass(frozen=True)
class UndoEvent:
    move_count: int


type Event = str | int | UndoEvent  # a move, a revealed card, or an undo of moves


@dataclass(frozen=True)
class Snapshot:
    """The state of a coached game after an answer."""

    record: GameRecord[Any]
    pending_cards: tuple[int, ...] = ()  # cards named so far, out of several revealed by one move

    def list_unnamed_cards(self) -> list[str]:
        """Return the location descriptions of the face-up cards that the user has not named yet."""
        return self.record.game.list_unnamed_cards(self.record.position)[len(self.pending_cards) :]

    def apply_events(self, events: Sequence[Event]) -> Snapshot:
        """Return the snapshot after `events`. Raises `InputError` if one is invalid at its turn."""
        snapshot = self
        for event in events:
            match event:
                case UndoEvent(move_count):
                    snapshot = snapshot._undo_moves(move_count)
                case str():
                    snapshot = snapshot._play_move(event)
                case int():
                    snapshot = snapshot._reveal_card(event)
        return snapshot

    def _undo_moves(self, move_count: int) -> Snapshot:
        if self.pending_cards:
            location = self.list_unnamed_cards()[0]
            raise InputError(f"before going back, type the card that turned up: {location}")
        return Snapshot(self.record.undo(move_count))

    def _play_move(self, move: str) -> Snapshot:
        if locations := self.list_unnamed_cards():
            raise InputError(f"before {move}, type the card that turned up: {locations[0]}")
        try:
            return Snapshot(self.record.play(move))
        except IllegalMoveError as error:
            raise InputError(error) from None

    def _reveal_card(self, card: int) -> Snapshot:
        """Return the snapshot with `card` as the next unnamed card. It is pending until all are named."""
        if not (locations := self.list_unnamed_cards()):
            raise InputError(f"{CARD_NAMES[card]} is one card too many: no other has turned up")
        cards = (*self.pending_cards, card)
        if len(locations) > 1:
            return Snapshot(self.record, cards)
        try:
            return Snapshot(self.record.reveal_cards(cards).infer_unknown_cards())
        except IllegalMoveError as error:  # under `when-stuck`, a revealed card can rule out an earlier move
            raise InputError(error) from None


class AnswerHistory:
    """The events of each answer, and the snapshot after it. A method that raises changes nothing."""

    def __init__(self, record: GameRecord[Any]) -> None:
        self._snapshots = [Snapshot(record.infer_unknown_cards())]
        self._answers: list[list[Event]] = []

    @property
    def current(self) -> Snapshot:
        return self._snapshots[-1]

    def add_answer(self, events: Sequence[Event]) -> None:
        """Apply the `events` of one input line, as a unit that `undo_answer` reverts."""
        self._snapshots.append(self.current.apply_events(events))
        self._answers.append(list(events))

    def undo_answer(self) -> None:
        if not self._answers:
            raise InputError("there is nothing to undo")
        del self._snapshots[-1], self._answers[-1]

    def correct_card(self, wrong_card: int, right_card: int) -> None:
        """Replace the latest reveal of `wrong_card` by `right_card`, and reapply every answer."""
        answers = [list(events) for events in self._answers]
        matches = [
            (events, index) for events in answers for index, event in enumerate(events) if event == wrong_card
        ]
        if not matches:
            raise InputError(
                f"you have not typed {CARD_NAMES[wrong_card]}; to change the first position, quit and edit it"
            )
        events, index = matches[-1]
        events[index] = right_card
        snapshots = self._snapshots[:1]
        for events in answers:
            snapshots.append(snapshots[-1].apply_events(events))
        self._snapshots, self._answers = snapshots, answers
