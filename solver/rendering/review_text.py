"""Text formatting of reviews."""

import textwrap
from collections.abc import Sequence
from typing import Any

from solver.advisor.review.review import MIN_MISTAKE_COST, Review, ReviewTotals
from solver.advisor.review.steps import Step
from solver.core.formatting import format_count
from solver.core.messages import TERMINAL_STYLE, TextStyle
from solver.core.probability import format_probability
from solver.rendering.hint_text import format_move_list, wrap_moves
from solver.rendering.outcome_messages import (
    FORFEIT_PHRASES,
    describe_ending,
    format_active_rules,
    format_loss_proof,
)

NO_MISTAKE_MESSAGE = f"No mistake cost as much as {100 * MIN_MISTAKE_COST:.0f} points."
_ADVANTAGE_WARNINGS = {
    "hidden_cards": "This player knew hidden cards, so its foresight shows here as mistakes and luck.",
    "undos": "Undos were allowed. If one was used, the cards seen before it show here as mistakes and luck.",
}
_MAX_DESCRIBED_MOVES = 12  # of a better line; the rest appear only in notation


def format_review(review: Review[Any]) -> str:
    """Return the text output of `solve review`."""
    step_sections = [_format_step_table(review.steps), _format_mistakes(review)] if review.steps else []
    return "\n\n".join(
        "\n".join(lines)
        for lines in [*step_sections, _format_winnability(review), [format_review_summary(review)]]
    )


def format_review_summary(review: Review[Any], style: TextStyle = TERMINAL_STYLE) -> str:
    """Return the closing paragraph: goal progress, the totals of mistakes and luck, and any warnings."""
    sentences = [_describe_totals(review, totals)] if (totals := review.totals) else []
    final_position = review.game.referee(review.start).replay(review.moves).position()
    if progress := review.game.get_goal_progress(final_position):
        end = describe_ending(review.game, final_position)
        sentences.insert(0, end.text if end else f"The goal is {progress.goal}: {progress.earned} so far.")
    if review.forfeit_reason:
        sentences.append(
            f"The game counted as lost {FORFEIT_PHRASES[review.forfeit_reason]}, which is no mistake."
        )
    if review.uncalibrated_reason:
        sentences.append(f"Mistakes and luck are not judged, since {review.uncalibrated_reason}.")
    if review.timed_out:
        sentences.append(_describe_timeout(review) + " A longer --timeout goes further." * style.is_terminal)
    elif not review.uncalibrated_reason and (count := review.evaluated_move_count) < len(review.moves):
        sentences.append(f"Moves {count + 1} to {len(review.moves)} stay undecided, and were not judged.")
    if review.information_advantage:
        sentences.append(_ADVANTAGE_WARNINGS[review.information_advantage])
    return " ".join(sentences)


def _describe_timeout(review: Review[Any]) -> str:
    evaluated_count, move_count = review.evaluated_move_count, len(review.moves)
    omissions = []
    if evaluated_count < move_count:
        omissions.append(f"moves {evaluated_count + 1} to {move_count} were not judged")
    if review.winnability:
        omissions.append("the searches with every card known were cut short")
    return f"The time ran out{': ' * bool(omissions)}{', and '.join(omissions)}."


def _describe_totals(review: Review[Any], totals: ReviewTotals) -> str:
    """Describe the totals of mistakes and luck, and name the main cause if the game went badly."""
    first, mistakes, luck, last = totals
    mistake_points = _to_percentage_points(mistakes)
    # Derived from the other rounded values, so that the printed figures add up.
    luck_points = _to_percentage_points(last) - _to_percentage_points(first) + mistake_points
    is_sampled = any(step.trial_count for step in review.steps)
    text = (
        f"From a chance of {format_probability(first, review.steps[0].trial_count)} "
        f"to {format_probability(last, review.steps[-1].trial_count)}: "
        f"mistakes cost {_format_points(mistake_points, is_sampled)}, "
        f"and luck {'cost' if luck_points < 0 else 'gave'} {_format_points(abs(luck_points), is_sampled)}."
    )
    if (
        review.evaluated_move_count < len(review.moves)
        or review.forfeit_reason
        or last >= min(first, 0.5)
        or max(mistakes, -luck) < MIN_MISTAKE_COST
    ):
        return text
    cause = "the play" if mistakes > -2 * luck else "the cards" if -luck > 2 * mistakes else None
    return f"{text} {f'It was mostly {cause}.' if cause else 'It was both the play and the cards.'}"


def format_mistake_heading(step: Step) -> str:
    best = format_probability(step.best_chance, step.trial_count)
    played = format_probability(step.played_chance, step.trial_count)
    played_count = step.end_ply - step.fork_ply
    subject = (
        f"{'Move' if played_count == 1 else 'The line from move'} {step.fork_ply + 1}"
        if played_count
        else "Giving up"
    )
    cost = format_mistake_cost(step.best_chance, step.played_chance, step.trial_count)
    return f"{subject} cost {cost}, from {best} to {played}"


def format_mistake_cost(best_chance: float, played_chance: float, trial_count: int) -> str:
    """Format `best_chance - played_chance` in percentage points, approximately if `trial_count` is not 0."""
    return _format_points(
        _to_percentage_points(best_chance) - _to_percentage_points(played_chance), bool(trial_count)
    )


def describe_winnability(review: Review[Any], style: TextStyle = TERMINAL_STYLE) -> list[str]:
    """Return sentences on which plies are winnable, undecided and proved lost with every card known."""
    if (bounds := review.winnability) is None:
        return ["Some cards never showed, so it is not known how long the game could be won."]
    won_ply, lost_ply, move_count = bounds.last_winnable, bounds.first_unwinnable, len(review.moves)
    if won_ply == move_count and not bounds.solution:
        return ["The game was won, so each of its positions could be."]
    sentences = []
    if won_ply is not None:
        sentences.append(f"{_describe_ply(won_ply).capitalize()} it could still be won.")
    first_unknown_ply = 0 if won_ply is None else won_ply + 1
    last_unknown_ply = move_count if lost_ply is None else lost_ply - 1
    if first_unknown_ply <= last_unknown_ply:
        if first_unknown_ply == last_unknown_ply:
            span = _describe_ply(first_unknown_ply)
        else:
            start = f"move {first_unknown_ply}" if first_unknown_ply else "the start"
            span = f"from {start} to move {last_unknown_ply}"
        sentences.append(f"{span.capitalize()}: not known.")
    if lost_ply is not None:
        position = review.game.referee(review.start).replay(review.moves[:lost_ply]).position()
        move = f", {review.moves[lost_ply - 1]}," if lost_ply else ""
        rule = "" if bounds.loss_proof else format_active_rules(review.game, position, style)
        sentences.append(f"{_describe_ply(lost_ply).capitalize()}{move} it is proved lost{rule}.")
    return [*sentences, format_loss_proof(bounds.loss_proof, style)] if bounds.loss_proof else sentences


def _describe_ply(ply: int) -> str:
    """Name the position after `ply` moves, as "after move 3" or "at the start"."""
    return f"after move {ply}" if ply else "at the start"


def _to_percentage_points(probability: float) -> int:
    return round(100 * probability)


def _format_points(points: int, is_sampled: bool) -> str:
    """Format percentage `points`, rounded to a multiple of 5 if they were estimated from rollouts."""
    if not (is_sampled and points):
        return format_count(points, "point")
    return f"about {_round_to_five(points)} points" if _round_to_five(points) else "a point or two"


def _round_to_five(points: int) -> int:
    return 5 * round(points / 5)


def _truncate_moves(moves: Sequence[str]) -> str:
    return textwrap.shorten(" ".join(moves), 60, placeholder=" ...", break_on_hyphens=False)


def _format_step_table(steps: Sequence[Step]) -> list[str]:
    is_sampled = any(step.trial_count for step in steps)
    width = len("about 50%" if is_sampled else "expert")

    def format_cell(probability: float, trial_count: int) -> str:
        text = format_probability(probability, trial_count) if is_sampled else f"{probability:.1%}"
        return text.rjust(width)

    lines = [
        "The chance of winning, judged on what could be seen: with the expert's line, with the line",
        "played, and how it changed, in points, when the next card turned up.",
        "",
        f"{'moves':>9}  {'expert':>{width}}  {'played':>{width}}  {'luck':>6}",
    ]
    for step in steps:
        if len(step.moves) > 1:
            span = f"{step.start_ply + 1}-{step.end_ply}"
        else:
            span = str(step.end_ply) if step.moves else "end"
        marker = "?" if step.mistake_cost >= MIN_MISTAKE_COST else " "
        luck = (
            f"{_round_to_five(_to_percentage_points(step.luck)):+6d}"
            if is_sampled
            else f"{100 * step.luck:+z6.1f}"
        )
        best = format_cell(step.best_chance, step.trial_count)
        played = format_cell(step.played_chance, step.trial_count)
        cells = f"{best}  {played}{marker} {luck}"
        lines.append(f"{span:>9}  {cells}  {_truncate_moves(step.moves) or '(gave up)'}")
    return lines


def _format_mistakes(review: Review[Any]) -> list[str]:
    if not review.worst_mistakes:
        return [NO_MISTAKE_MESSAGE]
    lines = ["The worst mistakes:"]
    for number, step in enumerate(review.worst_mistakes, 1):
        played = _truncate_moves(step.moves[step.fork_ply - step.start_ply :])
        lines += [
            "",
            f"{number}. {format_mistake_heading(step)}.",
            *[f"Played: {played}"] * bool(played),
            "Better:",
        ]
        lines += format_move_list(
            review.game, review.get_view(step.fork_ply), step.better_line[:_MAX_DESCRIBED_MOVES]
        )
        if rest := step.better_line[_MAX_DESCRIBED_MOVES:]:
            lines += wrap_moves(["then", *rest])
    return lines


def _format_winnability(review: Review[Any]) -> list[str]:
    if review.winnability is None:
        return describe_winnability(review)
    lines = ["With every card known, also those that no player could see:"]
    lines += [f"  {sentence}" for sentence in describe_winnability(review)]
    if solution := review.winnability.solution:
        lines += [f"The win {_describe_ply(review.winnability.last_winnable or 0)}:", *wrap_moves(solution)]
    return lines
