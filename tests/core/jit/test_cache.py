"""Tests that a kernel is recompiled exactly when its cached code could be stale."""

import gc
import os
import shutil
import subprocess
import sys
import time
from threading import Timer

import numpy as np
import pytest
from filelock import FileLock
from numba import NumbaWarning, njit

from solver.core.jit import cache, events, kernel_compiler
from solver.core.jit.kernel_compiler import compile_cached
from solver.core.source_hash import iter_imports
from tests.cli_helpers import ROOT
from tests.full_disk import simulate_full_disk

PROBE = """
import solver.toy.plain
from solver.core.jit.decorators import kernel
from solver.toy import named
from . import sibling
from .package import DEEP

@kernel
def total():
    return solver.toy.plain.N + named.N + sibling.N + DEEP
"""
FILES = {
    "__init__": "",
    "probe": PROBE,
    "package/__init__": "from .inner import N as DEEP",
    **dict.fromkeys(("plain", "named", "sibling", "package/inner", "unused"), "N = 1"),
}


@pytest.fixture
def package_directory(working_directory):
    shutil.copytree(ROOT / "solver" / "core", working_directory / "solver" / "core")
    (working_directory / "solver" / "__init__.py").touch()
    (working_directory / "solver" / "toy" / "package").mkdir(parents=True)
    for name, text in FILES.items():
        (working_directory / "solver" / "toy" / f"{name}.py").write_text(text)
    return working_directory / "solver" / "toy"


def call_in_subprocess():
    """Return the kernel's result in a new process, and its number of cache misses."""
    script = "from solver.toy.probe import total; print(total(), len(total.stats.cache_misses))"
    env = os.environ | {"PYTHONPATH": ".", "SOLVER_CACHE_DIR": "cache", "PYTHONDONTWRITEBYTECODE": "1"}
    process = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return tuple(map(int, process.stdout.split()))


@pytest.mark.slow
def test_kernel_recompiles_when_any_dependency_changes(package_directory):
    assert call_in_subprocess() == (4, True)
    (package_directory / "unused.py").write_text("N = 2")
    assert call_in_subprocess() == (4, False)
    for total, name in enumerate(("plain", "named", "sibling", "package/inner"), 5):
        (package_directory / f"{name}.py").write_text("N = 2")
        assert call_in_subprocess() == (total, True)


def get_argument(value):
    return value


def call_in_process(directory):
    """Return whether a new dispatcher had to compile."""
    dispatcher = compile_cached(directory, get_argument)
    assert dispatcher(7) == 7
    return bool(dispatcher.stats.cache_misses)


def test_kernel_cache_replaces_a_damaged_file(tmp_path):
    assert call_in_process(tmp_path)
    (path,) = tmp_path.iterdir()
    content = bytearray(path.read_bytes())
    content[len(content) // 4] ^= 1
    for damaged_content in (b"", content[:500], content):
        path.write_bytes(damaged_content)
        assert call_in_process(tmp_path) and not call_in_process(tmp_path)


def test_kernel_runs_when_the_disk_is_full(tmp_path, monkeypatch):
    simulate_full_disk(monkeypatch)
    assert call_in_process(tmp_path) and not list(tmp_path.iterdir())


def test_kernel_runs_when_no_directory_is_writable(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SOLVER_CACHE_DIR", str(tmp_path / "file" / "cache"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "file"))
    assert call_in_process(cache._get_cache_root.__wrapped__() / "kernels")


def test_kernel_cache_distinguishes_signatures(tmp_path):
    records = [np.ones(1, [("count", dtype)]) for dtype in ("i4", "f4")]
    values = [np.ones((2, 2)), np.ones((2, 2), order="F"), *records]
    for expected_miss_count in (len(values), 0):
        dispatcher = compile_cached(tmp_path, get_argument)
        assert all((dispatcher(value) == value).all() for value in values)
        assert len(dispatcher.stats.cache_misses) == expected_miss_count


LARGE_ARRAY = np.ones(200_000)


def read_large_array(index):
    return LARGE_ARRAY[index]


def test_kernel_cache_skips_code_that_contains_addresses(tmp_path):
    with pytest.warns(NumbaWarning, match="read_large_array cannot be cached"):
        assert compile_cached(tmp_path, read_large_array)(0) == 1
    assert not list(tmp_path.iterdir())


def test_cache_directory_depends_on_cpu_features(monkeypatch):
    host_directory = cache.get_cache_directory.__wrapped__(__name__)
    monkeypatch.setattr("numba.core.codegen.get_host_cpu_features", lambda: "+other")
    assert cache.get_cache_directory.__wrapped__(__name__) != host_directory


def test_read_module_finds_the_imports_that_a_full_parse_finds():
    for path in (ROOT / "solver" / "games").rglob("[a-z]*.py"):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        _, names = cache._read_module(module)
        assert names == set(iter_imports(path.read_bytes(), module.rpartition(".")[0])), module


def test_delete_unused_kernels_keeps_used_kernels_and_foreign_files(tmp_path):
    used, obsolete, foreign = tmp_path / ("a" * 16), tmp_path / ("b" * 16), tmp_path / "project"
    assert call_in_process(used)
    (used_path,) = used.iterdir()
    obsolete.mkdir(), foreign.mkdir()
    remaining_paths = {used_path, used / "notes.txt", foreign / used_path.name}
    expired_time = time.time() - cache.MAX_UNUSED_SECONDS - 60
    for path in (*remaining_paths, obsolete / used_path.name, obsolete / "beam.search-38.py315.nbi"):
        path.touch()
        os.utime(path, (expired_time, expired_time))
    assert not call_in_process(used) and used_path.stat().st_mtime > expired_time + 60
    cache.delete_unused_kernels(tmp_path)
    assert set(tmp_path.rglob("*")) == {used, foreign, *remaining_paths}


def test_cache_miss_logs_one_notice_and_notifies_listeners(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(get_argument, "__module__", "solver.core")
    events._log_compile_notice.cache_clear()
    calls = []
    with (
        events.notify_on_compile(lambda: calls.append("once")),
        events.notify_on_compile(lambda: calls.append("each"), once=False),
    ):
        assert [call_in_process(tmp_path / name) for name in "aba"] == [True, True, False]
    assert calls == ["once", "each", "each"] and caplog.messages == [events.COMPILE_NOTICE]
    assert gc.isenabled()


@pytest.fixture
def locked_kernel(tmp_path):
    """Yield a kernel's path and content, and the lock of another compiler that has yet to write it."""
    assert call_in_process(tmp_path)
    (path,) = tmp_path.iterdir()
    content, lock = path.read_bytes(), FileLock(path.with_suffix(".lock"), thread_local=False)
    path.unlink()
    with lock:
        yield path, content, lock


def test_cache_miss_loads_what_the_lock_holder_compiles(locked_kernel):
    path, content, lock = locked_kernel
    Timer(0.1, lambda: (path.write_bytes(content), lock.release())).start()
    assert not call_in_process(path.parent) and list(path.parent.iterdir()) == [path]


def test_cache_miss_compiles_after_the_lock_timeout(locked_kernel, monkeypatch):
    monkeypatch.setattr(kernel_compiler, "LOCK_TIMEOUT_SECONDS", 0)
    assert call_in_process(locked_kernel[0].parent)


def test_cached_kernel_links_into_a_compiled_caller(tmp_path):
    assert call_in_process(tmp_path)
    callee = compile_cached(tmp_path, get_argument)
    assert callee(7) == 7 and callee.stats.cache_hits
    assert njit(lambda value: callee(value) + 1)(7) == 8
