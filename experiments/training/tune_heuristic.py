"""Tune the expert's search heuristic to find the net's best leaves with the fewest nodes."""

from collections.abc import Iterator
from itertools import count, cycle, islice
from pathlib import Path

import click
import numpy as np
from numba import njit

from experiments.training.tuning import FIRST_TUNING_SEED, evolve_weights
from solver.core.jit.records import Array
from solver.games.spider.engine.board import encode_position
from solver.games.spider.game import Spider
from solver.games.spider.network.value import load_net
from solver.games.spider.players.card_reveal import play_line
from solver.games.spider.players.evaluate import Evaluator, create_evaluator, search_best_leaf
from solver.games.spider.players.line_search import Planner, create_planner, reconstruct_line

BEAM_WIDTH = 32
NODE_COST = 6e-6  # In win probability: about the marginal gain per node of a wider search.
MOVE_COST = 2  # Fixed, so that lines stay short enough for a person to follow.


@njit
def _search_turn(
    decks: Array, boards: Array, planner: Planner, evaluator: Evaluator, line: Array
) -> tuple[float, int, int]:
    """Write the best line into `line`. Return its win probability, the node count and its length."""
    leaf, node_count = search_best_leaf(decks[0], boards[0], planner, evaluator, BEAM_WIDTH, 3)
    if leaf < 0:
        return 0.0, node_count, 0
    return (
        1 / (1 + np.exp(-planner.values[leaf])),
        node_count,
        reconstruct_line(decks[0], planner, leaf, line),
    )


def iter_undecided_positions(
    planner: Planner, evaluator: Evaluator, line: Array
) -> Iterator[tuple[Array, Array]]:
    """Yield undecided positions from the expert's games that are too large to search exhaustively."""
    game = Spider()
    for seed in count(FIRST_TUNING_SEED):
        true_values = encode_position(game.deal(seed), "standard")[0]["value"][0]
        decks, boards = encode_position(game.referee(game.deal(seed)).view(), "standard")
        revealed = True
        while revealed:
            probability, node_count, length = _search_turn(decks, boards, planner, evaluator, line)
            if node_count > 8 * BEAM_WIDTH and 0.02 < probability < 0.95:
                yield decks.copy(), boards.copy()
            revealed, _ = play_line(decks, boards, line[:length], true_values)


@click.command(help=__doc__)
@click.option("--rounds", default=400, help="The number of rounds, of 200 trials each.")
@click.option("--positions", default=15000)
@click.option("--rate", default=60.0)
@click.option("--out", type=click.Path(path_type=Path), required=True, help="A weights.json to write.")
def main(rounds: int, positions: int, rate: float, out: Path) -> None:
    planner, evaluator, line = (
        create_planner(4 * BEAM_WIDTH),
        create_evaluator(load_net(4)),
        np.zeros(1000, np.int32),
    )
    cases = cycle(list(islice(iter_undecided_positions(planner, evaluator, line), positions)))

    def compute_reward(case: tuple[Array, Array], heuristic: Array) -> float:
        heuristic["move"] = MOVE_COST
        probability, node_count, _ = _search_turn(
            *case, planner, evaluator._replace(heuristic=heuristic), line
        )
        return probability - NODE_COST * node_count

    def compute_advantage(first_heuristic: Array, second_heuristic: Array) -> float:
        case = next(cases)
        return (compute_reward(case, first_heuristic) - compute_reward(case, second_heuristic)) / 2

    # The filling phase is too rare to tune independently, so its weights mostly follow free play.
    evolve_weights(
        "expert",
        np.array([[1.0, 1.0, 0.0], [0.0, 0.5, 0.0], [0.0, 0.0, 2.0]]),
        rounds,
        rate,
        compute_advantage,
        out,
    )
