"""Jobs: the deals, settings, workers and output path of one run."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from solver.batch.deal_file import DealFile
from solver.batch.settings import RunSettings
from solver.batch.shard import Shard
from solver.batch.sweep import Sweep
from solver.core.errors import InputError
from solver.core.formatting import format_count
from solver.core.log import log_warning
from solver.core.parsing.files import TextSource, iter_source_lines
from solver.storage.deals import iter_selected_deals, validate_deal_selection
from solver.storage.rows import MAX_STORED_SEED
from solver.storage.run_key import SOLVER
from solver.storage.seeds import Seeds
lazy from solver.batch.run_path import resolve_player_name, resolve_run_path
lazy from solver.storage.run_paths import is_sweep_directory, validate_sweep_directory

DEFAULT_RUNS_DIRECTORY = Path("results", "runs")
DEFAULT_SEED_COUNT = 10**9  # the limit for `--precision` without `--seeds`


@dataclass(frozen=True)
class Job:
    """The work for one run. The fields from `out` to `shard` are the command's options."""

    settings: RunSettings
    seeds: Seeds
    deal_file: DealFile | None  # None for numbered deals
    out: Path | None  # None keeps the rows in memory
    jobs: int
    scheduler: str | None = None
    retry_unknown: bool = False
    precision: float | None = None  # the margin of the interval at which to stop; see `execute_to_precision`
    shard: Shard | None = None
    unsharded_seeds: Seeds | None = None  # those of all shards, if `shard` is set
    stage_index: int | None = None  # from 0, if `seeds` are one stage of a larger job
    label: str = ""  # prefix of progress messages, such as "run 2/6: "

    def __post_init__(self) -> None:
        if self.out is not None and self.seeds and (seed := self.seeds.spans[-1][-1]) > MAX_STORED_SEED:
            raise InputError(
                f"a stored run holds seeds up to {MAX_STORED_SEED}, so not {seed}. Give that seed alone and "
                "without --out, or print the deals with solve deal and give them to --deal"
            )

    def get_position(self, seed: int) -> Any:
        """Return the initial position of the deal `seed`."""
        settings = self.settings
        return (
            self.deal_file.read_position(seed)
            if self.deal_file
            else settings.game.deal(seed, settings.numbering)
        )

    def create_sibling(
        self,
        settings: RunSettings,
        directory: Path | None,
        run_index: int,
        run_count: int,
        is_explicit_directory: bool = True,
    ) -> Job:
        """Return a job with the same deals and rules, and the player and options of `settings`.

        It is run `run_index` (from 0) of `run_count` in `directory`. `is_explicit_directory` is as in
        `resolve_run_path`.
        """
        settings = replace(settings, game=self.settings.game, numbering=self.settings.numbering)
        label = f"run {run_index + 1}/{run_count}: " * (run_count > 1)
        out = None
        if directory:
            suffix = self.shard.format_suffix() if self.shard else ""
            out = resolve_run_path(directory, settings, is_explicit_directory, suffix)
        return replace(self, settings=settings, out=out, label=label)

    def select_shard(self) -> Job:
        """Return the job with only the seeds of `shard`, if it is set."""
        if self.shard is None:
            return self
        return replace(self, seeds=self.shard.select_seeds(self.seeds), unsharded_seeds=self.seeds)


@contextmanager
def open_jobs(
    sweep: Sweep,
    seeds: Seeds | None,
    deal: TextSource | None,
    out: str | os.PathLike[str] | None,
    always_store: bool = False,
    **job_options: Any,
) -> Iterator[list[Job]]:
    """Validate all deals, and yield a job for each combination of `sweep`. `job_options` are `Job` fields.

    With `always_store` and no `out`, several deals go to `DEFAULT_RUNS_DIRECTORY`, and a single deal keeps
    its moves.
    """
    if job_options.get("precision") and job_options.get("shard"):
        raise InputError("--precision and --shard are mutually exclusive, since a shard sees no other's rows")
    if job_options.get("precision") and seeds is None and deal is None:
        numbered_seeds = sweep.settings[0].game.numberings.get(sweep.settings[0].numbering, range(1))
        seeds = Seeds([numbered_seeds[:DEFAULT_SEED_COUNT]])
    validate_deal_selection(
        sweep.settings[0].game, seeds, sweep.settings[0].numbering, has_typed_deals=deal is not None
    )
    if not str(job_options.get("scheduler")).strip():
        raise InputError("--scheduler is empty")
    path = parse_output_path(out)
    with ExitStack() as stack:
        settings_by_game, deal_copy = {settings.game: settings for settings in sweep.settings}, None
        if deal is not None and len(settings_by_game) > 1:
            # Each rule set parses the deals separately, but a pipe can be read only once.
            deal_copy = stack.enter_context(
                TemporaryFile("w+", encoding="utf-8", errors="replace", newline="\n")
            )
            deal_copy.writelines(f"{line}\n" for line in iter_source_lines(deal))
        jobs = {}
        for game, settings in settings_by_game.items():
            if seeds is not None:
                jobs[game] = Job(settings, seeds, None, None, **job_options)
                continue
            if deal_copy:
                deal_copy.seek(0)
            deal_file = stack.enter_context(
                closing(DealFile(iter_selected_deals(game, None, "standard", deal_copy or deal)))
            )
            jobs[game] = Job(
                replace(settings, game=deal_file.game, numbering=deal_file.numbering),
                deal_file.seeds,
                deal_file,
                None,
                **job_options,
            )
        for settings in sweep.settings:
            if (
                settings.player != SOLVER
                and (typed_deals := jobs[settings.game].deal_file)
                and typed_deals.already_won_seeds
            ):
                raise InputError(
                    f"deal {typed_deals.already_won_seeds[0] + 1} of the file is already won, so it cannot "
                    f"count for {settings.player}. To play it from its initial position, remove its moves. "
                    "To count games as they were played, use solve import"
                )
        if (typed_deals := jobs[game].deal_file) and typed_deals.saved_game_count:
            log_warning(
                f"Note: {typed_deals.saved_game_count:,} of {format_count(typed_deals.seeds.count, 'deal')} "
                "are saved games. Each starts from its last position."
            )
        sweep_jobs = [jobs[settings.game] for settings in sweep.settings]
        yield [job.select_shard() for job in _assign_output_paths(sweep, sweep_jobs, path, always_store)]


def parse_output_path(out: str | os.PathLike[str] | None) -> Path | None:
    """Validate `--out`, and return it as a path with `~` expanded, or None for None."""
    if not str(out).strip():
        raise InputError("--out is empty")
    if "://" in str(out):
        raise InputError(f"--out must be a local directory, not a URL: {out}")
    return None if out is None else Path(os.path.expanduser(out))


def _assign_output_paths(sweep: Sweep, jobs: list[Job], out: Path | None, always_store: bool) -> list[Job]:
    """Return `jobs` with their `out` set.

    A sweep's runs go inside `out`, as do shards, and a single job if `out` is a sweep directory. Otherwise
    `out` is the job's run.
    """
    first_job = jobs[0]
    if out is None and not sweep.has_lists and first_job.seeds.count == 1:
        return [
            replace(
                first_job,
                settings=replace(
                    first_job.settings, stores_games=first_job.settings.stores_games or always_store
                ),
            )
        ]

    if out is None or sweep.has_lists or first_job.shard or is_sweep_directory(out):
        validate_sweep_directory(
            directory := out
            or (DEFAULT_RUNS_DIRECTORY if always_store and first_job.seeds.count > 1 else None)
        )
        return [
            job.create_sibling(sweep.settings[index], directory, index, len(jobs), out is not None)
            for index, job in enumerate(jobs)
        ]
    if plugin := first_job.settings.plugin:
        first_job = replace(
            first_job, settings=replace(first_job.settings, player=resolve_player_name(out, plugin))
        )
    return [replace(first_job, out=out)]
