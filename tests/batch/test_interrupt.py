"""The finished rows that the Python API attaches to Ctrl-C and errors."""

import signal
from contextlib import nullcontext

import pytest
from pandas.testing import assert_frame_equal

import solver
from solver.batch.interrupt import defer_interrupts
from solver.storage.rows import ResultRow

pytestmark = pytest.mark.usefixtures("working_directory")


def interrupt_when(monkeypatch, condition):
    """Send SIGINT whenever `condition(text, done_count)` holds for a progress report."""

    def report_progress(text, done_count, total):
        if condition(text, done_count):
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr("solver.api.display_api_progress", lambda _: nullcontext(report_progress))


@pytest.mark.parametrize("out", [None, "run"])
def test_solve_attaches_finished_rows_to_the_interrupt(monkeypatch, out):
    expected = solver.solve("pyramid", range(5), jobs=1).drop(columns="seconds")
    interrupt_when(monkeypatch, lambda _, done_count: done_count >= 5)
    with pytest.raises(KeyboardInterrupt) as interrupt:
        solver.solve("pyramid", range(10**7), jobs=1, out=out)
    rows = interrupt.value.rows
    assert_frame_equal(rows.head(5).drop(columns="seconds"), expected)
    if out:
        assert_frame_equal(rows, solver.load(out))


@pytest.mark.parametrize("out", [None, "sweep"])
def test_sweep_attaches_the_rows_of_every_started_run(monkeypatch, out):
    interrupt_when(monkeypatch, lambda text, done_count: text.startswith("run 2/3") and done_count)
    with pytest.raises(KeyboardInterrupt) as interrupt:
        solver.solve("pyramid", range(20), passes=[1, 2, 3], jobs=1, out=out)
    report = solver.report(interrupt.value.rows)
    assert list(report["passes"]) == [1, 2] and report["deals"][0] == 20


def test_grade_attaches_the_rows_of_the_solver_and_the_players(monkeypatch):
    interrupt_when(monkeypatch, lambda text, done_count: text.startswith("run 2/") and done_count)
    with pytest.raises(KeyboardInterrupt) as interrupt:
        solver.grade("pyramid", range(10), passes=3, jobs=1)
    rows = interrupt.value.rows
    assert (rows["player"] == "solver").sum() == 10 and rows["player"].nunique() == 2


@pytest.mark.parametrize("out", [None, "run"])
@pytest.mark.parametrize("failing_seed", [0, 3])
def test_solve_attaches_finished_rows_to_a_player_error(working_directory, out, failing_seed):
    (working_directory / "own.py").write_text(f"""
import solver
class Mine(solver.Player):
    def choose(self, view, moves):
        assert view.pyramid != {solver.deal("pyramid", failing_seed).position.pyramid}
""")
    with pytest.raises(solver.SolverError, match=f"seed {failing_seed}") as error:
        solver.solve("pyramid", range(failing_seed + 1), player="own.py:Mine", jobs=1, out=out)
    assert list(error.value.rows["seed"]) == list(range(failing_seed))
    assert tuple(error.value.rows.columns) == ResultRow._fields


def test_defer_interrupts_raises_when_the_block_ends():
    steps = []
    with pytest.raises(KeyboardInterrupt), defer_interrupts():
        signal.raise_signal(signal.SIGINT)
        steps.append("finished")
    assert steps == ["finished"]
