"""The stored state of practice. Each `field(name=...)` is a key in users' files, and must never change."""

import hashlib
import time
from typing import Any, Literal

from msgspec import Struct, field
from msgspec.structs import replace

from solver.core.game import Game
from solver.core.game_record import GameRecord
from solver.core.results import Line
from solver.storage.game_store import GameStore
from solver.storage.sidecar import Sidecar

type Schedule = Literal["soon", "tomorrow", "learnt"]  # when an exercise is repeated; the values are stored


class Exercise(Struct, frozen=True, kw_only=True):
    """A position in which a mistake was made, with the line played and a better one."""

    deal: str = field(name="deal")  # as `Game.write` gives it
    previous_moves: Line = field(name="before")  # from the deal to the position
    played_line: Line = field(name="played")
    better_line: Line = field(name="better")
    played_probability: float = field(name="played_chance")  # of winning, from 0 to 1
    better_probability: float = field(name="better_chance")
    trial_count: int = field(name="trials")  # the games that the probabilities were sampled from, or 0
    # Who made the mistake: a built-in player's name, "" for careless play, or None for the user.
    player: str | None = field(name="player", default=None)
    date: str | None = field(name="date", default=None)  # of the user's game
    had_undos: bool = field(name="had_undos", default=False)

    @property
    def key(self) -> str:
        """Return the stored identifier of the exercise's position."""
        return hashlib.sha256(repr((self.deal, self.previous_moves)).encode()).hexdigest()[:16]

    @property
    def cost(self) -> float:
        """Return the win probability that the mistake lost."""
        return self.better_probability - self.played_probability

    def create_record(self, game: Game[Any]) -> GameRecord[Any]:
        """Return an empty record that starts at the player's view, and so cannot leak an unseen card."""
        (deal,) = game.parse_positions(self.deal.splitlines())
        return GameRecord(game, game.referee(deal).replay(self.previous_moves).view())


class Attempt(Struct, frozen=True):
    """The user's moves in one exercise."""

    exercise: Exercise = field(name="exercise")
    moves: Line = field(name="moves", default=())
    used_hint: bool = field(name="is_helped", default=False)
    is_hint_visible: bool = field(name="is_hinting", default=False)  # until the next move
    is_answer_visible: bool = field(name="is_shown", default=False)
    is_retry: bool = field(name="is_repeat", default=False)  # made after the answer was seen
    schedule: Schedule | None = field(name="fate", default=None)  # None until the attempt is scored

    @property
    def affects_schedule(self) -> bool:
        """Return whether the result of this attempt has yet to reschedule its exercise."""
        return not (self.schedule or self.is_retry)


class ScheduledExercise(Struct, frozen=True):
    """An exercise that is repeated once both `due_turn` and `due_time` are reached."""

    exercise: Exercise = field(name="exercise")
    due_turn: int = field(name="turn", default=0)
    due_time: float = field(name="time", default=0.0)  # Unix time in seconds; 0 if the last attempt failed


class PracticeState(Struct, frozen=True):
    revision: int = field(name="revision", default=0)  # incremented by every change
    turn: int = field(name="turn", default=0)  # the number of exercises scored or skipped
    # Indices of the batches of deals that exercises come from when the user has no mistake left.
    next_starter_index: int = field(name="starters", default=0)
    last_starter_index: int = field(name="last_starter", default=0)  # of the last batch that gave one
    attempt: Attempt | None = field(name="current", default=None)
    scheduled: dict[str, ScheduledExercise] = field(name="due", default_factory=dict)  # by `Exercise.key`
    learnt_keys: tuple[str, ...] = field(name="learnt", default=())


class PracticeStore:
    """The practice state of one run. A change is on disk before `state` has it."""

    def __init__(self, game_store: GameStore) -> None:
        self._run_key, self._sidecar = game_store.run_key, Sidecar(game_store.path, "practice", PracticeState)
        game_store.report_if_lost(
            self._sidecar, "The list of what you have practised", "Practice starts afresh"
        )
        # The first revision is above any that a page from before a data loss may hold.
        self.state = self._sidecar.read() or PracticeState(revision=int(1000 * time.time()))

    def save(self, state: PracticeState) -> None:
        """Store `state` under the next revision."""
        state = replace(state, revision=self.state.revision + 1)
        self._sidecar.write(state, self._run_key)
        self.state = state
