"""The players' options. This module must not import numba, so that --help stays fast."""

from solver.core.options import PLAYER_SEED_OPTION, UNDOS_OPTION, Option, create_effort_option
from solver.games.spider.rules.deals import SPIDER, SPIDERETTE
from solver.games.spider.rules.variants import WILL_O_THE_WISP

# The net was trained on the first two. `python -m experiments spider_layout_checks` checks any other.
CALIBRATED_LAYOUTS = (SPIDER, SPIDERETTE, WILL_O_THE_WISP)

TIPS = ("in-suit", "reveal", "empty", "tidy", "kings")
DEFAULT_EXPERT_EFFORT = 10
DEFAULT_JUDGE_EFFORT = 8  # For the search that generates lines for a user's judge.

KNOWS_OPTION = Option("knows", "Hidden cards that the expert is told.", (), choices=("stock", "table"))

PLAYER_OPTIONS: dict[str, tuple[Option, ...]] = {
    "random": (PLAYER_SEED_OPTION,),
    "greedy": (),
    "tips": (create_effort_option(10, 100), Option("without", "A tip to play without.", (), choices=TIPS)),
    "expert": (
        create_effort_option(DEFAULT_EXPERT_EFFORT, 500),
        PLAYER_SEED_OPTION,
        KNOWS_OPTION,
        UNDOS_OPTION,
    ),
}

KNOWLEDGE_DESCRIPTIONS = {
    "stock": "sees the face-up cards and knows the order of the stock",
    "table": "knows the face-down cards, but not the stock",
    "stock,table": "knows every card",
}
