"""The results of the server's slow tasks, cached on disk until the solver's source changes."""

import shutil
from pathlib import Path
from typing import Any

from solver.core.file_cache import read_cache_file, write_cache_file
from solver.core.source_hash import hash_sources

_PACKAGE_DIRECTORY = Path(__file__).parents[1]


class ResultCache:
    def __init__(self, root_directory: Path) -> None:
        """Open the cache in `root_directory`, and delete the results of any other source."""
        self._directory = root_directory / hash_sources(_PACKAGE_DIRECTORY)
        for stale_directory in set(root_directory.glob("*")) - {self._directory}:
            shutil.rmtree(stale_directory, ignore_errors=True)

    def load(self, key: str) -> Any:
        """Return the result stored under `key`. Raise `KeyError` if there is no intact one."""
        return read_cache_file(self._directory / key)

    def store(self, key: str, result: object) -> None:
        write_cache_file(self._directory / key, result)
