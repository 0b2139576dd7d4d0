"""Difficulty grading: the solver finds the winnable deals, and a panel of players plays each."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import quantiles
from typing import Any

from solver.batch.job import Job
from solver.batch.result import JobResult, merge_results
from solver.batch.run import execute_job
from solver.batch.settings import RunSettings, create_settings
from solver.core.errors import InputError
from solver.core.game import Game
from solver.core.grades import GRADES, get_grade
from solver.core.limits import Limits
from solver.core.options import PLAYER_SEED_OPTION
from solver.core.progress import ProgressCallback
from solver.core.quantities import parse_count
from solver.storage.deals import to_json_data
from solver.storage.seeds import Seeds
lazy from solver.storage.run_paths import validate_sweep_directory

COLUMNS = ("seed", "difficulty", "grade", "deal", "solution")
PANEL_DIRECTORY = "_panel"  # of the players' runs; `report` and pandas skip names with a leading `_`
PANEL_EFFORT = 1  # low, because the expert's games dominate the run time
MIN_STAGE_GROWTH, MAX_STAGE_GROWTH = 1.2, 3  # of the number of seeds, until each grade has `count` deals
MAX_COUNT = 10**9

# For rules without built-in grade thresholds, the thresholds are fitted to these deals.
REFERENCE_DIRECTORY = "_reference"  # of their runs, inside `PANEL_DIRECTORY`
REFERENCE_SEEDS = range(10**9, 10**9 + 25_600)
REFERENCE_BUDGET = 100_000  # nodes; the few deals that need more would dominate the run time
TARGET_REFERENCE_COUNT, MIN_REFERENCE_COUNT = 150, 30  # winnable deals


@dataclass(frozen=True)
class GradingResult:
    solver_result: JobResult
    thresholds: tuple[float, float]
    difficulties: dict[int, float]  # by seed in ascending order, for the winnable deals
    count: int | None = None  # the maximum number of deals per grade

    def select_seeds(self) -> dict[str, list[int]]:
        """Return the first `count` seeds of each of `GRADES`."""
        seeds_by_grade: dict[str, list[int]] = {grade: [] for grade in GRADES}
        for seed, difficulty in self.difficulties.items():
            seeds_by_grade[get_grade(difficulty, self.thresholds)].append(seed)
        return {grade: seeds[: self.count] for grade, seeds in seeds_by_grade.items()}

    @property
    def is_incomplete(self) -> bool:
        """Return whether the seeds ended before each grade had `count` deals."""
        return any(len(seeds) < (self.count or 0) for seeds in self.select_seeds().values())

    @property
    def columns(self) -> tuple[str, ...]:
        """Return `COLUMNS`, followed by `id` if any typed deal has one."""
        deal_file = self.solver_result.job.deal_file
        return (*COLUMNS, "id") if deal_file and deal_file.has_ids else COLUMNS

    def iter_deals(self) -> Iterator[dict[str, Any]]:
        """Yield a dict with the keys `columns` for each selected deal, in seed order."""
        selected_seeds = set[int]().union(*self.select_seeds().values())
        deal_file = self.solver_result.job.deal_file
        for row in self.solver_result.iter_rows(["moves"]):
            if (seed := row["seed"]) in selected_seeds:
                rating = self.difficulties[seed], get_grade(self.difficulties[seed], self.thresholds)
                deal = to_json_data(
                    self.solver_result.job.settings.game, self.solver_result.job.get_position(seed)
                )
                ids = [deal_file.read_id(seed)] if deal_file and deal_file.has_ids else []
                yield dict(zip(self.columns, (seed, *rating, deal, row["moves"].split(), *ids), strict=True))

    def format_summary(self) -> str:
        counts = self.solver_result.counts
        text = f"{len(self.difficulties):,} winnable of {counts.deal_count:,} deals"
        text += ": " if self.count is None else ". Listed: "
        text += ", ".join(f"{len(seeds):,} {grade}" for grade, seeds in self.select_seeds().items())
        if self.is_incomplete:
            text += f". --count {self.count} needs more deals"
        excluded = [
            f"{counts.count_outcome(outcome):,} {outcome}"
            for outcome in ("unwinnable", "unknown")
            if counts.count_outcome(outcome)
        ]
        return f"{text}. Left out: {' and '.join(excluded)}." if excluded else f"{text}."


def parse_grade_count(raw_value: object) -> int | None:
    """Validate the `raw_value` of `--count`; None means every winnable deal."""
    return None if raw_value is None else parse_count("--count", raw_value, MAX_COUNT)


def iter_panel_settings(game: Game[Any]) -> Iterator[RunSettings]:
    """Yield the settings of each panel game. Player seed 0 is reserved for users to check the grades."""
    for player, game_count in game.require_expert("grading").difficulty_scale.games_per_player.items():
        for player_seed in range(1, game_count + 1):
            overrides = {"effort": PANEL_EFFORT, PLAYER_SEED_OPTION.name: player_seed}
            options = {
                option.name: overrides[option.name]
                for option in game.players[player]
                if option.name in overrides
            }
            yield replace(
                create_settings(game, player=player, options=options, store="outcomes"), is_winnable_only=True
            )


def grade_deals(
    jobs: list[Job],
    directory: Path | None,
    on_progress: ProgressCallback,
    started_results: list[JobResult] | None = None,
    count: int | None = None,
) -> GradingResult:
    """Run the solver's job, the only element of `jobs`, then the panel, storing the runs in `directory`.

    `started_results` is as in `execute_job`, but does not receive the runs on the reference deals.
    With `count`, the seeds are graded in stages, until each grade has that many deals.
    """

    job, *other_jobs = jobs
    if other_jobs:
        raise InputError(f"grading needs one set of rules, not {len(jobs)}; give each option one value")
    validate_sweep_directory(directory)
    thresholds = job.settings.game.require_calibrated_expert("grading").difficulty_scale.thresholds
    panel_directory = directory and directory / PANEL_DIRECTORY
    stages: list[JobResult] = []
    difficulties: dict[int, float] = {}
    finished_count, total = 0, job.seeds.count if count is None else len(GRADES) * count
    while True:
        stage_job = replace(job, seeds=job.seeds.slice(finished_count, total), stage_index=len(stages))
        solver_result, winnable_seeds = _find_winnable_seeds(
            stage_job, directory, on_progress, started_results
        )
        stages.append(solver_result)
        difficulties |= _compute_difficulties(
            stage_job, winnable_seeds, panel_directory, on_progress, started_results
        )
        if thresholds is None and winnable_seeds:
            thresholds = _fit_thresholds(
                job, panel_directory and panel_directory / REFERENCE_DIRECTORY, on_progress
            )
        result = GradingResult(merge_results(stages), thresholds or (0, 0), difficulties, count)
        min_grade_count = min(map(len, result.select_seeds().values()))
        if total >= job.seeds.count or count is None or min_grade_count == count:
            return result
        growth = min(max(count / max(min_grade_count, 1), MIN_STAGE_GROWTH), MAX_STAGE_GROWTH)
        finished_count, total = total, math.ceil(total * growth)


def _find_winnable_seeds(
    job: Job,
    directory: Path | None,
    on_progress: ProgressCallback,
    started_results: list[JobResult] | None = None,
) -> tuple[JobResult, list[int]]:
    """Run the solver's `job`, and return its result and the seeds that it won."""
    run_count = 1 + len(list(iter_panel_settings(job.settings.game)))
    solver_result, winnable_seeds = (
        execute_job(job.create_sibling(job.settings, directory, 0, run_count), on_progress, started_results),
        [],
    )
    for row in solver_result.iter_rows(["moves"]):
        if row["outcome"] == "won":
            if row["moves"] is None:
                raise InputError(
                    f"{solver_result.job.out} was stored without its solutions; use another --out"
                )
            winnable_seeds.append(row["seed"])
    return solver_result, winnable_seeds


def _compute_difficulties(
    job: Job,
    seeds: list[int],
    directory: Path | None,
    on_progress: ProgressCallback,
    started_results: list[JobResult] | None = None,
) -> dict[int, float]:
    """Run the panel on `seeds`, and return the difficulty of each."""
    game = job.settings.game
    scale, panel = game.require_expert("grading").difficulty_scale, list(iter_panel_settings(game))
    shortfalls, winnable_job = (
        dict.fromkeys(seeds, 0.0),
        replace(job, seeds=Seeds.from_iterable(seeds), retry_unknown=False),
    )
    for run_index, settings in enumerate(panel if seeds else (), 1):
        player_result = execute_job(
            winnable_job.create_sibling(settings, directory, run_index, 1 + len(panel)),
            on_progress,
            started_results,
        )
        for row in player_result.iter_rows(["hidden", "cleared"]):
            shortfalls[row["seed"]] += scale.compute_penalty(row)
    return {seed: scale.compute_difficulty(total) for seed, total in shortfalls.items()}


def _fit_thresholds(job: Job, directory: Path | None, on_progress: ProgressCallback) -> tuple[float, float]:
    """Return the 20th and 75th percentiles of the reference deals' difficulties.

    They depend only on the rules of `job`, not on its deals.
    """
    settings = create_settings(job.settings.game, limits=Limits(REFERENCE_BUDGET))
    seed_count, winnable_seeds = 100, list[int]()
    while len(winnable_seeds) < TARGET_REFERENCE_COUNT and seed_count < len(REFERENCE_SEEDS):
        seed_count *= 2
        seeds = Seeds([REFERENCE_SEEDS[:seed_count]])
        job = replace(job, settings=settings, seeds=seeds, deal_file=None, retry_unknown=False)
        _, winnable_seeds = _find_winnable_seeds(job, directory, on_progress)
    if len(winnable_seeds) < MIN_REFERENCE_COUNT:
        raise InputError(
            f"too few deals can be won under these rules to fit the grade thresholds: "
            f"{len(winnable_seeds)} of {seed_count:,}, expected at least {MIN_REFERENCE_COUNT}"
        )
    cut_points = quantiles(
        _compute_difficulties(job, winnable_seeds[:TARGET_REFERENCE_COUNT], directory, on_progress).values(),
        n=20,
    )
    return cut_points[3], cut_points[14]
