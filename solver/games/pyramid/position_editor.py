"""Pyramid's `PositionEditor` implementation."""

from collections import Counter
from dataclasses import replace

from solver.core.cards import UNKNOWN
from solver.core.messages import Message
from solver.core.options import UNLIMITED, OptionValues
from solver.core.position_editor import CardLocation, CountField, PositionEditor, ValidationIssue
from solver.games.pyramid.rules.challenge import DailyChallenge
from solver.games.pyramid.rules.goals import parse_goal
from solver.games.pyramid.rules.position import DECK, PYRAMID_SIZE, Position
from solver.games.pyramid.rules.referee import COVER_INDICES, is_consistent
lazy from solver.games.pyramid.rules.serialization import decode_position, encode_position

_STOCK, _WASTE, _APEX = range(3)  # pile indices in the table layout
_TALON_SIZE = len(DECK) - PYRAMID_SIZE
_MAX_EDITOR_PASSES = 9


class PyramidPositionEditor(PositionEditor[Position]):
    needs_suits = False
    challenge_type = DailyChallenge

    def __init__(self, rules: OptionValues) -> None:
        self._rules, self._goal = rules, parse_goal(rules)

    def with_pile(
        self, position: Position, pile: int, cards: tuple[int, ...], face_down_count: int
    ) -> Position:
        if pile < _APEX:
            return replace(position, waste=cards) if pile == _WASTE else replace(position, stock=cards[::-1])
        pyramid = list(position.pyramid)
        pyramid[pile - _APEX] = cards[0] if cards else None
        # A removed card implies that its covers were removed, so clear those that are unknown.
        for index, covers in enumerate(COVER_INDICES):
            for cover in covers:
                if not cards and pyramid[index] is None and pyramid[cover] == UNKNOWN:
                    pyramid[cover] = None
        return replace(position, pyramid=tuple(pyramid))

    def count_unassigned_cards(self, position: Position) -> Counter[int]:
        return Counter(position.list_unseen_cards())

    def list_count_fields(self, position: Position) -> list[CountField]:
        passes = self._rules["passes"]
        last_pass = _MAX_EDITOR_PASSES if passes == UNLIMITED else passes
        counts = [
            CountField("stock", "In the stock", len(position.stock), range(_TALON_SIZE + 1)),
            CountField("waste", "In the waste", len(position.waste), range(_TALON_SIZE + 1)),
        ]
        if max(last_pass, position.pass_number) > 1:
            counts.append(CountField("pass_number", "Pass", position.pass_number, range(1, last_pass + 1)))
        if goal := self._goal:
            name, label = ("score", "Points so far") if goal.rank is None else ("collected", "Removed so far")
            counts.append(CountField(name, label, goal.get_progress(position), range(goal.amount)))
        return counts

    def with_count(self, position: Position, name: str, value: int) -> Position:
        """Set the count field `name` to `value`. A resized pile keeps its top cards."""
        padding = (UNKNOWN,) * value
        if name == "stock":
            return replace(position, stock=(position.stock + padding)[:value])
        if name == "waste":
            return replace(position, waste=(padding + position.waste)[len(position.waste) :])
        if name == "pass_number":
            return replace(position, pass_number=value)
        return replace(position, score=value) if name == "score" else replace(position, collected=value)

    def find_issue(self, position: Position) -> ValidationIssue | None:
        for index, covers in enumerate(COVER_INDICES):
            for cover in covers:
                if position.pyramid[index] is None and (card := position.pyramid[cover]) is not None:
                    message = Message("This {card:card} covers a card that is marked as gone.", card=card)
                    return ValidationIssue(message, (CardLocation(_APEX + cover, 0),))
        tops = (CardLocation(_STOCK, len(position.stock) - 1), CardLocation(_WASTE, len(position.waste) - 1))
        if (talon_size := len(position.stock) + len(position.waste)) > _TALON_SIZE:
            return ValidationIssue(
                f"The stock and the waste hold {talon_size} cards, but a deal leaves them {_TALON_SIZE}.",
                tops,
            )
        if not is_consistent(position, self._rules["faces"]):
            return ValidationIssue(
                "The cards that are missing cannot all have left as pairs and kings. "
                "Check the cards, and the numbers in the stock and the waste."
            )
        return None

    def encode_position(self, position: Position) -> bytes:
        return encode_position(position)

    def decode_position(self, data: bytes) -> Position:
        return decode_position(data)

    def adapt_to_rules(self, position: Position) -> Position:
        return position if self._goal else replace(position, score=0, collected=0)
