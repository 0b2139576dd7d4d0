"""The rows that a job computes."""

import pytest
from pandas.testing import assert_frame_equal

import solver
from solver.batch import chunk_execution
from solver.core.results import SearchResult
from solver.games import get_game_class
from solver.storage.verification import verify_run
from tests.cli_helpers import read_sorted_rows, run_cli, run_cli_json
from tests.storage.helpers import PYRAMID_JOB

pytestmark = pytest.mark.usefixtures("working_directory")


@pytest.mark.parametrize(
    "job", ["--game spider --suits 2", "--game spiderette --player random", "--game pyramid --player expert"]
)
def test_rows_do_not_depend_on_jobs_or_seed_split(job):
    run_cli(job, "--seeds 0-29 --jobs 1 --out whole")
    for seeds, jobs in [("20-29", 2), ("7", 2), ("0-3,9-25", 3), ("0-29", 1)]:
        run_cli(job, f"--seeds {seeds} --jobs {jobs} --out pieces")
    assert_frame_equal(read_sorted_rows("pieces"), read_sorted_rows("whole"))


def test_requeued_deals_run_once(monkeypatch):
    monkeypatch.setattr(chunk_execution, "MAX_CHUNK_SECONDS", 0)
    run_cli(PYRAMID_JOB, "--seeds 0-99 --out run")
    assert list(read_sorted_rows("run")["seed"]) == list(range(100))


def test_store_outcomes_omits_only_deal_and_moves():
    run_cli(PYRAMID_JOB, "--seeds 0-29 --out games")
    run_cli(PYRAMID_JOB, "--seeds 0-29 --out outcomes --store outcomes")
    text = ["deal", "moves"]
    assert read_sorted_rows("outcomes")[text].isna().all(axis=None)
    assert_frame_equal(
        read_sorted_rows("outcomes").drop(columns=text), read_sorted_rows("games").drop(columns=text)
    )


@pytest.mark.parametrize("store", ["games", "outcomes"])
@pytest.mark.parametrize("moves", [(), ("draw",), ("recycle",)])
def test_run_rejects_invalid_solution(monkeypatch, store, moves):
    monkeypatch.setattr(
        type(get_game_class("pyramid")().solver), "solve", lambda *_: SearchResult("won", moves)
    )
    assert (
        "seed 0: the referee" in run_cli(PYRAMID_JOB, "--seeds 0 --out run --store", store, status=1).stderr
    )
    assert read_sorted_rows("run").empty


def test_seed_above_int64_is_played_but_not_stored(working_directory):
    seed, job = 31415926535897932384, "--numbering pysolfc --player random --jobs 1 --seeds"
    single_result = run_cli_json(job, f"#{seed}")
    assert (single_result["seed"], single_result["deal"]) == (
        seed,
        run_cli(f"deal --numbering pysolfc --seed {seed}").stdout.strip(),
    )
    for stored in (f"{seed} --out run", f"1,{seed}"):
        assert f"holds seeds up to {2**63 - 1}" in run_cli(job, stored, status=2).stderr
    assert not list(working_directory.iterdir())
    assert "is it for --numbering pysolfc?" in run_cli(f"--seed {seed}", status=2).stderr
    frame = solver.solve("spider", [seed, 2**63, 7], numbering="pysolfc", player="random", jobs=1)
    assert list(frame["seed"]) == [7, 2**63, seed]
    assert " ".join(solver.replay(frame.iloc[2]).moves) == single_result["moves"]
    run_cli(job, f"32000,{2**63 - 1} --out run")
    assert (verify_run("run").replayed, verify_run("run").faulty) == (2, 0)
    assert "no row for" in run_cli(f"check run --seeds {2**63}", status=2).stderr
    assert "no row for" in run_cli(f"show run --seeds {seed}", status=2).stderr
