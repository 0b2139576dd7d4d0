"""The parquet files (parts) of a run: their schema, checksums, backups, and atomic reads and writes."""

import json
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from solver.core.errors import InputError, SolverError
from solver.storage.atomic_write import replace_file
from solver.storage.rows import ResultRow
from solver.storage.run_key import RunKey
from solver.storage.run_paths import get_auxiliary_paths, get_backup_path, quarantine_file

FORMAT_VERSION = 1

_NUMERIC_TYPES = {
    "suits": pa.int8(),
    "seed": pa.int64(),
    "length": pa.int32(),
    "cleared": pa.int16(),
    "hidden": pa.int16(),
    "nodes": pa.int64(),
    "budget": pa.int64(),
    "seconds": pa.float64(),
}
SCHEMA = pa.schema([(name, _NUMERIC_TYPES.get(name, pa.string())) for name in ResultRow._fields])

_FORMAT_METADATA_KEY, _RUN_KEY_METADATA_KEY = b"solver.format", b"solver.identity"
_CHECKSUM_MARKER = b"solver.crc32"
_PARQUET_MAGIC = b"PAR1"  # the first and last bytes of a parquet file


class DamagedPartError(SolverError):
    """A part fails its checksum or cannot be parsed."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} is damaged, or is not parquet. The other parts are not affected. If a program played or "
            "solved its deals, resuming the run moves it out and recomputes its rows."
        )


def rows_to_table(rows: Sequence[ResultRow]) -> pa.Table:
    return pa.table(list(zip(*rows, strict=True)) or [()] * len(SCHEMA), schema=SCHEMA)


def read_part(path: Path, columns: Sequence[str] = ResultRow._fields) -> pa.Table:
    """Return `columns` of the part at `path`, or of its backup if the part is damaged or missing.

    Any parquet file with the columns of `SCHEMA` is accepted. Damage to any column, even one that is not
    requested, raises `DamagedPartError`.
    """
    try:
        return _decode_part(path, path.read_bytes(), columns)
    except DamagedPartError, FileNotFoundError:
        if not get_backup_path(path).exists():
            raise
        return _decode_part(path, _decode_backup(get_backup_path(path).read_bytes()), columns)


def is_readable(path: Path) -> bool:
    """Return whether the part at `path` can be read without its backup."""
    with suppress(DamagedPartError, FileNotFoundError):
        return _decode_part(path, path.read_bytes(), ["seed"]) is not None
    return False


def _decode_part(path: Path, data: bytes, columns: Sequence[str]) -> pa.Table:
    """Verify and parse the file contents `data`. `path` is used only in errors."""
    try:
        has_checksum = _verify_checksum(data)
        parquet = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
        schema = parquet.schema_arrow
        _validate_schema(path, schema)
        for name in () if has_checksum else set(SCHEMA.names).difference(columns):
            parquet.read([name], use_threads=False)  # verifies the page checksums
        table = parquet.read(list(columns), use_threads=False)
        if table.num_rows != parquet.metadata.num_rows:
            raise DamagedPartError(path)
        return table.cast(pa.schema(map(SCHEMA.field, columns), schema.metadata))
    except InputError, MemoryError:
        raise
    except pa.ArrowException, OSError, ValueError:
        raise DamagedPartError(path) from None


def _get_footer_offset(data: bytes) -> int:
    """Return the byte offset of the parquet footer in `data`."""
    return len(data) - 8 - int.from_bytes(data[-8:-4], "little")


def _insert_checksum(data: bytes) -> bytes:
    """Return `data` with a CRC-32 of the whole file. Parquet's checksums omit the footer and page headers.

    The checksum precedes the footer, where readers ignore it, so a copy that they write does not have it.
    """
    footer_offset = _get_footer_offset(data)
    return (
        data[:footer_offset]
        + _CHECKSUM_MARKER
        + zlib.crc32(data).to_bytes(4, "little")
        + data[footer_offset:]
    )


def _verify_checksum(data: bytes) -> bool:
    """Return whether `data` has a whole-file checksum. Raise `ValueError` if it does not match."""
    footer_offset = _get_footer_offset(data)
    marker_offset = footer_offset - len(_CHECKSUM_MARKER) - 4
    if marker_offset < 0 or not data.startswith(_CHECKSUM_MARKER, marker_offset):
        return False
    view = memoryview(data)  # Copying the file would take several times as long as its checksum.
    checksum = zlib.crc32(view[footer_offset:], zlib.crc32(view[:marker_offset]))
    if checksum.to_bytes(4, "little") != data[footer_offset - 4 : footer_offset]:
        raise ValueError("CRC-32 mismatch")
    return True


def get_stored_run_key(part: pa.Table) -> RunKey | None:
    """Return the run key in the metadata of `part`, which may have no rows, or None if it has no key."""
    return _decode_run_key(part.schema.metadata or {})


def _decode_run_key(metadata: Mapping[bytes, bytes]) -> RunKey | None:
    """Return the run key in a part's `metadata`, or None if it is missing or malformed."""
    try:
        return RunKey(**json.loads(metadata[_RUN_KEY_METADATA_KEY]))
    except KeyError, TypeError, ValueError:
        return None


def read_run_key(path: Path) -> RunKey | None:
    """Return the run key in the footer of the part at `path`, or None if it is missing or unreadable."""
    return _decode_run_key(read_metadata(path))


def read_metadata(path: Path) -> Mapping[bytes, bytes]:
    """Return the metadata in the footer of the part at `path`, which is empty if it is unreadable."""
    try:
        return pq.read_schema(path).metadata or {}
    except pa.ArrowException, OSError, ValueError:
        return {}


def estimate_row_bytes(table: pa.Table, run_key: RunKey) -> float:
    """Return the size on disk of a further row like those of the non-empty `table`."""
    first_half = table.slice(0, len(table) // 2)
    added_bytes = len(_encode_part(table, run_key)) - len(_encode_part(first_half, run_key))
    return added_bytes / (len(table) - len(first_half))


def write_part(
    path: Path, table: pa.Table, run_key: RunKey, extra_metadata: Mapping[bytes, str] | None = None
) -> None:
    """Replace the part at `path` with `table` atomically. A person's part also gets a backup."""
    data = _encode_part(table, run_key, extra_metadata)
    if run_key.is_person:  # these games cannot be recomputed
        _write_file(get_backup_path(path), _encode_backup(data, run_key))
    _write_file(path, data)


def sync_backup(part_path: Path, run_key: RunKey) -> str | None:
    """Restore a person's part from its backup, or update the backup. Return a message if it was restored."""
    backup_path = get_backup_path(part_path)
    if is_readable(part_path):
        expected = _encode_backup(part_path.read_bytes(), run_key)
        if not backup_path.exists() or backup_path.read_bytes() != expected:
            _write_file(backup_path, expected)
        return None
    try:
        read_part(part_path, ["seed"])
    except DamagedPartError:  # the backup is damaged too; the part's next reader reports that
        return None
    problem = f"damaged (it is kept as {quarantine_file(part_path)})" if part_path.exists() else "missing"
    _write_file(part_path, _decode_backup(backup_path.read_bytes()))
    return f"{part_path} was {problem}, and has been restored from its backup. No game was lost."


def _encode_backup(data: bytes, run_key: RunKey) -> bytes:
    """Embed the file `data` before the footer of an empty part, so that readers count no game twice."""
    empty_part = _encode_part(rows_to_table([]), run_key)
    footer_offset = _get_footer_offset(empty_part)
    return empty_part[:footer_offset] + data + empty_part[footer_offset:]


def _decode_backup(backup: bytes) -> bytes:
    """Return the file that `_encode_backup` embedded in `backup`."""
    return backup[backup.find(_PARQUET_MAGIC, len(_PARQUET_MAGIC)) : _get_footer_offset(backup)]


def _encode_part(
    table: pa.Table, run_key: RunKey, extra_metadata: Mapping[bytes, str] | None = None
) -> bytes:
    """Return the bytes of a Parquet file of `table`, with `run_key` in its metadata and a checksum."""
    metadata = {
        _FORMAT_METADATA_KEY: str(FORMAT_VERSION),
        _RUN_KEY_METADATA_KEY: json.dumps(run_key._asdict()),
        **(extra_metadata or {}),
    }
    stream = pa.BufferOutputStream()
    high_cardinality_columns = ("deal", "moves", "seed", "nodes", "seconds")
    pq.write_table(
        table.replace_schema_metadata(metadata),
        stream,
        compression="zstd",
        use_dictionary=[name for name in SCHEMA.names if name not in high_cardinality_columns],
        write_statistics=["seed"],
        write_page_checksum=True,
    )
    return _insert_checksum(stream.getvalue().to_pybytes())


def _write_file(path: Path, data: bytes) -> None:
    """Replace `path` atomically, using a temporary file outside the run if possible."""
    external_path, internal_path = get_auxiliary_paths(path.parent, "writing")
    try:
        replace_file(path, data, external_path.with_name(f".{external_path.name}"))
    except OSError:  # the parent directory is unwritable or on another file system
        replace_file(path, data, internal_path)


def _validate_schema(path: Path, schema: pa.Schema) -> None:
    """Raise `InputError` if `schema` has a newer format version or lacks a column."""
    stored_format = (schema.metadata or {}).get(_FORMAT_METADATA_KEY)
    if stored_format is not None and int(stored_format) > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {int(stored_format)}, from a newer release; "
            f"this one reads up to format {FORMAT_VERSION}. Upgrade the solver to use it."
        )
    if missing := [name for name in SCHEMA.names if name not in schema.names]:
        raise InputError(f"{path} is not a run of this solver: it has no column {missing[0]!r}")
