"""Does Spider's expert deal at the right time? Run: python examples/deal_timing.py [DEAL_COUNT]"""

import sys
from collections import deque
from functools import partial
from random import Random
from typing import Any

import solver
from solver.analysis.paired import compare_many

DEAL_BONUSES = {"latest": -1.0, "a little early": 0.03, "early": 0.1, "earliest": 1.0}


class DealTiming(solver.Player):
    """The expert, but it adds `deal_bonus` to the chance of each line that ends in a deal."""

    def __init__(self, game: Any, random: Random, deal_bonus: float = 0.0) -> None:
        super().__init__(game, random)
        self.deal_bonus, self.pending_moves = deal_bonus, deque[str]()

    def choose(self, view: Any, moves: list[str]) -> str | None:
        if not self.pending_moves and (lines := self.expert_lines(view)):
            self.pending_moves += max(lines, key=self.score_line).moves  # A tie goes to the expert's line.
        return self.pending_moves.popleft() if self.pending_moves else None

    def score_line(self, line: Any) -> float:
        return line.chance + self.deal_bonus * (line.moves[-1] == "deal")


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
    runs = {
        name: solver.solve("spider", seeds, player=partial(DealTiming, deal_bonus=bonus), progress=True)
        for name, bonus in DEAL_BONUSES.items()
    }
    print(compare_many(runs, base=solver.solve("spider", seeds, player="expert", progress=True)).to_string())
