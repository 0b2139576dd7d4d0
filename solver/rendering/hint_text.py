"""Text formatting of hints. Each move is shown in notation and as a description."""

import textwrap
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from solver.advisor.analyzer import Verdicts
from solver.advisor.assessment import Assessment, ScoredLine
from solver.advisor.determinization import Likelihood, SampleOutcomes, SamplingResult
from solver.advisor.undo_advice import UndoAdvice
from solver.core.cards import UNKNOWN
from solver.core.formatting import format_count
from solver.core.game import Game
from solver.core.messages import TERMINAL_STYLE, Message, MessageTemplate, TextStyle
from solver.core.probability import format_probability
from solver.core.results import Line
from solver.core.solver import BestResult
from solver.rendering.outcome_messages import capitalize_first, describe_ending, format_verdict

NO_LINE_MESSAGE = "The expert finds no way to turn up another card or to win."
TIMEOUT_MESSAGE = Message(
    MessageTemplate(
        "The time ran out before the chances were estimated. A longer --timeout gives them.",
        web="The time ran out before the chances were estimated.",
    )
)
TIMEOUT_HEADLINE = "Not known, since the time ran out"
INCOMPLETE_MESSAGE = Message(
    MessageTemplate(
        "The time ran out before the search finished. A longer --timeout may decide more.",
        web="The time ran out before the search finished.",
    )
)
REPETITION_MESSAGE = (
    "The advice takes back a move of yours, since no line that leads on from here is as good."
)
_PREVIEW_MOVE_COUNT = 5
_LIKELIHOOD_TEXTS: frozendict[Likelihood, str] = frozendict(
    {
        "very likely": "Very likely, if you may undo",
        "likely": "Probably, if you may undo",
        "possible": "Perhaps",
        "undecided": "Hard to tell",
        "unlikely": "Probably not",
        "very unlikely": "Very unlikely",
    }
)

type SummaryTopic = Literal[
    "ending",
    "verdict",
    "best",
    "clearing",
    "goal_estimate",
    "samples",
    "relaxed_rule",
    "timeout",
    "go_back",
    "repetition",
    "uncalibrated",
]
_BEST_TOPICS: tuple[SummaryTopic, ...] = ("best", "clearing")


class RecommendedLine(NamedTuple):
    """The line to play, with display text. If `moves` is empty, `heading` gives the reason."""

    moves: Line
    descriptions: tuple[str, ...]
    heading: str


# Moves


def describe_moves[P](game: Game[P], position: P, moves: Sequence[str]) -> list[str]:
    """Return a description of each of `moves`, played in order from `position`."""
    referee, descriptions = game.referee(position), []
    for move in moves:
        descriptions.append(game.describe_move(referee.position(), move))
        referee.play(move)
    return descriptions


def format_move_list[P](game: Game[P], position: P, moves: Sequence[str]) -> list[str]:
    """Return one text line per move, with its notation and description."""
    pairs = zip(moves, describe_moves(game, position, moves), strict=True)
    return [f"  {move:<8} {description}." for move, description in pairs]


def wrap_moves(moves: Sequence[str]) -> list[str]:
    """Return `moves` as indented text lines, wrapped at 100 columns."""
    return [f"  {line}" for line in textwrap.wrap(" ".join(moves), 100, break_on_hyphens=False)]


# Summary


def format_summary(assessment: Assessment[Any], style: TextStyle = TERMINAL_STYLE) -> dict[SummaryTopic, str]:
    """Format whether the position can be won, and what to do if not, by topic and in reading order."""
    game, position, verdicts = assessment.game, assessment.position, assessment.verdicts
    end = describe_ending(game, position)
    if end and end.outcome == "won":
        return (
            {"verdict": format_verdict(game, position, verdicts.result)} if verdicts else {"ending": end.text}
        )
    summary: dict[SummaryTopic, str] = {"ending": end.text} if end else {}
    if verdicts:
        outcome: dict[SummaryTopic, str] = {
            "verdict": format_verdict(game, position, verdicts.result, verdicts.relaxed_outcome, style)
        }
        best = dict(
            zip(
                _BEST_TOPICS,
                [] if end else describe_best_result(game, position, verdicts.best_result),
                strict=False,
            )
        )
        summary |= best | outcome if game.get_goal_progress(position) else outcome | best
    elif assessment.sampling and not end:
        summary |= _format_sampling(assessment, assessment.sampling, style)
    reports_timeout = verdicts.result.reason == "timeout" if verdicts else assessment.timed_out
    if assessment.is_incomplete and not reports_timeout:
        summary["timeout"] = style.format_message(INCOMPLETE_MESSAGE)
    if assessment.undo_advice:
        summary["go_back"] = _format_undo_advice(assessment.undo_advice, assessment.looks_lost)
    if assessment.repeats_position:
        summary["repetition"] = REPETITION_MESSAGE
    if game.uncalibrated_reason and assessment.lines and not verdicts:
        summary["uncalibrated"] = f"The lines have no chances, since {game.uncalibrated_reason}."
    return summary


def describe_best_result[P](game: Game[P], position: P, best: BestResult | None) -> list[str]:
    """Return a sentence on `best`, and one on the best line that clears the board if that differs."""

    def format_details(line: BestResult) -> str:
        details = ", and no move adds to that" * line.is_proved
        if line.moves:
            details = f", in {format_count(len(line.moves), 'move')}"
        if progress := game.get_goal_progress(game.referee(position).replay(line.moves).position()):
            details += f". That leaves {progress.needed} to go, of the goal of {progress.goal}"
        return details

    if best is None:
        return []
    bound = f"at most {best.value_text}"
    if not best.is_proved:
        bound = f"at least {best.value_text} (the search was cut short)"
    verb = "clears" if best.clears_board else "does not clear"
    clearing_note = f" The line {verb} the board." if best.moves else ""
    sentences = [f"This board gives {bound}{format_details(best)}.{clearing_note}"]
    if clearing := best.best_clearing:
        sentences.append(f"A line that clears it gives {clearing.value_text}{format_details(clearing)}.")
    return sentences


def format_best_result_moves(best: BestResult | None) -> list[str]:
    """Return text lines with the moves of `best`, and those of its board-clearing alternative."""
    if best is None or not best.moves:
        return []
    lines = [f"The line for {best.value_text}:", *wrap_moves(best.moves)]
    if best.best_clearing:
        lines += ["The line that clears the board:", *wrap_moves(best.best_clearing.moves)]
    return lines


def format_win_probability(assessment: Assessment[Any], line: ScoredLine) -> str:
    """Return a phrase for the probability of winning, or of reaching the goal, after `line`."""
    has_goal = assessment.game.get_goal_progress(assessment.position)
    if assessment.game.referee(assessment.position).replay(line.moves).won:
        return "reaches the goal" if has_goal else "wins the game"
    if line.win_probability is None:
        return "chance not known"
    if has_goal and line.win_probability == 0:
        return "plays for the most that this board gives"
    estimate = format_probability(
        min(max(line.win_probability, 1e-9), 1 - 1e-9), line.trial_count, with_range=True
    )
    return f"chance of {'reaching the goal' if has_goal else 'winning'} {estimate}"


def format_recommended_line(
    assessment: Assessment[Any], style: TextStyle = TERMINAL_STYLE
) -> RecommendedLine:
    """Return the recommended line with its heading and move descriptions."""
    verdicts, line = assessment.verdicts, assessment.recommended_line
    if not line:
        if verdicts or assessment.terminal_state:
            heading = next(iter(format_summary(assessment, style).values()))
        else:
            heading = style.format_message(TIMEOUT_MESSAGE) if assessment.timed_out else NO_LINE_MESSAGE
    elif verdicts is None:
        heading = f"The expert's line ({format_win_probability(assessment, assessment.lines[0])})."
    elif verdicts.best_result:
        heading = f"The line for {verdicts.best_result.value_text}."
    elif verdicts.result.outcome == "won":
        heading = f"The solver wins from here, in {format_count(len(line), 'move')}."
    else:
        heading = "The solver found no win, so this is the expert's line."
    return RecommendedLine(
        line, tuple(describe_moves(assessment.game, assessment.position, line)), capitalize_first(heading)
    )


def _format_sampling(
    assessment: Assessment[Any], sampling: SamplingResult, style: TextStyle
) -> dict[SummaryTopic, str]:
    """Return the sentences that summarize `sampling`, by topic."""
    game, position, counts = assessment.game, assessment.position, sampling.outcomes
    summary: dict[SummaryTopic, str] = {}
    if estimate := sampling.goal_estimate:
        summary["goal_estimate"] = (
            f"This board is likely to give {estimate.amount}, if you may undo. That leaves {estimate.needed} "
            f"to go. The board can be cleared in {estimate.clearable_count} "
            f"of {estimate.sample_count} samples."
        )
    progress = game.get_goal_progress(position)
    question = f"Can this board reach the goal of {progress.goal}?" if progress else "Can it still be won?"
    summary["samples"] = f"{question} {format_likelihood(assessment)}. {format_sample_counts(counts, style)}"
    if sampling.relaxed_outcomes and (rule := game.suggest_rule_relaxation(position)):
        options = style.format_options({rule.option: rule.value})
        summary["relaxed_rule"] = (
            f"That is {rule.current_rule}; {rule.common_practice}, and with {options}, "
            f"{sampling.relaxed_outcomes.won} of the {counts.sample_count} are won."
        )
    return summary


def format_sample_counts(counts: SampleOutcomes, style: TextStyle) -> str:
    return (
        f"The {style.format_card(UNKNOWN)} were dealt at random {counts.sample_count} times, and solved with "
        f"every card known: {counts.won} won, {counts.unwinnable} proved lost, {counts.unknown} unknown. "
        "Samples are no proof."
    )


def format_likelihood(assessment: Assessment[Any]) -> str:
    """Return a qualitative answer to whether the sampled position can be won, such as "Probably not"."""
    if assessment.is_incomplete and assessment.likelihood in ("possible", "undecided"):
        return TIMEOUT_HEADLINE
    return _LIKELIHOOD_TEXTS[assessment.likelihood]


def _format_undo_advice(advice: UndoAdvice, looks_lost: bool) -> str:
    is_gain = advice.objective == "gain"
    if advice.move_count is None:
        if not advice.is_decided:
            question = "going back gives more on this board" if is_gain else "an earlier position can be won"
            return f"The search did not decide whether {question}."
        if is_gain:
            return "Going back is not likely to give more on this board."
        return "No earlier position was found from which a win is likely."
    counts = f"{advice.solved_count} of {advice.sample_count} samples"
    if is_gain:
        amount = advice.best_result.value_text if advice.best_result else f"more in {counts}"
        evidence = f"this board gives {amount}"
    else:
        evidence = f"{counts} are won" if advice.sample_count else "it can be won"
    distance = format_count(advice.move_count, "move")
    text = f"back {distance}: from there {evidence}, using every card seen since."
    if not looks_lost:
        return f"This position is not proved lost. To be safer, go {text}"
    return f"Go {text}" + " Fewer moves may be enough." * (not advice.is_decided)


# Complete output


def format_rules_sentence(game: Game[Any]) -> str:
    return f"Rules: {game.rules_description}."


def format_hint(assessment: Assessment[Any]) -> str:
    """Return the text output of `solve hint`."""
    sections = [[*format_summary(assessment).values(), format_rules_sentence(assessment.game)]]
    sections += (
        _format_solver_sections(assessment, assessment.verdicts)
        if assessment.verdicts
        else _format_expert_sections(assessment)
    )
    if (advice := assessment.undo_advice) and advice.move_count and advice.solution:
        sections.append(
            [f"The win from {format_count(advice.move_count, 'move')} back:", *wrap_moves(advice.solution)]
        )
    if advice and advice.move_count and (best := advice.best_result):
        heading = f"The line for {best.value_text} from {format_count(advice.move_count, 'move')} back:"
        sections.append([heading, *wrap_moves(best.moves)])
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _format_solver_sections(assessment: Assessment[Any], verdicts: Verdicts) -> list[list[str]]:
    """Return the paragraphs, as lists of text lines, of a hint with every card known."""
    game, position, sections = assessment.game, assessment.position, []
    if assessment.recommended_line:
        is_expert_line = verdicts.result.outcome == "unknown"
        preview = assessment.recommended_line[: None if is_expert_line else _PREVIEW_MOVE_COUNT]
        moves = format_move_list(game, position, preview)
        sections.append(["The expert would play:" if is_expert_line else "Begin with:", *moves])
    # If the goal is unreachable, every move is unwinnable, so the table is omitted.
    if verdicts.move_results and not (verdicts.best_result and game.get_goal_progress(position)):
        rows = [
            f"  {move:<8} {result.outcome:<10}  {game.describe_move(position, move)}."
            for move, result in verdicts.move_results.items()
        ]
        sections.append(["After each move that can be made now:", *rows])
    if len(verdicts.result.moves) > _PREVIEW_MOVE_COUNT:
        sections.append(["The whole solution:", *wrap_moves(verdicts.result.moves)])
    return [*sections, format_best_result_moves(verdicts.best_result)]


def _format_expert_sections(assessment: Assessment[Any]) -> list[list[str]]:
    """Return the paragraphs, as lists of text lines, of a hint with unknown cards."""
    timeout_lines = [str(TIMEOUT_MESSAGE)] * assessment.timed_out
    if not assessment.lines:
        return [] if assessment.terminal_state else [timeout_lines or [NO_LINE_MESSAGE]]
    probability_clause = "" if assessment.game.uncalibrated_reason else ", each with its chance without undo"
    sections = [[f"The expert's best lines to the next hidden card{probability_clause}:"]]
    for number, line in enumerate(assessment.lines, 1):
        heading = f"{number}. {' '.join(line.moves)}  ({format_win_probability(assessment, line)})"
        sections.append([heading, *format_move_list(assessment.game, assessment.position, line.moves)])
    return [*sections, timeout_lines]
