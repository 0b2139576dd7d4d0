"""Cache files. A missing, damaged or unreadable one is a cache miss, and a failed write is only logged."""

import hashlib
import logging
import pickle
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

_CHECKSUM_SIZE = hashlib.sha256().digest_size


def read_cache_file(path: Path) -> Any:
    """Return the value that `write_cache_file` stored at `path`. Raise `KeyError` on a cache miss."""
    with suppress(Exception):  # Unpickling can raise any exception type.
        content = path.read_bytes()
        checksum, payload = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
        if checksum == _compute_checksum(path, payload):
            return pickle.loads(payload)
    raise KeyError(path)


def write_cache_file(path: Path, value: object, serialize: Callable[[Any], bytes] = pickle.dumps) -> None:
    """Store `value` at `path` atomically, if the file system allows. `serialize` must return a pickle."""
    payload = serialize(value)
    temporary_path = path.with_name(f"{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path.write_bytes(_compute_checksum(path, payload) + payload)
        temporary_path.replace(path)
    except OSError as error:
        with suppress(OSError):
            temporary_path.unlink()
        _log_write_error(path.parent.parent, error.strerror)


def _compute_checksum(path: Path, payload: bytes) -> bytes:
    """Include the file name, so that another entry's content is not accepted."""
    return hashlib.sha256(path.name.encode() + payload).digest()


@cache  # Log each cause once.
def _log_write_error(directory: Path, cause: str) -> None:
    logging.getLogger(__name__).warning(
        "Cannot write to the cache in %s: %s. Continuing without it, which is slower.", directory, cause
    )
