"""Helpers for the tests that create and inspect runs."""

from pathlib import Path

import pandas as pd

from solver.storage import writer

PYRAMID_JOB = "--game pyramid --passes 2 --jobs 1"


def use_small_parts(monkeypatch):
    """Make a run flush after every chunk, and split it into many parts."""
    monkeypatch.setattr(writer, "MAX_PART_BYTES", 4000)
    monkeypatch.setattr(writer, "SAVE_INTERVAL_SECONDS", 0)


def read_file_contents(run):
    return {path.name: path.read_bytes() for path in Path(run).glob("*.parquet")}


def read_seeds_with_all_readers(run):
    """Return the sorted seeds of `run` as pandas, Polars and DuckDB read them."""
    import duckdb
    import polars

    tables = [pd.read_parquet(run), polars.read_parquet(run), polars.read_parquet(f"{run}/*.parquet")]
    tables += [duckdb.sql(f"from '{run}/{pattern}'").df() for pattern in ("*.parquet", "**/*.parquet")]
    return [sorted(table["seed"]) for table in tables]
