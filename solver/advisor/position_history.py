"""The positions that a game has visited, and continuations that repeat none of them."""

from collections import deque
from collections.abc import Iterator
from copy import copy
from typing import Self

from solver.core.game_record import GameRecord
from solver.core.results import Line, count_common_moves

_MAX_EXPANDED_POSITIONS = 40  # in the breadth-first search for a non-repeating line


class PositionHistory[P]:
    """An index of the positions in `record` by ply, which is the number of moves played."""

    def __init__(self, record: GameRecord[P]) -> None:
        self.game, self.start, self.moves, self.ply = record.game, record.start, record.moves, record.ply
        self.positions: list[P] = []
        self.milestones: list[int] = []  # ply 0, and each ply after a move that reveals or removes a card
        self.records: list[GameRecord[P]] = []  # shared with the results of `replace_moves`
        self._counts: list[tuple[int, int]] = []  # of the hidden and the cleared cards
        self._first_plies: dict[P, int] = {}
        for prefix in record.list_prefixes():
            self._append(prefix)

    def replace_moves(self, moves: Line) -> Self:
        """Return the history of `moves` from the same start. Only the moves that differ are replayed."""
        history, size = copy(self), count_common_moves(self.moves, moves) + 1
        history.moves, history.ply = moves, len(moves)
        history.positions, history.records = self.positions[:size], self.records[:size]
        history._counts = self._counts[:size]
        history.milestones = [ply for ply in self.milestones if ply < size]
        history._first_plies = self._first_plies.copy()
        for position in self.positions[size:]:
            if history._first_plies.get(position, 0) >= size:
                del history._first_plies[position]
        for move in moves[size - 1 :]:
            history._append(history.records[-1].play(move))
        return history

    def _append(self, record: GameRecord[P]) -> None:
        self._counts.append((record.hidden_count, record.cleared_count))
        if not record.ply or self._counts[-1] != self._counts[-2]:
            self.milestones.append(record.ply)
        self.records.append(record)
        self.positions.append(record.position)
        self._first_plies.setdefault(record.position, record.ply)

    @property
    def position(self) -> P:
        return self.positions[-1]

    def repeats_position(self, ply: int, line: Line) -> bool:
        """Return whether `line`, played from `ply`, reaches a position that was visited by then."""
        return any(self._was_visited(ply, position) for position in self._iter_positions(ply, line))

    def find_non_repeating_line(self, ply: int, line: Line) -> Line | None:
        """Return `line` if it repeats no position visited by `ply`.

        Otherwise return a non-repeating line to the same final position, at most `len(line)` moves long, or
        None if a short search finds none.
        """
        positions = list(self._iter_positions(ply, line))
        repeats = [index for index, position in enumerate(positions) if self._was_visited(ply, position)]
        if not repeats:
            return line
        # The positions at which a detour can rejoin `line`, each with the number of moves that it replaces.
        rejoin_lengths = {
            later_position: index + 1 for index, later_position in enumerate(positions) if index > repeats[-1]
        }
        paths: dict[P, Line] = {self.positions[ply]: ()}
        queue = deque(paths)
        for _ in range(_MAX_EXPANDED_POSITIONS):
            if not queue:
                break
            position = queue.popleft()
            for move in self.game.referee(position).legal_moves():
                child, path = self.game.referee(position).replay([move]).position(), (*paths[position], move)
                if len(path) <= rejoin_lengths.get(child, 0):
                    return path + line[rejoin_lengths[child] :]
                if move in line and not (
                    child in paths or child in rejoin_lengths or self._was_visited(ply, child)
                ):
                    paths[child] = path
                    if not self.game.list_unnamed_cards(child):
                        queue.append(child)
        return None

    def _iter_positions(self, ply: int, line: Line) -> Iterator[P]:
        """Yield the position after each move of `line`, played from the position after `ply` moves."""
        record = self.records[ply]
        for move in line:
            record = record.play(move)
            yield record.position

    def _was_visited(self, ply: int, position: P) -> bool:
        """Return whether `position` occurred at or before `ply`."""
        return self._first_plies.get(position, ply + 1) <= ply
