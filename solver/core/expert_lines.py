"""The expert's candidate lines during one game, as `Player.expert_lines` and `Board.expert_lines` return."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from itertools import accumulate
from random import Random
from typing import Any, NamedTuple, cast

from solver.core.errors import InputError
from solver.core.expert import RankedLines, Turn
from solver.core.game import Game
from solver.core.results import Line
from solver.core.search_control import SearchControl

DEFAULT_EXPERT_LINE_COUNT = 8


class ExpertLine:
    """The `moves` up to the next reveal or to the win, and the `chance` that the expert wins after them."""

    def __init__(self, moves: Line, index: int, get_chances: Callable[[], Sequence[float | None]]) -> None:
        self.moves, self._index, self._get_chances = moves, index, get_chances

    @property
    def chance(self) -> float | None:
        """Return the win probability, or None if it is uncalibrated. The first access may run rollouts."""
        return self._get_chances()[self._index]

    def __repr__(self) -> str:
        return f"ExpertLine(moves={self.moves!r}, chance={self.chance!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ExpertLine) and (self.moves, self.chance) == (other.moves, other.chance)

    def __hash__(self) -> int:
        return hash(self.moves)

    def __reduce__(self) -> tuple[Any, ...]:
        return ExpertLine, (self.moves, 0, [self.chance].copy)


class _Search(NamedTuple):
    """The result of a search after `moves`."""

    moves: Line
    effort: int
    ranked: RankedLines


class ExpertLineFinder[P]:
    """Finds the expert's lines in the game from the fully known `start`, using only the cards seen so far.

    The expert's choice depends on the whole history, and on `player_seed`, not only on the current view.
    """

    def __init__(self, game: Game[P], start: P, player_seed: int = 0, start_view: P | None = None) -> None:
        referee = game.referee(start)  # It removes finished runs, as the engine requires.
        self._game, self._start, self._player_seed = game, referee.position(), player_seed
        self._expert = game.require_expert("expert_lines")
        self._effort_option = next(option for option in game.players["expert"] if option.name == "effort")
        self._start_view = referee.view() if start_view is None else start_view
        self._last_search: _Search | None = None

    @cached_property
    def _rng_seed(self) -> int:
        return self._game.derive_rng_seed(self._start_view, self._player_seed)

    def find_lines(
        self, moves: Line, view: P, count: int, effort: int | None, control: SearchControl
    ) -> list[ExpertLine]:
        """Return up to `count` lines from `view`, the view after `moves`, best first.

        `effort` is as for the player `expert`; None selects its default.
        """
        if not hasattr(count, "__index__") or count < 1:
            raise InputError(f"count must be a positive integer, not {count!r}")
        option = self._effort_option
        effort = cast(int, option.default if effort is None else option.parse_value(effort))
        if (ranked := self._continue_last_search(moves, effort)) is None:
            turn = Turn(self._start, self._start_view, moves, view, self._player_seed, self._rng_seed)
            ranked = self._expert.search_lines(turn, count, effort, control)
            self._last_search = _Search(moves, effort, ranked)
        lines = ranked.lines[:count]
        if ranked.may_pass_reveals:
            lines = [self._truncate_at_reveal(view, line) for line in lines]
        get_chances = cache(lambda: self._estimate_chances(view, lines, ranked.estimate_probabilities))
        return [
            ExpertLine(line, index, get_chances)
            for index, line in enumerate(lines)
            if line not in lines[:index]
        ]

    def _continue_last_search(self, moves: Line, effort: int) -> RankedLines | None:
        """Return the rest of the last search's lines if `moves` end within its first line, else None."""
        search = self._last_search
        if search is None or search.effort != effort or moves[: len(search.moves)] != search.moves:
            return None
        ranked, played = search.ranked, moves[len(search.moves) :]
        indexes = [
            index
            for index, line in enumerate(ranked.lines)
            if 0 < len(played) < len(line) and line[: len(played)] == played
        ]
        if indexes[:1] != [0]:
            return None
        estimate = ranked.estimate_probabilities
        return RankedLines(
            [ranked.lines[index][len(played) :] for index in indexes],
            estimate and (lambda: [value for index, value in enumerate(estimate()) if index in indexes]),
            ranked.may_pass_reveals,
        )

    def _truncate_at_reveal(self, view: P, line: Line) -> Line:
        """Return `line` up to its first reveal, so that it is legal from `view`."""
        referee = self._game.referee(view)
        hidden_count = referee.hidden_count
        for move_count, move in enumerate(line if hidden_count else (), 1):
            referee.play(move)
            if referee.hidden_count < hidden_count:
                return line[:move_count]
        return line

    def _estimate_chances(
        self, view: P, lines: list[Line], estimate: Callable[[], list[float]] | None
    ) -> Sequence[float | None]:
        """Return each line's estimated win probability, capped at that of any preferred line."""
        if self._expert.uncalibrated_reason:
            return [None] * len(lines)
        if estimate:
            return list(accumulate(estimate(), min))
        evaluations = self._expert.evaluate_lines(view, lines, SearchControl())
        return list(accumulate((evaluation.win_probability for evaluation in evaluations), min))


def find_lines_from_view[P](
    game: Game[P], view: P, count: int, effort: int | None, control: SearchControl, player_seed: int = 0
) -> list[ExpertLine]:
    """Return the expert's lines for a game that starts at `view`, with its face-down cards masked."""
    if not isinstance(view, type(game.deal(0))):
        raise InputError(f"view must be a view of {game.name}, not {type(view).__name__}")
    if (referee := game.referee(view)).won:
        return []
    if locations := game.list_unnamed_cards(view := referee.view()):
        raise InputError(f"expert_lines needs every face-up card, but {locations[0]} is unknown")
    # The search reads no unrevealed card, so any sample serves as the start.
    finder = ExpertLineFinder(game, game.sample(view, Random(0)), player_seed, view)
    return finder.find_lines((), view, count, effort, control)
