"""`--precision`: execution of a job in stages, until its interval is narrow enough.

Each stage's size depends only on the outcomes of the seeds before it. The same deals are therefore selected
for any number of workers, and after any interruption.
"""

import math
from dataclasses import replace
from datetime import timedelta

from solver.batch.job import Job
from solver.batch.result import JobResult, merge_results
from solver.batch.run import execute_job
from solver.core.formatting import format_count, format_percent
from solver.core.log import log_warning
from solver.core.process_setup import count_usable_cores
from solver.core.progress import ProgressCallback, ignore_progress
from solver.core.sample_size import Sample, compute_pilot_size


def execute_to_precision(
    job: Job, on_progress: ProgressCallback = ignore_progress, started_results: list[JobResult] | None = None
) -> JobResult:
    """Execute as many of the first seeds of `job` as `job.precision` needs, or all if it is None.

    `started_results` is as in `execute_job`, and receives a result per stage.
    """
    if (margin := job.precision) is None:
        return execute_job(job, on_progress, started_results)
    stages: list[JobResult] = []
    finished_count, total = 0, min(compute_pilot_size(margin), job.seeds.count)
    expected_total = total

    def on_stage_progress(_message: str, completed: int, _total: int) -> None:
        completed += finished_count
        goal = f"about {expected_total:,} deals" if stages else f"{total:,} pilot deals"
        on_progress(f"{job.label}{completed:,} of {goal}", completed, expected_total)

    while True:
        stage_job = replace(job, seeds=job.seeds.slice(finished_count, total), stage_index=len(stages))
        stages.append(execute_job(stage_job, on_stage_progress, started_results))
        result, finished_count = merge_results(stages), total
        sample = get_sample(result)
        if sample.is_sufficient(margin):
            return result
        if obstacle := _find_obstacle(sample, margin, job.seeds.count):
            if sample.compute_margin() > margin:
                log_warning(f"{job.label}Stopped at ±{format_percent(sample.compute_margin())}: {obstacle}")
            return result
        total = min(sample.compute_next_total(margin), job.seeds.count)
        estimate = sample.estimate_total(margin)
        expected_total = int(min(max(total, estimate), job.seeds.count)) if estimate < math.inf else total
        if len(stages) == 1:
            log_warning(job.label + _describe_plan(result, margin, expected_total))


def get_sample(result: JobResult) -> Sample:
    """Return the counts of won, all and unknown deals in `result`."""
    counts = result.counts
    return Sample(counts.count_outcome("won"), counts.deal_count, counts.count_outcome("unknown"))


def _find_obstacle(sample: Sample, margin: float, seed_count: int) -> str | None:
    """Return why `seed_count` deals cannot give `margin`, or None if the run should continue."""
    needed_count, is_exhausted = sample.estimate_total(margin), sample.deal_count == seed_count
    min_count = sample.estimate_min_total(margin)
    would_suffice = sample._replace(unknown_count=0).estimate_min_total(margin) <= seed_count
    if (
        min_count == math.inf
        or (would_suffice and min_count > seed_count)
        or (is_exhausted and needed_count == math.inf)
    ):
        return (
            f"{_format_margin(margin)} is out of reach, because {sample.unknown_count:,} of "
            f"{sample.deal_count:,} deals are unknown, and they widen the interval by "
            f"{100 * sample.unknown_count / sample.deal_count:.3g} points."
        )
    if is_exhausted:
        return f"{_format_margin(margin)} needs about {needed_count:,} deals, but the job has {seed_count:,}."
    return None


def _describe_plan(pilot: JobResult, margin: float, deal_count: int) -> str:
    """Return the expected size, time and disk space of a run of `deal_count` deals, given its `pilot`."""
    job, sample = pilot.job, get_sample(pilot)
    cpu_seconds = pilot.counts.seconds / sample.deal_count * deal_count
    costs = [f"{_format_duration(cpu_seconds)} of CPU"]
    if job.scheduler is None and (core_count := min(job.jobs, count_usable_cores())) > 1:
        costs.append(f"{_format_duration(cpu_seconds / core_count)} on {core_count} cores")
    if job.out:
        costs.append(f"{max(0.1, pilot.estimate_row_bytes() * deal_count / 2**20):,.1f} MB on disk")
    estimate = sample.estimate_total(margin)
    need = "may be out of reach" if estimate == math.inf else f"needs about {estimate:,} deals"
    subject = "" if estimate <= deal_count < 1.02 * estimate else f" for {format_count(deal_count, 'deal')}"
    return (
        f"Pilot: {sample.win_count:,} of {sample.deal_count:,} won"
        + f", {sample.unknown_count:,} unknown" * bool(sample.unknown_count)
        + f". {_format_margin(margin)} {need}. Expected{subject}: {', '.join(costs)}."
    )


def _format_margin(margin: float) -> str:
    return f"±{100 * margin:g}%"


def _format_duration(seconds: float) -> str:
    if seconds < 100:
        return f"{math.ceil(seconds)} s"
    return str(timedelta(seconds=round(seconds))) if seconds < 86_400 else f"{seconds / 86_400:,.1f} days"
