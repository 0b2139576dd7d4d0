"""Tests of the choice of schedule, and of the schedules for positions from played games."""

from dataclasses import replace
from functools import cache
from itertools import islice

import pytest

from solver.core.limits import DEFAULT_MEMORY, Limits
from solver.core.search_control import SearchControl
from solver.games.spider.engine.board import encode_position
from solver.games.spider.engine.moves import format_moves
from solver.games.spider.game import SimpleSimon, Spider, Spiderette
from solver.games.spider.search.attempts import ProofAttempt
from solver.games.spider.search.restart_schedule import (
    SCHEDULES,
    iter_attempts,
    iter_beam_attempts,
    select_schedule,
)
from solver.games.spider.search.solve import solve_position

GAME = Spider()


@cache
def get_late_positions():
    """Return the positions just after each of the last four rows, in 20 games of the greedy player."""
    positions = []
    for deal in map(GAME.deal, range(10**9, 10**9 + 20)):
        referee = GAME.referee(deal)
        for move in GAME.expert.play(deal, "greedy", {}, SearchControl()).moves:
            stock_size = len(referee.stock)
            if len(referee.replay([move]).stock) < stock_size <= 40:
                positions.append(referee.position())
    return positions


def test_select_schedule_depends_on_packs_and_rows_left():
    fresh_deals = [game.deal(0) for game in (GAME, Spiderette(), SimpleSimon())]
    assert list(map(select_schedule, fresh_deals)) == ["long", "short", "open"]
    names = {len(position.stock): select_schedule(position) for position in get_late_positions()}
    assert names == {30: "several rows", 20: "several rows", 10: "one row", 0: "no row"}


def test_late_schedules_never_repeat_salt():
    for position in get_late_positions()[:4]:
        attempts = islice(iter_beam_attempts(position, DEFAULT_MEMORY), 12)
        salts = [plan.salt for attempt in attempts for plan in attempt.plans]
        assert salts == list(range(len(salts)))


def test_schedule_proofs_share_memory_limit():
    assert all(sum(plan.percent for plan in schedule.proofs) == 100 for schedule in SCHEDULES.values())


def test_late_schedules_decide_more_than_short_schedule():
    def count_undecided(build_attempts):
        undecided_count = 0
        for position in get_late_positions():
            encoded, budget = encode_position(position, "standard"), 15_000
            for attempt in build_attempts(position):
                result = attempt.run(*encoded, budget, SearchControl())
                budget -= result.node_count
                if result.solution is not None or result.proof or budget <= 0:
                    break
            undecided_count += budget <= 0
        return undecided_count

    late_count = count_undecided(lambda position: iter_attempts(position, 2**26))
    # A pack of four runs selects the schedule for short games.
    short_count = count_undecided(lambda position: iter_attempts(replace(position, pack=(0, 1, 2, 3)), 2**26))
    assert late_count < 0.75 * short_count


def test_probe_completes_valid_solution_sooner_than_proof():
    probe = next(SCHEDULES["no row"].proofs[0].probe.iter_plans(4, 0))
    extra_win_count = 0
    for position in (position for position in get_late_positions() if len(position.stock) == 20):
        encoded = encode_position(position, "standard")
        plain, probed = (
            ProofAttempt(2**26, 8000, probe=plan).run(*encoded, 10**6, SearchControl())
            for plan in (None, probe)
        )
        if probed.solution is not None:
            assert GAME.referee(position).replay(format_moves(probed.solution)).won
            extra_win_count += plain.solution is None
    assert extra_win_count >= 5


@pytest.mark.parametrize("schedule_name", ["one row", "no row"])
def test_late_result_is_independent_of_threads_and_spare_budget(schedule_name):
    def solve(position, limits):
        return replace(
            solve_position(position, "standard", {"search": "auto"}, limits), other_threads_seconds=0
        )

    positions = (position for position in get_late_positions() if select_schedule(position) == schedule_name)
    results = ((position, solve(position, Limits(60_000))) for position in positions)
    position, serial = max(
        (pair for pair in results if pair[1].outcome != "unknown"), key=lambda pair: pair[1].nodes
    )
    assert serial.nodes > 5000
    for limits in (Limits(serial.nodes + 1), Limits(10**7, threads=3)):
        assert solve(position, limits) == serial
