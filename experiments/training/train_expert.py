"""Train a value network of Spider's expert by self-play. It needs the extra `training`."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import click
import numpy as np
lazy import torch

from experiments.training.self_play import SelfPlay, play_games
from experiments.training.tuning import FIRST_TUNING_SEED
from solver.core.jit.records import Array
from solver.games.spider.game import Spider, Spiderette
from solver.games.spider.network.value import dequantize_weights, load_net
from solver.games.spider.rules.referee import DEALING_RULES
lazy from experiments.training.learning import Learner
lazy from experiments.training.torch_network import ValueNetwork, export_weights

GAMES_PER_BATCH, BATCHES_PER_ROUND = 15, 60
BEAM_WIDTH = 16
_REPLAY_BUFFER_ROUNDS = 20  # A round takes about 230 MB.
_RESTARTS_PER_GAME = {4: 0, 2: 1, 1: 2}  # By suit count.
_FINE_TUNING_RATE, _INITIAL_RATE = 0.0002, 0.002  # The peak learning rates.
_WARMUP_ROUNDS = 4


@click.command(help=__doc__)
@click.option("--suits", type=click.Choice(list(_RESTARTS_PER_GAME)), default=4)
@click.option("--from-nothing", is_flag=True, help="Start from random weights, not the shipped net.")
@click.option("--seed", default=0, help="Seeds the training, and chooses its deals.")
@click.option("--rounds", type=click.IntRange(1), default=50, help="The number of rounds of 900 deals.")
@click.option("--replays", type=click.IntRange(1), default=5, help="Optimizer steps per new batch of games.")
@click.option("--jobs", type=click.IntRange(1), default=1, help="The number of self-play processes.")
@click.option(
    "--checkpoint", type=click.Path(path_type=Path), help="The checkpoint file to resume from and save to."
)
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The .npz file to write.")
def main(
    suits: int,
    from_nothing: bool,
    seed: int,
    rounds: int,
    replays: int,
    jobs: int,
    checkpoint: Path | None,
    out: Path,
) -> None:
    if not find_spec("torch"):
        raise click.ClickException('training needs PyTorch: pip install ".[training]"')
    torch.manual_seed(seed)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    learner, first_round = Learner(ValueNetwork(None if from_nothing else load_net(suits)), device), 0
    if checkpoint and checkpoint.exists():  # It omits the replay buffer, which fills again.
        first_round, states = torch.load(checkpoint, map_location="cpu")
        learner.load_state_dict(states)

    def start_round(executor: Executor, index: int) -> Iterator[tuple[Array, list[float]]]:
        net = dequantize_weights(export_weights(learner.average))
        settings = SelfPlay(_list_variants(suits), _RESTARTS_PER_GAME[suits], BEAM_WIDTH, net)
        batch_seeds = _list_batch_seeds(seed, index) if index < rounds else []
        return executor.map(partial(play_games, settings), batch_seeds)

    replay_buffer: deque[Array] = deque(maxlen=_REPLAY_BUFFER_ROUNDS * BATCHES_PER_ROUND)
    peak_rate = _INITIAL_RATE if from_nothing else _FINE_TUNING_RATE
    with ProcessPoolExecutor(jobs) as executor:
        pending = start_round(executor, first_round)
        for index in range(first_round, rounds):
            # The next round is played while the network trains on this one.
            played, pending = pending, start_round(executor, index + 1)
            batches, results = zip(*played, strict=True)
            result_error, difference_error = learner.measure_errors(batches)
            click.echo(
                f"round {index + 1}: won {np.mean(np.concatenate(results)):.1%}; held-out squared error "
                f"{result_error:.4f} in results, {difference_error:.6f} in differences",
                err=True,
            )
            replay_buffer.extend(batches)
            random = np.random.default_rng([seed, index])
            replayed = random.integers(len(replay_buffer), size=(replays - 1) * len(batches))
            steps = [*batches, *(replay_buffer[batch_index] for batch_index in replayed)]
            rate = peak_rate * min((index + 1) / _WARMUP_ROUNDS, 1, 1.3 * (1 - index / rounds))
            learner.train((steps[step] for step in random.permutation(len(steps))), rate)
            np.savez_compressed(out, weights=export_weights(learner.average))
            if checkpoint:
                torch.save((index + 1, learner.state_dict()), checkpoint.with_suffix(".new"))
                checkpoint.with_suffix(".new").replace(checkpoint)


def _list_variants(suit_count: int) -> list[Spider]:
    """Return the training variants for `suit_count`, each repeated in proportion to its weight."""
    standard, *others = ({"suits": suit_count, "dealing": dealing} for dealing in DEALING_RULES)
    return [
        *[Spider(standard)] * 40,
        *[Spiderette(standard)] * 6,
        *map(Spider, others),
        *map(Spiderette, others),
    ]


def _list_batch_seeds(seed: int, round_index: int) -> list[range]:
    first_seed = (5 + seed) * FIRST_TUNING_SEED + round_index * BATCHES_PER_ROUND * GAMES_PER_BATCH
    starts = range(first_seed, first_seed + BATCHES_PER_ROUND * GAMES_PER_BATCH, GAMES_PER_BATCH)
    return [range(start, start + GAMES_PER_BATCH) for start in starts]
