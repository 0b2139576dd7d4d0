"""The review of a game: its evaluated steps, and its winnability with every card known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from solver.advisor.analyzer import Analyzer
from solver.advisor.review.information_warning import InformationAdvantage, find_information_advantage
from solver.advisor.review.steps import Step, evaluate_segments, iter_segments
from solver.advisor.review.winnability import WinnabilityBounds, find_winnability_bounds
from solver.core.errors import InputError
from solver.core.forfeit import ForfeitReason, get_forfeit_reason, is_lost_in_play
from solver.core.game import Game
from solver.core.progress import ProgressCallback
from solver.core.results import MOVE_CAP, Line

MAX_REVIEW_MOVES = 5 * MOVE_CAP
MAX_REPORTED_MISTAKES = 3
MIN_MISTAKE_COST = 0.02  # in win probability; a smaller cost is within the estimation error


class ReviewTotals(NamedTuple):
    """Probabilities of winning, for which `first_chance - mistakes + luck == last_chance`."""

    first_chance: float
    mistakes: float
    luck: float
    last_chance: float


@dataclass(frozen=True)
class Review[P]:
    """The evaluated steps of the game that `moves` play from `start`."""

    game: Game[P]
    start: P
    moves: Line
    steps: list[Step]
    winnability: WinnabilityBounds | None  # None unless every card is known
    timed_out: bool = False  # if True, `steps` may cover only a prefix of `moves`
    information_advantage: InformationAdvantage | None = None
    forfeit_reason: ForfeitReason | None = None  # if set, the game keeps its last win probability

    @property
    def totals(self) -> ReviewTotals | None:
        """Return the sums over the steps, or None if there is no step."""
        if not (steps := self.steps):
            return None
        return ReviewTotals(
            first_chance=steps[0].best_chance,
            mistakes=sum(step.mistake_cost for step in steps),
            luck=sum(step.luck for step in steps),
            last_chance=steps[-1].played_chance + steps[-1].luck,
        )

    @property
    def uncalibrated_reason(self) -> str | None:
        """Return the game's `uncalibrated_reason` if that is why there are no steps, else None."""
        return None if self.steps else self.game.uncalibrated_reason

    @property
    def evaluated_move_count(self) -> int:
        return self.steps[-1].end_ply if self.steps else 0

    @property
    def worst_mistakes(self) -> list[Step]:
        """Return the steps with the largest significant mistake costs, worst first."""
        costly = [step for step in self.steps if step.mistake_cost >= MIN_MISTAKE_COST]
        return sorted(costly, key=lambda step: -step.mistake_cost)[:MAX_REPORTED_MISTAKES]

    def get_view(self, ply: int) -> P:
        """Return the player's view after `ply` moves, with deducible cards filled in."""
        return self.game.infer_unknown_cards(self.game.referee(self.start).replay(self.moves[:ply]).view())


def review_game[P](
    analyzer: Analyzer[P],
    start: P,
    moves: Sequence[str],
    row: Mapping[str, Any] | None,
    on_progress: ProgressCallback,
) -> Review[P]:
    """Review the game that `moves` play from `start`. `row` gives the player and outcome of a stored game."""
    game = analyzer.game
    if not moves:
        raise InputError("there are no moves to review; expected a game with at least one move")
    if len(moves) > MAX_REVIEW_MOVES:
        raise InputError(f"the game has {len(moves):,} moves; a review accepts at most {MAX_REVIEW_MOVES:,}")
    inferred_start, is_lost = game.infer_unknown_cards(start), row is not None and is_lost_in_play(row)
    review = analyzer.run_task(
        lambda task_analyzer: _build_review(task_analyzer, inferred_start, tuple(moves), is_lost, on_progress)
    )
    if not row:
        return review
    return replace(
        review,
        information_advantage=find_information_advantage(game, start, row),
        forfeit_reason=get_forfeit_reason(row),
    )


def _build_review[P](
    analyzer: Analyzer[P], start: P, moves: Line, is_lost: bool, on_progress: ProgressCallback
) -> Review[P]:
    """Evaluate the steps of a game and, if every card of `start` is known, find its winnability bounds."""

    def report_evaluation(ply: int) -> None:
        on_progress(f"Judging the play: move {ply} of {len(moves)}", ply, len(moves))

    def report_search(ply: int) -> None:
        on_progress(f"With every card known: could it be won after move {ply}?", 0, 0)

    game = analyzer.game
    segments = list(iter_segments(game, start, moves, is_lost))
    if game.uncalibrated_reason and game.is_fully_known(start) and not game.is_fully_known(segments[0].view):
        segments = []  # Only the solver's part of the review holds.
    steps, bounds = evaluate_segments(analyzer, segments, report_evaluation)
    if not game.is_fully_known(start):
        bounds = None
    elif bounds is None:
        bounds = find_winnability_bounds(analyzer, start, moves, report_search)
    elif bounds.last_winnable is None and (
        first_known_ply := next(
            segment.start_ply for segment in segments if game.is_fully_known(segment.view)
        )
    ):
        # The search from `first_known_ply` on found no win, so search only the earlier plies.
        early_bounds = find_winnability_bounds(analyzer, start, moves[: first_known_ply - 1], report_search)
        bounds = (
            replace(bounds, last_winnable=early_bounds.last_winnable, solution=early_bounds.solution)
            if early_bounds.first_unwinnable is None
            else early_bounds
        )
    on_progress(f"Reviewed {len(moves)} moves", len(moves), len(moves))
    return Review(game, start, moves, steps, bounds, analyzer.timed_out)
