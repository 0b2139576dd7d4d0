"""The immutable history of one game: a start position and the legal moves played from it."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter, methodcaller
from typing import Any, Final, NamedTuple, final

from solver.core.errors import IllegalMoveError
from solver.core.game import Game
from solver.core.messages import Message
from solver.core.referee import ILLEGAL_MOVE_IN_LINE, Referee
from solver.core.results import Line

_SNAPSHOT_INTERVAL = 16  # plies; the maximum number of moves replayed to restore a referee


class _Snapshot[P](NamedTuple):
    position: P
    score: int | None


# A referee, and the offset from its score to the record's: a restored referee counts from its snapshot.
type _Cursor[P] = tuple[Referee[P], int]


@final
class GameRecord[P]:
    """An immutable move history. `GameRecord(game, start)` has no moves, and does not validate `start`.

    A record links to its `previous` one, so records share their common prefix, and the cost of `play`, `undo`
    and reading the current position does not depend on `ply`. Records are thread-safe and picklable.
    """

    __slots__ = ("_cursors", "_moves", "_snapshot", "game", "last_move", "ply", "previous", "start")

    def __init__(
        self, game: Game[P], start: P, _previous: GameRecord[P] | None = None, _last_move: str = ""
    ) -> None:
        self.game: Final = game
        self.start: Final = start
        self.previous: Final = _previous  # None at ply 0
        self.last_move: Final = _last_move  # "" at ply 0
        self.ply: Final[int] = _previous.ply + 1 if _previous else 0  # the number of moves played
        # The rest are caches. A cursor is mutable, so a thread pops it from the list to own it while in use.
        self._cursors: list[_Cursor[P]] = []
        self._snapshot: _Snapshot[P] | None = None
        self._moves: Line | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild_record, (self.game, self.start, self.moves)

    # The history

    @property
    def moves(self) -> Line:
        """Return the moves played, oldest first."""
        record, tail = self, []
        while (head := record._moves) is None and record.previous:
            tail.append(record.last_move)
            record = record.previous
        record._moves = None  # A cached tuple at every ply would take quadratic memory.
        self._moves = moves = (head or ()) + tuple(reversed(tail))
        return moves

    def list_prefixes(self) -> list[GameRecord[P]]:
        """Return the record after each number of moves, indexed by ply from 0 to `self.ply`."""
        records = [record := self]
        while record.previous:
            records.append(record := record.previous)
        return records[::-1]

    def list_positions(self) -> list[P]:
        """Return the position after each number of moves, indexed by ply from 0 to `self.ply`."""
        return [record.position for record in self.list_prefixes()]

    # The current position

    @property
    def position(self) -> P:
        """Return the current position, with every card that `start` names, face down or not."""
        if self._snapshot is None:
            cursor = self._acquire_cursor()
            self._snapshot = _create_snapshot(cursor)
            self._cursors.append(cursor)
        return self._snapshot.position

    @property
    def view(self) -> P:
        """Return the current position as a player knows it, with `UNKNOWN` for each unseen card."""
        return self._query_referee(methodcaller("view"))

    @property
    def score(self) -> int | None:
        """Return the points earned since `start`, or None if the game has no score."""
        cursor = self._acquire_cursor()
        score = _get_score(cursor)
        self._cursors.append(cursor)
        return score

    @property
    def won(self) -> bool:
        return self._query_referee(attrgetter("won"))

    @property
    def cleared_count(self) -> int:
        """Return the number of cards that have left play."""
        return self._query_referee(attrgetter("cleared_count"))

    @property
    def hidden_count(self) -> int:
        """Return the number of cards that have never been seen."""
        return self._query_referee(attrgetter("hidden_count"))

    def list_legal_moves(self) -> list[str]:
        """Return the legal moves; none once the game is won."""
        referee, _ = cursor = self._acquire_cursor()
        moves = [] if referee.won else referee.legal_moves()
        self._cursors.append(cursor)
        return moves

    # Deriving records

    def play(self, *moves: str) -> GameRecord[P]:
        """Return this record followed by `moves`, which are in canonical notation.

        Raises `IllegalMoveError`, naming the move's number from `start` and the rule that it breaks.
        """
        record, error = self._play_until_illegal(moves)
        if error:
            move = moves[record.ply - self.ply]
            raise IllegalMoveError(
                Message(ILLEGAL_MOVE_IN_LINE, number=record.ply + 1, move=move, cause=error)
            )
        return record

    def play_legal_prefix(self, moves: Iterable[str]) -> GameRecord[P]:
        """Return this record followed by `moves` up to, but excluding, the first illegal one."""
        return self._play_until_illegal(moves)[0]

    def undo(self, move_count: int = 1) -> GameRecord[P]:
        """Return the record without its last `move_count` moves, from 0 to `ply`."""
        if not 0 <= move_count <= self.ply:
            raise IndexError(f"move_count is {move_count}; expected 0 to {self.ply}")
        record = self
        for _ in range(move_count):
            assert record.previous
            record = record.previous
        return record

    def truncate(self, ply: int) -> GameRecord[P]:
        """Return the record of the first `ply` moves, from 0 to `self.ply`."""
        if not 0 <= ply <= self.ply:
            raise IndexError(f"ply is {ply}; expected 0 to {self.ply}")
        return self.undo(self.ply - ply)

    def replace_start(self, start: P) -> GameRecord[P]:
        """Return the same moves played from `start`. Raises `IllegalMoveError` if one is illegal there."""
        return self if start == self.start else _rebuild_record(self.game, start, self.moves)

    def reveal_cards(self, cards: Sequence[int]) -> GameRecord[P]:
        """Return the record with `cards` in place of the `UNKNOWN` cards that lie face up now.

        `cards` is in the order of `Game.list_unnamed_cards`. They are written into `start`, so they survive
        an `undo`. Raises `InputError` if the pack has no such card left.
        """
        self.game.reveal_cards(self.position, cards)
        return self.replace_start(self.game.assign_revealed_cards(self.start, self.moves, cards))

    def infer_unknown_cards(self) -> GameRecord[P]:
        """Return the record with its `UNKNOWN` cards named, if the other cards leave only one possibility."""
        return self.replace_start(self.game.infer_unknown_cards(self.start))

    # Caching

    def _play_until_illegal(self, moves: Iterable[str]) -> tuple[GameRecord[P], IllegalMoveError | None]:
        """Return the record after the longest legal prefix of `moves`, and the next move's error or None."""
        record, error = self, None
        referee, _ = cursor = self._acquire_cursor()
        try:
            for move in moves:
                referee.play(move)
                record = GameRecord(self.game, self.start, record, move)
                if record.ply % _SNAPSHOT_INTERVAL == 0:
                    record._snapshot = _create_snapshot(cursor)
        except IllegalMoveError as illegal_move:
            error = illegal_move
        record._cursors.append(cursor)
        return record, error

    def _query_referee[T](self, query: Callable[[Referee[P]], T]) -> T:
        """Return the result of `query`, which must not mutate its argument, on a referee at this ply."""
        cursor = self._acquire_cursor()
        result = query(cursor[0])
        self._cursors.append(cursor)
        return result

    def _acquire_cursor(self) -> _Cursor[P]:
        """Take exclusive ownership of a cursor at this ply, advanced from the nearest record that has one."""
        try:
            return self._cursors.pop()
        except IndexError:
            record, moves = self, []
        while not (record._cursors or record._snapshot) and record.previous:
            moves.append(record.last_move)
            record = record.previous
        try:
            cursor = record._cursors.pop()
        except IndexError:
            cursor = record._restore_cursor()
        for move in reversed(moves):
            cursor[0].play(move)
        return cursor

    def _restore_cursor(self) -> _Cursor[P]:
        """Return a referee at this ply and its score offset, from the snapshot if there is one."""
        if self._snapshot:
            referee = self.game.referee(self._snapshot.position)
            return referee, (self._snapshot.score or 0) - (referee.score or 0)
        if self.previous:  # Another thread took this record's cursor after it was found.
            return self._acquire_cursor()
        return self.game.referee(self.start), 0


def _get_score(cursor: _Cursor[Any]) -> int | None:
    referee, score_offset = cursor
    return None if (score := referee.score) is None else score + score_offset


def _create_snapshot[P](cursor: _Cursor[P]) -> _Snapshot[P]:
    return _Snapshot(cursor[0].position(), _get_score(cursor))


def _rebuild_record[P](game: Game[P], start: P, moves: Line) -> GameRecord[P]:
    return GameRecord(game, start).play(*moves)
