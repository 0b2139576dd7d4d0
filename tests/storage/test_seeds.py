from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import solver
from solver import InputError
from solver.batch.sweep import create_sweep
from solver.cli.output import format_command
from solver.core.limits import Limits
from solver.games.pyramid.game import Pyramid
from solver.storage.seeds import Seeds
from tests.cli_helpers import TYPED_DIRECTORY, run_cli

SEED_SETS = st.sets(st.integers(0, 40))


@pytest.mark.parametrize(
    ("raw_value", "expected"),
    [
        ("7", "7"),
        ("0-9999", "0-9999"),
        ("10-20, 5,1,15-21", "1,5,10-21"),
        ("3 \u2013 5", "3-5"),
        ("0-10_000", "0-10000"),
        ("1,100,", "1,100,"),
        ("1, 100", "1,100,"),
        ("1,5,100-200", "1,5,100-200"),
        ("0-99,200-299", "0-99,200-299,"),
        ("007,012", "7,12"),
        (f"0-{2**63 - 1}", f"0-{2**63 - 1}"),
        (range(10**15), f"0-{10**15 - 1}"),
        (range(0, 5, 2), "0,2,4"),
        (np.array([3, 1, 2, 2]), "1-3"),
        (np.int64(4), "4"),
    ],
)
def test_parse_accepts_text_numbers_and_ranges(raw_value, expected):
    assert str(Seeds.parse(raw_value)) == expected


@pytest.mark.parametrize("raw_value", ["", ",", "-1", "1.5", "0-10,000", "9" * 5000, -1, 1.0, True, [], "@"])
def test_parse_rejects_invalid_values(raw_value):
    with pytest.raises(InputError, match="seed"):
        Seeds.parse(raw_value)


@pytest.mark.parametrize(
    "text",
    [
        "1,5,10-20\n",
        "seed\r\n1\r\n5\r\n10 \u2013 20 # hard",
        "[1, 5, 10-20]",
        '"1";"5"\t10-20;;',
        "#1 #5 10-20",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_parse_reads_seed_file(working_directory, text, encoding):
    (working_directory / "seeds.txt").write_text(text, encoding)
    assert str(Seeds.parse("@seeds.txt")) == "1,5,10-20"


def test_parse_reads_very_long_line(working_directory):
    seeds = range(10**15, 10**15 + 140_000, 2)
    (working_directory / "seeds.txt").write_text(",".join(map(str, seeds)))
    assert list(Seeds.parse("@seeds.txt")) == list(seeds)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [("", "names no seed"), ("1\nseven", "line 2: .*'seven'"), ("0-10 000", "write '0-10000'")],
)
def test_parse_reports_line_of_invalid_seed(working_directory, text, expected_message):
    (working_directory / "seeds.txt").write_text(text)
    with pytest.raises(InputError, match=expected_message):
        Seeds.parse("@seeds.txt")


@pytest.mark.parametrize(
    ("raw_value", "joined"),
    [("0-9,999", "0-9999"), ("1,100", "1100"), ("1,500-2,500", "1500-2500"), ("1,200,1,500", "1200,1500")],
)
def test_parse_rejects_ambiguous_thousands_separator(raw_value, joined):
    with pytest.raises(InputError, match=f"write '{joined}' if it marks thousands, .* as '{raw_value},'"):
        Seeds.parse(raw_value)


@given(st.sets(st.integers(0, 1200), min_size=1, max_size=5))
def test_str_round_trips_through_parse(seeds):
    assert set(Seeds.parse(str(Seeds.from_iterable(seeds)))) == seeds


def test_sweep_rejects_ambiguous_thousands_separator():
    def count_combinations(**options):
        rules = {name: options.pop(name) for name in ["goal-score"] if name in options}
        player = "expert" if options else "solver"
        return len(create_sweep(Pyramid, rules, "standard", player, options, Limits(), "games").settings)

    with pytest.raises(InputError, match="--goal-score: .* write '1200' .* as '1,200,'"):
        count_combinations(**{"goal-score": "1,200"})
    assert (
        count_combinations(**{"goal-score": "1,200,"})
        == count_combinations(**{"goal-score": "600,1200"})
        == 2
    )
    assert (
        count_combinations(effort="1,10") == count_combinations(effort="1,100") == 2
    )  # no effort is as high as 1,100


@given(SEED_SETS, SEED_SETS)
def test_seeds_operators_match_sets(first, second):
    first_seeds, second_seeds = Seeds.from_iterable(first), Seeds.from_iterable(second)
    assert list(first_seeds - second_seeds) == sorted(first - second)
    assert list(first_seeds | second_seeds) == sorted(first | second)
    assert {seed for seed in range(-1, 42) if seed in first_seeds} == first
    assert first_seeds.count == len(first)


@pytest.mark.parametrize("raw_value", ["2000000", "2,000,000", "2_000_000", "2e6", 2e6, 2_000_000])
def test_limits_parse_budget_notations(raw_value):
    assert Limits.parse(budget=raw_value).budget == 2_000_000


@pytest.mark.parametrize("raw_value", ["512", "512MB", "512 mib", "0.5G", 512])
def test_limits_parse_memory_units(raw_value):
    assert Limits.parse(memory=raw_value).memory == 2**29


def test_parse_reads_seed_column_of_table():
    assert list(Seeds.parse(f"@{TYPED_DIRECTORY / 'seeds_with_index.csv'}")) == [
        11,
        18,
        32,
        40,
        47,
        48,
        51,
        52,
    ]


@pytest.mark.parametrize(
    "text",
    [
        '"";"Seed";"note"\n"1";"7";"a;b"\n"2";"9";""',
        "seed  outcome  length\n7  won  170\n9  unknown",
        "n\tseed\n1\t7\n\t\n2\t9",
        "n,seed\n#N/A,7.0\n2,9.0",
        "Seeds, Monday\n\nseed,note\n7,a seed\n9,",
        "```\nseed\n7.0\n\uff19\n```",
        "My hard seeds\nseed\n7\n9",
    ],
)
def test_parse_accepts_table_dialects(working_directory, text):
    (working_directory / "seeds.csv").write_text(text, "utf-8")
    assert str(Seeds.parse("@seeds.csv")) == "7,9"


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("0,4103\n1,4109", "has 2 columns"),
        ("deal,nodes\n7,100", "line 1: .* column headed 'seed'"),
        ("   seed  nodes\n0  7  100", "line 2: it has 3 cells"),
        ("5\n1,000", "line 2: .* write '1000'"),
        ("4,103\n4,109", "line 1: .* two ways"),
        ("note,seed\nslow,7\nodd,9\nTotal,16", "line 4: 'Total' marks a row that is no deal"),
        ("seed\nn/a", "line 2: 'n/a' is not a seed or a range"),
        ("4 103", "line 1: .* two ways"),
        (",0\n5,4103", "has 2 columns"),
        ("7\nseed,note\n9,slow", "line 1: seeds must come after the heading"),
        ("note,seed\nslow,", "line 2: '' is not a seed"),
        ('seed,note\n7,"slow\n9,quick', "not a table that can be read"),
        (
            (TYPED_DIRECTORY / "seeds_pandas_index.csv").read_text(),
            "has 2 columns; head the right one with 'seed'",
        ),
        ((TYPED_DIRECTORY / "seeds_pysolfc_ms_large.txt").read_text(), "line 1: from ms32000 up"),
    ],
)
def test_parse_rejects_ambiguous_files(working_directory, text, expected_message):
    (working_directory / "seeds.csv").write_text(text)
    with pytest.raises(InputError, match=expected_message):
        Seeds.parse("@seeds.csv")


def test_parse_reads_pysolfc_names_and_logs_comments(caplog):
    assert list(Seeds.parse(f"@{TYPED_DIRECTORY / 'seeds_with_hashes.txt'}")) == [5, 1748]
    assert "line 3, '# 7'" in caplog.text


@pytest.mark.parametrize("name", ["note_two_lines", "title_above_header"])
def test_parse_accepts_title_and_multiline_cell(name):
    assert list(Seeds.parse(f"@{TYPED_DIRECTORY / f'seeds_{name}.csv'}")) == [4103, 4109]


@pytest.mark.parametrize("text", ['seed,note\n"4,103",slow', 'seed\n"4,103"', "seed;note\n4 103;slow"])
def test_parse_reads_thousands_separator_in_cell(working_directory, text):
    (working_directory / "seeds.csv").write_text(text)
    assert list(Seeds.parse("@seeds.csv")) == [4103]


def test_deal_rejects_seeds_of_other_numbering(working_directory):
    deal = "deal --game simple-simon --seeds"
    (working_directory / "rows.csv").write_text("numbering,seed\npysolfc,106")
    solver.solve("simple-simon", 106, numbering="pysolfc", out="run", jobs=1)
    expected = run_cli(deal, "106 --numbering pysolfc").stdout
    for seeds in (f"@{TYPED_DIRECTORY / 'seeds_pysolfc_ms_one.txt'}", "#106", "@rows.csv", "@run"):
        assert "give --numbering pysolfc" in run_cli(deal, [seeds], status=2).stderr
        assert run_cli(deal, [seeds], "--numbering pysolfc").stdout == expected
    assert "--numbering" not in run_cli("deal --game pyramid --seeds #ms106", status=2).stderr


@pytest.mark.parametrize(
    ("argument", "expected"),
    [("@seeds.txt", '"@seeds.txt"'), ("1,5", '"1,5"'), ("C:\\a.txt", "C:\\a.txt"), ("$a's", "'$a''s'")],
)
def test_command_line_is_quoted_for_powershell(argument, expected):
    with patch("os.name", "nt"):
        line = format_command(["solve", argument])
    assert line == f"solve {expected}"


def test_solve_reads_seeds_from_run(working_directory):
    solver.solve("pyramid", [3, 4, 9], out="run", jobs=1).to_parquet("rows.parquet")
    for name in ("@run", "@rows.parquet"):
        assert list(solver.solve("pyramid", name, player="greedy", jobs=1)["seed"]) == [3, 4, 9]
