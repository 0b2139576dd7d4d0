"""The view model of an `Answer`. `pages/solve/types.js` mirrors it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any, Literal

from msgspec import Struct

from solver.advisor.assessment import Assessment, ScoredLine
from solver.core.formatting import format_count
from solver.core.probability import format_probability
from solver.core.results import Line
from solver.rendering.display_text import WebStyle
from solver.rendering.hint_text import (
    TIMEOUT_HEADLINE,
    SummaryTopic,
    format_likelihood,
    format_recommended_line,
    format_sample_counts,
    format_summary,
    format_win_probability,
)
from solver.rendering.outcome_messages import capitalize_first, mentions_options
from solver.web.studies.answer_model import Answer

type AnswerOutcome = Literal["won", "likely", "unknown", "unlikely", "unwinnable"]

_VERDICT_HEADLINES: dict[str, tuple[AnswerOutcome, str]] = {
    "won": ("won", "Yes"),
    "unwinnable": ("unwinnable", "No"),
    "unknown": ("unknown", "The solver cannot tell"),
}


class StepView(Struct, rename="camel"):
    text: str
    move_count: int  # of the line, up to the end of this step


class LineView(Struct, kw_only=True, rename="camel"):
    label: str
    short_label: str
    moves: Line  # in notation
    first_move_text: str
    steps: list[StepView]


class RelaxedRuleView(Struct):
    rules: dict[str, int | str]
    label: str


class AnswerView(Struct, kw_only=True, rename="camel"):
    outcome: AnswerOutcome
    question: str
    headline: str
    details: list[str]
    no_line_text: str  # shown if `lines` is empty
    sample_counts: tuple[int, int, int] | None  # won, unknown and unwinnable
    lines: list[LineView]
    undo_count: int | None  # moves to undo to reach a position that is probably winnable
    relaxed_rule: RelaxedRuleView | None
    can_shorten: bool
    is_refining: bool
    can_search_longer: bool


def format_answer(
    answer: Answer, position: Any, played_moves: Line, style: WebStyle, is_challenge: bool
) -> AnswerView:
    """Format `answer` for `position`, the result of `played_moves`, to which the answer must apply.

    A challenge has fixed rules, so no other rule is mentioned, and a goal that needs more boards is no loss.
    """
    assessment = answer.to_assessment(style.game, position)
    is_assessed_position = played_moves == answer.prefix_moves
    progress = style.game.get_goal_progress(position)
    lines = list(_format_lines(answer, assessment, played_moves, style))
    details, no_line_text = (
        _format_details(answer, assessment, style, is_challenge, bool(lines))
        if is_assessed_position
        else ([], "")
    )
    outcome, headline = _format_headline(assessment)
    if outcome == "unknown" and answer.is_refining:
        headline = "Still searching…"
    counts = answer.sampling.outcomes if answer.sampling else None
    question = f"Can this board reach {progress.goal}?" if progress else "Can it still be won?"
    if is_challenge and progress and (amount := _format_attainable_amount(answer)):
        outcome, question, headline, counts = "unknown", "What can this board give?", amount, None
    return AnswerView(
        outcome=outcome,
        question=question,
        headline=headline,
        details=details,
        no_line_text=no_line_text,
        sample_counts=(counts.won, counts.unknown, counts.unwinnable) if counts else None,
        lines=lines,
        undo_count=answer.undo_advice.move_count if answer.undo_advice and is_assessed_position else None,
        relaxed_rule=None if is_challenge else _format_relaxed_rule(assessment, style),
        can_shorten=answer.is_won and bool(lines) and not answer.is_shortened,
        is_refining=answer.is_refining,
        can_search_longer=answer.can_search_longer and is_assessed_position,
    )


def _format_headline(assessment: Assessment[Any]) -> tuple[AnswerOutcome, str]:
    """Return the outcome category of `assessment`, and its headline text."""
    if assessment.verdicts and assessment.verdicts.result.reason == "timeout":
        return "unknown", TIMEOUT_HEADLINE
    if assessment.verdicts:
        return _VERDICT_HEADLINES[assessment.verdicts.result.outcome]
    assert assessment.sampling
    headline = "" if assessment.terminal_state else format_likelihood(assessment)
    if assessment.likelihood in ("likely", "very likely"):
        return "likely", headline
    return "unlikely" if assessment.looks_lost else "unknown", headline


def _format_details(
    answer: Answer, assessment: Assessment[Any], style: WebStyle, is_challenge: bool, has_lines: bool
) -> tuple[list[str], str]:
    """Return the sentences under the headline, and the one to show in place of lines if there are none."""
    if answer.is_won:
        return [_format_win_detail(answer.saved_move_count)], ""
    if answer.is_refining and answer.verdicts and answer.verdicts.result.outcome == "unknown":
        return [], ""
    summary = {topic: capitalize_first(text) for topic, text in format_summary(assessment, style).items()}
    if is_challenge and answer.verdicts and answer.verdicts.best_result:  # The goal may take more boards.
        del summary["verdict"]
    if answer.sampling and "samples" in summary:  # its first half is the headline
        summary["samples"] = format_sample_counts(answer.sampling.outcomes, style)
    if has_lines:
        no_line_text = ""
    elif "ending" in summary:
        no_line_text = summary["ending"]
    elif answer.undo_advice and answer.undo_advice.move_count:
        no_line_text = summary.pop("go_back")
    elif answer.verdicts:
        no_line_text = summary.pop(next(iter(summary)))
    else:
        no_line_text = format_recommended_line(assessment, style).heading
    hidden_topics: set[SummaryTopic] = {"ending"}  # the page shows the ending above the table
    if answer.is_refining:
        hidden_topics.add("timeout")
    if is_challenge:
        hidden_topics.add("relaxed_rule")
        if (verdicts := answer.verdicts) and mentions_options(
            style.game, assessment.position, verdicts.result, verdicts.relaxed_outcome
        ):
            hidden_topics.add("verdict")
    return [text for topic, text in summary.items() if topic not in hidden_topics], no_line_text


def _format_win_detail(saved_move_count: int | None) -> str:
    """Describe a win that shortening reduced by `saved_move_count` moves; None means no shortening ran."""
    if saved_move_count is None:
        return "Every card is known, so this win is certain."
    if saved_move_count:
        return f"This win is {format_count(saved_move_count, 'move')} shorter."
    return "No shorter win was found."


def _format_attainable_amount(answer: Answer) -> str | None:
    """Return the best score or card count that the board can reach, or None if it has no such goal."""
    if answer.verdicts and (best := answer.verdicts.best_result):
        return best.value_text if best.is_proved else f"At least {best.value_text}"
    if answer.sampling and answer.sampling.goal_estimate:
        return f"Probably {answer.sampling.goal_estimate.amount}"
    return None


def _format_relaxed_rule(assessment: Assessment[Any], style: WebStyle) -> RelaxedRuleView | None:
    """Return a more lenient rule under which the position may be winnable, or None."""
    verdicts, sampling = assessment.verdicts, assessment.sampling
    is_relevant = (
        verdicts.relaxed_outcome in ("won", "unknown") if verdicts else sampling and sampling.relaxed_outcomes
    )
    if not is_relevant or (rule := assessment.game.suggest_rule_relaxation(assessment.position)) is None:
        return None
    rules = {rule.option: rule.value}
    return RelaxedRuleView(rules, f"My app allows {style.format_options(rules)}")


def _format_lines(
    answer: Answer, assessment: Assessment[Any], played_moves: Line, style: WebStyle
) -> Iterator[LineView]:
    """Yield the remainder of each line that `played_moves` has followed, best first."""
    position = assessment.position
    if answer.verdicts is None:
        for line in answer.list_remaining_lines(played_moves):
            yield _format_expert_line(assessment, line, style)
    elif best := answer.verdicts.best_result:
        for result in filter(None, (best, best.best_clearing)):
            if moves := answer.get_remaining_moves(result.moves, played_moves):
                label = f"Gives {result.value_text}{', and clears the board' * result.clears_board}"
                yield _format_line(position, moves, label, label, style)
    elif moves := answer.get_remaining_moves(answer.recommended_line, played_moves):
        yield _format_line(position, moves, "The expert's line", "The expert's line", style)


def _format_expert_line(assessment: Assessment[Any], line: ScoredLine, style: WebStyle) -> LineView:
    if line.win_probability:
        short_label = format_probability(min(line.win_probability, 1 - 1e-9), line.trial_count)
        label = f"Chance without undo: {short_label}"
    else:
        short_label = label = capitalize_first(format_win_probability(assessment, line))
    return _format_line(assessment.position, line.moves, label, short_label, style)


def _format_line(position: Any, moves: Line, label: str, short_label: str, style: WebStyle) -> LineView:
    """Format one line. If it wins, its length replaces `label` and `short_label`."""
    if style.game.referee(position).replay(moves).won:
        short_label = label = f"Wins in {format_count(len(moves), 'move')}"
    return LineView(
        label=label,
        short_label=short_label,
        moves=moves,
        first_move_text=style.game.describe_move(position, moves[0], replace(style, is_brief=True)),
        steps=list(format_steps(moves, style)),
    )


def format_steps(moves: Line, style: WebStyle) -> Iterator[StepView]:
    """Yield a step for each move, but only one for consecutive draws."""
    move_count = 0
    for move, group in groupby(moves):
        repeat_count = len([*group])
        for size in [repeat_count] if move == "draw" else [1] * repeat_count:
            move_count += size
            yield StepView(style.format_compact_move(move) + f" ×{size}" * (size > 1), move_count)
