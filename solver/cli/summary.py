"""The summary that the main job prints when it finishes."""

import textwrap
from pathlib import Path
from typing import Any

from solver.advisor.analyzer import Analyzer
from solver.analysis.rates import rate_of, summarize_counts
from solver.batch.job import Job
from solver.batch.precision import get_sample
from solver.batch.result import JobResult
from solver.cli.output import format_command, print_json, print_line
from solver.cli.rates import FILE_RATE_CAPTION, print_rate_table, to_option_records, to_rate_records
from solver.core.formatting import format_percent
from solver.core.results import SearchResult
from solver.rendering.hint_json import serialize_best_result
from solver.rendering.hint_text import describe_best_result, format_best_result_moves
from solver.rendering.outcome_messages import (
    capitalize_first,
    describe_ending,
    explain_loss,
    format_remedies,
    format_verdict,
)
from solver.storage.legacy import AggregationKey
from solver.storage.outcome_counts import OutcomeCounts
from solver.storage.run_key import SOLVER, RunKey
lazy from solver.analysis.option_columns import build_option_columns
lazy from solver.analysis.tables import build_rate_table


def print_run_summary(result: JobResult, as_json: bool) -> None:
    if as_json:
        return print_json(_serialize_result(result))
    job, counts, run_key = result.job, result.counts, result.job.settings.run_key
    lines = [str(run_key), *_format_rate_lines(counts, run_key.player == SOLVER), _explain_rate(run_key)]
    time = f"Time: {result.seconds:,.1f} s for {result.new_row_count:,} new rows"
    cpu = f"{1000 * counts.seconds / counts.deal_count:,.2f} ms of CPU a deal"
    print_line("\n".join([*lines, *_format_unknown_advice(counts), f"{time}; {cpu}", f"Rows: {job.out}"]))


def print_sweep_summary(results: list[JobResult], output_directory: Path | None, as_json: bool) -> None:

    if as_json:
        options = to_option_records(build_option_columns([result.job.settings.run_key for result in results]))
        runs = [
            _serialize_result(result) | run_options
            for result, run_options in zip(results, options, strict=True)
        ]
        return print_json({"runs": runs, "out": output_directory and str(output_directory)})
    counts_by_key = {
        AggregationKey.from_run_key(item.job.settings.run_key, item.job.settings.version): item.counts
        for item in results
    }
    print_rate_table(to_rate_records(build_rate_table(counts_by_key)))
    counts = sum(counts_by_key.values(), OutcomeCounts())
    seconds = sum(result.seconds for result in results)
    new_row_count = sum(result.new_row_count for result in results)
    time = f"Time: {seconds:,.1f} s for {new_row_count:,} new rows, of {counts.deal_count:,}"
    print_line("\n".join([*_format_unknown_advice(counts), time]))
    if output_directory:
        print_line(f"Runs: {output_directory}")


def print_single_deal(result: JobResult, position: Any, as_json: bool) -> None:
    """Print the outcome and moves of a job with one deal, whose initial position is `position`."""
    job, game, row = result.job, result.job.settings.game, result.get_single_row()
    analyzer = Analyzer.create(game, limits=job.settings.limits)
    best = (
        analyzer.run_task(lambda task_analyzer: task_analyzer.find_best_result(position))
        if row["outcome"] == "unwinnable"
        else None
    )
    search_result = SearchResult(row["outcome"], nodes=row["nodes"], reason=row["reason"])
    explanation = explain_loss(game, position, search_result)
    if as_json:
        row_fields = {name: row[name] for name in ("seed", "outcome", "reason", "moves", "length", "nodes")}
        return print_json(
            {
                **_serialize_result(result),
                **row_fields,
                "deal": game.write(position),
                "why": explanation,
                "best": serialize_best_result(best),
            }
        )
    end = describe_ending(game, game.referee(position).replay((row["moves"] or "").split()).position())
    sentences = [f"Won in {row['length'] or 0:,} moves."]
    if row["outcome"] != "won":
        misses_goal = best and game.get_goal_progress(position)
        relaxed_outcome = (
            analyzer.run_task(lambda task_analyzer: task_analyzer.solve_with_relaxed_rule(position))
            if misses_goal
            else None
        )
        sentences = [capitalize_first(format_verdict(game, position, search_result, relaxed_outcome))]
        if explanation and explanation not in sentences[0]:  # the verdict already includes a blockade
            sentences.append(explanation)
    best_lines = describe_best_result(game, position, best)
    if game.get_goal_progress(position):  # start with the achieved or achievable progress
        sentences = [*([end.text] if end else best_lines), *sentences]
    else:
        sentences += best_lines
    lines = [
        str(job.settings.run_key),
        *(line for sentence in sentences for line in textwrap.wrap(sentence, 110, break_on_hyphens=False)),
        *format_best_result_moves(best),
        *textwrap.wrap(row["moves"] or "", 100, break_on_hyphens=False),
        f"Time: {row['seconds']:,.3f} s of CPU, {row['nodes']:,} positions",
    ]
    if job.out:
        if row["outcome"] == "unknown":
            lines.append("To try it again, add --retry-unknown.")
        lines.append(f"Rows: {job.out}")
    print_line("\n".join(lines))


def _serialize_result(result: JobResult) -> dict[str, Any]:
    job, counts = result.job, result.counts
    return {
        **job.settings.run_key._asdict(),
        **summarize_counts(counts),
        "cpu_seconds": counts.seconds,
        "new": result.new_row_count,
        "seconds": result.seconds,
        "version": job.settings.version,
        "out": job.out and str(job.out),
        **(
            {"precision_reached": get_sample(result).compute_margin() <= job.precision}
            if job.precision
            else {}
        ),
    }


def _explain_rate(run_key: RunKey) -> str:
    """Return a sentence that states what the rate of the run measures."""
    if run_key.is_typed:
        return FILE_RATE_CAPTION
    if run_key.player == SOLVER:
        return "This is the share of deals that can be won with every card known, not a player's chance."
    description = " and ".join(run_key.list_advantages()) or "sees no hidden card and takes no move back"
    return f"This is the chance of this player, who {description}."


def _format_unknown_advice(counts: OutcomeCounts) -> list[str]:
    """Return text lines on how unknown deals affect the interval, and how to retry them."""
    if not counts.count_outcome("unknown"):
        return []
    # The remedy for `exhausted` changes --search, which starts a different run instead of retrying this one.
    remedy = format_remedies(reason for reason in counts.count_reasons("unknown") if reason != "exhausted")
    return [
        "The interval counts unknown deals as losses at its lower end, and as wins at its upper.",
        *[f"To try them again, add --retry-unknown and {remedy}."] * bool(remedy),
    ]


def _format_rate_lines(counts: OutcomeCounts, is_solver: bool) -> list[str]:
    unknown_count = counts.count_outcome("unknown")
    rate, low, high = rate_of(counts.count_outcome("won"), counts.deal_count, unknown_count)
    outcomes = (
        ["won", "unwinnable", "unknown"] if is_solver else ["won", "lost", *["unknown"] * bool(unknown_count)]
    )
    interval = f"95% interval {format_percent(low)} to {format_percent(high)}"
    breakdown = ", ".join(_format_outcome_count(counts, outcome) for outcome in outcomes)
    label = "Winnable" if is_solver else "Won"
    return [
        f"{counts.deal_count:,} deals: {breakdown}",
        f"{label}: {'at least ' * bool(unknown_count)}{format_percent(rate)} ({interval})",
    ]


def suggest_expert_command(job: Job, deal: str | None) -> str:
    """Return a sentence with the command that plays the deals of `job` with the expert player."""
    game, numbering = job.settings.game, job.settings.numbering
    arguments: list[object] = ["solve", "--game", game.name]
    for name in game.explicit_rules:
        if (value := game.rules[name]) is not False:
            arguments += [f"--{name}"] if value is True else [f"--{name}", value]
    if deal is not None:
        arguments += ["--deal", deal]
    else:
        arguments += [
            "--seeds",
            job.seeds.file_argument or job.seeds,
            *["--numbering", numbering] * (numbering != "standard"),
        ]
    return f"For a player's chance, run: {format_command([*arguments, '--player', 'expert'])}"


def _format_outcome_count(counts: OutcomeCounts, outcome: str) -> str:
    reason_counts = counts.count_reasons(outcome)
    if reason_counts and (unnamed_count := counts.counter[outcome, None]):  # rows of an earlier release
        reason_counts["not recorded"] = unnamed_count
    reasons = ", ".join(f"{reason}: {count:,}" for reason, count in reason_counts.items())
    return f"{counts.count_outcome(outcome):,} {outcome}" + (f" ({reasons})" if reasons else "")
