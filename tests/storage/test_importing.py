"""`solve import`."""

import json
import re
import shutil
from random import Random

import numpy as np
import pytest

import solver
from solver import Board
from solver.analysis.control_variate import compute_row_luck
from solver.envs import dataset
from solver.storage.deals import to_json_data
from tests.cli_helpers import DATA_DIRECTORY, TYPED_DIRECTORY, run_cli, run_cli_json

pytestmark = pytest.mark.usefixtures("working_directory")

PYRAMID = "--game pyramid"
SEED = 368601758996  # of four-suit seed 0. If it changed, a second import would count a deal twice.


def play_random_moves(game, seed, length, **rules):
    board, rng = Board(game, seed=seed, **rules), Random(seed)
    while len(board.moves) < length and board.legal_moves():
        board.push(rng.choice(board.legal_moves()))
    return board


def mask_unseen_cards(board):
    """Return `board` with ?? for each card that was never revealed."""
    return Board.from_position(
        board.game, board.game.mask_unseen_cards(board.true_start, board.moves), board.moves
    )


def run_import(*games, options="", out="bob", status=0):
    return run_cli(
        "import - --name bob --out", out, options, stdin="\n\n".join(map(str, games)), status=status
    )


def test_import_creates_run_that_other_commands_read(working_directory):
    won = solver.replay(solver.solve("spiderette", 0, suits=2, jobs=1))
    lost = [mask_unseen_cards(play_random_moves("spiderette", seed, 12, suits=2)) for seed in (1, 2)]
    (working_directory / "a.txt").write_text(f"{won}\n{lost[0]}")
    (working_directory / "b.json").write_text(
        json.dumps(to_json_data(lost[1].game, lost[1].true_start, lost[1].moves))
    )
    output = run_cli("import a.txt b.json --game spiderette --name bob --out bob").stdout
    rows = solver.load("bob").set_index("seed", drop=False)
    seeds = [int(line.split("seed ")[1].split(",")[0]) for line in output.splitlines()[:3]]
    assert "b.json, game 1: seed" in output and "Added 3 games to bob" in output
    assert list(rows["outcome"][seeds]) == ["won", "lost", "lost"] and set(rows["player"]) == {"person:bob"}
    assert rows["reason"][seeds[1]] == "resigned" and str(solver.replay(rows.loc[seeds[1]])) == str(lost[0])
    assert solver.report("bob")["rate"][0] == pytest.approx(1 / 3)
    assert (run_cli_json("check bob")["replayed"], run_cli_json("check bob")["faulty"]) == (3, 0)
    assert "??" in run_cli(f"show bob --seeds {seeds[1]}").stdout
    assert run_cli_json(f"review bob --seeds {seeds[1]}")["moves_judged"] == 12
    assert 0 <= solver.report("bob", without_luck=True)["adjusted_rate"][0] <= 1


def test_import_luck_depends_only_on_revealed_cards():
    board = play_random_moves("spiderette", 3, 15, suits=2)
    numbered = solver.solve("spiderette", 3, suits=2, player="random", jobs=1).iloc[0].to_dict()
    expected = compute_row_luck(numbered | {"moves": " ".join(board.moves)})
    for out, game in (("whole", board), ("seen", mask_unseen_cards(board))):
        run_import(game, options="--game spiderette", out=out)
        luck = compute_row_luck(solver.load(out).iloc[0].to_dict())
        assert np.array_equal(luck.total, expected.total) and luck.total.any()


def test_import_counts_each_deal_once():
    first, second = play_random_moves("spider", 0, 10), play_random_moves("spider", 1, 10)
    assert "Added 1 game" in run_import(first, first).stdout
    second_attempt = Board("spider", seed=0)
    second_attempt.push(next(move for move in second_attempt.legal_moves() if move != first.moves[0]))
    output = run_import(mask_unseen_cards(first), second_attempt, second).stdout
    assert "has this game already" in output and "has an earlier try" in output and "Added 1 game" in output
    assert sorted(solver.load("bob")["moves"]) == sorted(" ".join(board.moves) for board in (first, second))


@pytest.mark.parametrize("lengths", [(5, 10), (10, 5)])
def test_import_keeps_longer_save_of_same_game(lengths):
    for length in lengths:
        run_import(mask_unseen_cards(play_random_moves("spider", 0, length)))
    assert list(solver.load("bob")["length"]) == [10]


def get_outcomes(run="bob"):
    return sorted(solver.load(run)["outcome"])


def read_typed(name):
    return (TYPED_DIRECTORY / f"import_{name}").read_text()


DEAL_TEXT, WINNING_MOVES = read_typed("moves_without_count.clean").split("moves:")


@pytest.mark.parametrize(("name", "line"), [("moves_in_words", 14), ("moves_as_pairs", 13)])
@pytest.mark.parametrize("next_game", ["", f"{DEAL_TEXT}moves:"], ids=["last", "first"])
def test_import_rejects_unreadable_moves(working_directory, name, line, next_game):
    assert f"line {line}: " in run_import(read_typed(f"{name}.txt"), next_game, status=2).stderr
    assert not list(working_directory.iterdir())


def test_import_infers_omitted_card_counts():
    run_import(read_typed("moves_without_count.txt"))
    [row] = solver.load("bob").itertuples()
    assert (row.outcome, row.moves.split()) == ("won", WINNING_MOVES.split())


@pytest.mark.parametrize(
    ("move_count", "options", "expected"),
    [(0, "", "lost"), (0, "--continued", "lost"), (3, "", "lost"), (3, "--continued", "won")],
)
def test_import_keeps_loss_unless_continued(move_count, options, expected):
    run_import(f"{DEAL_TEXT}moves: {' '.join(WINNING_MOVES.split()[:move_count])}")
    output = run_import(f"{DEAL_TEXT}moves: {WINNING_MOVES}", options=options).stdout
    assert get_outcomes() == [expected]
    assert ("give --continued" in output) == (move_count > 0 and not options)


def test_import_ignores_pyramid_suits():
    first_attempt = read_typed("pyramid_first_try_without_suits.txt")
    second_attempt = read_typed("pyramid_second_try.txt")
    run_import(first_attempt, options=PYRAMID)
    assert "has an earlier try" in run_import(second_attempt, options=PYRAMID).stdout
    assert get_outcomes() == ["lost"]
    other_suits = re.sub(
        r"(?<=[2-9ATJQK])[SH]\b", lambda suit: "H" if suit[0] == "S" else "S", second_attempt
    )
    assert (
        "has this game already" in run_import(second_attempt, other_suits, options=PYRAMID, out="won").stdout
    )
    assert get_outcomes("won") == ["won"]


def rename_suits(text, suits):
    return re.sub(r"(?<=[2-9ATJQK])[SHDC]\b", lambda suit: suits["SHDC".index(suit[0])], text)


@pytest.mark.parametrize("suit_count", [1, 2, 4])
def test_import_ignores_suit_permutation(suit_count):
    text = str(play_random_moves("spider", 0, 5, suits=suit_count))
    assert "has this game already" in run_import(text, rename_suits(text, "CDSH")).stdout
    assert get_outcomes() == ["lost"]


def test_import_distinguishes_suits_that_matter():
    swapped = DEAL_TEXT.replace("<7S> 9S", "<7S> 9C").replace("<4S> 9C", "<4S> 9S")
    assert "Added 2 games" in run_import(f"{DEAL_TEXT}moves:", f"{swapped}moves:").stdout


def test_import_adds_to_released_run(working_directory):
    """The fixture holds the first attempt, imported by a release that distinguished deals by suits."""
    shutil.copytree(DATA_DIRECTORY / "imported_run", working_directory / "bob")
    [stored] = solver.load("bob").itertuples()
    new_game = play_random_moves("pyramid", 2, 5, passes=3)
    output = run_import(read_typed("pyramid_second_try.txt"), new_game, options=PYRAMID).stdout
    assert f"seed {stored.seed}, won" in output and "Added 1 game" in output
    assert get_outcomes() == ["lost", "lost"] and run_cli_json("check bob")["faulty"] == 0


def test_import_rejects_null_moves():
    data = to_json_data(DEAL.game, DEAL.true_start) | {"moves": None}
    assert "has no line 'moves:'" in run_import(json.dumps(data), status=2).stderr


def test_import_assigns_stable_and_distinct_seeds():
    board = play_random_moves("spider", 0, 1)
    similar_board = Board("spider", seed=0).view().sample(1)
    similar_board.push(board.moves[0])
    run_import(play_random_moves("spider", 1, 1), board, similar_board)
    run_import(mask_unseen_cards(board), out="anna")
    assert list(solver.load("anna")["seed"]) == [SEED]
    assert {SEED, SEED + 1} < set(solver.load("bob")["seed"])
    assert solver.compare("bob", "anna").deals == 1


@pytest.mark.parametrize("game", ["spiderette", "pyramid"])
def test_dataset_masks_unrevealed_cards_of_imported_games(game):
    board = play_random_moves(game, 0, 9)
    run_import(board, options=f"--game {game}", out="whole")
    run_import(mask_unseen_cards(board), options=f"--game {game}")
    np.testing.assert_equal(dataset("bob"), dataset("whole"))
    with pytest.raises(solver.InputError, match="never revealed"):
        dataset("bob", peek=True)


def test_import_creates_one_run_per_rule_set():
    games = [play_random_moves("pyramid", 0, 5, passes=passes) for passes in (1, 3)]
    run_import(*games, options=PYRAMID)
    run_import(play_random_moves("pyramid", 1, 5, passes=3), options=PYRAMID)
    assert solver.report("bob").set_index("passes")["deals"].to_dict() == {1: 1, 3: 2}
    run_import(games[0], options=PYRAMID, out="one")
    assert "is one run" in run_import(*games, options=PYRAMID, out="one", status=2).stderr
    assert "holds another run" in run_import(games[1], options=PYRAMID, out="one", status=2).stderr


def test_import_uses_data_directory_and_records_undos(monkeypatch, working_directory):
    monkeypatch.setattr("solver.storage.user_directories.get_data_directory", lambda: working_directory)
    run_cli("import - --name Bob --undos unlimited", stdin=str(play_random_moves("spider", 0, 1)))
    assert re.search(
        r"imported games +person:Bob .*may undo without limit", run_cli("report imported").stdout
    )
    assert (
        "name"
        in run_cli("import - --name", [" "], stdin=str(play_random_moves("spider", 0, 1)), status=2).stderr
    )


def test_import_stores_empty_and_capped_games_as_losses():
    simon = Board("simple-simon", seed=0)
    while not (pairs := find_reversible_move_pair(simon)):
        simon.push(simon.legal_moves()[0])
    endless = f"{simon} {' '.join(pairs * 1100)}"
    run_import(f"{Board('simple-simon', seed=1)}\nmoves:", endless, options="--game simple-simon")
    rows = solver.load("bob").sort_values("length")
    assert (list(rows["length"]), list(rows["reason"])) == ([0, 2000], ["resigned", "move cap"])
    assert run_cli_json("check bob")["faulty"] == 0


def find_reversible_move_pair(board):
    """Return a legal move and its legal inverse, or an empty list."""
    for move in board.legal_moves():
        (next_board := board.copy()).push(move)
        if (
            board.moves
            and "x" not in move
            and (reverse_move := "-".join(move.split("-")[::-1])) in next_board.legal_moves()
        ):
            return [move, reverse_move]
    return []


VALID_GAME, DEAL = play_random_moves("spider", 1, 5), Board("spider", seed=0)
INVALID_GAMES = [
    (f"{DEAL}\nmoves: 1-3 1-1", 3, "standard input, game 2: move 2, 1-1: cards must go to another column"),
    (f"{play_random_moves('spider', 0, 1).text()}\nmoves: deal", 2, "game 2: it begins in mid-game"),
    (
        f"{DEAL.view()}\nmoves: 1-3",
        2,
        "game 2: a card that lies face up after move 1 is typed as ?? (column 1)",
    ),
    (str(DEAL), 2, "game 2: it has no line 'moves:'"),
    (f"{DEAL}\nmoves: dael", 2, "standard input: line 25: 'dael' is not a move"),
]


@pytest.mark.parametrize(("text", "status", "output"), INVALID_GAMES, ids=range(len(INVALID_GAMES)))
def test_import_names_invalid_game_and_stores_nothing(working_directory, text, status, output):
    assert output in run_import(VALID_GAME, text, status=status).stderr
    assert not list(working_directory.iterdir())


@pytest.mark.parametrize("game", ["spider", "spiderette", "simple-simon", "pyramid"])
def test_initial_position_check_fails_after_any_move(game):
    board = Board(game, seed=0)
    assert board.game.is_initial_position(board.true_position) and board.game.is_initial_position(
        board.position
    )
    for move in board.legal_moves():
        assert not board.game.is_initial_position(
            board.game.referee(board.true_start).replay([move]).position()
        )
