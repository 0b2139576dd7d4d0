"""Compare the CPU time per deal of Spider's solver and expert with other programs, in one run."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import click
import pandas as pd

from experiments.support.doc_values import DocValues, format_cells, read_table
from experiments.support.harness import EXISTING_FILE, Harness, experiment_command
from experiments.support.machine import get_child_cpu_seconds, measure_command
from solver.core.limits import Limits
from solver.core.options import resolve_options
from solver.core.search_control import SearchControl
from solver.games.spider.game import Spider


@experiment_command
@click.option("--baseline", type=EXISTING_FILE, help="A solver that `PROGRAM ladder 4 FIRST COUNT 32` runs.")
@click.option("--player", type=EXISTING_FILE, help="A player that `PROGRAM play 4 FIRST COUNT 100 NET` runs.")
@click.option("--player-net", type=EXISTING_FILE, help="That player's NET.")
def main(harness: Harness, baseline: Path | None, player: Path | None, player_net: Path | None) -> None:
    if player and not player_net:
        raise click.UsageError("--player needs --player-net")
    rows = []
    for player_name, deal_count in (("solver", 2000), ("expert", 300)):
        deal_count = deal_count // 100 if harness.quick else deal_count
        row = _measure_player(player_name, deal_count)
        if player_name == "solver" and baseline:
            row |= _measure_peer(row, [baseline.resolve(), "ladder", 4, 0, deal_count, 32])
        if player_name == "expert" and player:
            row |= _measure_peer(row, [player.resolve(), "play", 4, 0, deal_count, 100, player_net])
        rows.append(row)
    harness.save_table("spider_speed", pd.DataFrame(rows), seeds="from 0; see the column deals")
    harness.save_table(
        "spider_speed.commands", _measure_commands(harness), seeds="from 0; see the column command"
    )


def iter_doc_values() -> DocValues:
    solver, expert = read_table("spider_speed").to_dict("records")
    for name, row in ("solver", solver), ("expert", expert):
        yield name, format_cells(row["deals"], f"{row['ms']:.3g} ms", f"{1 / row['time_ratio']:.2g}")
    yield "expert_wins", f"{expert['won'] / expert['other_won']:.1f}"
    commands = read_table("spider_speed.commands")
    first, later, one_core, two_cores = commands.to_dict("records")
    yield "first_run", f"{first['seconds']:.0f} s"
    yield "later_run", f"{later['seconds']:.1f} s"
    yield "main_job", f"{two_cores['seconds']:.0f} s"
    yield "memory", f"{two_cores['peak_mb']:.0f} MB"
    yield "second_core", f"{one_core['seconds'] / two_cores['seconds']:.2f}"
    yield "hardware", commands.attrs["hardware"]


def _measure_player(player: str, deal_count: int) -> dict[str, Any]:
    """Return the win count and the mean CPU milliseconds per deal, referee included, of `player`."""
    game = Spider()
    options, limits = resolve_options(game.players[player], {}, player), Limits(game.solver.default_budget)
    if player == "solver":
        game.solver.compile_kernels(options)
    else:
        game.expert.compile_kernels(player, options)
    deals = [game.deal(seed) for seed in range(deal_count)]
    start_time = time.process_time()
    results = [
        game.solver.solve(deal, options, limits)
        if player == "solver"
        else game.expert.play(deal, player, options, SearchControl())
        for deal in deals
    ]
    search_end = time.process_time()
    win_lengths = [
        len(result.moves)
        for deal, result in zip(deals, results, strict=True)
        if game.referee(deal).replay(result.moves).won
    ]
    end_time = time.process_time()
    return {
        "player": player,
        "deals": deal_count,
        "won": len(win_lengths),
        "mean_length": sum(win_lengths) / max(len(win_lengths), 1),
        "ms": 1000 * (end_time - start_time) / deal_count,
        "referee_share": (end_time - search_end) / (end_time - start_time),
    }


def _measure_peer(row: dict[str, Any], command: list[Any]) -> dict[str, Any]:
    """Run `command`, which must print `won N/`, and return its columns for comparison with `row`."""
    child_seconds_before = get_child_cpu_seconds()
    stdout = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout
    peer_ms = 1000 * (get_child_cpu_seconds() - child_seconds_before) / row["deals"] or float("nan")
    return {
        "other_won": int(re.findall(r"won (\d+)/", stdout)[-1]),
        "other_ms": peer_ms,
        "time_ratio": row["ms"] / peer_ms,
    }


def _measure_commands(harness: Harness) -> pd.DataFrame:
    """Return the median wall-clock time and memory of `solve` commands; needs an idle machine."""
    last_seed = 19 if harness.quick else 9999
    repeated = [
        ("later run", "--seeds 0"),
        ("one core", f"--seeds 0-{last_seed} --jobs 1"),
        ("two cores", f"--seeds 0-{last_seed} --jobs 2"),
    ]
    trials = [("first run", "--seeds 0"), *repeated * (1 if harness.quick else 3)]
    with tempfile.TemporaryDirectory() as temp_directory:
        environment = os.environ if harness.quick else {**os.environ, "SOLVER_CACHE_DIR": temp_directory}
        rows = []
        for index, (name, options) in enumerate(trials):
            command = [sys.executable, "-m", "solver", *options.split(), "--out", f"{temp_directory}/{index}"]
            rows.append(
                {"trial": name, "command": f"solve {options}", **measure_command(command, environment)}
            )
    return pd.DataFrame(rows).groupby(["trial", "command"], sort=False).median().reset_index()
