"""Maximization of the score or card count, for positions whose goal is unreachable."""

from dataclasses import replace

from solver.core.jit.records import Array
from solver.core.limits import Limits
from solver.core.options import OptionValues
from solver.core.results import Line
from solver.core.solver import BestResult
from solver.games.pyramid.engine.deal import load_deal
from solver.games.pyramid.engine.targets import REQUIRED_CARDS, build_targets
from solver.games.pyramid.engine.workspace import UNWINNABLE, WON, WORKSPACE
from solver.games.pyramid.rules.goals import Goal, parse_goal
from solver.games.pyramid.rules.position import Position
from solver.games.pyramid.rules.referee import PyramidReferee
from solver.games.pyramid.search.beam import run_beam_search
from solver.games.pyramid.search.exact import solve_clearing, solve_targets

_SHORTENING_WIDTH = 256


def find_best_line(position: Position, rules: OptionValues, limits: Limits) -> BestResult:
    """Return the line that maximizes goal progress, or the score if there is no goal.

    The search stops once the goal is reached. A clearing line is preferred, because it advances a challenge
    to its next board.
    """
    maximizer = _Maximizer(position, rules, limits)
    best = maximizer.improve_line(())
    if best.clears_board or best.value >= maximizer.goal.amount or not parse_goal(rules):
        return best
    if not (moves := maximizer.find_clearing_line()):
        return best
    clearing = maximizer.improve_line(
        moves, must_clear=True, upper_bound=best.value if best.is_proved else None
    )
    if clearing.value >= best.value:
        return replace(clearing, is_proved=best.is_proved)
    return replace(best, best_clearing=clearing)


class _Maximizer:
    """A sequence of searches from one position, with a shared node budget."""

    def __init__(self, position: Position, rules: OptionValues, limits: Limits) -> None:
        self.goal = parse_goal(rules) or Goal(2**31)
        self._position, self._rules, self._budget = position, rules, limits.budget
        load_deal(WORKSPACE.deals, position, rules)
        self._buffers = WORKSPACE.get_buffers(limits.control, limits.memory)

    def find_clearing_line(self) -> Line:
        """Return any line that clears the board, or () if none is found."""
        status, move_count, node_count = solve_clearing(self._buffers, self._budget)
        self._budget -= node_count
        return WORKSPACE.decode_moves(move_count) if status == WON else ()

    def improve_line(
        self, moves: Line, must_clear: bool = False, upper_bound: int | None = None
    ) -> BestResult:
        """Return the best result, starting from the value of `moves` and stopping at `upper_bound`.

        With `must_clear`, only lines that clear the board count.
        """
        # 1. Raise the target to one above the best value, until a search fails.
        upper_bound = self.goal.amount if upper_bound is None else upper_bound
        value, status = self._compute_value(moves), WON
        while status == WON and value < upper_bound:
            targets = self._build_targets(value + 1, must_clear)
            status, move_count, node_count = solve_targets(self._buffers, targets, self._budget)
            self._budget -= node_count
            if status == WON:
                moves = WORKSPACE.decode_moves(move_count)
                value = self._compute_value(moves)

        # 2. Run one narrow beam for a shorter line of the same value.
        targets = self._build_targets(min(value, upper_bound), must_clear)
        _, move_count, _ = run_beam_search(
            self._buffers, targets, self._budget, _SHORTENING_WIDTH, len(moves)
        )
        moves = WORKSPACE.decode_moves(move_count) or moves
        value, clears = self._compute_value(moves), self._replay_moves(moves).is_cleared
        return BestResult(value, moves, status in (WON, UNWINNABLE), self.goal.format_amount(value), clears)

    def _build_targets(self, amount: int, must_clear: bool) -> Array:
        """Return the search targets for reaching `amount`, which also clear the board if `must_clear`."""
        deal = WORKSPACE.deals[0]
        targets = build_targets(deal, self._position, self.goal._replace(amount=amount))
        if must_clear:
            targets[:, REQUIRED_CARDS] |= deal["start"] & deal["clear_mask"]
        return targets

    def _replay_moves(self, moves: Line) -> PyramidReferee:
        return PyramidReferee(self._position, self._rules).replay(moves)

    def _compute_value(self, moves: Line) -> int:
        """Return the score, or the count of goal cards, after `moves`."""
        referee = self._replay_moves(moves)
        return referee.score if self.goal.rank is None else referee.collected
