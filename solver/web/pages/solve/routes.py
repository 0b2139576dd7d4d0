"""The routes of the Solve page, which analyzes each position of a game that is played elsewhere."""

from dataclasses import replace

from flask import abort, redirect, request
from msgspec import Struct
from werkzeug import Response

from solver.core.errors import InputError
from solver.rendering.outcome_messages import capitalize_first
from solver.web import tasks
from solver.web.pages.blueprint import StructBlueprint
from solver.web.pages.new_game import GameForm
from solver.web.pages.request_context import (
    RedirectResponse,
    build_url,
    get_app_context,
    read_json_body,
    render_app_page,
)
from solver.web.pages.solve.actions import (
    ACTION_TYPES,
    ChangeRules,
    FinishEditing,
    Paste,
    StartNextBoard,
    apply_action,
)
from solver.web.pages.solve_new.routes import build_rules_form, load_study, open_study
from solver.web.studies.answer_model import compute_answer, find_shorter_win, refine_answer
from solver.web.studies.card_entry import CardUnavailableError
from solver.web.studies.creation import compute_next_board_id, update_next_board
from solver.web.studies.cursor import select_card
from solver.web.studies.editor_view import SwapOffer, list_swap_offers
from solver.web.studies.study import Study
from solver.web.studies.text_format import format_error, format_study
from solver.web.studies.validation import InvalidPositionError, find_validation_issue, finish_editing
from solver.web.studies.view_model import StudyView, build_study_view, list_card_ids, needs_answer
from solver.web.task_messages import Progress

routes = StructBlueprint("solve", __name__)

_STALE_REVISION_MESSAGE = (
    "The position had changed in another window, so nothing was done. This is how it stands now."
)


class StudyResponse(Struct, omit_defaults=True, rename="camel"):
    state: StudyView
    error: str | None = None
    invalid_card_ids: list[int] | None = None  # of the cards that caused `error`
    swap_offers: list[SwapOffer] | None = None  # each of which resolves `error`


class TextResponse(Struct, rename="camel"):
    text: str
    file_name: str


@routes.get("/solve")
def render_solve_page() -> str | Response:
    if "study" not in request.args:
        latest_id = next(iter(get_app_context().study_store.list_saved()), None)
        return redirect(build_url("solve", study=latest_id) if latest_id else build_url("solve/new"))
    with get_app_context().study_store.lock:
        response = _build_response(study := load_study())
    get_app_context().task_queue.submit_warm_up(tasks.compile_kernels, study.game)
    return render_app_page("solve", response.state.title, response.state.subtitle, response)


@routes.get("/api/solve")
def get_state() -> StudyResponse:
    with get_app_context().study_store.lock:
        return _build_response(load_study())


@routes.get("/api/solve/text")
def export_text() -> TextResponse:
    """Return the study as a saved game. Raise `InputError` if its start is invalid."""
    if (study := load_study()).is_editing:
        try:
            finish_editing(study)
        except InputError as error:
            raise InputError(format_error(study.style, error)) from None
    return TextResponse(format_study(study), f"{study.game.name}.txt")


@routes.get("/api/solve/rules")
def get_rules_form() -> GameForm:
    study = load_study()
    return build_rules_form(study.game, study.challenge.no_goal_rules if study.challenge else ())


@routes.post("/api/solve/<action_name>")
def post_action(action_name: str) -> tuple[StudyResponse | RedirectResponse, int]:
    """Apply the action to the study and save it. Respond with 409 if the request's revision is stale."""
    action, store = read_json_body(ACTION_TYPES.get(action_name) or abort(404)), get_app_context().study_store
    with store.lock:
        study = load_study()
        if action.revision != study.revision:
            return _build_response(study, _STALE_REVISION_MESSAGE), 409
        try:
            if isinstance(action, StartNextBoard):
                return _open_next_board(study, action.apply(study)), 200
            if action.creates_study(study):
                return open_study(action.apply(study)), 200
            changed = apply_action(action, study, store.undo_stacks[_get_study_id()])
        except InvalidPositionError as error:
            if isinstance(action, FinishEditing):
                study = _save_next_revision(study, _focus_on_error(study, error))
            response = _build_error_response(study, error)
            # A pasted list may have failed at any of its cards, so its target is not known.
            if isinstance(error, CardUnavailableError) and not isinstance(action, Paste):
                response.swap_offers = list_swap_offers(study, error.locations)
            return response, 400
        except InputError as error:
            raise InputError(format_error(study.style, error)) from None
        if (
            isinstance(action, ChangeRules)
            and not study.is_editing
            and (issue := find_validation_issue(changed))
        ):
            rules_error = InvalidPositionError(issue)
            changed = _save_next_revision(study, _focus_on_error(changed, rules_error))
            return _build_error_response(changed, rules_error), 400
        return _build_response(_save_next_revision(study, changed)), 200


def _get_study_id() -> str:
    return request.args.get("study", "")


def _open_next_board(study: Study, blank_board: Study) -> RedirectResponse:
    """Redirect to the board after `study`, which is `blank_board` unless it is already stored."""
    store = get_app_context().study_store
    board_id = store.add(blank_board, compute_next_board_id(_get_study_id()))
    store.save(board_id, update_next_board(study, store.load(board_id)))
    return RedirectResponse(build_url("solve", study=board_id))


def _save_next_revision(previous: Study, changed: Study) -> Study:
    """Save and return `changed`, with the revision number that follows that of `previous`."""
    changed = replace(changed, revision=previous.revision + 1)
    get_app_context().study_store.save(_get_study_id(), changed)
    return changed


def _focus_on_error(study: Study, error: InvalidPositionError) -> Study:
    """Seek to the start, and move the cursor to the first card that caused `error`."""
    study = study.rewind_for_editing()
    locations = [location for location in error.locations if location in study.card_locations]
    return select_card(study, *locations[0]) if locations else study


def _build_error_response(study: Study, error: InvalidPositionError) -> StudyResponse:
    return _build_response(study, format_error(study.style, error), list_card_ids(study, error.locations))


def _build_response(
    study: Study, error: str | None = None, invalid_card_ids: list[int] | None = None
) -> StudyResponse:
    study, progress = _poll_answer(study) if needs_answer(study) else (study, None)
    if needs_answer(study) and not progress:
        study, progress = _poll_refinement(study)
    return StudyResponse(build_study_view(study, progress), error, invalid_card_ids)


def _poll_refinement(study: Study) -> tuple[Study, Progress | None]:
    """Submit or poll the search that replaces a provisional answer. Save only a result that is complete."""
    if (answer := study.current_answer) is None or not answer.is_refining:
        return study, None
    task = get_app_context().task_queue.submit_preemptible(
        refine_answer, study.game, study.known_start, answer.prefix_moves, answer.search_scale
    )
    if not task.is_done or task.is_preempted:
        return replace(study, answer=answer.with_sample_outcomes(task.partial_result)), None
    if task.error:
        answer = replace(answer, is_refining=False)
        return replace(study, answer=answer, notes=(f"{capitalize_first(task.error)}.",)), None
    refined_study = replace(study, answer=task.result())
    if not task.result().is_incomplete or task.result().is_won:
        get_app_context().study_store.save(_get_study_id(), refined_study)
    # The player may be partway along a line that the refined answer does not have.
    return (refined_study, None) if refined_study.current_answer else _poll_answer(refined_study)


def _poll_answer(study: Study) -> tuple[Study, Progress | None]:
    """Submit or poll the task that `study` needs, and save its result. Return its progress while it runs."""
    queue, arguments = get_app_context().task_queue, (study.game, study.known_start, study.record.moves)
    if (answer := study.current_answer) is None:
        task = queue.submit_interactive(compute_answer, *arguments)
        if progress := queue.get_progress("Thinking", task):
            return study, progress
        if task.error:
            return replace(study, notes=(f"{capitalize_first(task.error)}.",)), None
        answer = task.result()
    elif study.is_shortening and answer.is_won and study.advised_lines:
        search = queue.submit_interactive(find_shorter_win, *arguments)
        if progress := queue.get_progress("Looking for a shorter win", search):
            return study, progress
        answer = answer.with_shorter_win(study.record.moves, () if search.error else search.result())
        study = replace(study, is_shortening=False)
    else:
        return study, None
    get_app_context().study_store.save(_get_study_id(), study := study.with_answer(answer))
    return study, None
