"""Read-only access to a person's run. It takes no lock, so another process may be adding games."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from solver.core.game import Game
from solver.core.options import UNDOS_OPTION, OptionValue, parse_options
from solver.storage.game_store import FinishedGame, GameStore, read_finished_games
from solver.storage.reader import get_run_game
from solver.storage.run_key import PERSON_PREFIX, RunKey

RECENT_GAME_COUNT = 100  # the number of a run's games that are searched for mistakes


@dataclass(frozen=True)
class PersonRun:
    run_id: str
    path: Path
    run_key: RunKey
    game_store: GameStore | None  # None unless this server holds the run's lock

    @cached_property
    def games(self) -> dict[int, FinishedGame]:
        return self.game_store.games if self.game_store else read_finished_games(self.path)

    @property
    def recent_games(self) -> list[FinishedGame]:
        """Return the last `RECENT_GAME_COUNT` games, oldest first, since the task queue runs newest first."""
        return list(self.games.values())[-RECENT_GAME_COUNT:]

    @property
    def game(self) -> Game[Any]:
        return get_run_game(self.run_key)

    @property
    def name(self) -> str:
        return self.run_key.player.removeprefix(PERSON_PREFIX)

    @property
    def undos(self) -> OptionValue:
        """Return the run's limit on undos per game."""
        return UNDOS_OPTION.parse_value(parse_options(self.run_key.options).get(UNDOS_OPTION.name, 0))

    @property
    def is_imported(self) -> bool:
        return self.run_key.numbering not in self.game.numberings

    def has_same_person_and_rules(self, other: RunKey) -> bool:
        """Return whether `other` equals this run's key except for the numbering and options."""
        return other._replace(numbering=self.run_key.numbering, options=self.run_key.options) == self.run_key
