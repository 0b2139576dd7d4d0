"""The base classes of user-defined players, and the loop that plays one game with them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from random import Random
from typing import Any

from solver.core.errors import IllegalMoveError
from solver.core.expert_lines import (
    DEFAULT_EXPERT_LINE_COUNT,
    ExpertLine,
    ExpertLineFinder,
    find_lines_from_view,
)
from solver.core.game import Game
from solver.core.options import OptionValues
from solver.core.results import MOVE_CAP, Line, SearchResult
from solver.core.search_control import SearchControl


class Player(ABC):
    """A user-defined player. Each game gets a new instance, so it may keep state on `self`."""

    version: str | None = None  # Change it when behaviour changes outside the source, as with new weights.
    _find_expert_lines: Callable[[Any, int, int | None], list[ExpertLine]] | None = None  # set by `play_game`

    def __init__(self, game: Game[Any], random: Random) -> None:
        self.game = game
        self.random = random

    @abstractmethod
    def choose(self, view: Any, moves: list[str]) -> str | None:
        """Return one of the legal `moves`, or None to resign. `view` is the position, unseen cards masked."""

    def expert_lines(
        self, view: Any, count: int = DEFAULT_EXPERT_LINE_COUNT, effort: int | None = None
    ) -> list[ExpertLine]:
        """Return up to `count` of the expert's lines from `view`, best first; none if it resigns.

        The first is the line that the player `expert` plays at `effort`, whose default None selects.
        """
        if self._find_expert_lines:
            return self._find_expert_lines(view, count, effort)
        return find_lines_from_view(self.game, view, count, effort, SearchControl())


class Judge(Player):
    """A player that plays, of the built-in search's lines to the next reveal, the one of highest `value`."""

    _planned_moves: Line = ()
    _search_options: OptionValues = {}  # the expert's `judge_options`, such as the effort

    @abstractmethod
    def value(self, view: Any) -> float:
        """Score the final `view` of a line; higher is better. A card that the line reveals is unknown."""

    def choose(self, view: Any, moves: list[str]) -> str | None:
        if not (line := self._planned_moves):
            lines = self.game.require_expert("a Judge").generate_lines(view, **self._search_options)
            line, _ = max(lines, key=self._score_candidate, default=((), view))
        self._planned_moves = line[1:]
        return line[0] if line else None

    def _score_candidate(self, candidate: tuple[Line, Any]) -> tuple[bool, float]:
        """Return the sort key of a (line, final view) pair. A win ranks above every `value`."""
        if self.game.referee(candidate[1]).won:
            return True, 0.0
        value = self.value(candidate[1])
        if not hasattr(value, "__float__") or math.isnan(value):
            raise TypeError(f"value() must return a number, not {value!r}")
        return False, value


def play_game(
    player: Player, game: Game[Any], position: Any, control: SearchControl, player_seed: int = 0
) -> SearchResult:
    """Play `position` to the end with `player`, which receives only views. Each move counts as one node."""
    referee = game.referee(position)
    played_moves: list[str] = []
    finder: ExpertLineFinder[Any] | None = None

    def find_expert_lines(view: Any, count: int, effort: int | None) -> list[ExpertLine]:
        nonlocal finder
        if view is current_view or view == current_view:
            finder = finder or ExpertLineFinder(game, position, player_seed)
            lines = finder.find_lines(tuple(played_moves), view, count, effort, control)
        else:
            lines = find_lines_from_view(game, view, count, effort, control, player_seed)
        if control.stopped:  # A stopped search finds no line, which would look like a resignation.
            raise PlayerTimeoutError
        return lines

    player._find_expert_lines = find_expert_lines
    while not referee.won:
        if control.stopped:
            return SearchResult("unknown", tuple(played_moves), len(played_moves), "timeout")
        if len(played_moves) == MOVE_CAP:
            return SearchResult("lost", tuple(played_moves), len(played_moves), "move cap")
        if not (moves := referee.legal_moves()):
            return SearchResult("lost", tuple(played_moves), len(played_moves), "stuck")
        try:
            move = player.choose(current_view := referee.view(), moves)
        except PlayerTimeoutError:
            return SearchResult("unknown", tuple(played_moves), len(played_moves), "timeout")
        if move is None:
            return SearchResult("lost", tuple(played_moves), len(played_moves), "resigned")
        try:
            if not isinstance(move, str) or move.split() != [move]:
                raise IllegalMoveError("choose() must return one move as text, or None")
            referee.play(move)
        except IllegalMoveError as error:
            raise IllegalChoiceError(f"move {len(played_moves) + 1}, {move!r}: {error}") from None
        played_moves.append(move)
    return SearchResult("won", tuple(played_moves), len(played_moves))


class PlayerTimeoutError(BaseException):
    """Raised inside a player at its timeout. Not an `Exception`, so that `except Exception` misses it."""


class IllegalChoiceError(IllegalMoveError):
    """`Player.choose` returned an illegal move, as opposed to trying one on a view."""
