"""Serialization of a player given as a class or a `functools.partial`, with the user's code by value."""

import io
import marshal
import pickle
import pkgutil
import sys
from annotationlib import Format, ForwardRef, get_annotations
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import cache, lru_cache
from types import CodeType, FunctionType, LazyImportType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

from solver.batch.plugins.naming import format_player_name
from solver.batch.plugins.source import get_source
from solver.batch.plugins.user_modules import HASH_LENGTH, is_user_module
from solver.core.errors import InputError
from solver.core.log import log_warning
from solver.core.source_hash import hash_sources, iter_imports

_CachedFunction = type(cache(len))


class SerializedPlayer(NamedTuple):
    data: bytes
    modules: set[str]  # that define the player, or that it imports
    source_hash: str  # of the functions and classes that it uses from the script or notebook


def serialize_player(factory: Any) -> SerializedPlayer:
    """Pickle `factory` as it now is in memory, with all that it uses of the user's code and globals."""
    excluded: dict[int, str] = {}
    while True:
        pickler = _PlayerPickler(buffer := io.BytesIO(), excluded)
        try:
            pickler.dump(factory)
            break
        except (TypeError, pickle.PicklingError, ImportError) as error:
            unpicklable = dict(_find_unpicklable_globals(pickler.modules))
            if unpicklable.keys() <= excluded.keys():
                raise InputError(
                    f"{format_player_name(factory)} cannot be sent to workers ({error}): "
                    "give it as file.py:name"
                ) from None
            excluded |= unpicklable
    if pickler.reimported:
        log_warning(
            f"Each worker imports its own {', '.join(sorted(pickler.reimported))}, which cannot be pickled."
        )
    source_hash = hash_sources("\0".join(sorted(pickler.sources)).encode(), length=HASH_LENGTH)
    return SerializedPlayer(buffer.getvalue(), pickler.modules, source_hash)


def deserialize_player(data: bytes) -> Any:
    return _PlayerUnpickler(io.BytesIO(data)).load()


class _PlayerUnpickler(pickle.Unpickler):
    def persistent_load(self, name: str) -> Any:
        """Import the object that the pickler stored by its qualified `name` instead of by value."""
        return pkgutil.resolve_name(name)


class _PlayerPickler(cloudpickle.Pickler):
    """Records which of the user's code it meets. `excluded` maps an object's id to its `module:name`."""

    def __init__(self, file: io.BytesIO, excluded: dict[int, str]) -> None:
        super().__init__(file)
        self.modules, self.sources, self.reimported = set[str](), set[str](), set[str]()
        self._excluded = excluded
        self._registrations = ExitStack()
        if excluded:  # the hook runs for every object, so it would slow down large tables
            self.persistent_id = self._get_excluded_name

    def dump(self, value: Any) -> None:
        with self._registrations:
            self._register_user_modules()
            super().dump(value)

    def reducer_override(self, value: Any) -> Any:
        """Reduce the types that cloudpickle mishandles, and record the user modules and sources in use."""
        if isinstance(value, CodeType):  # cloudpickle 3.1.3 drops the filename, which errors report
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, ForwardRef):  # it refers to all of its module's globals
            return ForwardRef, (value.__forward_arg__,)
        if isinstance(value, LazyImportType):
            return self._reduce_lazy_import(value)
        if isinstance(value, _CachedFunction) and is_user_module(value.__module__):  # else pickled by name
            return _rebuild_cached_function, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, ModuleType) and is_user_module(value.__name__):
            self.modules.add(value.__name__)
        elif isinstance(value, type | FunctionType) and is_user_module(value.__module__):
            self.modules.add(value.__module__)
            if value.__module__ == "__main__":  # other modules are hashed whole
                self.sources.add(source := get_source(value))
                self.modules.update(iter_imports(source.encode()))
        return super().reducer_override(value)

    def _dynamic_function_reduce(self, function: FunctionType) -> Any:
        """Pickle `function` by value without evaluating its annotations, which may name undefined types."""
        for name in function.__code__.co_names:  # cloudpickle finds submodules only in resolved packages
            if isinstance(function.__globals__.get(name), LazyImportType):
                with suppress(ModuleNotFoundError):
                    function.__globals__[name] = function.__globals__[name].resolve()
                    self._register_user_modules()
        return super()._dynamic_function_reduce(_copy_with_string_annotations(function))

    def _reduce_lazy_import(self, lazy_import: LazyImportType) -> Any:
        """Reduce `lazy_import` to its resolved object, or to a new lazy import if its module is missing."""
        try:
            resolved = lazy_import.resolve()
        except ModuleNotFoundError as error:  # an optional dependency, which fails only if it is used
            return _create_lazy_import, (error.name,)
        self._register_user_modules()
        return _get_argument, (resolved,)

    def _register_user_modules(self) -> None:
        """Pickle them by value: a worker that imported them would miss a global that the script has set."""
        names = set(filter(is_user_module, list(sys.modules))) - cloudpickle.list_registry_pickle_by_value()
        for name in names:
            if (module := sys.modules[name]).__name__ == name:
                cloudpickle.register_pickle_by_value(module)
                self._registrations.callback(cloudpickle.unregister_pickle_by_value, module)

    def _get_excluded_name(self, value: Any) -> str | None:
        """Record and return the name under which `value` is reimported; None if it is pickled normally."""
        if name := self._excluded.get(id(value)):
            self.reimported.add(name)
        return name


def _copy_with_string_annotations(function: FunctionType) -> FunctionType:
    """Copy `function`, with its annotations as strings if they cannot be evaluated."""
    copy = FunctionType(
        function.__code__,
        function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
        function.__kwdefaults__,
    )
    copy.__module__, copy.__qualname__ = function.__module__, function.__qualname__
    copy.__doc__, copy.__dict__ = function.__doc__, function.__dict__
    try:
        copy.__annotations__ = function.__annotations__
    except NameError, ImportError, AttributeError:
        copy.__annotations__ = get_annotations(function, format=Format.STRING)
    return copy


def _find_unpicklable_globals(modules: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield the id and `module:name` of each global or class attribute, such as a lock, that fails."""
    for module in filter(is_user_module, set(modules) - {"__main__"}):
        values = dict(vars(sys.modules[module]))
        for name, cls in list(values.items()):
            if isinstance(cls, type) and cls.__module__ == module:
                values |= {f"{name}.{attribute}": value for attribute, value in vars(cls).items()}
        for name, value in values.items():
            if not (name.endswith("__") or isinstance(value, LazyImportType | FunctionType | type)):
                try:
                    cloudpickle.dumps(value)
                except TypeError, pickle.PicklingError:
                    yield id(value), f"{module}:{name}"


def _rebuild_cached_function(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    return lru_cache(**options)(function)


def _create_lazy_import(module: str) -> Any:
    namespace: dict[str, Any] = {}
    exec(f"lazy import {module} as module", namespace)  # a lazy import is allowed only at module level
    return namespace["module"]


def _get_argument[T](value: T) -> T:
    """Return `value`. A reducer uses this to substitute one object for another."""
    return value
