"""Tests of adaptive width, early abort and checkpoints."""

import numpy as np
import pytest

from solver.core.search_control import SearchControl
from solver.games.spider.beam.weights import load_weights
from solver.games.spider.engine.board import encode_position
from solver.games.spider.engine.moves import format_moves
from solver.games.spider.game import Spider
from solver.games.spider.rules.referee import DEALING_RULES, SpiderReferee
from solver.games.spider.search.attempts import NO_LIMIT, BeamAttempt
from solver.games.spider.search.restart_schedule import DEFAULT_FLAGS, iter_beam_attempts
from solver.games.spider.search.staged_beam import BeamPlan

DEALS = [Spider().deal(seed) for seed in range(10**9, 10**9 + 100)]


def build_plan(width=10, salt=0, **thresholds):
    """Return a plan with the `quick` weights, in which only the given `thresholds` are enabled."""
    weights = load_weights("quick").copy()
    for name in ("full_width_misfits", "resume_misfits", "abort_misfits"):
        weights[name] = thresholds.get(name, 0)
    return BeamPlan(weights, width, DEFAULT_FLAGS, salt)


def run_on_deals(beam_attempt, deals=DEALS, dealing="standard"):
    return [beam_attempt.run(*encode_position(deal, dealing), NO_LIMIT, SearchControl()) for deal in deals]


def get_node_counts(results):
    return np.array([result.node_count for result in results])


def get_win_flags(results):
    return np.array([result.solution is not None for result in results])


def test_adaptive_width_saves_nodes_and_keeps_wins():
    baseline, narrowed = (
        run_on_deals(BeamAttempt((build_plan(20, full_width_misfits=threshold),))) for threshold in (0, 20)
    )
    assert (
        get_node_counts(narrowed).sum() < 0.9 * get_node_counts(baseline).sum()
        and get_win_flags(narrowed).sum() > 0.9 * get_win_flags(baseline).sum()
    )


def test_abort_threshold_saves_nodes_only_when_reached():
    baseline, high_threshold, low_threshold = (
        run_on_deals(BeamAttempt((build_plan(abort_misfits=threshold),))) for threshold in (0, 104, 35)
    )
    assert (get_node_counts(high_threshold) == get_node_counts(baseline)).all()
    assert (get_node_counts(low_threshold) <= get_node_counts(baseline)).all() and get_node_counts(
        low_threshold
    ).sum() < 0.9 * get_node_counts(baseline).sum()


def test_checkpoint_resume_costs_less_than_restart():
    first = run_on_deals(BeamAttempt((build_plan(),)))
    failed = [deal for deal, won in zip(DEALS, get_win_flags(first), strict=True) if not won]
    is_failed = ~get_win_flags(first)
    restarted, resumed = (
        get_node_counts(
            run_on_deals(BeamAttempt((build_plan(), build_plan(salt=1, resume_misfits=threshold))), failed)
        )
        - get_node_counts(first)[is_failed]
        for threshold in (0, 104)
    )
    assert len(failed) > 10 and resumed.sum() < 0.5 * restarted.sum()


@pytest.mark.parametrize("dealing", DEALING_RULES)
def test_quick_attempt_is_valid_and_independent_of_deal_order(dealing):
    beam_attempt = next(iter_beam_attempts(DEALS[0], 0))
    forwards, backwards = (run_on_deals(beam_attempt, deals, dealing) for deals in (DEALS, DEALS[::-1]))
    assert (get_node_counts(forwards) == get_node_counts(backwards)[::-1]).all() and get_win_flags(
        forwards
    ).sum() > 90
    for deal, result in zip(DEALS, forwards, strict=True):
        assert (
            result.solution is None or SpiderReferee(deal, dealing).replay(format_moves(result.solution)).won
        )
