"""The entry point of a batch's worker process. It receives the settings first, and then chunks."""

from typing import Any

from solver.batch.chunk_execution import CancellationToken, Chunk, ChunkResult, run_chunk
from solver.core.errors import SolverError
from solver.core.process_setup import tune_process
from solver.core.worker_process import serve_requests


class _RequestHandler:
    def __init__(self) -> None:
        self.cancellation = CancellationToken()
        self._settings: Any = None

    def handle_request(self, request: Any) -> ChunkResult:
        """Run `request` if it is a `Chunk`. Otherwise store it as the settings, and warm up with them."""
        if isinstance(request, Chunk):
            return run_chunk(self._settings, request, self.cancellation)
        self._settings = request
        try:
            request.warm_up()
        except SolverError as error:
            return ChunkResult([], str(error))
        return ChunkResult([])


if __name__ == "__main__":
    tune_process()
    handler = _RequestHandler()
    serve_requests(handler.handle_request, on_cancel=handler.cancellation.cancel)
