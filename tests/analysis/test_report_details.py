"""Tests of the missing seeds and the quantiles in a report."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import solver
import solver.envs
from solver.analysis.missing_seeds import MissingSeedFinder
from solver.analysis.plots import plot_quantiles
from solver.analysis.quantiles import LEVELS, Histogram
from solver.storage.seed_request import MAX_SPAN_COUNT, SeedRequest
from solver.storage.seeds import Seeds
from tests.cli_helpers import run_cli, run_cli_json

pytestmark = pytest.mark.usefixtures("working_directory")


def solve_pyramid(seeds, **options):
    return solver.solve("pyramid", seeds, passes=3, jobs=1, **options)


def get_missing_seeds(*runs):
    result = solver.report(*runs).iloc[0]
    seeds = Seeds.parse(result["missing_seeds"]) if result["missing"] else Seeds()
    assert result["missing"] == seeds.count
    return str(seeds)


@pytest.mark.parametrize(("index", "expected"), [(0, "0-3"), (1, "4-7"), (2, "8-11")])
def test_report_names_seeds_of_deleted_shard(index, expected):
    for number in (1, 2, 3):
        solve_pyramid("0-11", shard=(number, 3), out="shards")
    assert "no rows for" not in run_cli("report shards").stderr
    shutil.rmtree(sorted(Path("shards").iterdir())[index])
    assert f"no rows for 4 seeds ({expected})" in run_cli("report shards").stderr
    assert get_missing_seeds("shards") == expected


def test_report_names_gap_between_manual_blocks():
    frames = [solve_pyramid(seeds, out=seeds) for seeds in ("0-9", "20-29", "5000-5009")]
    assert get_missing_seeds("0-9", "20-29") == get_missing_seeds(*frames[:2]) == "10-19"
    assert get_missing_seeds("0-9", "5000-5009") == ""


def test_report_ignores_deliberate_gaps():
    rows = solve_pyramid("0-9,20-29", out="run")
    solve_pyramid("40-49", out="run")
    assert get_missing_seeds("run") == get_missing_seeds(rows[rows["outcome"] == "won"]) == ""


def test_report_names_unfinished_games_of_interrupted_evaluation():
    def choose_until_interrupt(_observations, masks):
        if len(masks) < 20:
            raise KeyboardInterrupt
        return (masks * random.random(masks.shape)).argmax(axis=1)

    random = np.random.default_rng(0)
    with pytest.raises(KeyboardInterrupt) as interrupt:
        solver.envs.evaluate(choose_until_interrupt, "pyramid", range(40), version=1, out="run")
    finished = set(interrupt.value.rows["seed"])
    assert get_missing_seeds("run") == str(Seeds.from_iterable(set(range(max(finished))) - finished)) != ""


def test_finder_counts_all_gaps_but_keeps_bounded_list():
    finder = MissingSeedFinder()
    finder.add_request(SeedRequest.from_seeds(Seeds([range(10**6)])))
    for batch in np.split(np.arange(0, 10_000, 2), 10):
        finder.add_seeds(batch)
    missing = finder.find_missing()
    assert missing.seed_count == 4999 and list(missing.first_seeds) == list(
        range(1, 2 * MAX_SPAN_COUNT - 1, 2)
    )
    assert "4,999 seeds (1,3,5,7,9 and 4,994 more)" in missing.describe()


@given(st.lists(st.lists(st.integers(0, 20) | st.integers(0, 10**9), min_size=1), min_size=1, max_size=4))
def test_histogram_matches_numpy_quantiles(batches):
    histogram = Histogram()
    for batch in batches:
        histogram.add_values(np.array(batch))
    for level in LEVELS.values():
        assert histogram.compute_quantile(level) == pytest.approx(
            np.quantile(sum(batches, []), level), abs=0.01
        )


def test_report_gives_quantiles_in_every_format(working_directory):
    rows = solve_pyramid("0-59", player=["solver", "greedy"], out="sweep")
    solve_pyramid("0-9", out="repeated")
    records = run_cli_json("report sweep repeated")["runs"]
    csv_records = list(csv.DictReader(run_cli("report sweep --format csv").stdout.splitlines()))
    for record, csv_record in zip(records, csv_records, strict=True):
        player_rows = rows[rows["player"] == record["player"]]
        lengths = player_rows["length"][player_rows["outcome"] == "won"]
        for name, level in LEVELS.items():
            assert record[f"length_{name}"] == pytest.approx(lengths.quantile(level))
            assert record[f"nodes_{name}"] == pytest.approx(player_rows["nodes"].quantile(level))
            assert float(csv_record[f"nodes_{name}"]) == record[f"nodes_{name}"]
    for output_format in ("table", "markdown", "latex"):
        lines = run_cli("report sweep --quantiles --format", output_format).stdout.splitlines()
        (line,) = (line for line in lines if "solver" in line and "positions searched" in line)
        assert f"{records[1]['nodes_p99']:,.0f}" in line
    run_cli("report sweep --quantiles --plot quantiles.svg")
    assert "Positions searched" in (working_directory / "quantiles.svg").read_text(encoding="utf-8")


def test_quantiles_of_run_without_wins_are_empty():
    solve_pyramid("0-4", faces="ten", out="run")
    assert run_cli_json("report run")["runs"][0]["length_p50"] is None
    assert run_cli("report run --quantiles").stdout.splitlines()[1].rstrip().endswith("moves in a win")
    length_axes, node_axes = plot_quantiles(report := solver.report("run")).axes
    assert pd.isna(length_axes.lines[0].get_xdata()).all()
    assert list(node_axes.lines[0].get_xdata()) == [report["nodes_min"][0], report["nodes_max"][0]]


@pytest.mark.parametrize("outcome", ["unwinnable", "unknown"])
def test_report_lists_seeds_by_outcome(outcome):
    rows = solve_pyramid("0-59", budget=40, out="run")
    expected = rows[rows["outcome"] == outcome]
    assert list(Seeds.parse(run_cli("report run --list", outcome).stdout)) == list(expected["seed"])
    listed = pd.DataFrame(run_cli_json("report run --list", outcome)["seeds"])
    assert listed[["seed", "reason"]].fillna("").values.tolist() == (
        expected[["seed", "reason"]].fillna("").values.tolist()
    )
