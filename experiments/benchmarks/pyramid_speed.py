"""Compare the CPU time per deal of Pyramid's search with that of other programs, in one run."""

import shlex
import subprocess
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import click
import pandas as pd

from experiments.support.doc_values import DocValues, format_cells, read_table
from experiments.support.harness import Harness, experiment_command
from experiments.support.machine import get_child_cpu_seconds
from experiments.support.pyramid_goals import GoalCase, iter_goal_cases, solve_goal_case
from experiments.support.pyramid_peers import baseline_option, decks_option, read_decks, run_baseline
from solver.core.cards import CARD_NAMES
from solver.core.limits import Limits
from solver.core.options import parse_options
from solver.games.pyramid.game import Pyramid
from solver.games.pyramid.rules.position import Position

DEAL_COUNTS = {"standard": 3000, "passes=3": 20_000}
SHORTEST_DEAL_COUNT = 100


@experiment_command
@baseline_option
@decks_option
@click.option(
    "--peer",
    metavar="COMMAND",
    help="A program that reads decks, one a line, and prints for each the length of a shortest win "
    "with three passes, or 0. It needs --decks.",
)
@click.option(
    "--goal-peer",
    metavar="COMMAND",
    help="A program that reads lines of a deck and a goal, such as goal-score=300 or goal-cards=4A. For each "
    "it prints the three-pass maximum, capped at the goal, and the fewest moves to the goal, or 0.",
)
@click.option(
    "--raced",
    type=click.IntRange(1),
    help="The number of deals to give --goal-peer.  [default: all]",
)
def main(
    harness: Harness,
    baseline: Path | None,
    decks: Path | None,
    peer: str | None,
    goal_peer: str | None,
    raced: int | None,
) -> None:
    if peer and not decks:
        raise click.UsageError("--peer needs --decks")
    rows = []
    for rules, count in DEAL_COUNTS.items():
        deals = [Pyramid().deal(seed) for seed in range(20 if harness.quick else count)]
        row, lengths = _measure_search(rules, False, deals)
        if baseline:
            child_seconds_before, solver_wins = (
                get_child_cpu_seconds(),
                {seed for seed, length in enumerate(lengths) if length},
            )
            peer_wins = run_baseline(baseline, rules, len(deals))
            row |= _build_peer_columns(
                row["search_ms"], len(deals), child_seconds_before, peer_wins == solver_wins
            )
        rows.append(row)

    count = 5 if harness.quick else SHORTEST_DEAL_COUNT
    table = read_decks(decks).head(count) if decks else None
    deals = [Pyramid().deal(seed) for seed in range(count)] if table is None else list(table["position"])
    row, lengths = _measure_search("passes=3", True, deals)
    if peer and table is not None:
        child_seconds_before = get_child_cpu_seconds()
        row |= _build_peer_columns(
            row["search_ms"], len(deals), child_seconds_before, _run_peer(peer, table["deck"]) == lengths
        )
    rows.append(row)
    harness.save_table(
        "pyramid_speed", pd.DataFrame(rows), seeds="from 0; with --decks, its first rows for --shortest"
    )

    cases = list(iter_goal_cases())[: 6 if harness.quick else None]
    rows = [
        _measure_goals([case for case in cases if case.kind == kind], goal_peer, raced)
        for kind in dict.fromkeys(case.kind for case in cases)
    ]
    harness.save_table(
        "pyramid_speed.goals", pd.DataFrame(rows), seeds="from 0; see the columns questions and raced"
    )


def iter_doc_values() -> DocValues:
    for name, row in zip(
        ("one_pass", "three_passes", "shortest"), read_table("pyramid_speed").to_dict("records"), strict=True
    ):
        yield name, format_cells(row["deals"], f"{row['search_ms']:.2g} ms", f"{row['times_as_fast']:.3g}")
    goals = read_table("pyramid_speed.goals")
    ratio = goals["other_ms"].sum() / goals["raced_ms"].sum()
    yield "goals", format_cells(goals["raced"].sum(), f"{goals['raced_ms'].mean():.0f} ms", f"{ratio:.0f}")


def _measure_goals(
    cases: Sequence[GoalCase], peer: str | None, peer_case_count: int | None
) -> dict[str, Any]:
    """Time `cases`, referee included, and `peer` on the first `peer_case_count` of them."""
    solve_goal_case(cases[0])  # Warm-up: compile or load the kernels.
    results, durations_ms = [], []
    for case in cases:
        start_time = time.process_time()
        results.append(solve_goal_case(case))
        durations_ms.append(1000 * (time.process_time() - start_time))
    if results != [case.expected for case in cases]:
        raise click.ClickException(f"{cases[0].kind}: a result differs from the reference table")
    row = {
        "kind": cases[0].kind,
        "questions": len(cases),
        "mean_ms": fmean(durations_ms),
        "slowest_ms": max(durations_ms),
    }
    if peer:
        lines = [f"{_format_deck(case.seed)} {case.option}={case.goal}" for case in cases[:peer_case_count]]
        row |= {"raced": len(lines), "raced_ms": fmean(durations_ms[:peer_case_count])}
        child_seconds_before, solver_output = (
            get_child_cpu_seconds(),
            [number for result in results[:peer_case_count] for number in result],
        )
        row |= _build_peer_columns(
            fmean(durations_ms[:peer_case_count]),
            len(lines),
            child_seconds_before,
            _run_peer(peer, lines) == solver_output,
        )
    return row


def _format_deck(seed: int) -> str:
    deal = Pyramid().deal(seed)
    return " ".join(CARD_NAMES[card] for card in (*deal.pyramid, *deal.stock) if card is not None)


def _run_peer(peer: str, lines: Iterable[str]) -> list[int]:
    """Pipe `lines` to the command `peer`, and return the integers that it prints."""
    text = "\n".join(lines) + "\n"
    process = subprocess.run(shlex.split(peer), input=text, capture_output=True, text=True, check=True)
    return list(map(int, process.stdout.split()))


def _measure_search(
    rules: str, shortest: bool, deals: Sequence[Position]
) -> tuple[dict[str, Any], list[int]]:
    """Solve `deals`, and return a row of timings and each solution's length (0 if unwinnable)."""
    game, options = Pyramid(parse_options(rules)), {"search": "auto", "shortest": shortest}
    game.solver.compile_kernels(options)
    limits = Limits(game.solver.default_budget)
    start_time = time.process_time()
    results = [game.solver.solve(deal, options, limits) for deal in deals]
    search_end = time.process_time()
    for deal, result in zip(deals, results, strict=True):
        if result.outcome != "unwinnable" and not game.referee(deal).replay(result.moves).won:
            raise click.ClickException(
                f"this deal was neither won nor proved unwinnable:\n{game.write(deal)}"
            )
    row = {
        "rules": rules,
        "shortest": shortest,
        "deals": len(deals),
        "search_ms": 1000 * (search_end - start_time) / len(deals),
        "referee_ms": 1000 * (time.process_time() - search_end) / len(deals),
        "most_nodes": max(result.nodes for result in results),
    }
    return row, [len(result.moves) for result in results]


def _build_peer_columns(
    solver_ms: float, case_count: int, child_seconds_before: float, agrees: bool
) -> dict[str, Any]:
    """Return the peer's timing columns, which are NaN if the OS reports no child CPU time."""
    peer_ms = 1000 * (get_child_cpu_seconds() - child_seconds_before) / case_count or float("nan")
    return {"other_ms": peer_ms, "times_as_fast": peer_ms / solver_ms, "same_answers": agrees}
