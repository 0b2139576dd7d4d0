"""Cached game reviews, shared by several experiments."""

import time
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

import solver
from experiments.support.harness import Harness
from solver.core.file_cache import read_cache_file, write_cache_file
from solver.core.options import parse_options

PLAYERS = ("expert", "tips", "greedy")  # Strongest first.
GAME_COUNT, QUICK_GAME_COUNT = 500, 2
STOCK_ROW_COUNT = 5  # Dealing them divides a game into STOCK_ROW_COUNT + 1 stages.
_QUICK_BUDGET = 5000


def review_games(
    harness: Harness, player: str, seeds: range, game: str = "spider", rules: str = "suits=4"
) -> pd.DataFrame:
    """Return a summary row for each of `seeds`. Rows are cached one by one, so a rerun resumes."""
    directory = harness.cache_directory / f"reviews-{game}-{rules}{'-quick' * harness.quick}"
    rows = []
    for seed in seeds[: QUICK_GAME_COUNT if harness.quick else None]:
        path = directory / f"{player}-{seed}"
        try:
            row = read_cache_file(path)
        except KeyError:
            write_cache_file(path, row := _review_game(game, rules, player, seed, harness.quick))
        rows.append(row)
    return pd.DataFrame(rows)


def _review_game(game: str, rules: str, player: str, seed: int, quick: bool) -> dict[str, Any]:
    """Play and review one game, and return its summary row.

    `mistakes` and `luck` hold one sum per stage. A dealt row's luck belongs to the stage before it.
    """
    board = _play_game(game, rules, player, seed)
    if not board.moves:  # Pyramid's expert resigns immediately if the deal is visibly lost.
        return {"seed": seed, "won": False, "first_chance": 0, "mistakes": [], "luck": [], "seconds": 0}
    _compile_kernels(game)
    start_time = time.process_time()
    steps = board.review(budget=_QUICK_BUDGET) if quick else board.review()
    seconds = time.process_time() - start_time
    stages = [board.moves[:start].count("deal") for start in steps["start"]]
    return {
        "seed": seed,
        "won": board.won,
        "length": len(board.moves),
        "dealt_by": [ply for ply, move in enumerate(board.moves, 1) if move == "deal"],
        **{name: steps.attrs[name] for name in ("first_chance", "last_winnable", "first_unwinnable")},
        "mistakes": np.bincount(stages, steps["mistake"], STOCK_ROW_COUNT + 1).tolist(),
        "luck": np.bincount(stages, steps["luck"], STOCK_ROW_COUNT + 1).tolist(),
        "seconds": seconds,
    }


def _play_game(game: str, rules: str, player: str, seed: int) -> solver.Board:
    options: dict[str, Any] = parse_options(rules)
    return solver.replay(solver.solve(game, seed, player=player, jobs=1, **options))


@cache
def _compile_kernels(game: str) -> None:
    """Review a lost game, which needs every kernel, to keep compilation out of the timings."""
    _play_game(game, "standard", "greedy", 0).review(budget=_QUICK_BUDGET)
