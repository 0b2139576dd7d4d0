import json
from functools import cache
from random import Random

import numpy as np
import pytest

import solver
from solver import Board
from solver.analysis.control_variate import (
    HANDICAPS,
    Luck,
    compute_adjusted_results,
    compute_luck,
    estimate_adjusted_rate,
)
from solver.analysis.rates import rate_of
from tests.cli_helpers import run_cli, run_cli_json

pytestmark = pytest.mark.usefixtures("working_directory")

ADJUSTED_COLUMNS = ["adjusted_rate", "adjusted_low", "adjusted_high"]


@cache
def play_games(player, suits, count):
    """Return the outcome and reveals of each of `count` Spiderette games."""
    effort = {"effort": 1} if player == "expert" else {}
    rows = solver.solve("spiderette", range(count), suits=suits, player=player, jobs=1, **effort)
    game = Board("spiderette", seed=0, suits=suits).game
    return [
        (row.outcome, game.expert.evaluate_reveals(game.deal(row.seed), row.moves.split(), True))
        for row in rows.itertuples()
    ]


def test_luck_has_zero_mean_and_reduces_variance():
    outcomes, reveals = zip(*play_games("expert", 2, 250), strict=True)
    won = np.equal(outcomes, "won")
    results = compute_adjusted_results(won, list(map(compute_luck, reveals)))
    luck = won - results
    assert abs(luck.mean()) < 2.5 * luck.std() / len(won) ** 0.5 and results.var() < won.var() / 2.5


@pytest.mark.parametrize(
    ("player", "suits", "count", "resign_rate", "sample_size", "max_width_ratio"),
    [("expert", 2, 250, 0, 20, 0.7), ("expert", 1, 100, 0.1, 20, 1), ("greedy", 2, 100, 0, 50, 1)],
)
def test_adjusted_interval_covers_true_rate_and_is_never_wider(
    player, suits, count, resign_rate, sample_size, max_width_ratio
):
    random, played = np.random.default_rng(0), play_games(player, suits, count)
    games = [("lost", game[1][:2]) if random.random() < resign_rate else game for game in played]
    outcomes, lucks = np.array([game[0] for game in games]), [compute_luck(game[1]) for game in games]
    # These games are the population, so center their luck at zero.
    mean = np.mean([luck.total for luck in lucks], axis=0)
    lucks = [luck._replace(total=luck.total - mean) for luck in lucks]
    true_rate, covered, widths = (outcomes == "won").mean(), [], []
    for indices in random.integers(count, size=(400, sample_size)):
        try:
            _, low, high = estimate_adjusted_rate(
                list(outcomes[indices]), [lucks[index] for index in indices]
            ).rate
        except solver.InputError:  # a rejection as non-random counts as a miss
            low = high = -1
        unadjusted = rate_of((outcomes[indices] == "won").sum(), sample_size)
        covered.append(low <= true_rate <= high)
        widths.append((high - low) / (unadjusted.high - unadjusted.low))
    assert np.mean(covered) >= 0.94
    assert max(widths) <= 1 and np.mean(widths) <= max_width_ratio


@pytest.mark.parametrize(("outcome", "word"), [("won", "better"), ("lost", "worse")])
def test_adjusted_rate_rejects_selected_games(outcome, word):
    lucks = [compute_luck(reveals) for ending, reveals in play_games("expert", 2, 250) if ending == outcome][
        :32
    ]
    with pytest.raises(solver.InputError, match=f"far {word} than random deals"):
        estimate_adjusted_rate([outcome] * 32, lucks)


def test_report_falls_back_to_unadjusted_rate_with_reason():
    run_cli("--game spiderette --suits 2 --player random --seeds 0-9 --jobs 1 --out run")
    result = run_cli("report run --without-luck --json")
    (record,) = json.loads(result.stdout)["runs"]
    assert [record[name] for name in ADJUSTED_COLUMNS] == [record["rate"], record["low"], record["high"]]
    assert "is the plain one: the luck of the cards explains too little" in result.stderr


@pytest.mark.parametrize("move", ["1-3", "deal"])
def test_reveals_use_same_estimator_for_real_and_sampled_cards(move):
    view = Board("spider", seed=0).view()
    reveals = [
        view.game.expert.evaluate_reveals(view.sample(seed).true_position, [move], False)[0]
        for seed in range(150)
    ]
    real = np.array([reveal.actual_log_odds for reveal in reveals])
    drawn = np.array(reveals[0].sampled_log_odds)
    # Samples ignore hidden cards.
    assert all(reveal.sampled_log_odds == reveals[0].sampled_log_odds for reveal in reveals)
    assert abs(real.mean() - drawn.mean()) < 3 * real.std() * (1 / 150 + 1 / len(drawn)) ** 0.5
    assert move == "deal" or len(set(drawn) - set(real)) <= 2


def test_handicap_is_independent_of_game_outcome():
    random = Random(0)
    lucks = [
        Luck(np.array([random.random() for _ in HANDICAPS]), 1 / (1 + np.exp(HANDICAPS)), 1) for _ in range(6)
    ]
    wins = [True, False, False, False, True, False]
    first, second = compute_adjusted_results(wins, lucks), compute_adjusted_results([False, *wins[1:]], lucks)
    assert first[0] - second[0] == pytest.approx(1) and (first[1:] != second[1:]).all()
    assert estimate_adjusted_rate(["won"], lucks[:1]).rate == rate_of(1, 1)


class DealingPlayer(solver.Player):
    def choose(self, view, moves):
        return (
            moves[0]
            if len(view.stock) == 24 and self.random.random() < 0.8
            else "deal"
            if "deal" in moves
            else None
        )


def test_adjusted_rate_is_equal_in_cli_and_api():
    rows = solver.solve(
        "spiderette", range(12), suits=1, player=["solver", "tips", DealingPlayer], jobs=1, out="sweep"
    )
    result = run_cli("report sweep --without-luck")
    assert (
        "without luck" in result.stdout and "solver (every card known): a player who knows" in result.stderr
    )
    rates_by_player = {
        record["player"]: [record[name] for name in ADJUSTED_COLUMNS]
        for record in run_cli_json("report sweep --without-luck")["runs"]
    }
    assert rates_by_player.pop("solver") == [None] * 3
    for _, record in solver.report(rows[rows["player"] != "solver"], without_luck=True).iterrows():
        rate, low, high = rates_by_player[record["player"]]
        assert list(record[ADJUSTED_COLUMNS]) == [rate, low, high] and 0 <= low <= rate <= high <= 1


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("--suits 1", "knows hidden cards"),
        ("--game spiderette --player expert --effort 1 --undos 1", "takes moves back"),
        ("--game spiderette --player expert --effort 1 --knows stock", "knows hidden cards"),
        ("--player greedy --store outcomes", "no deal and no moves"),
        ("--game pyramid --player greedy", "pyramid has no quick estimate"),
    ],
)
def test_report_explains_unsupported_adjustment(arguments, expected_message):
    run_cli(arguments, "--seeds 0-1 --jobs 1 --out run")
    assert expected_message in run_cli("report run --without-luck", status=2).stderr
