"""Selecting the next exercise: one that is due, else the user's worst mistake, else a weak player's."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from solver.core.game import Game
from solver.storage.person_run import PersonRun
from solver.storage.practice_store import Attempt, Exercise, PracticeState, PracticeStore
from solver.web import tasks
from solver.web.practice.exercise import create_exercise
from solver.web.practice.fallback_exercises import find_fallback_exercise
from solver.web.practice.scheduler import find_costliest_new_exercise, find_due_exercise, list_new_exercises
from solver.web.task_messages import Progress
from solver.web.task_queue import TaskQueue

PREFETCH_COUNT = 2  # batches of deals that are searched for a fallback exercise in advance
MAX_EMPTY_BATCHES = 10  # consecutive batches without an exercise, as under an unreachable goal


def start_next_exercise(
    store: PracticeStore, game: Game[Any], runs: Sequence[PersonRun], task_queue: TaskQueue
) -> Progress | None:
    """Store an attempt at the next exercise, if any. While tasks are pending, return their progress."""
    state = store.state
    exercise = find_due_exercise(state)
    if exercise is None:
        user_exercises, progress = _list_user_exercises(runs, task_queue)
        if (exercise := find_costliest_new_exercise(state, user_exercises)) is None and progress:
            return progress
    index, last_index = state.next_starter_index, state.last_starter_index
    while exercise is None and index - last_index < MAX_EMPTY_BATCHES:
        task = task_queue.submit_cached(find_fallback_exercise, game, index)
        if progress := task_queue.get_progress("Playing some games, to find a mistake in them", task):
            if index != state.next_starter_index:
                store.save(replace(state, next_starter_index=index))
            return progress
        if exercise := find_costliest_new_exercise(state, filter(None, [task.result()])):
            last_index = index
            for offset in range(PREFETCH_COUNT, 0, -1):
                task_queue.submit_cached(find_fallback_exercise, game, index + offset)
        else:
            index += 1
    if exercise := exercise or find_due_exercise(state, ignore_turn=True):
        attempt = Attempt(exercise)
        store.save(replace(state, attempt=attempt, next_starter_index=index, last_starter_index=last_index))
    return None


def count_new_user_exercises(
    state: PracticeState, runs: Sequence[PersonRun], task_queue: TaskQueue
) -> int | None:
    """Return the number of unpractised mistakes in `runs`, or None while some games are being reviewed."""
    user_exercises, progress = _list_user_exercises(runs, task_queue)
    return None if progress else len({exercise.key for exercise in list_new_exercises(state, user_exercises)})


def _list_user_exercises(
    runs: Sequence[PersonRun], task_queue: TaskQueue
) -> tuple[list[Exercise], Progress | None]:
    """Return the exercises from the games reviewed so far, and the progress of the other reviews."""
    games = [
        (run, finished_game)
        for run in runs
        for finished_game in run.recent_games
        if finished_game.row["moves"]
    ]
    reviews = [
        task_queue.submit_cached(tasks.summarize_row_mistakes, finished_game.row)
        for _, finished_game in games
    ]
    exercises = [
        create_exercise(row["deal"], row["moves"].split(), mistake, date=date, had_undos=bool(run.undos))
        for (run, (_, date, row)), task in zip(games, reviews, strict=True)
        if task.is_done and task.error is None
        for mistake in task.result().exercise_steps
    ]
    return exercises, task_queue.get_progress("Looking for mistakes in your games", *reviews)
