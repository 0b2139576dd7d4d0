"""The Solve page's first answer, and its refinement."""

from threading import Event, Thread

import pytest

from solver.advisor import determinization
from solver.games.spider.solver import SpiderSolver
from solver.web.studies import answer_model
from solver.web.task_queue import WorkerQueue
from tests.cli_helpers import TYPED_DIRECTORY, wait_until
from tests.web.conftest import run_in_process
from tests.web.page_driver import PHONE
from tests.web.pages.test_solve_routes import StudyClient


@pytest.fixture
def study_url(start_app, monkeypatch):
    """Return the URL of a position that the first pass leaves undecided."""
    monkeypatch.setattr(determinization, "_SAMPLING_SECONDS", 0.01)
    text = (TYPED_DIRECTORY / "spider_hard_to_tell.txt").read_text()
    return start_app().post("solve-new", game="spider", rules={}, text=text)["url"]


def test_timed_out_search_is_reported_and_not_stored(start_app, study_url, monkeypatch):
    client, solve = StudyClient(start_app, study_url), SpiderSolver.solve

    def solve_after_timeout(self, position, options, limits):
        limits.control.stop()
        return solve(self, position, options, limits)

    with monkeypatch.context() as patch:
        patch.setattr(SpiderSolver, "solve", solve_after_timeout)
        patch.setattr("solver.advisor.parallel._MIN_PARALLEL_BUDGET", 10**9)
        answer = client.state["answer"]
    assert answer["headline"] == "Not known, since the time ran out" and answer["canSearchLonger"]
    assert "The time ran out before the search finished." in answer["details"]
    assert client.study.answer.is_refining
    start_app()
    assert (
        client.state["answer"]["headline"].startswith("Very likely") and not client.study.answer.is_refining
    )


def test_page_refines_first_answer_and_searches_longer(study_url, open_page, monkeypatch):
    monkeypatch.setattr(determinization, "_REFINEMENT_SECONDS", 0.4)
    tasks, may_continue = [], Event()

    def add_task(_, task):
        if task.is_preemptible:
            tasks.append(task)
        else:
            run_in_process(task)

    def report_and_wait(outcomes):
        tasks[-1].partial_result = outcomes
        may_continue.wait(60)

    def get_unknown_count():
        return int(driver.page.eval_on_selector("#samples i >> nth=1", "part => part.style.flexGrow"))

    monkeypatch.setattr(WorkerQueue, "add", add_task)
    monkeypatch.setattr(answer_model, "report_partial_result", report_and_wait)
    driver = open_page(f"solve?{study_url.partition('?')[2]}", **PHONE)
    assert driver.get_text("#headline") == "Still searching…" and driver.get_text("#prospect").startswith(
        "Chance"
    )
    first_count, move_button = get_unknown_count(), driver.page.query_selector("#lines button")

    Thread(target=run_in_process, args=[tasks[0]], daemon=True).start()
    wait_until(lambda: get_unknown_count() == first_count - 1)
    assert driver.get_text("#search-longer") == "Searching…"
    assert move_button.evaluate("button => button.isConnected")
    may_continue.set()
    driver.page.wait_for_selector("text=Search longer")
    assert driver.list_clipped_elements("#verdict, #advice, #search-longer") == []

    refined_count = get_unknown_count()
    driver.tap("#search-longer")
    assert tasks[1].arguments[-1] == 4
    run_in_process(tasks[1])
    driver.page.wait_for_selector("#verdict:not(.refining)")
    assert get_unknown_count() < refined_count and driver.page.is_visible("#search-longer")
