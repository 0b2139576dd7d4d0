"""`solve check` on rows that were modified."""

import shutil
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import solver
from solver.core.results import SearchResult
from solver.storage import parquet_io, verification
from solver.storage.verification import verify_run
from tests.cli_helpers import run_cli, run_cli_json
from tests.storage.helpers import PYRAMID_JOB

pytestmark = pytest.mark.usefixtures("working_directory")


def relabel_wins(rows, outcome):
    """Save `rows` with each win turned into a well-formed row of `outcome`, and return the win count."""
    is_won = rows["outcome"] == "won"
    for column in ("moves", "length"):
        rows[column] = rows[column].mask(is_won)
    rows.loc[is_won, ["outcome", "cleared", "hidden"]] = outcome, 0, rows["hidden"].max()
    rows.to_parquet("rows.parquet")
    return is_won.sum()


@pytest.mark.parametrize("store", ["games", "outcomes"])
@pytest.mark.parametrize("game", ["pyramid", "simple-simon"])
def test_check_confirms_true_losses_and_rejects_relabelled_wins(game, store):
    rows = solver.solve(game, range(30), store=store, jobs=1, out="run")
    loss_count = (rows["outcome"] == "unwinnable").sum()
    assert f"confirmed by a new search: {loss_count}; not confirmed: 0" in run_cli("check run").stdout
    win_count = relabel_wins(rows, "unwinnable")
    result = run_cli_json("check rows.parquet", status=3)
    assert (result["faulty"], result["confirmed"], result["unconfirmed"]) == (win_count, loss_count, 0)
    assert win_count and loss_count and "stored as unwinnable, but a search wins it" in result["faults"][0]


def test_independent_check_detects_false_losses_of_flawed_solver(monkeypatch):
    rows = solver.solve("pyramid", [1, 2], passes=3, jobs=1).assign(hidden=23)  # as before the first move
    win_count = relabel_wins(rows, "unwinnable")
    monkeypatch.setattr(verification, "solve_within_memory", lambda *_: SearchResult("unwinnable"))
    assert solver.check("rows.parquet").confirmed == win_count == 2
    report = solver.check("rows.parquet", independent=True, jobs=2)
    assert (report.faulty, report.confirmed, report.unconfirmed) == (2, 0, 0)


def test_independent_check_confirms_only_within_budget_and_still_rejects_wins():
    rows = solver.solve("simple-simon", [0, 3, 12, 25], jobs=1)  # a win; losses of 27, 12 and 1,740 positions
    assert relabel_wins(rows, "unwinnable") == 1
    result = run_cli_json("check rows.parquet --independent --budget 100 --jobs 1", status=3)
    assert (result["faulty"], result["confirmed"], result["unconfirmed"]) == (1, 2, 1)
    assert result["faults"][0].startswith("seed 0:")


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("run --independent --replay-only", "give only one"),
        ("run --independent --budget 0", "--budget"),
        ("--seeds 1 --independent", "--independent requires a run"),
    ],
)
def test_check_rejects_invalid_search_options(arguments, expected_message):
    assert expected_message in run_cli("check", arguments, status=2).stderr


def test_losses_without_reason_are_resumed_counted_and_checked():
    run_cli("--game simple-simon --jobs 1 --seeds 0-3 --out run")
    rewrite_columns(Path("run/deals-00000.parquet"), reason=lambda _: None)
    assert "does not name the proof" in run_cli_json("--game simple-simon --seeds 3 --out run")["why"]
    summary = run_cli("--game simple-simon --jobs 1 --seeds 0-12 --out run").stdout
    assert "2 unwinnable (search: 1, not recorded: 1)" in summary
    assert solver.check("run").confirmed == 2


def test_check_rejects_solver_rows_relabelled_as_lost():
    win_count = relabel_wins(solver.solve("pyramid", range(5), passes=3, jobs=1), "lost")
    result = run_cli_json("check rows.parquet", status=3)
    assert result["faulty"] == win_count and "'lost' is not an outcome" in result["faults"][0]


def test_check_counts_unsearched_losses_as_unconfirmed(tmp_path):
    (tmp_path / "deals.txt").write_text(run_cli("deal --game pyramid --seeds 0-9").stdout)
    run_cli("--game pyramid --jobs 1 --store outcomes --out typed --deal", tmp_path / "deals.txt")
    run_cli("--game pyramid --jobs 1 --seeds 0-9 --out run")
    loss_count = (pd.read_parquet("run")["outcome"] == "unwinnable").sum()
    for arguments in ("check typed", "check run --replay-only"):
        result = run_cli_json(arguments)
        assert (result["confirmed"], result["unconfirmed"], result["faulty"]) == (0, loss_count, 0)


def rewrite_columns(path, **columns):
    """Apply each function in `columns` to the values of its column, and write the part without a checksum."""
    part = parquet_io.read_part(path)
    for name, change in columns.items():
        values = [change(value) for value in part[name].to_pylist()]
        part = part.set_column(
            part.column_names.index(name), parquet_io.SCHEMA.field(name), pa.array(values, part[name].type)
        )
    pq.write_table(part, path)


@pytest.mark.parametrize(
    ("change", "expected_message"),
    [
        ({"moves": lambda moves: moves and f"recycle {moves}"}, "move 1, recycle"),
        ({"moves": lambda moves: moves and moves.rpartition(" ")[0]}, "do not win"),
        ({"outcome": lambda _: "won"}, "do not win"),
        ({"seed": lambda seed: seed + 1}, "not that of seed"),
        ({"reason": lambda reason: reason and "budget"}, "'budget' is not a proof"),
        ({"cleared": lambda cleared: cleared + 1}, "cleared is stored as"),
    ],
)
def test_verify_run_detects_modified_columns(change, expected_message):
    run_cli(PYRAMID_JOB, "--seeds 0-19 --out run")
    assert (verify_run("run").rows, verify_run("run").faulty) == (20, 0)
    rewrite_columns(Path("run/deals-00000.parquet"), **change)
    assert expected_message in (message := verify_run("run").faults[0])
    single_result = run_cli_json("check run --seeds", message.split()[1].rstrip(":"), status=3)
    assert (single_result["rows"], single_result["faults"]) == (1, [message])
    assert "no row for --seeds 50-60" in run_cli("check run --seeds 50-60", status=2).stderr


def test_verify_run_detects_duplicated_part():
    run_cli(PYRAMID_JOB, "--seeds 0-4 --out run")
    shutil.copy("run/deals-00000.parquet", "run/deals-00000 copy.parquet")
    assert verify_run("run").faults == [f"seed {seed}: it has two rows" for seed in range(5)]
    assert "not one of its parts" in run_cli(PYRAMID_JOB, "--seeds 0-9 --out run", status=2).stderr
