"""Hashing of source code, for cache keys and for the versions of user-defined players."""

import ast
import hashlib
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import resolve_name
from pathlib import Path


def hash_sources(*sources: bytes | Path, length: int = 16) -> str:
    """Return the first `length` hex digits of the SHA-256 of `sources`, with CRLF read as LF.

    A source is the content itself, a file, or a directory, which stands for all files below it except
    bytecode. Only content and order count, not paths. An unreadable file raises `OSError`.
    Stored rows contain the hash of a single source, so that value must never change.
    """
    contents = (content.replace(b"\r\n", b"\n") for source in sources for content in _read_contents(source))
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:length]


def _read_contents(source: bytes | Path) -> Iterator[bytes]:
    """Yield the bytes of `source`. For a directory, yield each file's outside `__pycache__`, by path."""
    if isinstance(source, bytes):
        yield source
    elif source.is_dir():
        paths = (path for path in source.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
        yield from map(Path.read_bytes, sorted(paths))
    else:
        yield source.read_bytes()


_STATEMENT_FIELDS = ("body", "orelse", "finalbody", "handlers", "cases")


def iter_imports(source: bytes, package: str = "") -> Iterator[str]:
    """Yield each dotted name that `source` imports, at any nesting depth, whether or not it is a module.

    Relative imports are resolved against `package`, and skipped if it is empty.
    """
    with suppress(SyntaxError, ValueError, ImportError):  # importing the module reports the error
        # Only statements can import, and `ast.walk` would spend most of its time in expressions.
        pending_nodes: list[ast.AST] = [ast.parse(source)]
        for node in pending_nodes:
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and (package or not node.level):
                base = resolve_name("." * node.level + (node.module or ""), package)
                yield from (base, *(f"{base}.{alias.name}" for alias in node.names))
            for field_name in _STATEMENT_FIELDS:
                pending_nodes += getattr(node, field_name, ())
