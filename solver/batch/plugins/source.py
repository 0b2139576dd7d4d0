"""The source text of functions and classes in a script or notebook, whose file cannot be hashed whole."""

import inspect
import linecache
import sys
import textwrap
from contextlib import suppress
from tokenize import TokenError
from types import CodeType, FunctionType


def get_source(definition: type | FunctionType) -> str:
    """Return the source of `definition`, or an empty string if Python does not have it."""
    with suppress(OSError, TypeError, IndexError, SyntaxError, TokenError):
        if isinstance(definition, type):
            return textwrap.dedent(_get_class_source(definition))
        if definition.__code__.co_name == "<lambda>":
            return _get_lambda_source(definition.__code__)
        return textwrap.dedent(inspect.getsource(definition))
    return ""


def _get_class_source(cls: type) -> str:
    """Locate `cls` through its methods, since `inspect.getsource` cannot find a class in a notebook."""
    codes = (member.__code__ for member in vars(cls).values() if isinstance(member, FunctionType))
    filenames = (code.co_filename for code in codes if code.co_qualname.startswith(f"{cls.__qualname__}."))
    filename = next(filenames, getattr(sys.modules.get(cls.__module__), "__file__", ""))
    first_line = vars(cls).get("__firstlineno__")
    return "".join(inspect.getblock(linecache.getlines(filename)[first_line - 1 :])) if first_line else ""


def _get_lambda_source(code: CodeType) -> str:
    """Return only the body, since one line may hold several lambdas and the call that passes them."""
    spans = [
        ((line, column), (end_line, end_column))
        for line, end_line, column, end_column in code.co_positions()
        if line and end_line and column is not None and end_column
    ]
    if not spans:
        return ""
    (line, column), (end_line, end_column) = min(start for start, _ in spans), max(end for _, end in spans)
    lines = [text.encode() for text in linecache.getlines(code.co_filename)[line - 1 : end_line]]
    lines[-1] = lines[-1][:end_column]  # columns count UTF-8 bytes
    return b"".join(lines)[column:].decode(errors="replace")
