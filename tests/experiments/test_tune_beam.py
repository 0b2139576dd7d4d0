import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from experiments.training import tune_beam
from solver.games.spider.beam.weights import WEIGHTS_PATH
from solver.games.spider.game import Spider
from solver.games.spider.players import calibration
from tests.experiments.comparison import run_experiment


@pytest.mark.parametrize(
    ("search", "deal_count", "width"),
    [("wide", 1, 5), ("open", 1, 5), ("played", 12, 16), ("endgame", 12, 16)],
)
def test_tune_beam_changes_only_named_weights(tmp_path, search, deal_count, width):
    arguments = f"{search} --rounds 1 --deals {deal_count} --width {width} --rate 500 --out"
    options = [*arguments.split(), str(tmp_path / "new.json")]
    assert CliRunner().invoke(tune_beam.main, options, catch_exceptions=False).exit_code == 0
    shipped, tuned = (json.loads(path.read_text()) for path in (WEIGHTS_PATH, tmp_path / "new.json"))
    assert [name for name in shipped if shipped[name] != tuned[name]] == [search]


def test_tune_beam_identifies_low_mobility_deal():
    sparse_count, *typical_counts = (
        tune_beam.count_greedy_lifts(Spider().deal(10**9 + seed)) for seed in (42_515, *range(20))
    )
    assert sparse_count <= tune_beam.MAX_HARD_DEAL_LIFTS < min(typical_counts)


@pytest.mark.parametrize(
    ("name", "options"),
    [("tune_beam", ["brief", "--rate", 5]), ("tune_heuristic", ["--positions", 50, "--rate", 500])],
)
def test_tuner_changes_one_weight_set(tmp_path, name, options):
    run_experiment(name, *options, "--rounds", 1, "--out", tmp_path / "weights.json")
    shipped, tuned = (json.loads(path.read_text()) for path in (WEIGHTS_PATH, tmp_path / "weights.json"))
    assert sum(shipped[search] != tuned[search] for search in shipped) == 1


def test_fit_hints_matches_shipped_shape(tmp_path):
    run_experiment("fit_hints", "--deals", 1, "--out", tmp_path / "new.json")
    paths = Path(calibration.__file__).with_suffix(".json"), tmp_path / "new.json"
    shipped, fitted = (
        {kind: len(weights) for kind, weights in json.loads(path.read_text()).items()} for path in paths
    )
    assert fitted == shipped
