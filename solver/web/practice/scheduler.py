"""Spaced repetition: when each exercise is repeated. These are pure functions of the state and the clock."""

import time
from collections.abc import Iterable

from msgspec.structs import replace

from solver.advisor.review.mistakes import AttemptScore
from solver.storage.practice_store import Attempt, Exercise, PracticeState, Schedule, ScheduledExercise

RETRY_INTERVAL_TURNS = 3  # other exercises before a failed one is repeated
REVIEW_INTERVAL_SECONDS = 20 * 3600  # under a day, so that the same hour tomorrow is late enough


def list_new_exercises(state: PracticeState, exercises: Iterable[Exercise]) -> list[Exercise]:
    """Return those of `exercises` that are neither scheduled nor learnt."""
    known_keys = {*state.scheduled, *state.learnt_keys}
    return [exercise for exercise in exercises if exercise.key not in known_keys]


def find_costliest_new_exercise(state: PracticeState, exercises: Iterable[Exercise]) -> Exercise | None:
    return max(list_new_exercises(state, exercises), key=lambda exercise: exercise.cost, default=None)


def find_due_exercise(state: PracticeState, ignore_turn: bool = False) -> Exercise | None:
    """Return the exercise that is due first. With `ignore_turn`, only `due_time` must be reached."""
    for scheduled in sorted(state.scheduled.values(), key=lambda scheduled: scheduled.due_turn):
        if scheduled.due_time <= time.time() and (ignore_turn or scheduled.due_turn <= state.turn):
            return scheduled.exercise
    return None


def record_result(state: PracticeState, attempt: Attempt, score: AttemptScore | None) -> PracticeState:
    """Return `state` with the exercise of `attempt` rescheduled. `score` is None if the answer was shown.

    A failed exercise is repeated soon, and once it is solved, again a day later.
    """
    scheduled = state.scheduled.get(attempt.exercise.key)
    schedule: Schedule
    if score is None or attempt.used_hint or (score.step and not score.is_correct):
        schedule = "soon"
    else:
        schedule = "learnt" if score.is_correct and (scheduled is None or scheduled.due_time) else "tomorrow"
    return replace(
        _reschedule(state, attempt.exercise, schedule), attempt=replace(attempt, schedule=schedule)
    )


def close_attempt(state: PracticeState, attempt: Attempt) -> PracticeState:
    """Return `state` without an attempt. A skipped exercise is repeated tomorrow."""
    if attempt.affects_schedule:
        state = _reschedule(state, attempt.exercise, "tomorrow")
    return replace(state, attempt=None)


def _reschedule(state: PracticeState, exercise: Exercise, schedule: Schedule) -> PracticeState:
    """Return `state` one turn later, with `exercise` due again or learnt, according to `schedule`."""
    turn, scheduled, learnt_keys = state.turn + 1, dict(state.scheduled), state.learnt_keys
    match schedule:
        case "soon":
            scheduled[exercise.key] = ScheduledExercise(exercise, due_turn=turn + RETRY_INTERVAL_TURNS)
        case "tomorrow":
            scheduled[exercise.key] = ScheduledExercise(
                exercise, due_time=time.time() + REVIEW_INTERVAL_SECONDS
            )
        case "learnt":
            scheduled.pop(exercise.key, None)
            learnt_keys += (exercise.key,)
    return replace(state, turn=turn, scheduled=scheduled, learnt_keys=learnt_keys)
