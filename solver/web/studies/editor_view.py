"""The view models of the keypad and the editor. `pages/solve/types.js` mirrors them."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from solver.core.cards import SUIT_NAMES, UNKNOWN, suit_of
from solver.core.parsing.card_parser import SUITLESS
from solver.core.position_editor import CardLocation
from solver.core.table_layout import Pile
from solver.web.studies.card_entry import (
    can_choose_suits,
    count_available_cards,
    get_next_rank_in_run,
    list_swap_locations,
)
from solver.web.studies.study import Study


class KeypadView(Struct, rename="camel"):
    prompt: str
    available_counts: list[int]  # indexed by card
    suits: list[int]  # Empty if a rank alone identifies a card.
    has_card_keys: bool  # Whether each card has a key of its own, instead of keys for ranks and suits.
    next_in_run: int | None
    stack_index: int | None  # The index of the stack that contains the cursor.
    is_enabled: bool


class CountView(Struct):
    name: str
    label: str
    value: int
    range: tuple[int, int]  # inclusive


class PileEditorView(Struct, rename="camel"):
    face_down_count: int | None  # None unless the cursor is in a column.
    max_face_down: int
    counts: list[CountView]
    column_counts: dict[int, str]  # by pile index


class SwapOffer(Struct):
    pile: int  # in the start position, like `height`
    height: int
    label: str  # where the player sees that card


def build_keypad_view(study: Study) -> KeypadView:
    available, target = count_available_cards(study), study.keypad_target
    location = target and study.locate_card(target)
    suits = _list_suits(study, available) if study.editor.needs_suits else []
    is_in_stack = study.is_editing and location and study.piles[location.pile].kind == "stack"
    return KeypadView(
        prompt=_format_prompt(study, location),
        available_counts=[available[card] for card in range(SUITLESS)],
        suits=suits if len(suits) > 1 else [],
        has_card_keys=len(suits) == 2 and not study.is_editing,
        next_in_run=get_next_rank_in_run(study),
        stack_index=location.pile if location and is_in_stack else None,
        is_enabled=target is not None,
    )


def build_pile_editor_view(study: Study) -> PileEditorView:
    pile = study.piles[study.cursor.pile] if study.cursor else None
    max_face_down = study.editor.max_face_down_count
    return PileEditorView(
        face_down_count=pile.face_down_count if pile and pile.kind == "column" else None,
        max_face_down=max_face_down,
        counts=[
            CountView(count.name, count.label, count.value, (count.allowed_range[0], count.allowed_range[-1]))
            for count in study.editor.list_count_fields(study.start)
        ],
        column_counts={
            index: f"{column.face_down_count}+" * bool(max_face_down or column.face_down_count)
            + str(len(column.cards) - column.face_down_count)
            for index, column in enumerate(study.piles)
            if column.kind == "column"
        },
    )


def list_swap_offers(study: Study, start_locations: Iterable[CardLocation]) -> list[SwapOffer]:
    """Return an offer for each of `start_locations` that the keypad's target can be swapped with."""
    return [
        SwapOffer(*location, _describe_start_location(study, location))
        for location in list_swap_locations(study, start_locations)
    ]


def _list_suits(study: Study, available_cards: Iterable[int]) -> list[int]:
    """List the suits of the cards that are still in play."""
    if study.is_editing and can_choose_suits(study):  # The keys must not move once the suits are determined.
        return list(range(len(SUIT_NAMES)))
    cards = {card for pile in study.piles if pile.kind != "home" for card in pile.cards} - {UNKNOWN}
    return sorted({suit_of(card) for card in cards.union(available_cards)})


def _describe_start_location(study: Study, start_location: CardLocation) -> str:
    """Describe where the card of `start_location` is now, or where it began if it has left play."""
    piles, location = study.frames[-1].layout.piles, study.locate_card(start_location)
    if location is None or piles[location.pile].kind == "home":
        return f"{_describe_location(study.piles, start_location)} (now gone)"
    return _describe_location(piles, location)


def _describe_location(piles: Sequence[Pile], location: CardLocation) -> str:
    pile = piles[location.pile]
    if pile.kind == "place":
        y_by_index = {index: other.y for index, other in enumerate(piles) if other.kind == "place"}
        row_index = sorted(set(y_by_index.values())).index(pile.y)
        card_index = [index for index, y in y_by_index.items() if y == pile.y].index(location.pile)
        return f"row {row_index + 1}, card {card_index + 1}"
    if pile.kind == "stack":
        return f"the {pile.label}, card {len(pile.cards) - location.height}"
    has_duplicate = pile.cards.count(pile.cards[location.height]) > 1
    return f"column {pile.label}" + f", card {location.height + 1}" * has_duplicate


def _format_prompt(study: Study, location: CardLocation | None) -> str:
    """Format the keypad's question; `location` is the current location of its target."""
    if study.keypad_target is None:
        return "Tap a card to correct it, or press Solve."
    if location is None:
        return "This card has left the table."
    pile = study.frames[-1].layout.piles[location.pile]
    depth = len(pile.cards) - location.height
    if pile.kind == "place":
        return f"{_describe_location(study.piles, location).capitalize()}: which card?"
    if pile.kind == "stack":
        if depth > 1:
            return f"The {pile.label}, card {depth} from the top: which?"
        return f"Which card is on top of the {pile.label}?"
    if not study.is_editing:
        return f"Which card turned up in column {pile.label}?"
    if depth < 1:
        return f"Column {pile.label}: its next face-up card?"
    return f"Column {pile.label}: which card?"
