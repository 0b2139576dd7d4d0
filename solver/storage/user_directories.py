"""The per-user data and cache directories, which do not depend on the working directory."""

from pathlib import Path

import platformdirs

_APP_NAME = "solitaire-solver"


def get_data_directory() -> Path:
    return platformdirs.user_data_path(_APP_NAME, appauthor=False)


def get_runs_directory() -> Path:
    return get_data_directory() / "runs"


def get_imported_runs_directory() -> Path:
    """Return the directory of imported games. Unlike other runs, these cannot be continued."""
    return get_data_directory() / "imported"


def get_studies_directory() -> Path:
    return get_data_directory() / "solve"


def get_result_cache_directory() -> Path:
    """Return the directory of cached results, which can be recomputed."""
    return platformdirs.user_cache_path(_APP_NAME, appauthor=False) / "results"
