from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, binomtest

from solver.analysis.paired import compare, compare_many, compare_outcomes, compute_difference_bound
from solver.analysis.plots import plot_differences, plot_rates
from solver.analysis.tables import report

FIRST, SECOND = np.array(["won", "won", "lost", "lost"]), np.array(["won", "lost", "won", "lost"])


def build_paired_outcomes(*counts):
    """Return two outcome arrays from the counts won by both, only the first, only the second, and neither."""
    return FIRST.repeat(counts), SECOND.repeat(counts)


def build_run(outcomes, player="greedy"):
    key_columns = {
        "game": "spider",
        "suits": 4,
        "rules": "standard",
        "numbering": "standard",
        "options": "standard",
    }
    result_columns = {"length": 1, "nodes": 1, "seconds": 0.1, "version": "1"}
    return pd.DataFrame(
        {**key_columns, **result_columns, "player": player, "seed": range(len(outcomes)), "outcome": outcomes}
    )


@pytest.mark.parametrize(
    ("deal_count", "max_discordant", "max_rate", "confidence"),
    [(1, 1, 1, 0.95), (4, 4, 1, 0.8), (10, 10, 1, 0.95), (30, 30, 1, 0.95), (10_000, 30, 0.001, 0.95)],
)
def test_difference_bound_covers_every_true_difference(deal_count, max_discordant, max_rate, confidence):
    """Sum the exact probabilities of the outcomes. The upper end is this bound with the runs swapped."""
    counts = np.array(
        [pair for pair in product(range(max_discordant + 1), repeat=2) if sum(pair) <= max_discordant]
    )
    bounds = np.array([compute_difference_bound(*pair, deal_count, confidence) for pair in counts.tolist()])
    grid = max_rate * np.linspace(0.0001, 0.9999, 60) ** 2
    rates = np.array([pair for pair in product(grid, repeat=2) if sum(pair) < max_rate])
    ahead_rate, behind_rate, discordant = rates[:, :1], rates[:, 1:], counts.sum(axis=1)
    probabilities = binom.pmf(discordant, deal_count, ahead_rate + behind_rate) * binom.pmf(
        counts[:, 0], discordant, ahead_rate / (ahead_rate + behind_rate)
    )
    miss_rate = 1 - (probabilities * (bounds <= ahead_rate - behind_rate)).sum(axis=1)
    assert 0.5 < miss_rate.max() / ((1 - confidence) / 2) <= 1


@pytest.mark.parametrize(
    ("ahead", "behind", "deal_count"),
    [(1, 0, 3), (12, 3, 50), (3, 12, 16), (90_000, 2, 10**6), (2, 90_000, 10**6), (1500, 1400, 10_000)],
)
def test_difference_bound_is_the_dirichlet_quantile(ahead, behind, deal_count):
    weights = np.random.default_rng(0).dirichlet([ahead, behind + 1, deal_count - ahead - behind], 400_000)
    is_below = weights[:, 0] - weights[:, 1] < compute_difference_bound(ahead, behind, deal_count)
    assert is_below.mean() == pytest.approx(0.025, abs=0.001)


def test_compare_outcomes_interval_contains_that_of_every_resolution_of_unknown_deals():
    first, second = build_paired_outcomes(3, 6, 2, 9)
    unknown_indices = [0, 3, 9, 11]
    masked = first.astype(object)
    masked[unknown_indices] = "unknown"
    widened = compare_outcomes(masked, second)
    for outcomes in product(["won", "lost"], repeat=len(unknown_indices)):
        first[unknown_indices] = outcomes
        resolved = compare_outcomes(first, second)
        assert widened.low <= resolved.low and resolved.high <= widened.high


@pytest.mark.parametrize("counts", [(5, 12, 3, 30), (9, 0, 0, 1), (0, 7, 0, 0), (0, 1, 1, 0), (0, 0, 0, 1)])
def test_compare_outcomes_is_symmetric_and_matches_mcnemar(counts):
    first, second = build_paired_outcomes(*counts)
    comparison, swapped = compare_outcomes(first, second), compare_outcomes(second, first)
    assert (
        -1 <= comparison.low <= comparison.difference <= comparison.high <= 1
        and comparison.low < comparison.high
    )
    assert (swapped.low, swapped.high) == pytest.approx((-comparison.high, -comparison.low))
    discordant = counts[1] + counts[2]
    assert comparison.p == pytest.approx(binomtest(counts[1], discordant).pvalue if discordant else 1)


@pytest.mark.parametrize("confidence", [0.8, 0.95, 1 - 1e-5])
def test_interval_excludes_zero_iff_p_is_significant(confidence):
    for ahead, behind, tie_count in product(range(22), range(8), (1, 500)):
        comparison = compare_outcomes(*build_paired_outcomes(tie_count, ahead, behind, 0), confidence)
        assert (comparison.low > 0 or comparison.high < 0) == (comparison.p < 1 - confidence)


def test_compare_outcomes_discounts_lead_from_unknown_deals():
    comparison = compare_outcomes(np.array(["won"] * 50), np.array(["unknown"] * 50))
    assert (comparison.difference, comparison.unknown, comparison.p) == (1, 50, 1)
    assert comparison.low < 0


def test_compare_many_applies_bonferroni_correction():
    base = build_run(["won"] * 20 + ["lost"] * 80)
    runs = {
        f"+{extra_wins}": build_run(["won"] * (20 + extra_wins) + ["lost"] * (80 - extra_wins))
        for extra_wins in (6, 10, 0)
    }
    table = compare_many(runs, base)
    assert list(table["p"]) == pytest.approx([3 * 2**-5, 3 * 2**-9, 1])
    assert table["low"][1] == compare(runs["+10"], base, 1 - 0.05 / 3).low < compare(runs["+10"], base).low
    assert list(table["low"] > 0) == list(table["p"] < 0.05)
    (axes,) = plot_differences(table).axes
    assert list(axes.lines[2].get_xdata()) == pytest.approx([100 * table["low"][1], 100 * table["high"][1]])


def test_plot_rates_distinguishes_solver_from_player():
    table = report(pd.concat([build_run(["won"] * 10, "solver"), build_run(["won"] + ["lost"] * 9)]))
    figure = plot_rates(table, marks={"a guide": 0.08})
    assert [line.get_xdata()[0] for line in figure.axes[0].lines[1::2]] == [1.0, 0.1]
    known, played, mark = (text.get_text() for text in figure.legends[0].get_texts())
    assert "every card known" in known and "face-up" in played and mark == "a guide"
