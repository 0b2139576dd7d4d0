"""Tests of `solve compile`, and of the compilation that a first hint starts."""

import re
import subprocess
import sys
from functools import partial

import pytest

from solver import Board
from solver.advisor import hints
from solver.cli.compile import list_tasks
from solver.core import compilation
from solver.core.errors import SolverError
from solver.core.jit import events
from solver.core.progress import ignore_progress
from solver.games import GAMES, get_game_class
from tests.cli_helpers import ROOT, run_cli, wait_until

# In a new process, a kernel has a signature only if a task called it.
COVERAGE_SCRIPT = """
import pkgutil, sys
from solver.cli.compile import GAMES, list_tasks
for task in list_tasks(list(GAMES)):
    task()
print(*[name for name in sys.argv[1:] if not pkgutil.resolve_name(name).signatures])
"""


def test_compile_tasks_cover_every_kernel():
    kernel_names = [
        f"{'.'.join(path.relative_to(ROOT).with_suffix('').parts)}:{name}"
        for path in (ROOT / "solver").rglob("*.py")
        for name in re.findall(r"^@kernel\ndef (\w+)", path.read_text(encoding="utf-8"), re.MULTILINE)
    ]
    assert len(kernel_names) > 20
    process = subprocess.run(
        [sys.executable, "-c", COVERAGE_SCRIPT, *kernel_names], capture_output=True, text=True
    )
    assert (process.returncode, process.stdout.split()) == (0, []), process.stderr


def test_list_tasks_lists_shared_kernels_once():
    assert len(list_tasks(list(GAMES))) == len(list_tasks(["spiderette"])) + len(list_tasks(["pyramid"]))


def test_compile_rejects_unknown_game():
    assert "--game must be one of" in run_cli("compile --game klondike", status=2).stderr


def test_run_compilation_tasks_runs_each_task_and_reports_progress(tmp_path):
    paths, updates = [tmp_path / name for name in "abc"], []
    compilation.run_compilation_tasks([path.touch for path in paths], lambda *update: updates.append(update))
    assert all(path.exists() for path in paths) and updates[-1] == ("Compiled 3 of 3 parts", 3, 3)


def test_run_compilation_tasks_raises_task_error():
    with pytest.raises(SolverError, match="klondike"):
        compilation.run_compilation_tasks([partial(get_game_class, "klondike")], ignore_progress)


def test_compile_on_spare_cores_starts_tasks_at_the_first_cache_miss(tmp_path, monkeypatch):
    monkeypatch.setattr(compilation, "count_usable_cores", lambda: 2)
    paths, updates = [tmp_path / name for name in "ab"], []
    tasks = [partial(path.touch, exist_ok=False) for path in paths]
    with compilation.compile_on_spare_cores(lambda: tasks, lambda *update: updates.append(update)):
        events.report_cache_miss()
        events.report_cache_miss()
        wait_until(lambda: len(updates) == 2)
    assert all(path.exists() for path in paths) and updates[-1] == ("Compiled 2 of 2 parts", 2, 2)


@pytest.mark.parametrize(
    ("is_cached", "peek", "expected_counts"), [(True, False, []), (False, False, [2]), (False, True, [0])]
)
def test_hint_uses_spare_cores_only_on_cache_miss(monkeypatch, is_cached, peek, expected_counts):
    board, task_counts, assess_lines = Board("pyramid", seed=0), [], hints.Advisor._assess_lines
    board.hint(peek=peek)

    def assess_after_cache_miss(*arguments):
        events.report_cache_miss()
        return assess_lines(*arguments)

    monkeypatch.setattr(compilation, "_start_workers", lambda tasks, *_: task_counts.append(len(tasks)))
    if not is_cached:
        monkeypatch.setattr(hints.Advisor, "_assess_lines", assess_after_cache_miss)
    board.hint(peek=peek)
    assert task_counts == expected_counts
