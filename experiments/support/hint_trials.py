"""Calibration tables, which compare the win probabilities in hints with the games' outcomes."""

import math

import pandas as pd

from experiments.support.doc_values import DocValues, format_table, read_rows

PROBABILITY_BINS = (0, 0.02, 0.1, 0.3, 0.6, 0.9, 1)


def build_calibration_table(trials: pd.DataFrame) -> pd.DataFrame:
    """Return expected and observed wins by probability bin and by rules.

    `trials` has the columns `rules`, `chance` and `won`. `spread` is the standard deviation of the wins.
    """
    bins = pd.cut(trials["chance"], PROBABILITY_BINS, include_lowest=True).map(
        lambda interval: f"{max(interval.left, 0):.0%} to {interval.right:.0%}"
    )
    groups = [*trials.groupby(bins, observed=True), *trials.groupby("rules", sort=False)]
    return pd.DataFrame(
        {
            "hints": name,
            "count": len(group),
            "expected_wins": group["chance"].sum(),
            "spread": math.sqrt((group["chance"] * (1 - group["chance"])).sum()),
            "wins": group["won"].sum(),
        }
        for name, group in groups
    )


def iter_calibration_values(name: str) -> DocValues:
    """Yield the doc values of calibration table `name`: its bins and its largest z-score."""
    rows = read_rows(name)
    table_rows = (
        (row.hints, row.count, f"{row.expected_wins:.0f} ±{2 * row.spread:.0f}", row.wins)
        for row in rows
        if row.hints.endswith("%")
    )
    yield "table", format_table("chance given, hints, wins expected, wins", table_rows)
    yield "worst", f"{max(abs(row.wins - row.expected_wins) / row.spread for row in rows):.1f}"
