import json
import random
import re
from dataclasses import replace
from itertools import zip_longest

import pytest

from solver.core.cards import CARD_NAMES, CARDS_BY_NAME, UNKNOWN
from solver.core.errors import InputError
from solver.games.spider.game import Spider, Spiderette

DEAL = Spider().deal(3)
TEXT = Spider().write(DEAL)
VIEW = Spider().referee(DEAL).view()
EMPTY_COLUMNS = "".join(f"\n{number}:" for number in range(3, 11))


def parse_position(text, game=Spider, **rules):
    [position] = game(rules).parse_positions(text.split("\n"))
    return position


def strip_marks(text):
    return re.sub("[<>]", "", text)


def format_rows(position, separator=" ", gap=""):
    rows = [[CARD_NAMES.get(card, gap) for card in row] for row in zip_longest(*position.columns)]
    stock = " ".join(CARD_NAMES[card] for card in position.stock)
    return "\n".join(["rows:", *map(separator.join, rows), "stock:", stock])


def format_solvitaire_json(position, **options):
    def format_card(card, is_down=False):
        rank, suit = CARD_NAMES[card]
        return rank.replace("T", "10") + (suit.lower() if is_down else suit)

    piles = zip(position.columns, position.down, strict=True)
    columns = [
        [format_card(card, height < down) for height, card in enumerate(cards)] for cards, down in piles
    ]
    return json.dumps(
        {"tableau piles": columns, "stock": list(map(format_card, position.stock[::-1]))}, **options
    )


TEXT_FORMS = {
    "no marks": strip_marks(TEXT),
    "lower case": TEXT.lower(),
    "upper case": TEXT.upper(),
    "no numbers": re.sub(r"(?m)^\d+: ", "", TEXT),
    "no label on the stock": TEXT.replace("stock:", ""),
    "no labels": re.sub(r"(?m)^\w+: ", "", TEXT),
    "named columns": re.sub(r"(?m)^(\d+):", r"Column \1 =", TEXT),
    "numbered list": re.sub(r"(?m)^(\d+):", r"\1.", TEXT),
    "spreadsheet": "\n".join(f'"{line}",,'.replace(" ", '","') for line in TEXT.replace(":", "").split("\n")),
    "hyphens": re.sub(r"(?<!:) ", "-", strip_marks(TEXT)),
    "spaced hyphens": re.sub(r"(?<!:) ", " - ", strip_marks(TEXT)),
    "a title that names a card": f"Won with KS last\n{TEXT}",
    "pipes": TEXT.replace(" ", " | "),
    "one pair of marks": TEXT.replace("> <", " "),
    "square brackets": TEXT.replace("<", "[").replace(">", "]"),
    "no spaces": TEXT.replace(" ", ""),
    "wrapped": TEXT.replace(" ", "\n"),
    "any order": "\n".join(reversed(TEXT.split("\n"))),
    "titles and comments": f"## Spider: game 12\n2024-05-01 10:30\n=====\n{TEXT} # <b>KS</b>\n\n=====",
    "rows": format_rows(DEAL).replace("  ", ""),
    "rows under column numbers": format_rows(DEAL, "\t").replace("rows:", "rows:\n1 2 3 4 5 6 7 8 9 10"),
    "json": format_solvitaire_json(DEAL),
    "json with comments": format_solvitaire_json(DEAL, indent=2).replace("\n", ' // "{\n', 3) + " # the end",
    "indented json under a title": "Monday's deal\n" + format_solvitaire_json(DEAL, indent=2),
}


@pytest.mark.parametrize("form", TEXT_FORMS)
def test_parser_reads_same_deal_from_every_form(form):
    assert parse_position(TEXT_FORMS[form]) == DEAL
    assert list(Spider().parse_positions((TEXT_FORMS[form] + "\n" + TEXT_FORMS[form]).split("\n"))) == [
        DEAL,
        DEAL,
    ]


@pytest.mark.parametrize("indent", [None, 1])
def test_parser_reads_json_list_of_deals(indent):
    text = json.dumps(
        [json.loads(format_solvitaire_json(Spider().deal(seed))) for seed in range(3)], indent=indent
    )
    assert list(Spider().parse_positions(text.split("\n"))) == [Spider().deal(seed) for seed in range(3)]


def test_parser_offsets_spiderette_rows():
    deal = Spiderette().deal(5)
    for separator in (" ", "\t"):
        assert parse_position(format_rows(deal, separator), Spiderette) == deal
    with pytest.raises(InputError, match="look like rows"):
        parse_position(format_rows(deal).removeprefix("rows:"), Spiderette)


def test_parser_aligns_short_row_by_gaps():
    deal = Spider().deal(7, "pysol")
    assert (
        parse_position(format_rows(deal, ","))
        == parse_position(format_rows(deal, gap="--"))
        == parse_position(format_rows(deal, gap="  "))
        == deal
    )
    with pytest.raises(InputError, match="line 7: .* write -- for each column"):
        parse_position(format_rows(deal, gap=" " * 5))


@pytest.mark.parametrize("game", [Spider, Spiderette])
@pytest.mark.parametrize(
    ("separator", "cell"), [("\t", "{}"), (",", "{}"), (" ", "{:>5}"), (" ", "{:<4}"), ("", "{:^6}")]
)
def test_parser_aligns_or_rejects_midgame_rows(game, separator, cell):
    choice, rejected_count = random.Random(0).choice, 0
    referee = game().referee(game().deal(1))
    for _ in range(12):
        referee.play(choice(referee.legal_moves()))
        position = referee.position()
        lines = game().write(position).split("\n")
        rows = zip_longest(*(line.split()[1:] for line in lines[: len(position.columns)]), fillvalue="")
        table = [separator.join(map(cell.format, row)).rstrip(separator + " ") for row in rows]
        try:
            assert (
                parse_position("\n".join(["rows:", *table, *lines[len(position.columns) :]]), game)
                == position
            )
        except InputError as error:
            assert "write -- for each column" in str(error)
            rejected_count += 1
    assert rejected_count <= 2


def test_parser_rejects_short_rows_without_gaps():
    dealt = Spider().referee(DEAL).replay(["deal"]).position()
    with pytest.raises(InputError, match="line 8: this row has 4 of 10 places"):
        parse_position(format_rows(dealt))
    assert parse_position(format_rows(dealt, "\t").replace("\t" * 6, "")).columns == dealt.columns


@pytest.mark.parametrize("game", [Spider, Spiderette])
def test_parser_requires_label_for_stock_by_column(game):
    deal = game().deal(3)
    table, _, stock = game().write(deal).partition("stock: ")
    lines = "\n".join(" ".join(stock.split()[n :: len(deal.columns)]) for n in range(len(deal.columns)))
    assert parse_position(f"{table}Stock by column:\n{lines}", game) == deal
    for label in ("", "stock:\n"):
        with pytest.raises(InputError, match="put 'stock by column:' above them"):
            parse_position(table + label + lines, game)


def test_parser_accepts_numeric_solvitaire_ranks():
    text = re.sub(
        r'"([AJQK])', lambda rank: f'"{"A-23456789JQK".index(rank[1]) + 1}', format_solvitaire_json(DEAL)
    )
    assert '"13' in text and parse_position(text) == DEAL


@pytest.mark.parametrize("count", ["??x{0}", "({0})", "({1})", "{0} hidden,", "[{1} face-down cards]"])
def test_parser_accepts_hidden_card_counts(count):
    tops = [
        f"{n}: {count.format(down, ['four', 'five'][down - 4])} {CARD_NAMES[cards[-1]]}"
        for n, (cards, down) in enumerate(zip(VIEW.columns, VIEW.down, strict=True), 1)
    ]
    for stock in ("5 deals", "50 cards", "??x50", "50", "5"):
        assert parse_position("\n".join([*tops, f"stock: {stock}"])) == VIEW


def test_parser_counts_short_last_spiderette_deal():
    game = Spiderette({"dealing": "relaxed"})
    view = game.referee(game.deal(0)).replay(["deal"]).view()
    assert parse_position(re.sub("stock:.*", "stock: 3 deals", game.write(view)), Spiderette) == view


@pytest.mark.parametrize("labels", ["", ":"])
def test_parser_accepts_bare_ranks_in_one_suit(labels):
    deal = Spider({"suits": 1}).deal(3)
    text = Spider().write(deal).replace("S", "").replace("T", "10").replace(":", labels)
    assert parse_position(text) == parse_position(text, suits=1) == deal
    with pytest.raises(InputError, match="has no suit"):
        parse_position(text, suits=4)


def test_parser_accepts_any_two_suits():
    text = Spider().write(Spider({"suits": 2}).deal(3)).replace("S", "C")
    assert parse_position(text).pack == (1, 1, 1, 1, 3, 3, 3, 3)


def test_parser_infers_removed_runs():
    text = f"1: <AH> KH QH JH TH 9H\n2: 8H 7H 6H 5H 4H 3H 2H{EMPTY_COLUMNS}"
    assert parse_position(text).gone == (0, 0, 1, 2, 2, 3, 3)
    assert parse_position(text, suits=1).gone == (1,) * 7
    assert parse_position(text.replace("3:", "3: empty").replace("4:", "4: -")).down == (1,) + (0,) * 9


def test_parser_removes_completed_run():
    run = " ".join(rank + "S" for rank in "KQJT98765432A")
    position = parse_position(f"1: <KH> {run}\n2: {run.replace('S', 'H')[3:]}{EMPTY_COLUMNS}")
    assert (position.columns[0], position.down[0], len(position.gone)) == ((CARDS_BY_NAME["KH"],), 0, 7)


def test_parser_rejects_ambiguous_pack():
    text = f"1: ??x11 KH\n2: QH{EMPTY_COLUMNS}\nstock:"
    with pytest.raises(InputError, match="whether the pack has 1 or 2 or 4 suits"):
        parse_position(text)
    with pytest.raises(InputError, match="the pack's suits"):
        parse_position(text, suits=2)
    assert parse_position(text + "\nsuits: hearts, clubs").gone == (1, 1, 1, 3, 3, 3, 3)
    text = text.replace("x11", "x24")
    with pytest.raises(InputError, match="which runs have left"):
        parse_position(text, suits=4)
    assert parse_position(text + "\ngone: ♠ ♠ H D C C", suits=4).columns[0] == (UNKNOWN,) * 24 + (
        CARDS_BY_NAME["KH"],
    )
    with pytest.raises(InputError, match="the stock is missing"):
        parse_position(text.removesuffix("stock:"), suits=1)


def test_parser_round_trips_face_up_initial_layout():
    position = replace(DEAL, down=(0,) * 10)
    assert parse_position(Spider().write(position)) == position


FIRST_CARD, LAST_CARD = CARD_NAMES[DEAL.columns[0][0]], CARD_NAMES[DEAL.stock[-1]]
INVALID_INPUTS = [
    (
        TEXT[:-2] + FIRST_CARD,
        rf"lines 1-11: wrong pack: surplus {FIRST_CARD} \(3 times\); missing {LAST_CARD}$",
    ),
    (TEXT[:-3], f"missing {LAST_CARD}; there are 103 cards, where a game has 104"),
    (TEXT[:-30], "there are 94 cards"),
    (TEXT.split("\nstock")[0], "the stock is missing"),
    (TEXT.replace("\nstock:", " KS\n"), "put 'stock:' after the last column"),
    (TEXT.replace("stock", "stok"), "line 11: 'stok' is not a label; did you mean 'stock:'"),
    (TEXT.replace("\n4:", ""), "no line for column 4"),
    (TEXT.replace("\n4:", "\nlunch break\n4:"), "line 4: 'lunch break' is not understood"),
    (TEXT.replace("stock:", "11:"), "10 columns, not 11"),
    (TEXT.replace(f"<{FIRST_CARD}>", FIRST_CARD, 1), f"line 1: {FIRST_CARD} lies under a face-down card"),
    (TEXT.replace(f"<{FIRST_CARD}>", "1Z", 1), "line 1: '1Z' is not a card"),
    (TEXT[:-3].replace("\n2:", f" {LAST_CARD}\n2:"), "line 11: the stock has 49 cards"),
    (re.sub(r"(\w\w)\n2:", r"<\1>\n2:", TEXT), "top card, which always lies face up"),
    (re.sub("stock:.*", "stock: 3 deals", TEXT), "line 11: .* should hold 5 deals"),
    (TEXT + "\n9-1 deal", "line 12: '9-1 deal' may be cards, moves or a title"),
    (TEXT + "\ndeal", "line 12: 'deal' may be"),
    (TEXT + "\n4s from 9 to 1", "line 12: '4s from 9 to 1' may be"),
    (f"{TEXT}\nsolution: 9-1 8-10\n{TEXT}", "line 12: 'solution: 9-1 8-10' may be"),
    (TEXT + "\ngone: S", "where a game with 1 run gone has 91"),
    (TEXT + "\nsuits: 3", "'suits:' takes 1, 2 or 4"),
    (TEXT + "\nsuits: 2", "the cards are of 4 suits, not of the 2 asked for"),
    (TEXT + "\n" + TEXT[:-3], "deal 2, lines 12-22"),
    (Spiderette().write(Spiderette().deal(0)), "10 columns, not 7"),
    (format_rows(DEAL).removeprefix("rows:"), "look like rows"),
    (format_solvitaire_json(DEAL)[:-1], "never closed"),
    (format_solvitaire_json(DEAL, indent=1).replace('"stock"', "stock"), "line 78: not valid JSON"),
    (format_solvitaire_json(DEAL)[:-1] + ', "stock": []}', "'stock' is given twice"),
    ('{"tableau piles": [[7.5]]}', "'7.5' is not a card"),
    ('{"piles": []}', 'needs "tableau piles"'),
    ('{"a":' + "[" * 100_000, "nested too deep"),
    (f"[{format_solvitaire_json(DEAL)},\n", "line 2: not valid JSON: a bracket is never closed"),
    (f"{format_solvitaire_json(DEAL)}\nKS QS", "line 2: 'KS QS' lies outside the JSON"),
    (
        f"{format_solvitaire_json(DEAL)}\nnext: {format_solvitaire_json(DEAL)}",
        "line 2: .* lies outside the JSON",
    ),
]


@pytest.mark.parametrize(
    ("text", "expected_message"),
    INVALID_INPUTS,
    ids=[expected_message for _, expected_message in INVALID_INPUTS],
)
def test_parser_error_names_the_cause(text, expected_message):
    with pytest.raises(InputError, match=expected_message):
        list(Spider().parse_positions(text.split("\n")))
