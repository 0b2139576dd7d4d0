"""The text that describes an exercise, and the result of an attempt at it.

`start` is the empty record from `Exercise.create_record`. `score` is None if the answer was shown.
"""

from typing import Any, Literal, NamedTuple

from solver.advisor.review.mistakes import AttemptScore
from solver.core.formatting import format_count
from solver.core.game_record import GameRecord
from solver.core.probability import format_probability
from solver.core.results import Line
from solver.rendering.review_text import format_mistake_cost
from solver.storage.practice_store import Attempt, Exercise, Schedule

type LineName = Literal["yours", "better", "played"]

_SCHEDULE_TEXTS: dict[Schedule | None, str] = {
    "soon": " It will come back.",
    "tomorrow": " It comes back tomorrow.",
}


class ComparedLine(NamedTuple):
    name: LineName
    label: str
    moves: Line
    probability_text: str


def describe_task(start: GameRecord[Any], exercise: Exercise) -> str:
    subject = {None: "You", "": "A careless player"}.get(exercise.player, f"The program “{exercise.player}”")
    if _is_fully_known(start):
        return (
            f"{subject} threw away a win here. Find a move that keeps it. "
            "One that can be reversed is not judged."
        )
    return f"{subject} went wrong here. Find a better way, and play on until a new card would show."


def describe_context(exercise: Exercise, pending_count: int | None) -> str:
    """Return the note before the first move. `pending_count` counts the user's new mistakes, if known."""
    sentences = ["Undos may have shown you more then."] * exercise.had_undos
    if pending_count is not None:
        subject = format_count(pending_count, "new mistake") if pending_count else "No new mistake"
        sentences.append(f"{subject} of your own {'are' if pending_count > 1 else 'is'} waiting.")
    return " ".join([*sentences, "Nothing here counts in your record."])


def describe_source(exercise: Exercise) -> str:
    return f"Move {len(exercise.previous_moves) + 1} of {'your' if exercise.player is None else 'its'} game"


def list_compared_lines(
    start: GameRecord[Any], attempt: Attempt, score: AttemptScore | None
) -> list[ComparedLine]:
    """Return the attempt's line if it was scored, the better line and the line played in the game."""
    exercise, is_known = attempt.exercise, _is_fully_known(start)

    def format_optional_probability(probability: float | None) -> str:
        if probability is None:
            return "not known"
        if is_known:
            return "winnable" if probability else "lost"
        return format_probability(probability, exercise.trial_count)

    better_label = ("Solver" if is_known else "Expert") if score and score.is_correct else "Better"
    lines = [
        ComparedLine(
            "better",
            better_label,
            exercise.better_line,
            format_optional_probability(exercise.better_probability),
        ),
        ComparedLine(
            "played",
            "In the game",
            exercise.played_line,
            format_optional_probability(exercise.played_probability),
        ),
    ]
    if score:
        probability = _estimate_probability(exercise, score)
        lines.insert(
            0, ComparedLine("yours", "Your try", attempt.moves, format_optional_probability(probability))
        )
    return lines


def describe_result(start: GameRecord[Any], attempt: Attempt, score: AttemptScore | None) -> str:
    exercise, is_known = attempt.exercise, _is_fully_known(start)
    played_cost = _format_cost(exercise, exercise.played_probability)
    if score is None:
        text = "The solver's line wins." if is_known else f"The game's line cost {played_cost}."
    elif (probability := _estimate_probability(exercise, score)) is None:
        text = "This try could not be judged."
    elif is_known:
        text = (
            "Right: the game can still be won." if score.is_correct else "After that the game cannot be won."
        )
    elif score.is_correct:
        comparison = "as good as" if probability > exercise.better_probability - 0.005 else "about as good as"
        text = f"Right: {comparison} the expert. The game's line cost {played_cost}."
    elif start.play(*attempt.moves).position == start.play(*exercise.played_line).position:
        text = f"As in the game, that costs {played_cost} of the chance."
    else:
        text = f"That costs {_format_cost(exercise, probability)} of the chance to win."
    return text + _SCHEDULE_TEXTS.get(attempt.schedule, "")


def _is_fully_known(start: GameRecord[Any]) -> bool:
    return start.game.is_fully_known(start.infer_unknown_cards().start)


def _estimate_probability(exercise: Exercise, score: AttemptScore) -> float | None:
    """Return the attempt's win probability relative to the stored one, since a new sample shifts both."""
    if score.step is None:
        return None
    if not exercise.trial_count or score.step.played_chance == 1:
        return score.step.played_chance
    return max(exercise.better_probability - score.step.mistake_cost, min(score.step.played_chance, 1e-9))


def _format_cost(exercise: Exercise, probability: float) -> str:
    return format_mistake_cost(exercise.better_probability, probability, exercise.trial_count)
