"""Win rates with exact confidence intervals, and sample sizes for a given margin."""

from typing import Any, NamedTuple

from solver.core.errors import InputError
from solver.core.probability import compute_interval
from solver.core.results import OUTCOMES
from solver.core.sample_size import MIN_MARGIN, compute_sample_size
from solver.storage.outcome_counts import OutcomeCounts


class Rate(NamedTuple):
    share: float  # the fraction of deals known to be won
    low: float
    high: float


def rate_of(won: int, deals: int, unknown: int = 0, confidence: float = 0.95) -> Rate:
    """Return the win rate with its exact (Clopper-Pearson) interval.

    The lower end counts the `unknown` deals as losses, and the upper end counts them as wins.
    """
    if min(won, unknown) < 0 or deals < max(1, won + unknown):
        raise InputError(
            f"invalid counts won={won}, unknown={unknown}, deals={deals}; "
            "expected nonnegative counts with deals >= max(1, won + unknown)"
        )
    validate_confidence(confidence)
    return Rate(won / deals, *compute_interval(won, deals, unknown, confidence))


def summarize_counts(outcome_counts: OutcomeCounts) -> dict[str, Any]:
    """Return the counts, the rate and its interval, under the keys that `report` and the summary use."""
    rate = rate_of(
        outcome_counts.count_outcome("won"),
        outcome_counts.deal_count,
        outcome_counts.count_outcome("unknown"),
    )
    counts: dict[str, int] = {outcome: outcome_counts.count_outcome(outcome) for outcome in OUTCOMES}
    return {
        "deals": outcome_counts.deal_count,
        **counts,
        "rate": rate.share,
        "low": rate.low,
        "high": rate.high,
    }


def deals_needed(margin: float, share: float = 0.5, confidence: float = 0.95) -> int:
    """Return the fewest deals for which `rate_of` at the rate `share` is at most `2 * margin` wide."""
    if not (MIN_MARGIN <= margin < 0.5 and 0 <= share <= 1):
        raise InputError(
            f"invalid margin={margin} or share={share}; "
            f"expected {MIN_MARGIN} <= margin < 0.5 and 0 <= share <= 1"
        )
    validate_confidence(confidence)
    return int(compute_sample_size(margin, share, confidence))


def validate_confidence(confidence: float) -> None:
    if not 0 < confidence < 1:
        raise InputError(f"confidence must be between 0 and 1, such as 0.95; got {confidence}")
