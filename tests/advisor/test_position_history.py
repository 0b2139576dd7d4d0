from random import Random

from solver import Board
from solver.advisor.position_history import PositionHistory


def test_replace_moves_matches_a_new_history_and_keeps_the_old_one():
    board, random = Board("spider", seed=0, suits=1), Random(0)
    history = PositionHistory(board.record)
    for _ in range(60):
        old_record, old_history = board.record, history
        for _ in range(min(random.choice((0, 0, 1, 4)), len(board.moves))):
            board.pop()
        for _ in range(random.randrange(5)):
            board.push(random.choice(board.legal_moves()[:3]))
        history = history.replace_moves(board.moves)
        for actual, record in (history, board.record), (old_history, old_record):
            assert vars(actual) | {"records": []} == vars(PositionHistory(record)) | {"records": []}
            assert [prefix.moves for prefix in actual.records[-1:]] == [record.moves]
    assert len(set(history.positions)) < len(history.positions) and len(history.milestones) > 2
