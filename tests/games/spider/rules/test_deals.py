import re

import pytest

from solver.games import get_game_class
from solver.games.spider.game import Spider, Spiderette
from tests.cli_helpers import DATA_DIRECTORY, TYPED_DIRECTORY


@pytest.mark.parametrize(
    ("game", "seed", "numbering", "first_column", "stock_prefix"),
    [
        (Spider(), 0, "standard", "<3H> <TH> <3D> <AS> <2S> 5D", "5S 6H 8S AH"),
        (Spider({"suits": 2}), 2**63 - 1, "standard", "<8H> <JS> <QS> <6H> <AS> 2S", "4H KH 5S 9H"),
        (Spider(), 14934, "pysol", "<TS> <3C> <KS> <4C> <JH> 5S", "6D AH TH 9S"),
        (Spiderette(), 0, "standard", "8C", "QD TC QS JH"),
    ],
)
def test_deal_is_pinned_for_seed(game, seed, numbering, first_column, stock_prefix):
    lines = game.write(game.deal(seed, numbering)).splitlines()
    assert lines[0] == f"1: {first_column}" and lines[-1].startswith(f"stock: {stock_prefix}")


def test_deal_matches_golden_file():
    text = (DATA_DIRECTORY / "golden_deals.txt").read_text(encoding="utf-8")
    deals = re.findall(
        r"# (spider\w*), (\d) suits, (\w+) numbering, seed (\d+)\n(.*?stock:[^\n]*)", text, re.DOTALL
    )
    assert len(deals) == 4
    for name, suits, numbering, seed, expected in deals:
        game = get_game_class(name)({"suits": suits})
        assert game.write(game.deal(int(seed), numbering)) == expected


@pytest.mark.parametrize("numbering", ["standard", "pysol"])
def test_deal_ranks_are_independent_of_suit_count(numbering):
    deals = [Spider({"suits": suits}).deal(5, numbering) for suits in (1, 2, 4)]
    assert [deal.suits for deal in deals] == [1, 2, 4]
    assert (
        len({tuple(card % 13 for pile in (*deal.columns, deal.stock) for card in pile) for deal in deals})
        == 1
    )


@pytest.mark.parametrize("number", [32000, 31415926535897932384])
def test_pysolfc_numbering_matches_fixtures(number):
    text = (TYPED_DIRECTORY / f"spider_pysolfc_{number}.clean").read_text(encoding="utf-8")
    assert Spider().write(Spider().deal(number, "pysolfc")) == text.strip()


def test_pysolfc_numbering_equals_pysol_only_below_32000():
    for game in (Spider(), Spider({"suits": 2})):
        matches = [game.deal(seed, "pysolfc") == game.deal(seed, "pysol") for seed in (1, 31999, 32000)]
        assert matches == [True, True, False]
    assert Spider().write(Spider().deal(32000, "pysolfc")).startswith("1: <KH> <3C> <7C> <7H> <5H> 3S")
