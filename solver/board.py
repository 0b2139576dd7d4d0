"""The public `Board` class: a mutable game that can be played, solved, reviewed and rendered."""

import os
from collections.abc import Iterable, Mapping
from copy import copy
from functools import lru_cache
from operator import index
from random import Random
from typing import IO, Any, Self

lazy import pandas as pd

from solver.advisor.analyzer import Analyzer
from solver.advisor.hints import DEFAULT_LINE_COUNT, Advisor
from solver.core.errors import IllegalMoveError, InputError
from solver.core.expert_lines import (
    DEFAULT_EXPERT_LINE_COUNT,
    ExpertLine,
    ExpertLineFinder,
    find_lines_from_view,
)
from solver.core.game import Game
from solver.core.game_record import GameRecord
from solver.core.limits import Limits
from solver.core.options import normalize_keywords
from solver.core.parsing.move_parser import parse_move_token, split_move_tokens
from solver.core.progress import ProgressCallback
from solver.core.search_control import SearchControl
from solver.games import DEFAULT_GAME, get_game_class
from solver.rendering.hint import Hint, Solution, solve_position
from solver.rendering.progress import display_api_progress
from solver.storage.deals import format_saved_game, parse_seed_argument, select_single_deal
lazy from solver.advisor.review.review import Review, review_game
lazy from solver.rendering.replay import Replay, create_replay
lazy from solver.rendering.replay_page import render_replay_page, save_page, wrap_in_iframe
lazy from solver.rendering.review_json import build_review_frame

Path = str | os.PathLike[str]


class IllegalMoveInputError(InputError, IllegalMoveError):
    """An illegal move in user input."""


def _play_moves(record: GameRecord[Any], *moves: str) -> GameRecord[Any]:
    """Return `record` after `moves`. Raise `IllegalMoveInputError` if one is illegal."""
    try:
        return record.play(*moves)
    except IllegalMoveError as error:
        raise IllegalMoveInputError(error) from None


@lru_cache(maxsize=4096)  # Parsing a move costs several times as much as playing it.
def _parse_single_move(text: str, move_examples: tuple[str, ...]) -> str | None:
    """Return `text` in canonical notation, or None unless it is exactly one token."""
    tokens = split_move_tokens(text)
    return parse_move_token(tokens[0], move_examples) if len(tokens) == 1 else None


def _split_keywords(keywords: dict[str, Any]) -> tuple[dict[str, Any], Limits]:
    """Return the options and the limits in API `keywords`."""
    options = normalize_keywords(keywords)
    return options, Limits.parse(*(options.pop(name, None) for name in ("budget", "timeout", "memory")))


class Board:
    """An initial position and the moves played from it. A notebook renders it as a replay page.

    `Board("spider", seed=17, suits=2)` is a numbered deal. `Board("spider", text)` parses a position or a
    saved game from a string, a `pathlib.Path` or an open file. `str()` returns the saved game.
    """

    _line_finder: ExpertLineFinder[Any] | None = None

    def __init__(
        self,
        game: str = DEFAULT_GAME,
        text: Path | IO[str] | None = None,
        *,
        seed: int | None = None,
        numbering: str = "standard",
        **rules: Any,
    ) -> None:
        if text is None and seed is None:
            raise InputError('seed or text is required: Board("spider", seed=17) or Board("spider", text)')
        if isinstance(text, int):
            raise InputError(f"seed must be passed by keyword: Board({game!r}, seed={text})")
        if isinstance(text, str) and os.path.isfile(text):
            raise InputError(f"text={text!r} is a file name; pass its contents or pathlib.Path({text!r})")
        source = [text] if isinstance(text, str) else text
        deal = select_single_deal(
            get_game_class(str(game))(normalize_keywords(rules)),
            parse_seed_argument(seed),
            str(numbering),
            source,
        )
        self.record = _play_moves(GameRecord(deal.game, deal.position), *deal.moves)
        self._row: Mapping[str, Any] | None = None
        self._source = deal.game.format_deal_name(deal.seed, numbering) if text is None else ""

    @classmethod
    def from_position(
        cls,
        game: Game[Any],
        start: Any,
        moves: Iterable[str] = (),
        source: str = "",
        row: Mapping[str, Any] | None = None,
    ) -> Self:
        """Create a board from a parsed position. `source` names the deal; `row` is a stored game's row."""
        board = cls.__new__(cls)
        board.record = _play_moves(GameRecord(game, start), *moves)
        board._source = game.format_deal_name(row["seed"], row["numbering"]) if row else source
        board._row = row
        return board

    @property
    def game(self) -> Game[Any]:
        return self.record.game

    # Position

    @property
    def position(self) -> Any:
        """Return the player's view of the current position: immutable data with -1 for each unseen card."""
        return self.record.view

    @property
    def start(self) -> Any:
        """Return the player's view of the initial position."""
        return self.game.referee(self.true_start).view()

    @property
    def true_start(self) -> Any:
        """Return the initial position, including hidden cards."""
        return self.record.start

    @property
    def true_position(self) -> Any:
        """Return the current position, including hidden cards."""
        return self.record.position

    @property
    def moves(self) -> tuple[str, ...]:
        return self.record.moves

    @property
    def won(self) -> bool:
        return self.record.won

    @property
    def cleared(self) -> int:
        """Return the number of cards removed from play."""
        return self.record.cleared_count

    @property
    def score(self) -> int | None:
        """Return the points scored since the initial position, or None if the game has no score."""
        return self.record.score

    def text(self) -> str:
        """Return the current position in `--deal` format, with hidden cards, unlike `view().text()`."""
        return self.game.write(self.true_position)

    def view(self) -> Self:
        """Return a new board at the current position, with ?? for each unseen card."""
        return self.from_position(self.game, self.position)

    def sample(self, seed: int | None = None) -> Self:
        """Return a new board at the current position, with the unseen cards randomly assigned to the ??s."""
        if seed is not None and not hasattr(seed, "__index__"):
            raise InputError(f"seed must be an integer or None, not {seed!r}")
        return self.from_position(
            self.game, self.game.sample(self.true_position, Random(None if seed is None else index(seed)))
        )

    def copy(self) -> Self:
        return copy(self)

    # Moves

    def legal_moves(self) -> list[str]:
        return self.record.list_legal_moves()

    def push(self, move: str) -> None:
        """Play `move`. An illegal move changes nothing, and raises `InputError` naming the rule."""
        examples = self.record.game.move_examples
        if not isinstance(move, str) or (parsed_move := _parse_single_move(move, examples)) is None:
            raise InputError(f"move must be one move, such as {examples[0]!r}, not {move!r:.60}")
        self.record, self._row = _play_moves(self.record, parsed_move), None

    def pop(self) -> str:
        """Undo the last move, and return it."""
        if not (record := self.record).ply:
            raise InputError("there is no move to undo")
        self.record, self._row = record.undo(), None
        return record.last_move

    # Analysis

    def solve(self, **options: Any) -> Solution:
        """Solve the current position with solver `options`, such as `budget=10**6` or `shorten=True`."""
        return solve_position(
            self._create_analyzer(options), self.true_position, self.game.solver.default_budget
        )

    def hint(self, count: int = DEFAULT_LINE_COUNT, *, peek: bool = True, **options: Any) -> Hint:
        """Return the best `count` lines. `peek=False` ignores the cards that the player has not seen.

        `options` are those of `solve`, except that `effort` is the expert's unless `shorten` is set.
        """
        if not isinstance(count, int) or count < 1:
            raise InputError(f"count must be a positive integer, not {count!r}")
        start = self.true_start if peek else self.game.mask_unseen_cards(self.true_start, self.moves)
        analyzer = Analyzer.create_for_hints(self.game, *_split_keywords(options))
        return Hint(Advisor(analyzer).assess_position(start, self.moves, count))

    def expert_lines(
        self, count: int = DEFAULT_EXPERT_LINE_COUNT, effort: int | None = None
    ) -> list[ExpertLine]:
        """Return the expert's lines, as `Player.expert_lines` does, from the cards seen so far."""
        if self.won or not self.game.is_fully_known(self.true_start):
            return find_lines_from_view(self.game, self.position, count, effort, SearchControl())
        self._line_finder = self._line_finder or ExpertLineFinder(self.game, self.true_start)
        return self._line_finder.find_lines(self.moves, self.position, count, effort, SearchControl())

    def review(self, *, html: Path | None = None, progress: bool = False, **options: Any) -> pd.DataFrame:
        """Return a row for each step, which ends at a reveal. `html` is a path for the review page."""
        with display_api_progress(progress) as on_progress:
            review = self.compute_review(self._create_analyzer(options), on_progress)
        if html is not None:
            save_page(render_replay_page(self.build_replay(), review), html)
        return build_review_frame(review)

    def compute_review(self, analyzer: Analyzer[Any], on_progress: ProgressCallback) -> Review[Any]:
        """Review the moves played so far, and return the result as typed data."""
        return review_game(analyzer, self.true_start, self.moves, self._row, on_progress)

    def _create_analyzer(self, keywords: dict[str, Any]) -> Analyzer[Any]:
        """Create an analyzer from API `keywords`, which mix limits and solver options."""
        return Analyzer.create(self.game, *_split_keywords(keywords))

    # Rendering

    def __str__(self) -> str:
        return format_saved_game(self.game, self.true_start, self.moves)

    __repr__ = __str__

    def build_replay(self) -> Replay:
        return create_replay(self.game, self.true_start, self.moves, self._source, self._row)

    def save(self, path: Path) -> None:
        """Write the replay page to `path`. An existing file is overwritten only if it is a replay page."""
        save_page(render_replay_page(self.build_replay()), path)

    def _repr_html_(self) -> str:
        # A stored game opens at its start, and any other board at its current position.
        return wrap_in_iframe(
            render_replay_page(self.build_replay(), initial_ply=0 if self._row else self.record.ply)
        )
