import shlex
import sys

import pandas as pd

from experiments.checks.pyramid_checks import compare_with_published
from experiments.support.doc_values import read_table
from experiments.support.pyramid_goals import GOALS_PATH
from solver.games.pyramid.game import Pyramid
from tests.experiments.comparison import run_experiment


def test_pyramid_checks_reports_only_wrong_length(tmp_path):
    deck = " ".join(token for token in Pyramid().write(Pyramid().deal(1)).split() if ":" not in token)
    (tmp_path / "decks.tsv").write_text(f"deck\tshortest\n{deck}\t3\n", encoding="utf-8")
    output = run_experiment(
        "pyramid_checks",
        "--quick",
        "--results",
        tmp_path,
        "--decks",
        tmp_path / "decks.tsv",
        expected_status=1,
    )
    table = pd.read_parquet(tmp_path / "pyramid_checks.parquet")
    assert "a check failed" in output
    assert list(table.query("faults > 0")["check"]) == ["the table's shortest length"]


def test_pyramid_checks_covers_every_published_rate():
    rates = read_table("pyramid_rates").dropna(subset="published")
    expected = [
        check
        for row in rates.itertuples()
        for check in compare_with_published(row.rules, row.published, row.won, row.deals)
    ]
    checks = read_table("pyramid_checks")
    assert list(checks[checks["check"].str.contains("published")].itertuples(index=False)) == expected


def test_pyramid_scores_matches_goal_table(load_trial):
    table = load_trial("pyramid_scores")
    best = pd.read_csv(GOALS_PATH, sep="\t")["best_score"].head(table["deals"][0])
    assert list(table["allowing"]) == [(best >= score).sum() for score in table["score"]]


def test_pyramid_speed_detects_peer_mismatch(tmp_path):
    peer = shlex.join([sys.executable, "-c", "print(100, 18)"])  # Correct only for seed 0's goal score.
    options = ["--quick", "--results", tmp_path, "--goal-peer", peer, "--raced", "1"]
    run_experiment("pyramid_speed", *options)
    table = pd.read_parquet(tmp_path / "pyramid_speed.goals.parquet")
    assert list(table.query("same_answers")["kind"]) == ["a goal score"] and len(table) == 3
