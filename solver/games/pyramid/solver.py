"""Pyramid's `Solver` implementation. The kernels are imported lazily."""

from solver.core.game import Game
from solver.core.limits import Limits
from solver.core.options import SEARCH_OPTION, Option, OptionValues
from solver.core.results import SearchResult
from solver.core.search_control import SearchControl
from solver.core.solver import BestResult, Solver
from solver.games.pyramid.rules.goals import parse_goal
from solver.games.pyramid.rules.position import Position
lazy from solver.games.pyramid.search.best import find_best_line
lazy from solver.games.pyramid.search.solve import solve_position


class PyramidSolver(Solver[Position]):
    options = (SEARCH_OPTION, Option("shortest", "Find a solution with the fewest moves.", False))
    shortening_options = {"shortest": True}
    relaxed_rule = "every card of the stock and the waste is always in play"
    default_budget = 50_000_000
    nodes_per_second = 3_000_000

    def __init__(self, game: Game[Position]) -> None:
        self._game = game
        if parse_goal(game.rules):
            self.hint_budget = self.default_budget

    def compile_kernels(self, options: OptionValues) -> None:
        deal, stopped_limits = self._game.deal(0), Limits(1, control=SearchControl(is_stopped=True))
        self.solve(deal, options, stopped_limits)
        if options["shortest"]:
            self.solve(deal, {**options, "search": "beam"}, stopped_limits)

    def solve(self, position: Position, options: OptionValues, limits: Limits) -> SearchResult:
        return solve_position(position, self._game.rules, options["search"], options["shortest"], limits)

    def drop_slow_options(self, options: OptionValues) -> OptionValues:
        return options

    def find_best_result(self, position: Position, limits: Limits) -> BestResult:
        return find_best_line(position, self._game.rules, limits)

    def get_weights_hash(self) -> None:
        """Return None: the search is exact, and has no weights."""
