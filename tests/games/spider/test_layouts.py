"""The rule options `--layout`, `--packs` and `--face-up`, through the public interfaces."""

from random import Random

import numpy as np
import pytest

import solver
from solver import Board, InputError
from solver.core.cards import UNKNOWN
from solver.core.options import resolve_options
from solver.core.search_control import SearchControl
from solver.core.shuffle import shuffle_standard
from solver.core.verification import verify_result
from solver.games.spider.game import Spider, Spiderette, WillOTheWisp
from solver.storage.deals import format_saved_game, select_single_deal
from solver.web.studies.creation import change_rules, create_blank_study
from solver.web.studies.text_format import parse_study
from tests.cli_helpers import run_cli
from tests.games.spider.positions import generate_layout_rules

RANDOM_GAMES = [Spider(generate_layout_rules(Random(seed))) for seed in range(12)]
EXTREME_GAMES = [
    Spider(rules)
    for rules in ({"layout": "2x1"}, {"layout": "103+1"}, {"layout": "4x11+6x10", "face-up": True})
]
UNTRAINED_RULES = {"layout": "8x3", "packs": 1, "suits": 1}


@pytest.mark.parametrize(
    ("spelling", "expected_rules"),
    [
        ("6+6+6+6+5+5+5+5+5+5", "standard"),
        ("2x6 + 2X6 + 6×5", "standard"),
        ("3+2x3+04*3", "layout=7x3"),
        ("1x1+1x2+3", "layout=1+2+3"),
        ("2+1+2", "layout=2+1+2"),
    ],
)
def test_layout_has_one_stored_spelling(spelling, expected_rules):
    assert Spider({"layout": spelling, "packs": 2}).serialized_rules == expected_rules


@pytest.mark.parametrize(
    ("rules", "expected_message"),
    [
        *(({"layout": text}, "2 to 10 columns") for text in ("11x3", "9", "3+0", "0x3+2x2", "", "7x", "٧x3")),
        ({"layout": "9999x9+" * 5000}, "2 to 10 columns"),
        ({"layout": "10x11"}, "needs 110 cards, more than the 104 of 2 packs"),
        ({"packs": 1}, "4x6.6x5 needs 54 cards, more than the 52 of 1 pack"),
        ({"packs": 3}, "must be 1 or 2"),
    ],
)
def test_invalid_layout_error_names_limit(rules, expected_message):
    with pytest.raises(InputError, match=expected_message):
        Spider(rules)


def test_layout_is_dealt_row_by_row():
    cards, deal = shuffle_standard(5, 52, 4), Spider({"layout": "2+1+3", "packs": 1}).deal(5)
    assert deal.columns == ((cards[0], cards[3]), (cards[1],), (cards[2], cards[4], cards[5]))
    assert (deal.down, deal.stock) == ((1, 0, 2), tuple(cards[6:]))
    assert WillOTheWisp().deal(5) == Spiderette({"layout": "7x3"}).deal(5)


def test_face_up_shows_columns_but_not_stock():
    game = Spider({"face-up": True})
    view = game.referee(game.deal(7, "pysol")).view()
    assert view.columns == Spider().deal(7, "pysol").columns and set(view.stock) == {UNKNOWN}
    assert list(Spider({"layout": "10x5"}).numberings) == ["standard"]


@pytest.mark.parametrize("game", RANDOM_GAMES + EXTREME_GAMES, ids=lambda game: game.serialized_rules)
def test_saved_game_restores_layout(game):
    referee = game.referee(game.deal(3))
    for position in (game.deal(3), referee.view(), referee.replay(referee.legal_moves()[-1:]).position()):
        deal = select_single_deal(Spider(), None, "standard", [format_saved_game(game, position, ())])
        assert (deal.game.rules, deal.position) == (game.rules, position)
    piles = game.build_layout(game.deal(3)).piles
    assert len({(pile.x, pile.y) for pile in piles}) == len(piles) and min(pile.x for pile in piles) >= 0


@pytest.mark.parametrize("player", ["random", "greedy", "tips", "expert"])
def test_players_finish_legal_games_on_any_layout(player):
    for game in RANDOM_GAMES + EXTREME_GAMES:
        overrides = {"effort": 1} if player in ("tips", "expert") else {}
        options = resolve_options(game.players[player], overrides, player)
        result = game.expert.play(game.deal(1), player, options, SearchControl())
        assert verify_result(result, game.referee(game.deal(1))).outcome in ("won", "lost")


def test_sweep_merges_spellings_and_skips_impossible_rules(working_directory):
    command = "--layout 10x6,9x2,2+8x2 --packs 1,2 --seeds 0-1 --player greedy --jobs 1 --out sweep"
    assert "Left out 1 combination of rules: --layout 10x6 needs 60" in run_cli(command).stderr
    table = solver.report(solver.load("sweep"))
    assert table[["layout", "packs"]].to_numpy().tolist() == [["9x2", 1], ["9x2", 2], ["10x6", 2]]
    assert (working_directory / "sweep" / "spider_suits-4_layout-9x2-packs-1_greedy.parquet").is_dir()
    run_cli("check sweep")


def test_untrained_layout_has_no_chances_and_says_why():
    board = Board("spider", seed=0, **UNTRAINED_RULES)
    hint = board.hint(peek=False)
    assert hint and {line.chance for line in hint} == {None}
    assert "checked only for" in " ".join(hint.data["summary"])
    board.push(hint[0].moves[0])
    review = board.review()
    assert review.empty and (review.attrs["reason"], review.attrs["last_winnable"]) == ("uncalibrated", 1)
    with pytest.raises(InputError, match="grading is not available.*checked only for"):
        solver.grade("spider", range(3), **UNTRAINED_RULES)


def test_trained_layout_has_chances_under_any_game_name():
    assert Spider({"layout": "1+2+3+4+5+6+7", "packs": 1}).uncalibrated_reason is None
    assert Spider({"face-up": True}).uncalibrated_reason


@pytest.mark.parametrize("is_face_up", [False, True])
def test_luck_has_zero_mean_on_untrained_layout(is_face_up):
    """The actual cards must be exchangeable with the samples, so they exceed a sample half the time."""
    game, comparisons = Spider({**UNTRAINED_RULES, "suits": 2, "face-up": is_face_up}), []
    for seed in range(25):
        moves = game.expert.play(game.deal(seed), "greedy", {}, SearchControl()).moves
        reveals = game.expert.evaluate_reveals(game.deal(seed), moves, is_dealt=True)
        assert not is_face_up or len(reveals) == moves.count("deal")
        comparisons += [np.sign(np.subtract(actual, sampled)).mean() for actual, sampled, _ in reveals]
    assert abs(np.mean(comparisons)) < 3 * np.std(comparisons) / len(comparisons) ** 0.5


def test_study_keeps_its_shape_under_other_rules():
    study = create_blank_study(Spider())
    with pytest.raises(InputError, match="10 columns.*does not fit that layout"):
        change_rules(study, Spider({"layout": "7x3"}))
    assert not any(change_rules(study, Spider({"face-up": True})).start.down)
    pasted = parse_study(Spider().write(Spider().deal(0)), Spider({"layout": "7x3"}))
    assert pasted.game.serialized_rules == "standard"
