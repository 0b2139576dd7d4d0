"""The public results of `Board.hint` and `Board.solve`, which combine typed data with its text."""

from dataclasses import dataclass, field
from typing import Any

from solver.advisor.analyzer import Analyzer
from solver.advisor.assessment import Assessment
from solver.core.errors import InputError
from solver.core.results import Line, Outcome, Reason
from solver.rendering.hint_json import HintJson, serialize_hint
from solver.rendering.hint_text import describe_moves, format_hint
from solver.rendering.outcome_messages import explain_loss, format_verdict


@dataclass(frozen=True)
class Solution:
    """The solver's verdict on a position. `str()` returns it as a sentence."""

    outcome: Outcome
    reason: Reason | None  # why the outcome is `unknown`, or the proof of `unwinnable`
    moves: Line  # the verified solution, if the outcome is `won`
    why: str | None  # the proof in words, if the outcome is `unwinnable`
    sentence: str = field(repr=False)

    def __str__(self) -> str:
        return self.sentence


@dataclass(frozen=True)
class HintLine:
    """One recommended sequence of moves, with the probability of winning after it."""

    moves: Line
    words: tuple[str, ...]  # the description of each move
    chance: float | None  # None if the solver could not decide, or the search timed out
    trials: int = 0  # the number of games behind `chance`, if it is a sample proportion


class Hint(list[HintLine]):
    """A list of lines, best first. `str()` returns the command's text output, and `data` its JSON."""

    def __init__(self, assessment: Assessment[Any]) -> None:
        game, position = assessment.game, assessment.position
        super().__init__(
            HintLine(
                line.moves,
                tuple(describe_moves(game, position, line.moves)),
                line.win_probability,
                line.trial_count,
            )
            for line in assessment.lines
        )
        self.assessment = assessment

    @property
    def data(self) -> HintJson:
        return serialize_hint(self.assessment)

    def __str__(self) -> str:
        return format_hint(self.assessment)


def solve_position[P](analyzer: Analyzer[P], position: P, budget: int) -> Solution:
    """Solve `position` within `budget` nodes. Raise `InputError` if a card is unknown."""
    game = analyzer.game
    position = game.infer_unknown_cards(position)
    if not game.is_fully_known(position):
        raise InputError("solve() needs every card, but the position has ??; use hint() instead")
    result = analyzer.run_task(lambda task_analyzer: task_analyzer.solve(position, budget))
    explanation = explain_loss(game, position, result)
    return Solution(
        result.outcome, result.reason, result.moves, explanation, format_verdict(game, position, result)
    )
