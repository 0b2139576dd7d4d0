"""The entry point for hints, shared by the CLI, the coach, the web pages and the Python API."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import Any

from solver.advisor.analyzer import Analyzer, Verdicts
from solver.advisor.assessment import Assessment, ScoredLine
from solver.advisor.determinization import SampleOutcomes, solve_samples
from solver.advisor.planner import LinePlanner
from solver.advisor.position_history import PositionHistory
from solver.advisor.undo_advice import find_undo_advice
from solver.core.compilation import compile_on_spare_cores
from solver.core.errors import InputError
from solver.core.game_record import GameRecord
from solver.core.process_setup import count_usable_cores
from solver.core.results import Line, SearchResult
from solver.core.terminal_state import get_terminal_state
from solver.games import list_hint_compilation_tasks

DEFAULT_LINE_COUNT = 3
_UNDECIDED_POSITION_SECONDS = 3.0  # nominal, for a fully known position that the hint budget leaves unknown


class Advisor[P]:
    """Computes hints from every card known in `start`. A hint depends only on `start` and `moves`."""

    def __init__(self, analyzer: Analyzer[P]) -> None:
        self._analyzer, self._game = analyzer, analyzer.game
        self._cache: dict[Hashable, Any] = {}
        self._last_history: PositionHistory[P] | None = None

    def assess_position(
        self, start: P, moves: Sequence[str] = (), line_count: int = DEFAULT_LINE_COUNT
    ) -> Assessment[P]:
        """Assess the position after `moves`: whether it can be won, and the best `line_count` lines."""
        return self._analyzer.run_task(
            lambda analyzer: self.assess_in_task(analyzer, start, moves, line_count)
        )

    def assess_in_task(
        self,
        analyzer: Analyzer[P],
        start: P,
        moves: Sequence[str],
        line_count: int = DEFAULT_LINE_COUNT,
        *,
        refine: bool = True,
        search_scale: int = 1,
        on_update: Callable[[SampleOutcomes], None] = lambda outcomes: None,
    ) -> Assessment[P]:
        """Assess as `assess_position` does, under the limits of a running task's `analyzer`.

        Without `refine` only a first, short pass runs, and there is no undo advice. `search_scale` >= 1
        multiplies the budgets after that pass. `on_update` receives the improving sample outcomes.
        """
        history = self._create_history(start, moves)

        def compute_verdicts(result: SearchResult) -> Verdicts:
            result = _refine_result(analyzer, history, result, search_scale) if refine else result
            return analyzer.compute_verdicts(history.position, result)

        with self._compile_on_spare_cores(history.position):
            assessment = self._assess_lines(analyzer, history, line_count, compute_verdicts)
            if not assessment.verdicts:
                sampling = solve_samples(analyzer, history.position, refine, search_scale, on_update)
                lines = [_clamp_line(line, sampling.outcomes) for line in assessment.lines]
                assessment = replace(assessment, sampling=sampling, lines=lines)
        if refine and history.moves and assessment.lacks_win:
            advice = find_undo_advice(analyzer, history, search_scale)
            if not analyzer.timed_out and (advice.move_count or assessment.looks_lost):
                assessment = replace(assessment, undo_advice=advice)
        return replace(assessment, is_incomplete=analyzer.timed_out)

    def recommend_lines(self, start: P, moves: Sequence[str] = ()) -> Assessment[P]:
        """Compute only the lines. Skipping samples and per-move verdicts makes this much faster."""
        history = self._create_history(start, moves)

        def assess_lines(analyzer: Analyzer[P]) -> Assessment[P]:
            compute_verdicts = partial(_compute_position_verdict, analyzer, history.position)
            return self._assess_lines(analyzer, history, DEFAULT_LINE_COUNT, compute_verdicts)

        with self._compile_on_spare_cores(history.position):
            return self._analyzer.run_task(assess_lines)

    def _compile_on_spare_cores(self, position: P) -> AbstractContextManager[None]:
        """Return a context in which a cache miss starts to compile the other kernels of a hint."""
        game = self._game
        return compile_on_spare_cores(
            lambda: list_hint_compilation_tasks(game, game.is_fully_known(position))
        )

    def _create_history(self, start: P, moves: Sequence[str]) -> PositionHistory[P]:
        """Replay `moves`. Raise `InputError` if the game continues with a face-up card that is unknown."""
        game, history, start = self._game, self._last_history, self._game.infer_unknown_cards(start)
        if history and history.start == start:
            history = history.replace_moves(tuple(moves))
        else:
            history = PositionHistory(GameRecord(game, start).play(*moves))
        self._last_history = history
        locations = game.list_unnamed_cards(history.position)
        if locations and not get_terminal_state(game, history.position):
            raise InputError(f"a face-up card is typed as ?? ({locations[0]}); name it, or use --interactive")
        return history

    def _assess_lines(
        self,
        analyzer: Analyzer[P],
        history: PositionHistory[P],
        line_count: int,
        compute_verdicts: Callable[[SearchResult], Verdicts],
    ) -> Assessment[P]:
        """Compute lines with the solver if every card is known, and otherwise with the expert.

        `compute_verdicts` receives the result of the solver's first search.
        """
        game, position = self._game, history.position
        planner = LinePlanner(analyzer, history, max(line_count, DEFAULT_LINE_COUNT), self._cache)
        is_over, verdicts = get_terminal_state(game, position) is not None, None
        if game.is_fully_known(position):
            verdicts = compute_verdicts(planner.plan_solution())
            line = verdicts.best_result.moves if verdicts.best_result else verdicts.result.moves
            if verdicts.result.outcome == "unknown":
                line = planner.plan_fallback_line()
            lines = [] if is_over else _list_solver_lines(history, verdicts, line)
        else:
            advice = [] if is_over else planner.plan_expert_lines()
            lines = [ScoredLine(entry.moves, entry.win_probability, entry.trial_count) for entry in advice]
            if analyzer.timed_out or game.uncalibrated_reason:
                lines = [replace(entry, win_probability=None, trial_count=0) for entry in lines]
            line = lines[0].moves if lines else ()
        repeats_position = history.repeats_position(history.ply, line)
        return Assessment(
            game, position, line, repeats_position, lines[:line_count], verdicts, analyzer.timed_out
        )


def _clamp_line(line: ScoredLine, outcomes: SampleOutcomes) -> ScoredLine:
    """Return `line` with a win probability that the proved losses in `outcomes` do not refute."""
    if line.win_probability is None:
        return line
    return replace(line, win_probability=outcomes.clamp_win_probability(line.win_probability))


def _refine_result[P](
    analyzer: Analyzer[P], history: PositionHistory[P], result: SearchResult, search_scale: int
) -> SearchResult:
    """Search again on all cores, if `result` reached a default budget that is less than a few seconds."""
    solver = analyzer.game.solver
    budget = search_scale * max(
        int(_UNDECIDED_POSITION_SECONDS * solver.nodes_per_second), solver.hint_budget
    )
    if result.reason != "budget" or analyzer.limits.budget or budget <= result.nodes:
        return result
    limits = replace(analyzer.limits, threads=count_usable_cores())
    return replace(analyzer, limits=limits).solve(history.position, budget)


def _compute_position_verdict[P](analyzer: Analyzer[P], position: P, result: SearchResult) -> Verdicts:
    """Return the verdicts for `result`, without those for each move and for the relaxed rule."""
    best_result = analyzer.find_best_result(position) if result.outcome == "unwinnable" else None
    return Verdicts(result, {}, best_result=best_result)


def _list_solver_lines[P](
    history: PositionHistory[P], verdicts: Verdicts, recommended_line: Line
) -> list[ScoredLine]:
    """Return full solutions if the position is won, and otherwise single moves.

    `recommended_line` is first. Alternatives whose first move repeats a position are omitted.
    """
    outcome = verdicts.result.outcome
    alternatives = {
        move: result.moves or (move,)
        for move, result in verdicts.move_results.items()
        if result.outcome == outcome
        and (move,) != recommended_line[:1]
        and not history.repeats_position(history.ply, (move,))
    }
    leading_lines = (
        [recommended_line if outcome == "won" else recommended_line[:1]] if recommended_line else []
    )
    win_probability = {"won": 1.0, "unwinnable": 0.0}.get(outcome)
    return [ScoredLine(moves, win_probability) for moves in [*leading_lines, *alternatives.values()]]
