"""Gymnasium environments for every game, policy evaluation and datasets. See docs/agents.md.

Importing this package registers one id per game, such as `solitaire/Spider-v0`. Any change to the
observations or actions requires a new version suffix.
"""

try:
    import gymnasium
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(
        'solver.envs needs Gymnasium: run pip install gymnasium, or pip install ".[envs]" in the clone',
        name=missing.name,
    ) from None

from solver.envs.datasets import dataset
from solver.envs.evaluation import evaluate
from solver.envs.single import SolitaireEnv
from solver.envs.vector import SolitaireVectorEnv
from solver.games import GAMES

__all__ = ["SolitaireEnv", "SolitaireVectorEnv", "dataset", "evaluate"]

for _name in GAMES:
    gymnasium.register(
        f"solitaire/{_name.title().replace('-', '')}-v0",
        entry_point="solver.envs:SolitaireEnv",
        vector_entry_point="solver.envs:SolitaireVectorEnv",
        kwargs={"game": _name},
    )
