import click
import pandas as pd
import pytest

from experiments.benchmarks.spider_played import summarize_trials

COLUMNS = ["program", "position", "outcome", "length", "seconds"]


def test_summarize_trials_counts_late_verdicts_as_undecided():
    outcomes = [("won", 0.01), ("unwinnable", 0.1), ("won", 0.5), ("won", 1.01), ("unknown", 1.0)]
    rows = [("checkout", index, outcome, 100, seconds) for index, (outcome, seconds) in enumerate(outcomes)]
    (summary,) = summarize_trials(pd.DataFrame(rows, columns=COLUMNS)).to_dict("records")
    names = ("won", "unwinnable", "unknown_at_20_ms", "unknown_at_200_ms", "unknown")
    assert [summary[name] for name in names] == [2, 1, 4, 3, 2]


def test_summarize_trials_rejects_conflicting_verdicts():
    rows = [("checkout", 7, "won", 100, 0.1), ("other", 7, "unwinnable", 0, 0.1)]
    with pytest.raises(click.ClickException, match=r"positions \[7\] are both"):
        summarize_trials(pd.DataFrame(rows, columns=COLUMNS))
