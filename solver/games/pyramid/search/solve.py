"""The solver's entry point: search selection and beam widening."""

from dataclasses import replace

from solver.core.limits import Limits
from solver.core.options import OptionValues
from solver.core.results import MOVE_CAP, SearchResult
from solver.games.pyramid.engine.deal import Pruning, load_deal
from solver.games.pyramid.engine.targets import build_targets
from solver.games.pyramid.engine.workspace import UNWINNABLE, WON, WORKSPACE
from solver.games.pyramid.rules.goals import parse_goal
from solver.games.pyramid.rules.position import Position
from solver.games.pyramid.search.beam import INCOMPLETE, run_beam_search
from solver.games.pyramid.search.exact import solve_clearing, solve_targets

INITIAL_WIDTH = 64
WIDTH_FACTOR = 16


def solve_position(
    position: Position,
    rules: OptionValues,
    search: str,
    shortest: bool,
    limits: Limits,
    pruning: int = Pruning.ALL,
) -> SearchResult:
    """Solve a fully known `position`. `search` is "auto", "dfs" or "beam".

    With `shortest`, the result is `won` only if its length is proved minimal.
    """
    workspace = WORKSPACE
    load_deal(workspace.deals, position, rules, pruning)
    buffers = workspace.get_buffers(limits.control, limits.memory)
    goal = parse_goal(rules)
    targets = build_targets(workspace.deals[0], position, goal) if goal else None
    best, node_count = None, 0
    if search != "beam":
        if targets is None:
            best = workspace.build_result(*solve_clearing(buffers, limits.budget))
        else:
            best = workspace.build_result(*solve_targets(buffers, targets, limits.budget))
        if not shortest or best.outcome != "won":
            return best
        node_count = best.nodes

    width = INITIAL_WIDTH
    while True:
        length_bound = len(best.moves) if best else MOVE_CAP
        status, move_count, beam_node_count = run_beam_search(
            buffers, targets, limits.budget - node_count, width, length_bound
        )
        node_count += beam_node_count
        if move_count:
            best = workspace.build_result(WON, move_count, node_count)
        if best and (not shortest or status in (WON, UNWINNABLE)):
            return replace(best, nodes=node_count)
        if status != INCOMPLETE:
            return workspace.build_result(status, move_count, node_count)
        width *= WIDTH_FACTOR
