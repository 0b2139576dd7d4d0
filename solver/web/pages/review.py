"""The routes of the review of a finished game."""

from typing import Any

from flask import Blueprint, abort

from solver.rendering.html_bundle import render_page
from solver.rendering.replay_page import REPLAY_DIRECTORY, ReplayPage
from solver.web import tasks
from solver.web.pages.request_context import (
    build_navigation_links,
    build_pending_response,
    build_url,
    describe_run,
    get_app_context,
    get_viewed_run,
    render_app_page,
)
from solver.web.task_queue import Task

routes = Blueprint("review", __name__)


@routes.get("/review/<int:seed>")
def render_review_page(seed: int) -> str:
    """Render the review of `seed`, or a page that polls until its task is done."""
    if (task := _submit_review(seed)).is_done:
        title, subtitle, data = task.result()
        return render_page(
            REPLAY_DIRECTORY,
            title,
            subtitle,
            data | {"solve": build_url(f"solve/game/{seed}")},
            build_navigation_links(),
        )
    return render_app_page(
        "notice", "Review", describe_run(get_viewed_run()), {"message": "", "pollPath": f"review/{seed}"}
    )


@routes.get("/api/review/<int:seed>")
def get_review_progress(seed: int) -> tuple[dict[str, Any], int]:
    """Submit the review of the game `seed`, and respond with its progress, or with `{}` when it is done."""
    task = _submit_review(seed)
    if progress := get_app_context().task_queue.get_progress("Reviewing the game", task):
        return build_pending_response(progress)
    task.result()  # Raises the task's error, so that the page stops polling.
    return {}, 200


def _submit_review(seed: int) -> Task[ReplayPage]:
    if seed not in (games := get_viewed_run().games):
        abort(404, "There is no review of this deal, since your record has no finished game of it.")
    return get_app_context().task_queue.submit_cached(tasks.build_review_page, games[seed].row)
