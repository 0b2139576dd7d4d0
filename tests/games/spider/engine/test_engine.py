"""Differential tests of the engine against the referee, with which it shares no logic."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit

from solver.core.jit.records import allocate_aligned
from solver.core.limits import Limits
from solver.games.spider.beam import frontier, scoring
from solver.games.spider.beam.buffers import create_beam_buffers
from solver.games.spider.beam.weights import load_weights
from solver.games.spider.engine import moves, shifts
from solver.games.spider.engine.board import FLOOR, decode_position, encode_position
from solver.games.spider.engine.move_generation import add_lean_moves, generate_moves
from solver.games.spider.engine.piles import PILES, read_piles, update_piles
from solver.games.spider.game import Spider, Spiderette
from solver.games.spider.proof import packing
from solver.games.spider.rules.referee import SpiderReferee
from tests.games.spider.positions import (
    RANDOM_GENERATORS,
    build_position,
    dealing_strategy,
    format_run,
    generate_small_position,
)

BUFFERS = create_beam_buffers(1)


@njit
def list_moves(decks, boards, flags):
    buffer = np.zeros(moves.MAX_MOVES, np.int32)
    piles = np.zeros(1, PILES)
    read_piles(decks[0], boards[0], piles[0])
    count = generate_moves(decks[0], boards[0], piles[0], flags, buffer)
    buffer[count] = moves.DEAL
    return buffer[: count + moves.can_deal(decks[0], boards[0])]


@njit
def list_lean_moves(decks, boards):
    buffer, piles = np.zeros(moves.MAX_MOVES, np.int32), np.zeros(1, PILES)
    read_piles(decks[0], boards[0], piles[0])
    return buffer[: add_lean_moves(decks[0], boards[0], piles[0], 0, FLOOR, 0, buffer, 0)]


@njit
def list_moves_after_update(decks, boards, move):
    """Return the moves after `move`, generated from incrementally updated piles."""
    buffer, piles, child = np.zeros(moves.MAX_MOVES, np.int32), np.zeros(1, PILES), boards.copy()
    read_piles(decks[0], boards[0], piles[0])
    moves.apply_move(decks[0], child[0], move)
    update_piles(decks[0], child[0], move, piles[0])
    return buffer[
        : generate_moves(decks[0], child[0], piles[0], moves.SHIFTS | moves.SAME_SUIT_SPLITS, buffer)
    ]


@njit
def build_child(decks, boards, move):
    child = boards.copy()
    moves.apply_move(decks[0], child[0], move)
    return child


@njit
def expand_to_line(decks, boards, move):
    line = np.zeros(500, np.int32)
    return line[: shifts.expand_shift(decks[0], boards.copy()[0], move, line, 0, np.zeros(64, np.int32))]


@njit
def pack_and_unpack(decks, starts, boards, sort, packers):
    size = packing.pack_board(decks[0], boards[0], sort, packers[0])
    words, unpacked = packers[0].words.copy(), boards.copy()
    packing.unpack_board(decks[0], starts[0], words, unpacked[0], packers[0])
    return words[:size], unpacked


@njit
def score_children(decks, boards, weights, beam):
    """Return the children's steps as predicted, as built and as fully evaluated, and their finished runs."""
    deck, costs = decks[0], beam.costs[0]
    scoring.init_hash_keys(deck, costs, 1, True, True)
    scoring.init_costs(deck, boards[0].stock_index, weights[2], costs)
    frontier.init_root(beam, boards[0])
    scoring.evaluate_board(deck, boards[0], costs, beam.steps[0])
    count = frontier.expand_nodes(deck, beam, 0, 1, moves.SHIFTS)
    built, finished = beam.children[:count].copy(), np.zeros(count, np.int64)
    for index, step in enumerate(built):
        child = build_child(decks, boards, step.move)
        finished[index] = child[0].finished_run_count - boards[0].finished_run_count
        scoring.evaluate_board(deck, child[0], costs, step)
    beam.selected[:count] = np.arange(count)
    frontier.build_nodes(deck, beam, beam.children, count, 1)
    return beam.children[:count], beam.steps[1 : count + 1], built, finished


def get_layout(position):
    return position.columns, position.down, position.stock


def get_counters(boards):
    return [
        boards[0][name].tolist()
        for name in ("misfit_counts", "stock_index", "finished_run_count", "empty_column_count")
    ]


def assert_consistent(referee, decks, starts, boards):
    """Assert that decoding, move generation, counters and packing agree with `referee`."""
    position = referee.position()
    assert decode_position(decks, boards) == get_layout(position)
    assert sorted(moves.format_moves(list_moves(decks, boards, 0))) == sorted(referee.legal_moves())
    assert get_counters(boards)[0] == get_counters(encode_position(position, referee.dealing)[1])[0]
    key, unpacked = pack_and_unpack(decks, starts, boards, False, allocate_aligned(1, packing.PACKER))
    assert decode_position(decks, unpacked) == get_layout(position) and get_counters(
        unpacked
    ) == get_counters(boards)
    assert list(
        pack_and_unpack(decks, starts, unpacked, False, allocate_aligned(1, packing.PACKER))[0]
    ) == list(key)


def iter_random_walk(start, dealing, random, step_count):
    referee, (decks, starts) = SpiderReferee(start, dealing), encode_position(start, dealing)
    boards = starts
    for _ in range(step_count):
        yield referee, decks, starts, boards
        legal_moves = list_moves(decks, boards, 0)
        if not len(legal_moves):
            return
        move = legal_moves[random.randrange(len(legal_moves))]
        boards = build_child(decks, boards, move)
        referee.play(*moves.format_moves(np.array([move])))


@st.composite
def draw_start(draw):
    game = draw(st.sampled_from([Spider, Spiderette]))({"suits": draw(st.sampled_from([1, 2, 4]))})
    return (
        game.deal(draw(st.integers(0, 2**63 - 1)))
        if draw(st.booleans())
        else generate_small_position(draw(RANDOM_GENERATORS))
    )


@settings(max_examples=80)
@given(draw_start(), dealing_strategy, RANDOM_GENERATORS)
def test_engine_matches_referee_in_random_games(start, dealing, random):
    for referee, *engine in iter_random_walk(start, dealing, random, 60):
        assert_consistent(referee, *engine)
        position = referee.position()
        cards = Counter(card for pile in (*position.columns, position.stock) for card in pile)
        cards.update(suit * 13 + rank for suit in position.gone for rank in range(position.ranks))
        assert cards == Counter(suit * 13 + rank for suit in position.pack for rank in range(position.ranks))


def iter_solution_positions(suits):
    game = Spider({"suits": suits})
    referee = game.referee(game.deal(0))
    for move in game.solver.solve(game.deal(0), {"search": "narrow"}, Limits(10**7)).moves:
        yield referee.position()
        referee.play(move)


@pytest.mark.parametrize("suits", [1, 2, 4])
def test_update_piles_matches_read_piles(suits):
    for position in iter_solution_positions(suits):
        decks, boards = encode_position(position, "standard")
        for move in set(list_moves(decks, boards, moves.SHIFTS).tolist()) - {moves.DEAL}:
            expected = list_moves(
                decks, build_child(decks, boards, move), moves.SHIFTS | moves.SAME_SUIT_SPLITS
            )
            assert (
                list_moves_after_update(decks, boards, move).tolist()
                == expected[expected != moves.DEAL].tolist()
            )


@pytest.mark.parametrize("suits", [1, 2, 4])
def test_lean_moves_are_a_smaller_legal_subset(suits):
    counts = np.zeros(2)
    for position in iter_solution_positions(suits):
        decks, boards = encode_position(position, "standard")
        lean_moves = list_lean_moves(decks, boards)
        default_moves = list_moves(decks, boards, moves.SAME_SUIT_SPLITS | moves.ONE_EMPTY_COLUMN)
        assert set(moves.format_moves(lean_moves)) <= set(SpiderReferee(position).legal_moves())
        assert len(set(lean_moves & 255)) == len(lean_moves)
        counts += len(lean_moves), len(default_moves)
    assert 0.3 < counts[0] / counts[1] < 0.8


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (["KS 6H", "7S", "7H", ""], ["1-3"]),  # its own suit first
        (["KS 6H", "7S", "7D", ""], ["1-2"]),  # then any card
        (["KS 6H", "KD", ""], ["1-3"]),  # then an empty column
        (["7S 6H", "7D", ""], []),  # already in sequence
        (["7S 6H", "7H"], ["1-2"]),
        (
            ["7S 6H", "7D", "KD 6S 5S"],
            ["1-2", "3-2x2"],
        ),  # the 6S could join the exposed 7S
        (["7H 6H", "8H 7H"], ["1-2"]),  # a run is split only to make a longer one
        (["8H 7H 6H", "7H"], []),
    ],
)
def test_lean_moves_follow_target_priority(columns, expected):
    assert (
        list(
            moves.format_moves(
                list_lean_moves(*encode_position(build_position(*columns, width=len(columns)), "standard"))
            )
        )
        == expected
    )


@pytest.mark.parametrize(
    ("suits", "seed"), [(2, 1), (2, 5), (4, 2), (4, 3)]
)  # solutions that allow long shifts
def test_shifts_expand_legally_and_incremental_scores_match_full_evaluation(suits, seed):
    game = Spider({"suits": suits})
    referee, max_length, finished_count = game.referee(game.deal(seed)), 0, 0
    for solution_move in game.solver.solve(game.deal(seed), {"search": "narrow"}, Limits(10**7)).moves:
        position = referee.position()
        decks, boards = encode_position(position, "standard")
        for move in list_moves(decks, boards, moves.SHIFTS):
            line = moves.format_moves(expand_to_line(decks, boards, move))
            assert get_layout(game.referee(position).replay(line).position()) == decode_position(
                decks, build_child(decks, boards, move)
            )
            max_length = max(max_length, len(line))
        predicted, nodes, evaluated, finished = score_children(decks, boards, load_weights("brief"), BUFFERS)
        assert predicted[finished == 0].tolist() == evaluated[finished == 0].tolist()
        assert nodes.tolist() == evaluated.tolist()  # a child that finishes a run is scored again when built
        finished_count += finished.sum()
        referee.play(solution_move)
    assert max_length >= 7 and finished_count >= 8


def test_pack_board_sorting_ignores_only_column_order():
    def pack_key(*columns):
        decks, boards = encode_position(build_position(*columns), "standard")
        return list(pack_and_unpack(decks, boards, boards, True, allocate_aligned(1, packing.PACKER))[0])

    long_run = format_run("S", "Q", "3")
    assert pack_key("KH " + long_run, "", "KS " + long_run) == pack_key("KS " + long_run, "KH " + long_run)
    assert pack_key("KH " + long_run, "KS 2D " + long_run) != pack_key("KH 2D " + long_run, "KS " + long_run)


def count_engine_leaves(decks, boards, depth):
    legal_moves = list_moves(decks, boards, 0)
    return (
        len(legal_moves)
        if depth == 1
        else sum(
            count_engine_leaves(decks, build_child(decks, boards, move), depth - 1) for move in legal_moves
        )
    )


def count_referee_leaves(game, position, depth):
    legal_moves = game.referee(position).legal_moves()
    if depth == 1:
        return len(legal_moves)
    return sum(
        count_referee_leaves(game, game.referee(position).replay([move]).position(), depth - 1)
        for move in legal_moves
    )


@pytest.mark.parametrize(
    ("game", "counts"),
    [
        (Spider(), [7, 54, 450, 3796, 31626]),
        (Spiderette({"suits": 1, "dealing": "relaxed"}), [2, 7, 38, 204, 1084]),
    ],
)
def test_perft_matches_expected_counts(game, counts):
    start = game.deal(0)
    assert [
        count_engine_leaves(*encode_position(start, game.rules["dealing"]), depth) for depth in range(1, 6)
    ] == counts
    assert count_referee_leaves(game, start, 4) == counts[3]


def play_and_check(start, *line):
    """Apply `line` in the engine and the referee, compare them after each move, and return the position."""
    referee, (decks, starts) = SpiderReferee(start), encode_position(start, "standard")
    boards = starts
    for text in line:
        legal_moves = list_moves(decks, boards, 0)
        boards = build_child(decks, boards, legal_moves[moves.format_moves(legal_moves).index(text)])
        referee.play(text)
        assert_consistent(referee, decks, starts, boards)
    return referee.position()


def test_apply_move_removes_run_completed_by_deal():
    end = play_and_check(build_position(format_run("S", "K", "2"), "5H", stock="AS 9H", width=2), "deal")
    assert get_layout(end) == get_layout(build_position("", "5H 9H", width=2)) and end.gone == (0,)


def test_apply_move_removes_run_on_face_down_card():
    end = play_and_check(build_position("<3D> <7H> " + format_run("S", "K", "3"), "2S AS"), "2-1x2")
    assert get_layout(end) == get_layout(build_position("<3D> 7H"))


def test_apply_move_removes_uncovered_run():
    assert get_layout(play_and_check(build_position(format_run("S") + " 5H", "6H"), "1-2")) == get_layout(
        build_position("", "6H 5H")
    )


def test_engine_handles_maximum_column_height():
    """Use one column of all 104 cards without a run, which also gives the longest key."""
    cards = " ".join(rank + suit for rank in "KQJT98765432A" for suit in "SHDCSHDC")
    assert len(play_and_check(build_position(cards), "1-2", "1-3", "2-4").columns[0]) == 102
    down = " ".join(f"<{card}>" for card in cards.split()[:-1])
    assert play_and_check(build_position(down + " AC"), "1-2", "1-3").down[0] == 101
