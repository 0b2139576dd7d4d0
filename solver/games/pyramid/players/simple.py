"""The `random` and `greedy` baselines. They use only the legal moves, which no hidden card affects."""

from solver.core.jit.bits import mix_bits, shift_right
from solver.core.jit.decorators import kernel
from solver.core.jit.records import Array
from solver.core.search_control import STOP
from solver.games.pyramid.engine.move_generation import generate_moves, is_cleared
from solver.games.pyramid.engine.move_reconstruction import record_move
from solver.games.pyramid.engine.state import CARDS_MASK, END_BIT, PYRAMID_MASK, get_cursor
from solver.games.pyramid.engine.workspace import RESIGNED, STUCK, TIMEOUT, WON


@kernel
def play_baseline_game(
    deals: Array, scratches: Array, control: Array, is_greedy: bool, rng_state: int
) -> tuple[int, int, int]:
    """Play `deals[0]`, and return (status, move count, node count).

    Moves are uniformly random, unless `is_greedy`: that prefers a pyramid removal, then any removal.
    Both resign instead of recycling twice without a removal.
    """
    deal, scratch = deals[0], scratches[0]
    state, cards_at_recycle, scratch.move_count = deal.start, -1, 0  # 0 would be an empty card mask
    while not is_cleared(deal, state):
        if control[STOP]:
            return TIMEOUT, 0, scratch.move_count
        legal_count = generate_moves(deal, scratch, state)
        if not legal_count:
            return STUCK, scratch.move_count, scratch.move_count
        if (
            get_cursor(state) == END_BIT
            and scratch.successors[legal_count - 1] & CARDS_MASK == cards_at_recycle
        ):
            legal_count -= 1
        if not legal_count:
            return RESIGNED, scratch.move_count, scratch.move_count
        rng_state = mix_bits(rng_state)
        choice = shift_right(rng_state, 1) % legal_count
        if is_greedy:
            choice = 0
            for move in range(legal_count - 1, -1, -1):
                if (state ^ scratch.successors[move]) & PYRAMID_MASK:
                    choice = move
        next_state = scratch.successors[choice]
        if get_cursor(state) == END_BIT and not (state ^ next_state) & CARDS_MASK:
            cards_at_recycle = state & CARDS_MASK
        record_move(deal, scratch, state, next_state)
        state = next_state
    return WON, scratch.move_count, scratch.move_count
