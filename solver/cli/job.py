"""The main job: solve or play the deals, and print a summary."""

import sys
from contextlib import redirect_stdout
from typing import Any

import click

from solver.batch.shard import Shard
from solver.cli.options import (
    batch_options,
    compose_decorators,
    deal_options,
    json_option,
    limit_options,
    planning_options,
    player_options,
    rule_options,
)
from solver.cli.output import print_line, show_progress
from solver.core.game import Game
from solver.storage.run_key import SOLVER
from solver.storage.seeds import Seeds
lazy from solver.batch.job import open_jobs
lazy from solver.batch.precision import execute_to_precision
lazy from solver.batch.sweep import create_sweep
lazy from solver.cli.summary import (
    print_run_summary,
    print_single_deal,
    print_sweep_summary,
    suggest_expert_command,
)

job_options = compose_decorators(
    rule_options,
    deal_options,
    planning_options,
    click.option(
        "--player",
        default="solver",
        metavar="NAME",
        help="solver, which knows every card; or one who does not: random, greedy, tips, expert, "
        "or your own as file.py:name or module:name.  [default: solver]",
    ),
    player_options,
    limit_options,
    click.option(
        "--out",
        metavar="PATH",
        help="The run to create or resume, or a sweep's directory.  [default: in results/runs]",
    ),
    click.option(
        "--store",
        default="games",
        metavar="games|outcomes",
        help="With outcomes, rows keep no deal and no moves.  [default: games]",
    ),
    batch_options,
    json_option,
)


def run_main_job(
    game_type: type[Game[Any]],
    seeds: Seeds | None,
    deal: str | None,
    out: str | None,
    precision: float | None,
    shard: Shard | None,
    worker_options: dict[str, Any],
    as_json: bool,
    **sweep_arguments: Any,
) -> None:
    """Execute the run or sweep that the top-level options select, and print its summary."""
    with redirect_stdout(sys.stderr):  # keep a custom player's output out of the results
        sweep = create_sweep(game_type, **sweep_arguments)
    with open_jobs(
        sweep, seeds, deal, out, always_store=True, precision=precision, shard=shard, **worker_options
    ) as jobs:
        first_job = jobs[0]
        is_single_deal = first_job.seeds.count == 1 and not sweep.has_lists and not shard
        position = first_job.get_position(next(iter(first_job.seeds))) if is_single_deal else None
        if is_single_deal and not as_json:
            print_line(f"{first_job.settings.game.write(position)}\n")
        output_path = first_job.out and (first_job.out.parent if sweep.has_lists or shard else first_job.out)
        requires_out_option = out is None and any(job.settings.plugin for job in jobs)
        with redirect_stdout(sys.stderr), show_progress(output_path, requires_out_option) as on_progress:
            results = [execute_to_precision(job, on_progress) for job in jobs]
    if sweep.has_lists:
        return print_sweep_summary(results, output_path, as_json)
    if is_single_deal:
        print_single_deal(results[0], position, as_json)
    else:
        print_run_summary(results[0], as_json)
    if first_job.settings.player == SOLVER and first_job.settings.game.expert and not as_json:
        print_line(suggest_expert_command(results[0].job, deal))
