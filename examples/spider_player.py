"""A custom Spider player: solve --seeds 0-99 --suits 1 --player examples/spider_player.py:Builder"""

from itertools import pairwise
from typing import Any

import solver


class Builder(solver.Player):
    """Plays the move that minimizes `count_disorder`. If none reduces it, fills empty columns and deals."""

    is_filling_columns = False

    def choose(self, view: Any, moves: list[str]) -> str | None:
        self.random.shuffle(moves)
        successors = {move: self.game.referee(view).replay([move]).view() for move in moves if move != "deal"}
        best = min(successors, key=lambda move: count_disorder(successors[move]), default=None)
        if best and not self.is_filling_columns and count_disorder(successors[best]) < count_disorder(view):
            return best
        self.is_filling_columns = "deal" not in moves
        if "deal" in moves:
            return "deal"
        filling_moves = (
            move for move in successors if successors[move].columns.count(()) < view.columns.count(())
        )
        return next(filling_moves, None) if view.stock else None


def count_disorder(view: Any) -> int:
    """Return the face-down cards, plus nonempty columns, plus twice the breaks in same-suit runs."""
    breaks = sum(below != card + 1 or card < 0 for cards in view.columns for below, card in pairwise(cards))
    return sum(view.down) + sum(map(bool, view.columns)) + 2 * breaks
