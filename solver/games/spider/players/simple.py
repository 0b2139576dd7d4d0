"""The one-ply players `random` and `greedy`. Neither repeats a position."""

from solver.core.jit.bits import mix_bits, shift_right
from solver.core.jit.decorators import jit_internal, kernel
from solver.core.jit.records import Array, Record
from solver.games.spider.beam.buffers import BeamBuffers
from solver.games.spider.beam.frontier import NO_SCORE, expand_nodes, init_root
from solver.games.spider.beam.scoring import evaluate_board, init_costs, init_hash_keys
from solver.games.spider.beam.weights import build_weights
from solver.games.spider.engine.board import FLOOR
from solver.games.spider.engine.moves import (
    DEAL,
    NULL_MOVE,
    apply_move,
    can_deal,
    has_unseen_top,
    is_won,
    target_of,
)

# Prefer flips, first in short columns and from under high cards; then in-order and same-suit stacking.
GREEDY_WEIGHTS = build_weights(
    {
        "off_suit": 30,
        "floor": 45,
        "floor_king": -10,
        "misfit": 60,
        "misfit_rank": 4,
        "face_down": 20,
        "misfits_1": 8,
        "misfits_2": 4,
        "finished_run": -200,
    },
    1,
)
MAX_IDLE_MOVES = 100  # A player deals or resigns after this many moves without a reveal or finished run.


@kernel
def plan_simple_turn(
    decks: Array,
    boards: Array,
    weights: Array,
    is_greedy: bool,
    seed: int,
    move_count: int,
    beam: BeamBuffers,
    line: Array,
) -> int:
    """Write moves into `line` until the next reveal or until none is chosen, and return their count.

    `move_count` is the number of moves played so far; with `seed` it determines the random choices.
    """
    deck, board, step, costs = decks[0], beam.boards[0], beam.steps[0], beam.costs[0]
    init_root(beam, boards[0])
    init_hash_keys(deck, costs, 0, False, False)
    init_costs(deck, board.stock_index, weights[0], costs)
    idle_moves, is_filling = 0, False
    for length in range(len(line)):
        evaluate_board(deck, board, costs, step)
        beam.seen_hashes[length] = step.hash
        count = _list_new_moves(deck, beam, length + 1) if idle_moves < MAX_IDLE_MOVES else 0
        if is_greedy:
            move, is_filling = _choose_greedy_move(deck, beam, count, is_filling)
        else:
            move = _choose_random_move(
                deck, beam, count, shift_right(mix_bits(mix_bits(seed) ^ (move_count + length)), 1)
            )
        if move == NULL_MOVE:
            return length
        line[length] = move
        if move == DEAL:
            return length + 1
        finished_before = board.finished_run_count
        apply_move(deck, board, move)
        if has_unseen_top(deck, board) or is_won(deck, board):
            return length + 1
        idle_moves = idle_moves + 1 if board.finished_run_count == finished_before else 0
    return len(line)


@jit_internal
def _list_new_moves(deck: Record, beam: BeamBuffers, visited_count: int) -> int:
    """Store the children that repeat no visited position in `beam.selected`, and return their count."""
    count = 0
    for index in range(expand_nodes(deck, beam, 0, 1, 0)):
        is_new = True
        for earlier in range(visited_count):
            is_new &= beam.seen_hashes[earlier] != beam.children[index].hash
        beam.selected[count] = index
        count += is_new
    return count


@jit_internal
def _choose_random_move(deck: Record, beam: BeamBuffers, count: int, random_bits: int) -> int:
    """Choose uniformly among the `count` selected moves and any legal deal, else return `NULL_MOVE`."""
    choice_count = count + can_deal(deck, beam.boards[0])
    if not choice_count:
        return NULL_MOVE
    return (
        beam.children[beam.selected[random_bits % choice_count]].move
        if random_bits % choice_count < count
        else DEAL
    )


@jit_internal
def _choose_greedy_move(deck: Record, beam: BeamBuffers, count: int, is_filling: bool) -> tuple[int, bool]:
    """Choose the best improving move; else a deal; else the least costly move towards a deal.

    Return the move and the new `is_filling`, which is true from the first move towards a deal until the deal.
    """
    board, best_move, best_score = beam.boards[0], NULL_MOVE, NO_SCORE
    for index in range(count):
        child = beam.children[beam.selected[index]]
        if child.score < best_score and not (
            is_filling and board.empty_column_count and board.top[target_of(child.move)] != FLOOR
        ):
            best_move, best_score = child.move, child.score
    if best_score < beam.steps[0].score and not is_filling:
        return best_move, False
    if can_deal(deck, board):
        return DEAL, False
    return (best_move if board.stock_index < deck.card_count else NULL_MOVE), True
