"""The most that any deal allows, to detect rules under which no deal can be won."""

from collections import Counter

from solver.core.cards import KING
from solver.core.options import OptionValues
from solver.games.pyramid.rules.goals import REMOVAL_POINTS, ROW_POINTS, parse_goal
from solver.games.pyramid.rules.position import DECK
from solver.games.pyramid.rules.referee import get_card_value

_CARDS_PER_RANK = 4


def explain_unwinnable_rules(rules: OptionValues) -> str | None:
    """Return why no fresh deal can be won under `rules`, as a clause, or None if no bound excludes a win."""
    counts_by_value = Counter(get_card_value(card, rules["faces"]) for card in DECK)
    pair_count = sum(min(counts_by_value[value], counts_by_value[13 - value]) for value in range(1, 7))
    if (goal := parse_goal(rules)) is None:
        is_unreachable = rules["clear"] == "all" and 2 * pair_count + _CARDS_PER_RANK < len(DECK)
        return "some cards have no partner, so not every card can be cleared" if is_unreachable else None
    if goal.rank is None:
        max_amount = REMOVAL_POINTS * (pair_count + _CARDS_PER_RANK) + sum(ROW_POINTS)
    else:
        is_removable = goal.rank == KING or 13 - get_card_value(goal.rank, rules["faces"]) in counts_by_value
        max_amount = _CARDS_PER_RANK * is_removable
    return f"one board gives at most {goal.format_amount(max_amount)}" if goal.amount > max_amount else None
