import pickle
import runpy
from random import Random

import pytest

import solver
from solver.batch.settings import create_settings
from solver.core.player import play_game
from solver.core.search_control import SearchControl
from solver.games import get_game_class
from tests.cli_helpers import ROOT

DealTiming = runpy.run_path(str(ROOT / "examples" / "deal_timing.py"))["DealTiming"]


class Follower(solver.Player):
    """Asks before every move, and checks that each line is legal from the view."""

    effort = None

    def choose(self, view, moves):
        lines = self.expert_lines(view, 3, self.effort)
        for line in lines:
            self.game.referee(view).replay(line.moves)
        return lines[0].moves[0] if lines else None


def play_expert(game, seed, **options):
    options = create_settings(game, player="expert", options=options).options
    return game.expert.play(game.deal(seed), "expert", options, SearchControl())


@pytest.mark.parametrize(
    ("name", "rules", "options", "seed_count"),
    [
        ("spider", {"suits": 4}, {}, 2),
        ("spider", {"suits": 1}, {}, 2),
        ("spiderette", {"suits": 1}, {}, 6),
        ("spiderette", {"suits": 2, "dealing": "relaxed"}, {"effort": 3, "player-seed": 5}, 6),
        ("pyramid", {}, {}, 15),
        ("pyramid", {"passes": 3}, {"effort": 1, "player-seed": 5}, 15),
        ("pyramid", {"passes": "unlimited", "waste-only": True}, {}, 8),
        ("pyramid", {"passes": 3, "goal-cards": "4A"}, {}, 8),
    ],
)
def test_first_lines_are_the_experts_moves(name, rules, options, seed_count):
    game = get_game_class(name)(rules)
    for seed in range(seed_count):
        player = Follower(game, Random(0))
        player.effort = options.get("effort")
        result = play_game(player, game, game.deal(seed), SearchControl(), options.get("player-seed", 0))
        expected = play_expert(game, seed, **options)
        assert (result.outcome, result.moves) == (expected.outcome, expected.moves)


@pytest.mark.parametrize(("name", "rules"), [("spiderette", {"suits": 1}), ("pyramid", {"passes": 3})])
def test_board_lines_are_the_experts_moves(name, rules):
    for seed in range(3):
        board = solver.deal(name, seed, **rules)
        while lines := board.expert_lines():
            for move in lines[0].moves:
                board.push(move)
        assert board.moves == play_expert(board.game, seed).moves


@pytest.mark.parametrize(
    ("name", "rules"),
    [("spiderette", {}), ("pyramid", {"passes": 3}), ("pyramid", {"passes": 3, "goal-cards": "8A"})],
)
def test_lines_ignore_hidden_cards(name, rules):
    board = solver.deal(name, 2, **rules)
    for _ in range(4):
        masked_start = board.game.mask_unseen_cards(board.true_start, board.moves)
        other_start = board.game.sample(masked_start, Random(1))
        assert other_start != board.true_start
        lines, other_lines = (
            [line.moves for line in solver.Board.from_position(board.game, start, board.moves).expert_lines()]
            for start in (board.true_start, other_start)
        )
        assert lines == other_lines
        for move in lines[0]:
            board.push(move)


def test_spider_lines_include_a_flip_and_a_deal_in_descending_chance():
    for seed in range(5):
        board = solver.deal("spider", seed, suits=2)
        assert sorted(line.moves[-1] == "deal" for line in board.expert_lines(count=2)) == [False, True]
        lines = board.expert_lines()
        chances = [line.chance for line in lines]
        assert 2 <= len(set(lines)) == len(lines) <= 8 and len(board.expert_lines(count=1)) == 1
        assert chances == sorted(chances, reverse=True)
        expected = board.game.expert.evaluate_lines(board.position, [lines[0].moves], SearchControl())
        assert chances[0] == pytest.approx(expected[0].win_probability, abs=0.03)
        assert pickle.loads(pickle.dumps(lines)) == lines == board.view().expert_lines()


def test_chance_is_none_in_an_uncalibrated_layout():
    board = solver.deal("spider", 0, layout="8x5")
    assert {line.chance for line in board.expert_lines()} == {None}
    assert pickle.loads(pickle.dumps(board)).expert_lines() == board.expert_lines()


def test_pyramid_lines_include_a_draw_and_a_removal():
    boards = [solver.deal("pyramid", seed, passes=3) for seed in range(20)]
    for board in boards:
        kinds, expected = ({line.moves[-1] == "draw" for line in board.expert_lines(n)} for n in (2, 1000))
        assert kinds == expected
    first, second = next(lines for board in boards if len(lines := board.expert_lines(2)) == 2)
    assert 0 < second.chance <= first.chance < 1


def test_player_searches_a_view_other_than_the_current_one():
    game = get_game_class("spiderette")()
    other_board, results = solver.deal("spiderette", 1), []

    class Lookahead(solver.Player):
        def choose(self, view, moves):
            results.append(self.expert_lines(other_board.position))

    play_game(Lookahead(game, Random(0)), game, game.deal(0), SearchControl())
    assert (
        results == [other_board.expert_lines()] == [Lookahead(game, None).expert_lines(other_board.position)]
    )


def test_stopped_search_is_a_timeout_not_a_resignation():
    game, control = get_game_class("pyramid")({"passes": 3}), SearchControl()

    class Stopped(Follower):
        def choose(self, view, moves):
            control.stop()
            return super().choose(view, moves)

    assert play_game(Stopped(game, Random(0)), game, game.deal(0), control).reason == "timeout"


def test_invalid_arguments_are_named():
    board = solver.deal("spider", 0)
    player = Follower(board.game, Random(0))
    after_deal = board.game.referee(board.position).replay(["deal"]).view()
    for call, expected_message in [
        (lambda: board.expert_lines(count=0), "count must be"),
        (lambda: board.expert_lines(effort=0), "effort must be"),
        (lambda: player.expert_lines(board), "view must be"),
        (lambda: player.expert_lines(after_deal), "face-up card"),
        (solver.deal("simple-simon", 0).expert_lines, "no expert"),
    ]:
        with pytest.raises(solver.InputError, match=expected_message):
            call()


def test_version_includes_the_experts():
    game = get_game_class("spider")()
    settings = create_settings(game, player=f"{ROOT / 'examples' / 'deal_timing.py'}:DealTiming")
    assert settings.version.endswith(game.expert.get_player_version("expert"))


def test_deal_timing_example_changes_when_the_expert_deals():
    game = get_game_class("spiderette")({"suits": 2})
    unchanged, early = (
        play_game(DealTiming(game, Random(0), bonus), game, game.deal(0), SearchControl()).moves
        for bonus in (0, 1)
    )
    assert unchanged == play_expert(game, 0).moves
    assert early.index("deal") < unchanged.index("deal")
