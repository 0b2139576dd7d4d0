"""The Gymnasium vector environment, which steps all its games in one kernel call."""

from copy import deepcopy
from random import Random
from typing import Any, cast

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from solver.board import Board
from solver.core.errors import InputError
from solver.core.jit.episodes import CAPPED, IDLE, RANDOM, RESIGNED, STEP, STEP_OR_DEAL, STUCK, WON
from solver.core.jit.records import Array
from solver.core.options import Option, normalize_keywords
from solver.core.results import MOVE_CAP
from solver.envs.game_batch import GameBatch, StepOutput, parse_actions, parse_deal_seed
from solver.envs.rendering import draw_text_frame
from solver.envs.spaces import MaskedDiscrete
from solver.games import get_game_class

Info = dict[str, Any]

RENDER_MODES = ["ansi", "rgb_array"]

_REWARD = Option("reward", "What is rewarded.", "win", choices=("win", "score"))
_NUM_ENVS = Option("num_envs", "How many games are played at once.", 1, int_range=range(1, 10**6 + 1))
_MAX_EPISODE_STEPS = Option(
    "max_episode_steps", "When a game is truncated.", MOVE_CAP, int_range=range(1, 2**63)
)

_STATUSES = range(CAPPED + 1)
# Rows: terminated, truncated, won, resigned, and always true. Columns: episode statuses.
_FLAGS_BY_STATUS = np.array(
    [
        np.isin(_STATUSES, statuses)
        for statuses in ((WON, STUCK, RESIGNED), (IDLE, CAPPED), WON, RESIGNED, _STATUSES)
    ]
)


class SolitaireVectorEnv(VectorEnv[Array, Array, Array]):
    """A vector environment of `num_envs` games under the rule options `rules`.

    `reward` is "win" or "score". With `peek`, observations include the hidden cards.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 4, "autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        *,
        reward: str = "win",
        peek: bool = False,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **rules: Any,
    ) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise InputError(f'render_mode must be "ansi", "rgb_array" or None, not {render_mode!r}')
        self.render_mode, self.num_envs = render_mode, cast(int, _NUM_ENVS.parse_value(num_envs))
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self._step_command = STEP_OR_DEAL if self.autoreset_mode is AutoresetMode.NEXT_STEP else STEP
        self._reward_field = "points" if _REWARD.parse_value(reward) == "score" else "wins"
        # As in gymnasium.make, None and -1 add no time limit to the game's own.
        max_moves = (
            MOVE_CAP
            if max_episode_steps in (None, -1)
            else cast(int, _MAX_EPISODE_STEPS.parse_value(max_episode_steps))
        )
        self._batch = GameBatch(
            get_game_class(game)(normalize_keywords(rules)), self.num_envs, peek, max_moves
        )
        observation_high = self._batch.kernel.observation_high
        self.single_observation_space = Box(0, observation_high, dtype=observation_high.dtype)
        self.single_action_space = MaskedDiscrete(self._batch.kernel.action_count)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._output: StepOutput | None = None
        self._seeded_generator: np.random.Generator | None = None  # the np_random that a seed created

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Array, Info]:
        """Reset the games, seeding game `i` with `seed + i`.

        The options `deal`, `board` and `reset_mask` each take one value for all games, or one per game.
        """
        other_options = dict(options or {})
        reset_mask, deals, boards = (
            other_options.pop(name, None) for name in ("reset_mask", "deal", "board")
        )
        if other_options or not (deals is None or boards is None):
            raise InputError(f'reset takes the option "deal" or "board", not {" and ".join(options or ())}')
        slots = (
            self._batch.slots
            if reset_mask is None
            else np.flatnonzero(self._broadcast_option(reset_mask, "reset_mask"))
        )
        deals = [
            RANDOM if deal is None else parse_deal_seed(deal)
            for deal in self._broadcast_option(deals, "deal")
        ]
        self._seed_streams(seed, slots)
        if boards is not None:
            random = Random(int(self.np_random.integers(2**63)))
            boards = [
                self._batch.sample_board_position(board, random)
                for board in self._broadcast_option(boards, "board")
            ]

        output = self._batch.allocate_output(self.num_envs) if reset_mask is None else self._copy_output()
        if boards is None:
            _copy_rows(self._batch.deal_games(slots, np.array(deals)[slots]), slots, output)
        else:
            for slot in slots.tolist():
                _copy_rows(self._batch.load_position(slot, boards[slot]), [slot], output)
        self._output = output
        return output.observations, _decode_output(output)[-1]

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, Info]:
        self._require_output()
        output = self._output = self._batch.run_command(
            self._step_command, self._batch.slots, parse_actions(actions, self.num_envs)
        )
        rewards = output.reports[self._reward_field].copy()
        terminated, truncated, info = _decode_output(output)
        if self.autoreset_mode is AutoresetMode.SAME_STEP:
            info = self._reset_finished_games(np.flatnonzero(terminated | truncated), output, info)
        return output.observations, rewards, terminated, truncated, info

    def action_masks(self) -> Array:
        return self._require_output().masks

    def move_of(self, slot: int, action: int) -> str | None:
        """Return the legal move that `action` encodes in game `slot`, or None for the resign action."""
        self._require_output()
        legal, kernel = self._batch.get_legal_moves(slot), self._batch.kernel
        for code in legal["code"][legal["action"] == action]:
            return kernel.moves[code]
        if action != kernel.action_count - 1:
            raise InputError(f"action {action} encodes no legal move in this position")
        return None

    def action_of(self, slot: int, move: str) -> int:
        """Return the action that encodes the legal `move` in game `slot`."""
        board, legal = self.board(slot), self._batch.get_legal_moves(slot)
        board.push(move)  # normalizes the notation, or raises with the violated rule
        return int(legal["action"][legal["code"] == self._batch.kernel.encode_move(board.moves[-1])][0])

    def board(self, slot: int) -> Board:
        """Return game `slot` as a `Board`, with its move history."""
        self._require_output()
        return self._batch.build_board(slot)

    def render(self) -> Any:
        self._require_output()
        if self.render_mode is None:
            return None
        texts = tuple(map(self._batch.format_position, range(self.num_envs)))
        return texts if self.render_mode == "ansi" else tuple(map(draw_text_frame, texts))

    def _require_output(self) -> StepOutput:
        """Return the latest output, or raise `ResetNeeded` before the first reset."""
        if self._output is None:
            raise ResetNeeded("the environment has no game yet; call reset() first")
        return self._output

    def _copy_output(self) -> StepOutput:
        return StepOutput(*(array.copy() for array in self._require_output()))

    def _seed_streams(self, seed: Any, slots: Array) -> None:
        """Seed the deal streams of `slots`.

        A `seed` fixes the streams, which later resets continue until `np_random` is replaced. Otherwise each
        reset draws new streams from `np_random`.
        """
        if np.ndim(seed) == 0 and seed is not None:
            super().reset(seed=seed)  # validates `seed`
            seed = range(seed, seed + self.num_envs)
        seeds = self._broadcast_option(seed, "seed")
        keeps_streams = self._output is not None and self.np_random is self._seeded_generator
        for slot in slots.tolist():
            if seeds[slot] is not None:
                self._batch.seed_stream(slot, int(seeds[slot]))
            elif not keeps_streams:
                self._batch.seed_stream(slot, int(self.np_random.integers(2**63)))
        first_seed = next((slot_seed for slot_seed in seeds if slot_seed is not None), None)
        if first_seed is not None:
            super().reset(seed=int(first_seed) % 2**64)
            self._seeded_generator = self.np_random

    def _broadcast_option(self, value: Any, name: str) -> list[Any]:
        """Return one value per game, repeating a scalar `value`. `name` is used in the error."""
        values = (
            list(value) if isinstance(value, list | tuple | range | np.ndarray) else [value] * self.num_envs
        )
        if len(values) != self.num_envs:
            raise InputError(f"{name} has {len(values):,} values, expected num_envs={self.num_envs}")
        return values

    def _reset_finished_games(self, slots: Array, output: StepOutput, final_info: Info) -> Info:
        """Deal new games in `slots`, and return the new info with `final_obs` and `final_info` added."""
        extra_info = Info()
        for slot in slots.tolist():
            entries = {"final_obs": output.observations[slot], "final_info": select_info(final_info, slot)}
            self._add_info(extra_info, deepcopy(entries), slot)
        _copy_rows(self._batch.deal_games(slots, RANDOM), slots, output)
        return _decode_output(output)[-1] | extra_info


def _decode_output(output: StepOutput) -> tuple[Array, Array, Info]:
    """Return the `terminated` array, the `truncated` array and the info dict."""
    # One lookup for all flags, since NumPy's per-call overhead dominates a step.
    flags = _FLAGS_BY_STATUS.take(output.reports["ending"], axis=1)
    info = {
        "action_mask": output.masks,
        "deal": output.reports["seed"].copy(),
        "won": flags[2],
        "resigned": flags[3],
    }
    info["_action_mask"] = info["_deal"] = info["_won"] = info["_resigned"] = flags[4]
    return flags[0], flags[1], info


def select_info(info: Info, slot: int) -> Info:
    """Return the info dict of game `slot`, taken from the batched `info`."""
    return {
        "action_mask": info["action_mask"][slot],
        "deal": int(info["deal"][slot]),
        "won": bool(info["won"][slot]),
        "resigned": bool(info["resigned"][slot]),
    }


def _copy_rows(source: StepOutput, slots: Any, destination: StepOutput) -> None:
    """Copy the rows of `source` to the indices `slots` of `destination`."""
    for rows, array in zip(source, destination, strict=True):
        array[slots] = rows
