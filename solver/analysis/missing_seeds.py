"""Detection of seeds that a group of rows should have but lacks, such as those of a deleted shard."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from solver.core.formatting import format_count
from solver.storage.reader import array_to_seeds
from solver.storage.seed_request import MAX_SPAN_COUNT, SeedRequest
from solver.storage.seeds import Seeds

# Gaps that no request explains are missing only if they separate blocks of seeds, as split by hand.
MIN_BLOCK_SIZE = 5  # seeds, in every block and every gap
MAX_GAP_RATIO = 3  # of the seeds in the gaps to those in the blocks
MAX_PRINTED_SPANS = 5


class MissingSeeds(NamedTuple):
    seed_count: int
    first_seeds: Seeds  # all of them, unless the rows have over `MAX_SPAN_COUNT` spans

    def describe(self) -> str:
        """Return a sentence with the count, the first spans and the remedy."""
        printed = Seeds(self.first_seeds.spans[:MAX_PRINTED_SPANS])
        remainder = self.seed_count - printed.count
        listing = str(printed).removesuffix(",") + f" and {remainder:,} more" * bool(remainder)
        return (
            f"no rows for {format_count(self.seed_count, 'seed')}{f' ({listing})' * bool(printed)}. "
            "A shard is absent or a run is unfinished, which can bias the rate; repeat its command."
        )


@dataclass
class MissingSeedFinder:
    """An accumulator of one group's seeds, in constant memory."""

    _requests: set[SeedRequest] = field(default_factory=set)
    _first_seeds: Seeds = field(default_factory=Seeds)  # at most `MAX_SPAN_COUNT` spans
    _is_truncated: bool = False  # whether rows follow `_first_seeds`
    _requested: Seeds = field(default_factory=Seeds)
    _requested_row_count: int = 0
    _last_seed: int = -1

    def add_request(self, request: SeedRequest) -> None:
        """Add the request of a part. Call this for all parts before `add_seeds`."""
        if request not in self._requests:
            self._requests.add(request)
            self._requested |= request.seeds

    def add_seeds(self, seeds: np.ndarray) -> None:
        """Add the sorted, distinct `seeds` of some rows, which must exceed all earlier ones."""
        self._requested_row_count += int(self._requested.get_membership_mask(seeds).sum())
        self._last_seed = int(seeds[-1])
        if not self._is_truncated:
            spans = (self._first_seeds | array_to_seeds(seeds)).spans
            self._first_seeds, self._is_truncated = Seeds(spans[:MAX_SPAN_COUNT]), len(spans) > MAX_SPAN_COUNT

    def find_missing(self) -> MissingSeeds:
        """Return the missing seeds.

        A run that merely ends early has none, since its rows are a valid sample, unless it is sharded.
        """
        expected = self._requested
        if not any(request.is_sharded for request in self._requests):
            expected = _clip_seeds(expected, self._last_seed)
        gaps = self._find_gaps_between_blocks()
        listed = _clip_seeds(expected, self._first_seeds.spans[-1][-1]) if self._is_truncated else expected
        return MissingSeeds(
            expected.count - self._requested_row_count + gaps.count, (listed - self._first_seeds) | gaps
        )

    def _find_gaps_between_blocks(self) -> Seeds:
        """Return the unrequested gaps, or none if the seeds were or resemble a deliberate list."""
        if self._is_truncated or any(len(request.spans) != 1 for request in self._requests):
            return Seeds()
        blocks = self._first_seeds | self._requested
        gaps = Seeds(range(left.stop, right.start) for left, right in pairwise(blocks.spans))
        min_size = min(span.stop - span.start for span in blocks.spans + gaps.spans)
        return gaps if min_size >= MIN_BLOCK_SIZE and gaps.count <= MAX_GAP_RATIO * blocks.count else Seeds()


def _clip_seeds(seeds: Seeds, max_seed: int) -> Seeds:
    """Return the `seeds` that are at most `max_seed`."""
    return Seeds(range(span.start, min(span.stop, max_seed + 1)) for span in seeds.spans)
