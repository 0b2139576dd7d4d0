"""The section labels and text schema of the Spider family."""

from functools import cache

from solver.core.options import Option
from solver.core.parsing.parsed_deal import TextSchema
from solver.games.spider.parsing.json_format import iter_json_sections
from solver.games.spider.parsing.stock import STOCK_BY_COLUMN, list_stock_sizes
from solver.games.spider.rules.deals import Layout

SETTING_LABELS = frozenset({"gone", "suits", "hidden", "freecells"})

_LABEL_NUMBERS = range(21)  # Exceeds every layout, so that an invalid column number gets a specific error.
_LABELS = {
    **{f"{word}{n}": str(n) for n in _LABEL_NUMBERS for word in ("", "col ", "column ", "pile ")},
    **{f"row {n}": "" for n in _LABEL_NUMBERS},
    **dict.fromkeys(("rows", "row 1"), "rows"),
    **dict.fromkeys(("columns", "tableau", "table"), ""),
    **dict.fromkeys(("stock", "talon", "deck", "draw", "draw pile", "stock pile"), "stock"),
    **dict.fromkeys(("gone", "removed", "completed", "founds", "foundations"), "gone"),
    **dict.fromkeys(("suits", "suit"), "suits"),
    **dict.fromkeys(("stock by column", "stock by columns"), STOCK_BY_COLUMN),
    "hidden": "hidden",
}


@cache
def build_text_schema(
    game_name: str, rule_options: tuple[Option, ...], move_forms: tuple[str, ...], layout: Layout
) -> TextSchema:
    return TextSchema(
        game_name,
        rule_options,
        move_forms,
        pack_size=layout.run_count * 13,
        labels=_LABELS | ({"freecells": "freecells"} if layout.is_open else {}),  # For Freecell Solver.
        opening_labels=frozenset({"1", "rows"}),
        setting_labels=SETTING_LABELS,
        parse_json_object=iter_json_sections,
        stock_sizes=list_stock_sizes(layout),
        allows_suitless_ranks=True,
    )
