"""The search for how many moves to undo. A position that stays undecided never counts as lost."""

from contextlib import closing
from dataclasses import dataclass, replace
from typing import Literal

from solver.advisor.analyzer import Analyzer
from solver.advisor.determinization import generate_samples
from solver.advisor.parallel import iter_search_results
from solver.advisor.position_history import PositionHistory
from solver.advisor.review.winnability import choose_next_ply
from solver.core.game import Game
from solver.core.results import Line, SearchResult
from solver.core.solver import BestResult

UNDO_SAMPLE_COUNT = 10

# Search budgets in nominal seconds, as in `determinization.py`. All but the first grow with `search_scale`.
_QUICK_PLY_SECONDS = 0.1  # for all samples of one ply, in the first binary search
_PLY_SECONDS = 0.5  # the same, in the second
_BINARY_SEARCH_SECONDS = 2.0  # no further ply is searched after this total
_START_SECONDS = 2.5  # for ply 0, if no ply was solved
_BEST_RESULT_SECONDS = 0.4


@dataclass(frozen=True)
class UndoAdvice:
    """How many moves to undo, so that at least half of the samples reach `objective`.

    The objective `gain` is more progress than is reachable now, towards a goal that needs further boards.
    """

    move_count: int | None  # None if no such position was found
    sample_count: int = 0  # 0 if every card is known
    solved_count: int = 0  # samples that reach `objective`
    solution: Line = ()  # a win from the earlier position, if every card is known
    is_decided: bool = True  # False if an undecided position lies after the advised one, or there is none
    objective: Literal["win", "gain"] = "win"
    best_result: BestResult | None = None  # from the earlier position, for a gain with every card known


@dataclass
class _Sample[P]:
    """One deal's bounds: it is solved at each ply up to `won_ply`, and lost at each from `lost_ply`."""

    game: Game[P] | None  # its win condition is the objective; None if that is unknown for this sample
    start: P
    lost_ply: int
    won_ply: int = -1
    solution: Line = ()  # from `won_ply`


def find_undo_advice[P](analyzer: Analyzer[P], history: PositionHistory[P], search_scale: int) -> UndoAdvice:
    """Find the latest earlier position that is probably won or, failing that, gives more towards a goal.

    The samples keep every card revealed in `history`. `search_scale` >= 1 multiplies the node budgets.
    """
    analyzer, game, start = analyzer.without_slow_options, analyzer.game, history.positions[0]
    starts = [start] if game.is_fully_known(start) else generate_samples(game, start, UNDO_SAMPLE_COUNT)
    samples = [_Sample(game, sample_start, history.ply) for sample_start in starts]
    advice = _UndoSearch(analyzer, history, samples, search_scale).find_advice()
    if advice.move_count or not game.get_goal_progress(start):
        return advice
    gain_advice = _find_gain_advice(analyzer, history, starts, search_scale)
    return gain_advice if gain_advice.move_count or advice.is_decided else advice


def _find_gain_advice[P](
    analyzer: Analyzer[P], history: PositionHistory[P], starts: list[P], search_scale: int
) -> UndoAdvice:
    """Search with each sample's goal lowered to just above its proved maximum from the current position."""
    game = analyzer.game
    budget = int(_BEST_RESULT_SECONDS * search_scale * game.solver.nodes_per_second) // len(starts)

    def create_sample(sample_analyzer: Analyzer[P], start: P) -> _Sample[P]:
        best = sample_analyzer.find_best_result(game.referee(start).replay(history.moves).position())
        sample_game = game.with_goal_amount(best.value + 1) if best and best.is_proved else None
        return _Sample(sample_game, start, history.ply)

    if is_fully_known := game.is_fully_known(history.positions[0]):
        budget = game.solver.default_budget  # as for the maximum that the hint reports
    samples = list(iter_search_results(analyzer, create_sample, starts, budget))
    advice = _UndoSearch(analyzer, history, samples, search_scale).find_advice()
    if is_fully_known and advice.move_count:
        position = history.positions[history.ply - advice.move_count]
        advice = replace(advice, solution=(), best_result=analyzer.find_best_result(position))
    return replace(advice, objective="gain")


class _UndoSearch[P]:
    """Binary searches over the plies, which apply since every position before a winnable one is winnable."""

    def __init__(
        self, analyzer: Analyzer[P], history: PositionHistory[P], samples: list[_Sample[P]], search_scale: int
    ) -> None:
        self._analyzer, self._history, self._samples, self._scale = analyzer, history, samples, search_scale
        self._required_wins = (len(samples) + 1) // 2
        self._node_count = 0

    def find_advice(self) -> UndoAdvice:
        """Search for the latest winnable ply, and return the advice to undo to it."""
        # 1. Narrow the undecided plies with a small budget, and then with a larger one.
        budget = self._get_sample_budget(_QUICK_PLY_SECONDS)
        self._run_binary_search(budget)
        if not self._analyzer.limits.budget:
            self._run_binary_search(self._get_sample_budget(_PLY_SECONDS * self._scale))
            if self._won_ply < 0:
                self._search_ply(0, self._get_sample_budget(_START_SECONDS * self._scale))
        if (ply := self._won_ply) < 0:
            return UndoAdvice(None, is_decided=self._lost_ply == 0)

        # 2. Count the solved samples at the advised ply.
        self._search_ply(ply, 2 * budget, stops_early=False)
        move_count, is_decided = self._history.ply - ply, self._lost_ply == ply + 1
        if self._analyzer.game.is_fully_known(self._history.positions[0]):
            return UndoAdvice(move_count, solution=self._samples[0].solution, is_decided=is_decided)
        solved_count = sum(sample.won_ply >= ply for sample in self._samples)
        return UndoAdvice(move_count, len(self._samples), solved_count, is_decided=is_decided)

    @property
    def _won_ply(self) -> int:
        """Return the last ply at which the required number of samples is solved, or -1."""
        return sorted(sample.won_ply for sample in self._samples)[-self._required_wins]

    @property
    def _lost_ply(self) -> int:
        """Return the first ply at which the proofs rule out the required number of solved samples."""
        return sorted(sample.lost_ply for sample in self._samples)[-self._required_wins]

    def _get_sample_budget(self, seconds: float) -> int:
        """Return the node budget per sample at which all samples take at most about `seconds`."""
        return int(seconds * self._analyzer.game.solver.nodes_per_second) // max(len(self._samples), 2)

    def _run_binary_search(self, budget: int) -> None:
        """Search the plies between `_won_ply` and `_lost_ply`, with `budget` nodes per sample and ply."""
        analyzer, searched_plies = self._analyzer, list[int]()
        max_nodes = _BINARY_SEARCH_SECONDS * self._scale * analyzer.game.solver.nodes_per_second
        while (
            (ply := choose_next_ply(self._won_ply, self._lost_ply, searched_plies)) is not None
            and (analyzer.limits.budget or self._node_count < max_nodes)
            and not analyzer.timed_out
        ):
            self._search_ply(ply, budget)
            searched_plies.append(ply)

    def _search_ply(self, ply: int, budget: int, stops_early: bool = True) -> None:
        """Solve the samples that are undecided at `ply`; with `stops_early`, only until `ply` is decided."""

        def solve_sample(analyzer: Analyzer[P], sample: _Sample[P]) -> SearchResult:
            assert sample.game
            position = analyzer.game.referee(sample.start).replay(self._history.moves[:ply]).position()
            return replace(analyzer, game=sample.game).solve(position)

        samples = [item for item in self._samples if item.game and item.won_ply < ply < item.lost_ply]
        with closing(iter_search_results(self._analyzer, solve_sample, samples, budget)) as results:
            for sample in samples:
                if stops_early and not self._won_ply < ply < self._lost_ply:
                    return
                result = next(results)
                self._node_count += result.nodes
                if result.outcome == "won":
                    sample.won_ply, sample.solution = ply, result.moves
                elif result.outcome == "unwinnable":
                    sample.lost_ply = ply
