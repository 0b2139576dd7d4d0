"""Complete games of the built-in players."""

from dataclasses import replace

from solver.core.limits import Limits
from solver.core.options import OptionValues
from solver.core.results import SearchResult
from solver.core.search_control import SearchControl
from solver.games.pyramid.engine.deal import get_unseen_mask, load_deal
from solver.games.pyramid.engine.workspace import WORKSPACE
from solver.games.pyramid.players.evaluate import ENDGAME_BUDGET
from solver.games.pyramid.players.expert import play_expert_game
from solver.games.pyramid.players.objectives import build_objective, iter_fallback_objectives
from solver.games.pyramid.players.simple import play_baseline_game
from solver.games.pyramid.rules.goals import parse_goal
from solver.games.pyramid.rules.position import Position
from solver.games.pyramid.rules.referee import PyramidReferee
from solver.games.pyramid.search.best import find_best_line


def play_game(
    position: Position,
    rules: OptionValues,
    player: str,
    options: OptionValues,
    seed: int,
    control: SearchControl,
) -> SearchResult:
    """Play `position` with the built-in `player`. `seed` determines its random choices."""
    workspace = WORKSPACE
    load_deal(workspace.deals, position, rules)
    if player != "expert":
        result = workspace.build_result(
            *play_baseline_game(workspace.deals, workspace.scratches, control.array, player == "greedy", seed)
        )
        has_goal = parse_goal(rules) and result.outcome != "unknown"
        return _apply_goal(result, PyramidReferee(position, rules)) if has_goal else result

    referee = PyramidReferee(position, rules)
    objective, unseen_mask = (
        build_objective(workspace.deals[0], position, referee.goal),
        get_unseen_mask(referee.view()),
    )
    result = workspace.build_result(
        *play_expert_game(workspace.get_buffers(control), objective, unseen_mask, options["effort"], seed)
    )
    if referee.goal and result.outcome == "lost":
        result = continue_lost_game(result, referee, options["effort"], seed, control)
        if control.stopped:
            return SearchResult("unknown", (), result.nodes, "timeout")
        return _apply_goal(result, PyramidReferee(position, rules))
    return result


def compile_fallback_kernels(deal: Position, rules: OptionValues) -> None:
    """Compile or load the kernels that the expert uses only after a goal becomes unreachable."""
    workspace, stopped_control = WORKSPACE, SearchControl(is_stopped=True)
    find_best_line(deal, rules, Limits(1, control=stopped_control))
    load_deal(workspace.deals, deal, rules)
    for objective in iter_fallback_objectives(workspace.deals[0], deal, parse_goal(rules)):
        play_expert_game(workspace.get_buffers(stopped_control), objective, 0, 1, 0)


def _apply_goal(result: SearchResult, referee: PyramidReferee) -> SearchResult:
    """Replay `result`, played without regard to the goal, and cut it where the goal is reached, if it is."""
    move_count = 0
    while move_count < len(result.moves) and not referee.won:
        referee.play(result.moves[move_count])
        move_count += 1
    if referee.won:
        return SearchResult("won", result.moves[:move_count], result.nodes)
    return SearchResult("lost", result.moves, result.nodes, "resigned" if referee.legal_moves() else "stuck")


def continue_lost_game(
    lost_result: SearchResult, referee: PyramidReferee, effort: int, seed: int, control: SearchControl
) -> SearchResult:
    """Extend `lost_result` with moves that maximize goal progress. `referee` is at the game's start."""
    moves, node_count = list(lost_result.moves), lost_result.nodes
    referee.replay(moves)
    while referee.hidden_count > 1 and not referee.won:
        result = _play_fallback_objective(referee, effort, seed, control)
        node_count += result.nodes
        if not result.moves:
            return replace(lost_result, moves=tuple(moves), nodes=node_count)
        for move in result.moves:
            if referee.hidden_count > 1 and not referee.won:
                referee.play(move)
                moves.append(move)
    # A single unseen card is determined, so the solver uses no hidden information here.
    moves += find_best_line(referee.position(), referee.rules, Limits(ENDGAME_BUDGET, control=control)).moves
    return replace(lost_result, moves=tuple(moves), nodes=node_count)


def _play_fallback_objective(
    referee: PyramidReferee, effort: int, seed: int, control: SearchControl
) -> SearchResult:
    """Play for the best feasible fallback objective, until it is met or becomes unreachable."""
    workspace, position, unseen_mask = WORKSPACE, referee.position(), get_unseen_mask(referee.view())
    load_deal(workspace.deals, position, referee.rules)
    for objective in iter_fallback_objectives(workspace.deals[0], position, referee.goal):
        result = workspace.build_result(
            *play_expert_game(workspace.get_buffers(control), objective, unseen_mask, effort, seed)
        )
        if result.moves:
            return result
    return SearchResult("lost")
