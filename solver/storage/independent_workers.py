"""Worker processes for `search_independently`, which is pure Python and so gains nothing from threads."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from queue import SimpleQueue
from typing import Any

from solver.core.game import Game
from solver.core.independent_search import search_independently
from solver.core.limits import Limits
from solver.core.process_setup import tune_process
from solver.core.results import SearchResult
from solver.core.worker_process import WorkerProcess, serve_requests

type Search = Callable[[Game[Any], Any], SearchResult]


@contextmanager
def open_independent_workers(worker_count: int, limits: Limits) -> Iterator[Search]:
    """Yield a thread-safe function that searches a position in an idle worker. Kill the workers on exit."""
    idle_workers: SimpleQueue[WorkerProcess] = SimpleQueue()

    def search_in_worker(game: Game[Any], position: Any) -> SearchResult:
        worker = idle_workers.get()
        try:
            worker.send_request((game, position, limits.budget, limits.memory))
            result: SearchResult = worker.receive_response()
            return result
        finally:
            idle_workers.put(worker)

    with ExitStack() as stack:
        for _ in range(worker_count):
            idle_workers.put(stack.enter_context(closing(WorkerProcess(__name__))))
        yield search_in_worker


if __name__ == "__main__":
    tune_process()
    serve_requests(lambda arguments: search_independently(*arguments))
