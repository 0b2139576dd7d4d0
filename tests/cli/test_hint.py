import json

import pytest

from tests.cli.positions import TOO_FEW_TO_DEAL
from tests.cli_helpers import TYPED_DIRECTORY


def test_hint_prints_solution_when_all_cards_known(run_command):
    text = run_command("hint --deal end.txt")
    assert "2: <AH> 2H\n" in text and "can be won in 2 moves" in text
    assert "2-1      won         Move the two of hearts from column 2 onto the three of hearts" in text
    assert json.loads(run_command("hint --deal end.txt --json"))["solution"] == ["2-1", "2-1"]


@pytest.mark.parametrize(("dealing", "outcome"), [("standard", "unwinnable"), ("relaxed", "won")])
def test_hint_respects_dealing_rule(run_command, dealing, outcome):
    hint = json.loads(run_command(f"hint --deal - --dealing {dealing} --json", TOO_FEW_TO_DEAL))
    assert {hint["outcome"], *(move["outcome"] for move in hint["next"])} == {outcome}


def test_hint_lists_expert_lines_for_unknown_cards(run_command):
    path = str(TYPED_DIRECTORY / "spider_hidden.txt")
    lines = json.loads(run_command(["hint", "--deal", path, "--json"]))["lines"]
    probabilities = [line["chance"] for line in lines]
    assert len(lines) == 3
    assert probabilities == sorted(probabilities, reverse=True)
    assert 0 < probabilities[0] < 1
    assert "chance of winning" in run_command(["hint", "--deal", path])
    assert "hint" in run_command(["--deal", path], status=2)


def test_interactive_hint_ends_with_win_or_saved_game(run_command):
    assert run_command("hint --deal end.txt --interactive", "\n").endswith("The game is won.\n")
    for ending in ("quit\n", ""):
        text = run_command("hint --deal end.txt --interactive", f"2-3\n{ending}")
        assert "2: AH\n3: 2H\n" in run_command("hint --deal -", text.split("give it to --deal:")[1])
