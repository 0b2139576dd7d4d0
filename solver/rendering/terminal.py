"""Terminal rendering of a game. Cards use the input notation, and `*` marks those that just moved."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rich.console import Console
from rich.text import Text

from solver.core.cards import CARD_NAMES, SUITS, UNKNOWN, suit_of
from solver.core.game import Game
from solver.core.parsing.files import escape_unprintable
from solver.core.table_layout import Pile
from solver.rendering.frames import CardIds, Frame, iter_frames
from solver.rendering.replay import Replay

_CELL_WIDTH = 6  # characters per card
_STACK_CARDS_PER_LINE = 10
_KEYS_HELP = "Enter or right arrow: on; b or left arrow: back; s: start; e: end; h: hidden cards; q: quit"
# Arrow keys as POSIX terminals and the Windows console send them.
_FORWARD_KEYS = ("\r", "\n", " ", "\x1b[C", "\x1bOC", "\xe0M", "\x00M")
_BACKWARD_KEYS = ("b", "\x1b[D", "\x1bOD", "\xe0K", "\x00K")


def print_position(game: Game[Any], position: Any) -> None:
    Console(soft_wrap=True).print(
        Text("\n") + _render_frame(replace(next(iter_frames(game, position)), score=None), reveal=True)
    )


def print_game(replay: Replay, reveal: bool) -> None:
    """Print every frame of `replay`. `reveal` shows face-down cards."""
    console = Console(soft_wrap=True)
    console.print(Text(escape_unprintable(replay.heading)))
    for ply in range(len(replay.frames)):
        console.print(Text("\n") + _render_ply(replay, ply, reveal))


def run_interactive_replay(replay: Replay, reveal: bool, read_key: Callable[[], str]) -> None:
    """Show one frame per key press, until the user quits or advances past the last frame."""
    console = Console(soft_wrap=True)
    ply = 0
    frames = replay.frames
    heading = escape_unprintable(replay.heading)
    key_offsets = {**dict.fromkeys(_FORWARD_KEYS, 1), **dict.fromkeys(_BACKWARD_KEYS, -1)}
    while ply < len(frames):
        console.clear()
        console.print(
            Text("\n\n").join([Text(heading), _render_ply(replay, ply, reveal), Text(_KEYS_HELP, "dim")])
        )
        try:
            key = read_key()
        except EOFError:
            return
        if key in ("q", "\x1b", ""):
            return
        reveal ^= key == "h"
        ply = {"s": 0, "e": len(frames) - 1}.get(key, max(0, ply + key_offsets.get(key, 0)))


def _render_ply(replay: Replay, ply: int, reveal: bool) -> Text:
    """Render the position after `ply` moves, with a caption. `reveal` shows the face-down cards."""
    frame, last_ply = replay.frames[ply], len(replay.frames) - 1
    caption = Text("The start", "bold")
    if ply:
        caption = Text.assemble(
            (f"Move {ply} of {last_ply}: {frame.move}", "bold"), f"  {frame.description}."
        )
    lines = [caption, _render_frame(frame, reveal)]
    if ply == last_ply and replay.ending:
        lines.append(Text(replay.ending.text, "bold"))
    return Text("\n").join(lines)


def _render_frame(frame: Frame, reveal: bool) -> Text:
    """Render the table. Without `reveal`, face-down cards appear as `??`."""
    rows: dict[tuple[float, int], list[tuple[float, Text]]] = {}
    stack_lines = []
    for pile, card_ids in zip(frame.layout.piles, frame.card_ids, strict=True):
        cards = _render_cards(pile, card_ids, frame.moved_ids, reveal)
        if pile.kind == "stack":
            stack_lines += _render_stack(pile, cards[::-1], reveal)
        elif pile.kind != "home":
            heading = [Text(f"{pile.label:>3}", "dim")] if pile.label else []
            placeholder = [Text(" --", "dim")] if pile.kind == "place" else []
            for depth, cell in enumerate(heading + (cards or placeholder)):
                rows.setdefault((pile.y, depth), []).append((pile.x, cell))
    table = [_render_row(rows[key]) for key in sorted(rows)]
    return Text("\n").join([*table, *stack_lines, Text(frame.caption, "dim")])


def _render_cards(pile: Pile, card_ids: CardIds, moved_ids: CardIds, reveal: bool) -> list[Text]:
    """Return a cell per card of `pile`, with `*` after `moved_ids`. `reveal` shows the face-down cards."""
    cells = []
    for height, (card, card_id) in enumerate(zip(pile.cards, card_ids, strict=True)):
        is_down = height < pile.face_down_count
        if card == UNKNOWN or (is_down and not reveal):
            cell = Text(" ??", "dim")
        elif is_down:
            cell = Text(f"<{CARD_NAMES[card]}>", "dim")
        else:
            cell = Text.assemble(" ", (CARD_NAMES[card], "red" if SUITS[suit_of(card)] in "HD" else ""))
        cells.append(Text.assemble(cell, "*", style="bold") if card_id in moved_ids else cell)
    return cells


def _render_stack(pile: Pile, cards: list[Text], reveal: bool) -> list[Text]:
    """Render a stack from its top card. Concealed face-down cards appear only as a count."""
    hidden_count = (
        pile.face_down_count if not reveal or set(pile.cards[: pile.face_down_count]) == {UNKNOWN} else 0
    )
    cells = cards[: len(cards) - hidden_count] + [Text(f" ??x{hidden_count}", "dim")] * bool(hidden_count)
    heading = f"{pile.label}{', from the top' * (len(cells) > 1)}:"
    if len(cells) <= 2:
        return [Text.assemble(heading, *cells or [Text(" empty")])]
    lines = (
        cells[start : start + _STACK_CARDS_PER_LINE] for start in range(0, len(cells), _STACK_CARDS_PER_LINE)
    )
    return [Text(heading), *(_render_row(list(enumerate(line))) for line in lines)]


def _render_row(cells: list[tuple[float, Text]]) -> Text:
    """Join `(x, text)` cells into a line, where `x` is in card widths."""
    line = Text()
    for x, cell in cells:
        line.pad_right(round(x * _CELL_WIDTH) - len(line))
        line.append_text(cell)
    return line
