import pytest

from solver.core.errors import IllegalMoveError, InputError
from solver.core.options import parse_options
from solver.games.pyramid.game import Pyramid
from solver.games.pyramid.rules.goals import Goal, parse_goal
from tests.games.pyramid.positions import build_position

POSITION = build_position("KD 6D 7H", stock="AS QS KS")


def create_referee(rules, start=POSITION):
    return Pyramid(parse_options(rules)).referee(start)


@pytest.mark.parametrize(
    "rules, start, moves, score",
    [
        ("standard", POSITION, "", 0),
        ("standard", POSITION, "draw AS+QS KS", 10),
        ("standard", POSITION, "6D+7H", 255),
        ("standard", POSITION, "6D+7H KD", 760),
        ("overlap", build_position("6D 7H"), "6D+7H", 755),
        ("clear=all", build_position("KD", "KS"), "KD KS", 510),
    ],
)
def test_score_counts_removals_and_cleared_rows(rules, start, moves, score):
    assert create_referee(rules, start).replay(moves.split()).score == score


@pytest.mark.parametrize(
    "rules, moves",
    [
        ("goal-score=256", "6D+7H draw AS+QS"),
        ("goal-cards=1Q", "draw AS+QS"),
        ("goal-cards=2K", "6D+7H draw draw KS KD"),
        ("goal-cards=2K clear=all", "6D+7H KD draw draw KS"),
    ],
)
def test_goal_progress_carries_over_to_new_referee(rules, moves):
    referee = create_referee(rules)
    for move in moves.split():
        assert not referee.won
        referee = create_referee(rules, referee.replay([move]).position())
    assert referee.won and not referee.legal_moves()
    assert referee.score == create_referee(rules).replay(moves.split()).score


def test_cleared_pyramid_ends_game_before_goal():
    referee = create_referee("goal-cards=1A").replay(["6D+7H", "KD"])
    assert referee.is_cleared and not referee.won and not referee.legal_moves()
    with pytest.raises(IllegalMoveError, match="the pyramid is cleared"):
        referee.play("draw")


def test_goal_cards_counts_rank_not_value():
    referee = create_referee("faces=ten goal-cards=1T", build_position("KD 3D 3H", "JS TS"))
    assert not referee.replay(["3D+JS"]).won and referee.replay(["3H+TS"]).won


def test_position_has_no_progress_without_goal():
    assert create_referee("standard").replay(["6D+7H"]).position() == build_position("KD", "AS QS KS")
    assert Pyramid({"goal-score": "none", "goal-cards": "none"}).serialized_rules == "standard"


@pytest.mark.parametrize(
    "raw_value, canonical, description",
    [
        ("4A", "4A", "4 aces"),
        (" 1k", "1K", "1 king"),
        ("210", "2T", "2 tens"),
        ("12t", "12T", "12 tens"),
        ("3x6", "36", "3 sixes"),
        (22, "22", "2 twos"),
    ],
)
def test_goal_cards_accepts_each_spelling(raw_value, canonical, description):
    game = Pyramid({"goal-cards": raw_value})
    goal = parse_goal(game.rules)
    assert (
        game.serialized_rules == f"goal-cards={canonical}" and goal.format_amount(goal.amount) == description
    )
    assert Pyramid(parse_options(game.serialized_rules)).rules == game.rules


@pytest.mark.parametrize(
    "raw_value", ["4", "A", "10", "41", "4Z", "4AS", "0A", "-1A", "100A", "A4", "", True]
)
def test_goal_cards_rejects_invalid_values(raw_value):
    with pytest.raises(InputError, match="--goal-cards must be a number from 1 to 99 and then a rank"):
        Pyramid({"goal-cards": raw_value})


@pytest.mark.parametrize("raw_value", [0, -5, 10**7, "many", 2.5])
def test_goal_score_rejects_invalid_values(raw_value):
    with pytest.raises(InputError, match="--goal-score must be a whole number from 1"):
        Pyramid({"goal-score": raw_value})


def test_parse_goal_allows_at_most_one_goal():
    assert parse_goal(Pyramid().rules) is None
    assert parse_goal(Pyramid({"goal-score": "2500"}).rules) == Goal(2500)
    with pytest.raises(InputError, match="not both"):
        parse_goal(Pyramid({"goal-score": 100, "goal-cards": "4A"}).rules)
