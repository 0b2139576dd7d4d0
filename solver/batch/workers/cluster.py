"""A worker pool on a Dask cluster. The workers return rows, and only this process writes them."""

import logging
import math
import pickle
import platform
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from typing import Any

lazy from distributed import KilledWorker, get_worker

from solver.batch.chunk_execution import CancellationToken, Chunk, ChunkResult, run_chunk
from solver.batch.settings import RunSettings
from solver.batch.workers.base import WorkerPool
from solver.core.errors import InputError, SolverError
from solver.core.log import log_warning
from solver.core.version import VERSION

CONNECT_TIMEOUT_SECONDS = 6  # for the scheduler to respond
REFRESH_INTERVAL_SECONDS = 1.0  # between requests for the list of workers
PROBE_TIMEOUT_SECONDS = 3.0  # for a worker to report its versions; then the job continues without it
MAX_CHUNK_FAILURES = 3  # `KilledWorker` errors per chunk, each of which follows several worker deaths

# Sent as source text: bytecode can crash another Python version, and a worker may lack the solver.
_PROBE_SCRIPT = """
import platform, distributed
try:
    from solver.core.version import VERSION
except Exception:
    VERSION = None
answer = str(distributed.get_worker().name), ".".join(platform.python_version_tuple()[:2]), VERSION
"""


class ClusterWorkerPool(WorkerPool):
    def __init__(self, settings: RunSettings, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError(
                '--scheduler needs the extra "cluster". In a clone of the solver: pip install ".[cluster]"'
            ) from None
        self._address = address
        self._task_arguments = (uuid.uuid4().hex, VERSION, settings.version, pickle.dumps(settings))
        self._thread_counts: dict[str, int] = {}  # by worker address
        self._probes: dict[str, tuple[Any, float]] = {}  # each worker's probe future and its deadline
        # Maps each future that `submit` returned to its Dask future and the workers that may run it.
        self._in_flight: dict[Future[ChunkResult], tuple[Future[ChunkResult], set[str]]] = {}
        self._verified_workers: set[str] = set()
        self._next_refresh_time = 0.0
        self._placeholder_task: Any = None  # submitted while there is no worker
        self._failure_counts = Counter[int]()  # by the first seed of a chunk
        for name in ("distributed.client", "distributed.batched", "tornado.application"):
            logging.getLogger(name).setLevel(logging.CRITICAL)  # their tracebacks duplicate our errors
        with self._translate_connection_errors():
            try:
                self._client = Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
            except (ValueError, TypeError) as error:
                raise InputError(
                    f"--scheduler takes an address such as tcp://HOST:8786, not {address!r}: {error}"
                ) from None
        try:
            while self._refresh_workers() and time.monotonic() < max(
                deadline for _, deadline in self._probes.values()
            ):
                if all(probe.done() for probe, _ in self._probes.values()):
                    break
                time.sleep(0.02)
            self._verify_workers()
        except BaseException:
            self.close()
            raise

    def start(self, deal_count: int) -> None:
        """Do nothing: each worker compiles its kernels with its first chunk."""

    def count_workers(self) -> int:
        """Return the number of usable worker threads, and requeue the chunks whose workers have left."""
        if self._refresh_workers():
            self._placeholder_task = None
        elif self._placeholder_task is None:
            log_warning(f"Waiting for a worker to join {self._address}.")
            with self._translate_connection_errors():  # adaptive clusters scale up only for unpinned tasks
                self._placeholder_task = self._client.submit(int, pure=False)
        for result_future, (future, allowed_workers) in list(self._in_flight.items()):
            if result_future.done() or allowed_workers.isdisjoint(self._thread_counts):
                _set_result_once(
                    result_future, ChunkResult([])
                )  # requeues the seeds if their workers have left
                future.cancel()
                del self._in_flight[result_future]
        return sum(self._thread_counts[worker] for worker in self._verify_workers())

    def submit(self, chunk: Chunk) -> Future[ChunkResult]:

        result_future: Future[ChunkResult] = Future()

        def forward_result(future: Future[ChunkResult]) -> None:
            try:
                _set_result_once(result_future, future.result())
            except KilledWorker:
                self._failure_counts[seed := chunk.seeds[0]] += 1
                message = f"every worker that is given seed {seed} dies; if memory ran out, try less --memory"
                _set_result_once(
                    result_future,
                    ChunkResult([], message if self._failure_counts[seed] >= MAX_CHUNK_FAILURES else None),
                )
            except Exception as error:
                cause = "it has stopped" if isinstance(error, CancelledError) else repr(error)
                _set_result_once(
                    result_future,
                    ChunkResult([], f"the scheduler at {self._address} failed to run a chunk: {cause}"),
                )

        with self._translate_connection_errors():
            executor = self._client.get_executor(
                pure=False, workers=(allowed_workers := self._verify_workers())
            )
            future = executor.submit(_run_remote_chunk, *self._task_arguments, pickle.dumps(chunk))
        future.add_done_callback(forward_result)
        self._in_flight[result_future] = future, set(allowed_workers)
        return result_future

    def cancel(self) -> None:
        with suppress(Exception):  # an unreachable worker has no rows to return
            options = {"on_error": "ignore", "callback_timeout": 0.4}
            self._client.run(
                _cancel_remote_job, self._task_arguments[0], workers=self._verify_workers(), **options
            )

    def close(self) -> None:
        with suppress(Exception):
            self._client.close(timeout=0.4)

    def _refresh_workers(self) -> int:
        """Update the worker list if it is stale, probe each new worker, and return the number of workers."""
        if time.monotonic() >= self._next_refresh_time:
            with self._translate_connection_errors():
                self._thread_counts = self._client.nthreads(callback_timeout=CONNECT_TIMEOUT_SECONDS)
                self._probes = {
                    worker: self._probes.get(worker) or self._submit_probe(worker)
                    for worker in self._thread_counts
                }
            self._next_refresh_time = time.monotonic() + REFRESH_INTERVAL_SECONDS
        return len(self._thread_counts)

    def _submit_probe(self, worker: str) -> tuple[Any, float]:
        """Run `_PROBE_SCRIPT` on `worker`, and return its future and its deadline in monotonic seconds."""
        run_probe = partial(eval, "exec(probe, globals()) or answer", {"probe": _PROBE_SCRIPT})
        probe = self._client.submit(
            run_probe, key=f"versions-{uuid.uuid4().hex}", workers=[worker], priority=1
        )
        return probe, time.monotonic() + PROBE_TIMEOUT_SECONDS

    def _verify_workers(self) -> list[str]:
        """Return the workers whose versions are known to match. Raise `SolverError` if one differs."""
        for worker, (probe, deadline) in self._probes.items():
            if worker in self._verified_workers:
                continue
            if versions := _get_probe_result(probe):
                name, python, version = versions
                if python != (local_python := ".".join(platform.python_version_tuple()[:2])):
                    raise SolverError(
                        _format_version_mismatch(name, worker, f"Python {python}", local_python)
                    )
                if version != VERSION:
                    raise SolverError(
                        _format_version_mismatch(name, worker, _describe_solver_version(version), VERSION)
                    )
                self._verified_workers.add(worker)
            elif time.monotonic() > deadline:
                log_warning(f"The worker {worker} does not answer. It gets no deals until it does.")
                self._probes[worker] = probe, math.inf
        return [worker for worker in self._probes if worker in self._verified_workers]

    @contextmanager
    def _translate_connection_errors(self) -> Iterator[None]:
        """Convert any other exception in the block to a `SolverError` that names the scheduler."""
        try:
            yield
        except SolverError:
            raise
        except Exception as error:  # a lost connection raises many exception types
            cause = str(error).partition("\n")[0] if isinstance(error, OSError) else "the connection was lost"
            raise SolverError(
                f"cannot reach the scheduler at {self._address}. Is it running? ({cause or 'no answer'})"
            ) from None


def _get_probe_result(probe: Any) -> tuple[str, str, str | None] | None:
    """Return a worker's name, Python version and solver version, or None if `probe` has no result."""
    with suppress(Exception):  # the worker may have died
        return probe.result(timeout=PROBE_TIMEOUT_SECONDS) if probe.done() else None
    return None


def _set_result_once(result_future: Future[ChunkResult], result: ChunkResult) -> None:
    with suppress(InvalidStateError):
        result_future.set_result(result)


def _describe_solver_version(version: str | None) -> str:
    return f"version {version} of the solver" if version else "no solver that it can import"


def _format_version_mismatch(name: str, address: str, worker_version: str, local_version: str) -> str:
    worker = address if name == address else f"{name} ({address})"
    return (
        f"the worker {worker} has {worker_version}, but this machine has {local_version}; "
        "install the same version on every machine"
    )


# The code below runs on the workers.

_active_tokens: dict[str, set[CancellationToken]] = defaultdict(set)
_cancelled_jobs: set[str] = set()


def _run_remote_chunk(
    job_id: str, release: str, version: str, pickled_settings: bytes, pickled_chunk: bytes
) -> ChunkResult:
    """Run a chunk, unless this worker's `release` or player `version` differs from the client's."""
    worker = get_worker()  # it may have been restarted since its probe
    if release != VERSION:
        return ChunkResult(
            [],
            _format_version_mismatch(
                str(worker.name), worker.address, _describe_solver_version(VERSION), release
            ),
        )
    try:
        loaded_settings = _load_settings(job_id, pickled_settings)
        if loaded_settings.version != version:
            return ChunkResult(
                [],
                _format_version_mismatch(
                    str(worker.name),
                    worker.address,
                    _describe_solver_version(loaded_settings.version),
                    version,
                ),
            )
    except SolverError as error:
        return ChunkResult([], f"on the worker {worker.name}: {error}")
    _active_tokens[job_id].add(cancellation := CancellationToken())
    try:
        return (
            ChunkResult([])
            if job_id in _cancelled_jobs
            else run_chunk(loaded_settings, pickle.loads(pickled_chunk), cancellation)
        )
    finally:
        _active_tokens[job_id].remove(cancellation)


def _cancel_remote_job(job_id: str) -> None:
    _cancelled_jobs.add(job_id)
    for cancellation in tuple(_active_tokens[job_id]):
        cancellation.cancel()


@lru_cache(maxsize=16)
def _load_settings(job_id: str, pickled: bytes) -> RunSettings:
    """Unpickle and warm up the settings once per `job_id`, since a player's files may change between jobs."""
    settings: RunSettings = pickle.loads(pickled)
    settings.warm_up()
    return settings
