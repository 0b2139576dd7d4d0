"""A simulated full disk."""

import errno
import os
from pathlib import Path


def simulate_full_disk(monkeypatch):
    """Make `Path.write_bytes` write half of its data, and then fail with `ENOSPC`."""
    write_bytes = Path.write_bytes

    def write_half(path, data):
        write_bytes(path, data[: len(data) // 2])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "write_bytes", write_half)
