"""The tasks that compile Pyramid's kernels. Most kernels have one version with a goal and one without."""

from collections.abc import Callable
from functools import partial

from solver.core.options import OptionValues, resolve_options
from solver.core.search_control import SearchControl
from solver.games.pyramid.game import Pyramid

_GOAL_RULES: OptionValues = {"goal-score": 100}


def compile_solver(rules: OptionValues, shortest: bool) -> None:
    Pyramid(rules).solver.compile_kernels({"search": "auto", "shortest": shortest})


def compile_estimates(rules: OptionValues) -> None:
    """Compile the expert's candidate lines and their win probabilities under `rules`."""
    game = Pyramid(rules)
    game.require_expert("compilation").rank_lines(game.referee(game.deal(0)).view(), 2, SearchControl())


def compile_players(rules: OptionValues) -> None:
    compile_estimates(rules)
    game = Pyramid(rules)
    expert = game.require_expert("compilation")
    for player in ("greedy", "expert"):
        expert.compile_kernels(player, resolve_options(game.players[player], {}, player))


def list_hint_tasks(rules: OptionValues, is_fully_known: bool) -> tuple[Callable[[], None], ...]:
    return (
        () if is_fully_known else (partial(compile_solver, rules, False), partial(compile_estimates, rules))
    )


TASKS = (
    *(partial(compile_solver, rules, True) for rules in ({}, _GOAL_RULES)),
    *(partial(compile_players, rules) for rules in ({}, _GOAL_RULES)),
)
