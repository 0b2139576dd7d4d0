"""Paired comparison of two win rates on the same deals."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.optimize import brentq
from scipy.special import bdtr, betainc, betaincinv, ndtr, softmax

from solver.analysis.rates import validate_confidence
from solver.analysis.tables import Run, collect_parts
from solver.core.errors import InputError
from solver.core.probability import compute_lower_bound
from solver.core.results import OUTCOMES
from solver.storage.aggregation import iter_unique_rows
from solver.storage.legacy import AggregationKey
from solver.storage.run_key import RunKey

# A quadrature rule over a distribution's quantiles: the trapezoid rule in normal scores.
_NORMAL_SCORES = np.linspace(-8, 8, 161)
_QUANTILE_LEVELS, _QUANTILE_WEIGHTS = ndtr(_NORMAL_SCORES), softmax(-(_NORMAL_SCORES**2) / 2)


class Comparison(NamedTuple):
    """The first rate minus the second. Each end of the interval assumes the worst case for unknown deals."""

    deals: int
    both: int
    only_first: int
    only_second: int
    neither: int
    unknown: int  # deals unknown in either run; the four counts above treat them as not won
    difference: float
    low: float
    high: float
    p: float  # of McNemar's exact test, two-sided


class RunOutcomes(NamedTuple):
    """One run of a comparison: its sorted seeds and their outcomes."""

    run_key: RunKey
    version: str  # of the player
    seeds: np.ndarray
    outcomes: np.ndarray  # as indices into OUTCOMES

    def is_same(self, other: RunOutcomes) -> bool:
        return self[:2] == other[:2] and all(map(np.array_equal, self[2:], other[2:], strict=True))


def compare(first: Run, second: Run, confidence: float = 0.95) -> Comparison:
    """Compare two runs on the deals that both have. Their suits, rules and players may differ."""
    return compare_runs(load_single_run(first), load_single_run(second), confidence)


def load_single_run(run: Run) -> RunOutcomes:
    """Return the outcomes of `run`. Raise InputError if it contains more than one group."""
    first, *others = load_run_groups(run)
    if others:
        differences = "; ".join(first.run_key.list_differences(others[0].run_key))
        raise InputError(
            "one side of a comparison mixes two runs: "
            + (differences or "they are of two versions of the player")
        )
    return first


def load_run_groups(run: Run) -> list[RunOutcomes]:
    """Return the outcomes of each group in `run`, in the order of `report`."""
    chunks: dict[AggregationKey, list[tuple[np.ndarray, np.ndarray]]] = defaultdict(list)
    part_indices: dict[AggregationKey, int] = {}
    for group, rows in iter_unique_rows(collect_parts([run])):
        group.require_valid()
        outcomes = pc.index_in(rows["outcome"], pa.array(OUTCOMES)).to_numpy().astype(np.int8)
        chunks[group].append((rows["seed"].to_numpy().copy(), outcomes))
        part_indices.setdefault(group, rows["part"][0].as_py())
    if not chunks:
        raise InputError("there are no rows yet")
    return [
        RunOutcomes(group.run_key, group.version, *map(np.concatenate, zip(*chunks[group], strict=True)))
        for group in sorted(part_indices, key=part_indices.__getitem__)
    ]


def compare_runs(first: RunOutcomes, second: RunOutcomes, confidence: float = 0.95) -> Comparison:
    """Compare two loaded runs on their common seeds."""
    for name in ("game", "numbering"):
        if (first_value := getattr(first.run_key, name)) != (second_value := getattr(second.run_key, name)):
            raise InputError(f"the runs share no deal: their {name} is {first_value} and {second_value}")
    indices = np.searchsorted(second.seeds, first.seeds).clip(max=len(second.seeds) - 1)
    is_shared = second.seeds[indices] == first.seeds
    if not is_shared.any():
        raise InputError("the runs share no deal: they have no seed in common")
    names = np.array(OUTCOMES, object)
    return compare_outcomes(
        names[first.outcomes[is_shared]], names[second.outcomes[indices[is_shared]]], confidence
    )


def compare_many(runs: Mapping[str, Run] | Run, base: Run, confidence: float = 0.95) -> pd.DataFrame:
    """Return one row per run in `runs`, compared with `base`.

    `runs` is a mapping from names to runs, or a sweep, in which `base` itself is skipped. The intervals and
    `p` have the Bonferroni correction for the number of comparisons.
    """
    second = load_single_run(base)
    if isinstance(runs, Mapping):
        return compare_with_base(
            [(name, load_single_run(run)) for name, run in runs.items()], second, confidence
        )
    others = [side for side in load_run_groups(runs) if not side.is_same(second)]
    return compare_with_base([(str(side.run_key), side) for side in others], second, confidence)


def compare_with_base(
    named_runs: Sequence[tuple[str, RunOutcomes]], base: RunOutcomes, confidence: float = 0.95
) -> pd.DataFrame:
    """Return one Bonferroni-corrected comparison with `base` per (name, run) pair."""
    if not named_runs:
        raise InputError("there is no run to compare")
    validate_confidence(confidence)
    corrected_confidence = 1 - (1 - confidence) / len(named_runs)
    table = pd.DataFrame(
        [
            {"name": name, **compare_runs(side, base, corrected_confidence)._asdict()}
            for name, side in named_runs
        ]
    )
    return table.assign(p=(table["p"] * len(named_runs)).clip(upper=1))


def compare_outcomes(first: np.ndarray, second: np.ndarray, confidence: float = 0.95) -> Comparison:
    """Compare two aligned arrays of outcome names."""
    validate_confidence(confidence)
    deal_count = len(first)
    won, unknown = (first == "won", second == "won"), (first == "unknown", second == "unknown")
    only_first, only_second = _count_discordant(*won)
    worst_case = _count_discordant(won[0], won[1] | unknown[1])
    best_case = _count_discordant(won[0] | unknown[0], won[1])
    both = int((won[0] & won[1]).sum())
    return Comparison(
        deals=deal_count,
        both=both,
        only_first=only_first,
        only_second=only_second,
        neither=deal_count - both - only_first - only_second,
        unknown=int((unknown[0] | unknown[1]).sum()),
        difference=(only_first - only_second) / deal_count,
        low=compute_difference_bound(*worst_case, deal_count, confidence),
        high=0.0 - compute_difference_bound(best_case[1], best_case[0], deal_count, confidence),
        p=min(
            1.0, 2 * _compute_sign_test_p(*worst_case), 2 * _compute_sign_test_p(best_case[1], best_case[0])
        ),
    )


def _count_discordant(first: np.ndarray, second: np.ndarray) -> tuple[int, int]:
    """Return the numbers of deals won only in `first`, and only in `second`."""
    return int((first & ~second).sum()), int((second & ~first).sum())


def _compute_sign_test_p(ahead: int, behind: int) -> float:
    """Return the one-sided p-value of the sign test for `ahead` wins against `behind`."""
    return float(bdtr(behind, ahead + behind, 0.5)) if ahead else 1.0


def compute_difference_bound(ahead: int, behind: int, deal_count: int, confidence: float = 0.95) -> float:
    """Return the lower end of the two-sided interval for a paired difference of rates (Gaffke's bound).

    `ahead` and `behind` count the deals that only the first run won, and only the second. The bound is a
    quantile of the mean difference under Dirichlet weights, with one more deal behind. That mean is at most 0
    with the one-sided p of McNemar's exact test, so the interval and the test agree.
    """
    tie_count, tail_probability = deal_count - ahead - behind, (1 - confidence) / 2
    if not ahead:
        return compute_lower_bound(tie_count, deal_count, confidence) - 1
    if not tie_count:
        bound = 2 * compute_lower_bound(ahead, deal_count, confidence) - 1
    else:
        cdf = _build_difference_cdf(ahead, behind + 1, tie_count)
        bound = float(brentq(lambda difference: cdf(difference) - tail_probability, -1, 1, xtol=1e-14))
    # Quadrature error must not move the bound across 0.
    is_significant = _compute_sign_test_p(ahead, behind) < tail_probability
    return max(bound, math.ulp(0)) if is_significant else min(bound, 0.0)


def _build_difference_cdf(ahead: int, behind: int, tie_count: int) -> Callable[[float], float]:
    """Return the CDF of X - Y, where (X, Y, Z) is Dirichlet with these three positive parameters.

    X - Y is the product of two independent factors: the discordant weight X + Y, and the lead within it,
    from -1 to 1. The integral runs over the factor with less relative variance, so its integrand is smooth.
    """
    discordant_count = ahead + behind
    if (ahead - behind) ** 2 * tie_count <= 4 * ahead * behind * (discordant_count + tie_count):
        weights = betaincinv(discordant_count, tie_count, _QUANTILE_LEVELS)
        return lambda difference: (
            _QUANTILE_WEIGHTS @ betainc(ahead, behind, ((1 + difference / weights) / 2).clip(0, 1))
        )
    leads = 2 * betaincinv(ahead, behind, _QUANTILE_LEVELS) - 1

    def compute_cdf(difference: float) -> float:
        probabilities = betainc(discordant_count, tie_count, (difference / leads).clip(0, 1))
        return _QUANTILE_WEIGHTS @ np.where(leads > 0, probabilities, 1 - probabilities)

    return compute_cdf
