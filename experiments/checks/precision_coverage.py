"""Calculate the exact coverage of the interval at which `--precision` stops."""

from collections import defaultdict

import numpy as np
import pandas as pd
from scipy.stats import binom

from experiments.support.doc_values import DocValues, read_table
from experiments.support.harness import Harness, experiment_command
from solver.core.formatting import format_percent
from solver.core.probability import compute_interval
from solver.core.sample_size import Sample, compute_pilot_size, compute_sample_size

# The stopping rule is symmetric in wins and losses. The work grows quickly as the margin shrinks.
RATES_BY_MARGIN = {
    0.1: np.geomspace(0.005, 0.5, 200),
    0.05: np.geomspace(0.005, 0.5, 200),
    0.02: np.geomspace(0.005, 0.5, 100),
    0.005: np.array([0.005, 0.01, 0.02, 0.095]),
}
MIN_PROBABILITY = 1e-8  # A less probable sample is not followed, and counts as a miss.


@experiment_command
def main(harness: Harness) -> None:
    records = []
    for margin, rates in list(RATES_BY_MARGIN.items())[: 1 if harness.quick else None]:
        coverages, mean_totals = compute_coverage(margin, rates)
        fixed_totals = [compute_sample_size(margin, rate) for rate in rates]
        records.append(
            {
                "name": f"±{100 * margin:g}%",
                "rates": len(rates),
                "held": coverages.min(),
                "deal_ratio": np.median(mean_totals / fixed_totals),
            }
        )
    harness.save_table("precision_coverage", pd.DataFrame(records), seeds="none; it is a calculation")


def compute_coverage(margin: float, rates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the coverage and the mean number of deals of a run for `margin`, at each true rate."""
    coverages, mean_totals = np.zeros(len(rates)), np.zeros(len(rates))
    # By stage total and previous total: the probability of each previous win count, with a column per rate.
    pending: dict[int, dict[int, dict[int, np.ndarray]]] = defaultdict(lambda: defaultdict(dict))
    pending[compute_pilot_size(margin)][0][0] = np.ones(len(rates))
    while pending:
        total = min(pending)
        probabilities = np.zeros((total + 1, len(rates)))
        for previous_total, by_win_count in pending.pop(total).items():
            size = total - previous_total
            stage = binom.pmf(np.arange(size + 1)[:, None], size, rates)
            for win_count, probability in by_win_count.items():
                probabilities[win_count : win_count + size + 1] += probability * stage
        for win_count in np.flatnonzero(probabilities.max(axis=1) >= MIN_PROBABILITY).tolist():
            sample, probability = Sample(win_count, total), probabilities[win_count].copy()
            if sample.is_sufficient(margin):
                low, high = compute_interval(*sample)
                coverages += probability * ((low <= rates) & (rates <= high))
                mean_totals += probability * total
            else:
                pending[sample.compute_next_total(margin)][total][win_count] = probability
    return coverages, mean_totals


def iter_doc_values() -> DocValues:
    table = read_table("precision_coverage")
    yield "held", format_percent(table["held"].min())
    yield "cases", str(table["rates"].sum())
