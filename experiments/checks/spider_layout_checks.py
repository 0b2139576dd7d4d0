"""Check the value network on layouts that it was not trained on: its win probabilities, and the luck."""

from typing import Any

import click
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit

from experiments.checks.spider_hints import run_trial
from experiments.support.doc_values import DocValues, read_rows
from experiments.support.harness import Harness, experiment_command
from experiments.support.hint_trials import build_calibration_table
from experiments.training.tuning import FIRST_TUNING_SEED
from solver.analysis.control_variate import NO_HANDICAP, compute_luck
from solver.core.search_control import SearchControl
from solver.games.spider.game import Spider, WillOTheWisp
from solver.games.spider.players.calibration import LONG_STOCK_OFFSETS

# The deals for each of two checks. Only Will o' the Wisp is in `CALIBRATED_LAYOUTS`.
DEAL_COUNTS: dict[Spider, int] = {
    **{WillOTheWisp({"suits": suits}): deal_count for suits, deal_count in ((4, 400), (2, 200), (1, 100))},
    Spider({"layout": "5x3", "packs": 1, "suits": 1}): 100,
    Spider({"layout": "7x3", "packs": 1, "suits": 2, "face-up": True}): 40,
}
FIT_DEAL_COUNTS = {4: 800, 2: 500, 1: 400}  # By suit count.
LUCK_GAME_COUNT = 20  # Per row.


@experiment_command
@click.option("--fit", is_flag=True, help="Print `LONG_STOCK_OFFSETS`, fitted on tuning seeds.")
def main(harness: Harness, fit: bool) -> None:
    if fit:
        click.echo({suits: round(_fit_offset(suits, count), 2) for suits, count in FIT_DEAL_COUNTS.items()})
        return
    rows, first_seed = [], 0
    for game, deal_count in DEAL_COUNTS.items():
        for check, from_start in (("at the start", True), ("under way", False)):
            seeds = range(first_seed, first_seed + (2 if harness.quick else deal_count))
            first_seed += deal_count  # Shared seeds would correlate the rows.
            totals = (
                build_calibration_table(_run_trials(game, seeds, from_start)).drop(columns="hints").tail(1)
            )
            case = {"game": game.name, "suits": game.suits, "rules": game.serialized_rules, "check": check}
            rows.append(case | totals.to_dict("records")[0] | _measure_luck(game, seeds[:LUCK_GAME_COUNT]))
    seeds_text = "from 0, in consecutive blocks; one hint a deal"
    harness.save_table("spider_layout_checks", pd.DataFrame(rows), seeds=seeds_text)


def iter_doc_values() -> DocValues:
    rows = read_rows("spider_layout_checks")
    groups = {
        "wisp": [row for row in rows if row.game == WillOTheWisp.name],
        "narrow": [row for row in rows if "layout=5x3" in row.rules],
    }
    for name, group in groups.items():
        expected_wins, wins = sum(row.expected_wins for row in group), sum(row.wins for row in group)
        yield name, f"{expected_wins:,.0f} wins against {wins:,} real ones"


def _run_trials(game: Spider, seeds: range, from_start: bool) -> pd.DataFrame:
    trials = [trial for seed in seeds for trial in run_trial(game, seed, from_start)]
    return pd.DataFrame(trials, columns=["rules", "has_known_cards", "chance", "won"])


def _fit_offset(suit_count: int, deal_count: int) -> float:
    """Return the maximum-likelihood log-odds offset for the first hint of Will o' the Wisp."""
    seeds = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + deal_count)
    trials = _run_trials(WillOTheWisp({"suits": suit_count}), seeds, from_start=True)
    log_odds = logit(trials["chance"].to_numpy()) - LONG_STOCK_OFFSETS[suit_count]
    return float(brentq(lambda offset: expit(log_odds + offset).sum() - trials["won"].sum(), -5, 5))


def _measure_luck(game: Spider, seeds: range) -> dict[str, Any]:
    """Return the mean luck of `greedy`'s games, which must be near zero, and its standard error."""
    lucks = []
    for deal in map(game.deal, seeds):
        moves = game.expert.play(deal, "greedy", {}, SearchControl()).moves
        lucks.append(compute_luck(game.expert.evaluate_reveals(deal, moves, is_dealt=True)))
    return {
        "mean_luck": sum(luck.total[NO_HANDICAP] for luck in lucks) / len(lucks),
        "luck_error": sum(luck.variance for luck in lucks) ** 0.5 / len(lucks),
    }
