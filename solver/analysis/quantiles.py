"""Exact quantiles of the length of wins and of the positions searched, from batches of rows."""

import math

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

LEVELS = {"min": 0, "p25": 0.25, "p50": 0.5, "p75": 0.75, "p90": 0.9, "p99": 0.99, "max": 1}
METRICS = {"length": "moves in a win", "nodes": "positions searched"}  # descriptions by row column
COLUMNS = [f"{metric}_{level}" for metric in METRICS for level in LEVELS]


class Histogram:
    """The count of each distinct integer, whose memory depends on their range and not on the row count."""

    def __init__(self) -> None:
        self._values, self._counts = np.zeros(0, np.int64), np.zeros(0, np.int64)

    def add_values(self, values: np.ndarray) -> None:
        values, counts = np.unique(values, return_counts=True)
        self._values, indices = np.unique(np.append(self._values, values), return_inverse=True)
        self._counts = np.bincount(indices, np.append(self._counts, counts)).astype(np.int64)

    def compute_quantile(self, level: float) -> float:
        """Return the quantile at `level` (0 to 1), interpolated as in pandas, or NaN if there is no value."""
        if not len(self._values):
            return math.nan
        cumulative_counts = self._counts.cumsum()
        rank = level * (cumulative_counts[-1] - 1)
        low, high = self._values[cumulative_counts.searchsorted([math.floor(rank), math.ceil(rank)], "right")]
        return round(float(low + (high - low) * (rank % 1)), 2)


class RowQuantiles:
    """An accumulator of `METRICS` over one group's rows."""

    def __init__(self) -> None:
        self._histograms = {metric: Histogram() for metric in METRICS}

    def add_rows(self, rows: pa.Table) -> None:
        win_lengths = rows["length"].filter(pc.equal(rows["outcome"], "won"))
        self._histograms["length"].add_values(win_lengths.drop_null().to_numpy())
        self._histograms["nodes"].add_values(rows["nodes"].drop_null().to_numpy())

    def to_record(self) -> dict[str, float]:
        """Return the value of each of `COLUMNS`."""
        return {
            f"{metric}_{name}": histogram.compute_quantile(level)
            for metric, histogram in self._histograms.items()
            for name, level in LEVELS.items()
        }
