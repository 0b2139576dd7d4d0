"""The expert's line for one turn of a game, with the alternatives that the same search found."""

from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from solver.core.expert import RankedLines, Turn
from solver.core.jit.decorators import kernel
from solver.core.jit.records import Array
from solver.core.search_control import SearchControl
from solver.games.spider.engine.board import decode_position, encode_position
from solver.games.spider.engine.moves import format_moves, has_unseen_top
from solver.games.spider.players.advice import is_in_training_domain
from solver.games.spider.players.calibration import calibrate_log_odds
from solver.games.spider.players.card_reveal import play_and_reveal
from solver.games.spider.players.evaluate import NOT_A_LEAF, WIN_LOG_ODDS
from solver.games.spider.players.line_search import Planner
from solver.games.spider.players.line_simplification import attach_card, encode_moves
from solver.games.spider.players.turns import ExpertPlayer
from solver.games.spider.rules.position import Position

_MAX_LINE_COUNT = 200  # Selection takes time quadratic in it.
_LENGTH_PENALTY = 0.002  # in log-odds per move

_encode_start = lru_cache(maxsize=4)(encode_position)


def search_lines(
    turn: Turn[Position], dealing: str, count: int, effort: int, control: SearchControl
) -> RankedLines:
    """Return the expert's line, then up to `count - 1` others, including the best flip and the best deal."""
    decks, boards = _encode_turn(turn, dealing)
    expert = ExpertPlayer(turn.view, dealing, effort, turn.rng_seed, control, is_noisy=turn.player_seed != 0)
    winning_line, _ = expert.find_winning_line(decks, boards)
    if len(winning_line):
        return RankedLines([format_moves(winning_line)], [1.0].copy, may_pass_reveals=True)
    is_determined = not decks["unseen_counts"].any()
    best, node_count, _ = expert.search_leaves(decks, boards)
    if not (first_line := format_moves(expert.build_line(decks, boards, best))):
        return RankedLines([])
    planner = expert.state.planner
    if planner.values[best] >= WIN_LOG_ODDS:
        return RankedLines([first_line], [1.0].copy, is_determined)

    leaf_by_line = {first_line: best}
    selected = np.full(min(count, _MAX_LINE_COUNT), best)
    alternatives = selected[1 : _select_leaves(decks, planner, node_count, selected)].tolist()
    for leaf in sorted(alternatives, key=planner.values.item, reverse=True):
        if line := format_moves(expert.build_line(decks, boards, leaf)):
            leaf_by_line.setdefault(line, leaf)
    leaves = [*leaf_by_line.values()]
    estimate = partial(
        _calibrate_leaves, turn.view, decks, planner.beam.boards[leaves], planner.values[leaves]
    )
    return RankedLines([*leaf_by_line], estimate if is_in_training_domain(turn.view) else None, is_determined)


@kernel
def _select_leaves(decks: Array, planner: Planner, node_count: int, leaves: Array) -> int:
    """Fill `leaves[1:]` with the best alternatives to `leaves[0]`, and return the number of leaves in all.

    `leaves[1]` is the best flip if `leaves[0]` precedes a deal, and otherwise the best deal, if there is one.
    Leaves of one kind have distinct signatures.
    """
    deck, boards, steps = decks[0], planner.beam.boards, planner.beam.steps
    leaf_count = 1
    while leaf_count < len(leaves):
        best, best_score = -1, -np.inf
        for leaf in range(node_count):
            if planner.values[leaf] == NOT_A_LEAF:
                continue
            is_flip = has_unseen_top(deck, boards[leaf])
            score = planner.values[leaf] - _LENGTH_PENALTY * steps[leaf].length
            if leaf_count == 1 and is_flip != has_unseen_top(deck, boards[leaves[0]]):
                score -= NOT_A_LEAF  # This outweighs any difference in value.
            is_better = score > best_score
            for other in leaves[:leaf_count] if is_better else leaves[:0]:
                if steps[other].signature == steps[leaf].signature:
                    is_better &= is_flip != has_unseen_top(deck, boards[other])
            if is_better:
                best, best_score = leaf, score
        if best < 0:
            break
        leaves[leaf_count] = best
        leaf_count += 1
    return leaf_count


def _calibrate_leaves(view: Position, decks: Array, leaf_boards: Array, log_odds: Array) -> list[float]:
    """Return the win probability of each of `leaf_boards`, for which the net predicted `log_odds`."""
    probabilities = []
    for index, value in enumerate(log_odds.tolist()):
        columns, down, stock = decode_position(decks, leaf_boards[index : index + 1])
        probabilities.append(
            calibrate_log_odds(value, replace(view, columns=columns, down=down, stock=stock))
        )
    return probabilities


def _encode_turn(turn: Turn[Position], dealing: str) -> tuple[Array, Array]:
    """Return the deck of revealed cards and the board, with the card ids of the expert's own game.

    The ids come from the start position, and they affect the search's hashes and samples.
    """
    decks, boards = map(np.copy, _encode_start(turn.start_view, dealing))
    true_values = _encode_start(turn.start, dealing)[0]["value"][0]
    _replay_moves(decks, boards, np.fromiter(map(_encode_move, turn.moves), np.int32), true_values)
    return decks, boards


@lru_cache(maxsize=4096)
def _encode_move(move: str) -> int:
    return int(encode_moves([move])[0])


@kernel
def _replay_moves(decks: Array, boards: Array, moves: Array, true_values: Array) -> None:
    """Play `moves` from `encode_moves` in place, and reveal the exposed cards from `true_values`."""
    for move in moves:
        play_and_reveal(decks[0], boards[0], attach_card(boards[0], move), true_values)
