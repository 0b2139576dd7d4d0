"""The seeds that commands have requested of a run. Its parts store them, so that gaps can be detected."""

from contextlib import suppress
from pathlib import Path

import msgspec

from solver.storage.parquet_io import read_metadata
from solver.storage.seeds import Seeds

MAX_SPAN_COUNT = 1000  # a longer list is not stored, since every part has a copy
_METADATA_KEY = b"solver.request"


class SeedRequest(msgspec.Struct, frozen=True):
    """The field names are stored in parquet metadata and must not change."""

    spans: tuple[tuple[int, int], ...]  # (first, last) pairs; empty if there are too many
    is_sharded: bool = False  # if so, `spans` are those of all shards

    @classmethod
    def from_seeds(cls, seeds: Seeds, is_sharded: bool = False) -> SeedRequest:
        spans = seeds.spans if len(seeds.spans) <= MAX_SPAN_COUNT else []
        return cls(tuple((span[0], span[-1]) for span in spans), is_sharded)

    @property
    def seeds(self) -> Seeds:
        return Seeds(range(first, last + 1) for first, last in self.spans)

    def __or__(self, other: SeedRequest) -> SeedRequest:
        return SeedRequest.from_seeds(self.seeds | other.seeds, self.is_sharded or other.is_sharded)

    def to_metadata(self) -> dict[bytes, str]:
        return {_METADATA_KEY: msgspec.json.encode(self).decode()}


def read_seed_request(part_path: Path) -> SeedRequest | None:
    """Return the request that the part stores, or None if it has none, as in releases up to 0.4."""
    with suppress(KeyError, msgspec.DecodeError):
        return msgspec.json.decode(read_metadata(part_path)[_METADATA_KEY], type=SeedRequest)
    return None
