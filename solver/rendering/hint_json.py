"""A hint as JSON. The keys are public: `docs/hints.md` lists them."""

from typing import Any, Literal, TypedDict

from solver.advisor.analyzer import Verdicts
from solver.advisor.assessment import Assessment
from solver.advisor.determinization import GoalEstimate, SampleOutcomes, SamplingResult
from solver.advisor.undo_advice import UndoAdvice
from solver.core.results import Outcome, Reason, SearchResult
from solver.core.solver import BestResult
from solver.rendering.hint_text import (
    describe_moves,
    format_recommended_line,
    format_summary,
    format_win_probability,
)
from solver.rendering.outcome_messages import explain_loss


class PlanJson(TypedDict):
    moves: list[str]
    words: list[str]
    heading: str


class GoalJson(TypedDict):
    goal: str
    earned: str
    needed: str


class UndoAdviceJson(TypedDict):
    moves: int | None
    samples: int
    won: int
    solution: list[str]
    decided: bool
    improved: int
    best: BestJson | None


class BestJson(TypedDict):
    value: int
    moves: list[str]
    proved: bool
    clears: bool
    clearing: BestJson | None


class VerdictJson(TypedDict):
    outcome: Outcome
    reason: Reason | None
    solution: list[str]


class MoveVerdictJson(VerdictJson):
    move: str
    words: str


class SampleOutcomesJson(TypedDict):
    samples: int
    won: int
    unwinnable: int
    unknown: int


class RelaxedOutcomeJson(TypedDict):
    rules: str
    outcome: Outcome


class RelaxedSamplesJson(TypedDict):
    rules: str
    winnable: SampleOutcomesJson


class GoalEstimateJson(TypedDict):
    value: int
    amount: str
    needed: str
    samples: int
    cleared: int


class LineJson(TypedDict):
    moves: list[str]
    words: list[str]
    chance: float | None
    trials: int
    prospect: str


class CommonHintJson(TypedDict):
    rules: str
    assumed: str
    summary: list[str]
    plan: PlanJson
    goal: GoalJson | None
    go_back: UndoAdviceJson | None


class SolvedHintJson(CommonHintJson, VerdictJson):
    """A hint for a position in which every card is known."""

    why: str | None
    looser: RelaxedOutcomeJson | None
    best: BestJson | None
    next: list[MoveVerdictJson]


class SampledHintJson(CommonHintJson):
    """A hint for a position with unknown cards."""

    winnable: SampleOutcomesJson
    looser: RelaxedSamplesJson | None
    likely: GoalEstimateJson | None
    lines: list[LineJson]
    reason: Literal["timeout"] | None


type HintJson = SolvedHintJson | SampledHintJson


def serialize_hint(assessment: Assessment[Any]) -> HintJson:
    """Return the JSON of `solve hint` for an assessment from `Advisor.assess_position`."""
    game, plan = assessment.game, format_recommended_line(assessment)
    progress = game.get_goal_progress(assessment.position)
    common: CommonHintJson = {
        "rules": game.serialized_rules,
        "assumed": game.rules_description,
        "summary": [*format_summary(assessment).values()],
        "plan": {"moves": [*plan.moves], "words": [*plan.descriptions], "heading": plan.heading},
        "goal": progress and {"goal": progress.goal, "earned": progress.earned, "needed": progress.needed},
        "go_back": _serialize_undo_advice(assessment.undo_advice) if assessment.undo_advice else None,
    }
    if assessment.verdicts:
        return _serialize_solved_hint(common, assessment, assessment.verdicts)
    assert assessment.sampling
    return _serialize_sampled_hint(common, assessment, assessment.sampling)


def serialize_best_result(best: BestResult | None) -> BestJson | None:
    if best is None:
        return None
    return {
        "value": best.value,
        "moves": [*best.moves],
        "proved": best.is_proved,
        "clears": best.clears_board,
        "clearing": serialize_best_result(best.best_clearing),
    }


def _serialize_solved_hint(
    common: CommonHintJson, assessment: Assessment[Any], verdicts: Verdicts
) -> SolvedHintJson:
    game, position = assessment.game, assessment.position
    rules = _serialize_relaxed_rule(assessment)
    return {
        **common,
        **_serialize_verdict(verdicts.result),
        "why": explain_loss(game, position, verdicts.result),
        "looser": {"rules": rules, "outcome": verdicts.relaxed_outcome}
        if rules and verdicts.relaxed_outcome
        else None,
        "best": serialize_best_result(verdicts.best_result),
        "next": [
            {"move": move, "words": game.describe_move(position, move), **_serialize_verdict(result)}
            for move, result in verdicts.move_results.items()
        ],
    }


def _serialize_sampled_hint(
    common: CommonHintJson, assessment: Assessment[Any], sampling: SamplingResult
) -> SampledHintJson:
    rules, relaxed = _serialize_relaxed_rule(assessment), sampling.relaxed_outcomes
    return {
        **common,
        "winnable": _serialize_samples(sampling.outcomes),
        "looser": {"rules": rules, "winnable": _serialize_samples(relaxed)} if rules and relaxed else None,
        "likely": _serialize_goal_estimate(sampling.goal_estimate) if sampling.goal_estimate else None,
        "lines": [
            {
                "moves": [*line.moves],
                "words": describe_moves(assessment.game, assessment.position, line.moves),
                "chance": line.win_probability,
                "trials": line.trial_count,
                "prospect": format_win_probability(assessment, line),
            }
            for line in assessment.lines
        ],
        "reason": "timeout" if assessment.is_incomplete else None,
    }


def _serialize_verdict(result: SearchResult) -> VerdictJson:
    return {"outcome": result.outcome, "reason": result.reason, "solution": [*result.moves]}


def _serialize_undo_advice(advice: UndoAdvice) -> UndoAdviceJson:
    return {
        "moves": advice.move_count,
        "samples": advice.sample_count,
        "won": advice.solved_count * (advice.objective == "win"),
        "solution": [*advice.solution],
        "decided": advice.is_decided,
        "improved": advice.solved_count * (advice.objective == "gain"),
        "best": serialize_best_result(advice.best_result),
    }


def _serialize_samples(counts: SampleOutcomes) -> SampleOutcomesJson:
    return {
        "samples": counts.sample_count,
        "won": counts.won,
        "unwinnable": counts.unwinnable,
        "unknown": counts.unknown,
    }


def _serialize_goal_estimate(estimate: GoalEstimate) -> GoalEstimateJson:
    return {
        "value": estimate.value,
        "amount": estimate.amount,
        "needed": estimate.needed,
        "samples": estimate.sample_count,
        "cleared": estimate.clearable_count,
    }


def _serialize_relaxed_rule(assessment: Assessment[Any]) -> str | None:
    """Return the suggested rule relaxation as `option=value`, or None."""
    rule = assessment.game.suggest_rule_relaxation(assessment.position)
    return f"{rule.option}={rule.value}" if rule else None
