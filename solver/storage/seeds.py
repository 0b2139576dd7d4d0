"""Sets of seeds, stored as ranges and never expanded."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Set
from functools import cached_property
from itertools import chain
from operator import attrgetter, index
from typing import Any, Self

lazy import numpy as np

from solver.core.errors import InputError
from solver.core.parsing.files import escape_unprintable
from solver.core.parsing.number_lists import disambiguate_list
from solver.core.parsing.seed_lists import CLASSIC_GAMES, parse_seed_list, read_seed_file
from solver.storage.rows import MAX_STORED_SEED


class Seeds:
    """A set of seeds. `spans` are sorted, disjoint and non-adjacent; `input_spans` keep the input order."""

    file_argument: str | None = None  # `@FILE`, if the seeds were read from a file
    numberings: Set[str] = frozenset()  # the numberings that the seeds' text or run states

    def __init__(self, spans: Iterable[range] = ()) -> None:
        self.input_spans = list(filter(None, spans))
        self.spans: list[range] = []
        for span in sorted(self.input_spans, key=attrgetter("start")):
            if self.spans and span.start <= self.spans[-1].stop:
                self.spans[-1] = range(self.spans[-1].start, max(span.stop, self.spans[-1].stop))
            else:
                self.spans.append(span)

    @classmethod
    def parse(cls, raw_value: Any) -> Self:
        """Parse text such as `1,5,10-20` or `@FILE`, an integer, or an iterable of integers."""
        if isinstance(raw_value, str):
            is_file = raw_value.startswith("@") and len(raw_value) > 1
            parsed = read_seed_file(raw_value[1:]) if is_file else parse_seed_list(raw_value)
            seeds = cls(parsed.ranges)
            seeds.file_argument, seeds.numberings = raw_value if is_file else None, parsed.numberings
        elif isinstance(raw_value, range) and raw_value.step == 1:
            seeds = cls([raw_value])
        else:
            seeds = cls.from_iterable(
                map(_validate_seed, raw_value if isinstance(raw_value, Iterable) else [raw_value])
            )
        if not seeds:
            raise InputError("--seeds names no seed")
        if (min_seed := seeds.spans[0][0]) < 0:
            raise InputError(f"--seeds: seeds run from 0, so not {min_seed}")
        return seeds

    @classmethod
    def from_iterable(cls, seeds: Iterable[int]) -> Self:
        return cls(range(seed, seed + 1) for seed in seeds)

    def require_numbering(self, numbering: str, available_numberings: Collection[str]) -> None:
        """Raise `InputError` if the seeds are stated to be of a numbering whose deals differ."""
        for stated_numbering in sorted(self.numberings - {numbering}):
            if {stated_numbering, numbering} == {"pysol", "pysolfc"} and self.spans[-1][-1] < CLASSIC_GAMES:
                continue
            advice = (
                f"give --numbering {stated_numbering}, or "
                if stated_numbering in available_numberings
                else ""
            )
            raise InputError(
                f"--seeds: these seeds name {escape_unprintable(stated_numbering)} deals; "
                f"{advice}list the bare numbers for the {numbering} deals"
            )

    def require_within(self, allowed: range, description: str, advice: str = "") -> None:
        """Raise `InputError` if a seed is outside `allowed`, which the message calls `description`."""
        for seed in (self.spans[0][0], self.spans[-1][-1]):
            if seed not in allowed:
                raise InputError(
                    f"--seeds: {description} run from {allowed[0]} to {allowed[-1]}, so not {seed}{advice}"
                )

    @property
    def count(self) -> int:
        """Return the number of seeds, which may exceed the 2**63 - 1 that `len` allows."""
        return sum(span.stop - span.start for span in self.spans)

    def __bool__(self) -> bool:
        return bool(self.spans)

    def __iter__(self) -> Iterator[int]:
        return chain.from_iterable(self.spans)

    def __contains__(self, seed: int) -> bool:
        span_index = bisect_right(self.spans, seed, key=attrgetter("start"))
        return span_index > 0 and seed < self.spans[span_index - 1].stop

    def slice(self, start: int, stop: int) -> Seeds:
        """Return the seeds with the indices from `start` to before `stop`, in ascending order."""
        spans, offset = [], 0
        for span in self.spans:
            spans.append(span[max(0, start - offset) : max(0, stop - offset)])
            offset += span.stop - span.start
        return Seeds(spans)

    def get_membership_mask(self, seeds: np.ndarray) -> np.ndarray:
        """Return whether each element of the int64 array `seeds` is in this set."""
        first_seeds, last_seeds = self._bounds
        span_indices = first_seeds.searchsorted(seeds, side="right") - 1
        return (span_indices >= 0) & (seeds <= last_seeds[span_indices])

    @cached_property
    def _bounds(self) -> np.ndarray:
        """Return the arrays of the spans' first and last seeds, clipped to int64, after a -1 sentinel."""
        bounds = [
            (span[0], min(span[-1], MAX_STORED_SEED)) for span in self.spans if span[0] <= MAX_STORED_SEED
        ]
        return np.array([(-1, -1), *bounds], np.int64).T.copy()

    def __or__(self, other: Seeds) -> Seeds:
        return Seeds(self.spans + other.spans)

    def __sub__(self, other: Seeds) -> Seeds:
        remaining = []
        for span in self.spans:
            start = span.start
            span_index = bisect_right(other.spans, start, key=attrgetter("stop"))
            while span_index < len(other.spans) and other.spans[span_index].start < span.stop:
                remaining.append(range(start, other.spans[span_index].start))
                start = other.spans[span_index].stop
                span_index += 1
            remaining.append(range(start, span.stop))
        return Seeds(remaining)

    def __str__(self) -> str:
        return disambiguate_list(
            ",".join(f"{s[0]}" if s[0] == s[-1] else f"{s[0]}-{s[-1]}" for s in self.spans)
        )


def _validate_seed(raw_value: Any) -> int:
    if isinstance(raw_value, bool) or not hasattr(raw_value, "__index__"):
        raise InputError(f"a seed must be an integer, not {raw_value!r}")
    return index(raw_value)
