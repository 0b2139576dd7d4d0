"""Tests of `--precision` and `--shard`."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import solver
from experiments.checks.precision_coverage import compute_coverage
from solver.analysis.rates import deals_needed
from solver.batch import precision
from solver.core import sample_size
from solver.storage.seeds import Seeds
from tests.cli_helpers import read_sorted_rows, run_cli, run_cli_json

pytestmark = pytest.mark.usefixtures("working_directory")

JOB = "--game pyramid --passes 3 --jobs 1"
ARGUMENTS = {"game": "pyramid", "passes": 3, "jobs": 1}


def test_precision_keeps_coverage_at_every_rate(monkeypatch):
    rates = np.geomspace(0.01, 0.5, 100)
    for margin in (0.2, 0.1, 0.07):
        assert compute_coverage(margin, rates)[0].min() >= 0.95
    monkeypatch.setattr(sample_size, "compute_min_total", lambda _margin: 10)
    assert 0.9 < compute_coverage(0.1, rates)[0].min() < 0.95


def test_precision_runs_first_seeds_and_predicts_cost():
    result = run_cli(JOB, "--precision 3% --seeds 1000-999999 --out run")
    (row,) = run_cli_json("report run")["runs"]
    assert row["high"] - row["low"] <= 0.06 and row["deals"] < 1.1 * deals_needed(0.03, row["rate"])
    assert list(read_sorted_rows("run")["seed"]) == list(range(1000, 1000 + row["deals"]))
    assert f"{row['deals']:,} deals: " in result.stdout
    plan = re.search(r"Pilot: .* about ([\d,]+) deals.* of CPU, ([\d.]+) MB on disk", result.stderr)
    assert int(plan[1].replace(",", "")) == pytest.approx(row["deals"], rel=0.2)
    stored_bytes = sum(path.stat().st_size for path in Path("run").glob("*.parquet"))
    assert float(plan[2]) == pytest.approx(stored_bytes / 2**20, abs=0.06)


def test_precision_selects_same_deals_after_interrupt_and_for_any_jobs(monkeypatch):
    expected = solver.solve(**ARGUMENTS | {"jobs": 2}, precision=0.05).drop(columns="seconds")

    def raise_interrupt(_message):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt) as interrupt:
        patch.setattr(precision, "log_warning", raise_interrupt)
        solver.solve(**ARGUMENTS, precision="5%", out="run")
    assert list(interrupt.value.rows["seed"]) == list(range(100))
    solver.solve(**ARGUMENTS, seeds="150-159,500-599", out="run")  # rows that the rule must not look ahead at
    summary = run_cli_json(JOB, "--precision 5% --out run")
    assert (summary["new"], summary["precision_reached"]) == (len(expected) - 110, True)
    resumed = solver.solve(**ARGUMENTS, precision="5%", out="run")
    pd.testing.assert_frame_equal(resumed.drop(columns="seconds"), expected)


@pytest.mark.parametrize(
    ("arguments", "deal_count", "message"),
    [
        ("--budget 5 --seeds 0-999999", 100, "±1% is out of reach, because"),
        ("--seeds 0-149", 150, "deals, but the job has 150."),
    ],
)
def test_precision_stops_if_unreachable(arguments, deal_count, message):
    result = run_cli(JOB, "--precision 1% --json", arguments)
    assert message in result.stderr
    assert f'"deals": {deal_count},' in result.stdout and '"precision_reached": false' in result.stdout


def test_precision_continues_with_few_unknown_deals():
    sample = sample_size.Sample(win_count=500, deal_count=1000, unknown_count=5)
    assert sample.estimate_total(0.01) == pytest.approx(deals_needed(0.0075), rel=0.01)
    assert precision._find_obstacle(sample, 0.01, 10**6) is None
    assert "out of reach" in precision._find_obstacle(sample, 0.01, 10_000)


def test_precision_sizes_each_run_of_sweep():
    runs = run_cli_json(JOB, "--player solver,random --precision 7%")["runs"]
    assert all(run["high"] - run["low"] <= 0.14 for run in runs) and runs[0]["deals"] > runs[1]["deals"]


def test_shards_partition_seeds_in_one_directory():
    seeds = "0-9,100-112"
    for number in range(1, 5):
        run_cli(JOB, f"--seeds {seeds} --shard {number}/4 --out shards")
    blocks = [list(read_sorted_rows(run)["seed"]) for run in sorted(Path("shards").iterdir())]
    assert sum(blocks, []) == list(Seeds.parse(seeds)) and list(map(len, blocks)) == [5, 6, 6, 6]
    assert list(solver.solve(**ARGUMENTS, seeds=seeds, shard=(2, 4))["seed"]) == blocks[1]
    assert run_cli_json(JOB, f"--seeds {seeds} --shard 2/4 --out shards")["new"] == 0
    assert solver.report("shards")[["deals", "missing"]].values.tolist() == [[23, 0]]


def test_shards_of_sweep_open_from_nested_directories():
    for number in (1, 2):
        run_cli(JOB, f"--player solver,greedy --seeds 0-1 --shard {number}/2 --out shards/{number}")
    assert list(solver.report("shards")["deals"]) == [2, 2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *((f"--shard {text}", "K from 1 to N") for text in ("0/4", "5/4", "3", "a/b", "1/0")),
        ("--shard 1/11", "more shards than the job's 10 deals"),
        *((f"--precision {text}", "such as 0.5%") for text in ("0", "0.5", "5", "nan", "-1%", "x")),
        ("--shard 1/2 --precision 1%", "mutually exclusive"),
    ],
)
def test_planning_options_reject_invalid_values(working_directory, arguments, message):
    assert message in run_cli(JOB, "--seeds 0-9", arguments, status=2).stderr
    assert list(working_directory.iterdir()) == []
