from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings

from solver.core.limits import Limits
from solver.core.search_control import SearchControl
from solver.games.spider.beam.buffers import create_tapering_buffers
from solver.games.spider.beam.weights import load_weights
from solver.games.spider.engine.board import encode_position
from solver.games.spider.engine.moves import format_moves
from solver.games.spider.game import SimpleSimon, Spider, Spiderette
from solver.games.spider.proof import exhaustive_search
from solver.games.spider.rules.referee import DEALING_RULES, SpiderReferee
from solver.games.spider.search import solve as solving
from solver.games.spider.search.attempts import AttemptResult, BeamAttempt, ProofAttempt
from solver.games.spider.search.redundant_moves import remove_redundant_moves
from solver.games.spider.search.restart_schedule import DEFAULT_FLAGS, iter_beam_attempts
from solver.games.spider.search.staged_beam import BeamPlan
from tests.cli_helpers import run_cli as command
from tests.cli_helpers import run_cli_json
from tests.games.spider.positions import (
    RANDOM_GENERATORS,
    build_position,
    dealing_strategy,
    format_run,
    generate_endgame,
    generate_small_position,
    is_winnable,
)

LARGE_LIMITS = Limits(10**7)
HARD_DEAL = Spider().deal(4520)
CONSTRAINED_DEAL = Spider().deal(1_000_023_218)


def run_solver(start, dealing, search, limits):
    return solving.solve_position(start, dealing, {"search": search}, limits)


def solve_and_verify(start, dealing="standard", search="auto", limits=LARGE_LIMITS):
    """Solve `start`, replay any solution with the referee, and return the outcome, or why it is unknown."""
    result = run_solver(start, dealing, search, limits)
    assert SpiderReferee(start, dealing).replay(result.moves).won == (result.outcome == "won")
    return result.reason if result.outcome == "unknown" else result.outcome


def check_against_brute_force(start, dealing):
    winnable = is_winnable(start, dealing)
    for pruning in range(exhaustive_search.ALL_PRUNING + 1):
        result = ProofAttempt(2**22, pruning=pruning).run(
            *encode_position(start, dealing), 10**7, SearchControl()
        )
        assert (result.solution is not None, result.proof is None) == (winnable, winnable)
        assert not winnable or SpiderReferee(start, dealing).replay(format_moves(result.solution)).won
    assert solve_and_verify(start, dealing) == ("won" if winnable else "unwinnable")
    assert solve_and_verify(start, dealing, "beam") in ("won", "exhausted")


@settings(max_examples=400)
@given(RANDOM_GENERATORS, dealing_strategy)
def test_solver_matches_brute_force_on_small_games(random, dealing):
    check_against_brute_force(generate_small_position(random), dealing)


@settings(max_examples=40)
@given(RANDOM_GENERATORS, dealing_strategy)
def test_solver_matches_brute_force_on_endgames(random, dealing):
    check_against_brute_force(generate_endgame(random), dealing)


@pytest.mark.parametrize("seed", range(12))
def test_exhaustive_search_never_refutes_beam_solution(seed):
    dealing = ("standard", "relaxed", "when-stuck")[seed % 3]
    game = Spiderette({"suits": 2, "dealing": dealing})
    line = run_solver(game.deal(seed), dealing, "beam", LARGE_LIMITS).moves
    assert line
    for ply in range(0, len(line), 10):
        position = game.referee(game.deal(seed)).replay(line[:ply]).position()
        assert solve_and_verify(position, dealing, "dfs", Limits(20_000)) in ("won", "budget")


@pytest.mark.parametrize("search", ["auto", "beam", "dfs"])
def test_solver_splits_run_to_enable_deal(search):
    start = build_position(
        format_run("S", "K", "2"), format_run("H", "K", "T"), stock="AS " + format_run("H", "9")
    )
    assert solve_and_verify(start, search=search) == "won"


def test_solver_proves_known_lost_positions():
    too_few = build_position(format_run("S", "K", "J"), stock=format_run("S", "T"))
    assert solve_and_verify(too_few) == "unwinnable" and solve_and_verify(too_few, "relaxed") == "won"
    kings_on_top = build_position(
        "<QS> " + format_run("S", "J") + " KS", format_run("H", "Q") + " KH", width=2
    )
    assert solve_and_verify(kings_on_top) == solve_and_verify(kings_on_top, search="dfs") == "unwinnable"
    assert solve_and_verify(kings_on_top, search="beam") == "exhausted"


def test_solver_reports_reason_for_unknown():
    assert solve_and_verify(HARD_DEAL, search="dfs", limits=Limits(10**9, memory=2**16)) == "memory"
    for search in ("auto", "beam", "dfs"):
        result = run_solver(HARD_DEAL, "standard", search, Limits(5000))
        assert (result.outcome, result.reason, result.nodes) == ("unknown", "budget", 5000)
        stopped = Limits(10**9)
        stopped.control.stop()
        assert solve_and_verify(HARD_DEAL, search=search, limits=stopped) == "timeout"


def test_solver_meets_node_and_length_baselines():
    results = [run_solver(Spider().deal(seed), "standard", "auto", LARGE_LIMITS) for seed in range(300)]
    assert all(result.outcome == "won" for result in results)
    assert sum(result.nodes for result in results) < 300 * 4500
    assert np.mean([len(result.moves) for result in results]) <= 180


@pytest.mark.parametrize(("suits", "max_mean_length"), [(1, 118), (2, 138)])
def test_solver_meets_length_baseline_with_fewer_suits(suits, max_mean_length):
    deals = map(Spider({"suits": suits}).deal, range(300))
    assert (
        np.mean([len(run_solver(deal, "standard", "auto", LARGE_LIMITS).moves) for deal in deals])
        <= max_mean_length
    )


def test_solver_meets_simple_simon_node_baseline():
    results = [run_solver(SimpleSimon().deal(seed), "standard", "auto", LARGE_LIMITS) for seed in range(300)]
    assert {result.outcome for result in results} == {"won", "unwinnable"}
    assert np.median([result.nodes for result in results]) < 300


@pytest.mark.parametrize("dealing", DEALING_RULES)
def test_tapering_beam_preserves_solution_path(dealing):
    """Count only wins that exceed the buffers' capacity, so that compaction moved their nodes."""
    tapering = BeamAttempt((BeamPlan(load_weights("wide"), 200, DEFAULT_FLAGS, is_tapering=True),))
    win_count = 0
    for deal in map(Spider().deal, range(5)):
        result = tapering.run(*encode_position(deal, dealing), 10**7, SearchControl())
        if result.solution is not None:
            assert SpiderReferee(deal, dealing).replay(format_moves(result.solution)).won
            win_count += result.node_count > 2 * len(create_tapering_buffers(200).steps)
    assert win_count >= 3


@pytest.mark.parametrize("memory", [2**24, 100 * 2**20, LARGE_LIMITS.memory])
def test_widest_beam_fills_memory_limit(memory):
    max_width = max(
        plan.width
        for beam_attempt in islice(iter_beam_attempts(HARD_DEAL, memory), 20)
        for plan in beam_attempt.plans
    )
    used, fixed = (
        sum(buffer.nbytes for buffer in create_tapering_buffers(width)) for width in (max_width, 1)
    )
    assert 0.8 * memory < used - fixed <= memory


def test_wide_beams_solve_constrained_deal_with_any_thread_count():
    deal, limits = CONSTRAINED_DEAL, Limits(250_000)
    serial, parallel = (
        run_solver(deal, "standard", "auto", replace(limits, threads=count)) for count in (1, 3)
    )
    assert (
        SpiderReferee(deal).replay(serial.moves).won and replace(parallel, other_threads_seconds=0) == serial
    )
    assert solve_and_verify(deal, search="narrow", limits=limits) == "budget"


def test_solver_result_is_independent_of_thread_count():
    for seed in (1_000_028_503, 1_000_011_652, 1_000_011_881):  # each needs more attempts than the last
        serial = run_solver(Spider().deal(seed), "standard", "auto", LARGE_LIMITS)
        for budget in (LARGE_LIMITS.budget, serial.nodes + 1, serial.nodes):
            parallel = run_solver(Spider().deal(seed), "standard", "auto", Limits(budget, threads=3))
            assert replace(parallel, other_threads_seconds=0) == run_solver(
                Spider().deal(seed), "standard", "auto", Limits(budget)
            )
    assert parallel.other_threads_seconds > 0


def test_remove_redundant_moves_drops_reversals_and_indirect_moves():
    start = build_position(format_run("S", "K", "4"), "3S 2S AS")
    decks, boards = encode_position(start, "standard")
    three_of_spades = 10
    redundant_line = [
        three_of_spades | source << 8 | target << 12 | 3 << 16
        for source, target in ((1, 2), (2, 1), (1, 5), (5, 0))
    ]
    assert format_moves(remove_redundant_moves(decks, boards, np.array(redundant_line, np.int32))) == (
        "2-1x3",
    )


def test_remove_redundant_moves_shortens_valid_solutions():
    before = after = 0
    weights = load_weights("brief").copy()
    weights["move"] = 1
    beam_attempt = BeamAttempt((BeamPlan(weights, 64, DEFAULT_FLAGS, 6),))
    for seed in range(20):
        decks, boards = encode_position(Spider().deal(seed), "standard")
        if (solution := beam_attempt.run(decks, boards, 10**7, SearchControl()).solution) is not None:
            line = format_moves(remove_redundant_moves(decks, boards, solution))
            assert SpiderReferee(Spider().deal(seed)).replay(line).won
            before, after = before + len(solution), after + len(line)
    assert after < 0.96 * before


def test_shortening_is_deterministic_and_monotonic_in_effort():
    game = Spider()
    unshortened = run_solver(game.deal(0), "standard", "auto", LARGE_LIMITS)
    options = [{"search": "auto", "shorten": True, "effort": effort} for effort in (1, 1, 2)]
    first, repeated, higher_effort = (
        game.solver.solve(game.deal(0), option_values, Limits(50_000)) for option_values in options
    )
    assert first == repeated and higher_effort.nodes > first.nodes > 50_000  # the budget is for the first win
    assert len(higher_effort.moves) <= len(first.moves) < 0.9 * len(unshortened.moves)
    assert game.referee(game.deal(0)).replay(higher_effort.moves).won


def test_shortening_returns_best_solution_on_timeout(working_directory):
    result = run_cli_json("--game spiderette --seed 1 --shorten --effort 1000 --timeout 1")
    assert (result["outcome"], result["options"]) == ("won", "effort=1000 shorten")


@pytest.mark.parametrize(
    ("arguments", "expected_message"), [("--shortest", "try --shorten"), ("--effort 3", "without --shorten")]
)
def test_option_errors_suggest_shorten(working_directory, arguments, expected_message):
    assert expected_message in command("--seed 1", arguments, status=2).stderr


def test_proof_attempt_resumes_to_same_verdict():
    decks, boards = encode_position(Spiderette().deal(10**9 + 43), "standard")
    uninterrupted = ProofAttempt(2**26).run(decks, boards, 10**6, SearchControl())
    proof, results = None, []
    while not results or not results[-1].proof:
        proof = ProofAttempt(2**26, 500, previous=proof)
        results.append(proof.run(decks, boards, 10**6, SearchControl()))
        assert results[-1].solution is None and len(results) < 500
    assert uninterrupted.proof and len(results) > 3


def test_proof_attempt_does_not_resume_after_out_of_memory():
    decks, boards = encode_position(HARD_DEAL, "standard")
    first = ProofAttempt(2**16)
    assert not first.run(decks, boards, 10**6, SearchControl()).proof
    assert ProofAttempt(2**16, previous=first).run(decks, boards, 10**6, SearchControl()) == AttemptResult(0)
