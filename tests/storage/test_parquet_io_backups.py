"""Backups of a person's run, whose games cannot be recomputed: one damaged file must lose no game."""

from pathlib import Path

import pytest

import solver
from solver.storage import parquet_io
from solver.storage.reader import iter_parts
from solver.storage.rows import ResultRow
from solver.storage.run_key import RunKey
from solver.storage.writer import open_run
from tests.cli_helpers import run_cli, run_cli_json
from tests.storage.helpers import read_file_contents, read_seeds_with_all_readers

RUN = Path("anna")
RUN_KEY = RunKey("pyramid", None, "standard", "standard", "person:anna", "standard")
PART, SIDECAR = "deals-00000.parquet", ".playing.parquet"
CORRUPTIONS = {"cut": lambda path: path.write_bytes(path.read_bytes()[:-1]), "gone": Path.unlink}


@pytest.fixture(autouse=True)
def person_run(working_directory):
    run_cli("--game pyramid --player greedy --seeds 0-4 --jobs 1 --out played")
    rows = [
        ResultRow(**row)._replace(player=RUN_KEY.player)
        for part in iter_parts("played")
        for row in part.to_pylist()
    ]
    with open_run(RUN, RUN_KEY) as writer:
        writer.add_rows(rows)
        writer.flush()
    parquet_io.write_part(RUN / SIDECAR, parquet_io.rows_to_table([]), RUN_KEY, {b"game": "half played"})


def test_backup_rows_are_invisible_to_parquet_readers():
    assert read_seeds_with_all_readers(RUN) == [list(range(5))] * 5


@pytest.mark.parametrize(
    ("name", "damage"),
    [(SIDECAR, "cut"), *((name, damage) for name in (PART, f".copy-{PART}") for damage in CORRUPTIONS)],
)
def test_open_run_repairs_one_damaged_file(name, damage):
    original = read_file_contents(RUN)
    CORRUPTIONS[damage](RUN / name)
    assert run_cli_json("report anna")["runs"][0]["deals"] == len(solver.load(RUN)) == 5
    assert ("backup is read" in run_cli("check anna").stderr) == (name == PART)
    with open_run(RUN, RUN_KEY) as writer:
        assert len(writer.repair_messages) == (not name.startswith(".copy"))
    assert read_file_contents(RUN) == original


def test_open_run_creates_missing_backups():
    original = read_file_contents(RUN)
    for backup in RUN.glob(".copy-*"):
        backup.unlink()
    with open_run(RUN, RUN_KEY):
        assert read_file_contents(RUN) == original


def test_open_run_leaves_unrepairable_run_unchanged():
    for name in (PART, f".copy-{PART}"):
        (RUN / name).write_bytes(b"lost")
    before = read_file_contents(RUN)
    with pytest.raises(solver.SolverError, match="cannot be recomputed"), open_run(RUN, RUN_KEY):
        pass
    assert "holds another run" in run_cli("--game pyramid --seeds 0-1 --out anna", status=2).stderr
    assert read_file_contents(RUN) == before
