"""Pyramid's table layout, with the stock and the waste to the left of the apex."""

from solver.core.options import OptionValues
from solver.core.table_layout import Pile, TableLayout
from solver.games.pyramid.rules.goals import parse_goal
from solver.games.pyramid.rules.position import ROW_COUNT, Position

_ROW_STEP = 0.55
_COORDINATES = [
    ((ROW_COUNT - 1 - row) / 2 + column, row * _ROW_STEP)
    for row in range(ROW_COUNT)
    for column in range(row + 1)
]


def build_layout(position: Position, rules: OptionValues) -> TableLayout:
    passes, goal = rules["passes"], parse_goal(rules)
    face_down_count = len(position.stock if rules["waste-only"] else position.stock[1:])
    piles = [
        Pile(position.stock[::-1], 0, 0, face_down_count, "stock", "stack"),
        Pile(position.waste, 1, 0, 0, "waste", "stack"),
    ]
    for card, (x, y) in zip(position.pyramid, _COORDINATES, strict=True):
        piles.append(Pile(() if card is None else (card,), x, y, kind="place"))
    caption = f"pass {position.pass_number}" + ("" if passes == "unlimited" else f" of {passes}")
    caption += f", {goal.get_progress(position):,} of {goal.format_amount(goal.amount)}" if goal else ""
    return TableLayout(
        tuple(piles),
        caption,
        exit_point=(ROW_COUNT - 2, 0),
        caption_has_score=goal is not None and goal.rank is None,
    )
