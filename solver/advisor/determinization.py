"""Estimates of winnability by determinization: solving random assignments of the unknown cards."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from random import Random
from typing import Literal, Self

from solver.advisor.analyzer import Analyzer
from solver.advisor.parallel import iter_search_results
from solver.core.game import Game
from solver.core.probability import compute_lower_bound
from solver.core.results import SearchResult

SAMPLE_COUNT = 30
GOAL_SAMPLE_COUNT = 9
_NEGLIGIBLE_FRACTION = 0.1  # of the samples
_MAX_CLEAR_UNKNOWN_FRACTION = 0.07  # of the samples, in an answer that needs no refinement
_MIN_RELAXED_GAIN = 0.2  # the fraction of the samples that a relaxed rule must gain to be reported
_BUDGET_GROWTH = 4  # of an undecided sample's budget, from one round to the next

# Search budgets in nominal seconds. Multiplying by `nodes_per_second` keeps the results deterministic.
_SAMPLING_SECONDS = 0.3
_REFINEMENT_SECONDS = 12.0  # summed over all cores
_RELAXED_RULE_SECONDS = 0.15
_GOAL_ESTIMATE_SECONDS = 0.4

type Likelihood = Literal["very likely", "likely", "possible", "undecided", "unlikely", "very unlikely"]


@dataclass(frozen=True)
class SampleOutcomes:
    """The number of samples with each outcome."""

    sample_count: int
    won: int
    unwinnable: int
    unknown: int

    @classmethod
    def from_results(cls, results: Sequence[SearchResult]) -> Self:
        counts = Counter(result.outcome for result in results)
        return cls(len(results), counts["won"], counts["unwinnable"], counts["unknown"])

    @property
    def has_few_wins(self) -> bool:
        """Return whether at most `_NEGLIGIBLE_FRACTION` of the samples were won."""
        return self.won <= _NEGLIGIBLE_FRACTION * self.sample_count

    @property
    def is_clear(self) -> bool:
        """Return whether few samples are unknown, and no outcome of those can change the likelihood."""
        best_case = SampleOutcomes(self.sample_count, self.won + self.unknown, self.unwinnable, 0)
        worst_case = SampleOutcomes(self.sample_count, self.won, self.unwinnable + self.unknown, 0)
        return (
            self.unknown <= _MAX_CLEAR_UNKNOWN_FRACTION * self.sample_count
            and best_case.classify_likelihood() == worst_case.classify_likelihood()
        )

    def classify_likelihood(self, win_probability: float = 0.0) -> Likelihood:
        """Classify the probability that the position is winnable.

        The expert's `win_probability` without undo, from 0 to 1, is a lower bound on it.
        """
        low = max(self.won / self.sample_count, win_probability)
        high = max((self.won + self.unknown) / self.sample_count, win_probability)
        if low >= 0.6:
            return "very likely" if low >= 0.9 else "likely"
        if high <= 0.4:
            return "very unlikely" if high <= 0.1 else "unlikely"
        return "undecided" if low < 0.4 and self.unknown > min(self.won, self.unwinnable) else "possible"

    def clamp_win_probability(self, win_probability: float) -> float:
        """Limit `win_probability` to the one-sided 95% upper bound that the proved losses put on it."""
        if win_probability <= 1 - self.unwinnable / self.sample_count:
            return win_probability
        return min(win_probability, 1 - compute_lower_bound(self.unwinnable, self.sample_count, 0.9))


@dataclass(frozen=True)
class GoalEstimate:
    """The median, over samples, of the best progress towards a goal that this board cannot reach."""

    value: int
    amount: str  # `value` as display text
    needed: str  # the remainder of the goal, as display text
    sample_count: int
    clearable_count: int  # samples in which the board can be cleared


@dataclass(frozen=True)
class SamplingResult:
    outcomes: SampleOutcomes
    relaxed_outcomes: SampleOutcomes | None  # under the relaxed rule, if it wins significantly more samples
    goal_estimate: GoalEstimate | None  # None unless the game has a goal that is probably unreachable


def solve_samples[P](
    analyzer: Analyzer[P],
    position: P,
    refine: bool,
    search_scale: int,
    on_update: Callable[[SampleOutcomes], None],
) -> SamplingResult:
    """Solve `SAMPLE_COUNT` determinizations of `position`, and retry under the relaxed rule if many lose.

    With `refine`, the samples that a short pass leaves unknown are searched again, with a budget that
    `search_scale` >= 1 multiplies. `on_update` is called whenever one of those is decided.
    """
    analyzer, samples = analyzer.without_slow_options, generate_samples(analyzer.game, position, SAMPLE_COUNT)
    nodes_per_second = analyzer.game.solver.nodes_per_second
    if analyzer.limits.budget:
        results = list(iter_search_results(analyzer, Analyzer.solve, samples, analyzer.limits.budget))
    else:
        searches = [(sample, ()) for sample in samples]
        results = analyzer.solve_many(searches, int(_SAMPLING_SECONDS * nodes_per_second))
        if refine:
            budget = int(search_scale * _REFINEMENT_SECONDS * nodes_per_second)
            _refine_results(analyzer, samples, results, budget, on_update)
    outcomes, relaxed_analyzer = SampleOutcomes.from_results(results), analyzer.with_relaxed_rule(position)
    is_goal_unreachable = (
        analyzer.game.get_goal_progress(position)
        and outcomes.unwinnable >= (1 - _NEGLIGIBLE_FRACTION) * SAMPLE_COUNT
    )
    goal_estimate = (
        _estimate_goal_progress(analyzer, samples[:GOAL_SAMPLE_COUNT]) if is_goal_unreachable else None
    )
    if relaxed_analyzer is None or outcomes.unwinnable < _MIN_RELAXED_GAIN * SAMPLE_COUNT:
        return SamplingResult(outcomes, None, goal_estimate)
    # Only a proved loss can be a gain, since an unknown sample may be winnable under either rule.
    pairs = zip(samples, results, strict=True)
    lost_searches = [(sample, ()) for sample, result in pairs if result.outcome == "unwinnable"]
    relaxed_outcomes = SampleOutcomes.from_results(
        [
            result for result in results if result.outcome != "unwinnable"
        ]  # A win holds under the relaxed rule.
        + relaxed_analyzer.solve_many(lost_searches, int(_RELAXED_RULE_SECONDS * nodes_per_second))
    )
    is_significant = relaxed_outcomes.won - outcomes.won >= _MIN_RELAXED_GAIN * SAMPLE_COUNT
    return SamplingResult(outcomes, relaxed_outcomes if is_significant else None, goal_estimate)


def _refine_results[P](
    analyzer: Analyzer[P],
    samples: list[P],
    results: list[SearchResult],
    budget: int,
    on_update: Callable[[SampleOutcomes], None],
) -> None:
    """Replace unknown `results` in rounds of growing budgets, until they are clear or `budget` is spent."""
    outcomes = SampleOutcomes.from_results(results)
    while not (outcomes.is_clear or analyzer.timed_out):
        if not (pending := [index for index, result in enumerate(results) if result.reason == "budget"]):
            return
        search_budget = _BUDGET_GROWTH * max(1, *(results[index].nodes for index in pending))
        if search_budget > budget:
            return
        pending_samples = [samples[index] for index in pending]
        with closing(
            iter_search_results(analyzer, Analyzer.solve, pending_samples, search_budget)
        ) as retries:
            for index, result in zip(pending, retries, strict=True):
                results[index] = result
                budget -= result.nodes
                if result.outcome != "unknown":
                    on_update(outcomes := SampleOutcomes.from_results(results))
                if outcomes.is_clear or search_budget > budget:
                    return


def _estimate_goal_progress[P](analyzer: Analyzer[P], samples: list[P]) -> GoalEstimate | None:
    """Return the median best result of `samples`, or None if there is no result or the timeout expired."""
    game = analyzer.game
    budget = int(_GOAL_ESTIMATE_SECONDS * analyzer.game.solver.nodes_per_second) // len(samples)
    results = [(best, sample) for sample in samples if (best := analyzer.find_best_result(sample, budget))]
    if not results or analyzer.timed_out:
        return None
    best, sample = sorted(results, key=lambda pair: pair[0].value)[len(results) // 2]
    progress = game.get_goal_progress(game.referee(sample).replay(best.moves).position())
    clearable_count = sum(result.clears_board or result.best_clearing is not None for result, _ in results)
    return progress and GoalEstimate(
        best.value, best.value_text, progress.needed, len(results), clearable_count
    )


def generate_samples[P](game: Game[P], position: P, count: int) -> list[P]:
    """Return `count` determinizations of `position`. The fixed seed makes hints reproducible."""
    random = Random(0)
    return [game.sample(position, random) for _ in range(count)]
