import json
import sys

import pandas as pd
import pytest

from tests.cli.positions import TWO_MOVES
from tests.cli_helpers import run_cli, start_process


def read_tree(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("--game spider", "no deals selected"),
        ("--seeds 9-0", "runs backwards"),
        ("--seeds abc", "'abc' is not a seed"),
        (f"--seeds {2**63}", f"to {2**63 - 1}"),
        ("--seeds 0-10,000", "write '0-10000'"),
        ("--seeds 1 --seeds 2", "given twice"),
        ("--seeds 0-9 --numbering pysol", "from 1 to 32000"),
        ("--seeds 1 --numbering pysol --game pyramid", "--numbering for pyramid"),
        ("--seeds 1 --deal mine.txt", "not both"),
        ("--deal absent.txt", "absent.txt"),
        ("--seeds 0-9 --game chess", "spider, spiderette, pyramid"),
        ("--seeds 0-9 --suits 3", "--suits must be 1, 2 or 4"),
        ("--seeds 0-9 --suits", "requires an argument"),
        ("--seeds 0-9 --player tips --without", "requires an argument"),
        ("--suits --seeds=0-9", "--suits must be"),
        ("--seeds 0-9 --player expert --undos -1", "--undos must be"),
        ("--seeds 0-9 --player expert --effort -1", "--effort must be"),
        ("--seeds 0-9 --passes 3", "--passes is not an option of spider"),
        ("--seeds 0-9 --shortest", "--shortest is not an option"),
        ("--seeds 0-9 --effort 3", "--effort is not an option"),
        ("--seeds 0-9 --player genius", "expert, or your own"),
        ("--seeds 0-9 --player expert --budget 5", "limits the solver"),
        ("--seeds 0-9 --budget 0", "--budget must be"),
        ("--seeds 0-9 --budget 1e30", "--budget must be"),
        ("--seeds 0-9 --timeout nan", "--timeout must be"),
        ("--seeds 0-9 --memory lots", "--memory must be"),
        ("--seeds 0-9 --jobs 0", "--jobs must be"),
        ("--seeds 0-9 --store all", "games or outcomes"),
        ("--seeds 0-9 --out mine.txt", "is a file, but a run is a directory"),
        ("--seeds 0-9 --out mine.txt/run", "cannot be written"),
        ("--seeds 0-9 --out tables", "holds other files"),
        ("--seeds 0-9 --out s3://bucket/run", "not a URL"),
        ("--seeds 0-9 --out " + "x" * 300, "cannot be written"),
        ("--game spider deal --seeds 1", "options must follow the command"),
        ("Pyramid --seeds 1", "--game pyramid"),
        ("--game spider mine.txt", "--deal mine.txt"),
        ("report absent", "there is no run"),
        ("report mine.txt", "is not a run"),
        ("report tables", "is not a run of this solver"),
        ("report tables --plot mine.txt", "must end in .png"),
    ],
)
def test_cli_reports_invalid_input_without_modifying_files(working_directory, command, cause):
    (working_directory / "mine.txt").write_text("precious")
    (working_directory / "tables").mkdir()
    pd.DataFrame({"price": [1]}).to_parquet(working_directory / "tables" / "prices.parquet")
    before = read_tree(working_directory)
    result = run_cli(command, status=2)
    assert cause in result.stderr
    assert not result.stdout and len(result.stderr.splitlines()) <= 4
    assert read_tree(working_directory) == before


def test_error_message_escapes_control_characters(working_directory):
    assert "\\x1b[2J" in run_cli("report \x1b[2J", status=2).stderr


def test_help_lists_defaults_and_only_applicable_options(run_command):
    main_help, hint_help = (" ".join(run_command(f"{command} --help").split()) for command in ("", "hint"))
    assert "for pyramid's expert" in main_help and "fewest moves. [pyramid's solver]" in main_help
    assert "--search" in hint_help and "--player-seed" not in hint_help


@pytest.mark.parametrize(
    ("command", "text", "message"),
    [
        ("deal", None, "no deals selected"),
        ("deal --deal absent.txt", None, "cannot read absent.txt"),
        ("check --seeds 0", None, "nothing to check"),
        ("check --seeds 0 --moves -", "deal\ndael", "line 2: 'dael' is not a move"),
        ("check --seeds 0 --moves -", "1: <8H> <KD> JC", "'<8H>' is not a move"),
        ("check --deal - --moves -", "", "cannot both be standard input"),
        ("hint", None, "no deal selected"),
        ("hint --seeds 0-1", None, "expected one deal"),
        ("hint --deal -", TWO_MOVES * 2, "holds 2 deals; pick one with --seeds, from 0 to 1"),
        ("hint --deal end.txt --seeds 1", None, "holds 1 deal"),
        ("hint --game simple-simon --seeds 0 --effort 3", None, "--effort"),
        ("hint --seeds 0 --interactive --json", None, "mutually exclusive"),
        ("show absent", None, "there is no run"),
        ("show --seeds 0 --html end.txt", None, "is not a replay page"),
        ("show --seeds 0 --html .", None, "cannot write"),
    ],
)
def test_commands_reject_invalid_input(run_command, command, text, message):
    assert message in run_command(command, text, status=2)


def test_commands_accept_saved_game(run_command, tmp_path):
    (tmp_path / "saved.txt").write_text(f"{TWO_MOVES}moves: 2-3")
    assert run_command("check --deal saved.txt").startswith("not finished: 1 legal move")
    assert run_command("check --deal saved.txt --moves -", "3-1 2-1").startswith("won: 3 legal moves")
    assert run_command("show --deal saved.txt").endswith("The moves end here, without a win.\n")
    assert json.loads(run_command("hint --deal saved.txt --moves - --json", "3-1"))["solution"] == ["2-1"]
    for command in ("check", "show", "hint", "review"):
        run_command(f"{command} --deal saved.txt --moves -", "4-1", status=3)


def test_help_loads_no_heavy_library():
    with start_process("--help", command=[sys.executable, "-X", "importtime", "-m", "solver"]) as process:
        help_text, imports = process.communicate()
    assert "--seeds" in help_text and "compare" in help_text
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "click" in loaded and not loaded & {"numba", "numpy", "pandas", "pyarrow", "scipy", "matplotlib"}
