"""The ways in which a person's game counts as lost although it was neither given up nor played out."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

# Values of the `reason` column: a hint, an undo past a reveal, or opening the game with every card known.
ForfeitReason = Literal["hint", "undo", "solve"]

_FORFEIT_REASONS = frozenset(get_args(ForfeitReason))


def get_forfeit_reason(row: Mapping[str, Any]) -> ForfeitReason | None:
    """Return the reason of a stored game that was forfeited, and otherwise None."""
    return row["reason"] if row.get("reason") in _FORFEIT_REASONS else None


def is_lost_in_play(row: Mapping[str, Any]) -> bool:
    """Return whether a stored game was given up or played to a loss. Only then is its end a mistake."""
    return row["outcome"] == "lost" and get_forfeit_reason(row) is None
