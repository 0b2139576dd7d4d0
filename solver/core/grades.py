"""The difficulty scale of a game's deals, and the thresholds between its grades."""

from collections.abc import Mapping
from typing import Any, NamedTuple

GRADES = ("easy", "medium", "hard")
MIN_LOSS_PENALTY = 0.1  # the penalty of a lost game that made full progress


class DifficultyScale(NamedTuple):
    """A deal's difficulty is the mean penalty, from 0 to 1, over the games of several built-in players."""

    games_per_player: dict[str, int]  # by player name
    # The maximum difficulty of an easy and of a medium deal. `python -m experiments grade_checks --fit`
    # prints the data behind them. None if the rules have no preset thresholds; grading then fits them.
    thresholds: tuple[float, float] | None
    # The row column that measures a lost game's progress, with its initial and its final value.
    progress_metric: tuple[str, int, int]

    def compute_penalty(self, row: Mapping[str, Any]) -> float:
        """Return 0 for a won `row`, else `MIN_LOSS_PENALTY` to 1: the earlier the loss, the higher."""
        if row["outcome"] == "won":
            return 0.0
        column, start, end = self.progress_metric
        remaining_fraction = min(max((end - row[column]) / (end - start), 0), 1)
        return float(MIN_LOSS_PENALTY + (1 - MIN_LOSS_PENALTY) * remaining_fraction)

    def compute_difficulty(self, total_penalty: float) -> float:
        """Return the mean penalty per game, given the `total_penalty` of one deal's games."""
        return round(total_penalty / sum(self.games_per_player.values()), 4)


def get_grade(difficulty: float, thresholds: tuple[float, float]) -> str:
    """Return the entry of `GRADES` for `difficulty`; each of `thresholds` is an inclusive maximum."""
    return GRADES[sum(difficulty > threshold for threshold in thresholds)]
