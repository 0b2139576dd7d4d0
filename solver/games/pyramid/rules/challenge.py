"""Pyramid's daily challenge."""

from solver.core.cards import RANKS
from solver.core.challenge import Challenge, ChallengeKind
from solver.core.formatting import format_count
from solver.core.options import OptionValues
from solver.games.pyramid.rules.goals import GOAL_OPTIONS, NO_GOAL, Goal
from solver.games.pyramid.rules.position import Position


class DailyChallenge(Challenge[Position]):
    summary = "Pyramid with three passes. What you earn carries over to the next board."
    kinds = (
        ChallengeKind("boards", "clear boards", "Boards to clear", 2, 99),
        ChallengeKind("score", "earn a score", "Points to earn", 2000, 1_000_000),
        ChallengeKind("cards", "remove cards of one rank", "Cards to remove", 8, 99, needs_rank=True),
    )
    default_rules = frozendict(passes=3)
    no_goal_rules = frozendict({option.name: NO_GOAL for option in GOAL_OPTIONS})

    def get_goal_rules(self) -> OptionValues:
        remaining = self.amount - self.earned
        if self.kind == "score":
            return {**self.no_goal_rules, "goal-score": remaining}
        if self.kind == "cards":
            return {**self.no_goal_rules, "goal-cards": f"{remaining}{self.rank}"}
        return self.no_goal_rules

    def compute_total(self, position: Position, is_won: bool) -> int:
        return self.earned + (is_won if self.kind == "boards" else self._get_goal().get_progress(position))

    def describe_goal(self) -> str:
        if self.kind == "boards":
            return f"{format_count(self.amount, 'board')} cleared"
        return self._get_goal().format_amount(self.amount)

    def _get_goal(self) -> Goal:
        return Goal(self.amount, RANKS.index(self.rank) if self.kind == "cards" else None)
