"""The Flask application of `solve play`. It holds all game state; pages render it and post actions."""

from collections.abc import Sequence
from typing import Any

import msgspec
from flask import Flask, Response, abort, request
from flask.json.provider import DefaultJSONProvider
from werkzeug.exceptions import HTTPException, NotFound

from solver.core.errors import InputError, SolverError
from solver.rendering.outcome_messages import capitalize_first
from solver.storage import user_directories
from solver.web.pages.new_game import routes as new_game_routes
from solver.web.pages.play.routes import routes as play_routes
from solver.web.pages.practice.routes import routes as practice_routes
from solver.web.pages.record.routes import routes as record_routes
from solver.web.pages.request_context import AppContext, render_error_page
from solver.web.pages.review import routes as review_routes
from solver.web.pages.solve.routes import routes as solve_routes
from solver.web.pages.solve_new.routes import routes as solve_new_routes
from solver.web.session import ConfirmationRequired
from solver.web.sessions import SessionRegistry
from solver.web.studies.study_store import StudyStore
from solver.web.task_queue import TaskQueue

LOOPBACK_HOSTS = ("127.0.0.1", "localhost")
MAX_REQUEST_BYTES = 64 * 1024
BLUEPRINTS = (
    play_routes,
    new_game_routes,
    solve_routes,
    solve_new_routes,
    practice_routes,
    record_routes,
    review_routes,
)

_SECURITY_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # URLs contain the token.
    "X-Content-Type-Options": "nosniff",
}


class _JsonProvider(DefaultJSONProvider):
    default = staticmethod(msgspec.to_builtins)
    sort_keys = False  # A page compares a polled state with its embedded one as JSON text.


class _App(Flask):
    """A Flask application whose routes may return a `msgspec.Struct`, alone or inside a dict or list."""

    json_provider_class = _JsonProvider

    def make_response(self, rv: Any) -> Response:
        body, *status_and_headers = rv if isinstance(rv, tuple) else (rv,)
        if isinstance(body, msgspec.Struct):
            body = self.json.response(body)
        return super().make_response((body, *status_and_headers) if status_and_headers else body)


def create_app(
    sessions: SessionRegistry, task_queue: TaskQueue, hosts: Sequence[str] = LOOPBACK_HOSTS
) -> Flask:
    """Create the application, which accepts only `hosts` as the Host header.

    It does no authentication, so wrap it in `TokenAuthMiddleware`.
    """
    app = _App(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=hosts, MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES)
    app.extensions["app_context"] = AppContext(
        sessions, task_queue, StudyStore(user_directories.get_studies_directory())
    )
    app.before_request(_reject_cross_origin_request)
    app.after_request(_add_security_headers)
    app.register_error_handler(ConfirmationRequired, _build_confirmation_response)
    app.register_error_handler(HTTPException, _build_error_response)
    app.register_error_handler(SolverError, _build_error_response)
    for blueprint in BLUEPRINTS:
        app.register_blueprint(blueprint)
    return app


def _is_api_request() -> bool:
    return request.path.startswith("/api/")


def _reject_cross_origin_request() -> None:
    """Abort a cross-origin API request with 403. Links to pages are allowed, since they need the token."""
    origin, fetch_site = request.headers.get("Origin"), request.headers.get("Sec-Fetch-Site", "none")
    is_same_origin = origin in (None, f"http://{request.host}") and fetch_site in ("none", "same-origin")
    if not is_same_origin and _is_api_request():
        abort(403, "Cross-origin API requests are not allowed.")


def _add_security_headers(response: Response) -> Response:
    response.headers.update(_SECURITY_HEADERS)
    return response


def _build_confirmation_response(confirmation: ConfirmationRequired) -> dict[str, Any]:
    return {"confirmation": {"message": confirmation.message, "confirmLabel": confirmation.confirm_label}}


def _build_error_response(error: Exception) -> tuple[dict[str, str] | str, int]:
    """Convert `error` to a JSON body for an API request, and otherwise to an error page."""
    if isinstance(error, HTTPException):
        message, status = str(error.description), error.code or 400
        if message == NotFound.description:
            message = "There is no such page."
        elif status == 413:
            message = f"That is more than the limit of {MAX_REQUEST_BYTES // 1024} KB."
    else:
        message = f"{capitalize_first(str(error)).removesuffix('.')}."
        status = 400 if isinstance(error, InputError) else 500
    return {"error": message} if _is_api_request() else render_error_page(message), status
