from itertools import permutations

import pytest

from solver.games import GAMES

# A deal of the first game is a valid later position of the second.
COMPATIBLE_PAIRS = {("simple-simon", "spider"), ("spiderette", "will-o-the-wisp")}


@pytest.mark.parametrize("game", ["spider", "spiderette", "pyramid"])
def test_deal_output_round_trips(run_command, game):
    printed = run_command(f"deal --game {game} --seeds 0-2")
    assert run_command(f"deal --game {game} --deal -", printed) == printed
    assert f"# seed 1\n{run_command(f'deal --game {game} --seeds 1')}" in printed


@pytest.mark.parametrize(
    ("actual_game", "requested_game"),
    [pair for pair in permutations(GAMES, 2) if pair not in COMPATIBLE_PAIRS],
)
def test_deal_rejects_other_game_and_names_it(run_command, actual_game, requested_game):
    printed = run_command(f"deal --game {actual_game} --seeds 3")
    assert run_command(f"deal --game {requested_game} --deal -", printed, status=2).endswith(
        f"--game {actual_game}?)\n"
    )
