"""A person's active game, and the rules that decide when its result is stored.

A game is *counted* until its seed has a row, and is practice after that, or if no deal can be won under its
rules. Every change is written to disk before it takes effect, so killing the server loses no move that a
page has shown.
"""

import math
import secrets
import threading
import time
from itertools import chain
from typing import Any

from msgspec.structs import replace

from solver.core.errors import InputError
from solver.core.forfeit import ForfeitReason
from solver.core.formatting import format_count
from solver.core.game_record import GameRecord
from solver.core.options import UNLIMITED
from solver.core.results import MOVE_CAP, Reason, SearchResult
from solver.rendering.frames import Frame, build_frame, build_frames
from solver.storage.game_store import ActiveGameState, GameStore, read_active_game
from solver.storage.person_run import PersonRun
from solver.storage.seeds import Seeds

RANDOM_SEED_LIMIT = 10**9  # The built-in players were tuned on higher seeds.

_FORFEIT_LABEL, _PRACTICE_NOTE = "Count it as lost", " You can play on for practice."


class ConfirmationRequired(Exception):
    """An action would forfeit the game or discard moves, and must be repeated with confirmation."""

    def __init__(self, message: str, confirm_label: str) -> None:
        self.message, self.confirm_label = message, confirm_label


class StaleRevisionError(Exception):
    """A request is about another state of the game than the current one."""


class Session:
    """The active game of one run.

    A method with `is_confirmed` raises `ConfirmationRequired` if that is false and the action is destructive.
    """

    def __init__(self, run_id: str, game_store: GameStore, seeds: Seeds | None) -> None:
        """Resume the game in `game_store`, or start one. `seeds` is None for random deals."""
        self.run_id, self.game_store, self._seeds = run_id, game_store, seeds
        run = self.person_run
        self.game, self.player_name, self.undo_limit = run.game, run.name, run.undos
        self.unwinnable_reason = self.game.explain_unwinnable_rules()
        if run.is_imported:
            raise InputError(f"{game_store.path} contains imported games, so no new game can be added to it")
        self.lock = threading.RLock()  # Hold it to read or change the game.
        self.hinted_record: GameRecord[Any] | None = None  # the game when a hint was last requested
        self.frames: list[Frame] = []  # indexed by ply
        if state := read_active_game(game_store.path):
            self._set_active_game(state, self._create_record(state.seed).play(*state.moves))
        else:
            self._start_new_game(int(1000 * time.time()))  # Exceeds any revision that a stale page holds.

    @property
    def person_run(self) -> PersonRun:
        """Return a read-only view of this session's run."""
        return PersonRun(self.run_id, self.game_store.path, self.game_store.run_key, self.game_store)

    @property
    def is_counted(self) -> bool:
        """Return whether the result of this game is yet to be stored."""
        return not (self.is_stored or self.unwinnable_reason)

    @property
    def is_stored(self) -> bool:
        """Return whether the run has a row for this deal."""
        return self.state.seed in self.game_store.games

    @property
    def is_over(self) -> bool:
        """Return whether no further move is allowed. An undo may still be possible."""
        return not self.legal_moves or self.record.ply >= MOVE_CAP

    @property
    def is_finished(self) -> bool:
        """Return whether the game is not counted and is over or resigned."""
        return not self.is_counted and (self.is_over or self.state.is_resigned)

    @property
    def has_next_deal(self) -> bool:
        return self._select_unplayed_seed() is not None

    @property
    def remaining_undo_count(self) -> float:
        """Return how many more undos may cross a reveal, or `math.inf` if there is no limit."""
        return math.inf if self.undo_limit == UNLIMITED else int(str(self.undo_limit)) - self.state.undo_count

    def check_revision(self, revision: int) -> None:
        """Raise `StaleRevisionError` unless `revision` is that of the current state."""
        if revision != self.state.revision:
            raise StaleRevisionError(f"revision is {revision}; expected {self.state.revision}")

    def play(self, move: str) -> None:
        """Play `move`, which must be legal."""
        if self.record.ply >= MOVE_CAP:
            raise InputError(f"a game has at most {MOVE_CAP:,} moves")
        state, record = self.state, self.record.play(move)
        frame = build_frame(record, self.frames[-1])
        if new_card_ids := frame.face_up_ids.difference(state.seen_tags):
            state = replace(state, seen_tags=(*state.seen_tags, *new_card_ids), reveal_ply=record.ply)
        self._save_state(replace(state, is_undoing=False), record)
        self.frames.append(frame)
        self._store_result_if_over()

    def undo(self, is_confirmed: bool) -> None:
        self._undo_to(self.record.ply - 1, is_confirmed)

    def restart(self, is_confirmed: bool) -> None:
        """Undo every move. Unless `is_confirmed`, this may raise `ConfirmationRequired` first."""
        is_free = not self._crosses_reveal(0)
        if (
            self.state.moves
            and not (is_confirmed or self.is_finished)
            and (is_free or self.remaining_undo_count)
        ):
            cost = "" if is_free or self.undo_limit == UNLIMITED else " That uses an undo."
            raise ConfirmationRequired(
                f"This takes back {format_count(self.record.ply, 'move')}.{cost}", "Restart"
            )
        self._undo_to(0, is_confirmed)

    def resign(self, is_confirmed: bool) -> None:
        """End a counted game as a loss. Unless `is_confirmed`, this may raise `ConfirmationRequired`."""
        if self.is_counted:
            self._forfeit(is_confirmed, "Giving up ends this game as a loss.")
            self._save_state(self.state, is_resigned=True)

    def request_hint(self, is_confirmed: bool) -> None:
        """Forfeit a counted game, and set `hinted_record` to the current position."""
        if self.is_over:
            raise InputError("no move is left, so there is no hint")
        if not (self.game.expert or self.game.is_fully_known(self.record.view)):
            raise InputError("under these rules there is no hint until every card has been seen")
        self._forfeit(is_confirmed, f"A hint ends this game as a loss.{_PRACTICE_NOTE}", "hint")
        self._save_state(self.state)
        self.hinted_record = self.record

    def forfeit_for_solver(self, is_confirmed: bool) -> None:
        """Forfeit a counted game, so that the Solve page may show all of its cards."""
        if self.is_counted:
            self._forfeit(
                is_confirmed,
                f"The solver shows every card, so this ends the game as a loss.{_PRACTICE_NOTE}",
                "solve",
            )
            self._save_state(self.state)

    def start_next_deal(self, is_confirmed: bool) -> None:
        """Forfeit a counted game, and start an unplayed deal."""
        if not self.has_next_deal:
            raise InputError("you have played every deal that the command named")
        if self.state.moves and not (self.is_counted or self.is_finished or is_confirmed):
            raise ConfirmationRequired("This leaves your practice game, which is not kept.", "Next deal")
        undo_note = " You can still take moves back." if self.is_over else ""
        self._forfeit(is_confirmed, f"Leaving for another deal ends this game as a loss.{undo_note}")
        self._start_new_game(self.state.revision)

    def deal_if_finished(self) -> None:
        """Start the next deal if the active game is finished and an unplayed seed remains."""
        if self.is_finished and self.has_next_deal:
            self._start_new_game(self.state.revision)

    def _crosses_reveal(self, ply: int) -> bool:
        """Return whether undoing to `ply` crosses a reveal, and so costs an undo or the game."""
        return ply < self.state.reveal_ply and self.is_counted and not self.state.is_undoing

    def _undo_to(self, ply: int, is_confirmed: bool) -> None:
        """Restore the position after `ply` moves. Crossing a reveal uses an undo, or forfeits the game."""
        state = self.state
        if not self.record.ply:
            raise InputError("there is no move to take back")
        if self._crosses_reveal(ply):
            if self.remaining_undo_count:
                state = replace(state, undo_count=state.undo_count + 1, is_undoing=True)
            else:
                limit_clause = " and your undos are used up" if self.undo_limit else ""
                cause = (
                    f"You have seen a new card since{limit_clause}, so going back ends this game as a loss."
                )
                self._forfeit(is_confirmed, cause + _PRACTICE_NOTE, "undo")
        self._save_state(replace(state, reveal_ply=min(ply, state.reveal_ply)), self.record.truncate(ply))
        del self.frames[ply + 1 :]
        self.hinted_record = None

    def _forfeit(self, is_confirmed: bool, warning: str, forfeit_reason: ForfeitReason | None = None) -> None:
        """Store a counted game as a loss.

        `warning` is the message of the confirmation dialog. `forfeit_reason` is None for giving up, and is
        ignored if the game is over anyway.
        """
        if self.is_counted:
            if not is_confirmed:
                raise ConfirmationRequired(warning, _FORFEIT_LABEL)
            self._store_result(None if self.is_over else forfeit_reason)

    def _store_result_if_over(self) -> None:
        """Store a counted game that is won, or that is over with no undo available."""
        can_undo = self.record.ply > self.state.reveal_ply or (self.remaining_undo_count and self.record.ply)
        if self.is_counted and (self.record.won or (self.is_over and not can_undo)):
            self._store_result()

    def _store_result(self, forfeit_reason: ForfeitReason | None = None) -> None:
        """Add the current game to the game store, as won or as lost with its reason."""
        moves, ply = self.record.moves, self.record.ply
        reason: Reason = "move cap" if ply >= MOVE_CAP else "stuck" if self.is_over else "resigned"
        result = (
            SearchResult("won", moves, ply) if self.record.won else SearchResult("lost", moves, ply, reason)
        )
        self.game_store.add_game(self.game, self.state.seed, result, forfeit_reason)

    def _select_unplayed_seed(self) -> int | None:
        """Return an unplayed seed, or None if none remains.

        Random seeds are independent, because a player could look up a predictable one in advance.
        """
        played_seeds = {*self.game_store.games, *([self.state.seed] if self.frames else [])}
        if self._seeds is not None:
            return next((seed for seed in chain(*self._seeds.input_spans) if seed not in played_seeds), None)
        valid_seeds = self.game.numberings[self.game_store.run_key.numbering][:RANDOM_SEED_LIMIT]
        random_seeds = (valid_seeds[secrets.randbelow(len(valid_seeds))] for _ in range(10_000))
        return next((seed for seed in random_seeds if seed not in played_seeds), None)

    def _start_new_game(self, revision: int) -> None:
        """Start an unplayed deal, at the revision after `revision`."""
        if (seed := self._select_unplayed_seed()) is None:
            raise InputError(f"{self.game_store.path} already has a game for every seed in --seeds")
        record = self._create_record(seed)
        (first_frame,) = build_frames(record)
        state = ActiveGameState(seed, revision + 1, seen_tags=tuple(first_frame.face_up_ids))
        self.game_store.save_active_game(state)
        self._set_active_game(state, record)

    def _create_record(self, seed: int) -> GameRecord[Any]:
        return GameRecord(self.game, self.game.deal(seed, self.game_store.run_key.numbering))

    def _set_active_game(self, state: ActiveGameState, record: GameRecord[Any]) -> None:
        """Switch to another game, whose `state` is already stored."""
        self.state, self.record, self.legal_moves = state, record, record.list_legal_moves()
        self.frames, self.hinted_record = build_frames(record), None
        self._store_result_if_over()

    def _save_state(
        self, state: ActiveGameState, record: GameRecord[Any] | None = None, is_resigned: bool = False
    ) -> None:
        """Store `state` under the next revision, with the moves of `record` if given, and then adopt both."""
        record = record or self.record
        state = replace(state, revision=state.revision + 1, moves=record.moves, is_resigned=is_resigned)
        self.game_store.save_active_game(state)
        self.state, self.record, self.legal_moves = state, record, record.list_legal_moves()
