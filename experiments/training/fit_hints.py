"""Fit the calibration from the net's log-odds to the win probability in Spider's hints."""

import json
from pathlib import Path

import click
import numpy as np
import pandas as pd
from scipy import optimize, special

from experiments.checks.spider_hints import DEAL_COUNTS, sample_midgame
from experiments.training.tuning import FIRST_TUNING_SEED
from solver.core.jit.records import Array
from solver.core.search_control import SearchControl
from solver.games.spider.game import Spider
from solver.games.spider.players import calibration
from solver.games.spider.players.advice import decode_leaf
from solver.games.spider.players.evaluate import WIN_LOG_ODDS
from solver.games.spider.players.play import Dealer
from solver.games.spider.players.turns import ExpertPlayer

DEAL_COUNT_MULTIPLIER = 5  # The fit uses more deals than the check, so that its sampling error is smaller.
LEAVES_PER_OBSERVATION = 12  # The leaves of a game share its outcome, so they are not independent.


@click.command()
@click.option("--deals", type=click.IntRange(1), help="Deals per variant.  [default: from 250 to 3,500]")
@click.option(
    "--suits", type=click.Choice([1, 2, 4]), multiple=True, help="Fit only these suit counts.  [default: all]"
)
@click.option("--out", type=click.Path(path_type=Path), required=True, help="A calibration.json to write.")
def main(deals: int | None, suits: tuple[int, ...], out: Path) -> None:
    observations = [
        observation
        for game, check_deal_count in DEAL_COUNTS.items()
        if not suits or game.suits in suits
        for seed in range(
            FIRST_TUNING_SEED, FIRST_TUNING_SEED + (deals or check_deal_count * DEAL_COUNT_MULTIPLIER)
        )
        for observation in _collect_observations(game, seed)
    ]
    weights = json.loads(calibration.WEIGHTS_FILE.read_text(encoding="utf-8"))
    weights |= _fit_variants(pd.DataFrame(observations, columns=["kind", "terms", "won"]))
    out.write_text(json.dumps(weights, indent=1) + "\n", encoding="utf-8")


def _collect_observations(game: Spider, seed: int) -> list[tuple[str, Array, bool]]:
    """Play one game, and return (variant, regressors, won) for each leaf that the expert plays to."""
    position, view = sample_midgame(game, seed, from_start=seed % 2 == 0)
    observations = []

    class RecordingPlayer(ExpertPlayer):
        def build_line(self, decks: Array, boards: Array, leaf: int) -> Array:
            if leaf >= 0 and self.state.planner.values[leaf] < WIN_LOG_ODDS:
                observations.append(calibration.compute_regressors(*decode_leaf(self, view, leaf, decks)))
            return super().build_line(decks, boards, leaf)

    result = Dealer(position, view, "standard", SearchControl()).play_game(
        RecordingPlayer(view, "standard").plan_turn
    )
    return [
        (calibration.get_variant_key(view), regressors, result.outcome == "won")
        for regressors in observations
    ]


def _fit_variants(observations: pd.DataFrame) -> dict[str, list[float]]:
    """Fit a pooled regression, then one per variant with the pooled weights as its prior."""
    identity_weights = np.eye(len(observations["terms"].iloc[0]))[0]
    shared = _fit_logistic_regression(observations, identity_weights, 0.3)
    return {
        str(variant): _fit_logistic_regression(group, shared, 2.0).round(3).tolist()
        for variant, group in observations.groupby("kind")
    }


def _fit_logistic_regression(observations: pd.DataFrame, prior: Array, regularization: float) -> Array:
    """Return logistic regression weights with an L2 penalty of `regularization` towards `prior`."""
    regressors, won = np.stack(observations["terms"].tolist()), observations["won"].to_numpy()
    # Scale the penalty: the regressors that contain the log-odds are several times larger than the rest.
    penalties = regularization * (1 + (regressors**2).mean(axis=0))

    def compute_loss(weights: Array) -> tuple[float, Array]:
        log_odds, deviation = regressors @ weights, weights - prior
        log_loss = -special.log_expit(np.where(won, log_odds, -log_odds)).sum() / LEAVES_PER_OBSERVATION
        gradient = (special.expit(log_odds) - won) @ regressors / LEAVES_PER_OBSERVATION
        return log_loss + penalties @ deviation**2, gradient + 2 * penalties * deviation

    return optimize.minimize(compute_loss, prior, jac=True).x
