"""Tests that the tables in results/ are consistent with quick trials of the current scripts."""

import shlex

import pandas as pd
import pytest

from experiments.support import harness
from experiments.support.doc_values import read_table
from experiments.support.scripts import SCRIPTS, import_script
from solver.analysis.rates import rate_of
from tests.cli_helpers import ROOT, SOLVE_COMMAND, start_process
from tests.experiments.comparison import MAX_RATIOS, find_table_errors, run_experiment

TABLES = sorted(path.stem for path in harness.RESULTS_DIRECTORY.glob("*.parquet"))
FIGURES = sorted(path.stem for path in harness.RESULTS_DIRECTORY.glob("*.png"))


@pytest.mark.parametrize("name", TABLES)
def test_stored_table_matches_trial_unless_corrupted(load_trial, name):
    table, trial_table = read_table(name), load_trial(name)
    assert find_table_errors(table, trial_table) == []
    for column in MAX_RATIOS.keys() & set(trial_table):
        corrupted = table.assign(**{column: table[column] * MAX_RATIOS[column] ** 2})
        assert any(error.startswith(column) for error in find_table_errors(corrupted, trial_table))


def test_comparison_detects_wrong_count_with_consistent_arithmetic(load_trial):
    table = read_table("pyramid_rates")
    index = table.query("player == 'solver' and rules == 'passes=3'").index.item()
    deal_count, win_count = table["deals"][index], table["won"][index] * 7 // 10
    table.loc[index, ["won", "unwinnable"]] = win_count, deal_count - win_count
    table.loc[index, ["rate", "low", "high"]] = list(rate_of(win_count, deal_count))
    assert any("won of deals" in error for error in find_table_errors(table, load_trial("pyramid_rates")))


@pytest.mark.parametrize("column", ["won", "deals", "rate", "low", "high"])
def test_comparison_detects_small_rate_error(load_trial, column):
    table = read_table("spider_rates").astype({column: float})
    table.loc[(table["player"] == "expert").idxmax(), column] *= 1.001
    assert find_table_errors(table, load_trial("spider_rates"))


def test_comparison_detects_swapped_players(load_trial):
    swapped = read_table("pyramid_rates").replace({"player": {"expert": "greedy", "greedy": "expert"}})
    assert any("disjoint" in error for error in find_table_errors(swapped, load_trial("pyramid_rates")))


@pytest.mark.parametrize("name", TABLES)
def test_stored_table_records_valid_command(working_directory, name):
    arguments = shlex.split(read_table(name).attrs["command"])
    assert (
        arguments[:4] == ["python", "-m", "experiments", name.partition(".")[0]]
        and "--quick" not in arguments
    )
    for option, argument in zip(arguments[3:], arguments[4:], strict=False):
        if option != "--results":
            (working_directory / argument).touch()  # Any other argument may be an input file.
    import_script(arguments[3]).main.make_context(arguments[3], arguments[4:])


@pytest.mark.parametrize("name", FIGURES)
def test_experiment_saves_figure(load_trial, trial_directory, name):
    load_trial(name) if name in TABLES else run_experiment(name, "--results", trial_directory)
    assert (trial_directory / f"{name}.png").exists()


def test_main_lists_scripts_and_output_files():
    with start_process(command=[SOLVE_COMMAND[0], "-m", "experiments"], cwd=ROOT) as process:
        listed_names = set(process.communicate(timeout=120)[0].replace(",", " ").replace(".\n", " ").split())
    assert listed_names >= {*SCRIPTS, *(path.name for path in harness.RESULTS_DIRECTORY.glob("*.*"))}


def test_main_runs_script_and_records_provenance(tmp_path):
    command = "-m experiments simple_simon_rate --quick --results"
    with start_process(command, tmp_path, command=SOLVE_COMMAND[:1], cwd=ROOT) as process:
        _, stderr = process.communicate(timeout=600)
    assert process.returncode == 0, stderr
    attributes = pd.read_parquet(tmp_path / "simple_simon_rate.parquet").attrs
    assert attributes["command"] == f"python {command} {tmp_path.name}"
    assert set(attributes) == {"command", "version", "seeds", "hardware"}


@pytest.mark.parametrize(
    "changed_path", ["solver/search.py", "solver/nets/4.npz", "experiments/support/reviews.py"]
)
def test_cache_directory_changes_with_source(tmp_path, monkeypatch, changed_path):
    def get_cache_directory(text, root):
        for directory in ("solver/nets", "experiments/support"):
            (root / directory).mkdir(parents=True)
        (root / changed_path).write_text(text)
        monkeypatch.setattr(harness, "ROOT", root)
        return harness.Harness(False, tmp_path).cache_directory

    old, same, new = (
        get_cache_directory(text, tmp_path / str(index)) for index, text in enumerate(["old", "old", "new"])
    )
    assert old == same != new


def test_results_directory_is_under_size_limit():
    assert sum(file.stat().st_size for file in harness.RESULTS_DIRECTORY.glob("*.*")) < 10 * 2**20


def test_only_option_recomputes_selected_rows(load_trial, tmp_path):
    full_table = load_trial("spider_rates")
    full_table.assign(won=-1).to_parquet(tmp_path / "spider_rates.parquet")
    run_experiment(
        "spider_rates", "--quick", "--results", tmp_path, "--only", "suits < 4 and player == 'greedy'"
    )
    table = pd.read_parquet(tmp_path / "spider_rates.parquet")
    is_new = (full_table["suits"] < 4) & (full_table["player"] == "greedy")
    assert table["won"].tolist() == full_table["won"].where(is_new, -1).tolist()
    assert table.attrs["other_lines"] == full_table.attrs
