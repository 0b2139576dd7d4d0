import io
import pickle
import tracemalloc
from copy import copy
from dataclasses import replace

import pytest

import solver
from solver import Board, InputError
from solver.games.spider.expert import SpiderExpert
from solver.games.spider.solver import SpiderSolver
from tests.cli.positions import TWO_MOVES
from tests.cli_helpers import run_cli, run_cli_json

pytestmark = pytest.mark.usefixtures("working_directory")


@pytest.mark.parametrize("game", ["spider", "spiderette", "pyramid"])
def test_board_push_pop_and_text_round_trip(game):
    board, texts = Board(game, seed=0), []
    for _ in range(12):
        texts.append(board.text())
        board.push(board.legal_moves()[-1] if len(texts) % 5 == 0 else board.legal_moves()[0])
        assert Board(game, board.text()).true_position == board.true_position
        assert Board(game, board.view().text()).position == board.view().position
    saved = Board(game, str(board))
    assert (saved.moves, saved.true_position) == (board.moves, board.true_position)
    for other in (board.copy(), copy(board), pickle.loads(pickle.dumps(board))):
        assert [other.pop() for _ in range(3)] == list(board.moves[:-4:-1]) and len(board.moves) == 12
        other.push(board.moves[9])
        assert board.text() == saved.text()
    while board.moves:
        board.pop()
        assert board.text() == texts.pop()


def test_view_masks_unseen_cards():
    board = Board("spider", seed=0)
    board.push("1 - 3")
    assert board.moves == ("1-3",) and board.view().text().startswith("1: ?? ?? ?? ?? 2S\n")
    assert board.view().text().count("??") == 93 and board.view().legal_moves() == board.legal_moves()


@pytest.mark.parametrize("game", ["spider", "spiderette", "pyramid"])
def test_position_and_start_are_independent_of_hidden_cards(game):
    board = Board(game, seed=0)
    other = board.view().sample(1)
    assert (other.position, other.start) == (board.position, board.start)
    assert other.true_position != board.true_position and other.true_start != board.true_start
    board.push(board.legal_moves()[-1])
    assert board.start == other.start and board.position == board.view().true_position


def test_push_does_not_copy_move_history():
    board = Board("spider", TWO_MOVES + "moves: 2-3" + " 3-4 4-3" * 10_000)
    peak_bytes = []
    for move in ("3-4", "4-3"):  # a list may reallocate on one append, but not on both
        tracemalloc.start()
        board.push(move)
        peak_bytes.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert min(peak_bytes) < 20_000 and len(board.moves) == 20_003


def test_push_reports_illegal_move_and_keeps_state():
    board = Board("spider", TWO_MOVES + "moves: 2-3")
    with pytest.raises(InputError, match="move 2, 3-2: 2H cannot go on AH"):
        board.push("3-2")
    assert board.moves == ("2-3",) and not board.won
    with pytest.raises(InputError, match="move 2, 3-2: 2H cannot go on AH"):
        Board("spider", TWO_MOVES + "moves: 2-3 3-2")


def test_board_reads_string_path_and_file(working_directory):
    (path := working_directory / "end.txt").write_text(TWO_MOVES)
    assert len({Board("spider", text).text() for text in (TWO_MOVES, path, io.StringIO(TWO_MOVES))}) == 1
    with pytest.raises(InputError, match="pathlib.Path"):
        Board("spider", "end.txt")


def test_solve_and_hint_match_cli():
    board = Board("spider", TWO_MOVES)
    solution, hint = board.solve(budget=1000), board.hint()
    assert (solution.outcome, solution.reason, solution.moves) == ("won", None, ("2-1", "2-1"))
    assert (hint[0].moves, hint[0].chance) == (solution.moves, 1.0) and "two of hearts" in hint[0].words[0]
    assert str(hint) in run_cli("hint --deal -", stdin=TWO_MOVES).stdout
    view = Board("spider", seed=0).view()
    lines = run_cli_json("hint --deal -", stdin=view.text())["lines"]
    assert [(list(line.moves), line.chance) for line in view.hint()] == [
        (line["moves"], line["chance"]) for line in lines
    ]
    assert Board("spider", seed=0).solve(budget=1).reason == "budget"


def test_solve_and_hint_explain_unwinnable_deal():
    board = Board("spider", seed=1748, numbering="pysol")
    solution = board.solve()
    assert solution.outcome == "unwinnable" and "no six can ever turn up" in solution.why
    assert solution.why in str(solution)
    assert solution.why in str(board.hint())
    assert board.hint().data["why"] == solution.why


def test_hint_shortens_only_root_solution(monkeypatch):
    calls, search = [], SpiderSolver.solve

    def record_solve(self, position, options, limits):
        calls.append((position, options["shorten"], options["effort"]))
        return search(self, position, {**options, "shorten": False}, limits)

    monkeypatch.setattr(SpiderSolver, "solve", record_solve)
    board = Board("spider", seed=0, suits=1)
    board.hint(shorten=True, effort=2)
    assert len(calls) > 1 and [call for call in calls if call[1]] == [(board.true_position, True, 2)]
    board.solve(shorten=True, effort=3)
    assert calls[-1] == (board.true_position, True, 3)


def test_hint_passes_known_face_down_cards_to_expert(monkeypatch):
    calls = []
    monkeypatch.setattr(SpiderExpert, "rank_lines", lambda self, position, *_: calls.append(position) or [])
    board = Board("spider", seed=0)
    partly_known = replace(board.true_position, stock=board.view().position.stock)
    Board.from_position(board.game, partly_known).hint()
    run_cli("hint --deal - --interactive", stdin=board.game.write(partly_known))
    assert calls == [partly_known, partly_known]


def test_solve_accepts_boards_and_open_files(capsys):
    boards = [Board("pyramid", seed=seed, passes=3) for seed in range(4)]
    boards[1].push("draw")
    rows = solver.solve(deal=iter(boards), jobs=1, progress=True)
    assert "[################] 4 of 4 deals" in capsys.readouterr().err
    assert list(rows["deal"]) == [board.text() for board in boards] and set(rows["rules"]) == {"passes=3"}
    assert list(rows["outcome"]) == [board.solve().outcome for board in boards]
    assert solver.solve("pyramid", deal=boards[0], passes=2)["rules"][0] == "passes=2"
    assert solver.solve("pyramid", deal=io.StringIO(str(boards[1])))["deal"][0] == boards[1].text()
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Board(), "seed or text is required"),
        (lambda: Board("spider", 17), "seed=17"),
        (lambda: Board("spider", b"1: KS"), "not bytes"),
        (lambda: Board("spider", seed=range(2)), "one deal"),
        (lambda: Board("spider", seed=1.5), "1.5"),
        (lambda: Board("spider", seed=0, passes=2), "passes"),
        (lambda: Board("spider", seed=0).pop(), "no move"),
        (lambda: Board("spider", seed=0).push(3), "one move"),
        (lambda: Board("spider", seed=0).push("1-3 deal"), "one move"),
        (lambda: Board("spider", seed=0).push("dael"), "not a move"),
        (lambda: Board("spider", seed=0).view().solve(), "needs every card"),
        (lambda: Board("spider", seed=0).solve(budget="many"), "budget"),
        (lambda: Board("spider", seed=0).solve(shortest=True), "shorten"),
        (lambda: Board("spider", seed=0).hint(0), "count"),
        (lambda: Board("spider", seed=0).review(), "no moves"),
        (lambda: Board("spider", seed=0).save(3), "path"),
        (lambda: solver.solve(deal=17), "not int"),
        (lambda: solver.solve(deal=[17]), "not int"),
        (lambda: solver.solve(deal=io.BytesIO(b"KS")), "not bytes"),
        (lambda: solver.solve(deal=TWO_MOVES), "Board"),
        (lambda: solver.solve(deal=[Board(seed=0), TWO_MOVES]), "a Board"),
        (lambda: solver.solve(deal=[Board(seed=0), Board(seed=0, suits=1)]), "same game and rules"),
        (lambda: solver.solve("pyramid", deal=Board(seed=0)), "a board of 'spider'"),
        (lambda: solver.solve(Board(seed=0)), "not Board"),
        (lambda: solver.solve("spider", 0, out=3), "out must be a path"),
        (lambda: solver.solve("spider", 0, player=3), "player"),
        (lambda: solver.solve("spider", object()), "a seed"),
        (lambda: solver.load(3), "a path"),
        (lambda: solver.report(3), "a path"),
        (lambda: solver.compare(3, 4), "a path"),
        (lambda: solver.replay(3), "one row"),
        (lambda: solver.replay({"seed": 3}), "row"),
    ],
)
def test_api_raises_input_error_for_invalid_arguments(call, message):
    with pytest.raises(InputError, match=message):
        call()
