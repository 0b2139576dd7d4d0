"""A child process that times one job in Python, the browser or a cluster, with any release on PYTHONPATH.

Its arguments are a function's name, a JSON list of that function's arguments, and the path for the JSON of
the `seconds` and `cpu_seconds` of its `measure` block. It uses only what every release has in common.
"""

import json
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import psutil
lazy from distributed import LocalCluster

import solver

POLL_SECONDS = 0.05
TIMED_MOVE_COUNT = 10
WARM_UP_SEED = 10**9


@contextmanager
def measure() -> Iterator[None]:
    start_cpu_seconds, start_time = _get_cpu_seconds(), time.monotonic()
    yield
    seconds = time.monotonic() - start_time
    Path(sys.argv[3]).write_text(
        json.dumps({"seconds": seconds, "cpu_seconds": _get_cpu_seconds() - start_cpu_seconds})
    )


def _get_cpu_seconds() -> float:
    """Return the CPU time of this process and all its descendants, living or reaped."""
    process = psutil.Process()
    seconds = time.process_time() + sum(process.cpu_times()[2:4])
    for child in process.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(child.cpu_times()[:4])
    return seconds


# Python. Each function first loads the libraries and kernels, as a notebook has done after one call.


def solve_deals(seeds: str, options: dict[str, Any], uses_cluster: bool) -> None:
    with ExitStack() as stack:
        if uses_cluster:
            cluster = LocalCluster(
                n_workers=2,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                worker_dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
            )
            options["scheduler"] = stack.enter_context(cluster).scheduler_address
        solver.solve("spider", range(WARM_UP_SEED, WARM_UP_SEED + 4), **options)
        with measure():
            solver.solve("spider", seeds, **options)


def call_board_method(method_name: str, path: str) -> None:
    warm_up_board = solver.Board("spider", seed=WARM_UP_SEED)
    warm_up_board.push("deal")
    warm_up_board.hint(peek=False) if method_name == "hint" else warm_up_board.review()
    with measure():
        str(getattr(solver.Board("spider", Path(path)), method_name)())


def call_with_run(function_name: str, run: str, warm_up_run: str) -> None:
    if function := getattr(solver, function_name, None):  # Otherwise this release lacks it.
        function(warm_up_run)
        with measure():
            function(run)


# The browser: the requests of a page, without the drawing.


class _Page:
    def __init__(self, url: str) -> None:
        self._opener = build_opener(ProxyHandler({}))
        with self._opener.open(url) as response:  # The redirect names a study, and the page's links a run.
            run_query = re.findall("run=[0-9a-f]+", response.read().decode())[:1]
            self._root, self._query = url.rpartition("/")[0], urlsplit(response.url).query or run_query[0]

    def request(self, path: str, **body: Any) -> Any:
        """Return the JSON of a GET of the API's `path`, or of a POST if there is a `body`."""
        data = json.dumps(body).encode() if body else None
        request = Request(
            f"{self._root}/api/{path}?{self._query}", data, {"Content-Type": "application/json"}
        )
        with self._opener.open(request) as response:
            return json.load(response)

    def poll(self, path: str, is_pending: Callable[[Any], Any]) -> Any:
        while is_pending(response := self.request(path)):
            time.sleep(POLL_SECONDS)
        return response

    def send_action(self, page_name: str, action: str, response: Any, **body: Any) -> Any:
        """Return the response to `action` on the state in `response`."""
        return self.request(f"{page_name}/{action}", revision=response["state"]["revision"], **body)

    def wait_for_answer(self) -> Any:
        """Return the Solve page's response with the first answer, which may still be refined."""
        response = self.poll("solve", lambda response: response["state"]["progress"])
        if not response["state"]["answer"]:
            raise RuntimeError(f"expected an answer, but the page has the notes {response['state']['notes']}")
        return response

    def wait_for_final_answer(self) -> None:
        self.wait_for_answer()
        self.poll("solve", lambda response: response["state"]["answer"].get("isRefining"))

    def open_study(self, text: str) -> None:
        response = self.request("solve-new", game="spider", rules={}, text=text)
        self._query = urlsplit(next(iter(response.values()))).query


@contextmanager
def _open_page(*options: str) -> Iterator[_Page]:
    """Start `solve play` with `options` on a free loopback port, and yield its first page."""
    command = [sys.executable, "-P", "-m", "solver", "play", "--no-browser", "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            yield _Page(server.stdout.readline().strip())
        finally:
            server.terminate()


def time_first_answer(path: str) -> None:
    with measure(), _open_page("--deal", path) as page:
        page.wait_for_answer()


def time_final_answer(path: str, warm_up_path: str) -> None:
    with _open_page("--deal", warm_up_path) as page:
        page.wait_for_final_answer()
        with measure():
            page.open_study(Path(path).read_text())
            page.wait_for_final_answer()


def review_played_game(seed: int, moves: list[str]) -> None:
    with _open_page("--seeds", f"{WARM_UP_SEED},{seed}") as page:
        for game_seed, game_moves in (WARM_UP_SEED, ["deal"]), (seed, moves):
            response = page.request("play")
            for move in game_moves:
                response = page.send_action("play", "move", response, move=move)
            page.send_action("play", "next" if game_seed != seed else "resign", response, confirmed=True)
            with measure():  # The second measurement replaces the first.
                page.poll(f"review/{game_seed}", bool)


def move_on_solve_page(path: str, move_pair: list[str]) -> None:
    """Time moves back and forth, each with its answer, at the end of the game at `path`."""
    with _open_page("--deal", path) as page:
        response = page.wait_for_answer()
        for move_count in (len(move_pair), TIMED_MOVE_COUNT):
            with measure():
                for move in move_pair * (move_count // 2):
                    page.send_action(
                        "solve", "move", response, move=move, moveInput={"move": move}
                    )  # both schemas
                    response = page.wait_for_answer()


def move_on_play_page(seed: int, moves: list[str]) -> None:
    """Play `moves`, and time the last of them."""
    with _open_page("--seeds", str(seed)) as page:
        response = page.poll("play", lambda _: _is_busy())
        for part in moves[:-TIMED_MOVE_COUNT], moves[-TIMED_MOVE_COUNT:]:
            with measure():
                for move in part:
                    response = page.send_action("play", "move", response, move=move)


def _is_busy() -> bool:
    """Return whether the server uses CPU time with no request, as it does while it loads the kernels."""
    cpu_seconds = _get_cpu_seconds() - time.process_time()
    time.sleep(10 * POLL_SECONDS)
    return _get_cpu_seconds() - time.process_time() - cpu_seconds > POLL_SECONDS / 2


if __name__ == "__main__":
    globals()[sys.argv[1]](*json.loads(sys.argv[2]))
