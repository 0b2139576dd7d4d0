"""Job execution: dispatching chunks, collecting and saving rows, and handling interrupts."""

import itertools
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing

from solver.batch.chunk_execution import Chunk, ChunkResult
from solver.batch.chunks import ChunkQueue
from solver.batch.interrupt import defer_interrupts
from solver.batch.job import Job
from solver.batch.result import JobResult
from solver.batch.workers.base import WorkerPool
from solver.batch.workers.local import LocalWorkerPool
from solver.core.errors import SolverError
from solver.core.formatting import format_percent
from solver.core.log import log_warning
from solver.core.progress import ProgressCallback, ignore_progress
from solver.storage.outcome_counts import OutcomeCounts
from solver.storage.rows import ResultRow
from solver.storage.seeds import Seeds

# These import pyarrow, which a job without `out` need not wait for.
lazy from solver.batch.replay_check import require_same_games, sample_stored_games
lazy from solver.batch.resume import read_checkpoint
lazy from solver.batch.workers.cluster import ClusterWorkerPool
lazy from solver.storage.seed_request import SeedRequest
lazy from solver.storage.writer import open_run

POLL_INTERVAL_SECONDS = 0.1  # between checks for results, progress and Ctrl-C
CANCEL_TIMEOUT_SECONDS = 0.6  # for cancelled workers to return their rows
MAX_TIMEOUT_WARNINGS = 10  # about seeds on which a custom player timed out
CHANGED_PLAYER_ADVICE = (
    "Use another --out, and a new Player.version if its weights have changed. "
    "A player that chooses at random must use self.random."
)


def execute_job(
    job: Job, on_progress: ProgressCallback = ignore_progress, started_results: list[JobResult] | None = None
) -> JobResult:
    """Compute the rows that the job's run lacks. Finished rows are saved even on an error or Ctrl-C.

    After validating the stored rows, append to `started_results` a result that grows as rows arrive.
    """
    start_time, settings, remaining_seeds, writer = time.monotonic(), job.settings, job.seeds, None
    counts, in_memory_rows = OutcomeCounts(), list[ResultRow]()
    timeout_counter = itertools.count()
    stored_games = {}
    with ExitStack() as stack:
        pool = stack.enter_context(closing(_create_worker_pool(job)))
        if job.out is not None:
            request = SeedRequest.from_seeds(job.unsharded_seeds or job.seeds, job.shard is not None)
            writer = stack.enter_context(open_run(job.out, settings.run_key, settings.version, request))
            finished_seeds, counts, writer.replaced_rows = read_checkpoint(job, job.out)
            remaining_seeds = job.seeds - finished_seeds
            if settings.plugin and not job.stage_index:
                stored_games = sample_stored_games(job.out)
        deal_count, is_single_deal = job.seeds.count, remaining_seeds.count == 1

        def collect_rows(rows: list[ResultRow]) -> None:
            (writer.add_rows if writer else in_memory_rows.extend)(rows)
            counts.add_rows(rows)
            for row in rows if settings.plugin else ():
                if row.reason == "timeout" and next(timeout_counter) < MAX_TIMEOUT_WARNINGS:
                    log_warning(f"Seed {row.seed}: {settings.player} was stopped by --timeout.")
            if is_single_deal and counts.deal_count < deal_count:
                on_progress(f"{job.label}{pool.get_node_count():,} positions searched", 0, 0)
            else:
                rate = (
                    f", {format_percent(counts.count_outcome('won') / counts.deal_count)} won"
                    if counts.deal_count
                    else ""
                )
                on_progress(
                    f"{job.label}{counts.deal_count:,} of {deal_count:,} deals{rate}",
                    counts.deal_count,
                    deal_count,
                )

        def check_replayed(rows: list[ResultRow]) -> None:
            assert job.out is not None
            require_same_games(job.out, stored_games, rows, CHANGED_PLAYER_ADVICE)
            on_progress(f"{job.label}replaying {len(stored_games):,} stored games", 0, 0)

        if remaining_seeds or stored_games:
            interrupts = stack.enter_context(defer_interrupts())
            pool.start(remaining_seeds.count + len(stored_games))
        if stored_games:
            _dispatch_chunks(
                ChunkQueue(Seeds.from_iterable(stored_games), job.deal_file, 1),
                pool,
                check_replayed,
                interrupts,
            )
        if started_results is not None:
            started_results.append(JobResult(job, counts, remaining_seeds.count, 0.0, in_memory_rows))
        if remaining_seeds:
            if writer:
                stack.callback(writer.flush)
            thread_count = job.jobs if is_single_deal and job.scheduler is None else 1
            _dispatch_chunks(
                ChunkQueue(remaining_seeds, job.deal_file, thread_count), pool, collect_rows, interrupts
            )
    return JobResult(job, counts, remaining_seeds.count, time.monotonic() - start_time, in_memory_rows)


def _create_worker_pool(job: Job) -> WorkerPool:
    if job.scheduler is None:
        return LocalWorkerPool(job.settings, job.jobs)

    return ClusterWorkerPool(job.settings, job.scheduler)


def _dispatch_chunks(
    chunks: ChunkQueue, pool: WorkerPool, on_rows: Callable[[list[ResultRow]], None], interrupts: list[int]
) -> None:
    """Run all `chunks` on `pool`, passing finished rows to `on_rows`, or an empty list at each poll.

    Raise `KeyboardInterrupt` once `interrupts` is non-empty, and `SolverError` if a chunk fails. In both
    cases the running chunks are cancelled, and their finished rows are still collected.
    """
    in_flight: dict[Future[ChunkResult], Chunk] = {}
    try:
        while chunks.remaining_count or in_flight:
            if interrupts:
                raise KeyboardInterrupt
            worker_count = pool.count_workers()
            while (
                chunks.remaining_count and len(in_flight) < 2 * worker_count
            ):  # one running and one queued per worker
                chunk = chunks.pop_chunk(worker_count)
                in_flight[pool.submit(chunk)] = chunk
            if not in_flight:
                time.sleep(POLL_INTERVAL_SECONDS)
            wait(in_flight, POLL_INTERVAL_SECONDS, FIRST_COMPLETED)
            for future in list(filter(Future.done, in_flight)):
                chunk, result = in_flight.pop(future), future.result()
                chunks.record_result(chunk, result)
                on_rows(result.rows)
                if result.error_message:
                    raise SolverError(result.error_message)
            on_rows([])
    finally:
        if in_flight:
            pool.cancel()
            for future in wait(in_flight, CANCEL_TIMEOUT_SECONDS).done:
                if not future.exception():
                    on_rows(future.result().rows)
