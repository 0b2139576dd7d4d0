"""Discovery and hashing of the user modules that a player imports."""

import inspect
import sys
import sysconfig
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from solver.core.source_hash import hash_sources, iter_imports

HASH_LENGTH = 8  # hexadecimal digits in a player's version

# cloudpickle may be installed anywhere, as by `pip install --target`, and cannot pickle itself by value.
_LIBRARY_DIRECTORIES = {"site-packages", "dist-packages", "cloudpickle"}
_SYSTEM_DIRECTORIES = (Path(__file__).resolve().parents[2], Path(sysconfig.get_path("stdlib")).resolve())


def hash_module(module: str) -> str:
    """Hash the source file of `module`; return an empty string if it has none that can be read."""
    with suppress(OSError):
        if path := find_module_file(module):
            return hash_sources(path, length=HASH_LENGTH)
    return ""


def is_user_module(module: str) -> bool:
    """Return whether the imported `module` is the user's script, notebook or source file."""
    file = inspect.getattr_static(sys.modules.get(module), "__file__", None)
    return module == "__main__" or (
        isinstance(file, str) and file.endswith(".py") and is_user_file(Path(file))
    )


@cache
def is_user_file(path: Path) -> bool:
    """Return whether `path` is outside the standard library, installed packages and the solver."""
    path = path.resolve()
    return not (_LIBRARY_DIRECTORIES & set(path.parts) or any(map(path.is_relative_to, _SYSTEM_DIRECTORIES)))


def find_module_file(module: str) -> Path | None:
    """Return the file that `module` is or would be imported from, without importing it."""
    if file := getattr(sys.modules.get(module), "__file__", None):
        return Path(file)
    package, *submodules = module.split(".")
    with suppress(ImportError, ValueError):
        if spec := find_spec(package):
            stems = [Path(directory, *submodules) for directory in spec.submodule_search_locations or ()]
            files = [file for stem in stems for file in (stem / "__init__.py", Path(f"{stem}.py"))]
            files += [Path(spec.origin)] if spec.origin and not submodules else []
            return next(filter(Path.is_file, files), None)
    return None


def find_user_modules(names: Iterable[str]) -> tuple[str, ...]:
    """Return the user modules among `names` and their transitive imports, including those in functions."""
    user_modules, seen, pending = [], {"", "__main__"}, list(names)
    while pending:
        if (name := pending.pop()) not in seen:
            seen.add(name)
            if (file := find_module_file(name)) and file.is_file() and is_user_file(file):
                user_modules.append(name)
                package = name if file.stem == "__init__" else name.rpartition(".")[0]
                pending += [package, name.rpartition(".")[0], *iter_imports(file.read_bytes(), package)]
    return tuple(sorted(user_modules))
