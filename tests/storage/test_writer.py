"""Validation and repair of an existing run."""

from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from tests.cli_helpers import read_sorted_rows, run_cli
from tests.storage.helpers import (
    PYRAMID_JOB,
    read_file_contents,
    read_seeds_with_all_readers,
    use_small_parts,
)

pytestmark = pytest.mark.usefixtures("working_directory")


@pytest.mark.parametrize(
    ("other", "expected_message"),
    [
        ("--game pyramid", "rules 'passes=2', not 'standard'"),
        ("--game pyramid --passes 2 --player greedy", "player 'solver', not 'greedy'"),
        ("--game pyramid --passes 2 --shortest", "options 'standard', not 'shortest'"),
        ("--game spider", "game 'pyramid', not 'spider'"),
    ],
)
def test_resume_rejects_different_run_key(other, expected_message):
    run_cli(PYRAMID_JOB, "--seeds 0-4 --out run")
    before = read_file_contents("run")
    assert expected_message in run_cli(other, "--seeds 0-9 --out run", status=2).stderr
    assert read_file_contents("run") == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: b"",
        lambda data: data[:900] + bytes(300) + data[1200:],
    ],
)
def test_resume_quarantines_and_recomputes_damaged_part(monkeypatch, damage):
    use_small_parts(monkeypatch)
    job = f"{PYRAMID_JOB} --seeds 0-199 --out run"
    run_cli(job)
    original, part = read_sorted_rows("run"), Path("run/deals-00001.parquet")
    lost_count = len(pd.read_parquet(part))
    part.write_bytes(damaged := damage(part.read_bytes()))
    assert "deals-00001.parquet is damaged" in run_cli("check run", status=1).stderr
    repair_result = run_cli(job)
    assert "deals-00001.parquet is damaged" in repair_result.stderr
    assert f"{lost_count} new rows" in repair_result.stdout
    assert Path("run.deals-00001.damaged").read_bytes() == damaged
    assert_frame_equal(read_sorted_rows("run"), original)
    assert read_seeds_with_all_readers("run") == [list(range(200))] * 5
