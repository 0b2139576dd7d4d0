"""A temporary file of validated typed deals, so that input of any size is parsed only once."""

import hashlib
import pickle
import tempfile
from array import array
from collections.abc import Iterable
from typing import Any

from solver.core.errors import InputError
from solver.core.game import Game
from solver.core.options import format_flags
from solver.storage.deals import Deal
from solver.storage.run_key import TYPED_PREFIX
from solver.storage.seeds import Seeds


class DealFile:
    """Random access to the positions of typed deals. A deal's seed is its index in the input."""

    game: Game[Any]  # with the rules that were inferred from the deals

    def __init__(self, deals: Iterable[Deal]) -> None:
        self._file = tempfile.TemporaryFile()
        self._offsets = array("q")
        self.saved_game_count = 0  # deals that have moves
        self.already_won_seeds: list[int] = []
        self.has_ids = False  # whether any deal has an `id`
        try:
            self.numbering = self._store_deals(deals)
        except BaseException:
            self.close()
            raise
        self.seeds = Seeds([range(len(self._offsets))])

    def _store_deals(self, deals: Iterable[Deal]) -> str:
        """Validate `deals`, write their final positions, and return a numbering that hashes them."""
        digest = hashlib.sha256()
        for deal in deals:
            seed, game, position = deal.seed, deal.game, deal.replay_moves()
            if seed == 0:
                self.game = game
            elif game.rules != self.game.rules:
                differences = {
                    name: rule for name, rule in game.rules.items() if rule != self.game.rules[name]
                }
                raise InputError(
                    f"deal {seed + 1} of the file is for {format_flags(differences)}, unlike the first; "
                    "a run has one set of rules, so move it to a separate file"
                )
            if not game.is_fully_known(position):
                raise InputError(
                    f"deal {seed + 1} has cards that are not known (??), and solving or playing it out needs "
                    f"them all. For the best next moves, use: solve hint --game {game.name} --deal FILE"
                )
            self.saved_game_count += bool(deal.moves)
            self.already_won_seeds += [seed] * game.referee(position).won
            digest.update(f"{game.write(position)}\n\n".encode())
            self._offsets.append(self._file.tell())
            self.has_ids |= deal.id is not None
            pickle.dump((position, deal.id), self._file)
        return TYPED_PREFIX + digest.hexdigest()[:16]

    def read_position(self, seed: int) -> Any:
        return self._read_entry(seed)[0]

    def read_id(self, seed: int) -> Any:
        return self._read_entry(seed)[1]

    def _read_entry(self, seed: int) -> tuple[Any, Any]:
        self._file.seek(self._offsets[seed])
        return pickle.load(self._file)

    def close(self) -> None:
        self._file.close()
