import pandas as pd

from experiments.support.doc_values import read_table
from tests.experiments.comparison import run_experiment

TABLE_NAMES = ("spider_million", "spider_million.not_won", "spider_million.retried")


def assert_tables_consistent(summary, not_won, retried):
    """Assert that `not_won` matches the counts in `summary`, and `retried` its unknown seeds."""
    for outcome in ("unwinnable", "unknown"):
        assert not_won["seed"][not_won["outcome"] == outcome].nunique() == summary[outcome].item()
    assert 0 < len(not_won) == (summary["deals"] - summary["won"]).item()
    assert sorted(retried["seed"]) == sorted(not_won["seed"][not_won["outcome"] == "unknown"])


def test_spider_million_retries_unknown_deals(tmp_path, monkeypatch):
    monkeypatch.setattr("experiments.support.harness.QUICK_BUDGET", 3000)
    run_experiment("spider_million", "--quick", "--results", tmp_path)
    assert_tables_consistent(*(pd.read_parquet(tmp_path / f"{name}.parquet") for name in TABLE_NAMES))


def test_spider_million_stored_tables_are_consistent():
    assert_tables_consistent(*map(read_table, TABLE_NAMES))
    assert read_table("spider_million")["deals"].item() == 1_000_000
