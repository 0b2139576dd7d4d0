import pandas as pd
import pytest
from click.testing import CliRunner

from experiments.benchmarks import simple_simon_race as race


def run_race(results_directory):
    return CliRunner().invoke(race.main, ["--quick", "--results", results_directory])


def test_race_runs_without_peer(tmp_path, monkeypatch):
    monkeypatch.setattr(race, "find_library", lambda _: None)
    assert run_race(tmp_path).exit_code == 0
    [row] = pd.read_parquet(tmp_path / "simple_simon_race.parquet").itertuples()
    assert row.program == "solve" and row.won + row.unwinnable == row.deals


def test_race_fails_if_only_peer_wins_deal(tmp_path, monkeypatch):
    monkeypatch.setattr(race, "find_library", lambda name: name)
    monkeypatch.setattr(race, "QUICK_DEAL_COUNT", 60)  # Includes unwinnable deals.
    monkeypatch.setattr(race, "run_peer", lambda seeds, _: (set(seeds), 1.0))
    result = run_race(tmp_path)
    assert result.exit_code == 1 and "wins deals that the solver does not" in result.output


@pytest.mark.skipif(not race.find_library(race.PEER), reason="Freecell Solver is not installed")
def test_race_peer_wins_only_winnable_deals(tmp_path):
    assert run_race(tmp_path).exit_code == 0
    solver_win_count, *peer_win_counts = pd.read_parquet(tmp_path / "simple_simon_race.parquet")["won"]
    assert (
        len(peer_win_counts) == len(race.PEER_SETTINGS)
        and solver_win_count >= max(peer_win_counts) > race.QUICK_DEAL_COUNT // 2
    )
