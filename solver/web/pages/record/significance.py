"""Significance tests for the Record page, each reported as a sentence.

A player may look after every game, so each test is anytime-valid: `SIGNIFICANCE_LEVEL` bounds the
probability that it ever reports a difference that does not exist.
"""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean, variance

from scipy.special import betainc, betaln
from scipy.stats import ttest_ind_from_stats

from solver.advisor.review.mistakes import STAGES
from solver.core.formatting import format_count
from solver.storage.person_run import RECENT_GAME_COUNT

SIGNIFICANCE_LEVEL = 0.05  # two-sided
TREND_INTERVAL = 10  # games between two tests for a trend
_TOO_FEW_GAMES_TEXT = "Too few games to tell"

_MAX_FORECAST_GAMES = 2000  # further games that a forecast may ask for
_MIN_TREND_GAMES = 6  # reviewed games
# The number of games in one test. They all stay among the reviewed games until the next test.
_TREND_WINDOW = RECENT_GAME_COUNT - TREND_INTERVAL
_NEGLIGIBLE_CHANGE_POINTS = 5  # points per game
_STAGE_PHRASES = (
    "in the opening",
    "in the middle game",
    "in the endgame",
    "by giving up games that had a chance",
)


def compare_sequentially(win_count: int, game_count: int, null_rate: float) -> int:
    """Return 1 if the win rate is significantly above `null_rate`, -1 if below, and otherwise 0.

    This is Robbins's mixture test. On each side, the likelihood ratio averaged over a uniform prior is a
    supermartingale under the null hypothesis, so Ville's inequality bounds the error over all sample sizes.
    """
    direction, loss_count = 1 if win_count > null_rate * game_count else -1, game_count - win_count
    if direction > 0:  # by symmetry, test whether the loss rate is low
        win_count, loss_count, null_rate = loss_count, win_count, 1 - null_rate
    shape = win_count + 1, loss_count + 1
    log_mixture = betaln(*shape) + math.log(betainc(*shape, null_rate) / null_rate)
    log_null = win_count * math.log(null_rate) + loss_count * math.log1p(-null_rate)
    return direction if log_mixture - log_null >= math.log(2 / SIGNIFICANCE_LEVEL) else 0


def compare_with_claim(win_count: int, game_count: int, claimed_rate: float) -> str:
    """Describe whether the win rate exceeds `claimed_rate`, which is strictly between 0 and 1."""
    count_text = f"you have won {win_count:,} of {format_count(game_count, 'game')}"
    if direction := compare_sequentially(win_count, game_count, claimed_rate):
        answer, comparative = ("Yes", "more") if direction > 0 else ("No", "less")
        return f"{answer}: {count_text}, which is clearly {comparative} than {claimed_rate:.0%}."
    for total in range(game_count // 10 * 10 + 10, game_count + _MAX_FORECAST_GAMES, 10):
        if compare_sequentially(round(win_count * total / game_count), total, claimed_rate):
            caveat = ", which could still be luck" * (win_count > claimed_rate * game_count)
            return (
                f"{_TOO_FEW_GAMES_TEXT}: {count_text}{caveat}. At that rate it takes about {total:,} in all."
            )
    return f"{_TOO_FEW_GAMES_TEXT}: {count_text}, which is close to {claimed_rate:.0%}."


def compare_with_player(wins: Sequence[bool], other_wins: Sequence[bool], other_name: str) -> str:
    """Describe whether `wins` beats `other_wins` on the same deals, by a sign test on discordant pairs."""
    discordant = [won for won, other_won in zip(wins, other_wins, strict=True) if won != other_won]
    direction = compare_sequentially(sum(discordant), len(discordant), 0.5)
    answer = {1: "Yes", 0: _TOO_FEW_GAMES_TEXT, -1: "No"}[direction]
    count_text = f"of {format_count(len(wins), 'deal')} you won {sum(wins):,}"
    return f"{answer}: {count_text}, and {other_name} won {sum(other_wins):,}."


def describe_trend(points_by_game: Mapping[int, float], game_count: int) -> str:
    """Describe whether the later half of the recent games lost fewer points than the earlier half.

    `points_by_game` maps game numbers, ascending from 1 to at most `game_count`, to the points lost to
    mistakes. Welch's test runs every `TREND_INTERVAL` games, at levels that sum to `SIGNIFICANCE_LEVEL`.
    """
    test_number = game_count // TREND_INTERVAL
    last_game = test_number * TREND_INTERVAL
    numbers = [number for number in points_by_game if last_game - _TREND_WINDOW < number <= last_game]
    if len(numbers) < _MIN_TREND_GAMES:
        return (
            f"{_TOO_FEW_GAMES_TEXT}: this is judged after every {TREND_INTERVAL} games, "
            f"and takes at least {_MIN_TREND_GAMES} reviewed games with a date."
        )
    half_count = len(numbers) // 2
    halves = numbers[:half_count], numbers[-half_count:]
    earlier, later = ([points_by_game[number] for number in half] for half in halves)
    # The variance is at least 1, so that a few equal games prove nothing.
    moments = [(fmean(half), max(1.0, variance(half)) ** 0.5, half_count) for half in (earlier, later)]
    level = SIGNIFICANCE_LEVEL * (test_number**-0.5 - (test_number + 1) ** -0.5)
    if ttest_ind_from_stats(*moments[0], *moments[1], equal_var=False).pvalue < level:
        answer = "Yes" if fmean(later) < fmean(earlier) else "No"
    elif abs(fmean(later) - fmean(earlier)) < _NEGLIGIBLE_CHANGE_POINTS:
        answer = "No clear change"
    else:
        answer = _TOO_FEW_GAMES_TEXT
    earlier_range, later_range = (f"games {half[0]:,} to {half[-1]:,}" for half in halves)
    return (
        f"{answer}: mistakes cost you {format_count(round(fmean(later)), 'point')} a game in {later_range}, "
        f"and {round(fmean(earlier))} in {earlier_range}."
    )


def describe_worst_stage(lost_points: Sequence[float]) -> str:
    """Name the costliest stage. `lost_points` has the mean points lost per game in each of `STAGES`."""
    if max(lost_points) < 0.5:
        return "You lose next to nothing to mistakes."
    return f"You lose most {_STAGE_PHRASES[max(range(len(STAGES)), key=lost_points.__getitem__)]}."
