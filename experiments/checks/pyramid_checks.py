"""Check Pyramid's verdicts against another program, reference tables and published rates."""

from collections.abc import Iterator
from pathlib import Path

import click
import pandas as pd

from experiments.findings.pyramid_rates import SOLVER_CASES
from experiments.support.doc_values import DocValues, format_table, read_table
from experiments.support.harness import Harness, experiment_command
from experiments.support.pyramid_goals import iter_goal_cases, solve_goal_case
from experiments.support.pyramid_peers import baseline_option, decks_option, read_decks, run_baseline
from solver.analysis.rates import rate_of
from solver.core.limits import Limits
from solver.core.options import parse_options
from solver.games.pyramid.game import Pyramid

# (check name, rules, case count, mismatch count)
CheckResult = tuple[str, str, int, int]

PUBLISHED_TOO_HIGH = "the published rate is not above our 95% interval"
# This is reported but does not fail the experiment: every win is replayed, so none can be spurious.
PUBLISHED_TOO_LOW = "the published rate is not below our 95% interval"


@experiment_command
@baseline_option
@decks_option
def main(harness: Harness, baseline: Path | None, decks: Path | None) -> None:
    checks = [*_check_runs(harness, baseline), *_check_goals()]
    if decks:
        checks += _check_decks(read_decks(decks).iloc[: 20 if harness.quick else None])
    table = pd.DataFrame(checks, columns=["check", "rules", "deals", "faults"])
    harness.save_table("pyramid_checks", table, seeds="from 0; see the column deals")
    if table["faults"][table["check"] != PUBLISHED_TOO_LOW].any():
        raise click.ClickException("a check failed: see the rows with faults > 0")


def iter_doc_values() -> DocValues:
    table = read_table("pyramid_checks")
    totals = table.groupby(table["check"].str.partition(":")[0], sort=False)[["deals", "faults"]].sum()
    yield "table", format_table("check, cases, disagreements", totals.itertuples())


def compare_with_published(
    rules: str, published: float, win_count: int, deal_count: int
) -> Iterator[CheckResult]:
    """Yield the two checks of a rate against the one `published` for `rules`, each as a single case."""
    _, low, high = rate_of(win_count, deal_count)
    yield PUBLISHED_TOO_HIGH, rules, 1, int(published > high)
    yield PUBLISHED_TOO_LOW, rules, 1, int(published < low)


def _check_runs(harness: Harness, baseline: Path | None) -> Iterator[CheckResult]:
    """Check that each deal of `SOLVER_CASES` is decided, and compare with published rates and `baseline`."""
    for rules, (deal_count, published) in SOLVER_CASES.items():
        rows = harness.solve_cached("pyramid", deal_count, **parse_options(rules))
        wins = set(rows["seed"][rows["outcome"] == "won"])
        yield "every deal is decided", rules, len(rows), int((rows["outcome"] == "unknown").sum())
        if published:
            yield from compare_with_published(rules, published, len(wins), len(rows))
        if published and baseline and "passes=unlimited" not in rules:
            differing = wins ^ run_baseline(baseline, rules, len(rows))
            yield "the baseline's verdict", rules, len(rows), len(differing)


def _check_goals() -> Iterator[CheckResult]:
    """Yield the number of mismatches with the expected results, for each kind of goal case."""
    cases = list(iter_goal_cases())
    for kind in dict.fromkeys(case.kind for case in cases):
        mismatches = [solve_goal_case(case) != case.expected for case in cases if case.kind == kind]
        yield f"the table of goals: {kind}", "passes=3", len(mismatches), sum(mismatches)


def _check_decks(decks: pd.DataFrame) -> Iterator[CheckResult]:
    """Yield the number of `decks` whose verdict, and then whose shortest length, the solver contradicts."""
    game = Pyramid({"passes": 3})
    for shortest, check in (False, "the table's verdict"), (True, "the table's shortest length"):
        mismatch_count = 0
        for position, expected_length in zip(decks["position"], decks["shortest"], strict=True):
            result = game.solver.solve(
                position, {"search": "auto", "shortest": shortest}, Limits(game.solver.default_budget)
            )
            agrees = (
                game.referee(position).replay(result.moves).won
                if expected_length
                else result.outcome == "unwinnable"
            )
            mismatch_count += not agrees or (shortest and len(result.moves) != expected_length)
        yield check, "passes=3", len(decks), mismatch_count
