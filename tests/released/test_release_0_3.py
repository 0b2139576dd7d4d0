"""The features and stored data of release 0.3: goals, Simple Simon, and a person's unfinished game."""

import shutil
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal

import solver
from tests.released.user import run_cli, run_cli_json

FIXTURES = Path(__file__).parent / "release_0_3"
PYRAMID = "--game pyramid --passes 3"

# For each run: the arguments that extend it by two deals, and the seeds that it has won.
RUNS = {
    "goal_score": (f"{PYRAMID} --goal-score 1200 --seeds 0-7", [1, 2, 5]),
    "goal_cards": (f"{PYRAMID} --goal-cards 4A --seeds 0-7", [1, 2, 5]),
    "expert": (f"{PYRAMID} --player expert --seeds 0-7", [1, 2, 5]),
    "simple_simon": ("--game simple-simon --numbering pysolfc --seeds 1-6", [1, 2, 3, 4]),
}


@pytest.fixture(autouse=True)
def copy_fixtures(working_directory):
    shutil.copytree(FIXTURES, working_directory, dirs_exist_ok=True)


@pytest.mark.parametrize("run", RUNS)
def test_stored_run_loads_and_resumes_as_one_run(run):
    command, won = RUNS[run]
    before = solver.load(run)
    assert list(before.query("outcome == 'won'")["seed"]) == won
    assert solver.replay(before.query("outcome == 'won'").iloc[0]).won
    assert run_cli_json(f"{command} --jobs 1 --out {run}")["new"] == 2
    assert_frame_equal(solver.load(run)[: len(before)], before)
    assert [line["deals"] for line in run_cli_json(f"report {run}")["runs"]] == [len(before) + 2]
    assert run_cli_json(f"check {run}")["faulty"] == 0


def test_person_run_loads_without_unfinished_game():
    (line,) = run_cli_json("report anna")["runs"]
    assert (line["player"], line["deals"], line["won"]) == ("person:anna", 2, 1)
    assert len(pd.read_parquet("anna")) == len(pl.read_parquet("anna")) == 2
    assert run_cli_json("check anna")["replayed"] == 2
    assert run_cli_json("compare anna expert")["only_second"] == 1
    assert run_cli_json(f"{PYRAMID} --seeds @anna --player greedy --jobs 1 --out greedy")["deals"] == 2


def test_saved_game_preserves_goal():
    board = solver.Board("pyramid", Path("goal_saved.txt"))
    assert (len(board.moves), board.game.rules["goal-cards"]) == (12, "4A")
    assert f"{board}\n" == Path("goal_saved.txt").read_text()
    assert run_cli_json("check --game pyramid --deal goal_saved.txt")["score"] == board.score > 0


def test_goal_and_luck_adjustment_apis_are_compatible():
    assert run_cli_json("hint --game pyramid --passes 3 --seeds 1 --goal-cards 8A")["best"]["value"] == 4
    assert {"why", "best"} <= set(run_cli_json("--game pyramid --seeds 0 --goal-score 1200"))
    assert solver.deal("spider", 17).view().sample(seed=7).position == solver.deal("spider", 17).position
    run_cli("--game spiderette --suits 1 --seeds 0-2 --player greedy --jobs 1 --out played")
    assert {"adjusted_rate", "adjusted_low", "adjusted_high"} <= set(
        solver.report("played", without_luck=True)
    )
    assert "adjusted_rate" in run_cli_json("report played --without-luck")["runs"][0]
