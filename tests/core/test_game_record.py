import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from solver.core.cards import UNKNOWN
from solver.core.errors import IllegalMoveError, InputError
from solver.core.game_record import GameRecord
from solver.games import get_game_class

GAMES = {
    "spider": get_game_class("spider")({"suits": 1}),
    "simple-simon": get_game_class("simple-simon")(),
    "pyramid": get_game_class("pyramid")({"passes": "unlimited"}),
    "pyramid-goal": get_game_class("pyramid")({"passes": "unlimited", "goal-score": 1000}),
}


def play_random_moves(record, move_count, random):
    for _ in range(move_count):
        if legal_moves := record.list_legal_moves():
            record = record.play(random.choice(legal_moves))
    return record


def create_long_record(move_count):
    game = GAMES["pyramid"]
    return GameRecord(game, game.deal(0)).play(*((["draw"] * 24 + ["recycle"]) * 100)[:move_count])


def assert_matches_referee(record, moves):
    referee = record.game.referee(record.start).replay(moves)
    assert (record.moves, record.ply) == (moves, len(moves))
    assert (record.view, record.won) == (referee.view(), referee.won)
    assert (record.cleared_count, record.hidden_count) == (referee.cleared_count, referee.hidden_count)
    assert sorted(record.list_legal_moves()) == sorted(referee.legal_moves())
    assert (record.position, record.score) == (referee.position(), referee.score)


@pytest.mark.parametrize("name", GAMES)
def test_game_record_matches_referee_on_every_branch(name):
    game, random = GAMES[name], Random(1)
    record = GameRecord(game, game.deal(1))
    branches = [(record, ())]
    for _ in range(40):
        record, moves = random.choice(branches[-3:])
        record = record.undo(random.randint(0, min(record.ply, 4)))
        moves = moves[: record.ply]
        for _ in range(random.randint(1, 9)):
            if legal_moves := record.list_legal_moves():
                moves += (random.choice(legal_moves),)
                record = record.play(moves[-1])
        branches.append((record, moves))
    assert max(record.ply for record, _ in branches) > 16
    for record, moves in random.sample(branches, len(branches)):
        assert_matches_referee(record, moves)


def test_play_names_illegal_move_and_leaves_record_unchanged():
    record = create_long_record(2)
    with pytest.raises(IllegalMoveError, match="move 4, recycle: the stock is not empty"):
        record.play("draw", "recycle")
    assert_matches_referee(record, ("draw", "draw"))


def test_play_legal_prefix_stops_before_first_illegal_move():
    record = create_long_record(1).play_legal_prefix(["draw", "recycle", "draw"])
    assert_matches_referee(record, ("draw", "draw"))


def test_list_positions_is_indexed_by_ply():
    record = create_long_record(40)
    expected = [record.game.referee(record.start).replay(record.moves[:ply]).position() for ply in range(41)]
    assert record.list_positions() == expected
    assert record.truncate(7).position == expected[7]


@pytest.mark.parametrize("method", ["undo", "truncate"])
@pytest.mark.parametrize("argument", [-1, 4])
def test_undo_and_truncate_reject_out_of_range_argument(method, argument):
    with pytest.raises(IndexError, match=f"is {argument}; expected 0 to 3"):
        getattr(create_long_record(3), method)(argument)


def test_reveal_cards_survives_undo():
    game = GAMES["pyramid"]
    deal = game.deal(0)
    record = GameRecord(game, game.referee(deal).view()).play("draw")
    assert record.reveal_cards([deal.stock[1]]).undo().position.stock[:3] == (*deal.stock[:2], UNKNOWN)
    with pytest.raises(InputError):
        record.reveal_cards([deal.pyramid[0]])


def test_undo_and_play_replay_bounded_number_of_moves(monkeypatch):
    record, replayed_moves = create_long_record(2000), []
    referee_class = type(record.game.referee(record.start))
    play = referee_class.play
    monkeypatch.setattr(referee_class, "play", lambda *args: (replayed_moves.append(args[1]), play(*args)))
    for _ in range(40):
        expected_position = record.position
        replayed_moves.clear()
        assert record.undo().play(record.last_move).position == expected_position
        assert len(replayed_moves) <= 16
        record = record.undo()


def test_game_record_pickles_without_recursion():
    record = create_long_record(2000)
    assert_matches_referee(pickle.loads(pickle.dumps(record)), record.moves)


def test_game_record_is_thread_safe():
    record = create_long_record(20)

    def play_branch(seed):
        return play_random_moves(record.undo(seed % 3), 10, Random(seed))

    default_interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as executor:
            branches = list(executor.map(play_branch, range(60)))
    finally:
        sys.setswitchinterval(default_interval)
    for branch in branches:
        assert_matches_referee(branch, branch.moves)
