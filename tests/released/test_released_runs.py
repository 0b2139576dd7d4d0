"""Runs that release 0.1 stored, in format 1, load completely and can be resumed."""

import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

import solver
from tests.released.user import COLUMNS, run_cli, run_cli_json

FORMAT_1 = Path(__file__).parent / "format_1"

# For each run: the arguments that resume it, then its counts of stored rows, wins and new rows.
RUNS = {
    "spider": ("--suits 2 --seeds 0-3", 3, 3, 1),
    "spiderette": ("--game spiderette --suits 2 --seeds 0-4", 4, 4, 1),
    "pyramid": ("--game pyramid --passes 2 --seeds 0-14", 12, 4, 3),
    "player": ("--game pyramid --passes 3 --player random --player-seed 5 --seeds 0-7", 6, 0, 2),
    "typed": ("--game pyramid --passes 3 --deal decks.txt", 3, 2, 0),
}


@pytest.fixture(params=RUNS)
def run_name(request, working_directory):
    shutil.copytree(FORMAT_1 / request.param, "run")
    shutil.copy(FORMAT_1 / "decks.txt", working_directory)
    return request.param


def test_format_1_run_loads_completely(run_name):
    _, deals, won, _ = RUNS[run_name]
    (line,) = run_cli_json("report run")["runs"]
    assert (line["deals"], line["won"]) == (deals, won)
    rows = solver.load("run")
    stored = pd.read_parquet(FORMAT_1 / run_name)
    for column in COLUMNS:
        assert rows[column].dropna().to_dict() == stored[column].dropna().to_dict()
    checked = run_cli_json("check run")
    assert (checked["rows"], checked["faulty"]) == (deals, 0)
    game = rows.dropna(subset="moves").iloc[0]
    assert " ".join(solver.replay(game).moves) == game["moves"]
    assert game["moves"].split()[-1] in run_cli(f"show run --seeds {game['seed']}")


def test_format_1_run_resumes(run_name):
    command, deals, _, new = RUNS[run_name]
    before = solver.load("run")
    if run_name == "player":  # that player version was faulty, so the run loads but cannot resume
        run_cli(f"{command} --jobs 1 --out run", status=2)
        return assert_frame_equal(solver.load("run"), before)
    assert run_cli_json(f"{command} --jobs 1 --out run")["new"] == new
    assert len(pd.read_parquet("run")) == deals + new
    assert_frame_equal(solver.load("run")[:deals], before, check_dtype=False)
    assert run_cli_json("check run")["faulty"] == 0


def test_new_run_has_released_columns(working_directory):
    run_cli("--game pyramid --seeds 0-2 --jobs 1 --out run")
    schema = pq.read_table("run").schema
    assert {name: str(schema.field(name).type) for name in COLUMNS} == COLUMNS
    assert int(schema.metadata[b"solver.format"]) >= 1
