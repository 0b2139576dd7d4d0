"""The expert's line for one turn of a game, with the alternatives that the same search scored."""

import numpy as np

from solver.core.cards import UNKNOWN
from solver.core.expert import RankedLines, Turn
from solver.core.options import OptionValues
from solver.core.results import Line, SearchResult
from solver.core.search_control import SearchControl
from solver.games.pyramid.engine.deal import get_unseen_mask, load_deal
from solver.games.pyramid.engine.state import END_BIT, RECYCLE_UNIT, UNLIMITED_RECYCLES
from solver.games.pyramid.engine.workspace import WORKSPACE
from solver.games.pyramid.players.expert import play_expert_turns
from solver.games.pyramid.players.objectives import build_objective
from solver.games.pyramid.players.play import continue_lost_game
from solver.games.pyramid.players.reveals import write_line_moves
from solver.games.pyramid.rules.goals import parse_goal
from solver.games.pyramid.rules.notation import DRAW
from solver.games.pyramid.rules.position import PYRAMID_SIZE, Position
from solver.games.pyramid.rules.referee import PyramidReferee


def search_lines(
    turn: Turn[Position], rules: OptionValues, count: int, effort: int, control: SearchControl
) -> RankedLines:
    """Return the expert's line, then up to `count - 1` others, including the best draw and removal."""
    workspace, goal = WORKSPACE, parse_goal(rules)
    load_deal(workspace.deals, turn.start, rules)
    state, unseen_mask = _encode_turn(turn, workspace.deals["max_recycles"][0] != UNLIMITED_RECYCLES)
    turn_index = turn.start_view.unknown_count - turn.view.unknown_count  # Each turn reveals one card.
    _, move_count, _, line_count = play_expert_turns(
        workspace.get_buffers(control),
        build_objective(workspace.deals[0], turn.start, goal),
        state,
        unseen_mask,
        effort,
        turn.rng_seed,
        turn_index,
        1,
    )
    first_line = workspace.decode_moves(move_count)
    if first_line and line_count:
        return RankedLines(_select_lines(first_line, line_count, count))
    if first_line:  # Every card is determined, and this is a win.
        return RankedLines([first_line], [1.0].copy, may_pass_reveals=True)
    if not goal:
        return RankedLines([])
    # The goal is out of reach, so the expert plays for progress. Each move uses only the cards seen by then.
    referee = PyramidReferee(turn.start, rules)
    result = continue_lost_game(SearchResult("lost", turn.moves), referee, effort, turn.rng_seed, control)
    remaining_moves = result.moves[len(turn.moves) :]
    return RankedLines([remaining_moves] if remaining_moves else [], may_pass_reveals=True)


def _encode_turn(turn: Turn[Position], counts_recycles: bool) -> tuple[int, int]:
    """Return the state of `turn.view` and its mask of unseen cards, in the bits of `turn.start`."""
    start, view = turn.start, turn.view
    if not turn.moves:
        return int(WORKSPACE.deals["start"][0]), get_unseen_mask(view)
    talon = start.waste + start.stock
    # After moves from a fully known start, the unseen cards are the last ones of the talon.
    unseen_mask = (1 << view.unknown_count) - 1 << PYRAMID_SIZE + len(talon) - view.unknown_count
    seen_cards = {*view.pyramid, *view.waste, *view.stock} - {None}
    cards_mask = sum([1 << bit for bit, card in enumerate(start.pyramid + talon) if card in seen_cards])
    if not view.stock:
        cursor = END_BIT
    else:
        is_top_unseen = view.stock[0] == UNKNOWN
        cursor = PYRAMID_SIZE + (
            len(talon) - len(view.stock) if is_top_unseen else talon.index(view.stock[0])
        )
    recycle_count = view.pass_number - start.pass_number if counts_recycles else 0
    return cards_mask | unseen_mask | cursor << END_BIT | recycle_count * RECYCLE_UNIT, unseen_mask


def _select_lines(first_line: Line, line_count: int, count: int) -> list[Line]:
    """Return up to `count` of the `line_count` lines just scored, by descending score.

    If `count` allows, they include one whose last move, a draw or a removal, is unlike that of `first_line`.
    """
    workspace, lines = WORKSPACE, [first_line]
    has_both_kinds = count == 1
    for index in np.argsort(-workspace.scratches["line_scores"][0, :line_count], kind="stable").tolist()[1:]:
        if len(lines) == count and has_both_kinds:
            break
        line = workspace.decode_moves(write_line_moves(workspace.deals, workspace.scratches, index))
        is_other_kind = (line[-1] == DRAW) != (first_line[-1] == DRAW)
        if len(lines) < count:
            lines.append(line)
        elif is_other_kind:
            lines[-1] = line
        has_both_kinds |= is_other_kind
    return lines
