"""The files of studies: their format, checksum and backup."""

import json
import shutil
import zlib
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

from solver.core.errors import InputError, SolverError
from solver.games import GAMES, get_game_class
from solver.storage.deals import Deal
from solver.web.studies.creation import create_blank_study, create_study
from solver.web.studies.schema import CorruptStudyError, decode_study, encode_study
from solver.web.studies.study_store import StudyStore

DIRECTORY = Path("data", "solve")
FILE, BACKUP = DIRECTORY / "a1.json", DIRECTORY / ".copy-a1.json"
RELEASED_FILES = sorted((Path(__file__).parents[2] / "released/release_0_4/data/solve").glob("*.json"))


@pytest.fixture
def store(monkeypatch):
    """Return a store that holds one study, with the id `a1`."""
    monkeypatch.setattr("solver.storage.atomic_write._sync_descriptor", lambda _: None)
    game, store = get_game_class("spider")(), StudyStore(DIRECTORY)
    store.add(create_study(Deal(0, game, game.deal(0), ("1-3", "deal"))), "a1")
    return store


def flip_bit(data, bit_index):
    flipped = bytearray(data)
    flipped[bit_index // 8] ^= 1 << bit_index % 8
    return bytes(flipped)


def raise_disk_full(*_):
    raise OSError(28, "No space left on device")


@pytest.mark.parametrize("name", GAMES)
def test_schema_round_trips_a_blank_table(name):
    study = create_blank_study(get_game_class(name)(), is_under_way=True)
    assert replace(decode_study(encode_study(study)), game=study.game) == study


def test_decode_study_detects_every_flipped_bit(store):
    data = FILE.read_bytes()
    for bit_index in range(8 * len(data)):
        with pytest.raises(CorruptStudyError):
            decode_study(flip_bit(data, bit_index))


@pytest.mark.parametrize("path", [FILE, BACKUP], ids=["file", "backup"])
def test_load_repairs_a_flipped_bit(store, path):
    expected = FILE.read_bytes()
    for bit_index in Random(0).sample(range(8 * len(expected)), 60):
        path.write_bytes(flip_bit(expected, bit_index))
        study = store.load("a1")
        assert encode_study(replace(study, notes=())) == expected and bool(study.notes) == (path == FILE)
        assert FILE.read_bytes() == BACKUP.read_bytes() == encode_study(study)
        store.save("a1", replace(study, notes=()))
        if path == FILE:
            quarantined = Path("data", "solve.a1.damaged")
            assert quarantined.read_bytes() == flip_bit(expected, bit_index)
            quarantined.unlink()


@pytest.mark.parametrize("path", [FILE, BACKUP], ids=["file", "backup"])
def test_load_recreates_a_missing_file_with_the_same_date(store, path):
    path.unlink()
    expected_dates = store.list_saved()
    assert store.load("a1").moves == ("1-3", "deal") and path.exists()
    assert store.list_saved() == expected_dates and [*expected_dates] == ["a1"]


def test_store_never_overwrites_a_study_that_it_cannot_read(store):
    study = store.load("a1")
    for path in (FILE, BACKUP):
        path.write_bytes(b"damaged")
    with pytest.raises(CorruptStudyError, match="a1.json is damaged"):
        store.load("a1")
    assert store.add(study, "a1") != "a1" and FILE.read_bytes() == BACKUP.read_bytes() == b"damaged"


def test_load_rejects_a_newer_format_and_leaves_it_unchanged(store):
    payload = b'{"format":2}'
    FILE.write_bytes(data := b'{"crc32":%d,"study":%s}' % (zlib.crc32(payload), payload))
    with pytest.raises(InputError, match="format 2, from a newer release"):
        store.load("a1")
    assert FILE.read_bytes() == data


def test_full_disk_fails_a_save_but_not_a_load(store, monkeypatch):
    FILE.write_bytes(b"")
    monkeypatch.setattr("solver.web.studies.study_store.replace_file", raise_disk_full)
    for _ in range(2):
        assert (study := store.load("a1")).moves == ("1-3", "deal")
    with pytest.raises(SolverError, match="No space left"):
        store.save("a1", study)


@pytest.mark.parametrize("source", RELEASED_FILES, ids=lambda path: path.stem)
def test_load_adds_a_checksum_and_a_backup_to_a_file_of_release_0_4(store, source):
    BACKUP.unlink()
    shutil.copyfile(source, FILE)
    expected, expected_dates = json.loads(source.read_bytes()), store.list_saved()
    store.load("a1")
    stored = json.loads(FILE.read_bytes())["study"]
    del expected["answer"], stored["answer"]  # It is a cache, with a schema of its own.
    assert stored == {"format": 1, **expected}
    assert BACKUP.read_bytes() == FILE.read_bytes() and store.list_saved() == expected_dates
