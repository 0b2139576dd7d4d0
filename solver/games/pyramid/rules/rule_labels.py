"""Player-facing labels of Pyramid's rule options."""

from solver.core.cards import RANKS
from solver.core.options import UNLIMITED
from solver.core.rule_labels import RuleLabels
from solver.games.pyramid.rules.goals import NO_GOAL, Goal


def describe_passes(passes: int | str) -> str:
    return "one pass" if passes == 1 else "two passes" if passes == 2 else f"{passes} passes"


def _describe_score_goal(score: int) -> str:
    return f"earn {Goal(score).format_amount(score)}"


def _describe_cards_goal(cards: str) -> str:
    if cards == NO_GOAL:
        return "no such goal"
    goal = Goal(int(cards[:-1]), RANKS.index(cards[-1]))
    return f"remove {goal.format_amount(goal.amount)}"


RULE_LABELS = {
    "passes": RuleLabels("Through the stock", describe_passes, (1, 2, 3, UNLIMITED)),
    "clear": RuleLabels.from_phrases("To win", {"pyramid": "clear the pyramid", "all": "clear every card"}),
    "overlap": RuleLabels.from_phrases(
        "Covered cards", {False: "cannot be paired", True: "a card may pair with its last cover"}
    ),
    "waste-only": RuleLabels.from_phrases("The stock", {False: "top card face up", True: "stock face down"}),
    "drawing": RuleLabels.from_phrases(
        "Drawing", {"any-time": "draw at any time", "when-stuck": "draw only when stuck"}
    ),
    "faces": RuleLabels.from_phrases(
        "Jacks and queens", {"standard": "count 11 and 12", "ten": "jacks and queens count 10"}
    ),
    "goal-score": RuleLabels("Or win by a score of", _describe_score_goal),
    "goal-cards": RuleLabels(
        "Or win by cards",
        _describe_cards_goal,
        (NO_GOAL, *(f"{count}{rank}" for rank in RANKS for count in range(1, 5))),
    ),
}
