"""The locations of temporary and quarantined files."""

from pathlib import Path

import pandas as pd
import pytest

from solver.storage import parquet_io
from tests.cli_helpers import run_cli, run_cli_json
from tests.storage.helpers import PYRAMID_JOB

pytestmark = pytest.mark.usefixtures("working_directory")


@pytest.mark.parametrize("sweep", ["sweep", "results/runs"])
def test_quarantine_moves_part_out_of_sweep_directory(working_directory, sweep):
    import polars

    job = f"--game pyramid --passes 2,3 --seeds 0-9 --jobs 1 --out {sweep}"
    run_cli(job)
    part = next(Path(sweep).glob("*/deals-00000.parquet"))
    for damaged in (b"once", b"twice"):
        part.write_bytes(damaged)
        assert run_cli_json(job)["runs"][0]["deals"] == 10
    assert len(pd.read_parquet(sweep)) == len(polars.read_parquet(sweep)) == 20
    assert {path.read_bytes() for path in working_directory.rglob("*.damaged")} == {b"once", b"twice"}


def test_auxiliary_files_use_run_directory_if_parent_is_unwritable(monkeypatch):
    def get_unwritable_paths(*arguments, original_function=parquet_io.get_auxiliary_paths):
        return Path("absent", "file"), original_function(*arguments)[1]

    for module in ("parquet_io", "run_paths"):
        monkeypatch.setattr(f"solver.storage.{module}.get_auxiliary_paths", get_unwritable_paths)
    run_cli(PYRAMID_JOB, "--seeds 0-9 --out run")
    Path("run/deals-00000.parquet").write_bytes(b"cut")
    assert [run_cli_json(PYRAMID_JOB, "--seeds 0-9 --out run")["new"] for _ in range(2)] == [10, 0]
    assert Path("run/_deals-00000.damaged").read_bytes() == b"cut"
