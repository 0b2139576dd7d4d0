"""Division of the remaining seeds into chunks of about `TARGET_CHUNK_SECONDS`."""

from itertools import chain, islice

from solver.batch.chunk_execution import Chunk, ChunkResult
from solver.batch.deal_file import DealFile
from solver.storage.seeds import Seeds

TARGET_CHUNK_SECONDS = 0.5
MAX_CHUNK_SIZE = 5000


class ChunkQueue:
    """The seeds that no worker has yet, and the measured time per deal that sets the chunk size."""

    def __init__(self, seeds: Seeds, deal_file: DealFile | None, thread_count: int) -> None:
        self.remaining_count = seeds.count
        self._new_seeds, self._deal_file, self._thread_count = iter(seeds), deal_file, thread_count
        self._requeued_seeds: list[int] = []
        self._finished_count, self._total_seconds = 0, 0.0

    def pop_chunk(self, worker_count: int) -> Chunk:
        """Remove and return the next chunk.

        Chunks are small at the start, while the time per deal is unknown, and at the end, so that all
        `worker_count` workers finish together.
        """
        target_size = int(TARGET_CHUNK_SECONDS * self._finished_count / max(self._total_seconds, 1e-9))
        size = max(
            1,
            min(
                target_size,
                2 * self._finished_count,
                self.remaining_count // (3 * worker_count),
                MAX_CHUNK_SIZE,
            ),
        )
        seeds = list(islice(chain(self._requeued_seeds, self._new_seeds), size))
        del self._requeued_seeds[:size]
        self.remaining_count -= len(seeds)
        return Chunk(
            seeds,
            list(map(self._deal_file.read_position, seeds)) if self._deal_file else None,
            self._thread_count,
        )

    def record_result(self, chunk: Chunk, result: ChunkResult) -> None:
        """Update the time per deal from `result`, and requeue the seeds of `chunk` that have no row."""
        self._finished_count += len(result.rows)
        self._total_seconds += sum(row.seconds for row in result.rows)
        self._requeued_seeds += chunk.seeds[len(result.rows) :]
        self.remaining_count += len(chunk.seeds) - len(result.rows)
