"""The `tips` player, which searches to the next reveal and scores leaves only by a guide's five tips."""

from collections.abc import Collection
from typing import NamedTuple

from solver.core.jit.decorators import jit_internal, kernel
from solver.core.jit.records import Array, Record
from solver.games.spider.beam.weights import build_weights
from solver.games.spider.engine.board import FLOOR, RANK_MASK
from solver.games.spider.engine.moves import SAME_SUIT_SPLITS, can_stack, has_unseen_top, is_won
from solver.games.spider.players.line_search import (
    FILLING,
    LEAF_SELECTION,
    Planner,
    find_root_leaves,
    reconstruct_line,
)


class TipWeights(NamedTuple):
    """The score of each tip. The field names are the values of `--without`."""

    in_suit: int = 4  # Per card on the next higher card of its suit.
    reveal: int = 60  # For flipping a card.
    empty: int = 12  # Per empty column.
    tidy: int = 4  # Per card put in order before a deal.
    kings: int = 2  # Per king at the bottom of a column, and per ace on a two.


def build_tip_weights(disabled_tips: Collection[str]) -> TipWeights:
    """Return the default weights, with 0 for each of `disabled_tips`."""
    return TipWeights()._replace(**{tip.replace("-", "_"): 0 for tip in disabled_tips})


def build_heuristic(weights: TipWeights, effort: int) -> Array:
    """Build the search heuristic from `weights`, so that a disabled tip does not affect the search."""
    costs = {
        "off_suit": weights.in_suit,
        "floor": weights.in_suit,
        "floor_king": -weights.kings,
        "misfit": weights.in_suit + weights.tidy,
        "misfit_ace": weights.kings,
        "finished_run": -weights.in_suit,
        "first_empty_column": -weights.empty,
        "extra_empty_column": -weights.empty,
    }
    search_parameters = {
        "move": 1,
        "similarity_cost": 8,
        "pool_similarity_cost": 4,
        "width": 32,
        "pool_width": 128,
    }
    heuristic = build_weights({name: 4 * cost for name, cost in costs.items()} | search_parameters, 3)
    heuristic["max_stall_eighths"] = 8 * min(3 + effort, 14)
    # A deal requires every column to be filled.
    heuristic["first_empty_column"][FILLING] = heuristic["extra_empty_column"][FILLING] = 100
    heuristic["first_empty_column"][LEAF_SELECTION] = heuristic["extra_empty_column"][LEAF_SELECTION] = 0
    heuristic["width"][LEAF_SELECTION] = 128
    return heuristic


@kernel
def plan_tips_turn(
    decks: Array,
    boards: Array,
    weights: TipWeights,
    heuristic: Array,
    width: int,
    planner: Planner,
    line: Array,
) -> int:
    """Write the line to the best leaf into `line`, and return its length. Ties go to the shorter line."""
    deck, beam = decks[0], planner.beam
    first, last = find_root_leaves(deck, boards[0], planner, heuristic, width, SAME_SUIT_SPLITS)
    ordered_before = _count_links(deck, boards[0])[1]
    best, best_score = -1, 0
    for leaf in range(first, last):
        board = beam.boards[leaf]
        in_suit, ordered, anchored = _count_links(deck, board)
        score = (
            weights.in_suit * in_suit + weights.empty * board.empty_column_count + weights.kings * anchored
        )
        if has_unseen_top(deck, board):
            score += weights.reveal
        elif not is_won(deck, board):
            score += weights.tidy * (ordered - ordered_before)
        score = score * 1024 - beam.steps[leaf].length
        if best < 0 or score > best_score:
            best, best_score = leaf, score
    return reconstruct_line(deck, planner, best, line) if best >= 0 else 0


@jit_internal
def _count_links(deck: Record, board: Record) -> tuple[int, int, int]:
    """Return the counts of same-suit links, in-order links, and kings and aces that the tip rewards.

    A finished run counts fully towards all three.
    """
    in_suit = ordered = board.finished_run_count * deck.rank_count
    anchored = 2 * board.finished_run_count
    for column in range(deck.column_count):
        card = board.top[column]
        while card < FLOOR:
            below, value = board.under[card], deck.value[card]
            in_suit += deck.value[below] == value + 1
            ordered += can_stack(value, deck.value[below])
            anchored += value & RANK_MASK == deck.rank_count - 1 and below == FLOOR
            anchored += value & RANK_MASK == 0 and can_stack(value, deck.value[below])
            card = below
    return in_suit, ordered, anchored
