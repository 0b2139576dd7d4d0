"""Sample sizes for a binomial interval of a given margin, fixed in advance or chosen in stages."""

import math
from bisect import bisect_left
from functools import cache
from typing import NamedTuple

from solver.core.errors import InputError
from solver.core.probability import compute_interval, compute_lower_bound

MIN_MARGIN = 1e-7  # needs 10^14 deals; far beyond that, a float no longer holds the count exactly
PILOT_DEAL_COUNT = 100
_MIN_GROWTH = 1.01  # stage totals are rounded up to its powers, so that few stages are needed


def parse_precision(raw_value: object) -> float:
    """Parse the `raw_value` of `--precision`, such as `0.5%` or 0.005, into a margin from 0 to 0.5."""
    text = str(raw_value).strip().removeprefix("±")
    try:
        margin = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        margin = math.nan
    if not MIN_MARGIN <= margin < 0.5:
        raise InputError(
            f"--precision must be a margin such as 0.5% or 0.005, from {MIN_MARGIN:.5%} to under 50%, "
            f"not {raw_value!r}"
        )
    return margin


def compute_sample_size(margin: float, rate: float, confidence: float = 0.95) -> float:
    """Return the fewest deals whose exact interval at `rate` is at most `2 * margin` wide.

    The result is an integer, or infinity for a `margin` below `MIN_MARGIN`.
    """
    if margin < MIN_MARGIN:
        return math.inf

    def is_sufficient(deal_count: int) -> bool:
        low, high = compute_interval(rate * deal_count, deal_count, confidence=confidence)
        return high - low <= 2 * margin

    max_deal_count = math.ceil(math.log(2 / (1 - confidence)) / (2 * margin**2))  # Hoeffding's inequality
    return 1 + bisect_left(range(1, max_deal_count), True, key=is_sufficient)


@cache
def compute_min_total(margin: float) -> int:
    """Return the fewest deals at which a staged run may stop: those that a rate of `3 * margin` needs.

    Without this minimum, a run that starts with few wins or few losses stops early, and the coverage of its
    interval falls to about 94%. `python -m experiments precision_coverage` calculates the coverage.
    """
    return int(compute_sample_size(margin, min(0.5, 3 * margin)))


def compute_pilot_size(margin: float) -> int:
    """Return the number of deals in the first stage."""
    return min(PILOT_DEAL_COUNT, compute_min_total(margin))


class Sample(NamedTuple):
    """The counts after a stage. The unknown deals widen the interval, as in `compute_interval`."""

    win_count: int
    deal_count: int
    unknown_count: int = 0

    def compute_margin(self) -> float:
        """Return half the width of the 95% interval."""
        low, high = compute_interval(*self)
        return (high - low) / 2

    def is_sufficient(self, margin: float) -> bool:
        """Return whether a run for `margin` stops at this sample."""
        return self.deal_count >= compute_min_total(margin) and self.compute_margin() <= margin

    def estimate_total(self, margin: float) -> float:
        """Return the number of deals that `margin` needs if the observed rates hold; it may be infinite."""
        win_rate, unknown_rate = self.win_count / self.deal_count, self.unknown_count / self.deal_count
        total = compute_sample_size(margin - unknown_rate / 2, win_rate + unknown_rate / 2)
        return max(total, compute_min_total(margin))

    def estimate_min_total(self, margin: float) -> float:
        """Return `estimate_total` for the most favourable rates within their 95% intervals."""
        low, high = compute_interval(*self)
        min_unknown_rate = compute_lower_bound(self.unknown_count, self.deal_count)
        return compute_sample_size(margin - min_unknown_rate / 2, min(low, 1 - high))

    def compute_next_total(self, margin: float) -> int:
        """Return the number of deals after the next stage. `estimate_min_total` must be finite.

        While the estimate is imprecise, a stage goes only part of the way to it, to avoid surplus deals.
        """
        partial_total = max(2 * self.deal_count, self.estimate_min_total(margin) / 2)
        total = max(min(self.estimate_total(margin), partial_total), self.deal_count + 1)
        rounded_total = math.ceil(_MIN_GROWTH ** math.ceil(math.log(total, _MIN_GROWTH)))
        return max(rounded_total, compute_min_total(margin))
