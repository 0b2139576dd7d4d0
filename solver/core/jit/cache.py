"""The directory in which a module's kernels are cached.

Numba's own cache goes stale when a callee or constant in another file changes, and it needs a writable
source tree. So kernels go in a per-user directory, named by a hash of everything that shapes their code.
"""

import atexit
import os
import re
import shutil
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import numba
import platformdirs

from solver.core.jit.target import get_target_key
from solver.core.source_hash import hash_sources, iter_imports

MAX_UNUSED_SECONDS = 30 * 86400  # Several installations share the cache, so only age shows what is obsolete.

_ROOT = str(Path(__file__).parents[3])
# Parsing only the import statements is ten times as fast as parsing the whole source.
_IMPORT_PATTERN = re.compile(
    rb"^[ \t]*((?:lazy )?(?:from [\w.]+ )?import (?:\((?:[^)#]|#.*+)*+\)|(?:\\\r?\n|.)*))", re.MULTILINE
)
_DIRECTORY_PATTERN = re.compile(r"[0-9a-f]{16}")
_FILE_PATTERN = re.compile(r"\w+-[0-9a-f]{16}\.(kernel|lock)|[0-9a-f]{32}\.tmp|.+\.py\d+(\.nbi|\.\d+\.nbc)")

_is_directory = cache(os.path.isdir)


@cache
def get_cache_directory(module: str) -> Path:
    """Return the directory for `module`, which depends on its source, its imports and the target."""
    dependencies, stack = {module}, [module]
    while stack:
        for name in _read_module(stack.pop())[1]:
            if name not in dependencies and name.startswith(("solver", module.partition(".")[0])):
                dependencies.add(name)
                stack.append(name)
    digests = "".join(_read_module(name)[0] for name in sorted(dependencies))
    return _get_cache_root() / hash_sources(repr((get_target_key(), digests)).encode())


def delete_unused_kernels(root: Path) -> None:
    """Delete the kernels below `root` that no process has loaded for `MAX_UNUSED_SECONDS`, and nothing else.

    A running process is unaffected: it holds its kernels in memory, and compiles any that is missing.
    """
    cutoff_time = time.time() - MAX_UNUSED_SECONDS
    for directory in root.glob("*"):
        if _DIRECTORY_PATTERN.fullmatch(directory.name) and not directory.is_symlink():
            for path in directory.glob("*"):
                with suppress(OSError):  # The file is already deleted, or the directory is not empty yet.
                    status = path.stat()
                    last_use_time = max(status.st_atime, status.st_mtime)
                    if _FILE_PATTERN.fullmatch(path.name) and last_use_time < cutoff_time:
                        path.unlink()
                        directory.rmdir()


@cache
def _read_module(module: str) -> tuple[str, set[str]]:
    """Return the hash of `module`, and every name that it imports, whether or not that is a module."""
    stem = os.sep.join((_ROOT, *module.split(".")))  # pathlib is several times slower
    if not _is_directory(os.path.dirname(stem)):  # Most names are attributes of a module.
        return "", set()
    is_package = _is_directory(stem)
    if not os.path.isfile(path := os.path.join(stem, "__init__.py") if is_package else f"{stem}.py"):
        return "", set()
    source, package = Path(path).read_bytes(), module if is_package else module.rpartition(".")[0]
    return hash_sources(source), {
        name for statement in _IMPORT_PATTERN.findall(source) for name in iter_imports(statement, package)
    }


@cache
def _get_cache_root() -> Path:
    """Return the configured directory or, if it is unwritable, a temporary one that workers share."""
    configured = os.environ.get("SOLVER_CACHE_DIR") or numba.config.CACHE_DIR
    root = Path(configured or platformdirs.user_cache_path("solitaire-solver", appauthor=False))
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        with suppress(OSError):  # If nothing is writable, kernels are compiled in each process.
            # A cache holds code, so a directory that other users could write to is unsafe.
            root = Path(tempfile.mkdtemp(prefix="solitaire-solver-"))
            os.environ["SOLVER_CACHE_DIR"] = str(root)
            atexit.register(shutil.rmtree, root, ignore_errors=True)
    return root
