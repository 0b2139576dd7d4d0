"""Serialization of frames for the table renderer of the pages. `assets/types.js` mirrors these types."""

from collections.abc import Container, Sequence
from typing import Any, TypedDict

from solver.core.cards import UNKNOWN
from solver.core.game import Game
from solver.rendering.display_text import WebStyle
from solver.rendering.frames import CardIds, Frame


class PileSlot(TypedDict):
    x: float  # card widths from the left
    y: float  # card heights from the top
    label: str
    kind: str


class Layout(TypedDict):
    cards: list[int]  # indexed by card id
    piles: list[PileSlot]
    exit: tuple[float, float]


class PileContents(TypedDict):
    cardIds: CardIds
    faceDownCount: int


class Scene(TypedDict):
    piles: dict[int, PileContents]  # by pile index
    move: str
    description: str
    note: str
    removed: CardIds


def serialize_layout(first_frame: Frame, visible_ids: Container[int] | None = None) -> Layout:
    """Return the pile slots and cards that all scenes share. Cards not in `visible_ids` are masked."""
    piles = first_frame.layout.piles
    cards = enumerate(card for pile in piles for card in pile.cards)
    return {
        "cards": [
            card if visible_ids is None or card_id in visible_ids else UNKNOWN for card_id, card in cards
        ],
        "piles": [{"x": pile.x, "y": pile.y, "label": pile.label, "kind": pile.kind} for pile in piles],
        "exit": first_frame.layout.exit_point,
    }


def serialize_scenes(game: Game[Any], frames: Sequence[Frame]) -> list[Scene]:
    """Return a scene per frame. All but the first have only changed piles; `table/scenes.js` expands them."""
    scenes, style = list[Scene](), WebStyle(game)
    previous_piles: dict[int, PileContents] = {}
    for frame in frames:
        piles = enumerate(zip(frame.card_ids, frame.layout.piles, strict=True))
        current_piles = {
            index: PileContents(cardIds=card_ids, faceDownCount=pile.face_down_count)
            for index, (card_ids, pile) in piles
        }
        scenes.append(
            {
                "piles": {
                    index: pile for index, pile in current_piles.items() if previous_piles.get(index) != pile
                },
                "move": style.format_move(frame.move),
                "description": frame.description,
                "note": frame.caption,
                "removed": frame.removed_ids,
            }
        )
        previous_piles = current_piles
    return scenes
