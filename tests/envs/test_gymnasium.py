"""Conformance to the Gymnasium API, and input validation."""

import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

from solver import Board, InputError
from solver.envs import SolitaireEnv, SolitaireVectorEnv
from solver.envs.rendering import draw_text_frame
from tests.cli_helpers import ROOT

ENV_IDS = [f"solitaire/{env_id}-v0" for env_id in ("Spider", "Spiderette", "SimpleSimon", "Pyramid")]


@pytest.mark.parametrize("env_id", ENV_IDS)
@pytest.mark.filterwarnings("error")
def test_env_passes_gymnasium_checker(env_id):
    check_env(gymnasium.make(env_id, render_mode="ansi").unwrapped)


@pytest.mark.parametrize("env_id", ENV_IDS)
@pytest.mark.filterwarnings("error")
def test_make_accepts_rgb_array_render_mode(env_id):
    """`make_vec_env(id)` and `MaskablePPO("MlpPolicy", id)` make the environment with this call."""
    env = gymnasium.make(env_id, render_mode="rgb_array")
    env.reset(seed=0)
    first_frame = env.render()
    env.step(env.get_wrapper_attr("action_masks")().argmax())
    assert (first_frame.shape, first_frame.dtype) == ((320, 640, 3), np.uint8)
    assert first_frame.min() < 128 and not np.array_equal(env.render(), first_frame)


def test_rgb_array_fits_the_longest_position_text():
    columns = ["1: " + "<KS> " * 95, *(f"{number}: <KS>" for number in range(2, 11))]
    frame = draw_text_frame("\n".join([*columns, "stock: KS", "gone: S", "rules: standard"]))
    assert frame[-2:].min() == frame[:, -2:].min() == 255


def test_rgb_array_does_not_depend_on_hidden_cards():
    env, frames = SolitaireEnv("spider", "rgb_array"), []
    for seed in (0, 1):
        env.reset(options={"board": Board("spider", seed=17).view().sample(seed=seed)})
        frames.append(env.render())
    assert np.array_equal(*frames)


@pytest.mark.parametrize("make_env", [gymnasium.make, gymnasium.make_vec])
def test_assigned_np_random_determines_the_deals(make_env):
    env, sequences = make_env(ENV_IDS[3]), []
    for reset_seed, generator_seed in [(None, 5), (1, 5), (2, 5), (2, 6)]:
        env.reset(seed=reset_seed)
        assert reset_seed is None or env.np_random_seed == reset_seed
        env.np_random = np.random.default_rng(generator_seed)
        sequences.append(np.ravel([env.reset()[1]["deal"] for _ in range(3)]).tolist())
    assert sequences[0] == sequences[1] == sequences[2] != sequences[3] and len(set(sequences[0])) == 3
    state = env.np_random.bit_generator.state
    expected = env.reset()[1]["deal"]
    env.np_random.bit_generator.state = state
    assert env.reset()[1]["deal"] == expected


@pytest.mark.parametrize("seed", [3, [3, 8]])
def test_reset_seed_determines_the_unknown_cards_of_a_board(seed):
    board, observations = Board("spider", Board("spider", seed=17).view().text()), []
    for _ in range(2):
        envs = SolitaireVectorEnv("spider", 2, peek=True)
        observations.append(envs.reset(seed=seed, options={"board": board})[0])
    assert np.array_equal(*observations)


def test_reset_samples_the_unknown_cards_of_a_board_anew():
    env = SolitaireEnv("spider", peek=True)
    options = {"board": Board("spider", Board("spider", seed=17).view().text())}
    assert not np.array_equal(env.reset(seed=3, options=options)[0], env.reset(options=options)[0])


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
@pytest.mark.parametrize("max_episode_steps", [None, -1])
def test_make_vec_samples_by_mask_with_no_time_limit(mode, max_episode_steps):
    envs = gymnasium.make_vec(ENV_IDS[0], 4, mode, max_episode_steps=max_episode_steps)
    envs.action_space.seed(0)
    _, info = envs.reset(seed=0)
    for _ in range(5):
        actions = envs.action_space.sample(info["action_mask"])
        assert info["action_mask"][range(4), actions].all()
        *_, terminated, truncated, info = envs.step(actions)
        assert not (terminated | truncated).any()


def normalize_step(result):
    """Normalize a step result. Gymnasium's TimeLimit also truncates a game that ends on its last step."""
    *arrays, info = result
    arrays[3:] = [truncated & ~arrays[2] for truncated in arrays[3:]]
    return arrays, info | {"final_obs": list(info.get("final_obs", ()))}


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("env_id", [ENV_IDS[1], ENV_IDS[3]])
def test_vector_env_matches_sync_vector_env(env_id, mode):
    native = gymnasium.make_vec(env_id, 5, autoreset_mode=mode, max_episode_steps=30, reward="score")
    reference = gymnasium.make_vec(
        env_id, 5, "sync", {"autoreset_mode": mode}, max_episode_steps=30, reward="score"
    )
    assert isinstance(native, SolitaireVectorEnv)
    assert (native.observation_space, native.action_space) == (
        reference.observation_space,
        reference.action_space,
    )
    native.action_space.seed(0)
    result, expected = native.reset(seed=7), reference.reset(seed=7)
    deals, end_counts = set(), np.zeros(2, int)
    for _ in range(100):
        np.testing.assert_equal(normalize_step(result), normalize_step(expected))
        deals.update(result[-1]["deal"])
        actions = native.action_space.sample(native.action_masks())
        result, expected = native.step(actions), reference.step(actions)
        end_counts += np.sum(result[2:4], axis=1)
        if mode == AutoresetMode.DISABLED and (is_over := result[2] | result[3]).any():
            np.testing.assert_equal(normalize_step(result), normalize_step(expected))
            result, expected = (envs.reset(options={"reset_mask": is_over}) for envs in (native, reference))
            np.testing.assert_equal(result[0], expected[0])
            expected = result  # SyncVectorEnv returns no info for games that were not reset
    assert end_counts.all() and len(deals) > 15 and min(deals) >= 10**9


def test_reset_deals_are_pinned_by_seed_and_random_without():
    env = SolitaireEnv("spider")
    observation, info = env.reset(seed=0)
    assert [info["deal"], env.reset()[1]["deal"]] == [4073552105164651883, 3008887563355236763]
    assert np.array_equal(env.reset(options={"deal": info["deal"]})[0], observation)
    assert (
        len({*SolitaireVectorEnv("spider", 3).reset()[1]["deal"], SolitaireEnv("spider").reset()[1]["deal"]})
        == 4
    )


@pytest.mark.parametrize("action", [0, -1, 596, 597, 2**40])
def test_step_resigns_on_masked_action(action):
    envs = SolitaireVectorEnv("spider", 2, reward="score")
    before, _ = envs.reset(options={"deal": [4, 5]})
    after, rewards, terminated, truncated, info = envs.step([action, 100])
    assert np.array_equal(after[0], before[0]) and rewards[0] == 0 and not truncated.any()
    assert terminated.tolist() == info["resigned"].tolist() == [True, False]
    assert np.flatnonzero(info["action_mask"][0]).tolist() == [596]
    assert [envs.board(slot).moves for slot in (0, 1)] == [(), ("deal",)]


def test_step_rewards_win_once():
    board, env = Board("pyramid", seed=1, passes=3), SolitaireEnv("pyramid", passes=3)
    env.reset(options={"deal": 1})
    rewards = [env.step(env.action_of(move))[1] for move in board.solve().moves]
    assert rewards[-1] == sum(rewards) == 1 and env.step(0)[1:3] == (0, True)


def test_mask_allows_only_resign_without_legal_moves():
    _, info = SolitaireVectorEnv("simple-simon", 2000).reset(options={"deal": range(2000)})
    seed = int(info["action_mask"][:, -1].argmax())
    env = SolitaireEnv("simple-simon")
    assert Board("simple-simon", seed=seed).legal_moves() == []
    assert env.move_of(env.reset(options={"deal": seed})[1]["action_mask"].argmax()) is None
    assert env.step(596)[1:4] == (0, True, False)


@pytest.mark.parametrize("game", ["spider", "pyramid"])
def test_env_copy_is_independent(game):
    env = SolitaireEnv(game)
    action = env.reset(seed=0)[1]["action_mask"].argmax()
    copies = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = env.step(action), env.reset()
    assert all(
        data_equivalence((env_copy.step(action), env_copy.reset()), expected, exact=True)
        for env_copy in copies
    )


def test_render_shows_hidden_cards_only_with_peek():
    board = Board("spider", seed=17)
    for peek, expected in ((False, board.view().text()), (True, board.text())):
        env = gymnasium.make(ENV_IDS[0], render_mode="ansi", peek=peek)
        env.reset(options={"deal": 17})
        assert env.render() == expected


def test_action_of_normalizes_case_and_card_order():
    env = SolitaireEnv("pyramid")
    env.reset(options={"deal": 0})
    pair = next(move for move in env.board().legal_moves() if "+" in move)
    assert env.move_of(env.action_of("+".join(pair.lower().split("+")[::-1]))) == pair


def build_overlong_column_board():
    board = Board("spider", seed=0)
    columns = board.true_start.columns
    start = type(board.true_start)(
        (sum(columns[:5], ()), *[()] * 4, *columns[5:]),
        (0,) * 10,
        board.true_start.stock,
        board.true_start.pack,
    )
    return Board.from_position(board.game, start)


@pytest.mark.parametrize(
    ("operation", "message"),
    [
        (lambda env: SolitaireEnv("spider", suits=3), "--suits must be 1, 2 or 4"),
        (lambda env: SolitaireEnv("spider", reward="fun"), "win or score"),
        (lambda env: SolitaireEnv("spider", peek="no"), "True or False"),
        (lambda env: SolitaireEnv("spider", render_mode="film"), "render_mode"),
        (lambda env: SolitaireVectorEnv("spider", 0), "num_envs"),
        (lambda env: SolitaireVectorEnv("spider", max_episode_steps=0), "max_episode_steps"),
        (lambda env: env.reset(options={"seed": 1}), '"deal" or "board", not seed'),
        (lambda env: env.reset(options={"deal": -1}), "must be an integer"),
        (lambda env: env.reset(options={"deal": [1, 2]}), "2 values"),
        (lambda env: env.reset(options={"board": "1: KS"}), "must be a solver.Board"),
        (
            lambda env: env.reset(options={"board": Board("spider", seed=0, suits=1)}),
            "suits=1.*expected.*suits=4",
        ),
        (
            lambda env: env.reset(options={"board": build_overlong_column_board()}),
            "no deal leads to this position",
        ),
        (lambda env: env.step("deal"), "action_of"),
        (lambda env: env.action_of("1-1"), "another column"),
        (lambda env: env.move_of(0), "no legal move"),
        (lambda env: env._vector_env.step([0.5]), "integers"),
    ],
)
def test_env_rejects_invalid_input_without_state_change(operation, message):
    env = SolitaireEnv("spider")
    env.reset(options={"deal": 0})
    with pytest.raises(InputError, match=message):
        operation(env)
    env.step(env.action_of("deal"))
    assert env.board().true_start == Board("spider", seed=0).true_start and env.board().moves == ("deal",)


def test_step_requires_reset():
    with pytest.raises(gymnasium.error.ResetNeeded):
        SolitaireVectorEnv("spider", 2).step([0, 0])


@pytest.mark.slow
def test_import_without_gymnasium_fails_only_for_envs():
    program = "import sys; sys.modules['gymnasium'] = None; import solver; print('fine'); import solver.envs"
    process = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, cwd=ROOT)
    assert process.stdout == "fine\n" and "solver.envs needs Gymnasium" in process.stderr
