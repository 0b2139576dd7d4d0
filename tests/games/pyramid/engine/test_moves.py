import numpy as np
from hypothesis import given, settings
from numba import njit

from solver.games.pyramid.engine.deal import load_deal
from solver.games.pyramid.engine.move_generation import generate_moves
from solver.games.pyramid.engine.move_reconstruction import record_move
from solver.games.pyramid.engine.workspace import WORKSPACE
from tests.games.pyramid.positions import RANDOM_GENERATORS, create_random_game


@njit
def record_legal_moves(deals, scratches, state, successors):
    deal, scratch = deals[0], scratches[0]
    scratch.move_count = 0
    for move in range(generate_moves(deal, scratch, state)):
        record_move(deal, scratch, state, scratch.successors[move])
        successors[move] = scratch.successors[move]
    return scratch.move_count


@settings(max_examples=100)
@given(RANDOM_GENERATORS)
def test_generate_moves_matches_referee(random):
    game = create_random_game(random)
    referee = game.referee(game.deal(random.randrange(10**6)))
    load_deal(WORKSPACE.deals, referee.position(), game.rules)
    state, successors = WORKSPACE.deals["start"][0], np.zeros(64, np.int64)
    for _ in range(120):
        moves = WORKSPACE.decode_moves(
            record_legal_moves(WORKSPACE.deals, WORKSPACE.scratches, state, successors)
        )
        assert sorted(moves) == sorted(referee.legal_moves())
        if not moves:
            break
        choice = random.randrange(len(moves))
        referee.play(moves[choice])
        state = successors[choice]
        if referee.won:
            break
