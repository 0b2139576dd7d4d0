import hashlib

from solver.core.source_hash import hash_sources


def test_hash_sources_keeps_the_stored_hash_of_one_source(tmp_path):
    (path := tmp_path / "player.py").write_bytes(b"a = 1\r\n")
    expected = hashlib.sha256(b"a = 1\n").hexdigest()[:8]
    assert hash_sources(path, length=8) == hash_sources(b"a = 1\n", length=8) == expected


def test_hash_sources_separates_sources():
    assert hash_sources(b"ab", b"c") != hash_sources(b"a", b"bc")


def test_hash_sources_reads_a_directory_recursively_without_bytecode(tmp_path):
    for name in ("a.py", "nets/1.npz", "__pycache__/a.pyc"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    assert hash_sources(tmp_path) == hash_sources(b"a.py", b"nets/1.npz")
