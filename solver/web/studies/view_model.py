"""The view model of the Solve page. `pages/solve/types.js` mirrors it."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from solver.core.cards import UNKNOWN, rank_of
from solver.core.formatting import format_count
from solver.core.parsing.card_parser import GAP, SUITLESS
from solver.core.position_editor import CardLocation
from solver.core.results import Line, count_common_moves
from solver.rendering.display_text import format_rule_summary
from solver.rendering.scenes import Layout, Scene, serialize_layout, serialize_scenes
from solver.web.gestures import AvailableActions, list_available_actions
from solver.web.studies.answer_formatting import AnswerView, format_answer, format_steps
from solver.web.studies.editor_view import (
    KeypadView,
    PileEditorView,
    build_keypad_view,
    build_pile_editor_view,
)
from solver.web.studies.study import Study
from solver.web.task_messages import Progress


class EndingView(Struct):
    outcome: str
    text: str


class StudyView(Struct, rename="camel"):
    revision: int
    title: str
    subtitle: str
    layout: Layout
    scenes: list[Scene]  # The scene before the last move, unless editing, and then the current one.
    cursor_card_id: int | None  # The id of the keypad's target.
    shows_face_down_cards: bool  # Whether named face-down cards are shown.
    actions: AvailableActions | None
    keypad: KeypadView | None
    is_editing: bool
    pile_editor: PileEditorView | None
    ending: EndingView | None
    ply: int
    moves: list[str]
    played_steps: list[str]  # The line that was just followed, for the player to copy.
    variations: list[str]
    has_next_board: bool
    can_enter_stock: bool
    notes: list[str]
    answer: AnswerView | None
    progress: Progress | None


class _Table(NamedTuple):
    layout: Layout
    scenes: list[Scene]
    cursor_card_id: int | None


def needs_answer(study: Study) -> bool:
    return study.is_answerable and not (study.ending and study.ending.outcome == "won")


def build_study_view(study: Study, progress: Progress | None) -> StudyView:
    """Build the page's state; `progress` is that of the background task, if one is pending."""
    table, answer = _build_table(study), study.current_answer if needs_answer(study) else None
    record, style, is_challenge = study.record, study.style, study.challenge is not None
    actions = list_available_actions(study.game, record.position) if study.is_answerable else None
    return StudyView(
        revision=study.revision,
        title=study.game.title,
        subtitle=format_subtitle(study),
        layout=table.layout,
        scenes=table.scenes,
        cursor_card_id=table.cursor_card_id,
        shows_face_down_cards=study.is_editing or not study.game.is_fully_known(study.known_start),
        actions=actions,
        keypad=None if study.is_answerable else build_keypad_view(study),
        is_editing=study.is_editing,
        pile_editor=build_pile_editor_view(study) if study.can_resize_piles else None,
        ending=_build_ending_view(study),
        ply=record.ply,
        moves=study.move_labels,
        played_steps=_list_played_steps(study),
        variations=[_describe_variation(study, variation) for variation in study.variations],
        has_next_board=_has_next_board(study),
        can_enter_stock=_can_enter_stock(study),
        notes=_list_notes(study),
        answer=format_answer(answer, record.position, record.moves, style, is_challenge) if answer else None,
        progress=progress,
    )


def format_subtitle(study: Study) -> str:
    if challenge := study.challenge:
        progress = f"{study.challenge_total:,} of {challenge.describe_goal()}"
        return f"Daily challenge · Board {challenge.board_number}: {progress}"
    # The most disputed rule is shown even at its default, since a wrong value is easy to overlook.
    return format_rule_summary(study.game, included_defaults=study.game.disputed_rules[:1])


def list_card_ids(study: Study, start_locations: Iterable[CardLocation]) -> list[int]:
    """Return the id of the card at each of `start_locations` that holds one."""
    locations = study.card_locations
    return [locations.index(location) for location in start_locations if location in locations]


def _build_table(study: Study) -> _Table:
    """Build the table. While piles can be resized, a `GAP` card marks each empty slot that can be filled."""
    layout = serialize_layout(study.frames[0])
    scenes = serialize_scenes(study.game, study.frames[-1:] if study.is_editing else study.frames[-2:])
    cards, target = layout["cards"], study.keypad_target
    cursor_card_id = next(iter(list_card_ids(study, [target] if target else [])), None)
    for pile_index, pile in enumerate(study.piles if study.can_resize_piles else ()):
        is_target = target == CardLocation(pile_index, len(pile.cards))
        if is_target or (pile.kind == "place" and not pile.cards):
            cursor_card_id = len(cards) if is_target else cursor_card_id
            scenes[0]["piles"][pile_index]["cardIds"] += (len(cards),)
            cards.append(GAP)
    layout["cards"] = [card if study.shows_suits or card < 0 else SUITLESS + rank_of(card) for card in cards]
    return _Table(layout, scenes, cursor_card_id)


def _list_played_steps(study: Study) -> list[str]:
    """List the moves of the line just followed, unless it is one move that the table still highlights."""
    if study.is_editing or study.followed_move_count < (2 if study.is_answerable else 1):
        return []
    return [step.text for step in format_steps(study.record.moves[-study.followed_move_count :], study.style)]


def _describe_variation(study: Study, variation: Line) -> str:
    common_count = count_common_moves(variation, study.moves)
    return f"From move {common_count + 1}: {format_count(len(variation) - common_count, 'other move')}"


def _list_notes(study: Study) -> list[str]:
    notes, legal_count = [*study.notes], study.full_record.ply
    if study.resume_ply and not notes:
        notes.append(f"This is the start. Solve makes your {format_count(study.resume_ply, 'move')} again.")
    if not study.is_editing and legal_count < min(study.current_ply, len(study.moves)):
        notes.append(f"Move {legal_count + 1} is no longer possible, so the game is back before it.")
    return notes


def _build_ending_view(study: Study) -> EndingView | None:
    if (ending := study.ending) is None:
        return None
    if (challenge := study.challenge) is None:
        return EndingView(ending.outcome, ending.text)
    if not _has_next_board(study):
        return EndingView("won", "The challenge is complete.")
    board = f"Board {challenge.board_number}"
    if progress := study.game.get_goal_progress(study.record.position):
        return EndingView("unfinished", f"{board} gave {progress.earned}, with {progress.needed} to go.")
    if ending.outcome == "won":
        return EndingView("won", f"{board} is cleared.")
    return EndingView("unfinished", f"{board} is over, and was not cleared.")


def _has_next_board(study: Study) -> bool:
    return study.challenge is not None and study.challenge_total < study.challenge.amount


def _can_enter_stock(study: Study) -> bool:
    """Return whether the stock has unnamed cards, in a game where a player can look through it."""
    piles = study.frames[-1].layout.piles
    is_drawn_singly = piles[-1].kind == "place"
    return study.is_answerable and not study.ending and is_drawn_singly and UNKNOWN in piles[0].cards
