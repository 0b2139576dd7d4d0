from solver.core.clock import CLOCK
from solver.rendering.progress import ProgressBar


def test_progress_bar_reports_speed_and_remaining_time_of_current_task(monkeypatch):
    now = [0]
    monkeypatch.setattr(CLOCK, "now", lambda: now[0])
    bar = ProgressBar()
    for now[0], completed in [(40, 500), (50, 10), (55, 55), (60, 100)]:  # the first is an earlier task
        output = bar.update("100 of 1,000 deals", completed, 1000)
    assert output == "100 of 1,000 deals, 9.00 a second, 0:01:40 left"
