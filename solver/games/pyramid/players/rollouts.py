"""Expert rollouts on a sample of a view's unknown cards. The expert knows only what the view shows."""

from dataclasses import replace
from itertools import islice
from random import Random

import numpy as np

from solver.core.options import OptionValues
from solver.core.results import Line
from solver.core.search_control import SearchControl
from solver.games.pyramid.engine.deal import get_unseen_mask, load_deal
from solver.games.pyramid.engine.workspace import UNWINNABLE, WON, WORKSPACE
from solver.games.pyramid.players.determinization import fill_unknown_cards, sample_unknown_cards
from solver.games.pyramid.players.evaluate import ENDGAME_BUDGET, LOST_SCORE
from solver.games.pyramid.players.expert import play_expert_game, score_start_lines
from solver.games.pyramid.players.objectives import build_objective
from solver.games.pyramid.players.reveals import write_line_moves
from solver.games.pyramid.rules.goals import parse_goal
from solver.games.pyramid.rules.position import Position
from solver.games.pyramid.rules.referee import STOCK_TOP, WASTE_TOP, PyramidReferee
from solver.games.pyramid.search.exact import solve_clearing

_EFFORT = 1  # wins nearly as often as the default effort, at a third of the cost
_SETUP_NODES = 300  # the Python overhead of one rollout, in equivalent search nodes

# Per decision, if the view does not imply the set of unknown cards
_CARD_SET_COUNT = 4  # sampled sets that are not lost; with one, the expert is measurably weaker
_MAX_CARD_SETS = 40  # including lost ones; the expert resigns if all are lost
_SHUFFLES_PER_SET = 4
_CARD_SET_NODES = 800  # the Python overhead of one set, in equivalent search nodes


def run_rollout(
    view: Position, cards: list[int], rules: OptionValues, seed: int, control: SearchControl
) -> tuple[bool, int]:
    """Return whether the expert wins if `cards` are the unknown cards of `view`, and the cost in nodes."""
    position, buffers = fill_unknown_cards(view, cards), WORKSPACE.get_buffers(control)
    load_deal(WORKSPACE.deals, position, rules)
    objective, cost = build_objective(WORKSPACE.deals[0], view, parse_goal(rules)), _SETUP_NODES
    is_set_unknown = 0 < len(cards) < len(view.list_unseen_cards())
    # In these two cases, proving a sample unwinnable is faster than playing it.
    if objective is None and (is_set_unknown or view.pass_number == rules["passes"]):
        status, _, node_count = solve_clearing(buffers, ENDGAME_BUDGET)
        cost += node_count
        if status == UNWINNABLE:
            return False, cost
    # The kernel hides only the order of `cards`, not their set.
    if is_set_unknown:
        moves, node_count = play_without_card_set(view, position, rules, seed, control)
        return PyramidReferee(position, rules).replay(moves).won, cost + node_count
    status, _, node_count = play_expert_game(buffers, objective, get_unseen_mask(view), _EFFORT, seed)
    return status == WON, cost + node_count


def play_without_card_set(
    view: Position, position: Position, rules: OptionValues, seed: int, control: SearchControl
) -> tuple[Line, int]:
    """Play `position` from reveal to reveal, choosing each line from the current view alone.

    Return the moves, and the cost in nodes.
    """
    referee, random, cost = PyramidReferee(position, rules), Random(f"rollout {seed}"), 0
    view_referee = PyramidReferee(view, rules)
    moves: list[str] = []
    while not referee.won:
        view = _reveal_top_cards(view_referee, referee)
        line, node_count = _choose_line(view, rules, random, control)
        cost += node_count
        if not line:
            break
        view_referee = PyramidReferee(view, rules)
        for move in line:
            moves.append(move)
            referee.play(move)
            view_referee.play(move)
            if view_referee.list_unnamed_cards():
                break
    return tuple(moves), cost


def _reveal_top_cards(view_referee: PyramidReferee, referee: PyramidReferee) -> Position:
    """Return the position of `view_referee`, with its face-up `UNKNOWN` cards taken from `referee`."""
    view, locations = view_referee.position(), view_referee.list_unnamed_cards()
    if STOCK_TOP in locations:
        view = replace(view, stock=(referee.stock[0], *view.stock[1:]))
    if WASTE_TOP in locations:
        view = replace(view, waste=(*view.waste[:-1], referee.waste[-1]))
    return view


def _choose_line(
    view: Position, rules: OptionValues, random: Random, control: SearchControl
) -> tuple[Line, int]:
    """Return the expert's next line, or () to resign, and the cost in nodes.

    Line scores are summed over several samples of the set of unknown cards.
    """
    buffers, goal, unseen_mask = WORKSPACE.get_buffers(control), parse_goal(rules), get_unseen_mask(view)
    set_scores, cost = [], 0
    for cards in islice(sample_unknown_cards(view, rules["faces"], random), _MAX_CARD_SETS):
        load_deal(WORKSPACE.deals, fill_unknown_cards(view, cards), rules)
        objective, seed = build_objective(WORKSPACE.deals[0], view, goal), random.getrandbits(63)
        if len(cards) <= 1:  # the pairing of the removed cards determines a single unknown value
            _, move_count, node_count = play_expert_game(buffers, objective, unseen_mask, _EFFORT, seed)
            return WORKSPACE.decode_moves(move_count), node_count + _CARD_SET_NODES
        scores = score_start_lines(buffers, objective, unseen_mask, _EFFORT, _SHUFFLES_PER_SET, seed)
        cost += int(WORKSPACE.scratches["node_count"][0]) + _CARD_SET_NODES
        if len(scores) == 1 or (scores > LOST_SCORE).any():
            set_scores.append(scores)
        if len(scores) <= 1 or len(set_scores) == _CARD_SET_COUNT:
            break
    if not set_scores or control.stopped:
        return (), cost
    best_line = int(np.sum(set_scores, axis=0).argmax())
    return WORKSPACE.decode_moves(write_line_moves(WORKSPACE.deals, WORKSPACE.scratches, best_line)), cost
