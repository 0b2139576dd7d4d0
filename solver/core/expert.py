"""The interface of a game's built-in players, which use only the cards seen so far."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple, Self

from solver.core.grades import DifficultyScale
from solver.core.options import Option, OptionValues
from solver.core.results import Line, RevealEvaluation, SearchResult
from solver.core.search_control import SearchControl


@dataclass(frozen=True)
class LineEvaluation:
    """The moves up to the next reveal, and the probability that the expert wins after them."""

    moves: Line
    win_probability: float
    trial_count: int = 0  # the estimate's sample size; 0 if it is exact or comes from a value network


class Turn[P](NamedTuple):
    """A game in progress. A search may read a card of `start` only once `moves` have revealed it."""

    start: P
    start_view: P
    moves: Line
    view: P  # after `moves`
    player_seed: int
    rng_seed: int  # from `Game.derive_rng_seed`


class RankedLines(NamedTuple):
    """The expert's line, then its alternatives, best first. `lines` is empty if the expert resigns."""

    lines: list[Line]
    # Computes each line's win probability. None if that needs `Expert.evaluate_lines`.
    estimate_probabilities: Callable[[], list[float]] | None = None
    may_pass_reveals: bool = False  # whether a line may continue after a reveal


class Expert[P](ABC):
    """The player `expert` and the weaker baselines. A method returns early once its `control` is stopped."""

    players: Mapping[str, tuple[Option, ...]]  # each player's options, by player name
    judge_options: tuple[Option, ...] = ()  # the keyword arguments of `generate_lines`
    claimed_win_rate: float | None = None  # the win rate that a published guide claims
    difficulty_scale: DifficultyScale
    effort: int  # of the search in `choose_line` and `rank_lines`; win probabilities assume the default
    # Set if no check supports the win probabilities and grades under these rules. They then only rank lines.
    uncalibrated_reason: str | None = None

    def with_effort(self, effort: int) -> Self:
        """Return a copy that searches for lines at `effort`, a value of the `expert` player's option."""
        expert = copy(self)
        expert.effort = effort
        return expert

    # Complete games. `options` has a value for each option of `player`.

    @abstractmethod
    def compile_kernels(self, player: str, options: OptionValues) -> None:
        """Compile or load the kernels of `player`. A name not in `players` means a user's `Judge`."""

    @abstractmethod
    def play(self, position: P, player: str, options: OptionValues, control: SearchControl) -> SearchResult:
        """Play `position` to the end as `player`.

        The outcome is `won`, or `lost` after at most `MOVE_CAP` moves. If `control` is stopped, it is
        `unknown` with the reason `timeout`.
        """

    @abstractmethod
    def describe_known_cards(self, options: OptionValues) -> str:
        """Describe the hidden cards that a player may see under `options`, as from `parse_options`."""

    @abstractmethod
    def get_player_version(self, player: str) -> str:
        """Return a version such as `v2`, which changes exactly when the player's games under these rules do.

        A name not in `players` means a user's `Judge`, whose games change with `generate_lines`.
        """

    @abstractmethod
    def search_lines(self, turn: Turn[P], count: int, effort: int, control: SearchControl) -> RankedLines:
        """Return up to `count` lines, from the one search that `play` would run for `expert` at `turn`.

        If `count` allows, they include the best line that the search found for each kind of reveal.
        """

    # Single positions. `view` may contain face-down cards that the user knows.

    @abstractmethod
    def generate_lines(self, view: P) -> list[tuple[Line, P]]:
        """Return a `Judge`'s candidates: lines to the next reveal or to a win, each with its final view."""

    @abstractmethod
    def choose_line(self, view: P, control: SearchControl) -> Line:
        """Return the expert's moves up to the next reveal or the win; empty if it resigns."""

    @abstractmethod
    def rank_lines(self, view: P, count: int, control: SearchControl) -> list[LineEvaluation]:
        """Return up to `count` lines, best first; empty if neither a reveal nor a win is reachable."""

    @abstractmethod
    def evaluate_lines(
        self, view: P, lines: Sequence[Sequence[str]], control: SearchControl
    ) -> list[LineEvaluation]:
        """Estimate the expert's win probability after each of `lines`, on the scale of `rank_lines`.

        Each line must end in a reveal or a win, and the first must be the expert's choice.
        """

    def compare_lines(
        self, view: P, best_line: Sequence[str], played_line: Sequence[str], control: SearchControl
    ) -> tuple[LineEvaluation, LineEvaluation]:
        """Evaluate the expert's `best_line` and a user's `played_line`, whose playing styles may differ."""
        after_best, after_played = self.evaluate_lines(view, [best_line, played_line], control)
        return after_best, after_played

    @abstractmethod
    def evaluate_reveals(
        self, start: P, moves: Sequence[str], is_dealt: bool
    ) -> list[RevealEvaluation] | None:
        """Evaluate each reveal in `moves` deterministically; return None if the game has no fast estimator.

        If `is_dealt`, `start` is a random deal, and its face-up cards count as the first reveal.
        """
