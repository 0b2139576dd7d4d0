"""Lists of numbers in which a separator may be a thousands separator, as in `1,200`."""

import re
from collections.abc import Callable
from itertools import pairwise

from solver.core.errors import InputError
from solver.core.parsing.files import quote_text

_SEPARATOR = "[, '\u00a0\u2019\u202f]"
_GROUPED_NUMBER = re.compile(rf"(?<![0-9_])[1-9][0-9]{{0,2}}(?:{_SEPARATOR}[0-9]{{3}}){{1,6}}(?![0-9_])")
_DIGIT_SEPARATOR = re.compile(f"(?<=[0-9]){_SEPARATOR}(?=[0-9])")
_ZERO_PADDED_GROUP = re.compile(rf"(?<![0-9])[1-9][0-9]*+{_SEPARATOR}0[0-9]{{2}}(?![0-9])")


def strip_thousands_separators(text: str) -> str:
    """Convert `4,103` to `4103`, for a field that holds one number. Return other `text` unchanged."""
    return _DIGIT_SEPARATOR.sub("", text) if _GROUPED_NUMBER.fullmatch(text) else text


def disambiguate_list(text: str) -> str:
    """Append a comma to the list `text` if `reject_ambiguous_list` would otherwise reject it."""
    return f"{text}," if _find_thousands_reading(text) else text


def reject_ambiguous_list(text: str, parse: Callable[[str], object]) -> None:
    """Raise `InputError` if the list `text` is also valid when read with thousands separators.

    `parse` validates that alternative reading, and raises `InputError` if it is invalid.
    """
    if _ZERO_PADDED_GROUP.search(text):
        suggestion = (
            _join_digit_groups(text) if _GROUPED_NUMBER.search(text) else _DIGIT_SEPARATOR.sub("", text)
        )
        raise InputError(
            f"{quote_text(text, 60)} seems to mark thousands; write {quote_text(suggestion, 60)}"
        )
    if not (joined := _find_thousands_reading(text)):
        return
    try:
        parse(joined)
    except InputError:
        return
    raise InputError(
        f"{quote_text(text, 60)} can be read in two ways: "
        f"write {quote_text(joined, 60)} if it marks thousands, "
        f"or end it with a comma, as {quote_text(text + ',', 61)}, if it is a list"
    )


def _find_thousands_reading(text: str) -> str | None:
    """Return `text` with its digit groups joined; None if its commas can only be list separators."""
    joined = _join_digit_groups(text)
    if joined == text or text.rstrip().endswith(","):
        return None
    return (
        joined
        if not _DIGIT_SEPARATOR.search(joined) or (_is_ascending(joined) and not _is_ascending(text))
        else None
    )


def _join_digit_groups(text: str) -> str:
    """Remove the thousands separators from the numbers in `text`."""
    return _GROUPED_NUMBER.sub(lambda number: strip_thousands_separators(number[0]), text)


def _is_ascending(text: str) -> bool:
    """Return whether the digit sequences in `text` are strictly increasing numbers."""
    return all(first < second for first, second in pairwise(map(float, re.findall("[0-9]+", text))))
