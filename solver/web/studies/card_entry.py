"""Entering cards with the keypad."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from solver.core.cards import RANKS, SUIT_NAMES, UNKNOWN, rank_of, suit_of
from solver.core.errors import InputError
from solver.core.messages import Message
from solver.core.parsing.card_parser import SUITLESS
from solver.core.position_editor import CardLocation, ValidationIssue
from solver.web.studies.cursor import advance_cursor, find_top_unknown_card, start_editing
from solver.web.studies.study import Study
from solver.web.studies.validation import InvalidPositionError, finish_if_valid


class CardUnavailableError(InvalidPositionError):
    """Every copy of a card is assigned. `locations` are those of the copies."""


def count_available_cards(study: Study) -> Counter[int]:
    """Count the cards that the keypad can enter, including the one that it would replace."""
    start = _build_start_without_target(study)
    available = study.editor.count_unassigned_cards(start)
    for suit in range(len(SUIT_NAMES)) if can_choose_suits(study) else ():
        available |= study.editor.count_unassigned_cards(study.editor.add_suit_to_pack(start, suit))
    return available


def can_choose_suits(study: Study) -> bool:
    """Return whether the game has two suits, so that the user's entries decide which two they are."""
    return study.game.suits == 2


def enter_card(study: Study, card: int) -> Study:
    """Write `card` to the keypad's target. It may be `SUITLESS + rank` if the game needs no suit."""
    if (target := study.keypad_target) is None:
        raise InputError("first tap the place where the card goes")
    if not study.editor.needs_suits:
        card, study = SUITLESS + rank_of(card), replace(study, shows_suits=False)
    card = _resolve_card(study, card)
    cleared = study.replace_start(
        study.editor.add_suit_to_pack(_build_start_without_target(study), suit_of(card))
    )
    return _complete_entry(study, study.replace_start(build_start_with_card(cleared, target, card)), target)


def swap_cards(study: Study, location: CardLocation) -> Study:
    """Exchange the keypad's target with the card at the start `location`.

    If that leaves a face-up card unnamed, the editor prompts for it.
    """
    if (target := study.keypad_target) is None or location not in list_swap_locations(study, [location]):
        raise InputError(f"location is {tuple(location)}; expected that of another named card")
    study = study if study.is_editing else start_editing(study)
    old_card = next(iter(study.piles[target.pile].cards[target.height :]), UNKNOWN)
    card = study.piles[location.pile].cards[location.height]
    changed = study.replace_start(build_start_with_card(study, location, old_card))
    changed = changed.replace_start(build_start_with_card(changed, target, card))
    if location in changed.blanks:
        return replace(changed, cursor=location)
    return _complete_entry(study, changed, target)


def list_swap_locations(study: Study, locations: Iterable[CardLocation]) -> list[CardLocation]:
    """Return those of the start `locations` that hold a named card that the editor can replace."""
    return [
        location
        for location in locations
        if location in study.card_locations
        and location != study.keypad_target
        and (pile := study.piles[location.pile]).kind != "home"
        and pile.cards[location.height] != UNKNOWN
    ]


def _complete_entry(study: Study, changed: Study, target: CardLocation) -> Study:
    """Validate `changed`, which is `study` with a card at `target`, or advance its cursor."""
    if not study.is_editing:
        if issue := study.editor.find_issue(changed.start):
            raise InvalidPositionError(issue)
        return changed
    if target not in study.blanks and study.piles[target.pile].kind == "stack":
        changed = replace(changed, cursor=find_top_unknown_card(changed, target.pile))
        if changed.cursor and not study.game.is_fully_known(study.game.infer_unknown_cards(changed.start)):
            return changed
        return finish_if_valid(changed)
    changed = advance_cursor(changed, target)
    is_filling_fresh_deal = study.blanks and not study.is_under_way
    return finish_if_valid(changed) if is_filling_fresh_deal or study.current_ply else changed


def get_next_rank_in_run(study: Study) -> int | None:
    """Return the rank that continues the run below the cursor, for which a suit alone is enough."""
    if not (study.can_resize_piles and study.cursor):
        return None
    pile, height = study.piles[study.cursor.pile], study.cursor.height
    if pile.kind != "column" or height <= pile.face_down_count or pile.cards[height - 1] == UNKNOWN:
        return None
    return rank - 1 if (rank := rank_of(pile.cards[height - 1])) else None


def enter_next_in_run(study: Study, suit: int) -> Study:
    if (rank := get_next_rank_in_run(study)) is None:
        raise InputError("first choose the rank, and then the suit")
    return enter_card(study, 13 * suit + rank)


def build_start_with_card(study: Study, location: CardLocation, card: int) -> Any:
    """Return the start with `card` at `location`. Past the end of a pile, a named card is appended."""
    pile = study.piles[location.pile]
    if card == UNKNOWN and location.height >= len(pile.cards):
        return study.start
    cards = (*pile.cards[: location.height], card, *pile.cards[location.height + 1 :])
    return study.editor.with_pile(study.start, location.pile, cards, pile.face_down_count)


def _build_start_without_target(study: Study) -> Any:
    """Return the start position, with the card that the keypad would replace set to `UNKNOWN`."""
    target = study.keypad_target
    return build_start_with_card(study, target, UNKNOWN) if target else study.start


def _resolve_card(study: Study, card: int) -> int:
    """Return the first available card that matches `card`, which may have no suit."""

    def is_match(candidate: int) -> bool:
        return candidate == card or (candidate != UNKNOWN and SUITLESS + rank_of(candidate) == card)

    if card >= SUITLESS and study.editor.needs_suits and study.game.suits != 1:
        raise InputError(f"{RANKS[rank_of(card)]} needs its suit")
    if matches := list(filter(is_match, count_available_cards(study))):
        return min(matches)
    named_card = rank_of(card) if card >= SUITLESS else card
    locations = tuple(
        location
        for location in study.card_locations
        if is_match(study.piles[location.pile].cards[location.height])
    )
    if locations:
        message = Message("No {card:card} is left in the pack. Is a marked card wrong?", card=named_card)
        raise CardUnavailableError(ValidationIssue(message, locations))
    raise InputError(Message("no {card:card} is left in this game's pack", card=named_card))
