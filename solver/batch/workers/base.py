"""The interface of a worker pool."""

from abc import ABC, abstractmethod
from concurrent.futures import Future

from solver.batch.chunk_execution import Chunk, ChunkResult


class WorkerPool(ABC):
    @abstractmethod
    def start(self, deal_count: int) -> None:
        """Start workers for `deal_count` deals, without blocking."""

    @abstractmethod
    def count_workers(self) -> int:
        """Return how many chunks can run at once. Raise `SolverError` if the workers are unreachable."""

    @abstractmethod
    def submit(self, chunk: Chunk) -> Future[ChunkResult]: ...

    @abstractmethod
    def cancel(self) -> None:
        """Ask every running chunk to return now with its finished rows."""

    @abstractmethod
    def close(self) -> None: ...

    def get_node_count(self) -> int:
        """Return the nodes searched so far in a single-deal job, or 0 if the pool cannot observe that."""
        return 0
