"""A real scheduler and real workers, on loopback."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from functools import partial
from types import SimpleNamespace

import pytest
from pandas.testing import assert_frame_equal

import solver
from solver.batch.workers import cluster as workers
from tests.cli_helpers import count_saved_rows, read_sorted_rows, run_cli, start_process, wait_until

PYRAMID = "--game pyramid --passes 3"
DASK = [sys.executable, "-m", "dask"]
SLOW_PLAYER_SOURCE = """
import os, time, solver
class Slow(solver.Player):
    def choose(self, view, moves):
        time.sleep(float(os.environ.get("MOVE_SECONDS", 0.002)))
        return self.random.choice(moves)
"""


class Cluster:
    def __init__(self, stack, directory):
        self._stack, self._directory = stack, directory
        directory.mkdir()  # the workers share no file with the client
        self.scheduler = self._start_dask("scheduler --port 0 --no-dashboard --scheduler-file scheduler.json")
        scheduler_file = directory / "scheduler.json"
        wait_until(
            lambda: scheduler_file.exists() and scheduler_file.read_text().rstrip().endswith("}"),
            self.scheduler,
        )
        self.address = json.loads(scheduler_file.read_text())["address"]

    def add_workers(self, *names, preload="", wait=True):
        from distributed import Client

        options = [
            "--no-nanny",
            "--no-dashboard",
            "--nthreads",
            1,
            *(["--preload", preload] if preload else []),
        ]
        workers = [self._start_dask("worker", self.address, options, "--name", name) for name in names]
        if wait:
            with Client(self.address, set_as_default=False) as client:
                client.wait_for_workers(len(names), timeout=120)
        return workers

    def remove_worker(self, worker):
        from distributed import Client

        worker.kill()
        with Client(self.address, set_as_default=False) as client:
            wait_until(lambda: not client.nthreads())

    def _start_dask(self, *parts):
        loopback = "--host 127.0.0.1 --dashboard-address 127.0.0.1:0"
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return self._stack.enter_context(
            start_process(*parts, loopback, command=DASK, cwd=self._directory, **streams)
        )


@pytest.fixture
def cluster(working_directory, monkeypatch):
    pytest.importorskip("distributed")
    # By default, each idle process samples its threads' stacks every 10 ms, and its event loop every 20 ms.
    monkeypatch.setenv("DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED", "False")
    monkeypatch.setenv("DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL", "500ms")
    with ExitStack() as stack:
        yield Cluster(stack, working_directory / "elsewhere")


@contextmanager
def start_cluster_job(cluster, working_directory, *job):
    """Start `job`, whose last argument is its output directory, and yield it once it has saved a row."""
    with start_process(*job, "--scheduler", cluster.address) as client:
        wait_until(lambda: count_saved_rows(working_directory / job[-1]), client)
        yield client


def test_cluster_matches_local_run_and_handles_failures(cluster, working_directory, monkeypatch):
    job = f"{PYRAMID} --seeds 0-399"
    run_cli(job, "--jobs 1 --out local")
    killed_worker, _ = cluster.add_workers("first", "second")
    run_cli(job, "--out spread --scheduler", cluster.address)
    assert_frame_equal(read_sorted_rows("spread"), read_sorted_rows("local"))
    sweep = "--game pyramid --passes 2,3 --player solver,greedy --seeds 0-49"
    run_cli(sweep, "--jobs 1 --out local_sweep")
    run_cli(sweep, "--out spread_sweep --scheduler", cluster.address)
    swept = (solver.load(name).drop(columns="seconds") for name in ("spread_sweep", "local_sweep"))
    assert_frame_equal(*swept)

    (working_directory / "slow.py").write_text(SLOW_PLAYER_SOURCE)
    slow = "--game pyramid --player slow.py:Slow"
    with start_cluster_job(cluster, working_directory, slow, "--seeds 0-79 --out", "survivor") as client:
        killed_worker.kill()
        assert count_saved_rows(working_directory / "survivor") < 80
        output = client.communicate(timeout=120)
        assert client.returncode == 0, output
    monkeypatch.setenv("MOVE_SECONDS", "0")
    run_cli(slow, "--seeds 0-79 --jobs 1 --out calm")
    assert_frame_equal(read_sorted_rows("survivor"), read_sorted_rows("calm"))

    if os.name == "posix":
        with start_cluster_job(
            cluster, working_directory, slow, "--seeds 0-999999 --out", "stopped"
        ) as client:
            client.send_signal(signal.SIGINT)
            _, output = client.communicate(timeout=120)
        assert client.returncode == 130 and "Traceback" not in output

    with start_cluster_job(cluster, working_directory, slow, "--seeds 0-999999 --out", "orphan") as client:
        cluster.scheduler.kill()
        _, output = client.communicate(timeout=120)
    assert client.returncode == 1
    assert f"the scheduler at {cluster.address}" in output and "Traceback" not in output
    assert read_sorted_rows("orphan")["seed"].is_unique

    monkeypatch.setattr(workers, "CONNECT_TIMEOUT_SECONDS", 0.5)
    output = run_cli(job, "--out spread --scheduler", cluster.address, status=1).stderr
    assert f"cannot reach the scheduler at {cluster.address}" in output


def test_cluster_rejects_worker_with_other_versions(cluster, working_directory):
    for name, preload, cause in [
        ("dated", "import solver.core.version as v; v.VERSION = '0.0.1'", "version 0.0.1 of the solver"),
        ("newer", "import platform; platform.python_version_tuple = lambda: ('3', '99', '0')", "Python 3.99"),
    ]:
        (worker,) = cluster.add_workers(name, preload=preload)
        output = run_cli(PYRAMID, "--seeds 0-9 --out run --scheduler", cluster.address, status=1).stderr
        assert f"worker {name}" in output and cause in output
        assert not (working_directory / "run").exists()
        cluster.remove_worker(worker)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_cluster_handles_frozen_replaced_and_late_workers(cluster, working_directory):
    frozen, killed_worker = cluster.add_workers("frozen", "doomed")
    frozen.send_signal(signal.SIGSTOP)
    (working_directory / "slow.py").write_text(SLOW_PLAYER_SOURCE)
    with start_cluster_job(
        cluster, working_directory, "--game pyramid --player slow.py:Slow --seeds 0-999999 --out", "run"
    ) as client:
        killed_worker.kill()
        cluster.add_workers("heir", wait=False)
        wait_until(lambda: count_saved_rows(working_directory / "run") > 60, client)
        cluster.add_workers("bare", preload="import sys; sys.modules['solver'] = None", wait=False)
        _, output = client.communicate(timeout=120)
    assert client.returncode == 1 and "does not answer" in output and "Traceback" not in output
    assert "worker bare" in output and "no solver" in output
    assert list(read_sorted_rows("run")["seed"][:30]) == list(range(30))


def test_scheduler_option_reports_missing_extra(working_directory, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert 'pip install ".[cluster]"' in run_cli(PYRAMID, "--seeds 0-9 --scheduler nowhere", status=2).stderr


def create_local_cluster(**options):
    distributed = pytest.importorskip("distributed")
    return distributed.LocalCluster(
        host="127.0.0.1",
        protocol="tcp",
        processes=False,
        threads_per_worker=1,
        dashboard_address=None,
        **options,
    )


def test_adaptive_cluster_scales_up_from_zero(caplog):
    with create_local_cluster(n_workers=0) as cluster:
        cluster.adapt(minimum=0, maximum=1, interval="100ms")
        assert len(solver.solve("pyramid", range(5), scheduler=cluster.scheduler_address)) == 5
    assert "Waiting for a worker" in caplog.text


@pytest.mark.parametrize("failure_count", [2, 100])
def test_cluster_retries_killed_chunks_up_to_limit(monkeypatch, failure_count):
    from distributed import KilledWorker

    remaining_failures, original_run_chunk = iter(range(failure_count)), workers.run_chunk

    def run_failing_chunk(settings, chunk, cancellation):
        if 0 in chunk.seeds and next(remaining_failures, None) is not None:
            raise KilledWorker("task", SimpleNamespace(address="lost"), 3)
        return original_run_chunk(settings, chunk, cancellation)

    monkeypatch.setattr(workers, "run_chunk", run_failing_chunk)
    with create_local_cluster(n_workers=1) as cluster:
        job = partial(solver.solve, "pyramid", range(3), scheduler=cluster.scheduler_address)
        if failure_count == 2:
            assert list(job()["seed"]) == [0, 1, 2]
        else:
            with pytest.raises(solver.SolverError, match="seed 0 dies"):
                job()
