"""The layout of a run's directory: its parts, sidecars, backups and auxiliary files."""

import os
import re
from contextlib import suppress
from pathlib import Path

from solver.core.errors import InputError
from solver.storage.atomic_write import sync_directory
from solver.storage.lock import LOCK_NAME

_PART_PATTERN = re.compile(r"deals-([0-9]{5,})\.parquet")
_BACKUP_PREFIX = ".copy-"


def get_part_path(run_path: Path, number: int) -> Path:
    return run_path / f"deals-{number:05}.parquet"


def get_part_number(path: Path) -> int | None:
    """Return the number in the file name of a part, or None if `path` is not named like a part."""
    return int(match[1]) if (match := _PART_PATTERN.fullmatch(path.name)) else None


def get_backup_path(part_path: Path) -> Path:
    """Return the path of the backup of a person's part."""
    return part_path.with_name(_BACKUP_PREFIX + part_path.name)


def list_parts(run_path: Path) -> list[Path]:
    """Return the paths of the run's parts in numeric order, including those that exist only as a backup."""
    paths = {run_path / path.name.removeprefix(_BACKUP_PREFIX) for path in run_path.glob("*deals-*.parquet")}
    return sorted(
        (path for path in paths if _PART_PATTERN.fullmatch(path.name)), key=lambda p: get_part_number(p) or 0
    )


def list_sidecars(run_path: Path) -> list[Path]:
    """Return the paths of the run's sidecars: hidden, empty parts with other data in their metadata."""
    return sorted(
        path for path in run_path.glob(".[!_]*.parquet") if not path.name.startswith(_BACKUP_PREFIX)
    )


def list_runs(directory: Path) -> list[Path]:
    """Return the runs directly in `directory`, sorted by name."""
    return sorted(filter(list_parts, directory.glob("[!._]*")))


def is_sweep_directory(directory: Path) -> bool:
    """Return whether `directory` has runs, and otherwise only plots, tables and quarantined files."""
    with suppress(OSError):  # `open_run` reports the error
        other_paths = set(directory.glob("[!._]*")).difference(runs := list_runs(directory))
        return bool(runs) and all(
            path.suffix in (".damaged", ".png", ".svg", ".pdf", ".csv", ".md", ".tex") for path in other_paths
        )
    return False


def validate_sweep_directory(directory: Path | None) -> None:
    """Raise `InputError` if `directory` is a file or a run, and so cannot contain several runs."""
    if directory and os.path.exists(directory) and (not directory.is_dir() or list_parts(directory)):
        description = "one run" if directory.is_dir() else "a file"
        raise InputError(
            f"--out {directory} is {description}, but several runs need a directory; use a new path"
        )


def create_run_directory(run_path: Path) -> None:
    """Create the run's directory if it is missing. Raise `InputError` if it has unrelated contents."""
    if run_path.exists() and not run_path.is_dir():
        raise InputError(f"--out {run_path} is a file, but a run is a directory; use a new path")
    allowed_prefixes = (LOCK_NAME, "_writing", "_deals-", ".DS_Store")
    if not list_parts(run_path) and any(
        not path.name.startswith(allowed_prefixes) for path in run_path.glob("*")
    ):
        raise InputError(
            f"--out {run_path} holds other files and is not a run; "
            f"use a new directory, such as {run_path / 'run'}"
        )
    for path in run_path.glob("[!._]*.parquet"):
        if get_part_number(path) is None:  # its seeds would be recomputed, and pandas would read them twice
            raise InputError(
                f"--out {run_path} holds {path.name}, which is not one of its parts; move it out, "
                "or rename it like deals-90000.parquet to merge it into the run"
            )
    new_directories = [directory for directory in (run_path, *run_path.parents) if not directory.exists()]
    run_path.mkdir(parents=True, exist_ok=True)
    for directory in new_directories:
        sync_directory(directory.parent)


def get_auxiliary_paths(run_path: Path, name: str) -> tuple[Path, Path]:
    """Return the preferred and the fallback path for `name`, a file of the run that is not a part.

    Polars reads every file under a directory, so the preferred path is next to the run or its sweep
    directory. The fallback is inside the run.
    """
    run_path = root = run_path.resolve()
    if (
        run_path.suffix == ".parquet"
        and run_path.parent != Path.cwd()
        and is_sweep_directory(run_path.parent)
    ):
        root = run_path.parent
    return root.parent / ".".join([*run_path.relative_to(root.parent).parts, name]), run_path / f"_{name}"


def quarantine_file(part_path: Path) -> Path:
    """Move a damaged part to where readers of the run do not find it, and return its new path."""
    external_path, internal_path = get_auxiliary_paths(
        part_path.parent, f"{part_path.stem.lstrip('.')}.damaged"
    )
    try:
        return _move_without_overwriting(part_path, external_path)
    except OSError:  # the parent directory is unwritable or on another file system
        return _move_without_overwriting(part_path, internal_path)


def _move_without_overwriting(source: Path, target: Path) -> Path:
    """Rename `source` to `target`, whose suffix is extended while it exists, and return the new path."""
    while target.exists():
        target = target.with_suffix(".again.damaged")
    return source.rename(target)
