"""The entry point of the server's worker processes, which execute the tasks of the task queue."""

import os
import traceback
from collections.abc import Callable
from typing import Any

from solver.core.errors import SolverError
from solver.core.jit.events import notify_on_compile
from solver.core.worker_process import send_event, serve_requests
from solver.web.task_messages import CompileStarted, TaskOutcome, stop_preemptible_task


def execute_task(function: Callable[..., Any], arguments: tuple[Any, ...]) -> TaskOutcome:
    """Call `function` with `arguments`, and return its value or its error as a `TaskOutcome`."""
    try:
        with notify_on_compile(lambda: send_event(CompileStarted()), once=False):
            return TaskOutcome(function(*arguments))
    except SolverError as error:
        return TaskOutcome(error=str(error))
    except Exception as error:
        traceback.print_exc()
        message = f"task {function.__name__} raised {type(error).__name__}; retry the request"
        return TaskOutcome(error=message, is_retryable=True)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(5)  # The server's responses to moves have priority.
    serve_requests(lambda request: execute_task(*request), stop_preemptible_task)
