import _thread
import threading
import time
from functools import cache

import pytest

from solver import Board
from solver.advisor.analyzer import Analyzer
from solver.core.clock import CLOCK
from solver.core.errors import SolverError
from solver.core.limits import Limits
from solver.core.results import SearchResult
from solver.core.search_control import SearchControl
from solver.games import get_game_class
from solver.games.pyramid.players import advice
from tests.cli_helpers import TYPED_DIRECTORY, wait_until

PYRAMID = get_game_class("pyramid")()
STOPPED_CONTROL = SearchControl()
STOPPED_CONTROL.stop()


def create_analyzer(game, **limits):
    return Analyzer.create(game, limits=Limits(**limits))


@cache
def is_winnable(position):
    """Decide a Pyramid position by exhaustive search with the referee."""
    referee = PYRAMID.referee(position)
    after = (PYRAMID.referee(position).replay([move]).position() for move in referee.legal_moves())
    return referee.won or any(map(is_winnable, after))


def test_verdicts_match_brute_force_in_pyramid_endgames():
    analyzer, outcomes = create_analyzer(PYRAMID), set()
    for deal in map(PYRAMID.deal, range(60)):
        if solution := analyzer.solve(deal).moves:
            position = PYRAMID.referee(deal).replay(solution[:-12]).position()
            verdicts = analyzer.compute_verdicts(position)
            assert set(verdicts.move_results) == set(PYRAMID.referee(position).legal_moves())
            for move, result in verdicts.move_results.items():
                after = PYRAMID.referee(position).replay([move]).position()
                assert result.outcome == ("won" if is_winnable(after) else "unwinnable")
                outcomes.add(result.outcome)
    assert outcomes == {"won", "unwinnable"}


def test_verdict_solutions_start_with_their_move_and_win():
    game = get_game_class("spider")({"suits": 2})
    analyzer = create_analyzer(game)
    solution = analyzer.solve(game.deal(0)).moves
    position = game.referee(game.deal(0)).replay(solution[: len(solution) // 2]).position()
    verdicts = analyzer.compute_verdicts(position)
    wins = {move: result.moves for move, result in verdicts.move_results.items() if result.outcome == "won"}
    assert verdicts.result.moves == wins[verdicts.result.moves[0]] == analyzer.solve(position).moves
    for move, moves in wins.items():
        assert moves[0] == move and game.referee(position).replay(moves).won


@pytest.mark.parametrize(
    ("limit", "reason"), [({"budget": 1}, "budget"), ({"control": STOPPED_CONTROL}, "timeout")]
)
def test_verdicts_are_unknown_at_search_limit(limit, reason):
    game = get_game_class("spider")()
    verdicts = create_analyzer(game, **limit).compute_verdicts(game.deal(0))
    results = [verdicts.result, *verdicts.move_results.values()]
    assert {(result.outcome, result.reason) for result in results} == {("unknown", reason)}


@pytest.mark.parametrize("moves", [("KS",), ("draw",)])
def test_verdicts_reject_invalid_solution(monkeypatch, moves):
    monkeypatch.setattr(PYRAMID.solver, "solve", lambda *_: SearchResult("won", moves))
    with pytest.raises(SolverError, match="the referee"):
        create_analyzer(PYRAMID).compute_verdicts(PYRAMID.deal(0))


@pytest.mark.parametrize(
    ("name", "rules", "expected_text"),
    [
        ("pyramid_needs_three_passes", {}, "with one pass; many apps allow three, and --passes 3 wins it."),
        ("pyramid_needs_three_passes", {"faces": "ten"}, "(under --faces ten); many apps allow three, but"),
        (
            "spider_too_few_to_deal",
            {},
            "empty column; many apps allow a deal at any time, and --dealing relaxed wins",
        ),
    ],
)
def test_unwinnable_verdict_names_active_rule(name, rules, expected_text):
    board = Board(name.partition("_")[0], TYPED_DIRECTORY / f"{name}.txt", **rules)
    assert expected_text in str(board.hint())
    assert board.game.suggest_rule_relaxation(board.true_position).current_rule in str(board.solve())


def test_board_infers_last_unknown_spider_card():
    board = Board("spider", TYPED_DIRECTORY / "spider_one_unknown.txt")
    assert board.hint().data["outcome"] == board.solve().outcome == "won"


def test_board_infers_last_unknown_pyramid_card():
    board = Board("pyramid", seed=1, passes=3)
    assert Board("pyramid", board.text()[:-2] + "??", passes=3).solve() == board.solve()


@pytest.mark.parametrize("name", ["pyramid", "spiderette"])
def test_hint_timeout_stops_expert_and_omits_probabilities(name, monkeypatch):
    view = Board(name, seed=1).view()
    original = view.game.expert.rank_lines

    def rank_after_timeout(position, count, control):
        wait_until(lambda: control.stopped)
        return original(position, count, control)

    monkeypatch.setattr(view.game.expert, "rank_lines", rank_after_timeout)
    hint = view.hint(timeout=0.01)
    assert hint and {line.chance for line in hint} == {None}
    assert "The time ran out" in str(hint) and hint.data["reason"] == "timeout"


def test_pyramid_expert_skips_rollouts_when_stopped(monkeypatch):
    games, original = [], advice.run_rollout
    monkeypatch.setattr(
        advice, "run_rollout", lambda *arguments: games.append(arguments) or original(*arguments)
    )
    PYRAMID.expert.rank_lines(PYRAMID.referee(PYRAMID.deal(1)).view(), 3, STOPPED_CONTROL)
    assert 0 < len(games) <= 3


def test_limits_stop_task_on_interrupt_and_exclude_compile_time():
    controls = []

    def interrupt_task(limits):
        controls.append(limits.control)
        _thread.interrupt_main()
        wait_until(lambda: limits.control.stopped)

    def simulate_compilation(limits):
        with CLOCK.pause():
            time.sleep(2.3)
        return limits.control.stopped

    if threading.current_thread() is threading.main_thread():
        with pytest.raises(KeyboardInterrupt):
            Limits().run(interrupt_task)
        assert controls[0].stopped
    assert Limits(timeout=2).run(simulate_compilation) is False
