"""The exclusive lock on a run. Its files are empty, so that Polars ignores them.

`filelock.SoftFileLock` cannot replace the PID files: it writes the process id into its file, which makes
the run unreadable for Polars, and `FileLock` falls back to it only on `ENOSYS`, not on `ENOLCK`.
"""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
lazy import fcntl

from filelock import FileLock, Timeout

from solver.core.errors import InputError

LOCK_NAME = ".lock"


@contextmanager
def lock_run(run_path: Path) -> Iterator[None]:
    """Hold the lock of the run at `run_path`. Raise `InputError` at once if another process has it."""
    with ExitStack() as stack:
        try:
            stack.enter_context(
                FileLock(run_path / LOCK_NAME, timeout=0)
                if _has_lock_support(run_path)
                else _acquire_pid_lock(run_path)
            )
        except Timeout:
            raise _create_locked_error(run_path) from None
        yield


def _has_lock_support(directory: Path) -> bool:
    """Return whether `flock` works in `directory`. `FileLock` would report a failure as a held lock."""
    if sys.platform != "win32":
        with TemporaryFile(dir=directory) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError:
                return False
    return True


@contextmanager
def _acquire_pid_lock(run_path: Path) -> Iterator[None]:
    """Lock the run with an empty file that is named after the host and the process id.

    A process creates its file before it looks for others, so two processes never both get the lock.
    Files of dead processes on this host are removed.
    """
    host_prefix = f"{LOCK_NAME}-{socket.gethostname()}"
    current_pid_file = run_path / f"{host_prefix}-{os.getpid()}"
    try:
        current_pid_file.touch(exist_ok=False)
    except FileExistsError:
        raise _create_locked_error(run_path, current_pid_file) from None
    try:
        for pid_file in set(run_path.glob(f"{LOCK_NAME}-*")) - {current_pid_file}:
            prefix, _, pid = pid_file.name.rpartition("-")
            if prefix != host_prefix or not pid.isdigit() or _is_process_running(int(pid)):
                raise _create_locked_error(run_path, pid_file)
            pid_file.unlink(missing_ok=True)
        yield
    finally:
        current_pid_file.unlink(missing_ok=True)


def _is_process_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)  # signal 0 only checks for existence
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True


def _create_locked_error(run_path: Path, pid_file: Path | None = None) -> InputError:
    advice = f". If that command has died, delete {pid_file}" if pid_file else ""
    return InputError(f"another command is writing to {run_path}; wait, or use another --out{advice}")
