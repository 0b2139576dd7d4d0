import pytest

from solver.storage.run_key import RunKey


@pytest.mark.parametrize(
    ("run_key", "discriminator", "expected"),
    [
        (
            RunKey("spider", 2, "standard", "standard", "person:Zoë B", "undos=1"),
            "",
            "spider_suits-2_person-Zoë-B_undos-1_61ff0114.parquet",
        ),
        (
            RunKey("pyramid", None, "passes=3", "standard", "greedy", "standard"),
            "v2",
            "pyramid_passes-3_greedy_566934f4.parquet",
        ),
    ],
)
def test_format_file_name_matches_release_0_4(run_key, discriminator, expected):
    assert run_key.format_file_name(discriminator) == expected
