"""The significance tests of the Record page."""

import numpy as np
import pytest

from solver.web.pages.record.significance import (
    compare_sequentially,
    compare_with_claim,
    compare_with_player,
    describe_trend,
    describe_worst_stage,
)


@pytest.mark.parametrize(
    ("win_count", "game_count", "expected_prefix", "expected_suffix"),
    [
        (0, 3, "Too few games to tell: you have won 0 of 3 games.", "about 70 in all."),
        (1, 1, "Too few games to tell", "could still be luck. At that rate it takes about 10 in all."),
        (8, 100, "Too few games to tell", "close to 8%."),
        (7, 20, "Yes: you have won 7 of 20 games", "more than 8%."),
        (0, 65, "No: you have won 0 of 65 games", "less than 8%."),
    ],
)
def test_compare_with_claim_describes_each_outcome(win_count, game_count, expected_prefix, expected_suffix):
    text = compare_with_claim(win_count, game_count, 0.08)
    assert text.startswith(expected_prefix) and text.endswith(expected_suffix)


@pytest.mark.parametrize("true_rate", [0.08, 0.5])
def test_compare_sequentially_rarely_errs_when_consulted_after_every_game(true_rate):
    """Follow the exact distribution of the win count among the players who have had no verdict yet."""
    probabilities, error_rates = np.ones(1), {1: 0.0, -1: 0.0}
    for game_count in range(1, 401):
        probabilities = np.convolve(probabilities, [1 - true_rate, true_rate])
        for win_count in np.flatnonzero(probabilities).tolist():
            if direction := compare_sequentially(win_count, game_count, true_rate):
                error_rates[direction] += probabilities[win_count]
                probabilities[win_count] = 0
    assert all(0.005 < error_rate <= 0.025 for error_rate in error_rates.values())


def test_compare_sequentially_handles_long_records():
    assert [compare_sequentially(count, 10**5, 0.08) for count in (0, 8000, 10**5)] == [-1, 0, 1]


def test_compare_with_player_counts_only_discordant_deals():
    assert compare_with_player([True] * 50, [True] * 43 + [False] * 7, "tips").startswith("Too few games")
    assert compare_with_player([True], [True], "tips").startswith("Too few games")
    assert (
        compare_with_player([True] * 8, [False] * 8, "tips") == "Yes: of 8 deals you won 8, and tips won 0."
    )
    assert compare_with_player([False] * 8, [True] * 8, "tips").startswith("No:")


def describe_points(points):
    return describe_trend(dict(list(enumerate(points, 1))[-100:]), len(points))


def test_describe_trend_reports_only_significant_changes():
    improving = [60, 70, 65, 55, 75, 20, 30, 25, 15, 35]
    expected = "Yes: mistakes cost you 25 points a game in games 6 to 10, and 65 in games 1 to 5."
    assert describe_points(improving) == describe_points([*improving, 99]) == expected
    assert describe_points(improving[::-1]).startswith("No:")
    assert describe_points([0] * 10).startswith("No clear change")
    assert all(describe_points(points).startswith("Too few") for points in (improving[1:], [90, 10] * 5))
    assert describe_points(list(range(150))) == describe_points(list(range(159)))
    assert describe_worst_stage([3, 9, 4, 0]) == "You lose most in the middle game."


def test_describe_trend_rarely_errs_for_a_constant_player():
    records = np.random.default_rng(0).gamma(2, 20, (100, 200)).round().tolist()
    error_count = sum(
        any(describe_points(points[:count]).startswith(("Yes:", "No:")) for count in range(10, 201, 10))
        for points in records
    )
    assert error_count <= 5
