"""Variance reduction for win rates with a control variate, as in backgammon programs.

A reveal's *luck* is the win probability after the actual cards minus the mean over sampled cards. For a
player who cannot see hidden cards its expectation is exactly zero, even if the probabilities are wrong.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit
from scipy.stats import pearson3

from solver.analysis.rates import Rate, rate_of
from solver.core.errors import InputError
from solver.core.log import log_warning
from solver.core.process_setup import count_usable_cores
from solver.core.progress import ProgressCallback, ignore_progress
from solver.core.results import RevealEvaluation
from solver.storage.aggregation import Part, iter_unique_rows
from solver.storage.legacy import AggregationKey
from solver.storage.reader import load_game_from_row
from solver.storage.run_key import SOLVER, RunKey

COLUMNS = ["adjusted_rate", "adjusted_low", "adjusted_high"]
HANDICAPS = np.linspace(-2, 8, 41)  # subtracted from the expert's log-odds, to model a weaker player
NO_HANDICAP = int(np.flatnonzero(HANDICAPS == 0)[0])
MAX_LUCK_Z_SCORE = 3.5  # random deals exceed this in fewer than 1 of 2,000 runs


class Luck(NamedTuple):
    """The luck of one game. Each array has one value per entry of HANDICAPS."""

    total: np.ndarray
    initial_probability: np.ndarray
    variance: float  # of the total with no handicap


class Estimate(NamedTuple):
    rate: Rate
    fallback_reason: str | None = None  # set if `rate` is the unadjusted rate


def compute_row_luck(row: dict[str, Any]) -> Luck:
    """Return the luck of the game in `row`. Raise InputError if the control variate does not apply."""
    run_key = RunKey.from_row(row)
    if run_key.player == SOLVER or run_key.advantage_description:
        raise InputError("a player who knows hidden cards or takes moves back makes its own luck")
    if run_key.is_winnable_only:
        raise InputError("its deals were picked for being winnable, so their cards are not random")
    game, start, moves, _ = load_game_from_row(row)
    is_dealt = not run_key.is_typed
    if (reveals := game.expert.evaluate_reveals(start, moves, is_dealt) if game.expert else None) is None:
        raise InputError(f"{game.name} has no quick estimate of a player's chance")
    return compute_luck(reveals)


def compute_luck(reveals: Sequence[RevealEvaluation]) -> Luck:
    """Return the total luck of a game's `reveals`, under each handicap."""
    total, initial_probability, variance = np.zeros(len(HANDICAPS)), expit(-HANDICAPS), 0.0
    for reveal in reversed(reveals):
        handicaps = HANDICAPS * (1 + reveal.unseen_fraction) / 2  # the handicap shrinks as the game advances
        probabilities = expit(np.subtract.outer(reveal.sampled_log_odds, handicaps))
        initial_probability = probabilities.mean(axis=0)
        luck = expit(reveal.actual_log_odds - handicaps) - initial_probability
        total += luck
        # Half comes from the actual card, since the samples can miss a rare large change.
        variance += (probabilities[:, NO_HANDICAP].var() + luck[NO_HANDICAP] ** 2) / 2
    return Luck(total, initial_probability, variance)


def compute_adjusted_results(wins: Sequence[bool], lucks: Sequence[Luck]) -> np.ndarray:
    """Return each game's result minus its luck, at the handicap fitted to the other games' win rate."""
    won = np.array(wins, float)
    totals, probabilities = np.array([(luck.total, luck.initial_probability) for luck in lucks]).transpose(
        1, 0, 2
    )
    # Leave-one-out rates with Laplace smoothing, since a small sample may have no wins.
    rates = (won.sum() - won + 1) / (len(won) + 1)
    expected = (probabilities.sum(axis=0) - probabilities + expit(-HANDICAPS)) / len(won)
    # Interpolate between handicaps, since a discontinuity would separate won from lost games.
    handicaps = (
        np.interp(-rate, -probabilities, HANDICAPS)
        for rate, probabilities in zip(rates, expected, strict=True)
    )
    return won - [
        np.interp(handicap, HANDICAPS, total) for handicap, total in zip(handicaps, totals, strict=True)
    ]


def estimate_adjusted_rate(outcomes: Sequence[str], lucks: Sequence[Luck]) -> Estimate:
    """Return the luck-adjusted rate with a 95% interval, whose upper end counts unknown games as wins.

    Fall back to the unadjusted rate if the adjustment does not narrow the interval.
    """
    _require_random_deals(lucks)
    wins, is_unknown = np.equal(outcomes, "won"), np.equal(outcomes, "unknown")
    unadjusted = rate_of(int(wins.sum()), len(wins), int(is_unknown.sum()))
    results = compute_adjusted_results(wins.tolist(), lucks)
    low = _compute_mean_quantile(results, 0, 0.025)
    high = _compute_mean_quantile(results + is_unknown, 1, 0.975)
    if high - low >= unadjusted.high - unadjusted.low or high <= 0 or low >= 1:
        return Estimate(
            unadjusted, "the luck of the cards explains too little of these games to narrow the interval"
        )
    return Estimate(Rate(*np.clip([results.mean(), low, high], 0, 1).tolist()))


def _compute_mean_quantile(results: np.ndarray, extreme_result: float, level: float) -> float:
    """Return the `level` quantile of the Dirichlet-weighted mean of `results` and `extreme_result`.

    This is Gaffke's bound. The extra result accounts for rare outcomes that a small sample may lack. For 0/1
    results it equals the Clopper-Pearson bound. The distribution is approximated from three moments.
    """
    values = np.append(results, extreme_result)
    count, offsets = len(values), values - values.mean()
    if not (deviation := np.sqrt(np.mean(offsets**2) / (count + 1))):
        return extreme_result
    skew = 2 * np.mean(offsets**3) / (count + 1) / (count + 2) / deviation**3
    return float(pearson3.ppf(level, skew, values.mean(), deviation))


def _require_random_deals(lucks: Sequence[Luck]) -> None:
    """Raise InputError if the total luck is too far from 0 for randomly chosen deals."""
    total = sum(luck.total[NO_HANDICAP] for luck in lucks)
    if total**2 > MAX_LUCK_Z_SCORE**2 * sum(luck.variance for luck in lucks):
        raise InputError(
            f"the cards were far {'better' if total > 0 else 'worse'} than random deals give, so these games "
            "seem to have been picked, and say nothing of a win rate"
        )


def estimate_adjusted_rates(
    parts: Sequence[Part], game_count: int, on_progress: ProgressCallback = ignore_progress
) -> dict[AggregationKey, Rate]:
    """Return the adjusted rate of each group that supports one, and log a warning for each other.

    `game_count` is the total number of rows, for progress reports. Raise InputError if no group has a rate.
    """
    games_by_group: dict[AggregationKey, list[tuple[str, Luck]]] = {}
    errors: dict[AggregationKey, InputError] = {}
    finished_count = 0
    executor = ThreadPoolExecutor(count_usable_cores())  # the kernels release the GIL
    try:
        for group, table in iter_unique_rows(parts, [*RunKey._fields, "deal", "moves"]):
            rows = [] if group in errors else table.to_pylist()
            try:
                group.require_valid()
                for row, luck in zip(rows, executor.map(compute_row_luck, rows), strict=True):
                    games_by_group.setdefault(group, []).append((row["outcome"], luck))
                    finished_count += 1
                    on_progress(
                        f"Taking the luck out of game {finished_count:,} of {game_count:,}",
                        finished_count,
                        game_count,
                    )
            except InputError as error:
                errors[group] = error
                games_by_group.pop(group, None)
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
    rates = {}
    for group, games in games_by_group.items():
        try:
            rates[group], fallback_reason = estimate_adjusted_rate(*zip(*games, strict=True))
        except InputError as error:
            errors[group] = error
        else:
            if fallback_reason:
                log_warning(
                    f"Note: for {group.run_key}, the rate without luck is the plain one: {fallback_reason}."
                )
    messages = [
        f"the luck cannot be taken out of {group.run_key}: {error}" for group, error in errors.items()
    ]
    if not rates:
        raise InputError("\n".join(messages))
    for message in messages:
        log_warning(f"Note: {message}.")
    return rates
