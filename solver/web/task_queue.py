"""Background tasks. A route submits a task, and responds at once with its progress.

Tasks run in worker processes, since compilation holds the GIL for many seconds.
"""

import hashlib
import math
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import LifoQueue, ShutDown
from typing import Any

from msgspec.structs import astuple

from solver.core.errors import InputError
from solver.core.game import Game
from solver.core.worker_process import WorkerExitError, WorkerProcess
from solver.web.result_cache import ResultCache
from solver.web.task_messages import CompileStarted, PartialResult, Progress, SearchTimedOut, TaskOutcome

TASK_EXPIRY_SECONDS = 10  # A queued interactive task is dropped if no request has polled it within this time.
PREEMPTION_SECONDS = 1  # A preemptible task yields to another one if it was not polled within this time.
RESULT_TTL_SECONDS = 600  # A finished task stays in memory for this long after it was last polled.
COMPILE_NOTICE = "Getting the solver ready. That takes up to half a minute, and only the first time"

_DROPPED = TaskOutcome(error="the task was dropped before it finished; retry the request", is_retryable=True)


@dataclass(eq=False)
class Task[T]:
    function: Callable[..., T]
    arguments: tuple[Any, ...]
    key: str  # identifies the function and arguments
    cache: ResultCache | None  # None for an interactive task
    is_preemptible: bool = False
    is_preempted: bool = False
    timed_out: bool = False
    partial_result: Any = None
    polled_at: float = field(default_factory=time.monotonic)
    progress: Progress = Progress()
    is_compiling: bool = False
    compile_progress: Progress = Progress(COMPILE_NOTICE)
    outcome: TaskOutcome = TaskOutcome()  # meaningful once `is_done`
    finished: threading.Event = field(default_factory=threading.Event)

    @property
    def is_done(self) -> bool:
        return self.finished.is_set()

    @property
    def error(self) -> str | None:
        return self.outcome.error

    def result(self) -> T:
        """Return the value of a finished task. Raise `InputError` if it failed."""
        if self.error is not None:
            raise InputError(self.error)
        return self.outcome.value

    def handle_event(self, event: Progress | PartialResult | SearchTimedOut | CompileStarted) -> None:
        self.is_compiling = isinstance(event, CompileStarted)
        self.timed_out |= isinstance(event, SearchTimedOut)
        if isinstance(event, Progress):
            self.progress = event
        elif isinstance(event, PartialResult):
            self.partial_result = event.value
        elif isinstance(event, CompileStarted) and event.total:
            self.compile_progress = Progress(COMPILE_NOTICE, event.done, event.total)

    def finish(self, outcome: TaskOutcome) -> None:
        """Set `outcome`, cache its value if it is no error, and wake the threads that wait for this task."""
        if self.cache and outcome.error is None and not self.timed_out:
            self.cache.store(self.key, outcome.value)
        self.outcome, self.is_compiling = outcome, False
        self.finished.set()


class TaskQueue:
    """Runs module-level functions. Each argument must be a game, or a value that its `repr` identifies.

    Submitting the same function and arguments again returns the same task, so a page polls by resubmitting.
    """

    def __init__(self, cache_directory: Path) -> None:
        self._cache = ResultCache(cache_directory)
        self._tasks: dict[str, Task[Any]] = {}
        self._lock = threading.Lock()
        self._evicted_at = time.monotonic()
        self._interactive_queue, self._cached_queue = WorkerQueue(), WorkerQueue()

    def submit_warm_up(self, function: Callable[..., Any], *arguments: Any) -> None:
        """Submit a task that compiles kernels. Cached tasks wait for it, so as not to compile them too."""
        task = self.submit_interactive(function, *arguments)
        task.polled_at = math.inf
        with self._lock:
            pending_tasks = {task, *self._cached_queue.prerequisites}
            self._cached_queue.prerequisites = [task for task in pending_tasks if not task.is_done]

    def submit_interactive[T](self, function: Callable[..., T], *arguments: Any) -> Task[T]:
        """Submit a short task that a player waits for, such as a hint. No cached task delays it."""
        return self._submit(function, arguments, None)

    def submit_preemptible[T](self, function: Callable[..., T], *arguments: Any) -> Task[T]:
        """Submit a task that yields to interactive ones, and restarts at its next poll.

        `function` must search within `allow_preemption`.
        """
        return self._submit(function, arguments, None, is_preemptible=True)

    def submit_cached[T](self, function: Callable[..., T], *arguments: Any) -> Task[T]:
        """Submit a long task, such as a review. Its result is cached on disk, unless it timed out."""
        return self._submit(function, arguments, self._cache)

    def get_progress(self, message: str, *tasks: Task[Any]) -> Progress | None:
        """Return what a page shows while it waits for `tasks`, or None once all are done.

        The compile notice, or else a single task's own progress message, replaces `message`.
        """
        if not (pending_tasks := [task for task in tasks if not task.is_done]):
            return None
        done, total = len(tasks) - len(pending_tasks), len(tasks)
        if total == 1:
            progress = tasks[0].progress
            message, done, total = progress.message or message, progress.done, progress.total
        for task in pending_tasks:
            if compiling_task := self._get_worker_queue(task).find_compiling_task():
                message, done, total = astuple(compiling_task.compile_progress)
        return Progress(f"{message}…", done, total)

    def close(self) -> None:
        self._cached_queue.close()
        self._interactive_queue.close()

    def _get_worker_queue(self, task: Task[Any]) -> WorkerQueue:
        return self._cached_queue if task.cache else self._interactive_queue

    def _submit[T](
        self,
        function: Callable[..., T],
        arguments: tuple[Any, ...],
        cache: ResultCache | None,
        is_preemptible: bool = False,
    ) -> Task[T]:
        """Return the task for `function` and `arguments`, started unless an identical one is still held."""
        values = [(value.name, value.rules) if isinstance(value, Game) else value for value in arguments]
        key = hashlib.sha256(repr((function.__module__, function.__qualname__, values)).encode()).hexdigest()
        with self._lock:
            self._evict_old_tasks()
            if (task := self._tasks.get(key)) is None or task.outcome is _DROPPED:
                self._start_task(task := Task(function, arguments, key, cache, is_preemptible))
                self._tasks[key] = task
            elif task.outcome.is_retryable:
                del self._tasks[key]  # Report the error once; the next request retries.
            task.polled_at = max(task.polled_at, time.monotonic())
            if not task.is_done:
                self._get_worker_queue(task).preempt_for(task)
            return task

    def _start_task(self, task: Task[Any]) -> None:
        """Finish `task` with its cached result if there is one; otherwise queue it for a worker."""
        if task.cache:
            with suppress(KeyError):
                task.outcome = TaskOutcome(task.cache.load(task.key))
                task.finished.set()
        if not task.is_done:
            self._get_worker_queue(task).add(task)

    def _evict_old_tasks(self) -> None:
        """Discard the finished tasks not polled for `RESULT_TTL_SECONDS`, at most once in that interval."""
        if self._evicted_at < (cutoff := time.monotonic() - RESULT_TTL_SECONDS):
            self._tasks = {
                key: task for key, task in self._tasks.items() if task.polled_at > cutoff or not task.is_done
            }
            self._evicted_at = time.monotonic()


class WorkerQueue:
    """Runs tasks, newest first, in one worker process that starts with the first task."""

    def __init__(self) -> None:
        self.prerequisites: list[Task[Any]] = []  # tasks of another queue that must finish first
        self._pending_tasks: LifoQueue[Task[Any]] = LifoQueue()
        self._current_task: Task[Any] | None = None
        self._process: WorkerProcess | None = None
        self._process_lock = threading.Lock()
        self._is_closed = False
        threading.Thread(target=self._run_tasks, daemon=True).start()

    def find_compiling_task(self) -> Task[Any] | None:
        """Return the task whose compilation the tasks of this queue wait for, if any."""
        tasks = self._current_task, *self.prerequisites
        return next((task for task in tasks if task and task.is_compiling), None)

    def add(self, task: Task[Any]) -> None:
        """Queue `task`, or finish it as dropped if the queue is shut down."""
        try:
            self._pending_tasks.put(task)
        except ShutDown:
            task.finish(_DROPPED)

    def preempt_for(self, waiting_task: Task[Any]) -> None:
        """Cancel the current task if it is preemptible, unless `waiting_task` is too and both are polled."""
        with self._process_lock:  # This orders the cancellation before the next task's request.
            task = self._current_task
            if not (self._process and task and task.is_preemptible) or task is waiting_task:
                return
            if not waiting_task.is_preemptible or task.polled_at < time.monotonic() - PREEMPTION_SECONDS:
                task.is_preempted = True
                self._process.cancel()

    def close(self) -> None:
        """Kill the worker process, and drop the pending tasks."""
        self._is_closed = True
        self._pending_tasks.shutdown()
        self._close_process()

    def _run_tasks(self) -> None:
        """Run the queued tasks in order until shutdown. An exception becomes the task's retryable error."""
        with suppress(ShutDown):
            while True:
                task = self._current_task = self._pending_tasks.get()
                for prerequisite in self.prerequisites:
                    prerequisite.finished.wait()
                try:
                    task.finish(self._run_task(task))
                except Exception as error:  # If this thread ended, every later task would wait for ever.
                    self._close_process()
                    if not isinstance(error, WorkerExitError):
                        traceback.print_exc()
                    message = f"task {task.function.__name__} failed: {error}; retry the request"
                    task.finish(TaskOutcome(error=message, is_retryable=True))

    def _run_task(self, task: Task[Any]) -> TaskOutcome:
        """Run `task` in the worker process. Return `_DROPPED` after expiry, preemption or shutdown."""
        is_expired = not task.cache and task.polled_at < time.monotonic() - TASK_EXPIRY_SECONDS
        with self._process_lock:
            if self._is_closed or is_expired or task.is_preempted:
                return _DROPPED
            process = self._process = self._process or WorkerProcess("solver.web.worker")
        process.send_request((task.function, task.arguments))
        outcome = process.receive_response(task.handle_event)
        return _DROPPED if task.is_preempted else outcome

    def _close_process(self) -> None:
        with self._process_lock:
            if self._process:
                self._process.close()
            self._process = None
