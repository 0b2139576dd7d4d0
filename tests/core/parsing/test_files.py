import io
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solver.core.errors import InputError
from solver.core.parsing.files import MAX_LINE_CHARACTERS, enumerate_lines, read_lines

LINES = ["# Måndag", "Q♠ 10♥", "", "stock: 3C"]


def write_and_read_lines(tmp_path, data):
    (tmp_path / "deal.txt").write_bytes(data)
    return list(read_lines(tmp_path / "deal.txt"))


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_read_lines_supports_each_encoding_and_newline(tmp_path, encoding, newline):
    assert write_and_read_lines(tmp_path, (newline.join(LINES) + newline).encode(encoding)) == LINES


@pytest.mark.parametrize("encoding", ["utf-16-be", "utf-32-be"])
def test_read_lines_takes_endianness_from_byte_order_mark(tmp_path, encoding):
    assert write_and_read_lines(tmp_path, ("\ufeff" + "\n".join(LINES)).encode(encoding)) == LINES


@given(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1))
def test_read_lines_detects_utf_8_with_any_prefix(text):
    with patch("sys.stdin", io.TextIOWrapper(io.BytesIO(f"{text} Q♠".encode()))):
        assert list(read_lines("-")) == [f"{text} Q♠"]


@pytest.mark.parametrize("prefix", ["", "“", "€", "å", "–", "# coding: latin-1 "])
def test_read_lines_prefers_cp1252_to_latin_1(tmp_path, prefix):
    assert write_and_read_lines(tmp_path, f"{prefix}3–7 “KS”".encode("cp1252")) == [f"{prefix}3–7 “KS”"]


def test_read_lines_decodes_cp1252(tmp_path):
    assert write_and_read_lines(tmp_path, "Måndag ??×5".encode("cp1252")) == ["Måndag ??×5"]


@pytest.mark.parametrize("text", ["2-1", "3–7 deal", "??×5", "Q♠\nKS", "1: ?? ?? ?? ?? <Q♠> K♥", "🂪 🂡"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_read_lines_decodes_short_non_prose_text(tmp_path, encoding, text):
    data = f"{text}\n".encode(encoding, "ignore")
    assert write_and_read_lines(tmp_path, data) == data.decode(encoding).splitlines()


@pytest.mark.parametrize("shift", range(4))
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_read_lines_decodes_across_chunk_boundaries(tmp_path, monkeypatch, encoding, shift):
    monkeypatch.setattr("solver.core.parsing.files._CHUNK_SIZE", 200 + 2 * shift)
    lines = ["Q♠🂪" * (number % 7) for number in range(400)]
    assert write_and_read_lines(tmp_path, "".join(line + "\r\n" for line in lines).encode(encoding)) == lines


def test_read_lines_reads_stdin_for_dash(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("Q♠\nKS".encode("utf-16"))))
    assert list(read_lines("-")) == ["Q♠", "KS"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"PK\x03\x04...", "save it as plain text"),
        (b"\x89PNG\r\n\x1a\n\0" + bytes(range(1, 255)), "not text"),
        (b"1: KS QS JS\n2: 9S 8S\0 7S 6S\n", "not text"),
        ("KS QS".encode("utf-16-le"), "UTF-16 with no byte-order mark"),
    ],
    ids=["spreadsheet", "picture", "stray zero", "no mark"],
)
def test_read_lines_rejects_binary_file(tmp_path, data, message):
    with pytest.raises(InputError, match=message):
        write_and_read_lines(tmp_path, data)


def test_read_lines_rejects_overlong_line(tmp_path, monkeypatch):
    data = b"KS\n" + b"x" * (MAX_LINE_CHARACTERS + 1)
    with pytest.raises(InputError, match="line 2 is longer than the limit of 1,000,000"):
        list(enumerate_lines(write_and_read_lines(tmp_path, data)))
    monkeypatch.setattr("solver.core.parsing.files.MAX_LIST_CHARACTERS", MAX_LINE_CHARACTERS)
    with pytest.raises(InputError, match="line 2 is longer than the limit"):
        write_and_read_lines(tmp_path, data)


def test_read_lines_rejects_oversized_file_before_first_line(tmp_path, monkeypatch):
    monkeypatch.setattr("solver.core.parsing.files.MAX_FILE_BYTES", 10)
    (tmp_path / "big").write_text("KS\n" * 4)
    with pytest.raises(InputError, match="larger than the limit"):
        next(read_lines(tmp_path / "big"))


def test_read_lines_error_has_cause_and_escaped_path(tmp_path):
    with pytest.raises(InputError, match="it is a directory"):
        next(read_lines(tmp_path))
    with pytest.raises(InputError, match=r"cannot read no\\x1b\[2Jfile"):
        next(read_lines("no\x1b[2Jfile"))
