"""The interface of a challenge: one goal that spans several deals, called boards."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

from solver.core.cards import RANKS
from solver.core.errors import InputError
from solver.core.options import OptionValues
from solver.core.quantities import parse_count


class ChallengeKind(NamedTuple):
    """One kind of goal, with the labels of its form."""

    name: str
    description: str
    amount_label: str
    default_amount: int
    max_amount: int
    needs_rank: bool = False


@dataclass(frozen=True)
class Challenge[P](ABC):
    """The progress towards a goal. Each board is a game of its own, whose goal is the remaining amount."""

    summary: ClassVar[str]
    kinds: ClassVar[tuple[ChallengeKind, ...]]
    default_rules: ClassVar[OptionValues]
    # Each rule option that a challenge sets, with the value that unsets it.
    no_goal_rules: ClassVar[OptionValues]

    kind: str
    amount: int
    rank: str = RANKS[0]  # The rank of the cards that count, if the kind needs one.
    earned: int = 0  # The sum over the earlier boards.
    board_number: int = 1

    @classmethod
    def parse(cls, kind: str, amount: int | str, rank: str) -> Self:
        """Create the first board's challenge from user input; raise `InputError` if that is invalid."""
        max_amounts = {known_kind.name: known_kind.max_amount for known_kind in cls.kinds}
        if kind not in max_amounts:
            raise InputError(f"the challenge's kind is {kind!r}; expected one of {', '.join(max_amounts)}")
        if rank not in [*RANKS]:
            raise InputError(f"the challenge's rank is {rank!r}; expected one of {' '.join(RANKS)}")
        return cls(kind, parse_count("the amount", amount, max_amounts[kind]), rank)

    @abstractmethod
    def get_goal_rules(self) -> OptionValues:
        """Return the rule options that make the remaining amount this board's goal."""

    @abstractmethod
    def compute_total(self, position: P, is_won: bool) -> int:
        """Add what this board has earned at `position` to `earned`."""

    @abstractmethod
    def describe_goal(self) -> str:
        """Format the whole goal, such as `12 aces`."""

    def advance_board(self, total: int) -> Self:
        """Return the next board's challenge, given the `total` with which this board ended."""
        if total >= self.amount:
            raise InputError("the challenge is complete")
        return replace(self, earned=total, board_number=self.board_number + 1)


class GoalProgress(NamedTuple):
    """A game's progress towards its goal. Each field is display text, such as "4 aces"."""

    goal: str
    earned: str
    needed: str
