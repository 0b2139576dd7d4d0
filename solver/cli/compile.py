"""`solve compile`: compile every kernel ahead of its first use."""

from functools import partial
from importlib.util import find_spec

import click

from solver.cli.output import print_line, show_progress
from solver.core.compilation import CompilationTask, run_compilation_tasks
from solver.games import GAMES, list_compilation_tasks
lazy from solver.envs import SolitaireEnv


@click.command("compile")
@click.option("--game", metavar="|".join(GAMES), help="Compile only for this game.  [default: all]")
def command(game: str | None) -> None:
    """Compile every search and player now, on all cores.

    Otherwise each is compiled on first use. Run this again after an upgrade.
    """
    tasks = list_tasks(list(GAMES) if game is None else [game.lower()])
    with show_progress() as on_progress:
        run_compilation_tasks(tasks, on_progress)
    print_line(f"Everything{'' if game is None else f' for {game.lower()}'} is compiled.")


def list_tasks(game_names: list[str]) -> list[CompilationTask]:
    """Return the tasks that compile all kernels of `game_names`, once for games that share them."""
    name_by_tasks = {list_compilation_tasks(name): name for name in game_names}
    tasks = [task for game_tasks in name_by_tasks for task in game_tasks]
    if find_spec("gymnasium"):  # optional, and the environments need it
        tasks += [partial(_compile_environment, name) for name in name_by_tasks.values()]
    return tasks


def _compile_environment(game_name: str) -> None:
    SolitaireEnv(game_name).reset()
