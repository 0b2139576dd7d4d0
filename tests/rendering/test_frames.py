import pytest

from solver import Board
from solver.core.cards import CARD_NAMES
from solver.core.errors import IllegalMoveError
from solver.games import get_game_class
from solver.rendering.frames import iter_frames
from solver.rendering.terminal import print_game, run_interactive_replay

SPIDER, PYRAMID = get_game_class("spider")(), get_game_class("pyramid")({"passes": 2})


def get_cards_by_id(frame):
    piles = zip(frame.card_ids, frame.layout.piles, strict=True)
    return {
        card_id: card for card_ids, pile in piles for card_id, card in zip(card_ids, pile.cards, strict=True)
    }


def test_frames_keep_card_ids_stable(won_game):
    first, *rest = iter_frames(*won_game)
    cards = get_cards_by_id(first)
    for frame in rest:
        assert frame.moved_ids or frame.removed_ids
        cards = {card_id: card for card_id, card in cards.items() if card_id not in frame.removed_ids}
        assert get_cards_by_id(frame) == cards
    assert [frame.won for frame in rest] == [False] * (len(rest) - 1) + [True]


def test_frames_list_moved_and_removed_cards():
    first, pair, draw = iter_frames(PYRAMID, PYRAMID.deal(0), ["AH+QD", "draw"])
    names = {card_id: CARD_NAMES[card] for card_id, card in get_cards_by_id(first).items()}
    assert ({names[card_id] for card_id in pair.removed_ids}, pair.moved_ids) == ({"AH", "QD"}, ())
    assert ([names[card_id] for card_id in draw.moved_ids], draw.removed_ids) == (["TC"], ())


def test_frames_reject_illegal_move_before_first_frame():
    with pytest.raises(IllegalMoveError, match="move 2, 1-1"):
        next(iter_frames(SPIDER, SPIDER.deal(0), ["deal", "1-1"]))


def test_frames_describe_spider_moves():
    text = "1: <2H> KS QS JS TS 9S 8S 7S 6S 5S 4S 3S\n2: 2S AS\n3: KH QH JH TH 9H 8H 7H 6H 5H 4H 3H\n4: AH"
    [position] = SPIDER.parse_positions([*text.split("\n"), *(f"{number}:" for number in range(5, 11))])
    assert [frame.description for frame in iter_frames(SPIDER, position, ["2-1x2", "1-5"])][1:] == [
        "Moved the two to ace of spades from column 2 onto the three of spades in column 1; "
        "a run of spades left; the two of hearts turned up in column 1",
        "Moved the two of hearts from column 1 to empty column 5",
    ]
    assert SPIDER.describe_move(SPIDER.deal(0), "deal") == "Deal a row from the stock"


def test_frames_describe_pyramid_moves():
    frames = list(iter_frames(PYRAMID, PYRAMID.deal(0), ["draw", "AH+QD", *["draw"] * 23, "recycle"]))
    assert frames[1].description == "Drew the queen of diamonds from the stock"
    assert frames[2].description == "Removed the ace of hearts and the queen of diamonds (waste)"
    assert frames[-1].description == "Turned the waste over to be the stock, for pass 2"


def test_terminal_marks_moved_cards_and_masks_hidden_cards(capsys):
    replay = Board.from_position(SPIDER, SPIDER.deal(0), ["1-3"], "[bold]title").build_replay()
    print_game(replay, reveal=False)
    output = capsys.readouterr().out
    assert (
        output.startswith("Spider, [bold]title (")
        and "Move 1 of 1: 1-3  Moved the five of diamonds" in output
    )
    assert "\n             5D*\nstock: ??x50\n" in output and "<" not in output
    print_game(replay, reveal=True)
    assert "<3H>  <8C>" in capsys.readouterr().out


def test_terminal_keys_step_through_game(capsys):
    replay = Board.from_position(SPIDER, SPIDER.deal(0), ["deal"] * 3).build_replay()
    run_interactive_replay(replay, False, iter(["b", "\r", "\x1b[C", "\x1b[D", "e", "s", "q"]).__next__)
    captions = [
        line[:6] for line in capsys.readouterr().out.split("\n") if line.startswith(("Move", "The s"))
    ]
    assert captions == ["The st", "The st", "Move 1", "Move 2", "Move 1", "Move 3", "The st"]
