"""Parsing of the counts, durations and memory sizes that options take."""

import math
import re
from decimal import Decimal

from solver.core.errors import InputError

MAX_TIMEOUT_SECONDS = 10**6
MEMORY_RANGE = range(2**20, 2**40 + 1)
_COUNT = re.compile(
    r"[0-9]{1,3}([,_][0-9]{3}){1,9}|[0-9]{1,30}(\.0)?|[0-9]{1,9}(\.[0-9]{1,20})?e\+?[0-9]{1,2}"
)
_SIZE = re.compile(r"([0-9]{1,15}(?:\.[0-9]{1,9})?) ?(?:([kmgt])(?:i?b)?)?")


def parse_count(name: str, raw_value: object, maximum: int) -> int:
    """Parse an integer from 1 to `maximum`, such as `2,000` or `2e6`. `name` appears in the error."""
    text = str(raw_value).strip().lower()
    if _COUNT.fullmatch(text):
        number = Decimal(re.sub("[,_]", "", text))
        if 1 <= number <= maximum and number == int(number):
            return int(number)
    raise InputError(f"{name} must be a whole number from 1 to {maximum:,}, not {raw_value!r}")


def parse_timeout(raw_value: object) -> float:
    """Parse the `raw_value` of `--timeout` into seconds, above 0 and up to `MAX_TIMEOUT_SECONDS`."""
    try:
        seconds = float(str(raw_value))
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= MAX_TIMEOUT_SECONDS:
        raise InputError(
            f"--timeout must be a number of seconds above 0, up to {MAX_TIMEOUT_SECONDS:,}, not {raw_value!r}"
        )
    return seconds


def parse_memory_size(raw_value: object) -> int:
    """Parse a size such as `4GB` into bytes. Units are powers of 1,024; the default unit is MB."""
    if match := _SIZE.fullmatch(str(raw_value).strip().lower()):
        size = int(float(match[1]) * 1024 ** " kmgt".index(match[2] or "m"))
        if size in MEMORY_RANGE:
            return size
    raise InputError(f"--memory must be a size from 1MB to 1TB, such as 500MB or 4GB, not {raw_value!r}")
