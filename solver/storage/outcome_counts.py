"""Counts of a run's rows by outcome."""

import re
from collections import Counter
from dataclasses import dataclass, field

from solver.storage.rows import ResultRow


@dataclass
class OutcomeCounts:
    """Summary statistics of any number of rows."""

    counter: Counter[tuple[str, str | None]] = field(default_factory=Counter)  # by outcome and reason
    seconds: float = 0.0
    versions: set[str] = field(default_factory=set)
    duplicate_count: int = 0  # additional rows of the same seeds, which are not counted

    def __add__(self, other: OutcomeCounts) -> OutcomeCounts:
        return OutcomeCounts(
            self.counter + other.counter,
            self.seconds + other.seconds,
            self.versions | other.versions,
            self.duplicate_count + other.duplicate_count,
        )

    def add_rows(self, rows: list[ResultRow]) -> None:
        self.counter.update((row.outcome, row.reason) for row in rows)
        self.seconds += sum(row.seconds for row in rows)
        self.versions.update(row.version for row in rows)

    @property
    def deal_count(self) -> int:
        return self.counter.total()

    @property
    def version(self) -> str:
        """Return all versions in release order, separated by spaces."""
        return " ".join(sorted(self.versions, key=_get_version_sort_key))

    def count_outcome(self, outcome: str) -> int:
        return sum(count for (row_outcome, _), count in self.counter.items() if row_outcome == outcome)

    def count_reasons(self, outcome: str) -> dict[str, int]:
        """Return the number of rows with `outcome` for each reason, the most frequent first."""
        return {
            reason: count
            for (row_outcome, reason), count in self.counter.most_common()
            if row_outcome == outcome and reason
        }


def _get_version_sort_key(version: str) -> tuple[list[int], str]:
    """Return a key that compares releases numerically, so that 0.9 precedes 0.10."""
    return [int(number) for number in re.findall("[0-9]+", version.partition("+")[0])], version
