"""Starting the editor, and moving its cursor."""

from dataclasses import replace

from solver.core.cards import UNKNOWN
from solver.core.position_editor import CardLocation
from solver.web.studies.study import Study


def start_editing(study: Study) -> Study:
    """Return `study` in editing mode, with the cursor at the keypad's target."""
    return replace(
        study.replace_start(study.known_start),
        is_editing=True,
        cursor=study.keypad_target,
        current_ply=study.record.ply,
    )


def start_editing_stock(study: Study) -> Study:
    """Start the editor at the topmost unnamed card of the stock."""
    study = start_editing(study)
    return replace(study, cursor=find_top_unknown_card(study, 0))


def find_top_unknown_card(study: Study, pile_index: int) -> CardLocation | None:
    """Return the start location of the topmost unnamed card that is now in the pile."""
    frame = study.frames[-1]
    pairs = zip(frame.layout.piles[pile_index].cards[::-1], frame.card_ids[pile_index][::-1], strict=True)
    return next((study.card_locations[card_id] for card, card_id in pairs if card == UNKNOWN), None)


def select_card(study: Study, pile_index: int, height: int | None) -> Study:
    """Move the cursor to the card that is now at `height` in the pile.

    If `height` is None, out of range, or that of an unnamed face-down card, select the top of the pile.
    """
    frame = study.frames[-1]
    if not (study.is_editing and 0 <= pile_index < len(frame.card_ids)):
        return study
    pile, card_ids = frame.layout.piles[pile_index], frame.card_ids[pile_index]
    if pile.kind == "home":
        return study
    is_column = pile.kind == "column"
    if height is not None and 0 <= height < len(card_ids):
        if not (is_column and height < pile.face_down_count and pile.cards[height] == UNKNOWN):
            return replace(study, cursor=study.card_locations[card_ids[height]])
    if study.can_resize_piles and pile.kind != "stack":
        return replace(study, cursor=CardLocation(pile_index, len(card_ids) if is_column else 0))
    return replace(study, cursor=study.card_locations[card_ids[-1]]) if card_ids else study


def move_horizontally(study: Study, direction: int) -> Study:
    """Select the next visible card, or the next pile if piles can be resized.

    A positive `direction` moves forwards and any other backwards; both wrap around.
    """
    stops: list[CardLocation] = []
    for pile_index, pile in enumerate(study.frames[-1].layout.piles):
        if study.can_resize_piles and pile.kind in ("column", "place"):
            stops.append(CardLocation(pile_index, len(pile.cards) if pile.kind == "column" else 0))
        elif pile.kind != "home" and not (pile.kind == "stack" and pile.face_down_count == len(pile.cards)):
            min_height = len(pile.cards) - 1 if pile.kind == "stack" else pile.face_down_count
            stops += [CardLocation(pile_index, height) for height in range(min_height, len(pile.cards))]
    current = (study.cursor and study.locate_card(study.cursor)) or CardLocation(-1, 0)
    stops = [stop for stop in stops if not (study.can_resize_piles and stop.pile == current.pile)]
    candidates = [stop for stop in stops if (stop > current if direction > 0 else stop < current)] or stops
    return select_card(study, *candidates[0 if direction > 0 else -1]) if candidates else study


def move_vertically(study: Study, offset: int) -> Study:
    """Move the cursor by `offset` cards towards the top of its pile."""
    current = study.cursor and study.locate_card(study.cursor)
    return select_card(study, current.pile, current.height + offset) if current else study


def advance_cursor(study: Study, previous: CardLocation | None = None) -> Study:
    """Move the cursor to the first blank after `previous`, or to the end of its column if that can grow."""
    columns = [index for index, pile in enumerate(study.piles) if pile.kind == "column"]
    if study.can_resize_piles and columns:
        column = previous.pile if previous and previous.pile in columns else columns[0]
        blanks = (location for location in study.blanks if location.pile == column)
        return replace(study, cursor=next(blanks, CardLocation(column, len(study.piles[column].cards))))
    later_blanks = [location for location in study.blanks if previous and location > previous]
    return replace(study, cursor=next(iter(later_blanks + study.blanks), None))
