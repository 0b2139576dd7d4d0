"""The released commands, flags, JSON keys and exit statuses."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import solver
from tests.released.user import COMPARISON, COUNTS, IDENTITY, run_cli, run_cli_json

pytestmark = pytest.mark.usefixtures("working_directory")

PYRAMID = "--game pyramid --passes 3 --jobs 1"
SUMMARY = IDENTITY | COUNTS | {"new", "seconds", "cpu_seconds", "version", "out"}
ENDING = "1: KH QH JH TH 9H 8H 7H 6H 5H 4H 3H\n2: <AH> 2H\n" + "".join(f"{n}:\n" for n in range(3, 11))
HIDDEN = """
pyramid: 8C  JD 9S  2C 2H QH  6C TS 3H AS  JS 7S 9D 8S QC  KD 5D 2S 3D 5S AD  6S 4C TH -- -- 8H --
stock: QS ??x21
waste: TC
"""


def test_module_entry_point_prints_version():
    root = Path(solver.__file__).parents[1]
    stdout = subprocess.check_output([sys.executable, "-m", "solver", "--version"], text=True, cwd=root)
    assert stdout.strip() == solver.__version__


def test_solve_command_is_compatible():
    limits = "--search auto --budget 2e6 --memory 500MB --timeout 600 --store games --numbering standard"
    summary = run_cli_json(f"{PYRAMID} {limits} --seeds 1,5,10-12 --retry-unknown")
    assert SUMMARY <= set(summary) and summary["deals"] == summary["new"] == 5
    assert Path(summary["out"]) == Path("results/runs/pyramid_passes-3_solver.parquet")
    single_deal = run_cli_json(f"{PYRAMID} --seed {2**63 - 1} --shortest")
    assert SUMMARY | {"seed", "deal", "outcome", "reason", "moves", "length", "nodes"} <= set(single_deal)
    assert single_deal["out"] is None and single_deal["seed"] == 2**63 - 1
    assert "--scheduler" in run_cli("--help")


@pytest.mark.parametrize(
    ("flags", "rules", "options"),
    [
        ("--suits 1 --dealing relaxed --search beam --numbering pysol", "dealing=relaxed", "search=beam"),
        (
            "--game spiderette --dealing when-stuck --search dfs --budget 9",
            "dealing=when-stuck",
            "search=dfs",
        ),
        ("--player random --player-seed 2", "standard", "player-seed=2"),
        ("--player greedy --dealing when-stuck", "dealing=when-stuck", "standard"),
        ("--player tips --effort 1 --without tidy", "standard", "effort=1 without=tidy"),
        ("--player expert --effort 1 --player-seed 2", "standard", "effort=1 player-seed=2"),
        ("--game pyramid --player expert --effort 1 --clear all", "clear=all", "effort=1"),
        ("--game pyramid --passes unlimited --overlap", "overlap passes=unlimited", "standard"),
        ("--game pyramid --waste-only --faces ten", "faces=ten waste-only", "standard"),
        ("--game pyramid --drawing when-stuck --store outcomes", "drawing=when-stuck", "standard"),
    ],
)
def test_rule_and_player_flags_are_compatible(flags, rules, options):
    summary = run_cli_json(f"{flags} --seed 1 --jobs 1")
    assert (summary["rules"], summary["options"], summary["deals"]) == (rules, options, 1)


def test_user_players_and_exit_statuses_are_compatible(working_directory, monkeypatch):
    (working_directory / "released_player.py").write_text(
        "import solver\n"
        "class Resigns(solver.Player):\n"
        "    def choose(self, view, moves): return None\n"
        "class Fails(solver.Player):\n"
        "    def choose(self, view, moves): return 1 / 0\n"
    )
    for name in ("released_player.py:Resigns", "released_player:Resigns"):
        assert run_cli_json(f"{PYRAMID} --seed 0 --player {name}")["reason"] == "resigned"
    run_cli(f"{PYRAMID} --seed 0 --player released_player.py:Fails", status=1)
    run_cli(f"{PYRAMID} --seed 0 --suits 2", status=2)


def test_report_and_compare_commands_are_compatible(working_directory):
    run_cli(f"{PYRAMID} --seeds 0-19 --out known")
    run_cli(f"{PYRAMID} --seeds 0-19 --out greedy --player greedy")
    rows = pd.read_parquet("known")
    rows.to_parquet("one.parquet")
    first, second = run_cli_json("report one.parquet greedy --plot rates.svg")["runs"]
    assert IDENTITY | COUNTS | {"seconds", "version"} <= set(first) and second["player"] == "greedy"
    assert json.loads(run_cli("report known --format json"))["runs"][0]["won"] == first["won"]
    (line,) = csv.DictReader(run_cli("report known --format csv").splitlines())
    assert IDENTITY | COUNTS <= set(line) and int(line["won"]) == first["won"]
    assert run_cli("report known --format markdown").startswith("| ")
    assert "pyramid" in run_cli("report known --format table")
    winnable = run_cli("report known --list winnable").strip()
    assert run_cli_json(f"{PYRAMID} --seeds {winnable} --out known")["deals"] == first["won"]
    for list_name in ("hardest", "easiest", "winnable"):
        listed = run_cli_json(f"report known --list {list_name} --top 2")["seeds"]
        assert len(listed) == 2 and IDENTITY | {"seed", "outcome", "nodes", "length"} <= set(listed[0])
    compared = run_cli_json("compare known greedy --plot difference.pdf")
    assert {"first", "second", *COMPARISON} <= set(compared) and IDENTITY <= set(compared["first"])
    assert (working_directory / "rates.svg").exists() and (working_directory / "difference.pdf").exists()


def test_deal_check_and_show_commands_are_compatible(working_directory):
    (working_directory / "end.txt").write_text(ENDING)
    (working_directory / "moves.txt").write_text("1. 2-1\n2. 2-1\n")
    assert (
        run_cli("deal --game spider --deal -", stdin_text=(text := run_cli("deal --seeds 17 --suits 2")))
        == text
    )
    assert run_cli("check --deal end.txt --moves moves.txt").startswith(
        "won: 2 legal moves, 104 cards cleared"
    )
    assert run_cli("check --deal end.txt --moves -", stdin_text="2-1").startswith(
        "not finished: 1 legal move"
    )
    checked = run_cli_json("check --deal end.txt --moves -", stdin_text="3-1", status=3)
    assert {"verdict", "fault", "length", "cleared"} <= set(checked) and checked["verdict"] == "illegal"
    run_cli("--deal end.txt --out run")
    assert {"rows", "replayed", "without_moves", "faulty", "faults"} <= set(
        run_cli_json("check run --seeds 0")
    )
    assert "AH" in run_cli("show run --seeds 0 --reveal").replace("♥", "H")
    run_cli("show --game spider --deal end.txt --moves moves.txt --html game.html")
    assert "<html" in (working_directory / "game.html").read_text(encoding="utf-8")


def test_hint_command_is_compatible(working_directory):
    (working_directory / "end.txt").write_text(ENDING)
    known = run_cli_json(
        "hint --game spider --deal end.txt --budget 1000 --timeout 600 --memory 50MB --search auto"
    )
    assert {"position", "outcome", "reason", "solution", "next"} <= set(known) and known["outcome"] == "won"
    assert {"move", "words", "outcome", "reason", "solution"} <= set(known["next"][0])
    assert run_cli_json("hint --game pyramid --seeds 1 --passes 3 --shortest --budget 1000")["next"]
    hidden = run_cli_json("hint --game pyramid --deal -", stdin_text=HIDDEN)
    assert {"position", "lines"} <= set(hidden) and {"moves", "words", "chance"} <= set(hidden["lines"][0])
    assert "won" in run_cli("hint --deal end.txt --interactive", stdin_text="2-3\nundo\n\n")
    assert "2: AH\n3: 2H\n" in run_cli("hint --deal end.txt -i", stdin_text="2-3\nquit\n")
