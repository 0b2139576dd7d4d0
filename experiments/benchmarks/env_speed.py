"""Measure single-core steps per CPU second of the environments, `Board` and OpenSpiel's `solitaire`.

Each plays random legal moves and returns an observation and a mask at every step. The moves are recorded
in advance, so only the environment is timed. OpenSpiel's game is Klondike.
"""

import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click
import gymnasium
import numpy as np
import pandas as pd

import solver
import solver.envs
from experiments.support.doc_values import DocValues, format_table, read_table
from experiments.support.harness import EXISTING_FILE, Harness, experiment_command
from experiments.support.scripts import ROOT
from solver.core.jit.records import Array

PEER_LABEL, HEADLINE_LABEL = "OpenSpiel's `solitaire`", "`make_vec`, 256 games"
Benchmark = Callable[[], int]  # Runs the timed work and returns its step count.


@experiment_command
@click.option("--peer", type=EXISTING_FILE, help="A Python interpreter that has the package open_spiel.")
def main(harness: Harness, peer: Path | None) -> None:
    step_count, game_count, round_count = (20, 4, 1) if harness.quick else (1000, 40, 7)
    benchmarks: dict[str, Benchmark] = {
        "`Board`, with `view()`": _create_board_benchmark(game_count),
        "`make`, one game": _create_single_benchmark(10 * step_count),
        HEADLINE_LABEL: _create_vector_benchmark("Spider", 256, step_count),
        "`make_vec`, 4,096 games": _create_vector_benchmark("Spider", 4096, step_count // 5),
        "`make_vec`, 256 games of Pyramid": _create_vector_benchmark("Pyramid", 256, step_count),
        "`evaluate`, with the referee": partial(_run_evaluate_benchmark, 50 * game_count),
        "`dataset`": _create_dataset_benchmark(50 * game_count),
    }
    measurements = {name: partial(_measure_step_rate, benchmark) for name, benchmark in benchmarks.items()}
    if peer:
        measurements = {PEER_LABEL: partial(_measure_peer_rate, peer, game_count), **measurements}
    rates = pd.DataFrame(
        {name: measure_rate() for name, measure_rate in measurements.items()} for _ in range(round_count)
    ).median()
    harness.save_table(
        "env_speed", rates.rename_axis("name").reset_index(name="per_second"), seeds="random deals"
    )


def iter_doc_values() -> DocValues:
    rates = read_table("env_speed").set_index("name")["per_second"]
    table_rows = [
        (
            name,
            int(float(f"{rate:.2g}")),
            f"{rate / rates[PEER_LABEL]:.{int(rate < 10 * rates[PEER_LABEL])}f}",
        )
        for name, rate in rates.items()
    ]
    yield "table", format_table("stepped by, moves a second, times OpenSpiel", table_rows)
    yield "ratio", f"{rates[HEADLINE_LABEL] / rates[PEER_LABEL]:.0f}"
    yield "hardware", read_table("env_speed").attrs["hardware"]


def _measure_step_rate(benchmark: Benchmark) -> float:
    """Run `benchmark` and return its steps per CPU second."""
    start_time = time.process_time()
    return benchmark() / max(time.process_time() - start_time, time.get_clock_info("process_time").resolution)


def _sample_legal_actions(masks: Array, random: np.random.Generator) -> Array:
    """Return a random legal action for each action mask in `masks`."""
    return (random.integers(1, 2**16, masks.shape, np.uint16) * masks).argmax(axis=-1)


def _create_vector_benchmark(game: str, env_count: int, step_count: int) -> Benchmark:
    """Record `step_count` random steps of `env_count` games, and return a benchmark that replays them."""
    envs, random = gymnasium.make_vec(f"solitaire/{game}-v0", env_count), np.random.default_rng(0)
    info, recorded_actions, move_count, is_over = envs.reset(seed=0)[1], [], 0, np.zeros(env_count, bool)
    for _ in range(step_count):
        recorded_actions.append(_sample_legal_actions(info["action_mask"], random))
        move_count += env_count - int(is_over.sum())  # An auto-reset step takes time but is not a move.
        _, _, terminated, truncated, info = envs.step(recorded_actions[-1])
        is_over = terminated | truncated

    def run_benchmark() -> int:
        envs.reset(seed=0)
        for actions in recorded_actions:
            envs.step(actions)
        return move_count

    return run_benchmark


def _create_single_benchmark(step_count: int) -> Benchmark:
    """Record `step_count` random steps of one environment, and return a benchmark that replays them."""
    env, random, recorded_actions = (
        gymnasium.make("solitaire/Spider-v0"),
        np.random.default_rng(0),
        list[Any](),
    )

    def run_benchmark() -> int:
        info = env.reset(seed=0)[1]
        for step in range(step_count):
            if step == len(recorded_actions):
                recorded_actions.append(_sample_legal_actions(info["action_mask"], random))
            _, _, terminated, truncated, info = env.step(recorded_actions[step])
            if terminated or truncated:
                info = env.reset()[1]
        return step_count

    run_benchmark()
    return run_benchmark


def _create_board_benchmark(game_count: int) -> Benchmark:
    lines = _play_random_games(game_count)["moves"].str.split()

    def run_benchmark() -> int:
        for seed, line in enumerate(lines):
            board = solver.Board("spider", seed=seed)
            for move in line:
                board.view(), board.legal_moves()
                board.push(move)
        return sum(map(len, lines))

    return run_benchmark


def _measure_peer_rate(python: Path, game_count: int) -> float:
    script = ROOT / "experiments" / "support" / "timed_open_spiel.py"
    return float(subprocess.check_output([python, "-I", script, str(game_count)]))


def _play_random_games(game_count: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    return solver.envs.evaluate(
        lambda _, masks: _sample_legal_actions(masks, random), "spider", range(game_count)
    )


def _run_evaluate_benchmark(game_count: int) -> int:
    """Run `evaluate` with a policy of negligible cost, and return the number of moves."""
    return int(
        solver.envs.evaluate(lambda _, masks: masks.argmax(axis=1), "spider", range(game_count))[
            "length"
        ].sum()
    )


def _create_dataset_benchmark(game_count: int) -> Benchmark:
    rows = _play_random_games(game_count)
    return lambda: len(solver.envs.dataset(rows).actions)
