"""The storage, migration and repair of a session's run, tested through the routes."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import polars
import pytest

import solver
from solver import Board
from solver.core.errors import InputError, SolverError
from solver.storage.game_store import ActiveGameState, read_active_game, read_finished_games
from solver.storage.migration import migrate_runs
from solver.storage.practice_store import PracticeState
from solver.storage.sidecar import Sidecar
from tests.cli_helpers import run_cli, run_cli_json

# Made by release 0.3: seeds 0 and 1 were given up, and seed 2 is under way.
RELEASE_0_3_DIRECTORY = Path(__file__).parent / "release_0_3"
RUN_NAME, UNFINISHED_MOVES = "spider_suits-4_person-anna.parquet", ["1-6", "3-7", "3-7", "deal"]
OLD_DIRECTORY, NEW_DIRECTORY = Path("results", "runs"), Path("runs")
LARGE_SEED = 31415926535897932384


def truncate_file(path):
    path.write_bytes(path.read_bytes()[:-1])


def test_game_store_preserves_seed_order_and_dates(start_app):
    start_time, server = datetime.now(UTC).replace(microsecond=0), start_app(seeds="5,1,3-4,1")
    for _ in range(3):
        server.post_action("next", confirmed=True)
    games = start_app(seeds=None).session.game_store.games
    assert list(games) == list(read_finished_games(Path("run"))) == [5, 1, 3]
    assert all(
        start_time <= datetime.fromisoformat(finished_game.date) <= datetime.now(UTC)
        for finished_game in games.values()
    )
    assert len(polars.read_parquet("run")) == 3


def test_game_store_round_trips_seeds_beyond_int64(start_app):
    seeds = f"{LARGE_SEED},{10**20 - 1},{2**63},7"
    server = start_app(seeds=seeds, numbering="pysolfc")
    server.play("deal")
    server = start_app(seeds=seeds, numbering="pysolfc")
    assert server.session.record.start == Board(seed=LARGE_SEED, numbering="pysolfc").true_start
    for _ in range(3):
        server.post_action("next", confirmed=True)
    server = start_app(seeds=seeds, numbering="pysolfc")
    assert (
        list(server.session.game_store.games) == [LARGE_SEED, 10**20 - 1, 2**63]
        and server.session.state.seed == 7
    )
    assert run_cli_json("report run")["runs"][0]["deals"] == 3 and run_cli("check run")
    assert f"PySolFC game {LARGE_SEED}" in run_cli(f"show run --seeds {LARGE_SEED}").stdout
    assert f"PySolFC game {2**63}" in server.client.get(f"/review/{2**63}").text
    assert solver.replay(solver.load("run").query("moves == 'deal'")).moves == ("deal",)
    assert str(10**20 - 1) in run_cli("--numbering pysolfc --seeds @run --out again", status=2).stderr


def test_migration_moves_release_0_3_run_with_unfinished_game(start_app, caplog):
    shutil.copytree(RELEASE_0_3_DIRECTORY, OLD_DIRECTORY)
    migrate_runs(OLD_DIRECTORY, NEW_DIRECTORY)
    assert "has moved to" in caplog.text
    server = start_app(output_path=None, seeds=None)
    assert (
        server.moves == UNFINISHED_MOVES
        and server.state["recordText"] == "0 won of 2"
        and not server.state["notices"]
    )
    assert "loss" in server.post_action("undo")["confirmation"]["message"]
    server.post_action("resign", confirmed=True)
    migrate_runs(OLD_DIRECTORY, NEW_DIRECTORY)
    games = read_finished_games(NEW_DIRECTORY / RUN_NAME)
    assert [(seed, bool(finished_game.date)) for seed, finished_game in games.items()] == [
        (0, False),
        (1, False),
        (2, True),
    ]
    assert list(OLD_DIRECTORY.iterdir()) == []


def test_migration_ignores_symlink_left_by_earlier_release():
    shutil.copytree(RELEASE_0_3_DIRECTORY, NEW_DIRECTORY)
    OLD_DIRECTORY.mkdir(parents=True)
    (OLD_DIRECTORY / RUN_NAME).symlink_to((NEW_DIRECTORY / RUN_NAME).resolve(), target_is_directory=True)
    migrate_runs(OLD_DIRECTORY, NEW_DIRECTORY)
    assert (
        list(read_finished_games(NEW_DIRECTORY / RUN_NAME)) == [0, 1]
        and list(read_active_game(NEW_DIRECTORY / RUN_NAME).moves) == UNFINISHED_MOVES
    )


def test_migration_merges_into_existing_run_without_losing_games(start_app, caplog):
    server = start_app(output_path=None, seeds="1,9")
    server.post_action("next", confirmed=True)
    server.play("deal")
    server.sessions.close()
    shutil.copytree(RELEASE_0_3_DIRECTORY, OLD_DIRECTORY)
    migrate_runs(OLD_DIRECTORY, NEW_DIRECTORY)
    assert "1 finished game" in caplog.text and "has an unfinished game too" in caplog.text
    server = start_app(output_path=None, seeds=None)
    assert sorted(server.session.game_store.games) == [0, 1] and server.moves == ["deal"]
    server.post_action("resign", confirmed=True)
    server.sessions.close()
    migrate_runs(OLD_DIRECTORY, NEW_DIRECTORY)
    assert (
        start_app(output_path=None, seeds=None).moves == UNFINISHED_MOVES
        and len(solver.load(OLD_DIRECTORY / RUN_NAME)) == 2
    )


def test_migration_rejects_locked_run(start_app):
    shutil.copytree(RELEASE_0_3_DIRECTORY, OLD_DIRECTORY)
    start_app(output_path=OLD_DIRECTORY / RUN_NAME)
    with pytest.raises(InputError, match="another command is writing"):
        migrate_runs(OLD_DIRECTORY, NEW_DIRECTORY)
    assert not (NEW_DIRECTORY / RUN_NAME).exists()


@pytest.mark.parametrize("name", ["deals-00000.parquet", ".playing.parquet", ".dates.parquet"])
def test_game_store_restores_one_corrupt_file_with_notice(start_app, name):
    server = start_app()
    server.post_action("next", confirmed=True)
    server.play("deal")
    truncate_file(Path("run", name))
    server = start_app()
    assert server.moves == ["deal"] and server.session.game_store.games[0].date
    assert server.state["recordText"] == "0 won of 1"
    assert "restored" in server.state["notices"][0] and "restored" in server.client.get("/record").text
    assert server.post_action("noticed")["state"]["notices"] == []


def test_game_store_reports_unrecoverable_corruption(start_app, caplog):
    shutil.copytree(RELEASE_0_3_DIRECTORY / RUN_NAME, "run")
    truncate_file(Path("run", ".playing.parquet"))
    state = start_app().state
    assert state["recordText"] == "0 won of 2" and "unfinished game was damaged" in state["notices"][0]
    assert state["notices"][0] in caplog.text and list(Path().glob("*playing*.damaged"))
    shutil.copytree(RELEASE_0_3_DIRECTORY, OLD_DIRECTORY)
    truncate_file(OLD_DIRECTORY / RUN_NAME / "deals-00000.parquet")
    with pytest.raises(InputError, match="is damaged"):
        migrate_runs(OLD_DIRECTORY, NEW_DIRECTORY)
    with pytest.raises(SolverError, match="is damaged"):
        start_app(output_path=OLD_DIRECTORY / RUN_NAME)


@pytest.mark.parametrize(("name", "schema"), [("playing", ActiveGameState), ("practice", PracticeState)])
def test_sidecar_schema_round_trips_every_released_field(name, schema):
    paths = list((Path(__file__).parents[1] / "released/release_0_4").rglob(f".{name}.parquet"))
    assert paths
    for path in paths:
        decoded = Sidecar(path.parent, name, schema).read()
        assert msgspec.json.decode(msgspec.json.encode(decoded)) == Sidecar(path.parent, name, dict).read()


def test_sidecar_with_invalid_field_is_quarantined_with_notice(start_app):
    run_key = start_app().session.game_store.run_key
    Sidecar(Path("run"), "playing", dict).write({"seed": 0, "moves": 3}, run_key)
    assert "unfinished game was damaged" in start_app().state["notices"][0]
    assert list(Path().glob("*playing*.damaged"))
