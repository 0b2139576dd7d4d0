"""The routes of the Play page. No response contains an unseen card, or the seed of a counted game."""

from typing import Literal

from flask import make_response
from msgspec import Struct
from werkzeug import Response

from solver.core.forfeit import get_forfeit_reason
from solver.core.formatting import format_count
from solver.core.options import UNLIMITED
from solver.core.results import MOVE_CAP, Line
from solver.rendering.hint_text import RecommendedLine
from solver.rendering.outcome_messages import FORFEIT_PHRASES, capitalize_first, describe_ending
from solver.rendering.scenes import Layout, Scene, serialize_layout, serialize_scenes
from solver.web import tasks
from solver.web.gestures import AvailableActions, list_available_actions, parse_move
from solver.web.pages.blueprint import StructBlueprint
from solver.web.pages.request_context import (
    build_url,
    describe_run,
    get_app_context,
    get_session,
    redirect_to_viewed_run,
    render_app_page,
)
from solver.web.pages.table_request import TableRequest, read_state_request
from solver.web.session import Session, StaleRevisionError

routes = StructBlueprint("play", __name__)

_ACTIONS = {
    "undo": Session.undo,
    "restart": Session.restart,
    "hint": Session.request_hint,
    "resign": Session.resign,
    "next": Session.start_next_deal,
}
_STALE_REVISION_MESSAGE = "The game had moved on, so nothing was done. This is how it stands now."


class EndingViewModel(Struct):
    outcome: Literal["won", "lost"]
    text: str


class HintViewModel(Struct, rename="camel"):
    text: str
    move: str | None
    is_pending: bool = False


class PlayViewModel(Struct, kw_only=True, rename="camel"):
    """The `State` of `pages/play/play.js`."""

    revision: int
    layout: Layout
    scenes: list[Scene]  # before and after the last move
    actions: AvailableActions
    ply: int
    status_text: str
    record_text: str
    ending: EndingViewModel | None
    undo_notice: str | None
    hint: HintViewModel | None
    review_url: str | None
    is_counted: bool
    is_over: bool
    has_next_deal: bool
    notices: list[str]


class PlayResponse(Struct, omit_defaults=True):
    state: PlayViewModel
    error: str | None = None


@routes.get("/")
def render_play_page() -> str | Response:
    if response := redirect_to_viewed_run(""):
        return response
    get_app_context().task_queue.submit_warm_up(tasks.compile_kernels, get_session().game)
    return render_app_page(
        "play", get_session().game.title, describe_run(get_session().person_run), get_state()
    )


@routes.get("/api/play")
def get_state() -> PlayResponse:
    with get_session().lock:
        return PlayResponse(_build_view_model(get_session()))


@routes.post(f"/api/play/<any(move, {', '.join(_ACTIONS)}):action>")
def apply_action(action: str) -> PlayResponse:
    """Apply `action` to the active game."""
    body, session = read_state_request(TableRequest), get_session()
    with session.lock:
        session.check_revision(body.revision)
        if action == "move":
            session.play(parse_move(session.game, session.record.view, body))
        else:
            _ACTIONS[action](session, body.confirmed)
        return get_state()


@routes.app_errorhandler(StaleRevisionError)
def build_stale_revision_response(_: StaleRevisionError) -> Response:
    """Respond with 409 and the current state, for every route that changes the active game."""
    return make_response(PlayResponse(get_state().state, _STALE_REVISION_MESSAGE), 409)


@routes.post("/api/play/noticed")
def clear_notices() -> PlayResponse:
    get_session().game_store.notices.clear()
    return get_state()


def _build_view_model(session: Session) -> PlayViewModel:
    game, state, finished_games = session.game, session.state, session.game_store.games.values()
    win_count = sum(finished_game.row["outcome"] == "won" for finished_game in finished_games)
    is_over = session.is_over
    return PlayViewModel(
        revision=state.revision,
        layout=serialize_layout(session.frames[0], set(state.seen_tags)),
        scenes=serialize_scenes(game, session.frames[-2:]),
        actions=list_available_actions(game, session.record.view, is_over),
        ply=session.record.ply,
        status_text=_describe_status(session),
        record_text=f"{win_count:,} won of {len(finished_games):,}",
        ending=_build_ending(session),
        undo_notice=_describe_last_undo(session),
        hint=_build_hint(session),
        review_url=build_url(f"review/{state.seed}") if session.is_stored else None,
        is_counted=session.is_counted,
        is_over=is_over,
        has_next_deal=session.has_next_deal,
        notices=session.game_store.notices,
    )


def _describe_remaining_undos(session: Session) -> str:
    count = int(session.remaining_undo_count)
    return f"{format_count(count, 'undo') if count else 'no undos'} left"


def _has_undo_limit(session: Session) -> bool:
    return session.is_counted and session.undo_limit not in (0, UNLIMITED)


def _describe_status(session: Session) -> str:
    """Return whether the game is counted or is practice, as a sentence for the status line."""
    if _has_undo_limit(session):
        return f"This game counts; {_describe_remaining_undos(session)}"
    if session.is_counted:
        return "This game counts"
    if not session.is_stored:
        return f"Practice. No deal can be won, since {session.unwinnable_reason}"
    state = session.state
    row = session.game_store.games[state.seed].row
    deal_name = capitalize_first(session.game.format_deal_name(state.seed, row["numbering"]))
    if session.is_finished and " ".join(state.moves) == row["moves"]:
        return f"{deal_name}, counted as {row['outcome']}"
    cause = f", {FORFEIT_PHRASES[reason]}" if (reason := get_forfeit_reason(row)) else ""
    return f"Practice. {deal_name} was counted as {row['outcome']}{cause}"


def _describe_last_undo(session: Session) -> str | None:
    if session.state.is_undoing and _has_undo_limit(session):
        return f"That used an undo: {_describe_remaining_undos(session)}. Going further back now is free."
    return None


def _build_ending(session: Session) -> EndingViewModel | None:
    """Return the banner of a game that is won, resigned or out of moves, and otherwise None."""
    ending = describe_ending(session.game, session.record.view)
    if ending and session.record.won:
        return EndingViewModel("won", ending.text)
    if session.state.is_resigned:
        return EndingViewModel("lost", "You gave up, and the game is counted as lost.")
    if not (ending or session.is_over):
        return None
    text = ending.text if ending else f"A game has at most {MOVE_CAP:,} moves."
    return EndingViewModel("lost", text + " Take a move back, or give up." * session.is_counted)


def _build_hint(session: Session) -> HintViewModel | None:
    """Return the rest of the last hint while the player follows its line; otherwise discard the hint."""
    if (hinted_record := session.hinted_record) is None:
        return None
    game, task_queue = session.game, get_app_context().task_queue
    later_moves = session.state.moves[hinted_record.ply :]
    task = task_queue.submit_interactive(tasks.compute_hint, game, hinted_record.start, hinted_record.moves)
    if progress := task_queue.get_progress("Thinking", task):
        hint = None if later_moves else HintViewModel(progress.message, None, is_pending=True)
    else:
        line = RecommendedLine((), (), f"{capitalize_first(task.error)}.") if task.error else task.result()
        hint = _build_remaining_hint(line, later_moves)
    if hint is None:
        session.hinted_record = None
    return hint


def _build_remaining_hint(line: RecommendedLine, later_moves: Line) -> HintViewModel | None:
    """Return the hint for the move after `later_moves`, or None if they left or completed `line`."""
    ply, remaining_count = len(later_moves), len(line.moves) - len(later_moves)
    if later_moves and (remaining_count < 1 or line.moves[:ply] != later_moves):
        return None
    sentences = [f"{line.descriptions[ply]}."] if remaining_count else []
    sentences += [f"{remaining_count - 1} more to follow."] * (remaining_count > 1) + [line.heading]
    return HintViewModel(" ".join(sentences), line.moves[ply] if remaining_count else None)
