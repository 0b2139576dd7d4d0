"""Tests that line layout never causes a misparse, and that other programs' formats are accepted."""

import json

import pytest

from solver import Board, InputError
from solver.core.cards import CARD_NAMES
from tests.cli_helpers import TYPED_DIRECTORY, run_cli

DEAL = Board("pyramid", seed=0).true_position
DEAL_TOKENS = [CARD_NAMES[card] for card in (*DEAL.pyramid, *DEAL.stock)]
ROWS = [DEAL_TOKENS[row * (row + 1) // 2 :][: row + 1] for row in range(7)]
SIMON = (TYPED_DIRECTORY / "simon_blank_line_columns.txt").read_text()


def format_deal_in_lines(*lengths):
    """Format `DEAL_TOKENS` as lines with `lengths` cards each."""
    tokens = iter(DEAL_TOKENS)
    return "\n".join(" ".join(next(tokens) for _ in range(length)) for length in lengths)


@pytest.mark.parametrize(
    "lengths", [(28, 24), (28, 12, 12), (13,) * 4, (10,) * 5 + (2,), (26, 25, 1), (3, 3, 4, 5, 6, 7, 20, 4)]
)
def test_parser_accepts_unambiguous_line_lengths(lengths):
    assert Board("pyramid", format_deal_in_lines(*lengths)).true_position == DEAL


@pytest.mark.parametrize(
    "lengths",
    [
        (24, 28),
        (12, 12, *range(1, 8)),
        (25, *range(2, 8)),
        (8, 8, 8, *range(7, 0, -1)),
        (24, *range(7, 0, -1)),
    ],
)
def test_parser_rejects_ambiguous_line_lengths(lengths):
    with pytest.raises(InputError, match="do not show where the pyramid is"):
        Board("pyramid", format_deal_in_lines(*lengths))


def test_parser_rejects_base_first_pyramid_in_text_and_json():
    text = "\n".join(["pyramid:", *map(" ".join, ROWS[::-1]), "stock:", *DEAL_TOKENS[28:]])
    for source in (text, json.dumps({"pyramid": ROWS[::-1], "stock": DEAL_TOKENS[28:]})):
        with pytest.raises(InputError, match="from its apex down"):
            Board("pyramid", source)


@pytest.mark.parametrize(
    ("name", "options", "expected_message"),
    [
        ("pyramid_base_row_first.txt", "--game pyramid", "the longest row comes first"),
        ("pyramid_stock_above_triangle.txt", "--game pyramid", "put 'pyramid:' before its cards"),
        ("pyramid_score_heading.txt", "--game pyramid --goal-score 1200", "earned, but no card has left"),
        ("simon_rows_with_header.csv", "--game simple-simon", "put a line 'rows:' above them"),
        ("simon_rows_with_header.csv", "--game pyramid", "do not show where the pyramid is"),
        ("spider_stock_line_first.txt", "", "the lines after 'stock:' are its cards; put it last"),
    ],
)
def test_layout_error_names_actual_cause(name, options, expected_message):
    stderr = run_cli("deal", options, "--deal", TYPED_DIRECTORY / name, status=2).stderr
    assert expected_message in stderr and "is it for" not in stderr


def test_parser_rejects_unlabelled_pyramid_below_stock():
    with pytest.raises(InputError, match="put 'pyramid:' before the pyramid"):
        Board("pyramid", "\n".join([f"stock: {' '.join(DEAL_TOKENS[28:])}", *map(" ".join, ROWS)]))


def test_parser_rejects_impossible_goal_progress():
    text = Board("pyramid", f"{' '.join(DEAL_TOKENS)}\nmoves: AH+QD").text()
    with pytest.raises(InputError, match="the cards that have left give at most 10;"):
        Board("pyramid", f"Score: 1200\n{text}", goal_score=1200)
    with pytest.raises(InputError, match="'collected: 4' is what has been earned"):
        Board("pyramid", f"{text}\ncollected: 4", goal_cards="4A")
    assert Board("pyramid", f"{text}\nscore: 5", goal_score=5).won


def test_parser_reads_simple_simon_exports():
    clean = Board("simple-simon", TYPED_DIRECTORY / "simon_blank_line_columns.clean").text()
    assert Board("simple-simon", SIMON).text() == clean
    assert Board("simple-simon", SIMON.replace("\n\n", "\n:\n")).text() == clean
    assert Board("simple-simon", f"{SIMON}\n{SIMON}", seed=0).text() == clean
    board = Board("simple-simon", TYPED_DIRECTORY / "simon_colon_columns.txt")
    assert board.text() == Board("simple-simon", seed=181).text()


def test_parser_reads_blank_edge_line_as_column_only_if_unambiguous():
    head, *columns = SIMON.replace("\n\n", "\n", 1).splitlines()
    first, last = ("\n".join([head, *lines, ""]) for lines in (["", *columns], [*columns, ""]))
    assert Board("simple-simon", first).position.columns[0] == ()
    assert Board("simple-simon", last).position.columns[9] == ()
    with pytest.raises(InputError, match="'2:' for an empty one"):
        Board("simple-simon", first + "\n")
    with pytest.raises(InputError, match="no free cells"):
        Board("simple-simon", f"Freecells: KC\n{SIMON}")
