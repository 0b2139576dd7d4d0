import pyarrow.parquet as pq

from experiments.benchmarks.report_memory import create_large_run
from solver.storage.run_paths import list_parts


def test_create_large_run_writes_unique_seeds(tmp_path):
    create_large_run(tmp_path, deal_count=5, copy_count=3)
    assert len(list_parts(tmp_path)) == 3
    assert sorted(pq.read_table(tmp_path)["seed"].to_pylist()) == list(range(15))
