from contextlib import contextmanager

import pytest

import solver
from solver.batch.chunk_execution import ChunkResult
from solver.batch.workers import local
from solver.core.worker_process import WorkerProcess


@pytest.mark.parametrize(
    ("jobs", "player", "expected_count"), [(2, "solver", 1), (1, "solver", 0), (2, "greedy", 0)]
)
def test_pool_precompiles_solver_on_spare_core(monkeypatch, jobs, player, expected_count):
    responses, send = [], WorkerProcess.send_request

    @contextmanager
    def simulate_compilation(callback):
        callback()
        yield

    def send_and_record(process, request):
        send(process, request)
        if isinstance(request, local._PrecompileRequest):
            responses.append(process.receive_response())

    monkeypatch.setattr(local, "notify_on_compile", simulate_compilation)
    monkeypatch.setattr(WorkerProcess, "send_request", send_and_record)
    assert len(solver.solve("spider", 1, jobs=jobs, player=player)) == 1
    assert responses == [ChunkResult([])] * expected_count
