import numpy as np
import pytest
from scipy.stats import binom, binomtest

from solver.analysis.rates import deals_needed, rate_of
from solver.core.formatting import format_percent


@pytest.mark.parametrize(("won", "deals"), [(0, 10), (1, 1), (149, 306), (9731, 10000), (10000, 10000)])
def test_rate_of_matches_scipy_exact_interval(won, deals):
    assert rate_of(won, deals)[1:] == pytest.approx(binomtest(won, deals).proportion_ci(method="exact"))


@pytest.mark.parametrize("confidence", [0.8, 0.95, 0.999])
@pytest.mark.parametrize("deal_count", [1, 2, 10, 57, 1000])
def test_rate_of_covers_every_true_rate(deal_count, confidence):
    win_counts = np.arange(deal_count + 1)
    _, lows, highs = np.array([rate_of(won, deal_count, confidence=confidence) for won in win_counts]).T
    rates = np.concatenate([lows[1:] - 1e-12, highs[:-1] + 1e-12])[:, None]  # coverage is least at these
    coverage = (binom.pmf(win_counts, deal_count, rates) * ((lows <= rates) & (rates <= highs))).sum(axis=1)
    assert coverage.min() >= confidence


def test_rate_of_widens_interval_by_unknown_deals():
    assert rate_of(40, 100, unknown=10) == (0.4, rate_of(40, 100).low, rate_of(50, 100).high)


@pytest.mark.parametrize(("share", "deals"), [(0.08, 100), (0.5, 200), (0.999, 10000)])
@pytest.mark.parametrize("undecided", [(0, 0), (0.1, 0), (0, 0.5)])
def test_rate_of_covers_true_rate_with_unknown_deals(share, deals, undecided):
    random = np.random.default_rng(0)
    wins = random.binomial(deals, share, 4000)
    missed, unproved = random.binomial(wins, undecided[0]), random.binomial(deals - wins, undecided[1])
    rates = np.array([rate_of(w - m, deals, m + u) for w, m, u in zip(wins, missed, unproved, strict=True)])
    covered = np.mean((rates[:, 1] <= share) & (share <= rates[:, 2]))
    assert 0.95 < covered <= (1 if any(undecided) else 0.99)


@pytest.mark.parametrize(("margin", "share"), [(0.01, 0.5), (0.005, 0.08), (0.001, 1), (0.1, 0.3)])
def test_deals_needed_is_minimal(margin, share):
    def compute_margin(deals):
        _, low, high = rate_of(share * deals, deals)
        return (high - low) / 2

    needed = deals_needed(margin, share)
    assert compute_margin(needed) <= margin < compute_margin(needed - 1)


def test_format_percent_never_rounds_to_zero_or_hundred():
    assert list(map(format_percent, [0, 1, 0.08, 0.99999, 2e-6])) == [
        "0%",
        "100%",
        "8.00%",
        "99.999%",
        "0.0002%",
    ]
