"""The result types of solvers and players."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from operator import eq
from typing import Literal, NamedTuple

Line = tuple[str, ...]  # moves, in the game's notation
Outcome = Literal["won", "unwinnable", "unknown", "lost"]
Proof = Literal["blockade", "relaxation", "search"]  # the `reason` of an `unwinnable` result
Reason = Literal["budget", "timeout", "memory", "exhausted", "stuck", "resigned", "move cap"] | Proof

OUTCOMES: tuple[Outcome, ...] = ("won", "unwinnable", "unknown", "lost")
MOVE_CAP = 2000  # a player's game is lost after this many moves


@dataclass(frozen=True)
class SearchResult:
    """The unverified result for one deal. It is stored only after the referee has replayed `moves`."""

    outcome: Outcome
    moves: Line = ()
    nodes: int = 0
    reason: Reason | None = None
    other_threads_seconds: float = 0.0  # CPU time spent outside the calling thread


class RevealEvaluation(NamedTuple):
    """Fast estimates of the log-odds of winning after one reveal: for the actual and for sampled cards."""

    actual_log_odds: float
    sampled_log_odds: Sequence[float]  # by the same estimator, sampling the same unseen cards
    unseen_fraction: float  # the fraction of the hidden cards that were still unseen


def count_common_moves(first: Sequence[str], second: Sequence[str]) -> int:
    """Return the length of the longest common prefix of `first` and `second`."""
    return sum(takewhile(bool, map(eq, first, second, strict=False)))
