"""The actions that change a study. Each class is the schema of a request's body."""

from dataclasses import replace
from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct

from solver.core.cards import UNKNOWN
from solver.core.errors import InputError
from solver.core.parsing.card_parser import SUITLESS
from solver.core.position_editor import CardLocation
from solver.web.gestures import MoveInput, parse_move
from solver.web.pages.new_game import RuleValues, create_game
from solver.web.studies import card_entry, creation, cursor, pile_editing, text_format, validation
from solver.web.studies.study import Study

MAX_UNDO_DEPTH = 200  # edits per study


class Action(Struct, kw_only=True, rename="camel"):
    # An edit can be undone. A move needs a closed editor, and clears the undo stack. A selection is neither.
    category: ClassVar[Literal["edit", "move", "selection"]] = "selection"

    revision: int  # of the study that the page showed

    def apply(self, study: Study) -> Study:
        """Return the study that results; raise `InputError` if the action is not possible."""
        raise NotImplementedError

    def creates_study(self, study: Study) -> bool:
        """Return whether `apply` returns a new study, to be stored beside `study`."""
        return False


# Edits


class _Edit(Action):
    category = "edit"


class EnterCard(_Edit):
    card: Annotated[int, Meta(ge=0, lt=SUITLESS + 13)]

    def apply(self, study: Study) -> Study:
        return card_entry.enter_card(study, self.card)


class EnterNextInRun(_Edit):
    suit: Annotated[int, Meta(ge=0, lt=4)]

    def apply(self, study: Study) -> Study:
        return card_entry.enter_next_in_run(study, self.suit)


class SwapCards(_Edit):
    pile: int
    height: int

    def apply(self, study: Study) -> Study:
        return card_entry.swap_cards(study, CardLocation(self.pile, self.height))


class RemoveCard(_Edit):
    def apply(self, study: Study) -> Study:
        return pile_editing.remove_card(study)


class InsertBlank(_Edit):
    def apply(self, study: Study) -> Study:
        return pile_editing.insert_blank(study)


class SetFaceDownCount(_Edit):
    count: int

    def apply(self, study: Study) -> Study:
        return pile_editing.set_face_down_count(study, self.count)


class SetCount(_Edit):
    name: str
    value: int

    def apply(self, study: Study) -> Study:
        return pile_editing.set_count(study, self.name, self.value)


class ConvertToUnderWay(_Edit):
    def apply(self, study: Study) -> Study:
        return pile_editing.convert_to_under_way(study)


class ChangeRules(_Edit):
    rules: RuleValues
    keeps_other_rules: bool = False

    def apply(self, study: Study) -> Study:
        rules = {**study.game.explicit_rules, **self.rules} if self.keeps_other_rules else self.rules
        return creation.change_rules(study, create_game(study.game.name, rules))


class Paste(_Edit):
    """Enter `text` as cards on the keypad if possible, else as a challenge's new board or a new study."""

    text: str

    def apply(self, study: Study) -> Study:
        if cards := self._list_keypad_cards(study):
            for card in cards:
                study = card_entry.enter_card(study, card)
            return study
        if study.challenge and not study.is_editing:  # Only a board being entered stays in its challenge.
            return text_format.parse_study(self.text, study.game.with_rules(study.challenge.no_goal_rules))
        return text_format.parse_study(self.text, study.game, study.challenge)

    def creates_study(self, study: Study) -> bool:
        if self._list_keypad_cards(study):
            return False
        is_new_board = study.challenge is not None and study.is_editing and not study.moves
        return not (is_new_board and self.apply(study).challenge == study.challenge)

    def _list_keypad_cards(self, study: Study) -> list[int]:
        """Return the cards of `text`, or an empty list if there are more of them than are unnamed."""
        cards = text_format.parse_card_list(self.text)
        unknown_count = sum(pile.cards.count(UNKNOWN) for pile in study.piles)
        return cards if study.keypad_target and len(cards) <= min(max(unknown_count, 1), SUITLESS - 1) else []


# Selections


class StartEditing(Action):
    def apply(self, study: Study) -> Study:
        return cursor.start_editing(study)


class StartEditingStock(Action):
    def apply(self, study: Study) -> Study:
        return cursor.start_editing_stock(study)


class SelectCard(Action):
    pile: int
    height: int | None = None

    def apply(self, study: Study) -> Study:
        return cursor.select_card(study, self.pile, self.height)


class MoveCursorHorizontally(Action):
    step: int

    def apply(self, study: Study) -> Study:
        return cursor.move_horizontally(study, self.step)


class MoveCursorVertically(Action):
    step: int

    def apply(self, study: Study) -> Study:
        return cursor.move_vertically(study, self.step)


class FinishEditing(Action):
    def apply(self, study: Study) -> Study:
        return validation.finish_editing(study)


class FindShorterWin(Action):
    def apply(self, study: Study) -> Study:
        return replace(study, is_shortening=True)


class SearchLonger(Action):
    def apply(self, study: Study) -> Study:
        return replace(study, answer=study.answer and study.answer.with_longer_search())


class StartNextBoard(Action):
    """Return a blank next board, which the route stores unless that board exists."""

    def apply(self, study: Study) -> Study:
        return creation.create_next_board(study)


class Undo(Action):
    """Undo the last edit, or the last move if the undo stack is empty."""

    def apply(self, study: Study) -> Study:
        if study.is_editing or not study.record.ply:
            raise InputError("there is nothing to undo. Tap a card to correct it")
        return study.seek(study.record.ply - 1)


# Moves


class _Move(Action):
    category = "move"


class PlayMove(_Move):
    move_input: MoveInput

    def apply(self, study: Study) -> Study:
        return study.play(parse_move(study.game, study.record.position, self.move_input))


class FollowLine(_Move):
    """Play the moves that the page showed, since a refined answer has other lines at the same revision."""

    moves: Annotated[tuple[str, ...], Meta(min_length=1)]

    def apply(self, study: Study) -> Study:
        return replace(study.play(*self.moves), followed_move_count=len(self.moves))


class StepForward(_Move):
    def apply(self, study: Study) -> Study:
        return study.seek(min(study.record.ply + 1, study.full_record.ply))


class StepBack(_Move):
    def apply(self, study: Study) -> Study:
        return study.seek(max(study.record.ply - 1, 0))


class Seek(_Move):
    ply: int

    def apply(self, study: Study) -> Study:
        return study.seek(self.ply)


class SwitchToVariation(_Move):
    index: int

    def apply(self, study: Study) -> Study:
        if self.index not in range(len(study.variations)):
            return study
        return study.switch_to_variation(study.variations[self.index])


ACTION_TYPES: frozendict[str, type[Action]] = frozendict(
    {
        "put": EnterCard,
        "run": EnterNextInRun,
        "swap": SwapCards,
        "remove": RemoveCard,
        "insert": InsertBlank,
        "down": SetFaceDownCount,
        "count": SetCount,
        "under-way": ConvertToUnderWay,
        "rules": ChangeRules,
        "paste": Paste,
        "edit": StartEditing,
        "edit-stock": StartEditingStock,
        "select": SelectCard,
        "step": MoveCursorHorizontally,
        "climb": MoveCursorVertically,
        "finish": FinishEditing,
        "shorter-win": FindShorterWin,
        "search-longer": SearchLonger,
        "next-board": StartNextBoard,
        "undo": Undo,
        "move": PlayMove,
        "follow": FollowLine,
        "forward": StepForward,
        "back": StepBack,
        "go": Seek,
        "other-line": SwitchToVariation,
    }
)


def apply_action(action: Action, study: Study, undo_stack: list[Study]) -> Study:
    """Apply `action`, and update `undo_stack`, which holds the study before each of its recent edits."""
    study = replace(study, notes=())
    if isinstance(action, Undo) and undo_stack:
        return undo_stack.pop()
    if action.category == "move" and study.is_editing:
        raise InputError("first finish the cards, and press Solve")
    changed = action.apply(study)
    has_entered_cards = changed.is_answerable and not study.is_answerable
    if not isinstance(action, FollowLine) and (
        has_entered_cards or changed.record.moves != study.record.moves
    ):
        changed = replace(changed, followed_move_count=0)
    if action.category == "move":
        undo_stack.clear()
    elif action.category == "edit":
        undo_stack[:] = [*undo_stack[1 - MAX_UNDO_DEPTH :], study]
    return changed
