"""A review as JSON and as a data frame. The keys are public: `docs/review.md` lists them."""

from typing import Any, Literal, TypedDict

lazy import pandas as pd

from solver.advisor.review.review import Review
from solver.advisor.review.steps import Step
from solver.advisor.review.winnability import WinnabilityBounds
from solver.core.results import Line
from solver.rendering.hint_text import describe_moves
from solver.rendering.outcome_messages import describe_proof


class StepJson(TypedDict):
    start: int
    moves: Line
    best: Line
    best_chance: float
    played_chance: float
    luck: float
    trials: int
    mistake: float


class MistakeJson(TypedDict):
    move: int
    gave_up: bool
    cost: float
    better: Line
    words: list[str]


class ReviewJson(TypedDict):
    steps: list[StepJson]
    first_chance: float | None
    mistakes: float
    luck: float
    last_chance: float | None
    worst: list[MistakeJson]
    last_winnable: int | None
    win: Line
    first_unwinnable: int | None
    why: str | None
    moves_judged: int
    reason: Literal["timeout", "uncalibrated"] | None


def serialize_review(review: Review[Any]) -> ReviewJson:
    bounds, totals = review.winnability or WinnabilityBounds(), review.totals
    return {
        "steps": [_serialize_step(step) for step in review.steps],
        "first_chance": totals.first_chance if totals else None,
        "mistakes": totals.mistakes if totals else 0,
        "luck": totals.luck if totals else 0,
        "last_chance": totals.last_chance if totals else None,
        "worst": [_serialize_mistake(review, step) for step in review.worst_mistakes],
        "last_winnable": bounds.last_winnable,
        "win": bounds.solution,
        "first_unwinnable": bounds.first_unwinnable,
        "why": describe_proof(review.game, bounds.loss_result, bounds.loss_proof)
        if bounds.loss_result
        else None,
        "moves_judged": review.evaluated_move_count,
        "reason": "timeout" if review.timed_out else "uncalibrated" if review.uncalibrated_reason else None,
    }


def build_review_frame(review: Review[Any]) -> pd.DataFrame:
    """Return a row for each step, with the other keys of the JSON in `attrs`."""
    data = serialize_review(review)
    frame = pd.DataFrame(data["steps"], columns=[*StepJson.__annotations__])
    frame.attrs.update((key, value) for key, value in data.items() if key != "steps")
    return frame


def _serialize_step(step: Step) -> StepJson:
    return {
        "start": step.start_ply,
        "moves": step.moves,
        "best": step.best_line,
        "best_chance": step.best_chance,
        "played_chance": step.played_chance,
        "luck": step.luck,
        "trials": step.trial_count,
        "mistake": step.mistake_cost,
    }


def _serialize_mistake(review: Review[Any], step: Step) -> MistakeJson:
    return {
        "move": step.fork_ply + 1,
        "gave_up": not step.moves,
        "cost": step.mistake_cost,
        "better": step.better_line,
        "words": describe_moves(review.game, review.get_view(step.fork_ply), step.better_line),
    }
