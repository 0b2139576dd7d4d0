"""Resuming a run, and retrying its unknown rows."""

import shutil

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import solver
from tests.cli_helpers import read_sorted_rows, run_cli, run_cli_json
from tests.storage.helpers import PYRAMID_JOB, use_small_parts

pytestmark = pytest.mark.usefixtures("working_directory")


def test_resume_runs_missing_seeds_and_summarizes_requested_seeds(monkeypatch):
    use_small_parts(monkeypatch)
    run_cli(PYRAMID_JOB, "--seeds 0-59 --out run")
    before = pd.read_parquet("run").sort_values("seed", ignore_index=True)
    widened = run_cli_json(PYRAMID_JOB, "--seeds 40-99 --out run")
    after = pd.read_parquet("run").sort_values("seed", ignore_index=True)
    assert (widened["deals"], widened["new"]) == (60, 40)
    assert widened["won"] == (after["outcome"][40:] == "won").sum()
    assert list(after["seed"]) == list(range(100))
    assert_frame_equal(after[:60], before)


def test_resume_accepts_maximum_seed():
    job = f"{PYRAMID_JOB} --out run --seeds 0,{2**63 - 2}-{2**63 - 1}"
    assert [run_cli_json(job)["new"], run_cli_json(job)["new"]] == [3, 0]


def test_retry_unknown_replaces_only_unknown_rows(monkeypatch):
    use_small_parts(monkeypatch)
    job = f"{PYRAMID_JOB} --seeds 0-199 --out run"
    unknown = run_cli_json(job, "--budget 40")["unknown"]
    before = pd.read_parquet("run").query("outcome != 'unknown'").set_index("seed")
    assert 0 < unknown < 200
    assert run_cli_json(job)["unknown"] == unknown
    assert "need a larger" in run_cli(job, "--budget 40 --retry-unknown").stderr
    retried = run_cli_json(job, "--retry-unknown")
    assert (retried["new"], retried["unknown"], retried["deals"]) == (unknown, 0, 200)
    assert_frame_equal(pd.read_parquet("run").set_index("seed").loc[before.index], before, check_dtype=False)
    run_cli(PYRAMID_JOB, "--seeds 0-199 --out direct")
    columns = ["seed", "outcome", "moves"]
    assert_frame_equal(read_sorted_rows("run")[columns], read_sorted_rows("direct")[columns])


def test_retry_unknown_retries_rows_of_other_weights(monkeypatch):
    job = "--suits 1 --seeds 0-5 --budget 1000 --jobs 1 --out run"
    before = run_cli_json(job)
    assert 0 < before["unknown"] < 6 and run_cli_json(job, "--retry-unknown")["new"] == 0
    monkeypatch.setattr("solver.games.spider.solver._compute_weights_hash", lambda: "retuned")
    after = run_cli_json(job, "--retry-unknown")
    assert (after["new"], after["deals"]) == (before["unknown"], 6)
    assert list(solver.report("run")["deals"]) == list(solver.report(solver.load("run"))["deals"]) == [6]


def test_merged_parts_count_each_deal_once():
    run_cli(PYRAMID_JOB, "--seeds 0-199 --budget 40 --out run")
    run_cli(PYRAMID_JOB, "--seeds 150-299 --out other")
    shutil.copy("other/deals-00000.parquet", "run/deals-00001.parquet")
    joined, (reported,) = (
        run_cli_json(PYRAMID_JOB, "--seeds 0-299 --out run"),
        run_cli_json("report run")["runs"],
    )
    figures = ("deals", "won", "unwinnable", "unknown", "low", "high")
    assert [joined[name] for name in figures] == [reported[name] for name in figures]
    unknown = read_sorted_rows("run").query("outcome == 'unknown'")["seed"]
    assert (joined["deals"], joined["unknown"]) == (300, (unknown < 150).sum()) and unknown.max() >= 150
    assert "are not counted: 50." in run_cli(PYRAMID_JOB, "--seeds 0-299 --out run").stderr
    assert run_cli_json(PYRAMID_JOB, f"--seed {unknown.max()} --out run")["outcome"] != "unknown"
    retried = solver.solve("pyramid", range(300), passes=2, out="run", retry_unknown=True, jobs=1)
    assert list(retried["seed"]) == list(range(300)) and "unknown" not in set(retried["outcome"])
