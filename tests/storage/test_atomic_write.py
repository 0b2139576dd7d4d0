"""Atomic and durable file replacement."""

import os
import stat
from pathlib import Path
from types import SimpleNamespace

import pytest

from solver.storage import atomic_write
from tests.cli_helpers import run_cli
from tests.storage.helpers import PYRAMID_JOB, read_seeds_with_all_readers

pytestmark = pytest.mark.usefixtures("working_directory")


def test_run_is_readable_during_write(monkeypatch):
    run_cli(PYRAMID_JOB, "--seeds 0-9 --out run")
    seen, replace = [], os.replace
    monkeypatch.setattr(
        os, "replace", lambda *paths: (seen.append(read_seeds_with_all_readers("run")), replace(*paths))
    )
    run_cli(PYRAMID_JOB, "--seeds 0-10 --out run")
    assert seen == [[list(range(10))] * 5]


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot sync a directory")
def test_write_syncs_file_and_directory(monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor)))
    run_cli(PYRAMID_JOB, "--seeds 0-9 --out run")
    assert stat.S_ISREG(synced[-2].st_mode) and os.path.samestat(synced[-1], os.stat("run"))
    assert os.path.samestat(synced[0], os.stat("."))


def test_replace_file_uses_full_fsync_on_macos(monkeypatch):
    fcntl, calls = pytest.importorskip("fcntl"), []
    monkeypatch.setattr(atomic_write, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(
        fcntl, "fcntl", lambda descriptor, operation: calls.append((os.fstat(descriptor).st_mode, operation))
    )
    atomic_write.replace_file(Path("file"), b"rows", Path("new"))
    assert [(stat.S_ISREG(mode), operation) for mode, operation in calls] == [(True, 51), (False, 51)]
