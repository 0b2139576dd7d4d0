import pytest
from pysol_cards.cards import CardRenderer
from pysol_cards.deal_game import Game
from pysol_cards.random_base import RandomBase

import solver
from solver import Board
from tests.cli_helpers import run_cli, run_cli_json

GAME_OPTION = "--game simple-simon"


@pytest.mark.parametrize("number", [1, 2, 31999, 32001, 31415926535897932384])
def test_pysolfc_numbering_matches_pysol_cards_library(number):
    text = Game("simple_simon", number, RandomBase.DEALS_PYSOLFC).calc_layout_string(CardRenderer(True))
    assert (
        Board("simple-simon", seed=number, numbering="pysolfc").position
        == Board("simple-simon", text).position
    )


def test_standard_deal_is_face_up_in_row_order():
    position, deck = Board("simple-simon", seed=0).position, Board("pyramid", seed=0).true_position
    assert list(map(len, position.columns)) == [8, 8, 8, 7, 6, 5, 4, 3, 2, 1] and not any(position.down)
    rows = [column[row] for row in range(8) for column in position.columns if row < len(column)]
    assert rows == [*deck.pyramid, *deck.stock]


def test_simple_simon_supports_solve_shorten_hint_review_and_show(working_directory):
    assert (
        run_cli_json(GAME_OPTION, "--seeds 0-9 --jobs 1 --out run")["unknown"]
        == run_cli_json("check run")["faulty"]
        == 0
    )
    row = solver.load("run").query("outcome == 'won'").iloc[0]
    board = Board("simple-simon", row["deal"])
    assert 0 < len(board.solve(shorten=True, effort=1).moves) <= row["length"] and board.hint()[0].chance == 1
    assert not solver.replay(row).review()["mistake"].any()
    assert run_cli(f"show run --seeds {row['seed']}").stdout.startswith("Simple Simon, seed")


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ("--player expert", "is solver, or your own"),
        ("--suits 2", "not an option"),
        ("--dealing relaxed", "not an option"),
    ],
)
def test_cli_rejects_inapplicable_options(options, expected_message):
    assert expected_message in run_cli(GAME_OPTION, "--seeds 0", options, status=2).stderr


def test_parser_rejects_face_down_cards():
    text = Board("simple-simon", seed=0).text()
    assert (
        "no face-down card"
        in run_cli("hint --deal -", GAME_OPTION, stdin=f"1: ??{text[5:]}", status=2).stderr
    )
