"""Formatting of counts and percentages."""


def format_count(count: int, noun: str) -> str:
    """Return `count` with thousands separators and the singular or plural of `noun`: `1,200 deals`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def format_percent(fraction: float) -> str:
    """Format `fraction` (0 to 1) with two decimals, or more if it would round to 0% or 100%."""
    if fraction in (0, 1):
        return f"{fraction:.0%}"
    decimals = 2
    while decimals < 12 and round(100 * fraction, decimals) in (0, 100):
        decimals += 1
    return f"{fraction:.{decimals}%}"
