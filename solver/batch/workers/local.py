"""A local worker pool: one thread of this process, and one subprocess for each additional core.

The thread compiles the kernels before any subprocess starts, and computes the first rows while they load.
It delegates to a subprocess too if a custom player might behave differently in this process.
"""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import Queue, ShutDown
from threading import Event, Lock, Thread
from typing import Any, NamedTuple

from solver.batch.chunk_execution import CancellationToken, Chunk, ChunkResult, run_chunk
from solver.batch.settings import RunSettings
from solver.batch.workers.base import WorkerPool
from solver.core.errors import SolverError
from solver.core.game import Game
from solver.core.worker_process import WorkerExitError, WorkerProcess
from solver.storage.run_key import SOLVER
lazy from solver.core.jit.events import notify_on_compile

PROCESS_START_DELAY_SECONDS = 0.15  # a job that finishes sooner starts no subprocess


class LocalWorkerPool(WorkerPool):
    def __init__(self, settings: RunSettings, worker_count: int) -> None:
        self._settings, self._worker_count, self._has_spare_core = settings, worker_count, worker_count > 1
        self._tasks: Queue[tuple[Chunk, Future[ChunkResult]]] = Queue()
        self._cancellation = CancellationToken()
        self._cancelled, self._start_lock = Event(), Lock()
        self._processes: list[WorkerProcess] = []
        self._threads: list[Thread] = []

    def start(self, deal_count: int) -> None:
        self._worker_count = min(self._worker_count, deal_count)
        self._start_thread(self._create_main_runner)

    def count_workers(self) -> int:
        return self._worker_count

    def submit(self, chunk: Chunk) -> Future[ChunkResult]:
        future: Future[ChunkResult] = Future()
        self._tasks.put((chunk, future))
        return future

    def cancel(self) -> None:
        self._cancellation.cancel()
        with self._start_lock:
            self._cancelled.set()
        for process in self._processes:
            process.cancel()

    def close(self) -> None:
        self.cancel()
        self._tasks.shutdown()
        for process in self._processes:
            process.close()
        for thread in self._threads:
            thread.join(0.2 / len(self._threads))  # compilation and user code may not stop

    def get_node_count(self) -> int:
        return self._cancellation.control.nodes

    def _start_thread(self, create_runner: Callable[[], Callable[[Chunk], ChunkResult] | None]) -> None:
        thread = Thread(target=self._serve_chunks, args=(create_runner,), daemon=True)
        thread.start()
        self._threads.append(thread)

    def _serve_chunks(self, create_runner: Callable[[], Callable[[Chunk], ChunkResult] | None]) -> None:
        """Run queued chunks with the function that `create_runner` returns, until the queue is shut down."""
        future = None
        try:
            runner = create_runner()
            while runner:
                chunk, future = self._tasks.get()
                future.set_result(runner(chunk))
        except ShutDown:
            pass
        except BaseException as error:
            with suppress(ShutDown):  # An error during startup is reported through the next chunk.
                (future or self._tasks.get()[1]).set_exception(error)

    def _create_main_runner(self) -> Callable[[Chunk], ChunkResult] | None:
        """Compile the kernels, start the other workers, and return the first thread's chunk runner."""
        with notify_on_compile(self._start_precompilation):
            self._settings.warm_up()
        for _ in range(self._worker_count - 1):
            self._start_thread(partial(self._create_process_runner, PROCESS_START_DELAY_SECONDS))
        if (plugin := self._settings.plugin) and not plugin.can_run_in_process:
            return self._create_process_runner(0)
        return lambda chunk: run_chunk(self._settings, chunk, self._cancellation)

    def _start_precompilation(self) -> None:
        """Compile the solver's remaining kernels on a spare core, if there is one."""
        with self._start_lock:
            if self._has_spare_core and self._settings.player == SOLVER and not self._cancelled.is_set():
                self._start_process().send_request(_PrecompileRequest(self._settings.game))

    def _create_process_runner(self, delay_seconds: float) -> Callable[[Chunk], ChunkResult] | None:
        """Start a subprocess after `delay_seconds`, and return its chunk runner, or None if cancelled."""
        self._cancelled.wait(delay_seconds)
        with self._start_lock:
            if self._cancelled.is_set():
                return None
            process = self._start_process()
        if message := _call_worker(process, self._settings).error_message:
            raise SolverError(message)
        return partial(_call_worker, process)

    def _start_process(self) -> WorkerProcess:
        self._processes.append(process := WorkerProcess("solver.batch.workers.process"))
        return process


class _PrecompileRequest(NamedTuple):
    """Sent in place of the settings to a subprocess that only compiles kernels."""

    game: Game[Any]

    def warm_up(self) -> None:
        self.game.solver.compile_secondary_kernels()


def _call_worker(process: WorkerProcess, request: RunSettings | Chunk) -> ChunkResult:
    """Send `request` to `process`, and return its response. Raise `SolverError` if the process dies."""
    process.send_request(request)
    try:
        return process.receive_response()
    except WorkerExitError as error:
        location = f" at seed {request.seeds[0]} or soon after" if isinstance(request, Chunk) else ""
        raise SolverError(
            f"a worker process died{location}, with status {error.exit_status}. "
            "If memory ran out, try less --memory or fewer --jobs."
        ) from None
