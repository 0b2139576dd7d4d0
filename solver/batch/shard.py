"""Shards: consecutive blocks of a job's seeds, for the tasks of a job array."""

import re
from typing import NamedTuple

from solver.core.errors import InputError
from solver.core.formatting import format_count
from solver.storage.seeds import Seeds


class Shard(NamedTuple):
    number: int  # from 1 to `shard_count`
    shard_count: int

    @classmethod
    def parse(cls, raw_value: object) -> Shard:
        """Parse text such as `3/16`, or a pair such as `(3, 16)`."""
        text = "/".join(map(str, raw_value)) if isinstance(raw_value, tuple | list) else str(raw_value)
        match = re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", text)
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise InputError(f"--shard must be K/N with K from 1 to N, such as 3/16, not {raw_value!r}")
        return cls(int(match[1]), int(match[2]))

    def select_seeds(self, seeds: Seeds) -> Seeds:
        """Return this shard's block of `seeds`. The sizes of the blocks differ by at most one."""
        if self.shard_count > seeds.count:
            raise InputError(
                f"--shard {self.number}/{self.shard_count} has more shards than the job's "
                f"{format_count(seeds.count, 'deal')}"
            )
        start, stop = (seeds.count * index // self.shard_count for index in (self.number - 1, self.number))
        return seeds.slice(start, stop)

    def format_suffix(self) -> str:
        """Return the end of the name of this shard's run, such as `_shard-03-of-16`."""
        return f"_shard-{self.number:0{len(str(self.shard_count))}}-of-{self.shard_count}"
