"""The sessions of one server. A run is opened and locked when a request first needs its session."""

import hashlib
import threading
from contextlib import ExitStack
from pathlib import Path

from solver.storage import user_directories
from solver.storage.game_store import get_person_run_path, list_person_runs, open_game_store
from solver.storage.person_run import PersonRun
from solver.storage.run_key import RunKey
from solver.storage.run_paths import is_sweep_directory
from solver.storage.seeds import Seeds
from solver.web.session import Session


class SessionRegistry:
    """The open sessions by run id."""

    def __init__(
        self, run_key: RunKey, seeds: Seeds | None, output_path: Path | None, default_directory: Path
    ) -> None:
        """Open the default session, for `run_key` and `seeds`.

        `output_path` is that session's run, or a directory of runs for every session. Any run that it does
        not cover is in `default_directory`.
        """
        self.directory = output_path if output_path and is_sweep_directory(output_path) else default_directory
        default_path = (
            get_person_run_path(self.directory, run_key)
            if output_path is None or output_path == self.directory
            else output_path
        )
        self._sessions_by_run_id: dict[str, Session] = {}
        self._open_stores, self._lock = ExitStack(), threading.RLock()
        self.default_session = self._create_session(default_path, run_key, seeds)

    def _find_run_keys(self) -> dict[Path, RunKey]:
        """Return the key of every playable run by path, whether or not it is open."""
        return {
            self.default_session.game_store.path: self.default_session.game_store.run_key,
            **list_person_runs(self.directory),
        }

    def list_runs(self) -> list[PersonRun]:
        """Return the runs of every person, including imported ones, without opening or locking any."""
        with self._lock:
            open_stores = {run_id: session.game_store for run_id, session in self._sessions_by_run_id.items()}
        run_keys = self._find_run_keys() | list_person_runs(user_directories.get_imported_runs_directory())
        runs_by_id = {compute_run_id(path, run_key): (path, run_key) for path, run_key in run_keys.items()}
        return [
            PersonRun(run_id, path, run_key, open_stores.get(run_id))
            for run_id, (path, run_key) in runs_by_id.items()
        ]

    def find_session(self, run_id: str) -> Session | None:
        """Return the session of `run_id`, opening it if necessary, or None if there is no such run."""
        with self._lock:
            if run_id in self._sessions_by_run_id:
                return self._sessions_by_run_id[run_id]
            for path, run_key in self._find_run_keys().items():
                if compute_run_id(path, run_key) == run_id:
                    return self._create_session(path, run_key)
            return None

    def open_session(self, run_key: RunKey) -> Session:
        """Return the session of `run_key`, opening or creating its run if necessary."""
        with self._lock:
            for session in self._sessions_by_run_id.values():
                if session.game_store.run_key == run_key:
                    return session
            return self._create_session(get_person_run_path(self.directory, run_key), run_key)

    def close(self) -> None:
        self._open_stores.close()

    def _create_session(self, path: Path, run_key: RunKey, seeds: Seeds | None = None) -> Session:
        """Register a session for the game store at `path`, which stays open as long as this registry."""
        with ExitStack() as close_on_error:
            session = Session(
                compute_run_id(path, run_key),
                close_on_error.enter_context(open_game_store(path, run_key)),
                seeds,
            )
            self._open_stores.enter_context(close_on_error.pop_all())
        self._sessions_by_run_id[session.run_id] = session
        return session


def compute_run_id(path: Path, run_key: RunKey) -> str:
    """Return the id of a run in URLs. It is stable across restarts, and unique to `path` and `run_key`."""
    return hashlib.sha256(repr((path.resolve(), tuple(run_key))).encode()).hexdigest()[:10]
