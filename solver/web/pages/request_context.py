"""Helpers for every route: the current session and run, URLs, page rendering and request parsing."""

from typing import Any, NamedTuple
from urllib.parse import urlencode

import msgspec
from flask import abort, current_app, g, redirect, request
from werkzeug import Response

from solver.core.errors import InputError
from solver.core.formatting import format_count
from solver.core.options import UNLIMITED
from solver.rendering.display_text import format_rule_summary
from solver.rendering.html_bundle import Link, render_page
from solver.storage.person_run import PersonRun
from solver.web.session import Session
from solver.web.sessions import SessionRegistry
from solver.web.studies.study_store import StudyStore
from solver.web.task_messages import Progress
from solver.web.task_queue import TaskQueue

NAVIGATION = {"Play": "", "Solve": "solve", "Practice": "practice", "Record": "record"}  # each page's path


class AppContext(NamedTuple):
    """The state that all requests of one server share."""

    sessions: SessionRegistry
    task_queue: TaskQueue
    study_store: StudyStore


class RedirectResponse(msgspec.Struct):
    """A response that makes the page navigate to `url`."""

    url: str


def get_app_context() -> AppContext:
    return current_app.extensions["app_context"]


def get_session() -> Session:
    """Return the session of the query parameter `run`, or the default session if that is absent."""
    if "session" not in g:
        run_id, sessions = request.args.get("run"), get_app_context().sessions
        session = sessions.default_session if run_id is None else sessions.find_session(run_id)
        if session is None:
            abort(404, "This page is for a record that the server no longer holds. Its games are safe.")
        g.session = session
    return g.session


def get_viewed_run() -> PersonRun:
    """Return the run of the query parameter `of`, read-only, or the session's run if that is absent."""
    if "viewed_run" not in g:
        session = get_session()
        viewed_run: PersonRun | None = session.person_run
        if (run_id := request.args.get("of", session.run_id)) != session.run_id:
            runs = get_app_context().sessions.list_runs()
            viewed_run = next((run for run in runs if run.run_id == run_id), None)
            if viewed_run is None:
                abort(404, "This page is for a record that the server cannot find.")
            g.viewed_run_query = {"of": run_id}
        g.viewed_run = viewed_run
    return g.viewed_run


def build_url(path: str, run_id: str | None = None, **query: Any) -> str:
    """Return the URL of the page at `path`, including the token.

    Without `run_id` it keeps this request's `run` and `of` parameters.
    """
    query = query if run_id else g.get("viewed_run_query", {}) | query
    run_id = run_id or (g.session.run_id if "session" in g else None)
    query_string = urlencode({"run": run_id, **query} if run_id else query)
    return f"{request.script_root}/{path}?{query_string}".rstrip("?")


def redirect_to_viewed_run(path: str) -> Response | None:
    """Return a redirect to `path` in the session of the viewed run, or None if that is the current session.

    An imported run cannot be played, so the run with the same person and rules is opened instead.
    """
    run = get_viewed_run()
    if run.run_id == get_session().run_id:
        return None
    run_key = run.run_key._replace(numbering="standard") if run.is_imported else run.run_key
    return redirect(build_url(path, get_app_context().sessions.open_session(run_key).run_id))


def build_navigation_links() -> list[Link]:
    current_path = request.path.split("/")[1]
    return [Link(label, build_url(path), path == current_path) for label, path in NAVIGATION.items()]


def render_app_page(name: str, title: str, subtitle: str, data: Any) -> str:
    """Render the page in `web/pages/<name>`. Its script receives `data`, a Struct or a dict, as JSON."""
    server_context = {
        "root": request.script_root,
        "run": get_session().run_id,
        **g.get("viewed_run_query", {}),
    }
    data = msgspec.to_builtins(data) if isinstance(data, msgspec.Struct) else data
    return render_page(
        f"web/pages/{name}", title, subtitle, {"server": server_context, **data}, build_navigation_links()
    )


def render_error_page(message: str) -> str:
    return render_page("web/pages/notice", "Solitaire", "", {"message": message}, build_navigation_links())


def build_pending_response(progress: Progress | dict[str, Any]) -> tuple[dict[str, Any], int]:
    """Return the 202 response for a pending task. The client shows `progress` and polls again."""
    return {"progress": progress}, 202


def read_json_body[T](body_type: type[T]) -> T:
    """Decode the request's JSON body as `body_type`. An invalid body raises `InputError` (status 400)."""
    if not request.is_json:  # A form on another site can send any content type but this one.
        abort(415, f"The request's Content-Type is {request.mimetype!r}; expected 'application/json'.")
    try:
        return msgspec.json.decode(request.get_data(), type=body_type)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"the request body is invalid: {error}") from None


def describe_run(run: PersonRun) -> str:
    """Return the subtitle of `run`: its player's name, rules and undo limit."""
    return f"{run.name} · {describe_rules(run)}"


def describe_rules(run: PersonRun) -> str:
    """Return the rules of `run`, and its undo limit unless that is 0."""
    undo_text = "unlimited undos" if run.undos == UNLIMITED else format_count(int(str(run.undos)), "undo")
    return format_rule_summary(run.game) + (f", {undo_text}" if run.undos else "")
