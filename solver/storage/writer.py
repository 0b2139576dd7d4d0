"""Writing to a run: locking, validating and repairing it, and adding rows.

A part changes only by atomic replacement, so after a crash every part is complete and no seed is in two
parts. The last part is rewritten with more rows until it reaches `MAX_PART_BYTES`.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from solver.core.errors import InputError, SolverError
from solver.core.log import log_warning
from solver.core.version import VERSION
from solver.storage.aggregation import find_group_keys
from solver.storage.legacy import AggregationKey, normalize_player_path
from solver.storage.lock import lock_run
from solver.storage.parquet_io import (
    DamagedPartError,
    get_stored_run_key,
    read_part,
    read_run_key,
    rows_to_table,
    sync_backup,
    write_part,
)
from solver.storage.rows import ResultRow
from solver.storage.run_key import RunKey
from solver.storage.run_paths import (
    create_run_directory,
    get_part_number,
    get_part_path,
    list_parts,
    list_sidecars,
    quarantine_file,
)
from solver.storage.seed_request import SeedRequest, read_seed_request

SAVE_INTERVAL_SECONDS = 2.0
MAX_PART_BYTES = 8 * 2**20  # uncompressed; each flush rewrites the last part, so larger parts are slower


@contextmanager
def open_run(
    run_path: Path, run_key: RunKey, version: str = VERSION, request: SeedRequest | None = None
) -> Iterator[RunWriter]:
    """Create or open the run, lock it, repair it, and yield its writer.

    Raise `InputError`, and change no part, if it has another run key or player version. `version` is the
    `version` column of the rows to be added, and `request` has the seeds that the run is to hold.
    """
    with ExitStack() as stack:
        try:
            create_run_directory(run_path)
            stack.enter_context(lock_run(run_path))
            damaged_parts = _validate_run(run_path, AggregationKey.from_run_key(run_key, version))
            repair_messages = (
                _restore_from_backups(run_path, run_key, damaged_parts)
                if run_key.is_person
                else list(map(_quarantine_part, damaged_parts))
            )
            writer = RunWriter(run_path, run_key, repair_messages, request)
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"--out {run_path} cannot be written: {cause}") from None
        for message in repair_messages:
            log_warning(message)
        yield writer


def _validate_run(run_path: Path, expected: AggregationKey) -> list[Path]:
    """Return the unreadable parts. Raise `InputError` if any part has a key other than `expected`."""
    damaged_parts = []
    for run_key in filter(None, map(read_run_key, list_sidecars(run_path))):
        _require_same_run_key(run_path, run_key, expected.run_key)
    for path in list_parts(run_path):
        try:
            if (stored := get_stored_run_key(read_part(path, ["seed"]))) is None:
                raise InputError(f"--out {run_path}: {path.name} was not written by this solver")
            _require_same_run_key(run_path, stored, expected.run_key)
            for group in find_group_keys(path) - {expected}:
                group.require_valid()
                raise InputError(
                    f"{run_path} holds games of version {group.version} of {expected.run_key.player}, "
                    f"but the current version is {expected.version}. "
                    "A run holds one version of a player, so use another --out."
                )
        except DamagedPartError:
            damaged_parts.append(path)
    return damaged_parts


def _require_same_run_key(run_path: Path, stored: RunKey, expected: RunKey) -> None:
    if differences := normalize_player_path(stored).list_differences(expected):
        raise InputError(f"{run_path} holds another run: it has {'; '.join(differences)}. Use another --out.")


def _quarantine_part(part: Path) -> str:
    """Move the damaged `part` out of its run, and return a message for the user."""
    return f"{part} is damaged, so its deals will be recomputed. It was moved to {quarantine_file(part)}."


def _restore_from_backups(run_path: Path, run_key: RunKey, unreadable_parts: list[Path]) -> list[str]:
    """Synchronize each file of a person's run with its backup, and return a message per restored file."""
    if unreadable_parts:
        raise SolverError(
            f"{unreadable_parts[0]} is damaged and has no readable backup, and a person's games cannot be "
            "recomputed. Nothing was changed. Restore it from your own backup, or use another --out."
        )
    return [
        message
        for part in list_parts(run_path) + list_sidecars(run_path)
        if (message := sync_backup(part, run_key))
    ]


class RunWriter:
    """A buffered writer of rows. Create it with `open_run`."""

    def __init__(
        self, run_path: Path, run_key: RunKey, repair_messages: list[str], request: SeedRequest | None
    ) -> None:
        self.repair_messages = repair_messages
        self.replaced_rows: dict[int, Path] = {}  # the part of each seed whose row is to be replaced
        self._run_path, self._run_key = run_path, run_key
        self._pending_rows: list[ResultRow] = []
        self._next_save_time = 0.0
        if not list_parts(run_path):
            write_part(
                get_part_path(run_path, 0), rows_to_table([]), run_key
            )  # so that readers find the schema
        self._last_part = list_parts(run_path)[-1]
        self._last_part_rows = read_part(self._last_part).replace_schema_metadata()
        if request and (stored_request := read_seed_request(self._last_part)):
            request |= stored_request
        self._metadata = request.to_metadata() if request else None

    def add_rows(self, rows: list[ResultRow]) -> None:
        """Buffer `rows`, which may be empty, and flush if `SAVE_INTERVAL_SECONDS` have passed."""
        self._pending_rows += rows
        if self._pending_rows and time.monotonic() >= self._next_save_time:
            self.flush()

    def flush(self) -> None:
        """Write the buffered rows to disk."""
        rows_by_part: dict[Path | None, list[ResultRow]] = defaultdict(list)
        for row in self._pending_rows:
            rows_by_part[self.replaced_rows.get(row.seed)].append(row)
        self._pending_rows = []
        self._next_save_time = time.monotonic() + SAVE_INTERVAL_SECONDS
        try:
            for path, rows in rows_by_part.items():
                self._merge_into_part(path or self._select_writable_part(), rows_to_table(rows))
        except OSError as error:
            raise SolverError(
                f"cannot save to {self._run_path}: {error.strerror or error}. Saved rows are intact; "
                "free some disk space, and run the same command to resume."
            ) from None

    def _select_writable_part(self) -> Path:
        """Return the path of the last part, starting a new one if it is full."""
        if self._last_part_rows.nbytes >= MAX_PART_BYTES:
            self._last_part = get_part_path(self._run_path, (get_part_number(self._last_part) or 0) + 1)
            self._last_part_rows = rows_to_table([])
        return self._last_part

    def _merge_into_part(self, path: Path, new_rows: pa.Table) -> None:
        """Rewrite the part at `path` with `new_rows` added, replacing the rows of retried seeds."""
        rows = self._last_part_rows if path == self._last_part else read_part(path).replace_schema_metadata()
        if self.replaced_rows:
            rows = rows.filter(pc.invert(pc.is_in(rows["seed"], new_rows["seed"].combine_chunks())))
        rows = pa.concat_tables([rows, new_rows]).sort_by("seed")
        write_part(path, rows, self._run_key, self._metadata)
        if path == self._last_part:
            self._last_part_rows = rows
