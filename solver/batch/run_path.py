"""Selection of the run that a job writes to, so that no run mixes players or versions."""

from contextlib import suppress
from pathlib import Path

from solver.batch.plugins.plugin import Plugin
from solver.batch.settings import RunSettings
from solver.core.errors import SolverError
from solver.core.log import log_warning
from solver.storage.aggregation import find_group_keys
from solver.storage.legacy import AggregationKey
from solver.storage.parquet_io import read_run_key
from solver.storage.run_key import SOLVER
from solver.storage.run_paths import list_parts


def resolve_run_path(
    directory: Path, settings: RunSettings, is_explicit_directory: bool, suffix: str = ""
) -> Path:
    """Return the path of the run for `settings` in `directory`, a directory of runs.

    A custom player resumes an existing run only if the user chose `directory` (`is_explicit_directory`).
    `suffix` ends the name, before its extension.
    """
    run_key, group = settings.run_key, AggregationKey.from_run_key(settings.run_key, settings.version)
    plain_path, versioned_path = (
        directory / run_key.format_file_name(version).replace(".parquet", f"{suffix}.parquet")
        for version in (None, group.version)
    )
    if settings.plugin:  # a custom player can change without changing its version
        candidates = [versioned_path]
        while candidates[-1].exists():
            candidates.append(versioned_path.with_stem(f"{versioned_path.stem}_{len(candidates) + 1}"))
        return candidates[-2] if is_explicit_directory and len(candidates) > 1 else candidates[-1]
    if versioned_path.exists():
        return versioned_path
    if settings.player != SOLVER and _has_other_groups(plain_path, group):
        log_warning(f"{plain_path} holds games of another version of {settings.player}; starting a new run.")
        return versioned_path
    return plain_path


def resolve_player_name(run_path: Path, plugin: Plugin) -> str:
    """Return the run's player name if it refers to the file and class of `plugin`, else `plugin.name`."""
    stored_key = next(filter(None, map(read_run_key, list_parts(run_path))), None)
    return stored_key.player if stored_key and plugin.is_same_player(stored_key.player) else plugin.name


def _has_other_groups(run_path: Path, group: AggregationKey) -> bool:
    """Return whether the run has readable rows with an aggregation key other than `group`."""
    for part in list_parts(run_path):
        with suppress(SolverError, OSError):  # `open_run` reports the error
            if find_group_keys(part) - {group}:
                return True
    return False
