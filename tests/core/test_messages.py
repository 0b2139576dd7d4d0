import pickle

import pytest

from solver.core.cards import CARDS_BY_NAME
from solver.core.errors import IllegalMoveError, InputError
from solver.core.messages import Message, TextStyle
from solver.games.pyramid.game import Pyramid
from solver.games.pyramid.rules import violations
from solver.games.spider.game import Spider
from solver.rendering.display_text import WebStyle


def capture_error(error_type, function, *arguments):
    with pytest.raises(error_type) as caught:
        function(*arguments)
    return caught.value


def test_illegal_move_carries_its_rule_and_values():
    game = Pyramid()
    error = capture_error(IllegalMoveError, game.referee(game.deal(0)).play, "AH+2D")
    assert error.args == (
        Message(violations.WRONG_TOTAL, card=CARDS_BY_NAME["AH"], partner=CARDS_BY_NAME["2D"], total=3),
    )


def test_nested_error_is_formatted_in_each_style_after_pickling():
    game = Pyramid()
    error = capture_error(IllegalMoveError, game.referee(game.deal(0)).replay, ["draw", "TH+2D"])
    error = pickle.loads(pickle.dumps(error))
    assert str(error) == "move 2, TH+2D: TH and 2D make 12, not 13"
    assert WebStyle(game).format_message(error) == "move 2, 10♥︎+2♦︎: 10♥︎ and 2♦︎ make 12, not 13"
    assert WebStyle(game, shows_suits=False).format_message(error) == "move 2, 10+2: 10 and 2 make 12, not 13"


@pytest.mark.parametrize("game", [Spider({"dealing": "when-stuck"}), Pyramid({"waste-only": True})])
def test_legal_moves_formats_no_message(game, monkeypatch):
    monkeypatch.setattr(TextStyle, "format_message", lambda *_: pytest.fail("a message was formatted"))
    assert game.referee(game.deal(0)).legal_moves()


def test_web_style_leaves_user_text_unchanged():
    error = capture_error(InputError, Pyramid, {"passes": "{0} QH ?? --overlap"})
    text = WebStyle(Pyramid()).format_message(error)
    assert text.startswith("“Through the stock” must be ") and text.endswith("not '{0} QH ?? --overlap'")
    assert str(error).startswith("--passes must be ")


def test_web_style_names_rules_without_flags():
    error = capture_error(InputError, Pyramid, {"goal-score": 100, "goal-cards": "4A"})
    expected = "a game has one goal, not both “earn 100 points” and “remove 4 aces”"
    assert WebStyle(Pyramid()).format_message(error) == expected
