import pytest

from solver.core.file_cache import read_cache_file, write_cache_file
from tests.full_disk import simulate_full_disk


def test_read_cache_file_misses_after_any_bit_flip_or_truncation(tmp_path):
    write_cache_file(path := tmp_path / "entry", {"won": True})
    assert read_cache_file(path) == {"won": True}
    content = path.read_bytes()
    flipped = [(int.from_bytes(content) ^ 1 << bit).to_bytes(len(content)) for bit in range(8 * len(content))]
    for damaged_content in flipped + [content[:size] for size in range(len(content))]:
        path.write_bytes(damaged_content)
        with pytest.raises(KeyError):
            read_cache_file(path)


def test_read_cache_file_misses_for_a_missing_unreadable_renamed_or_unloadable_file(tmp_path):
    (tmp_path / "directory").mkdir()
    write_cache_file(tmp_path / "missing", 1)
    (tmp_path / "missing").rename(tmp_path / "renamed")
    write_cache_file(tmp_path / "unloadable", b"cbuiltins\nno_such_class\n.", serialize=bytes)
    for name in ("missing", "directory", "renamed", "unloadable"):
        with pytest.raises(KeyError):
            read_cache_file(tmp_path / name)


def test_write_cache_file_logs_a_full_disk_once_and_keeps_the_old_entry(tmp_path, monkeypatch, caplog):
    write_cache_file(path := tmp_path / "cache" / "entry", 1)
    simulate_full_disk(monkeypatch)
    write_cache_file(path, 2)
    write_cache_file(path.with_name("other"), 3)
    assert list(path.parent.iterdir()) == [path] and read_cache_file(path) == 1
    assert len(caplog.messages) == 1 and f"{tmp_path}: No space left" in caplog.messages[0]
