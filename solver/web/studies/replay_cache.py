"""Records and frames of recent studies. Each request loads its study again, and would replay every move."""

from functools import cache, lru_cache
from typing import Any

from solver.core.game import Game
from solver.core.game_record import GameRecord
from solver.core.options import OptionValues
from solver.core.results import Line, count_common_moves
from solver.rendering.display_text import WebStyle
from solver.rendering.frames import Frame, build_frame, build_frames


class ReplayCache:
    """The most recent line from one start position. Each attribute is replaced whole, so it needs no lock."""

    def __init__(self, game: Game[Any], start: Any, shows_suits: bool) -> None:
        self._style = WebStyle(game, shows_suits)
        self._record = GameRecord(game, start)
        self._frames: tuple[Line, tuple[Frame, ...]] = (), ()  # with the moves that they show
        self.format_compact_move = cache(self._style.format_compact_move)

    def get_record(self, moves: Line) -> GameRecord[Any]:
        """Return the record of the legal prefix of `moves`."""
        record = self._record
        common_count = count_common_moves(record.moves, moves)
        self._record = record = record.truncate(common_count).play_legal_prefix(moves[common_count:])
        return record

    def get_frames(self, record: GameRecord[Any]) -> list[Frame]:
        """Return the frame at each ply of `record`, which must have this cache's start position."""
        cached_moves, cached_frames = self._frames
        cached_frames = cached_frames or tuple(build_frames(record.truncate(0), self._style))
        common_count = count_common_moves(cached_moves, record.moves)
        frames, new_records = [*cached_frames[: common_count + 1]], [record]
        while new_records[-1].ply > common_count:
            new_records.append(new_records[-1].undo())
        for prefix in reversed(new_records[:-1]):
            frames.append(build_frame(prefix, frames[-1], self._style))
        self._frames = (
            (cached_moves, cached_frames) if common_count == record.ply else (record.moves, tuple(frames))
        )
        return frames


@lru_cache(maxsize=4)
def get_replay_cache(
    game_type: type[Game[Any]], rules: OptionValues, start: Any, shows_suits: bool
) -> ReplayCache:
    """Return the cache for `start`. The game is given by value, since a `Game` compares by identity."""
    return ReplayCache(game_type(rules), start, shows_suits)
