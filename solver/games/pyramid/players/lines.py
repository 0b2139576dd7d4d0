"""Lines from a view to its next reveal or to the end of play, as move text."""

from solver.core.limits import Limits
from solver.core.options import OptionValues
from solver.core.results import Line
from solver.games.pyramid.engine.deal import get_unseen_mask, load_deal
from solver.games.pyramid.engine.workspace import WORKSPACE
from solver.games.pyramid.players.determinization import fill_unknown_cards
from solver.games.pyramid.players.objectives import build_objective
from solver.games.pyramid.players.reveals import generate_start_lines, write_line_moves
from solver.games.pyramid.rules.goals import parse_goal
from solver.games.pyramid.rules.position import Position
from solver.games.pyramid.rules.referee import PyramidReferee
from solver.games.pyramid.search.solve import solve_position

_SOLVE_NODE_BUDGET = 50_000_000


def list_lines(view: Position, rules: OptionValues) -> list[Line]:
    """Return the lines from `view`. With no unknown card, return one solution, or none if there is none."""
    if not view.unknown_count:
        return find_winning_prefix(view, view, rules, _SOLVE_NODE_BUDGET)
    workspace = WORKSPACE
    # Any assignment serves, because a line ends at the first reveal.
    load_deal(workspace.deals, fill_unknown_cards(view, view.list_unseen_cards()), rules)
    objective = build_objective(workspace.deals[0], view, parse_goal(rules))
    count = generate_start_lines(
        workspace.deals, objective, workspace.scratches, workspace.get_arena(), get_unseen_mask(view)
    )
    return [
        workspace.decode_moves(write_line_moves(workspace.deals, workspace.scratches, line))
        for line in range(count)
    ]


def find_winning_prefix(
    view: Position, sampled_position: Position, rules: OptionValues, budget: int
) -> list[Line]:
    """Solve `sampled_position` within `budget` nodes, and cut the solution at the next reveal of `view`.

    Return a list of that one line, or an empty list if no solution was found.
    """
    moves = solve_position(sampled_position, rules, "auto", False, Limits(budget)).moves
    referee = PyramidReferee(view, rules)
    for count, move in enumerate(moves, 1):
        referee.play(move)
        if referee.list_unnamed_cards():
            return [moves[:count]]
    return [moves] if moves else []
