"""Tests of title placement, and of the notations that users and other programs write."""

import json
import re

import pytest

from solver.core.errors import InputError
from solver.core.parsing.move_parser import parse_moves
from solver.core.parsing.seed_lists import parse_seed_list
from solver.games import get_game_class
from solver.storage.deals import iter_selected_deals, to_json_data
from tests.cli_helpers import TYPED_DIRECTORY, run_cli

SPIDER, SPIDERETTE, PYRAMID, SIMON = (
    get_game_class(name)() for name in ("spider", "spiderette", "pyramid", "simple-simon")
)
TABLE, DECK = SPIDER.write(SPIDER.deal(0)), PYRAMID.write(PYRAMID.deal(0))
NUMERIC_RANKS = {"A": "1", "T": "10", "J": "11", "Q": "12", "K": "13"}


def parse_positions(game, source):
    source = [source] if isinstance(source, str) else source
    return [deal.position for deal in iter_selected_deals(game, None, "standard", source)]


@pytest.mark.parametrize(
    "name",
    [
        "pyramid_lone_symbol_card",
        "pyramid_ranks_1_to_13",
        "pyramid_draw_label",
        "pyramid_dot_for_removed",
        "spider_stock_rows_numbered",
        "simple-simon_list_of_lists",
    ],
)
def test_parser_reads_file_as_its_clean_form(name):
    game = get_game_class(name.partition("_")[0])()
    assert parse_positions(game, TYPED_DIRECTORY / f"{name}.txt") == parse_positions(
        game, TYPED_DIRECTORY / f"{name}.clean"
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [("zero_for_ten", "line 6: '0' .* write 10 or T"), ("ranks_joined", "line 4: '6a9k' .* a space between")],
)
def test_parser_names_cause_of_unsupported_ranks(name, expected):
    with pytest.raises(InputError, match=expected):
        parse_positions(PYRAMID, TYPED_DIRECTORY / f"pyramid_{name}.txt")


@pytest.mark.parametrize("row_lengths", [(52,), (28, 24), (13,) * 4, (1, 2, 3, 4, 5, 6, 7, 24)])
def test_parser_reads_leading_one_as_ace(row_lengths):
    for seed in range(300):
        ranks = re.findall(r"\b(\w)[SHDC]\b", PYRAMID.write(PYRAMID.deal(seed)))
        tokens = (NUMERIC_RANKS.get(rank, rank) for rank in ranks)
        text = "\n".join(" ".join(next(tokens) for _ in range(length)) for length in row_lengths)
        assert parse_positions(PYRAMID, text) == parse_positions(PYRAMID, " ".join(ranks)), text


def test_parser_rejects_ambiguous_stock_number():
    text = (TYPED_DIRECTORY / "pyramid_ranks_1_to_13.txt").read_text().split("stock")[0]
    with pytest.raises(InputError, match="'12 cards' or Q"):
        parse_positions(PYRAMID, f"{text}stock: 12")


@pytest.mark.parametrize("prefix", ["{}: ", "{}. ", "{} - ", "Deal {}: ", "Row {}: "])
@pytest.mark.parametrize("game", [SPIDER, SPIDERETTE], ids=lambda game: game.name)
def test_parser_reads_numbered_stock_rows(game, prefix):
    columns, stock = game.write(game.deal(0)).split("stock:")
    cards, width = stock.split(), len(game.layout.heights)
    rows = [" ".join(cards[start : start + width]) for start in range(0, len(cards), width)]
    text = f"{columns}stock:\n" + "".join(f"{prefix.format(n)}{row}\n" for n, row in enumerate(rows, 1))
    assert parse_positions(game, text * 2) == [game.deal(0)] * 2


@pytest.mark.parametrize("separator", ["], [", "],\n ["])
def test_parser_reads_python_lists(separator):
    columns = [column["up"] for column in SIMON.to_json_object(SIMON.deal(0))["columns"]]
    assert parse_positions(SIMON, repr(columns).replace("], [", separator)) == [SIMON.deal(0)]


def test_parser_reads_pile_synonyms_in_json():
    position = PYRAMID.referee(PYRAMID.deal(0)).replay(["draw"]).position()
    text = (
        json.dumps(PYRAMID.to_json_object(position)).replace("stock", "draw_pile").replace("waste", "discard")
    )
    assert parse_positions(PYRAMID, text) == [position]


@pytest.mark.parametrize(
    ("game", "text", "expected"),
    [
        (SPIDER, f"{TABLE}\nGood luck!", "line 12: .* a title must stand directly before a deal"),
        (SPIDER, f"{TABLE}\nMy solution\nmoves: 9-1", "line 12: .* a title must"),
        (
            SPIDER,
            f"{json.dumps(to_json_data(SPIDER, SPIDER.deal(0)))}\nthen I won",
            "line 2: .* a title must",
        ),
        (SPIDER, TABLE.replace("stock", "Reserve"), "line 11: 'reserve:' is not understood; the labels"),
        (PYRAMID, DECK.replace("stock", "Reserve"), "line 2: 'reserve:' is not understood; the labels"),
        (PYRAMID, DECK.replace("\n", "\nand below it\n"), "line 2: .* a title must"),
        (PYRAMID, f"{DECK}\ndraw", "line 3: 'draw' may be cards, moves or a title"),
        (PYRAMID, f"{DECK}\nmoves:\n\nTurn the stock\n{DECK}", "line 5: .* is not a move"),
        (SPIDER, f"{TABLE}\nmoves:\n39\n37\n{TABLE}", "line 13: .* is not a move"),
        (SPIDER, f"{TABLE}\nmoves:\n\nSpalte 4 auf Spalte 10\n{TABLE}", "line 14: .* is not a move"),
        (SPIDER, f"{TABLE}\nmoves:\n\n{'left onto right\n' * 6}{TABLE}", "line 14: .* is not a move"),
    ],
    ids=range(11),
)
def test_parser_rejects_title_inside_deal(game, text, expected):
    with pytest.raises(InputError, match=expected):
        parse_positions(game, text)


@pytest.mark.parametrize("title", ["Game 2", "Tuesday", "8/1/2027", "2027-01-08 10:30", "Deal 2, 4 suits"])
def test_parser_accepts_title_between_games(title):
    assert len(parse_positions(SPIDER, f"{TABLE}\nmoves: deal\n\n{title}\n{TABLE}\nmoves:")) == 2


def test_read_moves_rejects_move_in_words_as_title():
    with pytest.raises(InputError, match="line 1: 'Turn' is not a move"):
        parse_moves(["Turn the stock", "draw"], PYRAMID.move_examples)


def test_parser_reads_coloured_moves_label():
    [deal] = iter_selected_deals(PYRAMID, None, "standard", [DECK, "\x1b[32mmoves:\x1b[0m draw"])
    assert deal.moves == ("draw",)


def test_seed_list_rejects_exponent_notation():
    with pytest.raises(InputError, match="may be rounded"):
        parse_seed_list("4.90375E+11")


def test_moves_file_may_omit_card_counts(tmp_path):
    table, moves = (TYPED_DIRECTORY / "import_moves_without_count.txt").read_text().split("moves:")
    (path := tmp_path / "deal.txt").write_text(table)
    assert run_cli("check --moves - --deal", path, stdin=moves).stdout.startswith("won")
    run_cli("check --moves - --deal", path, stdin=moves.replace("8-4 ", "8-4x1 ", 1), status=3)
