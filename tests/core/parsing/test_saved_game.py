"""Tests of saved games, and of the input types that deals are read from."""

import io

import pytest

from solver.core.errors import InputError
from solver.core.parsing.move_parser import parse_moves
from solver.games import GAMES, get_game_class
from solver.storage.deals import format_saved_game, iter_selected_deals
from tests.cli_helpers import run_cli, run_cli_json

SPIDER, PYRAMID = get_game_class("spider")(), get_game_class("pyramid")({"passes": 3})
TABLE, DECK = SPIDER.write(SPIDER.deal(0)), PYRAMID.write(PYRAMID.deal(0))
UNLABELLED_DECK = DECK.replace("pyramid: ", "").replace("\nstock:", "")


def parse_games(game, source):
    return [
        (deal.position, " ".join(deal.moves)) for deal in iter_selected_deals(game, None, "standard", source)
    ]


@pytest.mark.parametrize("name", GAMES)
def test_saved_games_round_trip_among_plain_deals(name):
    game = get_game_class(name)()
    games = [(game.deal(seed), game.referee(game.deal(seed)).legal_moves()[: seed % 3]) for seed in range(6)]
    text = "\n".join(format_saved_game(game, *saved_game) for saved_game in games)
    assert parse_games(game, [text]) == [(position, " ".join(moves)) for position, moves in games]
    stdout = run_cli(f"deal --game {name} --deal -", stdin=text).stdout
    assert parse_games(game, [stdout]) == parse_games(game, [text])


@pytest.mark.parametrize(
    ("game", "text", "moves"),
    [
        (SPIDER, f"{TABLE}\nMoves:\n1. 9-1\n\n2. deal # risky\n# Good luck!", ["9-1 deal"]),
        (SPIDER, f"{TABLE}\nmoves: 9-1\ndeal\nDeal 2\n{TABLE}\nmoves:", ["9-1 deal", ""]),
        (SPIDER, f"My solution\n{TABLE}\nmoves: 9-1\n{TABLE}", ["9-1", ""]),
        (SPIDER, f'Moves: 0\n{TABLE}\n"moves","9-1","deal"', ["9-1 deal"]),
        (PYRAMID, f"{UNLABELLED_DECK}\nmoves: AH+QD\ndraw\nKS\n{UNLABELLED_DECK}", ["AH+QD draw KS", ""]),
    ],
    ids=range(5),
)
def test_saved_game_accepts_move_list_variants(game, text, moves):
    assert parse_games(game, [text]) == [(game.deal(0), line) for line in moves]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{TABLE}\nmoves: 9-1\ndeal dael", "line 13: 'dael' is not a move"),
        (f"{TABLE}\nmoves: 9-1\ndael", "line 13: 'dael' is not a move"),
        (f"{TABLE}\nmoves: four of spades", "line 12: 'four' is not a move"),
        (f"{TABLE}\nmoves: 9-1\nmoves: deal", "line 13: 'moves:' must follow a deal"),
        (f"{TABLE}\nmoves: 9-1\n\n{TABLE[:-3]}", "deal 2, lines 14-24: wrong pack"),
        (f"{DECK}\nmoves: draw", r"\(is it for --game pyramid\?\)"),
        ("moves: 9-1", "line 1: 'moves:' must follow a deal"),
    ],
    ids=range(7),
)
def test_saved_game_error_has_absolute_line_number(text, message):
    with pytest.raises(InputError, match=message):
        parse_games(SPIDER, [text])


def test_solve_command_uses_position_after_saved_moves(working_directory):
    arguments = "--game pyramid --passes 3 --jobs 1 --deal -"
    expected_position = PYRAMID.referee(PYRAMID.deal(0)).replay(["draw"]).position()
    assert run_cli_json(arguments, stdin=f"{DECK}\nmoves: draw")["deal"] == PYRAMID.write(expected_position)
    assert "deal 1: move 2, KS:" in run_cli(arguments, stdin=f"{DECK}\nmoves: draw KS", status=2).stderr


@pytest.mark.parametrize("game", ["--game pyramid --passes 3 --clear all", "--game spiderette --suits 1"])
def test_solve_command_stores_already_won_game(working_directory, game):
    won = run_cli_json(game, "--seed 1")
    reloaded = run_cli_json(game, "--deal - --out run", stdin=f"{won['deal']}\nmoves: {won['moves']}")
    assert (reloaded["outcome"], reloaded["length"], run_cli_json("check run")["faulty"]) == ("won", 0, 0)


def test_parser_accepts_open_files_and_line_lists():
    expected = [(SPIDER.deal(0), "")]
    for source in (io.StringIO(f"\ufeff{TABLE}\n"), TABLE.split("\n"), [TABLE.replace("\n", "\r\n")]):
        assert parse_games(SPIDER, source) == expected
    (closed := io.StringIO()).close()
    for source in (17, b"1: KS", [17], io.BytesIO(b"1: KS"), closed):
        with pytest.raises(InputError, match="int|bytes|closed"):
            parse_games(SPIDER, source)


@pytest.mark.parametrize(
    "line",
    [
        "move 9 1 1",
        "4s from 9 to 1",
        "nine onto one",
        "the king goes left",
        "then deal again",
        "col9 to col1",
    ],
)
def test_parse_moves_rejects_move_like_title(line):
    with pytest.raises(InputError, match="line 1: .* is not a move"):
        parse_moves([line, "deal"], SPIDER.move_examples)


@pytest.mark.parametrize(
    "line", ["Solution of deal 17", "Spider, 2 suits, seed 3", "Won as of 2024-05-01 9:10"]
)
def test_parse_moves_skips_title_only_before_moves(line):
    assert parse_moves([line, "deal"], SPIDER.move_examples) == ["deal"]
    with pytest.raises(InputError, match="line 1: .* is not a move"):
        parse_moves([line], SPIDER.move_examples)
