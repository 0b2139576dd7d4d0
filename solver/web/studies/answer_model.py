"""The Solve page's answer as typed data, and the background tasks that compute it."""

from dataclasses import dataclass, replace
from typing import Any

import msgspec

from solver.advisor.analyzer import Analyzer, Verdicts
from solver.advisor.assessment import Assessment, ScoredLine
from solver.advisor.determinization import SampleOutcomes, SamplingResult
from solver.advisor.undo_advice import UndoAdvice
from solver.core.game import Game
from solver.core.limits import Limits
from solver.core.results import Line, SearchResult
from solver.web.task_messages import allow_preemption, report_partial_result
from solver.web.tasks import HINT_TIMEOUT_SECONDS, get_advisor

_SEARCH_SCALE_GROWTH, _MAX_SEARCH_SCALE = 4, 16
_REFINEMENT_TIMEOUT_SECONDS = 60  # for a search scale of 1


@dataclass(frozen=True)
class Answer:
    """An `Assessment` without its game and position, which the study that caches it supplies."""

    prefix_moves: Line  # the moves from the start to the assessed position
    recommended_line: Line
    lines: tuple[ScoredLine, ...] = ()  # the expert's, if some cards are unknown
    repeats_position: bool = False
    verdicts: Verdicts | None = None
    timed_out: bool = False
    sampling: SamplingResult | None = None
    undo_advice: UndoAdvice | None = None
    is_incomplete: bool = False  # see `Assessment`; such an answer is stored only while `is_refining`
    is_clear: bool = True  # see `Assessment`
    is_refining: bool = False  # provisional, until `refine_answer` has run at `search_scale`
    search_scale: int = 1  # multiplies the node budgets
    is_shortened: bool = False  # a search for a shorter win has run
    saved_move_count: int | None = None  # by that search

    @property
    def is_won(self) -> bool:
        return self.verdicts is not None and self.verdicts.result.outcome == "won"

    @property
    def can_search_longer(self) -> bool:
        return not (self.is_clear or self.is_refining) and self.search_scale < _MAX_SEARCH_SCALE

    def with_longer_search(self) -> Answer:
        """Return this answer as a provisional one that awaits the next search scale, if it can improve."""
        if self.is_clear and not self.is_refining:
            return self
        search_scale = min(self.search_scale * _SEARCH_SCALE_GROWTH, _MAX_SEARCH_SCALE)
        return replace(self, is_refining=True, search_scale=search_scale)

    def with_sample_outcomes(self, outcomes: SampleOutcomes | None) -> Answer:
        """Return this answer with a running search's `outcomes`, if they decide more samples."""
        if not (outcomes and self.sampling) or outcomes.unknown >= self.sampling.outcomes.unknown:
            return self
        return replace(self, sampling=replace(self.sampling, outcomes=outcomes))

    def to_assessment[P](self, game: Game[P], position: P) -> Assessment[P]:
        return Assessment(
            game,
            position,
            self.recommended_line,
            self.repeats_position,
            [*self.lines],
            self.verdicts,
            self.timed_out,
            self.sampling,
            self.undo_advice,
            self.is_incomplete,
        )

    def get_remaining_moves(self, line: Line, played_moves: Line) -> Line:
        """Return the remainder of `line` after `played_moves`, or `()` if they have left it.

        `line` begins at the assessed position, and `played_moves` at the start.
        """
        whole_line = self.prefix_moves + line
        is_on_line = (
            len(played_moves) >= len(self.prefix_moves) and whole_line[: len(played_moves)] == played_moves
        )
        return whole_line[len(played_moves) :] if is_on_line else ()

    def list_remaining_lines(self, played_moves: Line) -> list[ScoredLine]:
        """Return the remainder of each line that `played_moves` has followed, in the page's order."""
        if self.verdicts is None:
            lines = [*self.lines]
        elif best := self.verdicts.best_result:
            lines = [ScoredLine(result.moves, None) for result in (best, best.best_clearing) if result]
        else:
            lines = [ScoredLine(self.recommended_line, None)]
        remainders = (
            replace(line, moves=self.get_remaining_moves(line.moves, played_moves)) for line in lines
        )
        return [line for line in remainders if line.moves]

    def applies_to(self, played_moves: Line) -> bool:
        """Return whether `played_moves` leads to the assessed position, or partway along a line."""
        return played_moves == self.prefix_moves or bool(self.list_remaining_lines(played_moves))

    def with_shorter_win(self, played_moves: Line, win: Line) -> Answer:
        """Return the answer after `played_moves`, using `win` if it is a shorter, non-empty line."""
        current_win = self.get_remaining_moves(self.recommended_line, played_moves)
        shortest = win if 0 < len(win) < len(current_win) else current_win
        return replace(
            create_won_answer(played_moves, shortest, is_shortened=True),
            saved_move_count=len(current_win) - len(shortest),
        )


def compute_answer(game: Game[Any], start: Any, moves: Line) -> Answer:
    """Assess the position after `moves` from `start` in one short pass, which may leave it provisional."""
    analyzer = Analyzer.create(game, limits=Limits(timeout=HINT_TIMEOUT_SECONDS))
    assessment = analyzer.run_task(
        lambda task_analyzer: get_advisor(game).assess_in_task(task_analyzer, start, moves, refine=False)
    )
    needs_undo_advice = bool(moves) and assessment.lacks_win
    return replace(
        _create_answer(assessment, moves), is_refining=needs_undo_advice or not assessment.is_clear
    )


def refine_answer(game: Game[Any], start: Any, moves: Line, search_scale: int) -> Answer:
    """Assess the position in a preemptible task whose partial result is a `SampleOutcomes`."""

    def assess_position(analyzer: Analyzer[Any]) -> Assessment[Any]:
        with allow_preemption(analyzer.limits.control):
            return get_advisor(game).assess_in_task(
                analyzer, start, moves, search_scale=search_scale, on_update=report_partial_result
            )

    limits = Limits(timeout=search_scale * _REFINEMENT_TIMEOUT_SECONDS)
    assessment = Analyzer.create(game, limits=limits).run_task(assess_position)
    return replace(_create_answer(assessment, moves), search_scale=search_scale)


def _create_answer(assessment: Assessment[Any], moves: Line) -> Answer:
    verdicts = assessment.verdicts
    return Answer(
        prefix_moves=tuple(moves),
        recommended_line=assessment.recommended_line,
        lines=() if verdicts else tuple(assessment.lines),
        repeats_position=assessment.repeats_position,
        verdicts=verdicts and replace(verdicts, move_results={}),  # The page does not show them.
        timed_out=assessment.timed_out,
        sampling=assessment.sampling,
        undo_advice=assessment.undo_advice,
        is_incomplete=assessment.is_incomplete,
        is_clear=assessment.is_clear,
    )


def find_shorter_win(game: Game[Any], start: Any, moves: Line) -> Line:
    """Return a short win from the position after `moves`, or `()` if the search timed out without one."""
    analyzer = Analyzer.create(game, game.solver.shortening_options, Limits(timeout=2 * HINT_TIMEOUT_SECONDS))
    position = game.referee(start).replay(moves).position()
    return analyzer.run_task(
        lambda active_analyzer: active_analyzer.solve(position, game.solver.default_budget)
    ).moves


def create_won_answer(prefix_moves: Line, win: Line, is_shortened: bool) -> Answer:
    return Answer(
        prefix_moves, win, verdicts=Verdicts(SearchResult("won", win), {}), is_shortened=is_shortened
    )


# Storage. A win has an explicit schema, since a shortened one takes long to find again. Any other answer is
# only a cache entry, which is computed again if it was stored with other fields.


class _StoredLine(msgspec.Struct):
    moves: Line = msgspec.field(name="moves")


class _StoredWin(msgspec.Struct):
    """The file format of a win. Each `name` is part of that format, and must never change."""

    prefix_moves: Line = msgspec.field(name="after")
    outcome: str = msgspec.field(name="outcome")
    lines: tuple[_StoredLine] = msgspec.field(name="lines")
    is_shortened: bool = msgspec.field(name="is_shortened", default=False)
    saved_move_count: int | None = msgspec.field(name="saved_move_count", default=None)


def encode_answer(answer: Answer) -> object:
    """Return `answer` as values that JSON can hold."""
    if not answer.is_won:
        return msgspec.to_builtins(answer)
    lines = (_StoredLine(answer.recommended_line),)
    return msgspec.to_builtins(
        _StoredWin(answer.prefix_moves, "won", lines, answer.is_shortened, answer.saved_move_count)
    )


def decode_answer(data: object) -> Answer | None:
    """Return the answer stored by `encode_answer` or an earlier release, or None to compute it again."""
    try:
        if isinstance(data, dict) and data.get("outcome") == "won":
            win = msgspec.convert(data, _StoredWin)
            answer = create_won_answer(win.prefix_moves, win.lines[0].moves, win.is_shortened)
            return replace(answer, saved_move_count=win.saved_move_count)
        answer = msgspec.convert(data, Answer)
    except msgspec.ValidationError:
        return None
    # A renamed or added field would otherwise take its default without an error.
    return answer if _to_json_values(answer) == _to_json_values(data) else None


def _to_json_values(value: object) -> object:
    return msgspec.json.decode(msgspec.json.encode(value))
