import shlex
from pathlib import Path

import pytest

import solver
from solver.games import get_game_class
from solver.storage.run_key import RunKey
from tests.cli_helpers import read_sorted_rows, run_cli, run_cli_json

pytestmark = pytest.mark.usefixtures("working_directory")


def test_summary_explains_rate_and_suggests_expert_command():
    output = run_cli("--game spider --suits 4 --seeds 0-9").stdout
    assert output.startswith("spider, 4 suits, standard rules; solver (every card known)\n10 deals: 10 won")
    assert "Winnable: 100% (95% interval 69.15% to 100%)" in output
    assert "not a player's chance" in output
    assert len(read_sorted_rows(output.split("Rows: ")[1].splitlines()[0])) == 10
    assert output.endswith("solve --game spider --suits 4 --seeds 0-9 --player expert\n")


def test_suggested_command_keeps_rules():
    output = run_cli("--game pyramid --passes 2 --overlap --shortest --seeds 0-3").stdout
    result = run_cli_json(shlex.split(output.rpartition("run: solve")[2]))
    assert (result["rules"], result["player"], result["deals"]) == ("overlap passes=2", "expert", 4)


def test_json_summary_matches_rows():
    result = run_cli_json("--game pyramid --passes 3 --seeds 0-99 --budget 60")
    counts = read_sorted_rows(result["out"])["outcome"].value_counts()
    assert {outcome: result[outcome] for outcome in counts.index} == counts.to_dict()
    assert result["low"] < result["won"] / 100 < (result["won"] + result["unknown"]) / 100 < result["high"]
    assert Path(result["out"]) == Path("results/runs/pyramid_passes-3_solver.parquet")


def test_single_deal_prints_solution_without_storing(working_directory):
    game = get_game_class("spider")()
    deal, rest = run_cli("--seed 17").stdout.split("\n\n")
    assert deal == game.write(game.deal(17))
    moves = rest.split(" moves.\n")[1].split("Time:")[0].split()
    assert game.referee(game.deal(17)).replay(moves).won
    assert not list(working_directory.iterdir())
    assert [run_cli_json("--seed 17 --out run")["moves"] for _ in range(2)] == [" ".join(moves)] * 2


def test_single_deal_prints_loss_proof():
    arguments = "--game spider --numbering pysol --seed 1748"
    assert "no six can ever turn up" in run_cli_json(arguments)["why"]
    assert "no six can ever turn up" in " ".join(run_cli(arguments).stdout.split())
    assert run_cli_json("--game spider --seed 17")["why"] is None


@pytest.mark.parametrize(
    ("game", "seed", "reason", "expected_text"),
    [
        ("pyramid", 0, "relaxation", "even if every card of the stock and the waste"),
        ("pyramid", 2, "search", "no win in {nodes:,} positions"),
        ("simple-simon", 3, "search", "no win in {nodes:,} positions"),
    ],
)
def test_single_deal_names_and_explains_proof(game, seed, reason, expected_text):
    arguments = f"--game {game} --seed {seed}"
    result = run_cli_json(arguments)
    assert result["reason"] == reason and expected_text.format(**result) in result["why"]
    assert result["why"] in " ".join(run_cli(arguments).stdout.split())
    board = solver.deal(game, seed)
    assert (board.solve().reason, board.solve().why) == (reason, result["why"])


def test_single_deal_suggests_relaxed_rule_only_if_proof_depends_on_rule():
    blocked = run_cli("--seed 820628 --jobs 1").stdout
    assert "\nUnwinnable: Until a column is empty, no queen" in blocked and "relaxed" not in blocked
    assert run_cli_json("--seed 820628 --jobs 1 --dealing relaxed")["outcome"] == "unwinnable"
    searched = " ".join(run_cli("--game pyramid --seed 1").stdout.split())
    assert "Unwinnable with one pass; many apps allow three, so try --passes 3." in searched


@pytest.mark.parametrize(
    ("options", "description"),
    [
        ("effort=3", "sees only face-up cards"),
        ("knows=stock,table", "knows every card"),
        ("undos=1", "sees only face-up cards; may undo once"),
        ("knows=table undos=3", "knows the face-down cards, but not the stock; may undo 3 times"),
    ],
)
def test_player_description_lists_advantages(options, description):
    run_key = RunKey("spider", 4, "standard", "standard", "expert", options)
    assert run_key.player_description == f"expert {options} ({description})"


def test_summary_joins_player_advantages():
    output = run_cli("--game spiderette --suits 1 --seeds 0-1 --jobs 1 --player expert --undos 1").stdout
    assert "this player, who sees only face-up cards and may undo once." in output
