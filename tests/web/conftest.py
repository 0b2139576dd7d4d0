"""Fixtures that run the web application in this process."""

import logging
import threading
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest
from werkzeug.exceptions import ServiceUnavailable
from werkzeug.serving import make_server

from solver.games import get_game_class
from solver.storage.game_store import create_person_run_key
from solver.storage.seeds import Seeds
from solver.web.auth import TokenAuthMiddleware
from solver.web.server import create_app
from solver.web.sessions import SessionRegistry
from solver.web.task_queue import TaskQueue, WorkerQueue
from solver.web.tasks import play_deal
from solver.web.worker import execute_task
from tests.waiting_page import WaitingPage
from tests.web.page_driver import PageDriver

TOKEN = "key"


@pytest.fixture(autouse=True)
def isolate_data_directory(working_directory, monkeypatch):
    """Redirect the data directory, so that no test writes to the user's record."""
    monkeypatch.setattr(
        "solver.storage.user_directories.get_data_directory", lambda: working_directory / "data"
    )
    monkeypatch.setenv("XDG_DATA_HOME", str(working_directory / "data"))


@pytest.fixture(autouse=True)
def extend_task_timeouts(monkeypatch):
    """Extend the wall-clock limits of tasks, so that no result depends on the machine's load."""
    for name in (
        "tasks.HINT_TIMEOUT_SECONDS",
        "tasks.REVIEW_TIMEOUT_SECONDS",
        "studies.answer_model.HINT_TIMEOUT_SECONDS",
        "studies.answer_model._REFINEMENT_TIMEOUT_SECONDS",
        "task_queue.TASK_EXPIRY_SECONDS",
    ):
        monkeypatch.setattr(f"solver.web.{name}", 600)


class AppHarness:
    """The application as `solve play` creates it, with a Flask test client in `client`."""

    def __init__(
        self,
        exit_stack,
        game,
        seeds="0-2",
        undos=0,
        name="anna",
        output_path=Path("run"),
        numbering="standard",
    ):
        run_key, seeds = create_person_run_key(game, numbering, name, undos), seeds and Seeds.parse(seeds)
        self.sessions = exit_stack.enter_context(
            closing(SessionRegistry(run_key, seeds, output_path, Path("runs")))
        )
        self.session = self.sessions.default_session
        self.session.deal_if_finished()
        self.task_queue = exit_stack.enter_context(closing(TaskQueue(Path("task-results"))))
        self.app = create_app(self.sessions, self.task_queue)
        self.client = self.app.test_client()

    @property
    def state(self):
        return self.client.get("/api/play").json["state"]

    @property
    def moves(self):
        return list(self.session.state.moves)

    def post(self, path, status=200, **fields):
        response = self.client.post(f"/api/{path}?run={self.session.run_id}", json=fields)
        assert response.status_code == status, response.json
        return response.json

    def post_action(self, action, status=200, **fields):
        return self.post(f"play/{action}", status, **{"revision": self.session.state.revision, **fields})

    def play(self, *moves):
        for move in moves:
            self.post_action("move", move=move)

    def add_game(self, seed, player):
        """Store the built-in `player`'s game of `seed` as a game of the session's person."""
        game = self.session.game
        self.session.game_store.add_game(game, seed, result := play_deal(player, game, game.deal(seed)))
        return result


def run_in_process(task):
    task.finish(execute_task(task.function, task.arguments))


@pytest.fixture
def shared_task_results(working_directory, tmp_path_factory):
    """Share the cache of reviews and players' games with the other tests that use this fixture."""
    (directory := tmp_path_factory.getbasetemp() / "task-results").mkdir(exist_ok=True)
    with suppress(OSError):  # Windows may forbid symbolic links.
        (working_directory / "task-results").symlink_to(directory)


@pytest.fixture
def real_task_queue():
    """Make `start_app` run its tasks in worker processes, as `solve play` does."""


@pytest.fixture
def start_app(working_directory, monkeypatch, request):
    """Return a function that closes the previous `AppHarness` and starts one, also kept in `.current`.

    Tasks run synchronously in this process, unless the test also uses `real_task_queue`.
    """
    if "real_task_queue" not in request.fixturenames:
        monkeypatch.setattr(WorkerQueue, "add", lambda _, task: run_in_process(task))
        monkeypatch.setattr(TaskQueue, "submit_warm_up", lambda *_: None)
    with ExitStack() as exit_stack:

        def start(game="spider", rules=None, **options):
            with start.lock:
                exit_stack.close()
                start.current = AppHarness(
                    exit_stack, get_game_class(game)(rules) if isinstance(game, str) else game, **options
                )
            return start.current

        # Held during each request of a page, so that a poll cannot reach a closed application.
        start.lock = threading.Lock()
        yield start


@pytest.fixture
def open_page(browser, start_app):
    """Return a function that opens a page of the current application, and returns its `PageDriver`.

    The test fails on any script error, or any request to another URL.
    """

    def handle_request(environ, start_response):
        with start_app.lock:
            if not is_stopped:
                return start_app.current.app(environ, start_response)
        return ServiceUnavailable()(environ, start_response)

    is_stopped = False
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    listener = make_server("127.0.0.1", 0, TokenAuthMiddleware(handle_request, TOKEN), threaded=True)
    threading.Thread(target=listener.serve_forever, args=[0.02], daemon=True).start()
    root, errors = f"http://127.0.0.1:{listener.port}/{TOKEN}/", []
    with ExitStack() as contexts:

        def create_driver(path="", disables_busy_timeout=True, **device):
            context = contexts.enter_context(browser.new_context(reduced_motion="reduce", **device))
            page = WaitingPage(context)
            page.on("pageerror", lambda error: errors.append(error))
            page.on(
                "request",
                lambda request: request.url.startswith((root, "data:")) or errors.append(request.url),
            )
            driver = PageDriver(page, start_app, device.get("has_touch", False), disables_busy_timeout)
            page.goto(root + path)
            return driver

        yield create_driver
    with start_app.lock:  # No request may outlive the test's working directory.
        is_stopped = True
    listener.shutdown()
    listener.server_close()
    assert errors == []
