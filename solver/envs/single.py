"""The single-game Gymnasium environment, implemented as a vector environment of size 1."""

from operator import index
from typing import Any

from gymnasium import Env

from solver.board import Board
from solver.core.errors import InputError
from solver.core.jit.records import Array
from solver.envs.vector import RENDER_MODES, Info, SolitaireVectorEnv, select_info


class SolitaireEnv(Env[Array, Any]):
    """A Gymnasium environment for one game. `options` are its rule options, `reward` and `peek`."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 4}

    def __init__(self, game: str, render_mode: str | None = None, **options: Any) -> None:
        self._vector_env = SolitaireVectorEnv(
            game, 1, render_mode=render_mode, autoreset_mode="Disabled", **options
        )
        self.render_mode = render_mode
        self.observation_space = self._vector_env.single_observation_space
        self.action_space = self._vector_env.single_action_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        """Start the seed `options["deal"]`, the position `options["board"]`, or a random deal from 10^9."""
        super().reset(seed=seed)
        self._vector_env.np_random = self.np_random
        observations, info = self._vector_env.reset(seed=seed, options=options)
        # Share one generator; the property setter would clear np_random_seed.
        self._np_random = self._vector_env.np_random
        return observations[0], select_info(info, 0)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, Info]:
        """Apply `action`. A masked action resigns: the episode ends with the position unchanged."""
        observations, rewards, terminated, truncated, info = self._vector_env.step([_parse_action(action)])
        return (
            observations[0],
            float(rewards[0]),
            bool(terminated[0]),
            bool(truncated[0]),
            select_info(info, 0),
        )

    def action_masks(self) -> Array:
        """Return the bool mask of allowed actions, as sb3-contrib's MaskablePPO expects."""
        return self._vector_env.action_masks()[0]

    def move_of(self, action: Any) -> str | None:
        """Return the legal move that `action` encodes in this position, or None for the resign action."""
        return self._vector_env.move_of(0, _parse_action(action))

    def action_of(self, move: str) -> int:
        """Return the action that encodes the legal `move` in this position."""
        return self._vector_env.action_of(0, move)

    def board(self) -> Board:
        """Return the current game as a `Board`, with its move history."""
        return self._vector_env.board(0)

    def render(self) -> Any:
        return self._vector_env.render()[0] if self.render_mode else None


def _parse_action(action: Any) -> int:
    try:
        return index(action)
    except TypeError:
        raise InputError(f"action must be an integer, not {action!r:.60}; see action_of(move)") from None
