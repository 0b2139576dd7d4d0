"""Tests of `evaluate` and `dataset`."""

import signal

import numpy as np
import pandas as pd
import pytest

import solver
from solver import InputError
from solver.envs import SolitaireEnv, dataset, evaluate, evaluation
from tests.cli_helpers import read_sorted_rows, run_cli, run_cli_json

pytestmark = pytest.mark.usefixtures("working_directory")


def choose_first_action(observations, masks):
    return masks.argmax(axis=1)


def choose_last_action(observations, masks):
    return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


def summarize_games(table):
    return table[["seed", "outcome", "reason", "moves"]].fillna("").values.tolist()


@pytest.mark.parametrize(
    ("game", "rules"), [("spiderette", {"suits": 1}), ("simple-simon", {}), ("pyramid", {"passes": 3})]
)
def test_evaluate_matches_env_rollouts(monkeypatch, game, rules):
    monkeypatch.setattr(evaluation, "_ROUND_SIZE", 8)
    sizes, env = set(), SolitaireEnv(game, **rules)

    def policy(observations, masks):
        sizes.add(len(masks))
        logits = np.sin(
            np.outer(observations.reshape(len(masks), -1)[:, :60].sum(axis=1), range(masks.shape[1]))
        )
        return np.where(masks, logits, -2).argmax(axis=1)

    results = evaluate(policy, game, range(12), batch_size=5, **rules)
    assert list(results["seed"]) == list(range(12)) and max(sizes) == 5
    for row in results.itertuples():
        (observation, info), end_flags = env.reset(options={"deal": row.seed}), ()
        while not any(end_flags):
            observation, _, *end_flags, info = env.step(
                policy(observation[None], info["action_mask"][None])[0]
            )
        assert (" ".join(env.board().moves), info["won"]) == (row.moves, row.outcome == "won")


def test_evaluate_rows_work_with_commands():
    agent_rows = evaluate(choose_first_action, "pyramid", range(60), name="mine", passes=3, out="mine")
    greedy = solver.solve("pyramid", range(60), player="greedy", passes=3, jobs=1)
    assert agent_rows.dtypes.equals(greedy.dtypes) and agent_rows.equals(solver.load("mine"))
    won_seeds = list(agent_rows.query("outcome == 'won'")["seed"])
    comparison = solver.compare(agent_rows, greedy)
    assert won_seeds and (comparison.deals, comparison.both + comparison.only_first) == (60, len(won_seeds))
    assert "agent:mine (sees only face-up cards)" in run_cli("report mine").stdout
    assert run_cli_json("check mine")["replayed"] == 60
    assert (
        agent_rows["moves"][won_seeds[0]].split()[-1] in run_cli(f"show mine --seeds {won_seeds[0]}").stdout
    )


@pytest.mark.slow
def test_evaluate_records_peek_for_review_and_report():
    evaluate(choose_first_action, "spiderette", range(30), suits=1, out="fair")
    evaluate(choose_first_action, "spiderette", range(30), suits=1, out="peeking", peek=True)
    for run in ("fair", "peeking"):
        assert ("knew hidden cards" in run_cli("review", run, "--seeds 0").stdout) == (run == "peeking")
    assert solver.report("fair", without_luck=True)["adjusted_high"].notna().all()
    assert "(sees every card)" in run_cli("report peeking").stdout
    assert "its own luck" in run_cli("report peeking --without-luck", status=2).stderr


def test_evaluate_resumes_run_only_with_same_policy():
    evaluate(choose_first_action, "pyramid", range(10), out="run")
    assert summarize_games(evaluate(choose_first_action, "pyramid", "5-19", out="run")) == summarize_games(
        evaluate(choose_first_action, "pyramid", "5-19")
    )
    before = read_sorted_rows("run")
    assert len(before) == 20 and before["version"].nunique() == 1
    for seeds, version in ((range(20), None), (range(30, 40), None), (range(20), "2")):
        with pytest.raises(InputError, match="another.*out"):
            evaluate(choose_last_action, "pyramid", seeds, out="run", version=version)
    assert read_sorted_rows("run").equals(before)


def test_report_pools_different_policies_only_with_declared_version():
    for version, expected_row_count in ((None, 2), (7, 1)):
        halves = [
            evaluate(*half, version=version)
            for half in ((choose_first_action, "pyramid", 0), (choose_last_action, "pyramid", 1))
        ]
        assert len(solver.report(*halves)) == expected_row_count


def test_evaluate_gives_a_deterministic_policy_one_version_on_any_seeds():
    evaluate(choose_first_action, "pyramid", range(10), out="run")
    others = (
        evaluate(choose_first_action, "pyramid", range(10, 13), batch_size=2),
        evaluate(choose_first_action, "pyramid", 10**6),
    )
    assert list(solver.report("run", *others)["deals"]) == [14]


def test_evaluate_separates_policies_that_agree_on_the_evaluated_seeds():
    def differ_on_one_apex(observations, masks):
        is_ace_of_spades = observations[:, 0] == 1
        return np.where(
            is_ace_of_spades,
            choose_last_action(observations, masks),
            choose_first_action(observations, masks),
        )

    results = [evaluate(policy, "pyramid", range(3)) for policy in (choose_first_action, differ_on_one_apex)]
    assert summarize_games(results[0]) == summarize_games(results[1]) and len(solver.report(*results)) == 2


@pytest.mark.parametrize("out", [None, "run"])
def test_evaluate_keeps_every_finished_game_on_interrupt(monkeypatch, caplog, out):
    expected = evaluate(choose_first_action, "pyramid", range(40), version=1)
    monkeypatch.setattr(evaluation, "_ROUND_SIZE", 20)
    batch_sizes = []

    def interrupt_second_round(observations, masks):
        batch_sizes.append(len(masks))
        if batch_sizes != sorted(batch_sizes, reverse=True) and len(masks) <= 10:
            signal.raise_signal(signal.SIGINT)
        return choose_first_action(observations, masks)

    with pytest.raises(KeyboardInterrupt) as interrupt:
        evaluate(interrupt_second_round, "pyramid", range(40), version=1, out=out, batch_size=20)
    finished = interrupt.value.rows
    assert len(finished) == 40 - batch_sizes[-1] and "short games finish first" in caplog.text
    assert summarize_games(finished) == summarize_games(expected[expected["seed"].isin(finished["seed"])])
    if out:
        assert solver.load(out).equals(finished)
        assert summarize_games(
            evaluate(choose_first_action, "pyramid", range(40), out=out)
        ) == summarize_games(expected)


def test_evaluate_finishes_saving_when_interrupted_in_the_referee(monkeypatch):
    referee_game = evaluation.verify_result

    def interrupt_and_referee(*arguments):
        signal.raise_signal(signal.SIGINT)
        return referee_game(*arguments)

    monkeypatch.setattr(evaluation, "verify_result", interrupt_and_referee)
    with pytest.raises(KeyboardInterrupt) as interrupt:
        evaluate(choose_first_action, "pyramid", range(5), out="run")
    assert len(interrupt.value.rows) == len(read_sorted_rows("run")) == 5


def test_evaluate_attaches_stored_rows_when_interrupted_before_any_new_game():
    def interrupt_at_once(observations, masks):
        raise KeyboardInterrupt

    stored = evaluate(choose_first_action, "pyramid", range(3), out="run")
    for out, expected in ((None, stored.head(0)), ("run", stored)):
        with pytest.raises(KeyboardInterrupt) as interrupt:
            evaluate(interrupt_at_once, "pyramid", range(5), out=out)
        assert summarize_games(interrupt.value.rows) == summarize_games(expected)
        assert list(interrupt.value.rows) == list(expected)


def test_evaluate_skips_saved_rounds_with_declared_version(monkeypatch):
    monkeypatch.setattr(evaluation, "_ROUND_SIZE", 4)
    round_sizes = []

    def interrupt_once(observations, masks):
        if not observations[:, 52:128].any():  # a new deal: empty waste, no card removed
            round_sizes.append(len(masks))
            if len(round_sizes) == 2:
                raise KeyboardInterrupt
        return choose_first_action(observations, masks)

    with pytest.raises(KeyboardInterrupt):
        evaluate(interrupt_once, "pyramid", range(7), version=1, out="run", batch_size=4)
    assert len(read_sorted_rows("run")) == 4
    assert len(evaluate(interrupt_once, "pyramid", range(7), version=1, out="run", batch_size=4)) == 7
    assert round_sizes == [4, 3, 3]


def test_evaluate_adds_run_to_sweep_directory():
    solver.solve("pyramid", range(3), player=["greedy", "random"], out="sweep", jobs=1)
    evaluate(choose_first_action, "pyramid", range(3), out="sweep")
    assert set(solver.report("sweep")["player"]) == {"greedy", "random", "agent:policy"}


def test_evaluate_warns_about_masked_actions(caplog):
    results = evaluate(lambda _, masks: [0] * len(masks), "spider", range(3))
    assert summarize_games(results) == [[seed, "lost", "resigned", ""] for seed in range(3)]
    assert "in 3 games, agent:policy chose an action outside the mask" in caplog.text


def test_evaluate_accepts_device_tensors():
    class OnDevice:
        def __init__(self, *arguments):
            self.tolist = choose_first_action(*arguments).tolist

        def __array__(self, *_, **__):
            raise TypeError("can't convert cuda:0 device type tensor to numpy")

    assert summarize_games(evaluate(OnDevice, "pyramid", range(3))) == summarize_games(
        evaluate(choose_first_action, "pyramid", range(3))
    )


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"policy": "expert"}, "a function"),
        ({"policy": lambda observations, masks: masks * 1.0}, "integers"),
        ({"policy": lambda observations, masks: None}, "integers"),
        ({"name": "../expert"}, "1 to 60 letters"),
        ({"version": "a b"}, "1 to 60 letters"),
        ({"seeds": [-1]}, "from 0"),
        ({"seeds": None}, "seeds is None"),
        ({"numbering": "mine"}, "--numbering"),
        ({"suits": 2}, "not an option of pyramid"),
        ({"batch_size": 0}, "batch_size"),
        ({"out": 3}, "a path"),
    ],
)
def test_evaluate_rejects_invalid_arguments(overrides, message):
    with pytest.raises(InputError, match=message):
        evaluate(**{"policy": choose_first_action, "game": "pyramid", "seeds": range(2), **overrides})


@pytest.mark.parametrize(
    ("game", "rules", "numbering", "peek"),
    [
        ("spider", {"suits": 1}, "standard", False),
        ("spider", {"suits": 2}, "pysol", True),
        ("pyramid", {"passes": 3}, "standard", False),
    ],
)
def test_dataset_matches_env_observations(game, rules, numbering, peek):
    results = evaluate(choose_first_action, game, range(1, 9), numbering=numbering, out="run", **rules)
    data, env, expected = dataset("run", peek=peek), SolitaireEnv(game, peek=peek, **rules), []
    for row in results.itertuples():
        observation, _ = env.reset(
            options={"board": solver.deal(game, row.seed, numbering=numbering, **rules)}
        )
        for move in row.moves.split():
            action = env.action_of(move)
            expected.append((observation, env.action_masks(), action, row.seed, row.outcome == "won"))
            observation = env.step(action)[0]
    assert list(data) == ["observations", "masks", "actions", "seed", "won"]
    for array, column in zip(data.values(), zip(*expected, strict=True), strict=True):
        assert np.array_equal(array, column)
    assert np.array_equal(dataset(results, [2, 3]).actions, data.actions[np.isin(data.seed, [2, 3])])


def test_dataset_warns_about_solver_moves_and_masks_hidden_cards(caplog):
    solved = solver.solve("pyramid", range(10), passes=3, jobs=1)
    data = dataset(solved)
    assert len(data.actions) == solved["length"].sum() and data.won.all() and data.observations.max() == 53
    assert set(data.seed) == set(solved.query("outcome == 'won'")["seed"]) != set(range(10))
    assert "may depend on hidden cards" in caplog.text


def test_dataset_mask_allows_repeating_move():
    moves = " ".join((["draw"] * 24 + ["recycle"]) * 2)
    row = evaluate(choose_first_action, "pyramid", 0, passes=3).assign(moves=moves, outcome="lost")
    data = dataset(row)
    assert data.masks[np.arange(50), data.actions].all() and not data.masks[:, -1].any()


def test_dataset_rejects_invalid_rows():
    results = evaluate(choose_first_action, "pyramid", range(2))
    for invalid_rows, message in [
        (solver.solve("pyramid", range(2), player="greedy", store="outcomes", jobs=1), "--store outcomes"),
        (pd.concat([results, results.assign(rules="passes=2")]), "one game and rule set"),
        (results.assign(moves="draw recycle draw"), "moves of seed 0"),
        (results.assign(moves="3-7"), "seed 0"),
        (results.assign(outcome="won"), "moves of seed 0"),
        (results.head(0), "no moves"),
    ]:
        with pytest.raises(InputError, match=message):
            dataset(invalid_rows)
