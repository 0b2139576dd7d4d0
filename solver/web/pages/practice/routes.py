"""The routes of the Practice page. They use only the player's view, so no unseen card can leak."""

import dataclasses
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace
from werkzeug.wrappers import Response

from solver.advisor.review.mistakes import AttemptScore, is_complete_attempt
from solver.core.errors import InputError
from solver.core.formatting import format_count
from solver.core.game import Game
from solver.core.game_record import GameRecord
from solver.core.results import count_common_moves
from solver.rendering.frames import Frame, build_frames
from solver.rendering.hint_text import describe_moves
from solver.rendering.scenes import Layout, Scene, serialize_layout, serialize_scenes
from solver.storage.person_run import PersonRun
from solver.storage.practice_store import Attempt, PracticeStore
from solver.web import tasks
from solver.web.gestures import AvailableActions, Gesture, MoveInput, list_available_actions, parse_move
from solver.web.pages.blueprint import StructBlueprint
from solver.web.pages.request_context import (
    build_pending_response,
    describe_run,
    get_app_context,
    get_session,
    get_viewed_run,
    redirect_to_viewed_run,
    render_app_page,
)
from solver.web.pages.table_request import TableRequest, read_state_request
from solver.web.practice import feedback
from solver.web.practice.scheduler import close_attempt, record_result
from solver.web.practice.selection import count_new_user_exercises, start_next_exercise

routes = StructBlueprint("practice", __name__)

MAX_ATTEMPT_MOVES = 200

_STALE_REVISION_MESSAGE = "The practice had moved on, so nothing was done. This is how it stands now."
_NO_EXERCISE_MESSAGE = (
    "Under these rules no clear mistake has been found to practise. Play some games, and come back."
)


class HintViewModel(Struct):
    text: str
    move: str | None


class LineViewModel(Struct, kw_only=True, rename="camel"):
    name: feedback.LineName
    label: str
    probability_text: str
    scenes: list[Scene]
    gestures: list[Gesture | None]  # one for each move; None if the move has no gesture
    instructions: list[str]  # one for each move
    ending_text: str


class LineCursor(Struct):
    line: feedback.LineName
    ply: int


class VerdictViewModel(Struct, kw_only=True, rename="camel"):
    text: str
    kind: Literal["right", "wrong", "shown"]
    lines: list[LineViewModel]
    initial_cursor: LineCursor


class PracticeViewModel(Struct, kw_only=True, rename="camel"):
    """The `State` of `pages/practice/practice.js`."""

    revision: int
    layout: Layout
    scenes: list[Scene]  # before and after the last move
    actions: AvailableActions | None
    ply: int
    task: str
    context: str
    source: str
    date: str | None
    is_repetition: bool
    summary: str
    hint: HintViewModel | None
    scoring_status: str | None
    verdict: VerdictViewModel | None


class PracticeResponse(Struct, omit_defaults=True, rename="camel"):
    """Exactly one field is set."""

    state: PracticeViewModel | None = None
    no_exercise_message: str | None = None
    error: str | None = None


type _RouteResult = tuple[
    PracticeResponse | dict[str, Any], int
]  # The dict is from `build_pending_response`.


@routes.get("/practice")
def render_practice_page() -> str | Response:
    if response := redirect_to_viewed_run("practice"):  # Practice state is stored in a playable run.
        return response
    run = get_viewed_run()
    get_app_context().task_queue.submit_warm_up(tasks.compile_kernels, run.game)
    return render_app_page("practice", run.game.title, describe_run(run), {})


@routes.get("/api/practice")
def get_state() -> _RouteResult:
    with get_session().lock:
        return _build_response(PracticeStore(get_session().game_store))


@routes.post("/api/practice/<any(move, undo, hint, show, again, next):action>")
def apply_action(action: str) -> _RouteResult:
    """Apply `action` to the current attempt. Respond with 409 if the request's revision is stale."""
    body = read_state_request(TableRequest)
    with get_session().lock:
        store = PracticeStore(get_session().game_store)
        if body.revision != store.state.revision or (attempt := store.state.attempt) is None:
            return PracticeResponse(error=_STALE_REVISION_MESSAGE), 409
        if action == "next":
            store.save(close_attempt(store.state, attempt))
        else:
            store.save(
                replace(store.state, attempt=_update_attempt(get_session().game, attempt, action, body))
            )
        return _build_response(store)


def _update_attempt(game: Game[Any], attempt: Attempt, action: str, move_input: MoveInput) -> Attempt:
    """Return `attempt` after `action`. `move_input` is used only if `action` is "move"."""
    if action == "again":
        if attempt.affects_schedule:
            raise InputError("this try has not been judged yet")
        return Attempt(attempt.exercise, is_retry=True)
    current = attempt.exercise.create_record(game).play(*attempt.moves)
    if attempt.is_answer_visible or is_complete_attempt(game, current.start, attempt.moves):
        raise InputError("this try is over")
    if action == "show":
        return replace(attempt, is_answer_visible=True)
    if action == "hint":
        return replace(attempt, used_hint=True, is_hint_visible=True)
    if action == "undo":
        if not current.ply:
            raise InputError("there is no move to take back")
        return replace(attempt, moves=current.undo().moves)
    if current.ply >= MAX_ATTEMPT_MOVES:
        raise InputError(f"a try has at most {MAX_ATTEMPT_MOVES} moves")
    move = parse_move(game, current.position, move_input)
    return replace(attempt, moves=current.play(move).moves, is_hint_visible=False)


def _build_response(store: PracticeStore) -> _RouteResult:
    """Start an exercise if none is active, score the attempt if it is complete, and return the state."""
    game, task_queue = get_session().game, get_app_context().task_queue
    if game.uncalibrated_reason and game.referee(game.deal(0)).hidden_count:
        message = f"There is no practice under these rules, since {game.uncalibrated_reason}."
        return PracticeResponse(no_exercise_message=message), 200
    if store.state.attempt is None:
        if progress := start_next_exercise(store, game, _list_user_runs(), task_queue):
            return build_pending_response(progress)
    if (attempt := store.state.attempt) is None:
        return PracticeResponse(no_exercise_message=_NO_EXERCISE_MESSAGE), 200
    exercise, score, progress = attempt.exercise, None, None
    start = exercise.create_record(game)
    if is_complete_attempt(game, start.start, attempt.moves):
        task = task_queue.submit_interactive(
            tasks.score_practice_attempt, game, start.start, exercise.better_line, attempt.moves
        )
        if not (progress := task_queue.get_progress("Judging your line", task)):
            score = AttemptScore(None, False) if task.error else task.result()
    is_over = score is not None or attempt.is_answer_visible
    if is_over and attempt.affects_schedule:
        store.save(record_result(store.state, attempt, score))
        attempt = store.state.attempt or attempt
    state, current = store.state, start.play(*attempt.moves)
    frames = _build_unscored_frames(current)
    # The page shows the count only before the first move of another player's exercise.
    needs_count = exercise.player is not None and not attempt.moves
    pending_count = count_new_user_exercises(state, _list_user_runs(), task_queue) if needs_count else None
    view_model = PracticeViewModel(
        revision=state.revision,
        layout=serialize_layout(frames[0]),
        scenes=serialize_scenes(game, frames[-2:]),
        actions=None if progress or is_over else list_available_actions(game, current.position),
        ply=current.ply,
        task=feedback.describe_task(start, exercise),
        context=feedback.describe_context(exercise, pending_count),
        source=feedback.describe_source(exercise),
        date=exercise.date,
        is_repetition=exercise.key in state.scheduled and attempt.affects_schedule,
        summary=f"{len(state.learnt_keys):,} learnt, {len(state.scheduled):,} to come back",
        hint=_build_hint(current, attempt) if attempt.is_hint_visible and not is_over else None,
        scoring_status=progress.message if progress else None,
        verdict=_build_verdict(start, attempt, score) if is_over else None,
    )
    return PracticeResponse(view_model), 200


def _list_user_runs() -> list[PersonRun]:
    """Return the runs with the session's person and rules, whose games supply exercises."""
    run_key = get_session().game_store.run_key
    return [run for run in get_app_context().sessions.list_runs() if run.has_same_person_and_rules(run_key)]


def _build_unscored_frames(record: GameRecord[Any]) -> list[Frame]:
    """Return the frames of `record` without a score, which would count from the exercise's position."""
    return [dataclasses.replace(frame, score=None) for frame in build_frames(record)]


def _build_hint(current: GameRecord[Any], attempt: Attempt) -> HintViewModel:
    """Return the next move of the better line, or the advice to undo if `current` has left that line."""
    better_line = attempt.exercise.better_line
    if diverged_count := current.ply - count_common_moves(attempt.moves, better_line):
        return HintViewModel(
            f"The better line left yours {format_count(diverged_count, 'move')} ago. Undo.", None
        )
    move = better_line[current.ply]
    return HintViewModel(f"{current.game.describe_move(current.position, move)}.", move)


def _build_verdict(start: GameRecord[Any], attempt: Attempt, score: AttemptScore | None) -> VerdictViewModel:
    """Return the verdict, opened at the end of a correct attempt, or else where the better line diverges."""
    is_correct = score is not None and score.is_correct
    divergence_ply = count_common_moves(attempt.moves, attempt.exercise.better_line)
    return VerdictViewModel(
        text=feedback.describe_result(start, attempt, score),
        kind="right" if is_correct else "wrong" if score and score.step else "shown",
        lines=[_build_line(start, line) for line in feedback.list_compared_lines(start, attempt, score)],
        initial_cursor=LineCursor("yours", len(attempt.moves))
        if is_correct
        else LineCursor("better", divergence_ply),
    )


def _build_line(start: GameRecord[Any], line: feedback.ComparedLine) -> LineViewModel:
    game, end = start.game, start.play(*line.moves)
    gestures = [
        next(
            (gesture for gesture in list_available_actions(game, position).gestures if gesture.move == move),
            None,
        )
        for position, move in zip(end.list_positions(), line.moves, strict=False)
    ]
    reveal_text = "The new card stays hidden, since luck is not judged." * bool(
        game.list_unnamed_cards(end.position)
    )
    return LineViewModel(
        name=line.name,
        label=line.label,
        probability_text=line.probability_text,
        scenes=serialize_scenes(game, _build_unscored_frames(end)),
        gestures=gestures,
        instructions=describe_moves(game, start.position, line.moves),
        ending_text="That wins." if end.won else reveal_text,
    )
