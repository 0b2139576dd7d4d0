"""A game-independent description of a position as piles with coordinates, for the renderers."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Pile:
    """The cards at one location. `x` is in card widths from the left, `y` in card heights from the top."""

    cards: tuple[int, ...]  # bottom card first
    x: float
    y: float
    face_down_count: int = 0
    label: str = ""
    # "column": fanned downwards. "place": a slot for one card, invisible when empty.
    # "stack": squared up, so renderers also list its cards. "home": receives removed cards.
    kind: Literal["column", "place", "stack", "home"] = "column"


@dataclass(frozen=True)
class TableLayout:
    """The piles in drawing order. All positions of one game have the same piles in the same order."""

    piles: tuple[Pile, ...]
    caption: str = ""  # state that the cards do not show, such as the pass number
    exit_point: tuple[float, float] = (0, 0)  # where to draw removed cards that are in no pile
    caption_has_score: bool = False  # whether `caption` includes the score, as progress towards a goal
