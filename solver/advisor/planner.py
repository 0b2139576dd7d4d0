"""Selection of lines such that repeatedly playing the first move of a hint terminates.

Independent searches from consecutive positions can cycle, so a hint continues the line of the previous hint.
No state survives between commands, but searches are deterministic. The planner therefore recomputes the
earlier hints from a milestone, and searches again only where the played moves deviate from them.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from solver.advisor.analyzer import Analyzer
from solver.advisor.position_history import PositionHistory
from solver.core.expert import LineEvaluation
from solver.core.results import Line, SearchResult, count_common_moves
from solver.core.verification import verify_result

COSTLY_MOVE_THRESHOLD = 0.05  # a move that loses this much win probability should be reversed
_EASY_BUDGET = 15_000  # nodes
_MAX_TRACKED_DEVIATIONS = 8  # after this many, the planner skips exponentially more plies
_MAX_ALTERNATIVE_MOVES = 8  # first moves that are tried for a non-repeating solution
_MAX_CACHE_SIZE = 1000


class LinePlanner[P]:
    """Plans lines from `history.position`. `cache` memoizes searches across hints with the same analyzer."""

    def __init__(
        self, analyzer: Analyzer[P], history: PositionHistory[P], line_count: int, cache: dict[Hashable, Any]
    ):
        self._analyzer, self._history, self._line_count, self._cache = analyzer, history, line_count, cache
        self._game = analyzer.game

    def plan_expert_lines(self) -> list[LineEvaluation]:
        """Return the expert's lines, best first, for a position with unknown cards."""
        return self._resume_plan(self._history.milestones[-1], self._rank_expert_lines)

    def plan_solution(self) -> SearchResult:
        """Solve a fully known position, preferring the solution that earlier hints recommended."""
        history = self._history
        result = self._solve_at_ply(history.ply, self._get_budget(history.ply))
        if result.outcome == "unwinnable" or (result.outcome == "won" and not result.moves):
            return result
        if self._analyzer.options != self._analyzer.without_slow_options.options:
            # These options are too slow to recompute earlier hints.
            solutions = self._choose_solution(history.ply)
        else:
            # Keep an expensive solution until a milestone that is cheap to solve, so it is never lost.
            easy_plies = (
                ply for ply in history.milestones[:0:-1] if self._solve_at_ply(ply, _EASY_BUDGET).moves
            )
            solutions = self._resume_plan(
                next(easy_plies, 0), self._choose_solution, stop_without_plan=result.outcome != "won"
            )
        if not solutions:
            return result
        return verify_result(SearchResult("won", solutions[0].moves), self._game.referee(history.position))

    def plan_fallback_line(self) -> Line:
        """Return the expert's line for an undecided position, or () if there is no non-repeating one."""
        if self._game.expert is None or self._analyzer.timed_out:
            return ()
        line = self._analyzer.get_expert().choose_line(self._history.position, self._analyzer.limits.control)
        return self._history.find_non_repeating_line(self._history.ply, line) or ()

    def _resume_plan(
        self, ply: int, create_plan: Callable[[int], list[LineEvaluation]], stop_without_plan: bool = False
    ) -> list[LineEvaluation]:
        """Follow the plans from `ply` along the played moves, and return the unplayed part of the last plan.

        `create_plan(ply)` returns lines, best first, and is called again after each deviation. With
        `stop_without_plan`, an empty plan at or after the last milestone is the result.
        """
        history, deviation_count = self._history, 0
        while True:
            lines = self._get_or_compute(
                (history.records[ply], create_plan.__name__, self._line_count), partial(create_plan, ply)
            )
            played = history.moves[ply:]
            common_length = count_common_moves(lines[0].moves, played) if lines else 0
            if not played or (not lines and stop_without_plan and ply >= history.milestones[-1]):
                return lines
            if common_length == len(played) < len(lines[0].moves):
                matching_lines = (
                    line
                    for line in lines
                    if line.moves[:common_length] == played and line.moves[common_length:]
                )
                return [replace(line, moves=line.moves[common_length:]) for line in matching_lines]
            deviation_count += 1
            stride = 2 ** max(deviation_count - _MAX_TRACKED_DEVIATIONS, 0)
            ply = min(max(ply + common_length + stride, history.milestones[-1]), history.ply)

    def _rank_expert_lines(self, ply: int) -> list[LineEvaluation]:
        """Return the expert's lines at `ply`: the non-repeating ones, unless those are much worse."""
        expert, position = self._analyzer.get_expert(), self._history.positions[ply]
        if self._game.list_unnamed_cards(position):  # a face-up card was skipped without being named
            return []
        advice = self._get_or_compute(
            (position, "advice", self._line_count),
            lambda: expert.rank_lines(position, self._line_count, self._analyzer.limits.control),
        )
        detours = (self._history.find_non_repeating_line(ply, line.moves) for line in advice)
        non_repeating = [
            replace(line, moves=detour) for line, detour in zip(advice, detours, strict=True) if detour
        ]
        if not non_repeating:
            return advice
        is_acceptable = non_repeating[0].win_probability > advice[0].win_probability - COSTLY_MOVE_THRESHOLD
        return non_repeating if is_acceptable else advice

    def _choose_solution(self, ply: int) -> list[LineEvaluation]:
        """Return a one-line plan with a solution from `ply`, non-repeating if possible, or [] if unsolved."""
        if not (solution := self._solve_at_ply(ply, self._get_budget(ply)).moves):
            return []
        non_repeating = (
            self._history.find_non_repeating_line(ply, line) for line in self._iter_solutions(ply, solution)
        )
        return [LineEvaluation(next(filter(None, non_repeating), solution), 1.0)]

    def _iter_solutions(self, ply: int, solution: Line) -> Iterator[Line]:
        """Yield `solution`, then the result of a short search after other first moves (() on failure)."""
        yield solution
        position = self._history.positions[ply]
        legal_moves = self._game.referee(position).legal_moves()
        for move in [move for move in legal_moves if move != solution[0]][:_MAX_ALTERNATIVE_MOVES]:
            yield self._analyzer.without_slow_options.solve(position, _EASY_BUDGET, (move,)).moves

    def _get_budget(self, ply: int) -> int:
        """Return the node budget at `ply`: the full one for an initial deal, to match the solver's wins."""
        game = self._game

        def get_pile_sizes(position: P) -> list[tuple[int, int]]:
            return [(len(pile.cards), pile.face_down_count) for pile in game.build_layout(position).piles]

        start = self._history.positions[0]
        is_initial_deal = ply == 0 and get_pile_sizes(start) == get_pile_sizes(game.deal(0))
        return game.solver.default_budget if is_initial_deal else game.solver.hint_budget

    def _solve_at_ply(self, ply: int, budget: int) -> SearchResult:
        """Solve the position after `ply` moves within `budget` nodes. The result is cached."""
        position = self._history.positions[ply]
        return self._get_or_compute((position, budget), lambda: self._analyzer.solve(position, budget))

    def _get_or_compute[T](self, key: Hashable, search: Callable[[], T]) -> T:
        """Return the cached result for `key`, or call `search`. Nothing is cached after a timeout."""
        if key in self._cache:
            return self._cache[key]
        result = search()
        if len(self._cache) >= _MAX_CACHE_SIZE:
            self._cache.clear()
        if not self._analyzer.timed_out:
            self._cache[key] = result
        return result
