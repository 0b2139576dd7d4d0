"""Tests of exercise selection and attempt scoring."""

from dataclasses import replace

import pytest

from solver import Board
from solver.advisor.analyzer import Analyzer
from solver.advisor.review import mistakes
from solver.advisor.review.mistakes import STAGES, compute_error_margin, is_complete_attempt
from solver.advisor.review.review import MIN_MISTAKE_COST
from solver.advisor.review.steps import Step
from solver.games import get_game_class
from solver.web.practice.fallback_exercises import find_fallback_exercise
from solver.web.tasks import play_deal, score_practice_attempt, summarize_game_mistakes

SPIDER, SIMON = get_game_class("spider")(), get_game_class("simple-simon")()


def test_summarize_mistakes_matches_review():
    deal = SPIDER.deal(3)
    played = play_deal("tips", SPIDER, deal)
    summary = summarize_game_mistakes(SPIDER, deal, played.moves, is_lost=played.outcome == "lost")
    review = Board.from_position(SPIDER, deal, played.moves).compute_review(
        Analyzer.create(SPIDER), lambda *_: None
    )
    assert sum(summary.stage_costs) == pytest.approx(review.totals.mistakes, abs=0.005)
    assert all(summary.stage_costs[:2])
    clear_mistakes = [
        (step.fork_ply, step.better_line)
        for step in review.worst_mistakes
        if step.mistake_cost >= 2 * MIN_MISTAKE_COST
    ]
    assert clear_mistakes
    assert [(step.start_ply, step.best_line) for step in summary.exercise_steps] == clear_mistakes


def test_summarize_mistakes_counts_resignation_without_exercise():
    moves = play_deal("expert", SPIDER, deal := SPIDER.deal(0)).moves[:1]
    summary = summarize_game_mistakes(SPIDER, deal, moves, is_lost=True)
    assert summary.stage_costs[STAGES.index("giving up")] == sum(summary.stage_costs) > 0.3
    assert not summary.exercise_steps


@pytest.mark.parametrize(
    ("played", "trial_count", "is_exercise"),
    [(0.47, 0, False), (0.45, 0, True), (0.35, 50, False), (0.35, 1000, True)],
)
def test_summarize_mistakes_skips_costs_within_error_margin(monkeypatch, played, trial_count, is_exercise):
    step = Step(
        0, ("deal",), tuple(SPIDER.referee(SPIDER.deal(0)).legal_moves()[:1]), 0.5, played, 0, trial_count
    )
    monkeypatch.setattr(mistakes, "compare_segment_with_line", lambda *_: step)
    assert (
        bool(summarize_game_mistakes(SPIDER, SPIDER.deal(0), ("deal",), is_lost=False).exercise_steps)
        == is_exercise
    )


def test_error_margin_combines_both_sampling_errors():
    assert compute_error_margin(Step(0, (), (), 0.5, 0.5, trial_count=400)) == pytest.approx(
        MIN_MISTAKE_COST + 0.0708, abs=0.001
    )


def test_score_attempt_accepts_line_within_error_margin():
    view = SPIDER.referee(SPIDER.deal(1)).view()
    best, *others = SPIDER.expert.rank_lines(view, 3, Analyzer.create(SPIDER).limits.control)
    near = next(
        advice
        for advice in others
        if 0 < best.win_probability - advice.win_probability < MIN_MISTAKE_COST / 2
    )
    assert score_practice_attempt(SPIDER, view, best.moves, near.moves).is_correct
    assert not score_practice_attempt(SPIDER, view, best.moves, ("deal",)).is_correct


def test_open_game_mistakes_require_proved_loss(monkeypatch):
    exercise = find_fallback_exercise(SIMON, 0)
    (start,) = SIMON.parse_positions(exercise.deal.splitlines())
    view = exercise.create_record(SIMON).start
    moves = exercise.previous_moves + exercise.played_line
    assert SIMON.referee(view).replay(exercise.better_line).won
    assert is_complete_attempt(SIMON, view, exercise.played_line)
    assert (
        score_practice_attempt(SIMON, view, exercise.better_line, exercise.played_line).step.played_chance
        == 0
    )
    solve = Analyzer.solve

    def solve_without_proofs(*arguments):
        result = solve(*arguments)
        return result if result.outcome == "won" else replace(result, outcome="unknown", reason="budget")

    monkeypatch.setattr(Analyzer, "solve", solve_without_proofs)
    summary = summarize_game_mistakes(SIMON, start, moves, is_lost=False)
    assert sum(summary.stage_costs) == 0 and not summary.exercise_steps
    assert score_practice_attempt(SIMON, view, exercise.better_line, exercise.played_line) == (None, False)


def test_is_complete_attempt_rejects_reversible_move_in_open_game():
    referee, cases = SIMON.referee(SIMON.deal(0)), set()
    for move in Board("simple-simon", seed=0).solve().moves[:30]:
        before, after = referee.position(), referee.replay([move]).position()
        is_reversible = any(
            SIMON.referee(after).replay([reverse_move]).position() == before
            for reverse_move in referee.legal_moves()
        )
        cases.add((is_reversible, is_complete_attempt(SIMON, before, (move,))))
    assert cases == {(True, False), (False, True)}
