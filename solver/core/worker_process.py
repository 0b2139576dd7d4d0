"""A subprocess that answers pickled requests. The batch and the web server both use it.

`multiprocessing` is unsuitable: it runs the user's script again in each child, and its children outlive a
killed parent.
"""

import logging
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any, BinaryIO, NamedTuple, NoReturn

from solver.core.errors import SolverError

EXIT_TIMEOUT_SECONDS = 5  # A worker that has closed its pipe is killed if it does not exit within this time.


class WorkerExitError(SolverError):
    """The worker process exited before it responded."""

    def __init__(self, exit_status: int) -> None:
        super().__init__(f"worker process exited with status {exit_status}")
        self.exit_status = exit_status


class _Event(NamedTuple):
    """Distinguishes a message of `send_event` from a response."""

    payload: Any


class WorkerProcess:
    """The parent's handle to `python -m MODULE`, where `module` calls `serve_requests`."""

    def __init__(self, module: str) -> None:
        # Its own process group keeps Ctrl-C from the worker: the parent decides when it stops.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert self._process.stdin and self._process.stdout
        self._request_pipe, self._response_pipe = self._process.stdin, self._process.stdout

    def send_request(self, request: object) -> None:
        """Queue `request` in the worker, without waiting for its response."""
        # Pickled twice, so that the worker's reader thread imports nothing.
        self._write_frame(pickle.dumps(request))

    def receive_response(self, on_event: Callable[[Any], None] = lambda _: None) -> Any:
        """Wait for the next response, and pass the events before it to `on_event`.

        Raises `WorkerExitError` if the worker exits or is closed first.
        """
        while isinstance(message := self._read_message(), _Event):
            on_event(message.payload)
        return message

    def cancel(self) -> None:
        """Make the worker call its `on_cancel` now, even while it handles a request."""
        self._write_frame(None)

    def close(self) -> None:
        """Kill the worker and release its pipes. Any thread may call this, and more than once."""
        self._process.kill()
        self._process.wait()
        for pipe in (self._request_pipe, self._response_pipe):
            with suppress(OSError):
                pipe.close()

    def _write_frame(self, frame: bytes | None) -> None:
        with suppress(OSError, ValueError):  # `receive_response` reports a worker that has exited.
            self._request_pipe.write(pickle.dumps(frame))
            self._request_pipe.flush()

    def _read_message(self) -> Any:
        """Block until the worker's next message. If the pipe fails, close it and raise `WorkerExitError`."""
        try:
            return pickle.load(self._response_pipe)
        except EOFError, OSError, ValueError, pickle.UnpicklingError:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(EXIT_TIMEOUT_SECONDS)
            self.close()
            raise WorkerExitError(self._process.returncode) from None


# The rest runs in the worker.

_response_pipe: BinaryIO | None = None


def serve_requests(
    handle_request: Callable[[Any], object], on_cancel: Callable[[], None] = lambda: None
) -> NoReturn:
    """Respond to each request with `handle_request(request)`, until the parent exits.

    `on_cancel` runs in another thread when the parent calls `WorkerProcess.cancel`.
    """
    global _response_pipe
    request_pipe, _response_pipe = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # A user's player may read or print, which must not touch the pipes or wait in a buffer.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    logging.getLogger("solver.compilation").disabled = True  # The parent reports compilation.
    requests: SimpleQueue[bytes] = SimpleQueue()
    Thread(target=_read_requests, args=(request_pipe, requests, on_cancel), daemon=True).start()
    while True:
        _write_message(handle_request(pickle.loads(requests.get())))


def send_event(event: object) -> None:
    """Pass `event` to the `on_event` of the parent's `receive_response`. Do nothing outside a worker."""
    _write_message(_Event(event))


def _write_message(message: object) -> None:
    """Send `message` from the worker to its parent, and exit the process if the parent has exited."""
    if _response_pipe:
        try:
            _response_pipe.write(pickle.dumps(message))  # One buffered write, so threads cannot interleave.
            _response_pipe.flush()
        except BrokenPipeError:
            os._exit(0)


def _read_requests(pipe: BinaryIO, requests: SimpleQueue[bytes], on_cancel: Callable[[], None]) -> None:
    """Queue each frame from `pipe` in `requests`, calling `on_cancel` for None. Exit the process at EOF."""
    try:
        while True:
            if (frame := pickle.load(pipe)) is None:
                on_cancel()
            else:
                requests.put(frame)
    finally:
        os._exit(0)  # The parent has exited, so exit too, even in the middle of a search.
