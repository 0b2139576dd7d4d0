"""Tests that no line is dropped silently: each is parsed, rejected, or quoted in a note."""

import json

import pytest

from solver import Board
from tests.cli_helpers import TYPED_DIRECTORY, run_cli, run_cli_json

DECK, TABLE = (str(Board(game, seed=0)) for game in ("pyramid", "spider"))


def run_deal_command(name, *arguments, **options):
    """Run `solve deal` on the fixture file `name`, whose prefix is the game."""
    return run_cli(
        "deal --game", name.partition("_")[0], "--deal", TYPED_DIRECTORY / name, *arguments, **options
    )


@pytest.mark.parametrize(
    "name", ["pyramid_odd_byte_in_comment", "pyramid_deck_label", "spider_stock_remaining"]
)
def test_parser_reads_file_as_clean_form_without_note(name):
    result = run_deal_command(f"{name}.txt")
    assert (result.stdout, result.stderr) == (run_deal_command(f"{name}.clean").stdout, "")


@pytest.mark.parametrize(
    ("name", "expected_fragments"),
    [
        ("pyramid_unknown_label.txt", ["line 10: 'redeals left: 0'", "'pass:'"]),
        ("spider_columns_from_zero.txt", ["line 1: columns count from 1"]),
        ("spider_star_face_down.txt", ["line 1", "write ??"]),
    ],
)
def test_parser_error_suggests_correction(name, expected_fragments):
    stderr = run_deal_command(name, status=2).stderr
    assert [fragment for fragment in expected_fragments if fragment not in stderr] == []


@pytest.mark.parametrize(
    ("name", "expected_message"),
    [
        ("pyramid_numbered_words", "line 1: 'Turn' is not a move; write moves like"),
        ("pyramid_pair_with_space", "line 1: a pair is written with a +, as 7C+6D"),
    ],
)
def test_move_error_has_line_number(name, expected_message):
    check = "check --game pyramid --seeds 4 --moves"
    assert expected_message in run_cli(check, TYPED_DIRECTORY / f"{name}.moves", status=2).stderr
    assert run_cli(check, TYPED_DIRECTORY / f"{name}.clean").stdout.startswith("not finished")


@pytest.mark.parametrize("name", ["words", "prose"])
def test_parser_rejects_moves_in_other_notations(name):
    assert (
        "line 1"
        in run_cli("check --seeds 0 --moves", TYPED_DIRECTORY / f"spider_moves_{name}.moves", status=2).stderr
    )


@pytest.mark.parametrize(
    "line", ["1) Turn the stock", "Move 1: turn the stock", "1 - turn the stock", "1,turn the stock"]
)
def test_parser_never_skips_numbered_line_as_title(line):
    run_cli("check --game pyramid --seeds 4 --moves -", stdin=f"{line}\ndraw", status=2)
    run_cli("deal --game pyramid --deal -", stdin=f"{DECK}\nmoves: draw\n\n{line}", status=2)


@pytest.mark.parametrize("line", ["redeals: 0", "Waste: was lost", "passes=3", "Moves: 12", "Seed: 17"])
@pytest.mark.parametrize(
    "template", ["{deck}\n{line}", "{deck}\n{line}\n{deck}", "{deck}\nmoves: draw\n{line}", "{json}{line}"]
)
def test_parser_never_skips_labelled_line_after_first_deal(template, line):
    text = template.format(deck=DECK, line=line, json=run_cli("deal --game pyramid --seeds 0 --json").stdout)
    assert "line " in run_cli("deal --game pyramid --deal -", stdin=text, status=2).stderr


def test_skipped_lines_note_has_count_and_first_title():
    assert (
        "line 1, 'My stock is typed with its top card last'"
        in run_deal_command("pyramid_title_gives_order.txt").stderr
    )
    text = f"# mine\nMonday 9:10\n{TABLE}\nmoves: deal\n\nTuesday\n-----\n{TABLE}\n,,,\n"
    stderr = run_cli("deal --deal -", stdin=text).stderr
    assert stderr == "Note: skipped 3 lines as titles; the first is line 2, 'Monday 9:10'.\n"
    assert "'My first try'" in run_cli("check --seeds 0 --moves -", stdin="My first try\ndeal").stderr
    assert (
        "'For Anna'"
        in run_cli("deal --deal -", stdin="For Anna\n" + run_cli("deal --seeds 0 --json").stdout).stderr
    )


def test_no_deal_error_quotes_first_line():
    stderr = run_cli("deal --deal -", stdin="# mine\n\nDear diary\nnothing today", status=2).stderr
    assert "no deal in the file; it could not read line 3, 'Dear diary'" in stderr


def test_parser_reports_mixed_encodings(tmp_path):
    (path := tmp_path / "deal.txt").write_bytes(b"# \x8f \xe5\n" + DECK.replace("S", "♠").encode())
    assert "save the file as UTF-8" in run_cli("deal --game pyramid --deal", path, status=2).stderr


def test_parser_reads_long_single_line_json_list():
    lines = run_cli("deal --seeds 0-1499 --json").stdout
    text = json.dumps(list(map(json.loads, lines.splitlines())))
    assert len(text) > 10**6 and run_cli("deal --deal - --json", stdin=text).stdout == lines


@pytest.mark.parametrize(
    ("name", "rules"),
    [("pyramid", {"passes": 3, "waste_only": True}), ("spider", {"suits": 2, "dealing": "relaxed"})],
)
def test_saved_game_preserves_rules(working_directory, name, rules):
    board = Board(name, seed=1, **rules)
    for move in board.solve().moves[:45]:
        board.push(move)
    assert f"\nrules: {board.game.serialized_rules}\nmoves: " in str(board)
    as_json = run_cli("deal --json --deal - --game", name, stdin=str(board)).stdout
    assert json.loads(as_json)["rules"] == board.game.serialized_rules
    interactive_text = run_cli("hint -i --deal - --game", name, stdin=str(board)).stdout.split("--deal:")[1]
    for text in (str(board), as_json, interactive_text):
        reloaded = Board(name, text)
        assert (reloaded.game.rules, reloaded.true_position) == (board.game.rules, board.true_position)
    row = run_cli_json("--jobs 1 --deal - --game", name, stdin=str(board))
    assert (row["rules"], row["outcome"]) == (board.game.serialized_rules, "won")


@pytest.mark.parametrize(
    "line", ["rules: passes=3", "Rules: --passes 3", "rules,passes = 3,,", "rules: PASSES: 3. # mine"]
)
def test_rules_line_variants_apply_before_position_validation(line):
    board = Board("pyramid", f"{DECK}\npass: 2\n{line}\n\nmoves: draw")
    assert (board.game.serialized_rules, board.moves) == ("passes=3", ("draw",))


def test_options_override_saved_rules_with_note():
    saved_game = str(Board("pyramid", seed=1, passes=3, overlap=True))
    result = run_cli("deal --game pyramid --passes 2 --deal -", stdin=saved_game)
    assert (
        result.stdout.endswith("rules: overlap passes=2\n")
        and "saved with --passes 3, but --passes 2" in result.stderr
    )
    assert run_cli("deal --game pyramid --passes 3 --deal -", stdin=saved_game).stderr == ""


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (f"{DECK}\npass: 2", "deal 1: this is pass 2, but --passes is 1"),
        (f"{DECK}\nrules: pases=3", "line 3: in the rules, --pases is not an option"),
        (f"{DECK}\nrules: passes=0", "line 3: in the rules, --passes must be"),
        (f"rules: passes=3\n{DECK}", "line 1: 'rules:' must follow a deal"),
        (f"{DECK}\nrules: passes=3\n{DECK}", "deal 2 of the file is for --passes 1"),
        (f"Monday\n{DECK}\nPasses 3", "line 4: 'Passes 3' looks like a rule; give --passes 3"),
        (f"passes: 3\n{DECK}", "line 1: 'passes: 3' looks like a rule"),
        (f"{DECK}\nrules overlap passes=3", "line 3: 'rules overlap passes=3' looks like a rule"),
    ],
    ids=range(8),
)
def test_parser_rejects_invalid_or_misplaced_rules(working_directory, text, expected_message):
    assert expected_message in run_cli("--game pyramid --deal -", stdin=text, status=2).stderr
