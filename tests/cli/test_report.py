"""Tests of `solve report` and `solve compare`, which share their input runs and output formats."""

import csv
import json

import pandas as pd
import pytest

import solver
from tests.cli_helpers import read_sorted_rows, run_cli, run_cli_json


@pytest.fixture(autouse=True)
def runs(working_directory):
    job = "--game pyramid --jobs 1"
    run_cli(job, "--passes 3 --seeds 0-59 --out early")
    run_cli(job, "--passes 3 --seeds 30-99 --out late")
    run_cli(job, "--passes 1 --seeds 0-49 --out once")


def get_won_seeds(run):
    return set(read_sorted_rows(run).query("outcome == 'won'")["seed"])


def test_report_deduplicates_deals_and_separates_rules():
    report_rows = run_cli_json("report early late once early")["runs"]
    assert [(row["rules"], row["deals"], row["won"]) for row in report_rows] == [
        ("passes=3", 100, len(get_won_seeds("early") | get_won_seeds("late"))),
        ("standard", 50, len(get_won_seeds("once"))),
    ]


def test_report_prefers_decided_row_to_unknown():
    assert run_cli_json("--game pyramid --passes 3 --seeds 0-59 --budget 5 --out hasty")["unknown"]
    for run_names in ("hasty early", "early hasty"):
        (row,) = run_cli_json("report", run_names)["runs"]
        assert (row["deals"], row["won"], row["unknown"]) == (60, len(get_won_seeds("early")), 0)


def test_report_formats_agree():
    (row,) = run_cli_json("report early")["runs"]
    (record,) = csv.DictReader(run_cli("report early --format csv").stdout.splitlines())
    assert (int(record["won"]), float(record["low"]), record["suits"]) == (row["won"], row["low"], "")
    for output_format in ("table", "markdown", "latex"):
        output = run_cli("report early --format", output_format).stdout.replace("\\%", "%")
        assert f"{row['low']:.2%} to {row['high']:.2%}" in output
        assert "pyramid, passes=3" in output and "solver (every card known)" in output


@pytest.mark.parametrize("sides", ["late once", "early late once"])
def test_compare_formats_agree(sides):
    result = run_cli_json("compare", sides)
    row = result["comparisons"][0] if "comparisons" in result else result
    record = next(csv.DictReader(run_cli("compare --format csv", sides).stdout.splitlines()))
    assert (record["first_rules"], record["second_rules"]) == ("passes=3", "standard")
    assert [float(record[name]) for name in ("low", "high", "p")] == [row["low"], row["high"], row["p"]]
    for output_format, start in (("markdown", "| first"), ("latex", r"\begin{tabular}")):
        output = run_cli("compare --format", output_format, sides).stdout
        assert output.startswith(start) and f"{100 * row['low']:+.2f} to {100 * row['high']:+.2f}" in output
        assert "pyramid, passes=3" in output and "pyramid, standard rules" in output


@pytest.mark.parametrize(
    ("command", "caption"),
    [("report early", "not a player's chance"), ("compare early late once", "hold simultaneously")],
)
def test_captions_go_to_stderr_in_machine_formats(command, caption):
    assert caption in run_cli(command).stdout
    for output_format, suffix in (("latex", "\\end{tabular}\n"), ("markdown", "|\n")):
        result = run_cli(command, "--format", output_format)
        assert result.stdout.endswith(suffix) and caption in result.stderr


def test_formats_escape_player_name(working_directory):
    pd.read_parquet("once").assign(player="=1|<b>$^$\x1b.py:P").to_parquet("odd.parquet")
    for command in ("report odd.parquet", "compare odd.parquet once"):
        assert ",'=1|" in run_cli(command, "--format csv").stdout
        assert r"=1\|\<b\>" in run_cli(command, "--format markdown").stdout
        assert r"\$\^{}\$\textbackslash{}x1b" in run_cli(command, "--format latex").stdout
    assert "\\x1b" in run_cli("report odd.parquet --plot odd.svg").stdout


def test_report_lists_seeds():
    listed = run_cli("report early late --list winnable").stdout
    assert set(solver.solve("pyramid", listed, passes=3)["seed"]) == get_won_seeds("early") | get_won_seeds(
        "late"
    )
    again = run_cli("--game pyramid --passes 3 --jobs 1 --seeds @-", stdin=listed).stdout
    assert "Winnable: 100%" in again and "--seeds @- --player expert" in again
    hardest = run_cli_json("report early --list hardest --top 3")["seeds"]
    assert [row["nodes"] for row in hardest] == list(read_sorted_rows("early")["nodes"].nlargest(3))
    easiest = run_cli_json("report early --list easiest")["seeds"]
    assert [row["nodes"] for row in easiest] == list(
        read_sorted_rows("early").query("outcome == 'won'")["nodes"].nsmallest(10)
    )


def test_report_lists_hardest_seeds_only_for_solver():
    run_cli("--game pyramid --jobs 1 --seeds 0-4 --player greedy --out played")
    assert "only players" in run_cli("report played --list hardest", status=2).stderr
    assert {row["player"] for row in run_cli_json("report played once --list hardest")["seeds"]} == {"solver"}


def test_compare_counts_discordant_deals():
    result = json.loads(run_cli("compare late once --json").stdout)
    only = {seed for seed in get_won_seeds("late") - get_won_seeds("once") if seed < 50}
    assert (result["deals"], result["only_first"], result["only_second"]) == (20, len(only), 0)
    assert 0 < result["low"] < result["difference"] == len(only) / 20 < result["high"]
    assert f"only the first {len(only)}" in run_cli("compare late once").stdout


@pytest.mark.parametrize("other", ["--game pyramid --seeds 500-501", "--game spider --suits 1 --seeds 0-1"])
def test_compare_rejects_disjoint_runs(other):
    run_cli(other, "--out other")
    assert "share no deal" in run_cli("compare early other", status=2).stderr


@pytest.mark.parametrize("command", ["report", "compare"])
def test_plot_option_writes_image(working_directory, command):
    run_cli(command, "early once --plot picture.png")
    assert (working_directory / "picture.png").read_bytes().startswith(b"\x89PNG")
    assert "cannot be written" in run_cli(command, "early once --plot absent/picture.png", status=2).stderr
