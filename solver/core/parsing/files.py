"""Streaming a user's text file as lines, with encoding detection and size limits."""

import codecs
import io
import math
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import IO

lazy from charset_normalizer import from_bytes

from solver.core.errors import InputError
from solver.core.formatting import format_count
from solver.core.parsing.diagnostics import FileReadError, NoteHandler, ParserNote, log_note

MAX_FILE_BYTES = 2**30
MAX_LINE_CHARACTERS = 1_000_000
MAX_LIST_CHARACTERS = 10**8  # programs write a whole list of JSON deals, or of seeds, on one line
MAX_CARDLESS_LINES = 100_000  # consecutive lines without a card or a move

_CHUNK_SIZE = 2**19
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]  # latin_1 accepts any bytes
_WHOLE_CHARACTERS = re.compile(rb"(?:.{4})*..[\0-\x7f]{2}|", re.DOTALL)  # in any of `_ENCODINGS`
_BINARY_SIGNATURES = {
    b"PK\x03\x04": "a spreadsheet, a document or a zip archive",
    b"PAR1": "a parquet file",
    b"%PDF": "a PDF",
    b"{\\rtf": "rich text",
    b"\x1f\x8b": "compressed",
}

TextSource = str | os.PathLike[str] | Iterable[str]  # a path, an open text file, or strings of whole lines


@dataclass
class SkippedLines:
    """The count and the first of the lines that a parser skipped, for one note at the end."""

    kind: str = "title"
    count: int = 0
    first_description: str = ""

    def add(self, line_number: int, text: str) -> None:
        """Count a skipped line, and keep a description of the first."""
        self.count += 1
        self.first_description = (
            self.first_description or f"line {line_number}, {quote_text(text.strip(), 60)}"
        )

    def report(self, on_note: NoteHandler = log_note) -> None:
        """Pass one summary note to `on_note`, if any line was skipped."""
        if self.count:
            kind = f"a {self.kind}:" if self.count == 1 else f"{self.kind}s; the first is"
            text = f"skipped {format_count(self.count, 'line')} as {kind} {self.first_description}."
            on_note(ParserNote("skipped_lines", text))


def iter_source_lines(source: TextSource) -> Iterator[str]:
    """Return an iterator over the lines of `source`, without line endings."""
    if isinstance(source, str | os.PathLike):
        return read_lines(source)
    if isinstance(source, bytes) or not isinstance(source, Iterable):
        raise InputError(
            f"the deal source must be a path, an open text file or lines, not {type(source).__name__}"
        )
    return _split_lines(_normalize_newlines(source))


def _normalize_newlines(texts: Iterable[str]) -> Iterator[str]:
    """Yield each of `texts` with LF line endings, a final newline and no byte-order mark."""
    try:
        for text in texts:
            if not isinstance(text, str):
                raise TypeError(f"each line must be a str, not {type(text).__name__}")
            yield re.sub("\r\n?", "\n", text).removeprefix("\ufeff").removesuffix("\n") + "\n"
    except InputError:
        raise
    except (OSError, TypeError, ValueError) as error:
        raise InputError(f"cannot read the deals: {error}") from None


def read_lines(path: str | os.PathLike[str]) -> Iterator[str]:
    """Yield the lines of `path` (`-` is standard input) without line endings. Raise only `InputError`."""
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as stream:
            if path != "-":
                _check_size(os.fstat(stream.fileno()).st_size)
            yield from _split_lines(_decode_chunks(stream))
    except InputError as error:
        raise FileReadError(f"{format_source_name(path)}: {error}") from None
    except (OSError, ValueError) as os_error:
        cause = (
            "it is a directory" if os.path.isdir(path) else getattr(os_error, "strerror", None) or os_error
        )
        raise FileReadError(f"cannot read {format_source_name(path)}: {cause}") from None


def enumerate_lines(texts: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield each line with its 1-based number, and enforce `MAX_LINE_CHARACTERS`."""
    for line_number, text in enumerate(texts, 1):
        if len(text) > MAX_LINE_CHARACTERS:
            raise _create_long_line_error(line_number, MAX_LINE_CHARACTERS)
        yield line_number, text


@contextmanager
def prefix_errors(location: str) -> Iterator[None]:
    """Prefix the message of any `InputError` in the block with `location`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{location}: {error}") from None


def format_source_name(path: str | os.PathLike[str]) -> str:
    """Return the name of `path` for an error message."""
    return "standard input" if path == "-" else escape_unprintable(os.fspath(path))


def escape_unprintable(text: str) -> str:
    """Escape the characters of `text` that a terminal would interpret instead of displaying."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def quote_text(text: str, max_length: int = 30) -> str:
    """Quote user `text` for a message, escaped and truncated to `max_length` characters."""
    return f"'{escape_unprintable(text[:max_length])}{'...' if len(text) > max_length else ''}'"


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"the file is larger than the limit of {MAX_FILE_BYTES:,} bytes; split it")


def _decode_chunks(stream: IO[bytes]) -> Iterator[str]:
    """Yield the text of `stream` in its detected encoding, with universal newlines and no BOM."""
    chunk, size = stream.read(_CHUNK_SIZE), 0
    decoder = io.IncrementalNewlineDecoder(
        codecs.getincrementaldecoder(_detect_encoding(chunk))("replace"), True
    )
    while chunk:
        size += len(chunk)
        _check_size(size)
        yield decoder.decode(chunk).removeprefix("\ufeff")
        chunk = stream.read(_CHUNK_SIZE)
    yield decoder.decode(b"", final=True)


def _detect_encoding(first_chunk: bytes) -> str:
    """Return the encoding of a file that starts with `first_chunk`. Raise InputError for a binary format."""
    for signature, kind in _BINARY_SIGNATURES.items():
        if first_chunk.startswith(signature):
            raise InputError(f"the file is {kind}; save it as plain text")
    sample = first_chunk if len(first_chunk) < _CHUNK_SIZE else _WHOLE_CHARACTERS.findall(first_chunk)[0]
    # Cards do not resemble prose, so disable the library's text heuristics and test only decodability.
    return from_bytes(
        sample, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )[0].encoding


def _split_lines(chunks: Iterator[str]) -> Iterator[str]:
    """Reassemble `chunks` of text into lines of at most `MAX_LIST_CHARACTERS`."""
    partial_line, line_count = io.StringIO(), 0
    for chunk in chunks:
        if "\0" in chunk:
            raise InputError("the file is not text, or is UTF-16 with no byte-order mark; save it as UTF-8")
        first, *others = chunk.replace("\u2028", "\n").replace("\u2029", "\n").split("\n")
        partial_line.write(first)
        if partial_line.tell() > MAX_LIST_CHARACTERS:
            raise _create_long_line_error(line_count + 1, MAX_LIST_CHARACTERS)
        if others:
            yield partial_line.getvalue()
            yield from others[:-1]
            partial_line, line_count = io.StringIO(), line_count + len(others)
            partial_line.write(others[-1])
    if partial_line.tell():
        yield partial_line.getvalue()


def _create_long_line_error(line_number: int, limit: int) -> InputError:
    return InputError(f"line {line_number} is longer than the limit of {limit:,} characters")
