"""Measure the coverage and width of the luck-adjusted interval for weak, strong and erratic players."""

from contextlib import suppress
from itertools import product
from typing import Any

import click
import numpy as np
import pandas as pd

from experiments.support.doc_values import DocValues, format_table, read_table
from experiments.support.harness import Harness, experiment_command
from solver.analysis.control_variate import NO_HANDICAP, compute_luck, estimate_adjusted_rate
from solver.analysis.rates import rate_of
from solver.core.errors import InputError
from solver.core.results import RevealEvaluation
from solver.storage.reader import load_game_from_row

DEAL_COUNTS = {"spider": 200, "spiderette": 400}
SAMPLE_SIZES = (10, 20, 50, 200)  # In games.
TRIAL_COUNT = 1000
RESIGN_PROBABILITY = 0.1  # Per game of the erratic expert, which resigns at a random reveal.
MIN_COVERAGE = 0.94
SAMPLING_ERROR = 0.01  # Of a coverage estimated from `TRIAL_COUNT` trials.

GameReveals = tuple[str, list[RevealEvaluation]]  # A game's outcome and reveals.


@experiment_command
def main(harness: Harness) -> None:
    lines, random = [], np.random.default_rng(0)
    for game, suits in [("spiderette", 2)] if harness.quick else product(DEAL_COUNTS, (4, 2, 1)):
        games_by_player = {
            player: list(map(_evaluate_game, rows.to_dict("records")))
            for player in ("expert", "tips", "greedy")
            for rows in [
                harness.solve_cached(
                    game, range(DEAL_COUNTS[game]), suits=suits, player=player, store="games"
                )
            ]
        }
        games_by_player["erratic"] = [
            ("lost", reveals[: random.integers(len(reveals)) + 1])
            if random.random() < RESIGN_PROBABILITY
            else (outcome, reveals)
            for outcome, reveals in games_by_player["expert"]
        ]
        for (player, games), size in product(games_by_player.items(), SAMPLE_SIZES):
            metrics = _measure_coverage(games, size, 20 if harness.quick else TRIAL_COUNT, random)
            lines.append({"game": game, "suits": suits, "player": player, "games": size, **metrics})
    harness.save_table("spider_luck", results := pd.DataFrame(lines), seeds=f"from 0: {DEAL_COUNTS}")
    failed = results[results["held"] < MIN_COVERAGE - SAMPLING_ERROR]
    if len(failed) and not harness.quick:
        raise click.ClickException(f"the coverage is below {MIN_COVERAGE:.0%}:\n{failed}")


def iter_doc_values() -> DocValues:
    results = read_table("spider_luck")
    four_suits = results.query("game == 'spider' and suits == 4 and games == 50").set_index("player")
    lines = (
        (
            f"`{player}`",
            f"{cases['held'].min():.0%}",
            f"{cases['plain_held'].min():.0%}",
            f"{four_suits['width'][str(player)]:.2f}",
        )
        for player, cases in results.groupby("player", sort=False)
    )
    yield (
        "table",
        format_table("player, holds at least, the plain interval, width beside the plain one", lines),
    )


def _evaluate_game(row: Any) -> GameReveals:
    """Return the outcome of the game in `row`, and the expert's evaluation of each of its reveals."""
    game, start, moves, _ = load_game_from_row(row)
    return row["outcome"], game.require_expert("luck").evaluate_reveals(start, moves, is_dealt=True) or []


def _measure_coverage(
    games: list[GameReveals], sample_size: int, trial_count: int, random: np.random.Generator
) -> dict[str, float]:
    """Return interval statistics over `trial_count` bootstrap samples of `sample_size` games.

    `games` is treated as the population, so its luck is centred to mean zero.
    """
    outcomes, luck_terms = (
        np.array([outcome for outcome, _ in games]),
        [compute_luck(reveals) for _, reveals in games],
    )
    true_rate, mean = (outcomes == "won").mean(), np.mean([luck.total for luck in luck_terms], axis=0)
    standard_error = sum(luck.variance for luck in luck_terms) ** 0.5 / len(luck_terms)
    luck_terms = [luck._replace(total=luck.total - mean) for luck in luck_terms]
    samples = []
    for indexes in random.integers(len(games), size=(trial_count, sample_size)):
        with suppress(InputError):  # The sample was rejected as non-random.
            rate, remark = estimate_adjusted_rate(
                list(outcomes[indexes]), [luck_terms[index] for index in indexes]
            )
            plain = rate_of(int((outcomes[indexes] == "won").sum()), sample_size)
            samples.append(
                {
                    "held": rate.low <= true_rate <= rate.high,
                    "plain_held": plain.low <= true_rate <= plain.high,
                    "width": (rate.high - rate.low) / (plain.high - plain.low),
                    "given_plain": remark is not None,
                }
            )
    means = {str(name): mean for name, mean in pd.DataFrame(samples).mean().items()}
    luck = {"mean_luck": mean[NO_HANDICAP], "luck_error": standard_error}
    return {"rate": true_rate, **luck, **means, "refused": 1 - len(samples) / trial_count}
