"""Compilation of kernels into the cache by worker processes, of which this module is the entry point."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue
from threading import Event, Thread

from solver.core.errors import SolverError
from solver.core.jit.events import COMPILATION_LOGGER, notify_on_compile
from solver.core.process_setup import count_usable_cores, tune_process
from solver.core.progress import ProgressCallback
lazy from solver.core.worker_process import WorkerProcess, serve_requests

type CompilationTask = Callable[[], None]  # picklable; compiles some kernels, or loads them from the cache

_PROGRESS_INTERVAL_SECONDS = 0.5


def run_compilation_tasks(tasks: Sequence[CompilationTask], on_progress: ProgressCallback) -> None:
    """Run `tasks` on all cores, and return when all are done. Raise the error of the first that fails."""
    errors: SimpleQueue[SolverError | None] = SimpleQueue()
    threads = _start_workers(tasks, count_usable_cores(), errors.put)
    done_count = 0
    while done_count < len(tasks):
        with suppress(Empty):
            if error := errors.get(timeout=_PROGRESS_INTERVAL_SECONDS):
                raise error
            done_count += 1
        _report_progress(on_progress, done_count, len(tasks))
    for thread in threads:
        thread.join()


def log_compilation_progress(message: str, done_count: int, total_count: int) -> None:
    COMPILATION_LOGGER.warning(message)


@contextmanager
def compile_on_spare_cores(
    list_tasks: Callable[[], Sequence[CompilationTask]],
    on_progress: ProgressCallback = log_compilation_progress,
) -> Iterator[None]:
    """At the first cache miss in the block, start the tasks from `list_tasks` on all cores but one.

    This process still compiles each kernel that it needs, unless a worker has begun it. The workers go on
    after the block, without `on_progress`, until they are done or this process exits.
    """
    block_ended, outcomes = Event(), []

    def record_outcome(task_count: int, error: SolverError | None) -> None:
        outcomes.append(error)  # If the kernel is needed, this process meets the same error.
        if not block_ended.is_set():
            _report_progress(on_progress, len(outcomes), task_count)

    def start_tasks() -> None:
        tasks = list_tasks()
        _start_workers(tasks, count_usable_cores() - 1, partial(record_outcome, len(tasks)))

    try:
        with notify_on_compile(start_tasks):
            yield
    finally:
        block_ended.set()


def _report_progress(on_progress: ProgressCallback, done_count: int, task_count: int) -> None:
    on_progress(f"Compiled {done_count} of {task_count} parts", done_count, task_count)


def _start_workers(
    tasks: Sequence[CompilationTask], max_worker_count: int, on_done: Callable[[SolverError | None], None]
) -> list[Thread]:
    """Start `tasks` in order, and return the threads that call `on_done` with each one's error or None."""
    pending_tasks = deque(tasks)

    def run_tasks() -> None:
        try:
            with closing(WorkerProcess(__name__)) as process, suppress(IndexError):
                while True:
                    process.send_request(pending_tasks.popleft())
                    message = process.receive_response()
                    on_done(message and SolverError(message))
        except (SolverError, OSError) as error:
            on_done(SolverError(f"compilation failed: {error}"))

    threads = [Thread(target=run_tasks, daemon=True) for _ in range(min(max_worker_count, len(tasks)))]
    for thread in threads:
        thread.start()
    return threads


def _run_task(task: CompilationTask) -> str | None:
    """Run `task`, and return the message of its `SolverError`, if any."""
    try:
        task()
    except SolverError as error:
        return str(error)
    return None


if __name__ == "__main__":
    tune_process()
    serve_requests(_run_task)
