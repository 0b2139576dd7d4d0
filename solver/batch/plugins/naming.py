"""The `player` column for a class or a `functools.partial`."""

import io
import pickle
from contextlib import suppress
from functools import partial
from numbers import Number
from types import FunctionType
from typing import Any

from solver.batch.plugins.source import get_source
from solver.batch.plugins.user_modules import HASH_LENGTH, is_user_module
from solver.core.source_hash import hash_sources

MAX_LITERAL_LENGTH = 60  # characters; a longer argument is shown as its hash


def format_player_name(factory: Any) -> str:
    """Include a partial's arguments, so that each setting of a sweep is a separate player."""
    if not isinstance(factory, partial):
        return f"{factory.__module__}:{factory.__qualname__}"
    keywords = (f"{name}={_format_argument(value)}" for name, value in sorted(factory.keywords.items()))
    arguments = ", ".join([*map(_format_argument, factory.args), *keywords])
    return f"{format_player_name(factory.func)}({arguments})"


def _format_argument(value: Any) -> str:
    """Return the repr of a short literal; otherwise the type's name, with a hash of `value` if it pickles."""
    value = value.item() if getattr(value, "shape", None) == () else value  # numpy scalars
    if _is_literal(value) and len(repr(value)) <= MAX_LITERAL_LENGTH:
        return repr(value)
    with suppress(TypeError, pickle.PicklingError):  # serializing the player reports the cause
        _StablePickler(buffer := io.BytesIO()).dump(repr(value) if _is_literal(value) else value)
        return f"<{type(value).__name__} {hash_sources(buffer.getvalue(), length=HASH_LENGTH)}>"
    return f"<{type(value).__name__}>"


def _is_literal(value: Any) -> bool:
    """Return whether `repr` describes `value` fully: a number, a string or a plain collection of them."""
    if isinstance(value, tuple | list | dict | frozendict):
        return all(map(_is_literal, value if isinstance(value, tuple | list) else value.items()))
    return value is None or isinstance(value, Number | str | bytes)


class _StablePickler(pickle.Pickler):
    """Writes the same bytes for the same value in every process, which cloudpickle does not."""

    def persistent_id(self, value: Any) -> Any:
        """Replace each set by a sorted list, so that the pickle does not depend on the hash seed."""
        return sorted(value, key=repr) if isinstance(value, set | frozenset) else None

    def reducer_override(self, value: Any) -> Any:
        """Describe a user's class or function by its source, and a function by its bound values too."""
        if not (isinstance(value, type | FunctionType) and is_user_module(value.__module__)):
            return NotImplemented
        state = None
        if isinstance(value, FunctionType):
            closure = [cell.cell_contents for cell in value.__closure__ or ()]
            state = value.__defaults__, value.__kwdefaults__, closure
        return str, (f"{value.__qualname__} {get_source(value)}",), state
