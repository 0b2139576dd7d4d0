from dataclasses import replace

import pytest

from solver import Board
from solver.advisor import determinization, parallel
from solver.advisor.assessment import ScoredLine
from solver.advisor.determinization import SampleOutcomes, SamplingResult
from solver.core.errors import InputError
from solver.games.spider.solver import SpiderSolver
from solver.rendering.hint_text import format_likelihood
from tests.cli_helpers import TYPED_DIRECTORY, run_cli_json


def test_sampling_reports_winnability_above_expert_win_probability():
    hint = run_cli_json("hint --deal", TYPED_DIRECTORY / "spider_mostly_winnable.txt")
    counts = hint["winnable"]
    assert counts["won"] + counts["unwinnable"] + counts["unknown"] == counts["samples"] == 30
    assert counts["won"] >= 26 and hint["lines"][0]["chance"] < 0.85 and hint["rules"] == "standard"
    assert "Samples are no proof" in hint["summary"][0] and hint["go_back"] is hint["looser"] is None


def test_sampling_proves_every_sample_of_lost_position():
    hint = Board("spider", TYPED_DIRECTORY / "spider_lost_whatever_is_hidden.txt").hint()
    assert not hint and "0 won, 30 proved lost, 0 unknown" in str(hint) and "4 suits" in str(hint)


def test_sampling_reports_relaxed_rule_that_changes_outcomes():
    hint = Board("pyramid", TYPED_DIRECTORY / "pyramid_stock_unknown.txt").hint()
    relaxed = hint.data["looser"]
    assert relaxed["rules"] == "passes=3"
    assert relaxed["winnable"]["won"] >= 28 > 5 > hint.data["winnable"]["won"]
    assert "That is with one pass; many apps allow three, and with --passes 3" in str(hint)
    assert hint[0].trials > 100 and "Rules: Pyramid with one pass" in str(hint)


def test_sampling_refines_identically_on_any_core_count(monkeypatch):
    monkeypatch.setattr(determinization, "_SAMPLING_SECONDS", 0.15)  # so that the first pass is not clear
    board, hints, core_counts = Board("spider", TYPED_DIRECTORY / "spider_hard_to_tell.txt"), [], [5, 1]
    for core_count in core_counts:
        monkeypatch.setattr(parallel, "count_usable_cores", lambda count=core_count: count)
        hints.append(board.hint().data)
    assert hints[0] == hints[1] and "Very likely" in hints[0]["summary"][0]
    monkeypatch.setattr(determinization, "_REFINEMENT_SECONDS", 0)
    assert board.hint().data["winnable"]["unknown"] > hints[0]["winnable"]["unknown"]


def test_hint_finds_typed_hard_position_very_likely():
    assert "Very likely" in str(Board("spider", TYPED_DIRECTORY / "spider_hard_to_tell.txt").hint())


def test_sampling_skips_refinement_of_clear_answer(monkeypatch):
    monkeypatch.setattr(determinization, "iter_search_results", None)
    assert Board("spider", seed=0, suits=2).hint(peek=False).data["winnable"]["won"] >= 27


def test_sampling_reports_timeout_after_lines(monkeypatch):
    solve = SpiderSolver.solve

    def solve_after_timeout(self, position, options, limits):
        limits.control.stop()
        return solve(self, position, options, limits)

    monkeypatch.setattr(SpiderSolver, "solve", solve_after_timeout)
    hint = Board("spider", TYPED_DIRECTORY / "spider_hard_to_tell.txt").hint()
    assert hint[0].chance and hint.data["reason"] == "timeout"
    assert "Not known, since the time ran out" in str(hint) and "A longer --timeout" in str(hint)


@pytest.mark.parametrize(
    ("counts", "is_clear"),
    [((28, 0, 2), True), ((26, 2, 2), False), ((18, 4, 8), False), ((0, 28, 2), True), ((2, 26, 2), False)],
)
def test_sample_outcomes_are_clear_if_unknown_samples_cannot_matter(counts, is_clear):
    assert SampleOutcomes(30, *counts).is_clear is is_clear


def test_headline_never_contradicts_chance():
    assessment = Board("spider", seed=0, suits=1).hint(peek=False).assessment
    max_chances = {"Very unlikely": 0.1, "Probably not": 0.4, "Hard to tell": 0.4, "Perhaps": 0.6}
    for won in range(0, 31, 3):
        for unwinnable in range(0, 31 - won, 3):
            outcomes = SampleOutcomes(30, won, unwinnable, 30 - won - unwinnable)
            for chance in map(outcomes.clamp_win_probability, (0.02, 0.2, 0.5, 0.89)):
                sampling, lines = SamplingResult(outcomes, None, None), [ScoredLine(("deal",), chance)]
                headline = format_likelihood(replace(assessment, sampling=sampling, lines=lines))
                assert chance <= max_chances.get(headline, 1)
                assert unwinnable >= 18 or headline not in ("Very unlikely", "Probably not")
                assert unwinnable < 30 or headline == "Very unlikely"


@pytest.mark.parametrize("name", ["spiderette", "pyramid"])
def test_hint_passes_effort_to_expert(name, monkeypatch):
    board, efforts = Board(name, seed=1), []
    expert_type = type(board.game.expert)
    rank_lines = expert_type.rank_lines
    monkeypatch.setattr(
        expert_type, "rank_lines", lambda self, *rest: efforts.append(self.effort) or rank_lines(self, *rest)
    )
    assert board.hint(peek=False, effort=1, budget=100) and efforts == [1] != [board.game.expert.effort]
    with pytest.raises(InputError, match="effort must be a whole number from 1"):
        board.hint(peek=False, effort=0)
