"""A child process that prints the moves per CPU second of OpenSpiel's `solitaire`, for a number of games.

It runs in an older Python, since OpenSpiel has no wheel for 3.15, so it imports nothing from the project.
"""

import sys
import time
from random import Random

import pyspiel


def measure_move_rate(game_count: int) -> float:
    """Record `game_count` random games, and time their replay with an observation and a mask per move."""
    game, random, lines = pyspiel.load_game("solitaire"), Random(0), []
    for _ in range(game_count):
        state = game.new_initial_state()
        while not state.is_terminal():
            state.apply_action(random.choice(state.legal_actions()))
        lines.append(state.history())

    move_count, start_time = 0, time.process_time()
    for line in lines:
        state = game.new_initial_state()
        for action in line:
            if not state.is_chance_node():
                state.observation_tensor(), state.legal_actions_mask()
                move_count += 1
            state.apply_action(action)
    return move_count / (time.process_time() - start_time)


if __name__ == "__main__":
    print(measure_move_rate(int(sys.argv[1])))
