"""Separation of rows by player version, including rows of earlier releases."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import solver
from solver.batch import settings
from solver.games import get_game_class
from solver.games.pyramid import expert
from solver.storage.legacy import AggregationKey
from solver.storage.run_key import RunKey
from tests.cli_helpers import ROOT, read_sorted_rows, run_cli, run_cli_json
from tests.storage.helpers import PYRAMID_JOB

RELEASED = ROOT / "tests" / "released"
GREEDY = "--game pyramid --passes 3 --player greedy --jobs 1"

pytestmark = pytest.mark.usefixtures("working_directory")


@pytest.mark.parametrize(
    ("game", "suits", "player", "options", "stored", "expected_status"),
    [
        ("spider", 4, "greedy", "standard", "0.1.0", "current"),
        ("spider", 1, "tips", "effort=3", "0.1.0", "current"),
        ("spider", 4, "random", "standard", "0.2.0", "wrong"),
        ("spider", 4, "random", "standard", "0.3.0", "current"),
        ("spider", 4, "expert", "standard", "0.2.0+0123abcd", "older"),
        ("spider", 4, "expert", "undos=1", "0.2.0+0123abcd", "wrong"),
        ("spider", 4, "expert", "effort=1 player-seed=1", "0.1.0+0123abcd", "wrong"),
        ("spider", 4, "expert", "standard", "0.3.0+0123abcd", "older"),
        ("spider", 4, "expert", "undos=1", "0.3.0+62c40eb4", "older"),
        ("spiderette", 4, "expert", "standard", "0.3.0+62c40eb4", "older"),
        ("spider", 2, "expert", "standard", "0.3.0+071a3cdd", "older"),
        ("pyramid", None, "greedy", "standard", "0.1.0", "wrong"),
        ("pyramid", None, "greedy", "standard", "0.2.0", "current"),
        ("pyramid", None, "random", "standard", "0.1.0", "wrong"),
        ("pyramid", None, "random", "standard", "0.3.0", "current"),
        ("pyramid", None, "expert", "standard", "0.2.0", "wrong"),
        ("pyramid", None, "expert", "standard", "0.3.0", "current"),
        ("pyramid", None, "solver", "standard", "0.1.0", "current"),
    ],
)
def test_aggregation_key_classifies_rows_of_earlier_releases(
    game, suits, player, options, stored, expected_status
):
    run_key = RunKey(game, suits, "standard", "standard", player, options)
    current_version = settings.create_settings(
        get_game_class(game)({"suits": suits} if suits else {}), player=player
    ).version
    group = AggregationKey.from_run_key(run_key, stored)
    assert expected_status == (
        "wrong"
        if group.invalid_reason
        else "current"
        if group == AggregationKey.from_run_key(run_key, current_version)
        else "older"
    )


def test_new_release_resumes_run_of_same_player_version(monkeypatch):
    run_cli(GREEDY, "--seeds 0-4 --out run")
    monkeypatch.setattr(settings, "VERSION", "9.9.9")
    assert run_cli_json(GREEDY, "--seeds 0-9 --out run")["new"] == 5
    assert list(solver.report("run")["deals"]) == [10]


def test_new_player_version_starts_separate_run(monkeypatch):
    old = run_cli_json(GREEDY, "--seeds 0-4")["out"]
    monkeypatch.setitem(expert.PLAYER_VERSIONS, "greedy", "v99")
    assert "A run holds one version" in run_cli(GREEDY, "--seeds 0-9 --out", old, status=2).stderr
    new = run_cli_json(GREEDY, "--seeds 0-9")
    assert (new["new"], len(read_sorted_rows(old))) == (10, 5)
    assert run_cli_json(GREEDY, "--seeds 0-9 --out results/runs")["new"] == 0
    assert sorted(solver.report("results/runs")["deals"]) == [5, 10]
    assert "v99" in run_cli("report results/runs").stdout
    assert "v99" in run_cli("compare", old, new["out"]).stdout
    with pytest.raises(solver.InputError, match="two versions"):
        solver.compare(solver.load("results/runs"), old)


def test_grade_uses_only_current_player_versions(monkeypatch):
    job = {"game": "pyramid", "seeds": range(4), "passes": 3, "jobs": 1, "out": "grades"}
    before = solver.grade(**job)
    monkeypatch.setitem(expert.PLAYER_VERSIONS, "greedy", "v99")
    assert solver.grade(**job).equals(before) and len(list(Path("grades/_panel").glob("*greedy*"))) == 2


@pytest.mark.parametrize("run", ["format_1/player", "release_0_2/grades/pyramid_passes-3_greedy.parquet"])
def test_invalid_rows_load_but_have_no_rate(run):
    shutil.copytree(RELEASED / run, "run")
    run_cli(GREEDY, "--seeds 0-9 --out sound")
    for source in ("run", solver.load("run")):
        table = solver.report(source, "sound")
        assert table["deals"][0] == len(read_sorted_rows("run")) and table["rate"][1] > 0
        assert table[["rate", "low", "high"]].iloc[0].isna().all()
        with pytest.raises(solver.InputError, match="no true rate"):
            solver.compare(source, "sound")
    reported = run_cli("report run")
    assert "%" not in reported.stdout.splitlines()[1] and "no true rate" in reported.stderr
    assert run_cli_json("report run")["runs"][0]["rate"] is None
    assert "no true rate" in run_cli("report run --without-luck", status=2).stderr
    assert "no rate to draw" in run_cli("report run --plot rates.png", status=2).stderr


def create_won_board():
    return solver.replay(solver.solve("pyramid", 1, passes=3, jobs=1).iloc[0])


def test_player_gets_no_win_for_finished_saved_game():
    Path("games.txt").write_text(f"{create_won_board()}\n")
    assert "deal 1 of the file is already won" in run_cli(GREEDY, "--deal games.txt", status=2).stderr
    stored = solver.solve(deal=create_won_board(), jobs=1).assign(
        player="greedy", version="0.3.0"
    )  # as 0.3.0 did
    assert pd.isna(solver.report(stored)["rate"][0])


def test_summary_distinguishes_mid_game_positions_from_deals():
    board = create_won_board()
    board.pop()
    Path("games.txt").write_text(f"{board}\n\n{board}\n")
    for command in ("--game pyramid --deal games.txt --jobs 1 --out run", "report run"):
        output = run_cli(command).stdout
        assert "share of deals" not in output and "no rate of whole deals" in output


def test_report_pools_solver_rows_of_all_releases(monkeypatch):
    for release, seeds in [("0.10.0", "0-4"), ("0.9.0", "0-9")]:
        monkeypatch.setattr(settings, "VERSION", release)
        assert run_cli_json(PYRAMID_JOB, f"--seeds {seeds} --out run")["new"] == 5
    assert list(read_sorted_rows("run")["version"]) == ["0.10.0"] * 5 + ["0.9.0"] * 5
    assert solver.report("run")[["deals", "version"]].values.tolist() == [[10, "0.9.0 0.10.0"]]


def test_aggregation_key_pools_last_expert_of_0_3_with_that_of_0_4():
    run_key = RunKey("spider", 4, "standard", "standard", "expert", "standard")
    keys = {
        AggregationKey.from_run_key(run_key, stored) for stored in ("0.3.0+62c40eb4", "0.4.0+v4.c460b9ad")
    }
    assert len(keys) == 1
