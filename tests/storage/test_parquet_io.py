"""The schema, format version and checksums of parts."""

import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from solver.storage import parquet_io
from tests.cli_helpers import run_cli
from tests.storage.helpers import PYRAMID_JOB, read_file_contents

pytestmark = pytest.mark.usefixtures("working_directory")


def test_schema_has_documented_columns_and_types():
    run_cli(PYRAMID_JOB, "--seeds 0-9 --out run")
    schema = pq.read_table("run").schema
    assert " ".join(f"{field.name}:{field.type}" for field in schema) == (
        "game:string suits:int8 rules:string numbering:string player:string options:string seed:int64 "
        "outcome:string reason:string deal:string moves:string length:int32 cleared:int16 hidden:int16 "
        "nodes:int64 budget:int64 seconds:double version:string"
    )
    assert schema.metadata[b"solver.format"] == b"1"


@pytest.mark.parametrize(
    "command", ["report run", "check run", "compare run run", f"{PYRAMID_JOB} --seeds 0-9 --out run"]
)
def test_commands_reject_newer_format_without_changes(monkeypatch, command):
    with monkeypatch.context() as future:
        future.setattr(parquet_io, "FORMAT_VERSION", 2)
        run_cli(PYRAMID_JOB, "--seeds 0-4 --out run")
    before = read_file_contents("run")
    assert "format 2, from a newer release" in run_cli(command, status=2).stderr
    assert read_file_contents("run") == before


def test_read_part_detects_flipped_bits():
    run_cli(PYRAMID_JOB, "--seeds 0-9 --out run")
    part = Path("run/deals-00000.parquet")
    original, undetected_offsets = part.read_bytes(), []
    for offset in range(0, len(original), 5):
        part.write_bytes(
            original[:offset] + bytes([original[offset] ^ 1 << offset % 8]) + original[offset + 1 :]
        )
        try:
            parquet_io.read_part(part, ["seed"])
            undetected_offsets.append(offset)
        except parquet_io.DamagedPartError:
            pass
    marker_offset = original.index(b"solver.crc32")
    assert set(undetected_offsets) <= set(
        range(marker_offset, marker_offset + 12)
    )  # a damaged marker only disables the checksum


def test_report_detects_damaged_moves_in_release_0_1_part():
    shutil.copytree(Path(__file__).parents[1] / "released" / "format_1" / "spider", "run")
    part = Path("run/deals-00000.parquet")
    moves = pq.read_metadata(part).row_group(0).column(parquet_io.SCHEMA.names.index("moves"))
    data = bytearray(part.read_bytes())
    data[moves.data_page_offset + moves.total_compressed_size - 20] ^= 1
    part.write_bytes(data)
    assert "deals-00000.parquet is damaged" in run_cli("report run", status=1).stderr
