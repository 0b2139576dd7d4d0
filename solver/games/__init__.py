"""The registry of games. No module outside this package imports or names a game."""

from importlib import import_module
from types import ModuleType
from typing import Any

from solver.core.errors import InputError
from solver.core.game import Game
lazy from solver.core.compilation import CompilationTask

GAMES = {
    "spider": "solver.games.spider.game:Spider",
    "spiderette": "solver.games.spider.game:Spiderette",
    "pyramid": "solver.games.pyramid.game:Pyramid",
    "simple-simon": "solver.games.spider.game:SimpleSimon",
    "will-o-the-wisp": "solver.games.spider.game:WillOTheWisp",
}
DEFAULT_GAME = "spider"


def get_game_class(name: str) -> type[Game[Any]]:
    """Import and return the class of the game `name`, a key of `GAMES`."""
    if name not in GAMES:
        raise InputError(f"--game must be one of {', '.join(GAMES)}, not {name!r}")
    module, _, attribute = GAMES[name].partition(":")
    return getattr(import_module(module), attribute)


def list_compilation_tasks(name: str) -> tuple[CompilationTask, ...]:
    """Return tasks that compile all kernels of the game `name` but its environment's, slowest first."""
    return _import_compilation_module(name).TASKS


def list_hint_compilation_tasks(game: Game[Any], is_fully_known: bool) -> tuple[CompilationTask, ...]:
    """Return tasks that compile the kernels of hints in `game`, in the order for spare cores.

    The kernel that a hint needs first is not among the first, since the hint's own process compiles it.
    """
    return _import_compilation_module(game.name).list_hint_tasks(game.rules, is_fully_known)


def _import_compilation_module(name: str) -> ModuleType:
    return import_module(f"{get_game_class(name).__module__.rpartition('.')[0]}.compilation")
