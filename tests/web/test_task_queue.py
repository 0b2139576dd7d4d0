"""The task queue, with real worker processes."""

import os
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from solver.core.errors import InputError
from solver.core.jit.events import report_cache_miss
from solver.core.search_control import SearchControl
from solver.core.worker_process import send_event
from solver.games import get_game_class
from solver.web import result_cache, task_queue, tasks
from solver.web.task_messages import (
    CompileStarted,
    Progress,
    TaskOutcome,
    allow_preemption,
    report_partial_result,
    report_progress,
)
from solver.web.task_queue import COMPILE_NOTICE, TaskQueue, WorkerQueue
from tests.cli_helpers import wait_until
from tests.full_disk import simulate_full_disk


@pytest.fixture
def queue(working_directory):
    with closing(TaskQueue(working_directory / "results")) as queue:
        yield queue


def wait_for_file(path):
    while not Path(path).exists():
        time.sleep(0.01)
    return os.getpid()


def report_and_wait(path):
    report_progress("Holding", 1, 4)
    return wait_for_file(path)


def compile_and_wait(path):
    send_event(CompileStarted(1, 3))
    report_cache_miss()
    wait_for_file(path)


def search_until_stopped(path):
    with allow_preemption(control := SearchControl()):
        report_partial_result(path)
        wait_until(lambda: control.stopped or Path(path).exists())
    return "stopped" if control.stopped else "finished"


def raise_input_error():
    raise InputError("no such thing")


def wait_for_task(task):
    assert task.finished.wait(120)
    return task


def summarize_after_timeout():
    tasks.REVIEW_TIMEOUT_SECONDS = 1e-9  # only in the worker process
    game = get_game_class("simple-simon")()
    return tasks.summarize_game_mistakes(game, game.deal(0), (), is_lost=True)


def test_timed_out_review_is_not_cached(queue):
    assert not wait_for_task(queue.submit_cached(summarize_after_timeout)).result().is_complete
    assert not any(Path("results").glob("*/*"))


def test_preemptible_task_yields_to_interactive_task_and_restarts(queue, monkeypatch):
    task = queue.submit_preemptible(search_until_stopped, "first")
    wait_until(lambda: task.partial_result == "first")
    assert wait_for_task(queue.submit_interactive(abs, -3)).result() == 3 and task.error
    task = queue.submit_preemptible(search_until_stopped, "first")
    wait_until(lambda: task.partial_result)

    monkeypatch.setattr(task_queue, "PREEMPTION_SECONDS", 600)
    other_task = queue.submit_preemptible(search_until_stopped, "second")
    assert not task.is_preempted
    monkeypatch.setattr(task_queue, "PREEMPTION_SECONDS", 0)
    assert queue.submit_preemptible(search_until_stopped, "second") is other_task
    Path("second").touch()
    assert wait_for_task(other_task).result() == "finished" and task.error


def test_cached_task_delays_no_interactive_task_and_is_cached_until_the_source_changes(queue, monkeypatch):
    task = queue.submit_cached(report_and_wait, "go")
    wait_until(lambda: queue.get_progress("", task) == Progress("Holding…", 1, 4))
    assert wait_for_task(queue.submit_interactive(abs, -3)).result() == 3
    assert queue.submit_cached(report_and_wait, "go") is task
    Path("go").touch()
    assert wait_for_task(task).result() != os.getpid() and queue.get_progress("", task) is None
    monkeypatch.setattr(WorkerQueue, "add", lambda *_: None)
    with closing(TaskQueue(Path("results"))) as restarted:
        assert restarted.submit_cached(report_and_wait, "go").result() == task.result()
    monkeypatch.setattr(result_cache, "hash_sources", lambda _: "changed")
    with closing(TaskQueue(Path("results"))) as restarted:
        assert not restarted.submit_cached(report_and_wait, "go").is_done
    assert not any(Path("results").glob("*/*"))


def test_task_queue_reports_each_failure_and_continues(queue):
    with pytest.raises(InputError, match="no such thing"):
        wait_for_task(queue.submit_interactive(raise_input_error)).result()
    crashed = wait_for_task(queue.submit_interactive(os._exit, 7))
    assert "task _exit failed: worker process exited with status 7" in crashed.error
    assert "pickle" in wait_for_task(queue.submit_interactive(abs, lambda: None)).error
    assert wait_for_task(queue.submit_interactive(abs, -4)).result() == 4
    assert queue.submit_interactive(os._exit, 7) is crashed
    assert queue.submit_interactive(os._exit, 7) is not crashed


def test_task_queue_drops_an_expired_task_and_accepts_it_again(queue, monkeypatch):
    monkeypatch.setattr(task_queue, "TASK_EXPIRY_SECONDS", -60)
    assert "dropped" in wait_for_task(expired := queue.submit_interactive(abs, -1)).error
    assert queue.submit_interactive(abs, -1) is not expired


def test_task_queue_shows_the_compile_notice_to_tasks_behind_a_warm_up(queue):
    queue.submit_warm_up(compile_and_wait, "compiled")
    cached = queue.submit_cached(report_and_wait, "go")
    wait_until(lambda: queue.get_progress("Reviewing", cached).message == f"{COMPILE_NOTICE}…")
    interactive = queue.submit_interactive(wait_for_file, "go")
    assert queue.get_progress("Thinking", interactive) == Progress(f"{COMPILE_NOTICE}…", 1, 3)
    Path("compiled").touch()
    wait_until(lambda: queue.get_progress("Reviewing", cached).message == "Holding…")
    assert queue.get_progress("Thinking", interactive).message == "Thinking…"


def test_task_queue_close_kills_the_workers_and_finishes_every_task(queue):
    old_children = set(psutil.Process().children())
    running = queue.submit_cached(report_and_wait, "never")
    wait_until(lambda: running.progress.total)
    pending = queue.submit_cached(abs, -1)
    queue.close()
    assert all(wait_for_task(task).error for task in (running, pending, queue.submit_cached(abs, -2)))
    assert set(psutil.Process().children()) <= old_children


def test_task_queue_returns_results_when_the_disk_is_full(queue, monkeypatch):
    monkeypatch.setattr(WorkerQueue, "add", lambda _, task: task.finish(TaskOutcome(3)))
    simulate_full_disk(monkeypatch)
    assert queue.submit_cached(abs, -3).result() == 3


@pytest.mark.parametrize("content", [b"", b"cbuiltins\nno_such_class\n.", b"K\x05."])
def test_record_page_recomputes_damaged_cached_results(start_app, content):
    (server := start_app("pyramid")).add_game(5, "greedy")
    expected = server.client.get("/api/record/rates").json
    assert (paths := list(Path("task-results").glob("*/*")))
    for path in paths:
        path.write_bytes(content)
    response = start_app("pyramid").client.get("/api/record/rates")
    assert response.status_code == 200 and response.json == expected


def test_play_page_shows_the_compile_notice_with_an_empty_cache(
    real_task_queue, start_app, open_page, monkeypatch
):
    monkeypatch.setenv("SOLVER_CACHE_DIR", str(Path("empty-cache").absolute()))
    start_app("spider").post_action("hint", confirmed=True)
    open_page().page.get_by_text(COMPILE_NOTICE).wait_for()


def test_routes_do_not_block_on_tasks_or_submit_duplicates(start_app, monkeypatch):
    server, pending_tasks = start_app(get_game_class("spider")(), seeds="0-9"), []
    monkeypatch.setattr(WorkerQueue, "add", lambda _, task: pending_tasks.append(task))
    server.play("deal")
    for _ in range(6):
        assert server.post_action("hint", confirmed=True)["state"]["hint"]["isPending"]
        assert server.client.get("/api/record/rates").status_code == 202
        assert (
            server.client.get("/api/review/0").json["progress"]
            and "pollPath" in server.client.get("/review/0").text
        )
    assert len(pending_tasks) == 5  # a hint, the luck, two players and a review, each once
    assert server.post_action("move", move="deal")["state"]["hint"] is None
