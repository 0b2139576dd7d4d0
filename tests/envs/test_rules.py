"""Differential tests of each environment against the referee."""

import math
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solver import Board
from solver.core.cards import UNKNOWN
from solver.envs import SolitaireEnv
from solver.games.pyramid.rules.goals import parse_goal
from solver.games.spider.env_kernel import MAX_IDLE_MOVES
from tests.games.spider.positions import RANDOM_GENERATORS, generate_layout_rules

SPIDER_RULES = st.fixed_dictionaries(
    {"suits": st.sampled_from([1, 2, 4]), "dealing": st.sampled_from(["standard", "relaxed", "when-stuck"])}
)
PYRAMID_RULES = st.fixed_dictionaries(
    {
        "passes": st.sampled_from([1, 2, 3, 40, "unlimited"]),
        "clear": st.sampled_from(["pyramid", "all"]),
        "overlap": st.booleans(),
        "waste_only": st.booleans(),
        "drawing": st.sampled_from(["any-time", "when-stuck"]),
        "faces": st.sampled_from(["standard", "ten"]),
    }
)
GOALS = st.sampled_from(
    [{"goal_score": n} for n in (100, 700, 10**6)] + [{"goal_cards": "3A"}, {"goal_cards": "4K"}]
)
PYRAMID_GOAL_RULES = st.builds(dict.__or__, PYRAMID_RULES, GOALS)


def encode_pile(cards, visible_cards, peek, size):
    """Encode `cards` as observation entries, padded with zeros to `size`."""
    codes = [
        card + 1 if known != UNKNOWN else 53 + (card + 1) * peek
        for card, known in zip(cards, visible_cards, strict=True)
    ]
    return codes + [0] * (size - len(codes))


def build_expected_observation(board, peek):
    """Build the observation of `board` from the specification in docs/agents.md."""
    true_position, view = board.true_position, board.position
    if board.game.name != "pyramid":
        layout = board.game.layout
        deal_count = math.ceil(layout.stock_size / len(layout.heights))
        depth = min(max(layout.heights) + 12 + 13 * deal_count, 13 * layout.run_count)
        rows = [
            (cards[::-1], visible_cards[::-1])
            for cards, visible_cards in zip(true_position.columns, view.columns, strict=True)
        ]
        kings = [13 * suit + 12 for suit in true_position.gone]
        return [
            encode_pile(*row, peek, depth)
            for row in (*rows, (true_position.stock, view.stock), (kings, kings))
        ]
    passes, goal = board.game.rules["passes"], parse_goal(board.game.rules)
    return [
        *(0 if card is None else card + 1 for card in true_position.pyramid),
        *encode_pile(true_position.stock, view.stock, peek, 24),
        *encode_pile(true_position.waste[::-1], view.waste[::-1], peek, 24),
        *(card in true_position.list_unseen_cards() for card in range(52)),
        31 if passes in (40, "unlimited") else passes - true_position.pass_number,
        min(max(goal.amount - goal.get_progress(true_position), 0), 2**15 - 1) if goal else 0,
    ]


def get_repetition_key(board, move):
    """Return the key that must not repeat after `move`: any Spider position, or Pyramid's after a recycle."""
    if board.game.name == "pyramid" and move != "recycle":
        return object()
    position = board.game.referee(board.true_position).replay([move]).position()
    return replace(position, pass_number=1) if move == "recycle" else position


def play_and_compare_with_referee(env, board, options, choose_move, peek=False, max_moves=150):
    """Step `env` and `board` together, asserting that they agree; return the count of masked moves.

    `choose_move` picks one of the allowed moves, or None to stop.
    """
    observation, info = env.reset(options=options)
    visited, masked_count, terminated = (
        {None if board.game.name == "pyramid" else board.true_position},
        0,
        False,
    )
    for _ in range(max_moves):
        assert (
            observation.tolist() == build_expected_observation(board, peek)
            and observation in env.observation_space
        )
        legal = board.legal_moves()
        allowed = [move for move in legal if get_repetition_key(board, move) not in visited]
        masked_count += len(legal) - len(allowed)
        actions = {env.move_of(action): action for action in np.flatnonzero(info["action_mask"])}
        assert sorted(actions) == (sorted(allowed) or [None]) and len(actions) == info["action_mask"].sum()
        assert info["won"] == board.won and terminated == (not allowed and bool(board.moves))
        if not allowed or (move := choose_move(allowed)) is None:
            break
        visited.add(get_repetition_key(board, move))
        score = board.score
        board.push(move)
        observation, reward, terminated, truncated, info = env.step(actions[move])
        assert reward == board.score - score
        if truncated:
            break
    assert env.board().true_position == board.true_position
    assert [env.move_of(env.action_of(move)) for move in board.legal_moves()] == board.legal_moves()
    return masked_count


@pytest.mark.parametrize(
    ("game", "rules", "example_count"),
    [
        ("spider", SPIDER_RULES, 8),
        ("spiderette", SPIDER_RULES, 20),
        ("spider", RANDOM_GENERATORS.map(generate_layout_rules), 10),
        ("simple-simon", st.just({}), 10),
        ("pyramid", PYRAMID_RULES, 30),
        ("pyramid", PYRAMID_GOAL_RULES, 25),
    ],
    ids=["spider", "spiderette", "layouts", "simple-simon", "pyramid", "goals"],
)
def test_env_matches_referee_in_random_play(game, rules, example_count):
    masked_counts = []

    @settings(max_examples=example_count)
    @given(rules, st.integers(0, 2**63 - 1), st.booleans())
    def check_game(rules, seed, peek):
        env, board = SolitaireEnv(game, reward="score", peek=peek, **rules), Board(game, seed=seed, **rules)
        masked_counts.append(
            play_and_compare_with_referee(env, board, {"deal": seed}, Random(seed).choice, peek)
        )

    check_game()
    assert any(masked_counts)


@pytest.mark.parametrize(
    ("game", "seed", "rules"),
    [
        ("spider", 0, {}),
        ("spider", 1, {"suits": 2}),
        ("spiderette", 0, {"suits": 1}),
        ("simple-simon", 0, {}),
        ("pyramid", 1, {"passes": 3}),
        ("pyramid", 1, {"passes": 3, "goal_score": 1200}),
    ],
)
def test_env_replays_solution_from_deal_and_midgame(game, seed, rules):
    board, env = Board(game, seed=seed, **rules), SolitaireEnv(game, reward="score", **rules)
    line = board.solve().moves
    middle = Board.from_position(
        board.game, Board.from_position(board.game, board.true_start, line[:-20]).true_position
    )
    for start, options, moves in ((board, {"deal": seed}, line), (middle, {"board": middle}, line[-20:])):
        remaining_moves = iter(moves)
        play_and_compare_with_referee(
            env,
            start.copy(),
            options,
            lambda _, remaining_moves=remaining_moves: next(remaining_moves),
            max_moves=1000,
        )
        assert env.board().won


@pytest.mark.parametrize("game", ["spider", "spiderette", "pyramid"])
def test_observation_is_independent_of_hidden_cards(game):
    board = Board(game, seed=3)
    boards = [board, board.view().sample(1), board.view()]
    assert boards[0].true_position != boards[1].true_position
    for peek in (False, True):
        starts = [SolitaireEnv(game, peek=peek).reset(options={"board": variant}) for variant in boards]
        assert len({observation.tobytes() for observation, _ in starts}) == (3 if peek else 1)
        assert len({info["action_mask"].tobytes() for _, info in starts}) == 1


def build_spider_board(*cards):
    """Build a one-suit Spider board with the columns `cards`, no stock, and all other runs completed."""
    board = Board("spider", seed=0, suits=1)
    filled = (*map(tuple, cards), *[()] * (10 - len(cards)))
    gone = (0,) * (8 - sum(map(len, cards)) // 13)
    return Board.from_position(
        board.game, replace(board.true_start, columns=filled, down=(0,) * 10, stock=(), gone=gone)
    )


def test_actions_are_distinct_at_max_branching():
    run = [*range(11, -1, -1)]
    board = build_spider_board([12] * 6 + run * 2, run, run, run, run)
    env = SolitaireEnv("spider", suits=1, reward="score")
    assert len(board.legal_moves()) == 300
    play_and_compare_with_referee(env, board, {"board": board}, Random(0).choice, max_moves=3)


def test_env_truncates_after_max_idle_moves():
    env = SolitaireEnv("spider", suits=1)
    _, info = env.reset(options={"board": build_spider_board([0, 12], [*range(11, 0, -1)])})
    env.action_space.seed(0)
    for move_count in range(1, MAX_IDLE_MOVES + 1):
        mask = info["action_mask"].copy()
        mask[[action for action in np.flatnonzero(mask) if env.move_of(action).startswith("1-")]] = False
        _, _, terminated, truncated, info = env.step(env.action_space.sample(mask))
        assert (terminated, truncated) == (False, move_count == MAX_IDLE_MOVES)
