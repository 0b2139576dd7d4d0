"""The rule options `--layout`, `--packs` and `--face-up`, and the notation of a layout."""

import re
from dataclasses import replace
from itertools import groupby
from typing import Any

from solver.core.errors import InputError
from solver.core.formatting import format_count
from solver.core.messages import Message
from solver.core.options import Option, OptionValues
from solver.games.spider.rules.deals import Layout

COLUMN_COUNTS = range(2, 11)  # The engine's board has at most 10 columns and 104 cards.
PACK_COUNTS = (1, 2)
RUNS_PER_PACK = 4

_TERM = re.compile(r"\s*+(?:([0-9]{1,4})\s*+[x×*]\s*+)?([0-9]{1,4})\s*+")
_MAX_TERMS = 1000  # Bounds the work for any input.


class LayoutOption(Option):
    """The option `--layout`. Its value is normalized, so that all spellings of a layout share one run."""

    def parse_value(self, raw_value: Any) -> str:
        heights = parse_heights(str(raw_value))
        if len(heights) not in COLUMN_COUNTS or 0 in heights:
            raise self.create_value_error(raw_value)
        return format_heights(heights)

    def describe_allowed_values(self) -> str:
        return (
            f"{COLUMN_COUNTS[0]} to {COLUMN_COUNTS[-1]} columns of at least one card, "
            "written as 7x3 (7 columns of 3 cards), 4x6+6x5 or 1+2+3"
        )


def parse_heights(text: str) -> tuple[int, ...]:
    """Return the card count of each column in `text`, such as `4x6+6x5`; empty if `text` is malformed."""
    heights: list[int] = []
    for term in text.lower().split("+", _MAX_TERMS):
        if not (match := _TERM.fullmatch(term)) or not (column_count := int(match[1] or 1)):
            return ()
        heights += [int(match[2])] * column_count
    return tuple(heights)


def format_heights(heights: tuple[int, ...]) -> str:
    """Return the canonical spelling of `heights`. It is stored in rows and paths, so it must never change."""
    groups = ((len(list(columns)), height) for height, columns in groupby(heights))
    return "+".join(f"{count}x{height}" if count > 1 else str(height) for count, height in groups)


def create_layout_options(default_layout: Layout) -> tuple[Option, ...]:
    """Declare the three options, with the values of `default_layout` as their defaults."""
    return (
        LayoutOption(
            "layout",
            "The cards in each of 2 to 10 columns: 4x6+6x5 is four columns of six, then six of five.",
            format_heights(default_layout.heights),
            metavar="LAYOUT",
        ),
        Option(
            "packs", "How many packs of 52 cards.", default_layout.run_count // RUNS_PER_PACK, PACK_COUNTS
        ),
        Option("face-up", "Deal the columns face up. The stock stays hidden.", False),
    )


def resolve_layout(default_layout: Layout, rules: OptionValues) -> Layout:
    """Return the layout that `rules` select. Raise `InputError` if the packs have too few cards for it."""
    heights, run_count = parse_heights(rules["layout"]), RUNS_PER_PACK * rules["packs"]
    is_default_shape = (heights, run_count) == (default_layout.heights, default_layout.run_count)
    layout = default_layout if is_default_shape else Layout(heights, run_count)
    if layout.stock_size < 0:
        raise InputError(
            Message(
                "{name:option} {layout} needs {card_count} cards, more than the {pack_size} of {packs}",
                name="layout",
                layout=rules["layout"],
                card_count=sum(heights),
                pack_size=13 * run_count,
                packs=format_count(rules["packs"], "pack"),
            )
        )
    return replace(layout, is_open=rules["face-up"])
