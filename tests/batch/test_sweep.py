import io
import math
from functools import partial

import numpy as np
import pandas as pd
import pytest

import solver
from tests.cli_helpers import read_sorted_rows, run_cli, run_cli_json

pytestmark = pytest.mark.usefixtures("working_directory")

JOB = "--game pyramid --jobs 1"
PLAYER_SOURCE = "import solver\nclass P(solver.Player):\n    def choose(self, view, moves): return moves[0]\n"


class IndexPlayer(solver.Player):
    def __init__(self, game, random, picks=(0,)):
        super().__init__(game, random)
        self.picks = picks

    def choose(self, view, moves):
        return moves[self.picks[0]]


def solve_pyramid(**options):
    return solver.solve("pyramid", range(5), jobs=1, **options)


def test_sweep_matches_individual_runs(working_directory):
    runs = run_cli_json(JOB, "--passes 1,3 --player solver,greedy --budget 99999 --seeds 0-29 --out F")[
        "runs"
    ]
    combinations = [(1, "solver"), (1, "greedy"), (3, "solver"), (3, "greedy")]
    assert [(run["passes"], run["player"]) for run in runs] == combinations
    for run in runs:
        arguments = f"--passes {run['passes']} --player {run['player']}" + " --budget 99999" * (
            run is runs[0] or run is runs[2]
        )
        out = run_cli_json(JOB, arguments, "--seeds 0-29")["out"]
        assert read_sorted_rows(run["out"]).equals(read_sorted_rows(out))
    assert len(pd.read_parquet("F")) == len(solver.load("F")) == run_cli_json("check F")["rows"] == 120


def test_sweep_resumes_and_adds_runs():
    run_cli(JOB, "--passes 1,3 --seeds 0-9 --out F")
    runs = run_cli_json(JOB, "--passes 3,2,3 --seeds 0-14 --out F")["runs"]
    assert [(run["passes"], run["new"], run["deals"]) for run in runs] == [(3, 5, 15), (2, 15, 15)]
    assert run_cli_json(JOB, "--passes 1 --seeds 0-11 --out F")["new"] == 2
    run_cli(JOB, "--passes unlimited --seeds 0-1 --out F")
    run_cli(JOB, "--passes 10 --seeds 0-1 --out F")
    assert [run["passes"] for run in run_cli_json("report F")["runs"]] == [1, 2, 3, 10, "unlimited"]


def test_sweep_skips_invalid_combinations():
    result = run_cli(JOB, "--player solver,random --player-seed 0,1 --seeds 0-4 --out F")
    assert "Left out 2 combinations of solver" in result.stderr
    assert result.stdout.count("random") == 2 and "player_seed" in result.stdout
    assert solver.report("F")[["player", "player_seed"]].values.tolist() == [["random", 0], ["random", 1]]


def test_repeated_and_multi_valued_options_do_not_sweep():
    assert run_cli_json(JOB, "--passes 1 --passes 3 --seeds 0-1")["rules"] == "passes=3"
    tips = "--player tips --effort 1 --seed 0"
    assert run_cli_json(tips, "--without tidy,kings")["options"] == "effort=1 without=kings,tidy"
    run = partial(solver.solve, "spider", 0, player="tips", effort=1)
    assert len(run(without=["tidy", "kings"])) == 1
    assert list(solver.report(run(without=[[], ["tidy", "kings"]]))["without"]) == ["none", "kings,tidy"]


def test_player_path_may_contain_comma(working_directory):
    (working_directory / "greedy,b.py").write_text(PLAYER_SOURCE)
    assert run_cli_json(JOB, "--seeds 0-1 --player greedy,b.py:P")["player"] == "greedy,b.py:P"
    runs = run_cli_json(JOB, "--seeds 0-1 --player random,greedy,b.py:P,greedy")["runs"]
    assert [run["player"] for run in runs] == ["random", "greedy,b.py:P", "greedy"]


@pytest.mark.parametrize("passes", [[1, 2], (1, 2), {2, 1}, range(1, 3), np.arange(1, 3), "1, 2", iter("12")])
def test_sweep_accepts_any_iterable(passes, working_directory):
    frame = solve_pyramid(passes=passes, overlap=[False, True])
    assert list(frame["rules"][::5]) == ["standard", "overlap", "passes=2", "overlap passes=2"]
    assert list(frame.index) == list(range(20)) and not any(working_directory.iterdir())


def test_sweep_accepts_classes_and_partials():
    frame = solve_pyramid(player=["greedy", IndexPlayer, partial(IndexPlayer, picks=[-1, 0])], out="F")
    assert len(solver.report(frame)) == len(solver.report("F")) == 3
    assert list(frame["moves"][10:]) == list(
        solve_pyramid(player=partial(IndexPlayer, picks=[-1, 0]))["moves"]
    )


def test_sweep_reuses_deal_stream_for_every_combination():
    text = run_cli("deal --game pyramid --seeds 0-4").stdout
    typed = solver.solve(
        "pyramid", deal=io.StringIO(text), passes=[1, 3], player=["solver", "greedy"], jobs=1
    )
    assert list(typed["moves"].fillna("")) == list(
        solve_pyramid(passes=[1, 3], player="solver,greedy")["moves"].fillna("")
    )


def test_report_has_column_per_rule_and_option(working_directory):
    first = solve_pyramid(passes=[1, "unlimited"], player=["solver", "random"])
    played = solve_pyramid(player="greedy")
    others = [played.assign(player="expert", options=options) for options in ("standard", "effort=7")]
    table = solver.report(first, *others)
    assert list(table["passes"]) == [1, 1, math.inf, math.inf, 1, 1]
    assert list(table["effort"].fillna(0)) == [0, 0, 0, 0, 3, 7]
    assert set(table["clear"]) == {"pyramid"} and not table["waste_only"].any()
    assert list(table["search"].isna()) == list(table["player"] != "solver")
    pd.concat([table, solver.report(played)]).to_parquet("table.parquet")
    assert "passes" not in first


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"passes": []}, "empty list"),
        ({"passes": [1, 0]}, "--passes must be"),
        ({"passes": range(1, 10**12)}, "at most 1,000"),
        ({"passes": "1,000"}, "write '1000'"),
        ({"player": ["greedy", "genius"]}, "not 'genius'"),
        ({"player": ["greedy", 3]}, "subclass"),
        ({"player": ["solver", "expert"], "effort": [1, 101]}, "from 1 to 100"),
        ({"player": ["solver", "greedy"], "effort": 2}, "--effort is not an option"),
        ({"player": ["random", "greedy"], "budget": 5}, "limits the solver"),
    ],
)
def test_sweep_rejects_invalid_value_before_running(working_directory, options, expected_message):
    with pytest.raises(solver.InputError, match=expected_message):
        solve_pyramid(out="F", **options)
    assert not any(working_directory.iterdir())


def test_sweep_rejects_run_or_file_as_output(working_directory):
    solve_pyramid(out="run")
    (working_directory / "file").write_text("precious")
    for out, expected_message in (("run", "is one run"), ("file", "is a file")):
        assert expected_message in run_cli(JOB, "--passes 1,2 --seeds 0-1 --out", out, status=2).stderr
