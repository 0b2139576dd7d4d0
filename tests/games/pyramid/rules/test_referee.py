import pytest

from solver.core.cards import CARDS_BY_NAME
from solver.core.errors import IllegalMoveError, InputError
from solver.core.options import parse_options
from solver.games.pyramid.game import Pyramid
from solver.games.pyramid.rules.referee import is_consistent
from tests.games.pyramid.positions import build_position

POSITION = build_position("6D 7H 2C", stock="JS 5D KS", waste="8H QC")


def create_referee(rules, start):
    return Pyramid(parse_options(rules)).referee(start)


@pytest.mark.parametrize(
    "rules, start, expected_moves",
    [
        ("standard", POSITION, "2C+JS draw"),
        ("waste-only", POSITION, "draw"),
        ("standard", build_position("KD", "AS", "QC"), "KD AS+QC draw"),
        ("standard", build_position("6D 7H", "2C"), "draw"),
        ("overlap", build_position("6D 7H", "2C"), "6D+7H draw"),
        ("overlap", build_position("6D 7H 2C"), ""),
        ("overlap", build_position("6D 2C", "7H"), "draw"),
        ("overlap", build_position("6D 7H -- 2C"), ""),
        ("drawing=when-stuck", build_position("KD 6D 7H", "6C"), "6D+7H 6C+7H"),
        ("drawing=when-stuck", build_position("6D", "7H"), "6D+7H draw"),
        ("drawing=when-stuck overlap", build_position("6D 7H", "2C"), "6D+7H"),
        ("drawing=when-stuck passes=2", build_position("KD", waste="2C"), "KD"),
        ("passes=2", build_position("6D", waste="2C"), "recycle"),
        ("passes=2", build_position("6D", waste="2C", pass_number=2), ""),
        ("passes=unlimited", build_position("6D", waste="2C", pass_number=99), "recycle"),
        ("faces=ten", build_position("KD 3D AH", "QS"), "3D+QS draw"),
        ("standard", build_position(stock="KS"), ""),
        ("clear=all", build_position(stock="KS"), "KS draw"),
    ],
)
def test_legal_moves_follow_rule_options(rules, start, expected_moves):
    assert sorted(create_referee(rules, start).legal_moves()) == sorted(expected_moves.split())


@pytest.mark.parametrize(
    "rules, move, expected_message",
    [
        ("standard", "6D+7H", "6D is covered by 7H and 2C"),
        ("standard", "7H+2C", "7H and 2C make 9, not 13"),
        ("standard", "7H", "only a king leaves alone"),
        ("standard", "KS", "KS is not the stock's top card"),
        ("standard", "KD", "KD has already left"),
        ("standard", "8H+5D", "8H is not the waste's top card"),
        ("standard", "recycle", "the stock is not empty"),
        ("standard", "2C-JS", "a move is written"),
        ("waste-only", "2C+JS", "must be drawn first"),
        ("faces=ten", "2C+JS", "make 12, not 13"),
    ],
)
def test_play_rejects_illegal_move_without_state_change(rules, move, expected_message):
    referee = create_referee(rules, POSITION)
    with pytest.raises(IllegalMoveError, match=expected_message):
        referee.play(move)
    assert referee.position() == POSITION


def test_play_accepts_pair_in_either_order():
    assert create_referee("standard", POSITION).replay(["JS+2C"]).position() == build_position(
        "6D 7H", "5D KS", "8H QC"
    )


def test_recycle_preserves_card_order():
    referee = create_referee("passes=2", POSITION).replay(["draw", "draw", "KS", "recycle"])
    assert referee.position() == build_position("6D 7H 2C", "8H QC JS 5D", pass_number=2)


@pytest.mark.parametrize(
    "rules, moves, known_count, hidden_count",
    [
        ("standard", [], 1, 23),
        ("standard", ["draw"], 1, 22),
        ("waste-only", [], 0, 24),
        ("waste-only", ["draw"], 0, 23),
        ("passes=2 waste-only", ["draw"] * 24 + ["recycle"], 24, 0),
    ],
)
def test_view_masks_unseen_stock_cards(rules, moves, known_count, hidden_count):
    referee = create_referee(rules, Pyramid().deal(0)).replay(moves)
    view, true_position = referee.view(), referee.position()
    assert (view.stock[:known_count], view.waste) == (true_position.stock[:known_count], true_position.waste)
    assert view.unknown_count == referee.hidden_count == hidden_count
    assert view.list_unseen_cards() == sorted(true_position.stock[known_count:])


def test_view_lists_removed_cards():
    referee = create_referee("standard", Pyramid().deal(0)).replay(["5H+8D"])
    assert referee.view().gone == (CARDS_BY_NAME["5H"], CARDS_BY_NAME["8D"])


def test_reveal_cards_rejects_impossible_card():
    pyramid, view = Pyramid(), build_position("6D", "??", gone="7S")
    assert pyramid.reveal_cards(view, [CARDS_BY_NAME["7H"]]) == build_position("6D", "7H")
    for name, expected_message in ("6D", "on the table"), ("7S", "has left"), ("2C", "would not pair"):
        with pytest.raises(InputError, match=expected_message):
            pyramid.reveal_cards(view, [CARDS_BY_NAME[name]])


@pytest.mark.parametrize(
    "position, expected",
    [
        (build_position("6D 7H KS"), True),
        (build_position("6D 8H"), False),
        (build_position("6D 8H", "?? ??"), True),
        (build_position("6D 8H", "??"), False),
        (build_position("6D 7H", "??", gone="KS KH KD KC"), False),
    ],
)
def test_is_consistent_requires_removed_kings_and_pairs(position, expected):
    assert is_consistent(position, "standard") == expected


def test_deal_of_seed_0_is_pinned():
    assert Pyramid().write(Pyramid().deal(0)) == (
        "pyramid: 8C JD 9S 2C 2H QH 6C TS 3H AS JS 7S 9D 8S QC KD 5D 2S 3D 5S AD 6S 4C TH 5H 8D 8H AH\n"
        "stock: QD TC QS JH 3C 4H 2D 9H 3S KH AC 7C 9C 7H JC 6D KC 4S 7D 5C 6H 4D KS TD"
    )
