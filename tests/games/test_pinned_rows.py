"""Rows of fixed seeds, pinned by digest, so that a refactoring cannot change a search or a player unnoticed.

Update a digest only in a commit that changes the search on purpose, or that raises a player's version.
"""

import hashlib
import json

import pandas as pd
import pytest

from tests.cli_helpers import DATA_DIRECTORY, run_cli

PINNED_DIGESTS = json.loads((DATA_DIRECTORY / "pinned_rows.json").read_text(encoding="utf-8"))
PINNED_COLUMNS = ["seed", "outcome", "deal", "moves", "length", "cleared", "hidden", "nodes", "budget"]


def compute_digest(run_directory):
    rows = pd.read_parquet(run_directory).sort_values("seed")[PINNED_COLUMNS]
    return hashlib.sha256(rows.to_csv(index=False, lineterminator="\n").encode()).hexdigest()[:12]


@pytest.mark.parametrize(("arguments", "expected_digest"), PINNED_DIGESTS.items())
def test_solve_reproduces_pinned_rows(tmp_path, arguments, expected_digest):
    run_cli(arguments, "--jobs 1 --out", tmp_path / "run")
    assert compute_digest(tmp_path / "run") == expected_digest
