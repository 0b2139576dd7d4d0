"""The abbreviated hint that the interactive coach prints."""

from typing import Any

from solver.advisor.assessment import Assessment
from solver.core.results import Line
from solver.rendering.hint_text import (
    format_move_list,
    format_recommended_line,
    format_rules_sentence,
    format_summary,
    format_win_probability,
)

_MAX_ADVISED_MOVES = 8  # a solver line is advised in chunks of this length


def format_coach_advice(assessment: Assessment[Any]) -> tuple[Line, str]:
    """Return the moves to play next, and the text that presents them."""
    game, position, verdicts = assessment.game, assessment.position, assessment.verdicts
    is_solved = verdicts and verdicts.result.outcome != "unknown"
    line = assessment.recommended_line[:_MAX_ADVISED_MOVES] if is_solved else assessment.recommended_line
    text_lines = [*format_summary(assessment).values(), format_rules_sentence(game)]
    if assessment.undo_advice and assessment.undo_advice.move_count:
        text_lines.append(f"To go back, type: back {assessment.undo_advice.move_count}")
    if verdicts and verdicts.best_result and verdicts.best_result.best_clearing:
        text_lines.append(f"To clear the board instead: {' '.join(verdicts.best_result.best_clearing.moves)}")
    if line:
        text_lines += [format_recommended_line(assessment).heading, *format_move_list(game, position, line)]
    elif not (verdicts or assessment.terminal_state):
        text_lines.append(format_recommended_line(assessment).heading)
    if not verdicts:
        text_lines += [
            f"Or: {' '.join(alternative.moves)}  ({format_win_probability(assessment, alternative)})"
            for alternative in assessment.lines[1:]
        ]
    return line, "\n".join(text_lines)
