"""A custom Spider judge: solve --seeds 0-99 --suits 1 --player examples/spider_judge.py:Tidy"""

from itertools import pairwise
from typing import Any

import solver


class Tidy(solver.Judge):
    """Rewards same-suit links, finished runs, empty columns and stock cards; penalizes face-down cards."""

    def value(self, view: Any) -> float:
        links = sum(
            card >= 0 and below == card + 1 for cards in view.columns for below, card in pairwise(cards)
        )
        empty_count = sum(not cards for cards in view.columns)
        return links + 15 * len(view.gone) + 3 * empty_count + len(view.stock) - sum(view.down)
