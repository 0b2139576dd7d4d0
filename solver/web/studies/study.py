"""A game on the Solve page: its known cards, its moves and the state of its editor.

A revealed card is written into the start position. So it survives an undo, and can be corrected at any time.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from solver.core.cards import UNKNOWN
from solver.core.challenge import Challenge
from solver.core.errors import InputError
from solver.core.game import Game
from solver.core.game_record import GameRecord
from solver.core.position_editor import CardLocation, PositionEditor
from solver.core.results import MOVE_CAP, Line, count_common_moves
from solver.core.table_layout import Pile
from solver.rendering.display_text import WebStyle
from solver.rendering.frames import Frame
from solver.rendering.outcome_messages import EndingText, describe_ending
from solver.web.studies.answer_model import Answer
from solver.web.studies.replay_cache import ReplayCache, get_replay_cache

MAX_VARIATIONS = 3
MAX_SHORTENED_WINS = 3


@dataclass(frozen=True)
class Study:
    game: Game[Any]
    start: Any  # May be invalid while `is_editing`.
    moves: Line = ()  # Includes undone moves, and moves that a corrected card has made illegal.
    current_ply: int = 0  # An index into `moves`; it may lie beyond their legal prefix.
    resume_ply: int = 0  # While the editor shows the start, the ply that it returns to.
    variations: tuple[Line, ...] = ()  # Earlier values of `moves`, the most recent first.
    is_editing: bool = False
    is_under_way: bool = False  # True if the start is not a fresh deal, so piles may have any size.
    cursor: CardLocation | None = None  # The location in `start` that the editor writes to.
    shows_suits: bool = True  # False if the suits were assigned, in a game that ignores them.
    challenge: Challenge[Any] | None = None
    answer: Answer | None = None  # The most recent one; see `current_answer`.
    shortened_wins: tuple[Answer, ...] = ()  # The most recent first. An edit may have invalidated them.
    is_shortening: bool = False
    followed_move_count: int = 0  # The number of last moves that are shown for the player to copy.
    notes: tuple[str, ...] = ()  # Messages that are shown until the next action.
    revision: int = 0

    @property
    def editor(self) -> PositionEditor[Any]:
        return self.game.editor

    @property
    def style(self) -> WebStyle:
        return WebStyle(self.game, self.shows_suits)

    # The start position

    @cached_property
    def piles(self) -> tuple[Pile, ...]:
        """Return the piles of `start`."""
        return self.game.build_layout(self.start).piles

    @cached_property
    def card_locations(self) -> list[CardLocation]:
        """Return each card's location in `start`, indexed by card id."""
        return [
            CardLocation(pile_index, height)
            for pile_index, pile in enumerate(self.piles)
            for height in range(len(pile.cards))
        ]

    @cached_property
    def known_start(self) -> Any:
        """Return `start` with the cards that can be inferred from the others, unless it is being edited."""
        return self.start if self.is_editing else self.game.infer_unknown_cards(self.start)

    @property
    def can_resize_piles(self) -> bool:
        """Return whether the editor can add and remove cards, in addition to naming them."""
        return self.is_editing and self.is_under_way and not self.current_ply

    def replace_start(self, start: Any) -> Self:
        return replace(self, start=start, answer=None, is_shortening=False)

    def rewind_for_editing(self) -> Self:
        """Show the start position in the editor, until `finish_editing` returns to the current ply."""
        return replace(self, is_editing=True, current_ply=0, resume_ply=self.current_ply or self.resume_ply)

    # The current position

    @cached_property
    def _replay_cache(self) -> ReplayCache:
        rules = frozendict(self.game.explicit_rules)
        return get_replay_cache(type(self.game), rules, self.known_start, self.shows_suits)

    @cached_property
    def full_record(self) -> GameRecord[Any]:
        """Return the record of the legal prefix of `moves`, including those that can be redone."""
        return self._replay_cache.get_record(self.moves)

    @property
    def move_labels(self) -> list[str]:
        """Return the compact text of each move of `full_record`."""
        return list(map(self._replay_cache.format_compact_move, self.full_record.moves))

    @cached_property
    def record(self) -> GameRecord[Any]:
        """Return the record up to the current position."""
        return self.full_record.truncate(min(self.current_ply, self.full_record.ply))

    @cached_property
    def frames(self) -> list[Frame]:
        """Return the frame at each ply up to the current position."""
        if self.is_editing and not self.record.ply:  # A referee would remove a complete run.
            card_ids = iter(range(len(self.card_locations)))
            ids_by_pile = tuple(tuple(next(card_ids) for _ in pile.cards) for pile in self.piles)
            return [Frame(self.game.build_layout(self.start), ids_by_pile)]
        return self._replay_cache.get_frames(self.record)

    @cached_property
    def ending(self) -> EndingText | None:
        return None if self.is_editing else describe_ending(self.game, self.record.position)

    @cached_property
    def blanks(self) -> list[CardLocation]:
        """Return the start locations of the unnamed cards that are face up now, in the order of entry."""
        if self.ending:
            return []
        frame = self.frames[-1]
        on_table, on_stacks = list[CardLocation](), list[CardLocation]()
        for pile, card_ids in zip(frame.layout.piles, frame.card_ids, strict=True):
            is_stack = pile.kind == "stack"
            min_height = max(pile.face_down_count, len(card_ids) - 1 if is_stack else 0)
            for height in range(min_height, len(card_ids)):
                if pile.cards[height] == UNKNOWN:
                    (on_stacks if is_stack else on_table).append(self.card_locations[card_ids[height]])
        return on_table + on_stacks

    @property
    def keypad_target(self) -> CardLocation | None:
        """Return the location in `start` that the keypad's next card goes to."""
        return self.cursor if self.is_editing else next(iter(self.blanks), None)

    @property
    def is_answerable(self) -> bool:
        """Return whether the editor is closed and every face-up card is known."""
        return not (self.is_editing or self.blanks)

    def locate_card(self, start_location: CardLocation) -> CardLocation | None:
        """Return the current location of the card at `start_location`, or None if it has left play."""
        if not self.record.ply:
            return start_location
        card_id, piles = self.card_locations.index(start_location), enumerate(self.frames[-1].card_ids)
        return next(
            (
                CardLocation(index, card_ids.index(card_id))
                for index, card_ids in piles
                if card_id in card_ids
            ),
            None,
        )

    @cached_property
    def current_answer(self) -> Answer | None:
        """Return a shortened win that applies to the current position, or else `answer` if that does."""
        moves = self.record.moves
        for win in self.shortened_wins:
            if win.applies_to(moves) and self.is_winning_line(win.prefix_moves + win.recommended_line):
                return win
        return self.answer if self.answer and self.answer.applies_to(moves) else None

    def with_answer(self, answer: Answer | None) -> Self:
        """Set `answer`. A shortened win is also retained, since it takes long to find again."""
        if not (answer and answer.is_shortened):
            return replace(self, answer=answer)
        wins = (answer, *(win for win in self.shortened_wins if win != answer))
        return replace(self, answer=answer, shortened_wins=wins[:MAX_SHORTENED_WINS])

    def is_winning_line(self, moves: Line) -> bool:
        """Return whether every card is known, and the referee replays `moves` from the start to a win."""
        if not self.game.is_fully_known(self.known_start):
            return False
        record = GameRecord(self.game, self.known_start).play_legal_prefix(moves)
        return record.ply == len(moves) and record.won

    @property
    def advised_lines(self) -> list[Line]:
        """Return the lines of `current_answer` that continue from the current position."""
        lines = self.current_answer.list_remaining_lines(self.record.moves) if self.current_answer else []
        return [line.moves for line in lines]

    @property
    def challenge_total(self) -> int:
        """Return the progress of `challenge`, including this board's."""
        assert self.challenge
        return self.challenge.compute_total(self.record.position, self.record.won)

    # Moves

    def play(self, *moves: str) -> Self:
        """Play `moves` from the current position; raise `IllegalMoveError` if one is illegal."""
        if not self.is_answerable:
            raise InputError("first say which card lies face up")
        if self.record.ply + len(moves) > MOVE_CAP:
            raise InputError(f"a game has at most {MOVE_CAP:,} moves")
        line = self.record.play(*moves).moves
        study = self if self.moves[: len(line)] == line else self._replace_moves(line)
        return replace(study, current_ply=len(line), is_shortening=False)

    def seek(self, ply: int) -> Self:
        """Return the study at the position after `ply` moves, with the later moves kept for redo."""
        if not 0 <= ply <= self.full_record.ply:
            raise InputError(
                f"this game has no move {ply}; expected a number from 0 to {self.full_record.ply}"
            )
        return replace(self, current_ply=ply, is_shortening=False)

    def switch_to_variation(self, variation: Line) -> Self:
        """Make `variation` the main line, and seek to just after its first move that differs."""
        ply = count_common_moves(variation, self.moves) + 1
        return replace(self._replace_moves(variation), current_ply=ply, is_shortening=False)

    def includes(self, other: Study) -> bool:
        """Return whether `other` has no rule, card, line of moves or shortened win that this study lacks."""
        if other.shortened_wins != self.shortened_wins:
            return False
        has_same_deal = (self.game.rules, self.start) == (other.game.rules, other.start)
        return has_same_deal and {other.moves, *other.variations} <= {self.moves, *self.variations}

    def _replace_moves(self, moves: Line) -> Self:
        """Set `moves`, and keep the old line as a variation if more than one of its moves is lost."""
        variations = [variation for variation in self.variations if variation != moves]
        if len(self.moves) - count_common_moves(moves, self.moves) > 1:
            variations.insert(0, self.moves)
        if variations:  # The longest may be a whole imported game, so it is never evicted.
            variations = [*dict.fromkeys([*variations[: MAX_VARIATIONS - 1], max(variations, key=len)])]
        return replace(self, moves=moves, variations=tuple(variations))
