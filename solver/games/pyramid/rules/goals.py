"""Scoring, and the goals that can replace clearing as the win condition."""

import re
from typing import NamedTuple

from solver.core.cards import RANK_NAMES, RANKS
from solver.core.errors import InputError
from solver.core.messages import Message, MessageTemplate
from solver.core.options import Option, OptionValue, OptionValues
from solver.games.pyramid.rules.position import Position

REMOVAL_POINTS = 5  # for a pair or a king
ROW_POINTS = (500, 250, 150, 100, 75, 50, 25)  # for clearing each row, from the apex

NO_GOAL = "none"
_MAX_GOAL_CARDS = 99
_TWO_GOALS_ERROR = MessageTemplate(
    "a game has one goal, not both {score:options} and {cards:options}; "
    "to drop the goal of a saved game, give it as 'none'",
    web="a game has one goal, not both {score:options} and {cards:options}",
)


class Goal(NamedTuple):
    """A number of points to earn, or of cards of one rank to remove."""

    amount: int  # points or cards
    rank: int | None = None  # the rank to collect; None for a score goal

    def get_progress(self, position: Position) -> int:
        """Return the points or cards that `position` has earned towards this goal."""
        return position.score if self.rank is None else position.collected

    def format_amount(self, amount: int) -> str:
        """Format `amount` in this goal's unit: `275 points`, `1 ace`, `3 sixes`."""
        word = "point" if self.rank is None else RANK_NAMES[self.rank]
        return f"{amount:,} {word}{'' if amount == 1 else 'es' if word == 'six' else 's'}"


class CardsOption(Option):
    """A count followed by a rank. No rank is 0, so `210` is two tens, and `22` is two twos."""

    def parse_value(self, raw_value: object) -> OptionValue:
        text = str(raw_value).strip().upper()
        if text == NO_GOAL.upper():
            return NO_GOAL
        match = re.fullmatch(f"([0-9]{{1,9}})X?(10|[{RANKS}])", text)
        if not match or not 1 <= int(match[1]) <= _MAX_GOAL_CARDS:
            raise self.create_value_error(raw_value)
        return f"{int(match[1])}{match[2].replace('10', 'T')}"

    def describe_allowed_values(self) -> str:
        return f"a number from 1 to {_MAX_GOAL_CARDS} and then a rank (A, 2 to 10, J, Q, K), as in 4A or 3x7"


GOAL_OPTIONS = (
    Option("goal-score", "A win is to earn so many points.", NO_GOAL, (NO_GOAL,), range(1, 1_000_001)),
    CardsOption(
        "goal-cards", "A win is to remove so many cards of one rank.", NO_GOAL, (NO_GOAL,), metavar="4A|none"
    ),
)


def parse_goal(rules: OptionValues) -> Goal | None:
    """Return the goal that `rules` set, or None. Raise `InputError` if they set two."""
    score, cards = rules["goal-score"], rules["goal-cards"]
    if cards == NO_GOAL:
        return None if score == NO_GOAL else Goal(score)
    if score != NO_GOAL:
        raise InputError(Message(_TWO_GOALS_ERROR, score={"goal-score": score}, cards={"goal-cards": cards}))
    return Goal(int(cards[:-1]), RANKS.index(cards[-1]))
