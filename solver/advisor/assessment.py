"""The result of a hint as typed data, independent of formatting."""

from dataclasses import dataclass

from solver.advisor.analyzer import Verdicts
from solver.advisor.determinization import Likelihood, SamplingResult
from solver.advisor.undo_advice import UndoAdvice
from solver.core.game import Game
from solver.core.results import Line
from solver.core.terminal_state import TerminalState, get_terminal_state


@dataclass(frozen=True)
class ScoredLine:
    """A sequence of moves with the probability of winning after it."""

    moves: Line
    win_probability: float | None  # None if the solver could not decide, or timed out
    trial_count: int = 0  # rollouts behind `win_probability`; 0 if it is not sampled


@dataclass(frozen=True)
class Assessment[P]:
    """The analysis of one position: its winnability, the best lines, and how far to undo."""

    game: Game[P]
    position: P
    recommended_line: Line  # a solution, the expert's line, or the line to the best value
    repeats_position: bool  # `recommended_line` revisits a position, as no other line is as good
    lines: list[ScoredLine]
    verdicts: Verdicts | None  # None unless every card is known
    timed_out: bool  # the timeout expired before the lines were evaluated
    sampling: SamplingResult | None = None
    undo_advice: UndoAdvice | None = None
    is_incomplete: bool = False  # the timeout expired at any stage, so the result depends on the machine

    @property
    def likelihood(self) -> Likelihood:
        """Classify the winnability from `sampling`, and never below the best line's win probability."""
        assert self.sampling
        best_line = self.lines[0] if self.lines else ScoredLine((), None)
        win_probability = best_line.win_probability or 0.0
        is_pseudocount = 0 < win_probability * best_line.trial_count < 0.5  # no rollout was won
        return self.sampling.outcomes.classify_likelihood(0.0 if is_pseudocount else win_probability)

    @property
    def looks_lost(self) -> bool:
        """Return whether proofs show that the position, or most of its samples, cannot be won."""
        if self.verdicts:
            return self.verdicts.result.outcome == "unwinnable"
        return self.likelihood in ("unlikely", "very unlikely")

    @property
    def lacks_win(self) -> bool:
        """Return whether hardly any win was found. Unless it `looks_lost`, the position is undecided."""
        if self.verdicts:
            return self.verdicts.result.outcome != "won"
        assert self.sampling
        return self.sampling.outcomes.has_few_wins and (self.looks_lost or self.likelihood == "undecided")

    @property
    def is_clear(self) -> bool:
        """Return whether a longer search would change neither the answer nor the undo advice."""
        if self.verdicts and self.verdicts.result.outcome == "won":
            return True
        if self.is_incomplete or (self.undo_advice and not self.undo_advice.is_decided):
            return False
        if self.verdicts:
            return self.verdicts.result.reason != "budget"
        assert self.sampling
        return self.sampling.outcomes.is_clear

    @property
    def terminal_state(self) -> TerminalState | None:
        return get_terminal_state(self.game, self.position)
