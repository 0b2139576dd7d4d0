"""Tests of self-play, of the PyTorch network against the compiled one, and of the training loop."""

import numpy as np
import pytest
from click.testing import CliRunner

from experiments.training import train_expert
from experiments.training.self_play import AFTER, BEFORE, SelfPlay, play_games
from solver.games.spider.game import Spider, Spiderette
from solver.games.spider.network.value import QUANTIZATION_SCALE, load_net

torch = pytest.importorskip("torch", reason="needs the extra `training`")

from experiments.training.learning import Learner, compute_loss  # noqa: E402
from experiments.training.torch_network import ValueNetwork, export_weights  # noqa: E402

CPU = torch.device("cpu")
torch.set_num_threads(1)


@pytest.fixture(scope="module")
def decisions():
    games = [Spider(), Spider(), Spiderette({"dealing": "relaxed"})]
    return play_games(SelfPlay(games, 0, 4, load_net(4)), range(10**9, 10**9 + 20))[0]


def compute_differences(log_odds):
    """Return the win probability of each decision's second leaf minus that of its first."""
    return np.diff(1 / (1 + np.exp(-log_odds[~np.isnan(log_odds[:, 1]), :2])))[:, 0]


def test_self_play_links_each_played_leaf_to_its_successor(decisions):
    linked = decisions[decisions["next_index"] >= 0]
    following = decisions[linked["next_index"]]
    assert len(linked) > 300 and np.array_equal(linked["result"], following["result"])
    assert np.array_equal(linked["decks"][:, AFTER, 0], following["decks"][:, BEFORE, 0])
    assert np.mean(linked["boards"][:, AFTER, 0] == following["boards"][:, BEFORE, 0]) > 0.95  # But for ties.


def test_self_play_gives_leaves_of_one_decision_the_same_reveal(decisions):
    pairs = decisions[~np.isnan(decisions["log_odds"][:, BEFORE, 1])]
    unseen_counts = pairs["decks"]["unseen_counts"][:, AFTER]
    assert np.mean((unseen_counts[:, 0] == unseen_counts[:, 1]).all(1)) > 0.95  # But for double flips.
    expected, observed = (compute_differences(pairs["log_odds"][:, side]) for side in (BEFORE, AFTER))
    assert observed.mean() < 0 and np.corrcoef(expected, observed)[0, 1] > 0.1


def test_value_network_matches_compiled_network(decisions):
    learner = Learner(ValueNetwork(load_net(4)), CPU)
    leaves = learner.load_batch(decisions).before
    expected = leaves.log_odds.flatten()[leaves.slots]
    assert torch.allclose(learner.network(*leaves.inputs), expected, atol=1e-4) and expected.std() > 1
    assert np.array_equal(export_weights(learner.network), load_net(4) * QUANTIZATION_SCALE)


def test_loss_is_least_where_differences_match_successors(decisions):
    batch = Learner(ValueNetwork(load_net(4)), CPU).load_batch(decisions)
    log_odds, successors = batch.after.log_odds.clamp(-5, 5), batch.after.log_odds.clamp(-5, 5).sigmoid()
    losses = [
        compute_loss(log_odds + torch.tensor([0, offset, 0, 0]), successors, batch)
        for offset in (-0.1, 0, 0.1)
    ]
    assert losses[1] < min(losses[0], losses[2])


def test_learner_fits_random_network_to_successors(decisions):
    torch.manual_seed(0)
    learner = Learner(ValueNetwork(None), CPU)
    learner.train([decisions] * 8, 0.003)
    leaves = learner.load_batch(decisions).before
    predictions = learner.network(*leaves.inputs).detach()
    assert np.corrcoef(predictions, leaves.log_odds.flatten()[leaves.slots])[0, 1] > 0.2


def test_train_expert_resumes_from_checkpoint(tmp_path, monkeypatch):
    for name, value in {"GAMES_PER_BATCH": 2, "BATCHES_PER_ROUND": 1, "BEAM_WIDTH": 4}.items():
        monkeypatch.setattr(train_expert, name, value)

    def train(*options):
        options = (
            *options,
            "--replays",
            1,
            "--checkpoint",
            tmp_path / "state.pt",
            "--out",
            tmp_path / "net.npz",
        )
        return CliRunner().invoke(train_expert.main, [*map(str, options)], catch_exceptions=False)

    assert train("--rounds", 1).stderr.startswith("round 1:")
    first_weights = np.load(tmp_path / "net.npz")["weights"]
    assert (first_weights != load_net(4) * QUANTIZATION_SCALE).any()
    resumed = train("--rounds", 2)
    assert resumed.stderr.startswith("round 2:") and "round 1" not in resumed.stderr
    round_count, states = torch.load(tmp_path / "state.pt")
    assert round_count == states[2]["state"][0]["step"] == 2
