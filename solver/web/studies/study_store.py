"""The storage of studies: one file each, with a checksum and a backup."""

import os
import re
import secrets
import threading
from collections import OrderedDict, defaultdict
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from solver.core.errors import InputError, SolverError
from solver.storage.atomic_write import replace_file
from solver.storage.run_paths import get_backup_path, quarantine_file
from solver.web.studies.schema import CorruptStudyError, decode_study, encode_study, has_checksum
from solver.web.studies.study import Study

MAX_PREVIEWS = 64

_STUDY_ID_PATTERN = "[0-9a-f]{1,64}"
_RESTORED_NOTE = "This game's file was damaged or missing, and has been restored from its backup."


class StudyNotFoundError(InputError):
    def __init__(self) -> None:
        super().__init__("no such position is stored here")


def create_study_id() -> str:
    return secrets.token_hex(6)


class StudyStore:
    """The studies in one directory.

    A preview is a study that can be rebuilt from a recorded game. It stays in memory until it gains a card, a
    move or a rule, so that browsing a review stores nothing. Any other study is on disk when `save` returns.
    """

    def __init__(self, directory: Path) -> None:
        self.lock = threading.RLock()  # Hold it from `load` to `save`.
        self.undo_stacks: defaultdict[str, list[Study]] = defaultdict(list)
        self._directory = directory
        self._previews: OrderedDict[str, Study] = OrderedDict()

    def list_saved(self) -> dict[str, datetime]:
        """Return the modification time of every saved study by id, the most recent first."""
        times: dict[str, int] = {}
        with self.lock:
            for path in self._directory.glob("*.json"):
                study_id = path.stem.rpartition("-")[2]  # A backup's name has a prefix.
                if re.fullmatch(_STUDY_ID_PATTERN, study_id):
                    with suppress(OSError):
                        times[study_id] = max(times.get(study_id, 0), path.stat().st_mtime_ns)
        return {
            study_id: datetime.fromtimestamp(times[study_id] / 1e9, UTC)
            for study_id in sorted(times, key=times.__getitem__, reverse=True)
        }

    def load(self, study_id: str) -> Study:
        """Load a study, and repair its file from its backup or the reverse.

        Raise `StudyNotFoundError` if neither exists, and `InputError` if neither can be decoded.
        """
        with self.lock:
            if study_id in self._previews:
                return self._previews[study_id]
            path = self._get_path(study_id)
            data, backup_data = _read_or_none(path), _read_or_none(get_backup_path(path))
            try:
                study = decode_study(data or b"")
            except CorruptStudyError:
                return self._restore(path, backup_data)
            if data != backup_data or not has_checksum(data or b""):
                with suppress(OSError):  # A full or read-only disk must not prevent reading.
                    self._write(path, study, path.stat().st_mtime_ns)
            return study

    def add(self, study: Study, study_id: str | None = None) -> str:
        """Save `study` as the most recent one, and return its id.

        If `study_id` is in use, the stored study takes precedence. An unreadable file is never overwritten.
        """
        with self.lock:
            study_id = study_id or create_study_id()
            try:
                study = self.load(study_id)
            except StudyNotFoundError:
                pass
            except InputError:
                study_id = create_study_id()
            self.save(study_id, study)
            return study_id

    def add_preview(self, study_id: str, study: Study) -> None:
        """Hold `study` in memory under `study_id`, and evict the least recently changed preview."""
        with self.lock:
            self._previews[study_id] = study
            self._previews.move_to_end(study_id)
            if len(self._previews) > MAX_PREVIEWS:
                self._previews.popitem(last=False)

    def save(self, study_id: str, study: Study) -> None:
        """Write `study` to disk, unless it is a preview that has gained nothing."""
        with self.lock:
            if (preview := self._previews.get(study_id)) and preview.includes(study):
                self.add_preview(study_id, study)
                return
            try:
                self._write(self._get_path(study_id), study)
            except OSError as error:
                raise SolverError(f"cannot save to {self._directory}: {error.strerror or error}") from None
            self._previews.pop(study_id, None)

    def _get_path(self, study_id: str) -> Path:
        if not re.fullmatch(_STUDY_ID_PATTERN, study_id):
            raise InputError(f"no such position is stored here: the id {study_id!r} is not hexadecimal")
        return self._directory / f"{study_id}.json"

    def _restore(self, path: Path, backup_data: bytes | None) -> Study:
        """Replace the corrupt or missing file at `path` with its backup, and quarantine a corrupt one."""
        if not (path.exists() or get_backup_path(path).exists()):
            raise StudyNotFoundError
        try:
            study = decode_study(backup_data or b"")
        except CorruptStudyError:
            raise CorruptStudyError(f"the position in {path} is damaged, and cannot be opened") from None
        study = replace(study, notes=(*study.notes, _RESTORED_NOTE))
        with suppress(OSError):
            if path.exists():
                quarantine_file(path)
            self._write(path, study, get_backup_path(path).stat().st_mtime_ns)
        return study

    def _write(self, path: Path, study: Study, modified_ns: int | None = None) -> None:
        """Write the backup and then the file. A repair passes `modified_ns`, to keep the study's date."""
        data = encode_study(study)
        self._directory.mkdir(parents=True, exist_ok=True)
        for target in (get_backup_path(path), path):
            replace_file(target, data, path.with_name(f".{path.stem}"))
            if modified_ns is not None:
                os.utime(target, ns=(modified_ns, modified_ns))


def _read_or_none(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None
