"""Binomial confidence bounds, and formatting of probabilities to the precision that they justify."""

import math

lazy from scipy.special import betaincinv

_ROUNDING_STEPS = (1, 5, 10)  # percentage points


def compute_lower_bound(success_count: float, trial_count: int, confidence: float = 0.95) -> float:
    """Return the lower end of the two-sided exact (Clopper-Pearson) interval for a binomial probability.

    `success_count` may be fractional. The upper end is 1 minus the lower bound for the failures.
    """
    tail_probability = (1 - confidence) / 2
    # The closed forms cover every run of one deal, which therefore starts 0.3 s sooner, without scipy.
    if success_count == 0:
        return 0.0
    if success_count == trial_count:
        return tail_probability ** (1 / trial_count)
    return float(betaincinv(success_count, trial_count - success_count + 1, tail_probability))


def compute_interval(
    success_count: float, trial_count: int, unknown_count: int = 0, confidence: float = 0.95
) -> tuple[float, float]:
    """Return the exact interval, with `unknown_count` trials as failures below and as successes above."""
    return (
        compute_lower_bound(success_count, trial_count, confidence),
        1 - compute_lower_bound(trial_count - success_count - unknown_count, trial_count, confidence),
    )


def format_probability(probability: float, trial_count: int = 0, with_range: bool = False) -> str:
    """Format `probability` as a percentage, which is 0% or 100% only if it is exactly 0 or 1.

    An estimate from `trial_count` > 0 trials is rounded to about half the width of its 95% interval.
    `with_range` appends that interval.
    """
    if probability in (0, 1):
        return f"{probability:.0%}"
    if not trial_count:
        return (
            "under 1%" if probability < 0.01 else "over 99%" if probability > 0.99 else f"{probability:.0%}"
        )
    low = 100 * compute_lower_bound(probability * trial_count, trial_count)
    high = 100 - 100 * compute_lower_bound((1 - probability) * trial_count, trial_count)
    step = min(_ROUNDING_STEPS, key=lambda step: abs(step - (high - low) / 2))
    rounded, range_step = step * round(100 * probability / step), min(step, 5)
    rounded_low, rounded_high = (
        range_step * math.floor(low / range_step),
        range_step * math.ceil(high / range_step),
    )
    if rounded == 0 or rounded_low == 0:
        return f"under {rounded_high}%"
    if rounded == 100 or rounded_high == 100:
        return f"over {rounded_low}%"
    return f"about {rounded}%" + f", between {rounded_low}% and {rounded_high}%" * with_range
