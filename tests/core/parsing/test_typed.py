"""Properties that the parser must have for every game."""

import random
import re
from itertools import count, islice, repeat
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solver.core.cards import CARDS_BY_NAME, UNKNOWN
from solver.core.errors import InputError
from solver.core.parsing.card_parser import normalize_text, parse_cards
from solver.core.parsing.files import read_lines
from solver.core.parsing.move_parser import MAX_MOVES, parse_moves
from solver.games import GAMES, get_game_class
from tests.cli_helpers import TYPED_DIRECTORY

RULES = [
    *((name, {"suits": suits}) for name in ("spider", "spiderette") for suits in (1, 2, 4)),
    ("pyramid", {"passes": 3}),
    ("pyramid", {"passes": "unlimited", "waste-only": True, "overlap": True, "faces": "ten"}),
]
FUZZ_TOKENS = [
    *"1: 2: 10: 11: 1 2 7 10 stock: Stock rows: gone: suits: hidden: pyramid: waste: pass: deals".split(),
    *"KS <QH> ?? ??x9 XX ## # -- - < > [ ] { } S H K ♠ ² ٣ ß \t , ; | : = none title".split(" "),
    *['"tableau piles"', '"stock"', '"KS"', "null", "9" * 5000, "\n", "\n", "\n"],
]


@pytest.mark.parametrize(
    "spelling",
    [
        "TS",
        "ts",
        "10s",
        "10♠️",
        "♠10",
        "♠ T",
        "10 ♤",
        "S10",
        "１０Ｓ",
        "ten of spades",
        "🂪",
        "“TS”,",
        "\x1b[1;31mTS\x1b[0m",
    ],
)
def test_parse_cards_accepts_each_spelling(spelling):
    assert parse_cards(normalize_text(spelling)) == ([(CARDS_BY_NAME["TS"], False)], [])


@pytest.mark.parametrize("spelling", ["?? XX ##", "??x3", "?? × 3", "3x??", "xx*3", "?,?,?"])
def test_parse_cards_accepts_each_unknown_card_spelling(spelling):
    assert parse_cards(normalize_text(spelling)) == ([(UNKNOWN, True)] * 3, [])


@pytest.mark.parametrize("token", ["DH", "KK", "8R", "1S", "11H", "???", "8?"])
def test_parse_cards_rejects_ambiguous_tokens(token):
    assert parse_cards(token) == ([], [token])


@given(st.sampled_from(RULES), st.integers(0, 2**63 - 1), st.integers(0, 120))
def test_position_text_round_trips(rules, seed, length):
    game, choice = get_game_class(rules[0])(rules[1]), random.Random(seed).choice
    referee = game.referee(game.deal(seed))
    for _ in range(length):
        if moves := referee.legal_moves():
            referee.play(choice(moves))
    reader = game if rules[0] == "pyramid" else get_game_class(rules[0])()  # the text must determine the pack
    for position in (referee.position(), referee.view()):
        assert list(reader.parse_positions(game.write(position).splitlines())) == [position]


def assert_round_trip_or_input_error(game, text):
    try:
        positions = list(game.parse_positions(text.split("\n")))
    except InputError as error:
        assert str(error).isprintable() and len(str(error)) < 1200
    else:
        assert positions
        for position in positions:
            assert list(game.parse_positions(game.write(position).splitlines())) == [position]


@settings(max_examples=300)
@given(st.text() | st.lists(st.sampled_from(FUZZ_TOKENS), max_size=40).map(" ".join))
def test_parser_raises_only_input_error_for_arbitrary_text(text):
    for name in GAMES:
        game = get_game_class(name)()
        assert_round_trip_or_input_error(game, text)
        try:
            parse_moves(text.split("\n"), game.move_examples)
        except InputError as error:
            assert str(error).startswith("line ")


@settings(max_examples=300)
@given(
    st.sampled_from(list(GAMES)),
    st.lists(st.tuples(st.integers(0, 500), st.sampled_from(FUZZ_TOKENS)), max_size=3),
)
def test_parser_raises_only_input_error_for_corrupted_deal(name, edits):
    game = get_game_class(name)()
    tokens = game.write(game.deal(1)).replace("\n", " \n ").split(" ")
    for edit_code, token in edits:
        index = edit_code // 2 % len(tokens)
        tokens[index : index + edit_code % 2] = [token]
    assert_round_trip_or_input_error(game, " ".join(tokens))


@pytest.mark.parametrize("name", GAMES)
def test_parser_streams_deals_lazily(name):
    game = get_game_class(name)()
    infinite_lines = (
        line for seed in count() for line in [f"Deal {seed}", *game.write(game.deal(seed)).split("\n")]
    )
    assert list(islice(game.parse_positions(infinite_lines), 30)) == [game.deal(seed) for seed in range(30)]


@pytest.mark.parametrize("line", ["", "KS", "??x999", "--", "1:", "[", '{"stock": "KS",'])
@pytest.mark.parametrize("name", ["spider", "pyramid"])
def test_parser_rejects_infinite_invalid_input(name, line, monkeypatch):
    monkeypatch.setattr("solver.core.parsing.tokenizer.MAX_CARDLESS_LINES", 1000)
    with pytest.raises(InputError):
        list(get_game_class(name)().parse_positions(repeat(line)))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *((f"pyramid_{kind}.txt", 0) for kind in ("triangle", "commas_title", "symbols")),
        *((f"spider_{kind}", 0) for kind in ("no_marks_tabs.txt", "rows.txt", "solvitaire.json")),
        ("pyramid_doubled_card.txt", r"8C \(twice\); missing TD"),
        ("pyramid_nordic_ranks.txt", "D or K can be a rank or a suit"),
        ("spider_no_stock.txt", "50 missing cards make no whole runs, so the stock is missing"),
        *(
            (f"spider_{kind}.txt", None)
            for kind in ("rows_tabs_trimmed", "rows_aligned_spaces", "counted_hyphens")
        ),
        ("spider_stock_by_column.txt", "put 'stock by column:' above them"),
        ("spider_dashes_face_down.txt", r"write \?\? for a face-down one"),
        ("spider_wrong_stock_count.txt", "the stock should hold 4 deals"),
        ("pyramid_one_suit_missing.txt", "line 3: Q has no suit.* missing QH"),
        ("pyramid_long_stock.txt", "deal 4, line 15: the stock and the waste hold 51 cards"),
        ("empty.txt", "no deal in the file"),
    ],
)
def test_parser_reads_or_rejects_typed_files(name, expected):
    game = get_game_class("pyramid" if name.startswith("pyramid") else "spider")()
    positions = game.parse_positions(read_lines(TYPED_DIRECTORY / name))
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            list(positions)
    elif expected is None:
        assert list(positions) == list(
            game.parse_positions(read_lines((TYPED_DIRECTORY / name).with_suffix(".clean")))
        )
    else:
        assert list(positions) == [game.deal(expected)]


@pytest.mark.parametrize(
    ("name", "text", "moves"),
    [
        ("spider", "3-7 10-1x4\ndeal", "3-7 10-1x4 deal"),
        ("spider", "My first try\n1. 3 – 7,\n2) 10->1 X 4; # a run\nDEAL.", "3-7 10-1x4 deal"),
        ("pyramid", "moves: 6d + 7♥, 10s+3c\nks Draw RECYCLE", "6D+7H TS+3C KS draw recycle"),
        ("pyramid", "# none yet", ""),
    ],
)
def test_parse_moves_accepts_notation_variants(name, text, moves):
    assert parse_moves(text.split("\n"), get_game_class(name).move_examples) == moves.split()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3-7\ndael", "line 2: 'dael' is not a move"),
        ("dael", "line 1: 'dael' is not a move"),
        ("3-7\nthen two more", "line 2: 'then' is not a move"),
        ("3 7", "line 1: '3' is not a move"),
        ("6D+7H", "write moves like 3-7"),
        ("deal " * (MAX_MOVES + 1), "limit of 100,000 moves"),
    ],
    ids=range(6),
)
def test_parse_moves_error_has_line_number(text, message):
    with pytest.raises(InputError, match=message):
        parse_moves(text.split("\n"), get_game_class("spider").move_examples)


def test_parser_reads_manual_examples():
    page = (Path(__file__).parents[3] / "docs" / "typing.md").read_text(encoding="utf-8")
    examples = dict(re.findall(r'(?s)```text title="(\w+).txt"\n(.*?)```', page))
    games = {"table": "spider", "spiderette": "spiderette", "pyramid": "pyramid", "games": "pyramid"}
    assert examples.keys() == games.keys()
    for name, text in examples.items():
        assert len(list(get_game_class(games[name])().parse_positions(text.split("\n")))) == 1
