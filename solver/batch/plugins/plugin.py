"""A custom player in a form that can be sent to workers."""

import inspect
import os
import sys
import traceback
from annotationlib import Format
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib import import_module, invalidate_caches
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from random import Random
from types import ModuleType
from typing import Any

from solver.batch.plugins.timeout import PlayerHungError, call_until_cancelled
from solver.batch.plugins.user_modules import HASH_LENGTH, find_user_modules, hash_module, is_user_file
from solver.core.errors import InputError, SolverError
from solver.core.game import Game
from solver.core.limits import Limits
from solver.core.options import OptionValues
from solver.core.player import IllegalChoiceError, Judge, Player, PlayerTimeoutError, play_game
from solver.core.results import SearchResult
from solver.core.source_hash import hash_sources, iter_imports
lazy from solver.batch.plugins.naming import format_player_name
lazy from solver.batch.plugins.serialization import deserialize_player, serialize_player

Factory = Callable[[Game[Any], Random], Player]

_initial_module_hashes: dict[str, str] = {}  # of user modules, when this worker first loaded them


@dataclass
class Plugin:
    """A custom player. A name refers to the files' current contents, and a class to its state in memory.

    The file's source or the pickled class is included, so workers need no shared disk.
    """

    name: str  # module:name or file.py:name
    import_directory: str  # appended to `sys.path`
    module_hashes: dict[str, str]  # the source hash of each user module that the player imports
    source_hash: str  # of the player's code outside those modules
    source: bytes | None = None
    pickled: bytes | None = None
    can_run_in_process: bool = False  # whether this process would play like a new one

    @classmethod
    def from_name(cls, name: str) -> Plugin:
        """Create a plugin from `file.py:name` or `module:name`, without executing its code."""
        location, _, attribute = name.rpartition(":")
        if not location.lower().endswith(".py"):
            directory, modules = _add_import_directory(os.getcwd()), _hash_user_modules([location])
            other_modules = {
                module: module_hash for module, module_hash in modules.items() if module != location
            }
            return cls(
                name,
                directory,
                other_modules,
                hash_module(location),
                can_run_in_process=_is_none_imported(modules),
            )
        try:
            path = Path(location).expanduser()
            source, directory = path.read_bytes(), _add_import_directory(str(path.resolve().parent))
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(
                f"--player: cannot read {location}: {getattr(error, 'strerror', error)}"
            ) from None
        absolute_path = Path(os.path.abspath(path))
        short_path = (
            absolute_path.relative_to(os.getcwd())
            if absolute_path.is_relative_to(os.getcwd())
            else Path(location)
        )
        path_text = os.fsencode(short_path.as_posix()).decode(
            errors="backslashreplace"
        )  # parquet needs UTF-8
        modules = _hash_user_modules(iter_imports(source))
        source_hash = hash_sources(source, length=HASH_LENGTH)
        return cls(
            f"{path_text}:{attribute}",
            directory,
            modules,
            source_hash,
            source,
            can_run_in_process=_is_none_imported(modules),
        )

    @classmethod
    def from_factory(cls, factory: Any) -> Plugin:
        """Create a plugin from a class or a partial, which workers may be unable to import."""
        _validate_factory(factory, repr(factory))
        data, modules, source_hash = serialize_player(factory)
        hashes = _hash_user_modules(modules)
        if (module := _get_player_class(factory).__module__) != "__main__":
            hashes[module] = hash_module(module)  # even if it is installed like a library
        plugin = cls(format_player_name(factory), os.getcwd(), hashes, source_hash)
        plugin.pickled, plugin.factory = data, factory
        return plugin

    def __getstate__(self) -> dict[str, Any]:
        """Omit `factory`, which each process loads for itself."""
        return {name: value for name, value in vars(self).items() if name != "factory"}

    @cached_property
    def factory(self) -> Factory:
        """Load and return the player's class or partial."""
        _add_import_directory(self.import_directory)
        location, _, attribute = self.name.rpartition(":")
        try:
            if self.pickled is not None:
                return deserialize_player(self.pickled)
            module = (
                _load_module(location)
                if self.source is None
                else _execute_file(self.import_directory, location, self.source)
            )
        except (Exception, SystemExit) as error:
            raise InputError(f"--player: cannot load {location}: {_format_exception(error)}") from error
        if not hasattr(module, attribute):
            raise InputError(f"--player: {location} has nothing named {attribute!r}")
        _validate_factory(factory := getattr(module, attribute), self.name)
        return factory

    def load(self) -> None:
        """Load the player on a worker. Raise `SolverError` if its modules differ from the hashed ones."""
        if "factory" in vars(self):
            return
        _add_import_directory(self.import_directory)
        location = self.name.rpartition(":")[0]
        expected_hashes = (
            {} if self.pickled else self.module_hashes | ({} if self.source else {location: self.source_hash})
        )
        for module, expected_hash in expected_hashes.items():
            if _initial_module_hashes.setdefault(module, hash_module(module)) != expected_hash:
                raise SolverError(
                    f"{self.name} needs the module {module}, which a worker lacks or has in another version. "
                    "If it was edited, restart the workers."
                )
        _validate_factory(self.factory, self.name)

    @property
    def is_judge(self) -> bool:
        return issubclass(_get_player_class(self.factory), Judge)

    @property
    def uses_expert_lines(self) -> bool:
        """Return whether a method of the player refers to `Player.expert_lines`."""
        methods = inspect.getmembers_static(_get_player_class(self.factory), inspect.isfunction)
        return any("expert_lines" in method.__code__.co_names for _, method in methods)

    @cached_property
    def version(self) -> str:
        """Return a hash of the player's source, its user modules and `Player.version`."""
        declared_version = _get_player_class(self.factory).version
        hashes = [
            self.source_hash,
            *self.module_hashes.values(),
            *([] if declared_version is None else [str(declared_version)]),
        ]
        return hash_sources("".join(hashes).encode(), length=HASH_LENGTH) if len(hashes) > 1 else hashes[0]

    def is_same_player(self, name: str) -> bool:
        """Return whether `name` refers to this player's file and class, perhaps by another path."""
        (location, _, attribute), (plugin_location, _, plugin_attribute) = (
            name.rpartition(":"),
            self.name.rpartition(":"),
        )
        with suppress(OSError, ValueError):
            return attribute == plugin_attribute and os.path.samefile(
                *map(os.path.expanduser, (location, plugin_location))
            )
        return False

    def play_game(
        self, game: Game[Any], position: Any, options: OptionValues, limits: Limits
    ) -> SearchResult:
        """Play `position` with a new player instance. Raise `SolverError` if the player fails or hangs."""

        def run_player() -> SearchResult:
            player = self.factory(game, Random(game.derive_rng_seed(position, options["player-seed"])))
            if "version" in vars(player) and not isinstance(self.factory, partial):
                raise TypeError("version must be a class attribute: it is read before any instance exists")
            if isinstance(player, Judge):
                player._search_options = {name: options[name] for name in options if name != "player-seed"}
            return play_game(player, game, position, limits.control, options["player-seed"])

        try:
            if limits.timeout is None:
                return run_player()
            result, seconds = call_until_cancelled(limits.control, run_player)
            return replace(result, other_threads_seconds=seconds)
        except PlayerTimeoutError:
            return SearchResult("unknown", reason="timeout")
        except PlayerHungError:
            raise SolverError(f"{self.name} ran past --timeout, and could not be stopped") from None
        except IllegalChoiceError as move_error:
            raise SolverError(f"{self.name} made an illegal move: {move_error}") from None
        except (Exception, SystemExit) as error:
            raise SolverError(f"{self.name} raised {_format_exception(error)}") from error


def _add_import_directory(directory: str) -> str:
    """Append `directory` to `sys.path` if it is missing, and return it."""
    if directory not in sys.path:
        sys.path.append(directory)
    invalidate_caches()
    return directory


def _hash_user_modules(module_names: Iterable[str]) -> dict[str, str]:
    """Return the source hashes of the user modules in `module_names` and of those that they import."""
    return {module: hash_module(module) for module in find_user_modules(module_names)}


def _is_none_imported(modules: Iterable[str]) -> bool:
    """Return whether none of `modules` is imported yet. An imported module may differ from its file."""
    return sys.modules.keys().isdisjoint(modules)


def _load_module(name: str) -> ModuleType:
    """Import the module `name`, or execute a fresh copy if it is already imported."""
    if name not in sys.modules or not (spec := find_spec(name)) or not spec.loader:
        return import_module(name)
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


def _get_player_class(factory: Any) -> Any:
    return _get_player_class(factory.func) if isinstance(factory, partial) else factory


def _execute_file(directory: str, location: str, source: bytes) -> ModuleType:
    """Execute `source` as a new module with the file name of `location` in `directory`."""
    loader = SourceFileLoader(
        f"_own_player_{hash_sources(source)}", os.path.join(directory, os.path.basename(location))
    )
    module = module_from_spec(ModuleSpec(loader.name, loader))  # tracebacks read the source with the loader
    module.__file__ = loader.path
    sys.modules[module.__name__] = module  # `dataclass` looks up a class's module
    exec(compile(source, module.__file__, "exec"), vars(module))
    return module


def _validate_factory(factory: Any, name: str) -> None:
    """Raise `InputError`, mentioning `name`, unless `factory(game, random)` can create a `Player`."""
    player_class = _get_player_class(factory)
    if not (isinstance(player_class, type) and issubclass(player_class, Player)):
        raise InputError(
            f"--player: {name} must be a subclass of solver.Player or solver.Judge, or a partial of one"
        )
    if inspect.isabstract(player_class):
        raise InputError(
            f"--player: {name} must define {', '.join(sorted(player_class.__abstractmethods__))}()"
        )
    if not isinstance(player_class.version, str | int | float | tuple | None):
        raise InputError(f'--player: the version of {name} must be a constant, such as version = "2"')
    try:
        inspect.signature(factory, annotation_format=Format.STRING).bind("game", "random")
    except (TypeError, ValueError) as error:
        cause = error.__cause__ or error
        raise InputError(f"--player: {name} cannot be made from (game, random): {cause}") from None


def _format_exception(error: BaseException) -> str:
    """Return the type and message of `error`, with the innermost line of user code in its traceback."""
    frames = traceback.extract_tb(error.__traceback__)
    user_frames = [
        frame for frame in frames if not frame.filename.startswith("<") and is_user_file(Path(frame.filename))
    ]
    location = (
        f" ({Path(user_frames[-1].filename).name}, line {user_frames[-1].lineno})" if user_frames else ""
    )
    return f"{type(error).__name__}: {error}{location}"
