import csv
import json
from pathlib import Path

import pandas as pd
import pytest

import solver
from solver.batch.grading import iter_panel_settings
from solver.core.grades import GRADES, get_grade
from solver.games import get_game_class
from tests.cli_helpers import run_cli

pytestmark = pytest.mark.usefixtures("working_directory")

JOB = "grade --game pyramid --passes 3 --jobs 1"


def run_grade_command(*parts, **options):
    return json.loads(run_cli(JOB, *parts, "--format json", **options).stdout)


@pytest.mark.parametrize(
    ("game", "rules"), [("spider", {}), ("spiderette", {"suits": 1}), ("pyramid", {"passes": 3})]
)
def test_grade_returns_cards_and_solution_of_winnable_deals(game, rules):
    deals = solver.grade(game, range(4), jobs=1, **rules)
    solved = solver.solve(game, range(4), jobs=1, **rules)
    assert list(deals["seed"]) == list(solved["seed"][solved["outcome"] == "won"]) != []
    for item in deals.itertuples():
        board = solver.Board(game, json.dumps(item.deal), **rules)
        assert board.text() == solver.deal(game, item.seed, **rules).text()
        for move in item.solution:
            board.push(move)
        assert board.won


def test_grade_predicts_win_rate_of_independent_player():
    deals = solver.grade("spiderette", range(60), suits=1, jobs=1)
    is_won = solver.solve("spiderette", deals["seed"], suits=1, player="tips", jobs=1)["outcome"] == "won"
    rates = is_won.groupby(deals["grade"]).mean()
    assert rates["easy"] > rates["medium"] > rates["hard"] and rates["easy"] - rates["hard"] > 0.3


def test_difficulty_scale_spans_easy_to_hard():
    trivial_deal = "pyramid: KS" + " --" * 27 + "\nstock:"
    assert solver.grade("pyramid", deal=solver.Board("pyramid", trivial_deal))[
        ["difficulty", "grade"]
    ].values.tolist() == [[0, "easy"]]
    scale = get_game_class("spider")().expert.difficulty_scale
    shortfalls = [scale.compute_penalty({"outcome": "lost", "hidden": hidden}) for hidden in (0, 22, 44, 94)]
    assert shortfalls == pytest.approx([0.1, 0.55, 1, 1]) and scale.compute_penalty({"outcome": "won"}) == 0
    assert (
        get_grade(scale.compute_difficulty(sum(scale.games_per_player.values())), scale.thresholds) == "hard"
    )


def test_panel_runs_are_separate_and_labelled():
    run_cli("--game pyramid --passes 3 --player solver,greedy --seeds 0-19 --jobs 1 --out F")
    before = solver.report("F")
    deals = run_grade_command("--seeds 0-29 --out F")
    assert solver.report("F").iloc[0].equals(before.iloc[0]) and list(before["player"]) == [
        "greedy",
        "solver",
    ]
    assert len(pd.read_parquet("F")) == 20 + 30 and set(solver.load("F/_panel").groupby("seed").size()) == {
        16
    }
    both = run_cli("report F F/_panel").stdout
    assert both.count("winnable deals only") == 17 and "not win rates" in both
    assert list(solver.report("F", "F/_panel").query("player == 'greedy'")["deals"]) == [20, len(deals)]
    assert {deal["deal"]["rules"] for deal in deals} == {"passes=3"}
    run_grade_command("--seeds 0-3")
    assert not Path("results/runs").exists()


def test_grade_is_independent_of_sample_format_and_resume(working_directory):
    small_sample = run_grade_command("--seeds 5-9")
    before = solver.load("results/grades")
    large_sample = run_grade_command("--seeds 0-14")
    assert (
        small_sample
        == [deal for deal in large_sample if 5 <= deal["seed"] <= 9]
        == run_grade_command("--seeds 5-9")
    )
    assert set(before["seconds"]) < set(solver.load("results/grades")["seconds"])
    assert solver.grade("pyramid", range(15), passes=3, jobs=1).to_dict("records") == large_sample
    result = run_cli(JOB, "--seeds 0-14")
    assert "not measured on people" in result.stderr
    for line, deal in zip(csv.DictReader(result.stdout.splitlines()), large_sample, strict=True):
        assert (int(line["seed"]), float(line["difficulty"])) == (deal["seed"], deal["difficulty"])
        assert (json.loads(line["deal"]), line["solution"].split()) == (deal["deal"], deal["solution"])
    regraded = run_grade_command("--deal -", stdin=json.dumps(large_sample, indent=1))
    assert [deal | {"seed": 0} for deal in regraded] == [deal | {"seed": 0} for deal in large_sample]


def test_thresholds_for_other_rules_use_reference_deals():
    options = {"passes": 3, "overlap": True, "jobs": 1, "out": "runs"}
    deals = solver.grade("pyramid", range(80), **options)
    fractions = deals["grade"].value_counts(normalize=True)
    assert 0.08 < fractions["easy"] < 0.35 and 0.12 < fractions["hard"] < 0.4
    assert (deals["difficulty"] <= 0.22).mean() > 0.35  # easy by the limits without --overlap
    assert solver.grade("pyramid", range(5), **options).equals(deals[deals["seed"] < 5])
    assert get_game_class("spiderette")({"dealing": "when-stuck"}).expert.difficulty_scale.thresholds is None


def test_grade_lists_only_proved_wins():
    result = run_cli(JOB, "--seeds 0-9 --budget 1 --json")
    assert json.loads(result.stdout) == [] and "unknown" in result.stderr
    assert (
        run_grade_command("--seeds 0-9 --retry-unknown") == run_grade_command("--seeds 0-9 --out fresh") != []
    )


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [("--out deals.csv", "> deals.csv"), ("--out run", "is one run"), ("--json --format csv", "not both")],
)
def test_grade_rejects_invalid_options(options, expected_message):
    solver.solve("pyramid", 0, out="run")
    assert expected_message in run_cli(JOB, "--seeds 0-3", options, status=2).stderr


def test_thresholds_allow_every_grade():
    for name in ("spider", "spiderette", "pyramid"):
        option, values = ("passes", (1, 2, 3)) if name == "pyramid" else ("suits", (1, 2, 4))
        for value in values:
            scale = (game := get_game_class(name)({option: value})).expert.difficulty_scale
            assert {get_grade(step / 1000, scale.thresholds) for step in range(1001)} == set(GRADES)
            assert len({item.run_key for item in iter_panel_settings(game)}) == sum(
                scale.games_per_player.values()
            )
            assert "tips" not in scale.games_per_player
    assert (
        "no expert, which grading needs" in run_cli("grade --game simple-simon --seeds 0-1", status=2).stderr
    )


def test_grade_count_lists_first_deals_of_each_grade():
    deals = run_grade_command("--count 2 --seeds 0-999999 --out F")
    graded_count = solver.report("F")["deals"].item()
    all_deals = solver.grade("pyramid", range(graded_count), passes=3, jobs=1, out="F")
    expected = all_deals.groupby("grade").head(2)
    assert [(deal["seed"], deal["grade"]) for deal in deals] == list(
        zip(expected["seed"], expected["grade"], strict=True)
    )
    assert len(deals) == 6 and graded_count <= 3 * (deals[-1]["seed"] + 1)


def test_grade_count_warns_if_seeds_are_too_few(caplog):
    assert 0 < len(solver.grade("pyramid", range(3), passes=3, jobs=1, count=2)) <= 3
    assert "--count 2 needs more deals" in caplog.text
    assert "--count must be" in run_cli(JOB, "--seeds 0-9 --count 0", status=2).stderr
