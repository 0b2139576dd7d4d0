import pandas as pd
import pytest

from experiments.findings import spider_losses


def test_review_tables_sum_to_game_outcomes(load_trial):
    checks = load_trial("review_checks").query("rules == 'suits=4'").set_index("player")
    assert list(checks.index) == ["expert", "tips", "greedy"]
    final_probability = checks["first_chance"] - checks["mistakes"] + checks["luck"]
    assert final_probability.tolist() == pytest.approx((checks["won"] / 2).tolist())

    stages = load_trial("spider_losses").query("player == 'greedy'")  # It loses both games.
    assert -stages["mistakes"].sum() == pytest.approx(checks["mistakes"]["greedy"])
    assert stages["luck"].sum() == pytest.approx(checks["luck"]["greedy"])


def test_stage_verdict_uses_start_position():
    game = {
        "won": False,
        "length": 55,
        "dealt_by": [10, 20, 30, 40, 50],
        "mistakes": [0] * 6,
        "luck": [0] * 6,
    }
    games = pd.DataFrame(
        [
            game | {"last_winnable": 20, "first_unwinnable": 40},
            game | {"last_winnable": 19, "first_unwinnable": 25, "length": 25, "dealt_by": [10, 20]},
            game | {"last_winnable": None, "first_unwinnable": None},
            game | {"last_winnable": 55, "first_unwinnable": None, "won": True},
        ]
    )
    stages = pd.DataFrame(spider_losses.iter_stage_rows("tips", games))
    assert stages["winnable"].tolist() == [2, 2, 1, 0, 0, 0]
    assert stages["unknown"].tolist() == [1, 1, 2, 2, 1, 1]
    assert stages["unwinnable"].tolist() == [0, 0, 0, 1, 2, 2]
