import pytest

from solver.core.errors import IllegalMoveError
from solver.games.spider.game import Spiderette
from solver.games.spider.rules.referee import SpiderReferee
from tests.games.spider.positions import build_position, format_run

FULL_TABLEAU = ("<2S> 9H 8S 7S", "9D", "AS", "KH", "5C", "5D", "5H", "QS", "QH", "QD")
STOCK_ROW = "2H 2H 2C 2C 2D 2D 3C 3C 3D 3D"


@pytest.mark.parametrize(
    ("move", "expected_message"),
    [
        ("1-11", "the columns are 1 to 10"),
        ("0-2", "the columns are 1 to 10"),
        ("2-2", "another column"),
        ("6-2", "column 6 is empty"),
        ("1-2x0", "at least one card"),
        ("1-6x4", "only 3 face up"),
        ("1-6x3", "not a run in one suit"),
        ("1-2", "7S cannot go on 9D"),
        ("4-3", "KH cannot go on AS"),
        ("5-6x2", "not a run in one suit"),
        ("deal", "column 6 is empty"),
        ("draw", "a move is written"),
    ],
)
def test_play_rejects_illegal_move_without_changing_position(move, expected_message):
    # AH and KS have consecutive card numbers, but do not form a run.
    start = build_position(*FULL_TABLEAU[:4], "AH KS", stock=STOCK_ROW)
    referee = SpiderReferee(start)
    with pytest.raises(IllegalMoveError, match=expected_message):
        referee.play(move)
    assert referee.position() == start and move not in referee.legal_moves()


def test_replay_error_names_the_move():
    with pytest.raises(IllegalMoveError, match="move 2, deal: the stock is empty"):
        SpiderReferee(build_position(*FULL_TABLEAU, stock=STOCK_ROW)).replay(["deal", "deal"])


def test_relaxed_dealing_allows_empty_columns():
    assert "deal" in SpiderReferee(build_position("5S", stock=STOCK_ROW), "relaxed").legal_moves()


def test_when_stuck_dealing_ignores_only_reversible_moves():
    stuck = ("<2S> 9H 8S", "9D", "AS", "KH", "5C", "5D", "5H", "KS", "KC", "KD")
    assert SpiderReferee(build_position(*stuck, stock=STOCK_ROW), "when-stuck").legal_moves() == [
        "1-2",
        "deal",
    ]
    with pytest.raises(IllegalMoveError, match="1-2 can be played"):
        SpiderReferee(build_position("<9H> 8S", *stuck[1:], stock=STOCK_ROW), "when-stuck").play("deal")


def test_referee_keeps_run_with_face_down_king():
    assert (
        SpiderReferee(build_position("<KS> " + format_run("S", "Q", "2"), "AS")).replay(["2-1"]).cleared_count
        == 0
    )


def test_spiderette_last_deal_has_three_cards():
    game = Spiderette({"dealing": "relaxed"})
    end = game.referee(game.deal(0)).replay(["deal"] * 4).position()
    assert [len(column) for column in end.columns] == [5, 6, 7, 7, 8, 9, 10]
