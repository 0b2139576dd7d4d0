import re

import pytest

from solver.core.cards import CARD_NAMES, CARDS_BY_NAME, UNKNOWN
from solver.core.errors import InputError
from solver.games.pyramid.game import Pyramid

DEAL = Pyramid().deal(0)
TEXT = Pyramid().write(DEAL)
DEAL_TOKENS = [CARD_NAMES[card] for card in (*DEAL.pyramid, *DEAL.stock)]
DECK, STOCK = " ".join(DEAL_TOKENS), " ".join(DEAL_TOKENS[28:])
ROWS = [" ".join(DEAL_TOKENS[row * (row + 1) // 2 :][: row + 1]) for row in range(7)]

INPUT_FORMATS = {
    "deck": DECK,
    "a card a line": "\n".join(DEAL_TOKENS),
    "no spaces": "".join(DEAL_TOKENS),
    "triangle": "\n".join(row.center(20) for row in ROWS) + f"\n\n{STOCK}",
    "triangle with headings": "\n".join(["Pyramid", *ROWS, "Stock", STOCK]),
    "numbered rows": "\n".join(f"Row {n}: {row}" for n, row in enumerate(ROWS, 1)) + f"\nStock: {STOCK}",
    "title on the same line": f"Deck 12: {DECK}",
    "number as a title": f"7\n{DECK}",
    "titles": f"Pyramid: daily challenge\nPyramid 3\nPass the time\n{TEXT}",
    "fields around it": f"index\tdeck\tshortest\n2\t{DECK.lower()}\t45",
    "each in brackets": " ".join(f"[{name}]" for name in DEAL_TOKENS),
    "python list": repr(DEAL_TOKENS),
    "every label": f"{TEXT}\nwaste:\npass: 1",
}


def parse_deals(text, **rules):
    return list(Pyramid(rules).parse_positions(text.split("\n")))


@pytest.mark.parametrize("format_name", INPUT_FORMATS)
def test_parser_reads_each_format_next_to_any_other(format_name):
    assert parse_deals(INPUT_FORMATS[format_name]) == [DEAL]
    for name, other_text in INPUT_FORMATS.items():
        assert parse_deals(f"{INPUT_FORMATS[format_name]}\n{other_text}") == [DEAL, DEAL], name


def test_parser_reads_midgame_position():
    position = Pyramid().referee(DEAL).replay(["AH+QD", "draw", "5H+8D"]).position()
    text = TEXT.replace(" AH", " —").replace("5H 8D", "-- --").replace("QD TC ", "") + "\nwaste: 10c"
    assert parse_deals(text) == [position]
    for line in ("pass: 2", "Pass 2", "pass,2,,"):
        assert parse_deals(f"{text}\n{line}", passes=2)[0].pass_number == 2


@pytest.mark.parametrize(
    "text", [DECK, "\n".join(DEAL_TOKENS), "\n".join([*ROWS, STOCK]), TEXT], ids=range(4)
)
def test_parser_assigns_missing_suits_and_warns(text, caplog):
    first, second = parse_deals(re.sub(r"(?<=[2-9ATJQK])[SHDC]", "", f"{text}\n{text}"))
    cards = (*first.pyramid, *first.stock)
    assert first == second and len(set(cards)) == 52
    assert [CARD_NAMES[card][0] for card in cards] == [name[0] for name in DEAL_TOKENS]
    assert caplog.text.count("were given the suits") == 1


def test_parser_reads_unknown_stock_cards():
    [position] = parse_deals(TEXT.replace(STOCK, "QD ??x23"))
    assert position.stock == (CARDS_BY_NAME["QD"], *[UNKNOWN] * 23)


INVALID_INPUTS = [
    (f"{DECK}\n{DECK[:-2]}8C", r"deal 2, line 2: wrong pack: surplus 8C \(twice\); missing TD$"),
    (f"{DECK[:-3]}\n{DECK}", "deal 1, line 1: wrong pack: missing TD; a deck has 52 cards, not 51"),
    (DECK.replace(" KS", ""), "missing KS"),  # though a position could lack a king
    (f"{DECK} 8C", "a deck has 52 cards, not 53"),
    (f"{DECK} {DECK}", "last card must end its line"),
    (DECK.replace("9S", "9X"), "line 1: '9X' is not a card"),
    ("\n".join([ROWS[0], "JD 9X", *ROWS[2:], STOCK]), "line 2: '9X' is not a card"),
    ("\n".join([*ROWS, STOCK]).replace("QH", "Q"), "line 3: Q has no suit, .*; missing QH"),
    (" ".join(name[0] for name in DEAL_TOKENS) + " 8", "line 1: wrong pack: this is the fifth 8"),
    (f"pyramid: KS{' --' * 27}\nstock: {DECK.replace(' KS', '')}", "line 2: .* hold 51 cards"),
    (TEXT.replace(" KH", "") + "\ntop of the waste: KH", "line 3: .* is not understood"),
    (TEXT.split("\n")[0], "the stock is missing"),
    (TEXT[:-3], "missing TD; these must make kings and pairs"),
    (TEXT.replace("KD", "--"), "marked as removed, but 6S still covers it"),
    (TEXT.replace("KD", "??"), "only the stock and the waste"),
    (TEXT.replace("KD", "<KD>"), "marked as face down"),
    (TEXT.replace(" KD", ""), "28 places, not 27"),
    (TEXT.replace(" KH", "") + "\nthe waste shows KH", "line 3: .* may be cards, moves or a title"),
    (TEXT + "\npass: two", "takes the number"),
    (TEXT + "\npas: 2", "did you mean 'pass:'"),
]


@pytest.mark.parametrize(("text", "message"), INVALID_INPUTS, ids=[message for _, message in INVALID_INPUTS])
def test_parser_error_names_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse_deals(text)
