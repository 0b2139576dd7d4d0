"""A user's player, unchanged since release 0.4 stored its run."""

import solver


class Drawing(solver.Player):
    def choose(self, view, moves):
        removals = sorted(move for move in moves if move not in ("draw", "recycle"))
        return self.random.choice(removals) if removals else moves[0]
