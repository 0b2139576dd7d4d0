"""Typed data that is stored in a run's directory beside its rows.

It is JSON in the metadata of a part with no rows, so every reader of the run ignores it. Like any part of a
person's run, it has a backup.
"""

from pathlib import Path

import msgspec

from solver.core.errors import SolverError
from solver.storage.parquet_io import DamagedPartError, read_part, rows_to_table, write_part
from solver.storage.run_key import RunKey
from solver.storage.run_paths import get_backup_path, quarantine_file


class Sidecar[T]:
    """The file `.NAME.parquet` of a run, which holds one value of the type `schema`."""

    def __init__(self, run_path: Path, name: str, schema: type[T]) -> None:
        self._path, self._metadata_key = run_path / f".{name}.parquet", f"solver.{name}".encode()
        self._schema = schema

    def read(self) -> T | None:
        """Return the stored value, or None if it is missing, unreadable or does not match the schema."""
        try:
            encoded = read_part(self._path, ["seed"]).schema.metadata[self._metadata_key]
            return msgspec.json.decode(encoded, type=self._schema)
        except FileNotFoundError, DamagedPartError, KeyError, msgspec.DecodeError:
            return None

    def write(self, value: T, run_key: RunKey) -> None:
        metadata = {self._metadata_key: msgspec.json.encode(value).decode()}
        try:
            write_part(self._path, rows_to_table([]), run_key, metadata)
        except OSError as error:
            raise SolverError(f"cannot save to {self._path.parent}: {error.strerror or error}") from None

    def quarantine_if_unreadable(self) -> list[Path]:
        """Move the file and its backup out of the run if neither can be read, and return their new paths."""
        paths = [path for path in (self._path, get_backup_path(self._path)) if path.exists()]
        return list(map(quarantine_file, paths)) if self.read() is None else []
