"""Atomic file replacement: a crash or power loss leaves either the old contents or the new."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path
lazy import fcntl


def replace_file(path: Path, data: bytes, temporary_path: Path) -> None:
    """Write `data` to `temporary_path`, sync it, and rename it to `path` on the same file system."""
    try:
        with open(temporary_path, "wb") as file:
            file.write(data)
            file.flush()
            _sync_descriptor(file.fileno())
        _replace_with_retries(temporary_path, path)
        sync_directory(path.parent)
    finally:
        temporary_path.unlink(missing_ok=True)


def sync_directory(directory: Path) -> None:
    """Flush the entries of `directory` to disk, so that a new or renamed file survives a power loss."""
    with suppress(OSError):  # unsupported on Windows and some network file systems
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            _sync_descriptor(descriptor)
        finally:
            os.close(descriptor)


def _sync_descriptor(descriptor: int) -> None:
    """Flush the file `descriptor` to persistent storage."""
    os.fsync(descriptor)
    if sys.platform == "darwin":  # on macOS, fsync does not flush the drive's cache
        with suppress(OSError):  # unsupported on network file systems
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def _replace_with_retries(source: Path, target: Path) -> None:
    """Call `os.replace`, retrying for up to 5 seconds on `PermissionError`."""
    for _ in range(50):
        try:
            return os.replace(source, target)
        except PermissionError:  # raised on Windows while a reader has `target` open
            time.sleep(0.1)
    os.replace(source, target)
