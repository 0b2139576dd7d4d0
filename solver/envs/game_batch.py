"""A batch of games in progress, shared by the environments, `evaluate` and `dataset`."""

from operator import index
from random import Random
from typing import Any, NamedTuple

import numpy as np

from solver.board import Board
from solver.core.errors import InputError
from solver.core.game import Game
from solver.core.jit.episodes import DEAL, EPISODE, NO_SEED, REPORT, START_FROM_TABLE
from solver.core.jit.records import Array
from solver.core.results import MOVE_CAP, Line
from solver.core.shuffle import STANDARD_SEEDS
from solver.storage.run_key import PEEK


class StepOutput(NamedTuple):
    """The kernel's output arrays, with one row per game that the command addressed."""

    observations: Array
    masks: Array
    reports: Array

    def slice_rows(self, start: int, end: int) -> StepOutput:
        return StepOutput(self.observations[start:end], self.masks[start:end], self.reports[start:end])


class GameBatch:
    """A fixed number of games under one rule set. A game's index in the batch is its *slot*."""

    def __init__(
        self, game: Game[Any], game_count: int, peek: bool = False, max_moves: int = MOVE_CAP
    ) -> None:
        self.game, self.peek = game, bool(PEEK.parse_value(peek))
        self.kernel = game.create_env_kernel(self.peek)
        self.slots = np.arange(game_count)
        self._game_states = np.zeros(game_count, self.kernel.state_dtype)
        self._episodes = np.zeros(game_count, EPISODE)
        self._episodes["move_limit"] = min(max_moves, MOVE_CAP)
        self._starts: dict[int, Any] = {}  # start positions by slot, for games without a seed

    def allocate_output(self, row_count: int) -> StepOutput:
        high = self.kernel.observation_high
        return StepOutput(
            np.empty((row_count, *high.shape), high.dtype),
            np.empty((row_count, self.kernel.action_count), bool),
            np.empty(row_count, REPORT),
        )

    def run_command(
        self, command: int, slots: Array, choices: Array, output: StepOutput | None = None
    ) -> StepOutput:
        """Apply a `command` of `episodes` to `slots`, writing to `output` or to new arrays.

        The kernel does not check that `slots`, `choices` and `output` have equal lengths.
        """
        output = output or self.allocate_output(len(slots))
        flat_observations = output.observations.reshape(len(slots), self.kernel.observation_high.size)
        self.kernel.run(
            command,
            self._game_states,
            self._episodes,
            slots,
            choices,
            flat_observations,
            output.masks,
            output.reports,
        )
        return output

    def seed_stream(self, slot: int, seed: int) -> None:
        """Seed the slot's stream of random deals. NumPy's generators are avoided: their output may change."""
        self._episodes["random_state"][slot] = (seed + 2**63) % 2**64 - 2**63

    def deal_games(self, slots: Array, seeds: Any, output: StepOutput | None = None) -> StepOutput:
        """Start new games in `slots`. `seeds` is one seed, one per slot, or `RANDOM`."""
        return self.run_command(DEAL, slots, np.full(len(slots), seeds, np.int64), output)

    def load_position(self, slot: int, position: Any, output: StepOutput | None = None) -> StepOutput:
        """Start the game in `slot` from a fully known `position`."""
        self.kernel.init_state(self._game_states[slot : slot + 1], position)
        self._starts[slot] = position
        return self.run_command(START_FROM_TABLE, self.slots[slot : slot + 1], np.zeros(1, np.int64), output)

    def sample_board_position(self, board: Any, random: Random) -> Any:
        """Return the current position of `board`, with its unknown cards sampled from `random`."""
        if not isinstance(board, Board):
            raise InputError(f'option "board" must be a solver.Board, not {board!r:.60}')
        if (board.game.name, board.game.rules) != (self.game.name, self.game.rules):
            raise InputError(
                f"board is a game of {_describe_game(board.game)}, expected {_describe_game(self.game)}"
            )
        position = self.game.sample(board.true_position, random)
        if self.game.referee(position).won:
            raise InputError("the board is already won")
        return position

    def get_legal_moves(self, slot: int) -> Array:
        """Return a record with `code` and `action` for each legal move, including masked ones."""
        return self._episodes["legal"][slot, : self._episodes["legal_count"][slot]]

    def get_status(self, slot: int) -> int:
        """Return `PLAYING`, or the code in `episodes` of how the slot's game ended."""
        return int(self._episodes["ending"][slot])

    def get_played_moves(self, slot: int) -> Line:
        codes = self._episodes["played"][slot, : self._episodes["length"][slot]]
        return tuple(map(self.kernel.moves.__getitem__, codes.tolist()))

    def build_board(self, slot: int) -> Board:
        """Return a `Board` with the start and the played moves of the game at index `slot`."""
        seed = int(self._episodes["seed"][slot])
        if seed == NO_SEED:
            return Board.from_position(self.game, self._starts[slot], self.get_played_moves(slot))
        return Board.from_position(
            self.game,
            self.game.deal(seed),
            self.get_played_moves(slot),
            self.game.format_deal_name(seed, "standard"),
        )

    def format_position(self, slot: int) -> str:
        """Return the slot's position as text, with hidden cards only if `peek` is set."""
        board = self.build_board(slot)
        return (board if self.peek else board.view()).text()


def parse_deal_seed(value: Any) -> int:
    """Validate the reset option `deal`, and return it as an int."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or index(value) not in STANDARD_SEEDS:
        raise InputError(
            f'option "deal" must be an integer from 0 to {STANDARD_SEEDS[-1]}, not {value!r:.60}'
        )
    return index(value)


def parse_actions(value: Any, game_count: int) -> Array:
    """Return `value` as an int64 array of shape (`game_count`,).

    Tensors are converted with `tolist`, because NumPy cannot read GPU memory.
    """
    is_tensor = not isinstance(value, np.ndarray) and hasattr(value, "tolist")
    actions = np.asarray(value.tolist() if is_tensor else value)
    if actions.dtype.kind not in "iu" or actions.shape != (game_count,):
        raise InputError(
            f"actions must be {game_count:,} integers, one per game, "
            f"not an array of {actions.dtype} with the shape {actions.shape}"
        )
    return actions.astype(np.int64)


def _describe_game(game: Game[Any]) -> str:
    return f"{game.name} ({f'suits={game.suits}, ' if game.suits else ''}rules: {game.serialized_rules})"
