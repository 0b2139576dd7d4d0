"""A game as a sequence of table layouts, in which each card has a stable id."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from solver.core.game import Game
from solver.core.game_record import GameRecord
from solver.core.messages import TERMINAL_STYLE, TextStyle
from solver.core.table_layout import Pile, TableLayout

CardIds = tuple[int, ...]  # an id distinguishes duplicate cards, and is constant throughout a game


@dataclass(frozen=True)
class Frame:
    """The table after `move`. The first frame has no move."""

    layout: TableLayout
    card_ids: tuple[CardIds, ...]  # indexed by pile, then by height
    move: str = ""
    description: str = ""  # of `move`, in the past tense
    moved_ids: CardIds = ()  # cards that moved to another pile
    removed_ids: CardIds = ()  # cards that left the table
    won: bool = False
    score: int | None = None

    @property
    def face_up_ids(self) -> set[int]:
        return {
            card_id
            for pile, card_ids in zip(self.layout.piles, self.card_ids, strict=True)
            for card_id in card_ids[pile.face_down_count :]
        }

    @property
    def caption(self) -> str:
        needs_score = self.score is not None and not self.layout.caption_has_score
        return ", ".join(filter(None, [self.layout.caption, f"score {self.score}" * needs_score]))


def iter_frames[P](
    game: Game[P], position: P, moves: Sequence[str] = (), style: TextStyle = TERMINAL_STYLE
) -> Iterator[Frame]:
    """Iterate over the frames of `moves` from `position`. Raise `IllegalMoveError` before any frame."""
    return iter(build_frames(GameRecord(game, position).play(*moves), style))


def build_frames[P](record: GameRecord[P], style: TextStyle = TERMINAL_STYLE) -> list[Frame]:
    """Return the frame at each ply of `record`, from 0."""
    first, *rest = record.list_prefixes()
    layout, id_counter = record.game.build_layout(first.position), count()
    card_ids = tuple(tuple(next(id_counter) for _ in pile.cards) for pile in layout.piles)
    frames = [Frame(layout, card_ids, won=first.won, score=first.score)]
    for prefix in rest:
        frames.append(build_frame(prefix, frames[-1], style))
    return frames


def build_frame[P](record: GameRecord[P], previous_frame: Frame, style: TextStyle = TERMINAL_STYLE) -> Frame:
    """Return the frame after `record.last_move`. `previous_frame` is the frame of `record.previous`."""
    description = record.game.describe_move(record.undo().position, record.last_move, style, is_played=True)
    layout = record.game.build_layout(record.position)
    card_ids, moved, removed = _track_cards(previous_frame, layout)
    return Frame(layout, card_ids, record.last_move, description, moved, removed, record.won, record.score)


def _track_cards(previous_frame: Frame, layout: TableLayout) -> tuple[tuple[CardIds, ...], CardIds, CardIds]:
    """Return the card ids of each pile in `layout`, the ids that moved, and the ids that were removed.

    Piles change only at the top, so every card above a pile's unchanged prefix has moved.
    """
    unchanged_counts = list(
        map(_count_unchanged_cards, previous_frame.layout.piles, layout.piles, strict=True)
    )
    departed_ids: dict[int, list[int]] = {}
    for pile, card_ids, height in zip(
        previous_frame.layout.piles, previous_frame.card_ids, unchanged_counts, strict=True
    ):
        for card, card_id in zip(pile.cards[height:], card_ids[height:], strict=True):
            departed_ids.setdefault(card, []).append(card_id)
    arrived_ids = [
        tuple(departed_ids[card].pop() for card in pile.cards[height:])
        for pile, height in zip(layout.piles, unchanged_counts, strict=True)
    ]
    new_card_ids = tuple(
        card_ids[:height] + added_ids
        for card_ids, height, added_ids in zip(
            previous_frame.card_ids, unchanged_counts, arrived_ids, strict=True
        )
    )
    return (
        new_card_ids,
        sum(arrived_ids, ()),
        tuple(card_id for card_ids in departed_ids.values() for card_id in card_ids),
    )


def _count_unchanged_cards(before: Pile, after: Pile) -> int:
    """Return the length of the common prefix of two piles, from the bottom."""
    pairs = enumerate(zip(before.cards, after.cards, strict=False))
    return next(
        (height for height, (old_card, new_card) in pairs if old_card != new_card),
        min(len(before.cards), len(after.cards)),
    )
