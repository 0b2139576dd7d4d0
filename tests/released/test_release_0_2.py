"""The features and stored data of release 0.2: boards, reviews, sweeps, grades and saved games."""

import io
import json
import shutil
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure

import solver
from solver.analysis.curves import plot_sweep
from solver.analysis.paired import compare_many
from tests.released.user import COMPARISON, COUNTS, IDENTITY, run_cli, run_cli_json

FIXTURES = Path(__file__).parent / "release_0_2"
SWEEP = "--game pyramid --passes 1,3 --player solver,greedy --jobs 1 --out sweep"
BURIED = "pyramid: 6S" + " --" * 27 + "\nstock: 7H 2S 3S JH TH\nmoves: draw draw\n"
STEP = {"start", "moves", "best", "best_chance", "played_chance", "mistake", "luck"}
REVIEW = set("first_chance mistakes luck last_chance worst last_winnable first_unwinnable win why".split())


@pytest.fixture(autouse=True)
def copy_fixtures(working_directory):
    shutil.copytree(FIXTURES, working_directory, dirs_exist_ok=True)


def test_stored_sweep_loads_and_resumes():
    table = solver.report("sweep")
    assert table[["passes", "player", "won"]].values.tolist() == [
        [1, "greedy", 0],
        [1, "solver", 0],
        [3, "greedy", 2],
        [3, "solver", 4],
    ]
    assert {"clear", "overlap", "waste_only", "drawing", "faces", "search", "shortest"} <= set(table)
    assert len(solver.load("sweep")) == len(pd.read_parquet("sweep")) == 32
    assert run_cli_json("check sweep")["rows"] == 32
    assert isinstance(plot_sweep(report=table, along="passes", marks={"half": 0.5}), Figure)
    base = "sweep/pyramid_passes-3_solver.parquet"
    assert len(compare_many("sweep", base)) == 3
    assert set(COMPARISON) <= set(run_cli_json(f"compare sweep {base}")["comparisons"][0])
    summary = run_cli_json(f"{SWEEP} --seeds 0-9")
    assert [(run["deals"], run["new"]) for run in summary["runs"]] == [(10, 2)] * 4
    assert summary["out"] == "sweep"
    assert IDENTITY | COUNTS | {"passes"} <= set(summary["runs"][0])
    summary = run_cli_json("--game pyramid --player random --seeds 0-1 --jobs 1 --out sweep")
    assert summary["out"].startswith("sweep")
    run_cli("report sweep --plot rates.png --mark guide=8%")


def test_stored_solver_run_retries_as_one_run():
    summary = run_cli_json("--suits 1 --seeds 0-3 --retry-unknown --jobs 1 --out spider")
    assert (summary["deals"], summary["won"], summary["new"]) == (4, 4, 2)
    assert [line["won"] for line in run_cli_json("report spider")["runs"]] == [4]


def test_stored_grades_resume_and_graded_list_parses():
    before = solver.load("grades")
    deals = run_cli_json("grade --game pyramid --passes 3 --seeds 0-2 --jobs 1 --out grades")
    for new, old in zip(deals, json.loads(Path("graded.json").read_text()), strict=True):
        assert set(old) <= set(new) and old["deal"].items() <= new["deal"].items()
        assert (new["seed"], new["solution"]) == (old["seed"], old["solution"])
    assert solver.load("grades").equals(before)
    assert run_cli_json("--game pyramid --passes 3 --deal graded.json --jobs 1")["won"] == 2
    assert list(solver.grade("pyramid", range(3), passes=3, jobs=1, progress=False)["seed"]) == [1, 2]


@pytest.mark.parametrize(
    ("name", "game", "seed", "rules", "length"),
    [
        ("pyramid_saved.txt", "pyramid", 1, {"passes": 3}, 12),
        ("spider_saved.txt", "spider", 17, {"suits": 2}, 4),
        ("spider_saved.json", "spider", 17, {"suits": 2}, 4),
    ],
)
def test_saved_game_loads(name, game, seed, rules, length):
    board = solver.Board(game, Path(name))
    assert (board.start, len(board.moves)) == (solver.deal(game, seed, **rules).start, length)
    assert run_cli_json(f"check --game {game} --deal {name}")["length"] == length
    if name.endswith("json"):
        assert json.loads(Path(name).read_text()).items() <= run_cli_json(f"deal --deal {name}").items()
    else:
        assert f"{board}\n" == Path(name).read_text()


def test_board_api_is_compatible():
    board = solver.Board(game="pyramid", text=io.StringIO(BURIED), passes=2)
    assert (board.moves, board.won, board.cleared) == (("draw", "draw"), False, 46)
    assert board.pop() == "draw" and "6S+7H" in board.legal_moves() and board.position != board.start
    solution = board.solve(budget=1000, timeout=60, memory="50MB", shortest=True)
    assert (solution.outcome, solution.moves) == ("won", ("6S+7H",))
    assert (solution.reason, solution.why) == (None, None)
    for line in (board.hint(count=1, budget=1000)[0], board.view().hint()[0]):
        assert (line.moves, line.chance, len(line.words)) == (("6S+7H",), 1, 1)
    board_copy = board.copy()
    board_copy.push(move="6S+7H")
    assert board_copy.won and not board.won and "??" in board.view().text()
    steps = board.review(html="review.html", progress=False, budget=1000)
    assert STEP <= set(steps) and REVIEW <= set(steps.attrs) and Path("review.html").exists()
    assert list(solver.solve(deal=[board, board_copy], jobs=1, progress=True)["length"]) == [1, 0]


def test_review_and_interactive_hint_are_compatible():
    review = run_cli_json(
        "review --game pyramid --deal - --budget 1000 --timeout 60 --memory 50MB --html r.html",
        stdin_text=BURIED,
    )
    assert REVIEW <= set(review) and STEP <= set(review["steps"][0])
    assert {"move", "cost", "better", "words"} <= set(review["worst"][0])
    Path("game.txt").write_text(BURIED)
    assert {"rules", "why", "looser"} <= set(run_cli_json("hint --game pyramid --deal game.txt"))
    run_cli("hint --game pyramid --deal game.txt -i", stdin_text="draw\nsave more.txt\nquit\n")
    assert Path("more.txt").read_text().endswith("moves: draw draw draw\n")


class DrawOnlyPlayer(solver.Player):
    def __init__(self, game, random, draws):
        super().__init__(game, random)
        self.draws = draws

    def choose(self, view, moves):
        return "draw" if len(view.waste) < self.draws else None


def test_sweeps_partials_and_options_are_compatible():
    rows = solver.solve(
        "pyramid", 0, player=[partial(DrawOnlyPlayer, draws=2), "greedy"], overlap=[False, True], jobs=1
    )
    assert len(rows) == 4 and rows["length"][0] == 2
    assert run_cli_json("--suits 1 --seed 1 --shorten --effort 1")["options"] == "effort=1 shorten"
    summary = run_cli_json("--game spiderette --seed 1 --player expert --effort 1 --knows stock --undos 1")
    assert summary["options"] == "effort=1 knows=stock undos=1"
    stdout = run_cli("deal --numbering pysolfc --seeds @-", stdin_text="31415926535897932384")
    assert stdout.startswith("1: <")
