"""The content of a replay, shared by the terminal and the HTML page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from solver.core.game import Game
from solver.core.messages import TERMINAL_STYLE, TextStyle
from solver.core.results import SearchResult
from solver.rendering.display_text import format_player_name, format_rule_summary
from solver.rendering.frames import Frame, iter_frames
from solver.rendering.outcome_messages import (
    UNFINISHED_MESSAGE,
    EndingText,
    capitalize_first,
    describe_ending,
    format_verdict,
)


@dataclass(frozen=True)
class Replay:
    """The frames of one game, with its title and result."""

    game: Game[Any]
    title: str
    subtitle: str
    frames: list[Frame]
    start: Any
    final_position: Any
    stored_result: SearchResult | None  # set for a row that is unwinnable or has a `reason`

    @property
    def ending(self) -> EndingText | None:
        return self.format_ending(TERMINAL_STYLE)

    def format_ending(self, style: TextStyle) -> EndingText | None:
        """Describe how the game ended, or return None for a deal with no moves and no result."""
        end = describe_ending(self.game, self.final_position)
        if end and (end.outcome == "won" or self.game.get_goal_progress(self.final_position)):
            return end
        if result := self.stored_result:
            return EndingText(
                result.outcome, capitalize_first(format_verdict(self.game, self.start, result, style=style))
            )
        return end or (EndingText("unfinished", UNFINISHED_MESSAGE) if len(self.frames) > 1 else None)

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.subtitle})"


def create_replay[P](
    game: Game[P], start: P, moves: Sequence[str], source: str, row: Mapping[str, Any] | None
) -> Replay:
    """Build the replay of `moves` from `start`. `source` names the deal; `row` is a stored game's row."""
    player_suffix = f"; played by {format_player_name(row['player'])}; {row['outcome']}" if row else ""
    frames = list(iter_frames(game, start, moves))
    stored_result = None
    if row and (row["outcome"] == "unwinnable" or isinstance(row["reason"], str)):
        stored_result = SearchResult(row["outcome"], reason=row["reason"])
    return Replay(
        game,
        ", ".join(filter(None, [game.title, source])),
        format_rule_summary(game) + player_suffix,
        frames,
        start,
        game.referee(start).replay(moves).position(),
        stored_result,
    )
