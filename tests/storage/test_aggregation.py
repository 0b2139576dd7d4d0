import pandas as pd
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from solver.core.results import OUTCOMES
from solver.storage.aggregation import collect_groups, count_outcomes_by_group
from solver.storage.parquet_io import rows_to_table
from solver.storage.rows import ResultRow

ROW_STRATEGY = st.builds(
    lambda seed, outcome, version: ResultRow(
        *("pyramid", None, "standard", "standard", "mine.py:P", "standard"),
        *(seed, outcome, None, None, None, None, 0, 0, 0, None, 1.0, version),
    ),
    st.integers(0, 12) | st.just(2**63 - 1),
    st.sampled_from(OUTCOMES[:3]),
    st.sampled_from(["0.5", "0.6", "0.6+edited"]),
)


@given(st.lists(st.lists(ROW_STRATEGY, max_size=8), min_size=1, max_size=5))
def test_aggregation_matches_pandas_on_concatenated_parts(lists):
    parts = list(map(rows_to_table, lists))
    rows: pd.DataFrame = pa.concat_tables(parts).to_pandas()
    rows = rows.assign(
        code=[version[4:] for version in rows["version"]], rank=rows["outcome"].map(OUTCOMES.index)
    )
    expected = {
        player_version: group.sort_values(["seed", "rank"])
        for player_version, group in rows.groupby("code", sort=False)
    }
    counts_by_group, rows_by_group = (
        count_outcomes_by_group(parts),
        collect_groups(parts, ["seed", "outcome"]),
    )
    assert {group.version for group in counts_by_group} == set(expected)
    for group, counts in counts_by_group.items():
        unique_rows = expected[group.version].drop_duplicates("seed")
        assert rows_by_group[group].to_pydict() == unique_rows[["seed", "outcome"]].to_dict("list")
        assert (counts.count_outcome("won"), counts.seconds) == (
            (unique_rows["outcome"] == "won").sum(),
            len(unique_rows),
        )
        assert counts.deal_count + counts.duplicate_count == len(expected[group.version])
