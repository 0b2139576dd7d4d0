"""The interface of the compiled kernel that steps a batch of games for `solver.envs`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

# An observation encodes a card as `card + 1`, and an empty slot as 0. An unseen card is HIDDEN,
# or `HIDDEN + card + 1` if the kernel was created with `peek`.
HIDDEN = 53


class EnvKernel[P](ABC):
    """The compiled rules of one game. The caller owns the *states*: one record per game in progress.

    An *action* is an agent's choice, and may mean different moves in different positions.
    A *move code* is an integer that always means the same move.
    """

    action_count: int  # The last action resigns.
    observation_high: Any  # each entry's upper bound, in an array with an observation's shape and dtype
    state_dtype: Any  # the numpy record dtype of one game's state
    moves: Sequence[str]  # indexed by move code

    @abstractmethod
    def encode_move(self, move: str) -> int:
        """Return the move code of `move`, which is in the game's notation."""

    @abstractmethod
    def init_state(self, state: Any, position: P) -> None:
        """Write the fully known `position` into `state`, a record array of length 1."""

    @abstractmethod
    def run(self, command: int, *arrays: Any) -> None:
        """Execute `command` on a batch of games. `solver.core.jit.episodes` defines it and `arrays`."""
