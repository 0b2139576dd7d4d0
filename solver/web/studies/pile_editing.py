"""Changing the sizes of the piles, and the counts, of a start position."""

from dataclasses import replace

from solver.core.cards import UNKNOWN
from solver.core.errors import InputError
from solver.core.position_editor import CardLocation, ValidationIssue
from solver.web.studies.card_entry import build_start_with_card
from solver.web.studies.cursor import advance_cursor
from solver.web.studies.study import Study
from solver.web.studies.validation import InvalidPositionError


def remove_card(study: Study) -> Study:
    """Remove the card at the cursor, or make it unknown if its pile cannot shrink."""
    if (cursor := study.cursor) is None or not study.is_editing:
        return study
    pile, height = study.piles[cursor.pile], cursor.height
    if not study.can_resize_piles or pile.kind == "stack" or height < pile.face_down_count:
        return study.replace_start(build_start_with_card(study, cursor, UNKNOWN))
    if len(pile.cards) > pile.face_down_count:
        height = min(height, len(pile.cards) - 1)
    cards = pile.cards[:height] + pile.cards[height + 1 :]
    return advance_cursor(_replace_pile(study, cursor.pile, cards, pile.face_down_count), cursor)


def insert_blank(study: Study) -> Study:
    """Insert an unnamed card under the card at the cursor."""
    pile_index, height = _require_cursor_in_column(study)
    pile = study.piles[pile_index]
    if len(study.blanks) >= study.editor.count_unassigned_cards(study.start).total():
        raise InputError("the pack has no more cards")
    if height < pile.face_down_count:
        _validate_face_down_count(study, pile_index, pile.face_down_count + 1)
    cards = (*pile.cards[:height], UNKNOWN, *pile.cards[height:])
    return _replace_pile(study, pile_index, cards, pile.face_down_count + (height < pile.face_down_count))


def set_face_down_count(study: Study, count: int) -> Study:
    """Set the face-down count of the cursor's column. The topmost cards, which moves reveal, are kept."""
    pile_index, height = _require_cursor_in_column(study)
    pile = study.piles[pile_index]
    _validate_face_down_count(study, pile_index, count)
    old_count = pile.face_down_count
    cards = ((UNKNOWN,) * count + pile.cards)[old_count:]
    cursor = CardLocation(pile_index, height + count - old_count if height >= old_count else len(cards))
    return replace(_replace_pile(study, pile_index, cards, count), cursor=cursor)


def set_count(study: Study, name: str, value: int) -> Study:
    """Set the field `name`, one of `PositionEditor.list_count_fields`, to `value`."""
    count = next((count for count in study.editor.list_count_fields(study.start) if count.name == name), None)
    if count is None or not study.can_resize_piles:
        raise InputError(f"name is {name!r}; expected a count that can be edited in this position")
    if value not in count.allowed_range:
        raise InputError(f"“{count.label}” is from {count.allowed_range[0]} to {count.allowed_range[-1]:,}")
    changed = study.replace_start(study.editor.with_count(study.start, name, value))
    is_cursor_stale = study.cursor is None or study.piles[study.cursor.pile].kind == "stack"
    return advance_cursor(changed) if is_cursor_stale else changed


def convert_to_under_way(study: Study) -> Study:
    """Show the start with piles of any size, and drop the unnamed face-up cards of each column."""
    study = replace(study.rewind_for_editing(), is_under_way=True)
    for pile_index, pile in enumerate(study.piles):
        if pile.kind == "column":
            named_cards = tuple(card for card in pile.cards[pile.face_down_count :] if card != UNKNOWN)
            study = _replace_pile(
                study, pile_index, pile.cards[: pile.face_down_count] + named_cards, pile.face_down_count
            )
    return advance_cursor(study)


def _replace_pile(study: Study, pile_index: int, cards: tuple[int, ...], face_down_count: int) -> Study:
    return study.replace_start(study.editor.with_pile(study.start, pile_index, cards, face_down_count))


def _validate_face_down_count(study: Study, pile_index: int, count: int) -> None:
    """Raise `InvalidPositionError`, which marks the column, if no deal has `count` face-down cards in one."""
    if not 0 <= count <= (maximum := study.editor.max_face_down_count):
        pile = study.piles[pile_index]
        message = f"Column {pile.label} cannot have {count} face-down cards: a column has 0 to {maximum}."
        locations = tuple(CardLocation(pile_index, height) for height in range(pile.face_down_count))
        raise InvalidPositionError(ValidationIssue(message, locations))


def _require_cursor_in_column(study: Study) -> CardLocation:
    if not (study.can_resize_piles and study.cursor and study.piles[study.cursor.pile].kind == "column"):
        raise InputError("first tap a column")
    return study.cursor
