"""The lock on a run."""

import errno
import os
import socket
from pathlib import Path

import pytest

from solver.storage.lock import lock_run
from tests.cli_helpers import run_cli, run_cli_json
from tests.storage.helpers import PYRAMID_JOB, read_seeds_with_all_readers

pytestmark = pytest.mark.usefixtures("working_directory")


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_lock_run_uses_pid_files_without_flock(monkeypatch, code):
    def raise_os_error(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", raise_os_error)
    job = f"{PYRAMID_JOB} --out run --seeds"
    run_cli(job, "0-4")
    with lock_run(Path("run")):
        assert "another command is writing" in run_cli(job, "0-9", status=2).stderr
        assert read_seeds_with_all_readers("run") == [list(range(5))] * 5
    for owner in (f"{socket.gethostname()}-{os.getppid()}", "elsewhere-99999999"):
        (pid_file := Path(f"run/.lock-{owner}")).touch()
        assert f"delete {pid_file}" in run_cli(job, "0-9", status=2).stderr
        pid_file.unlink()
    Path(f"run/.lock-{socket.gethostname()}-99999999").touch()  # of a dead process
    assert run_cli_json(job, "0-9")["new"] == 5 and not list(Path("run").glob(".lock-*"))
