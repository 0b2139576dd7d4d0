import json

import pytest
from pandas.testing import assert_frame_equal

from solver.games import get_game_class
from solver.storage.verification import verify_run
from tests.cli_helpers import TYPED_DIRECTORY, read_sorted_rows, run_cli, run_cli_json

pytestmark = pytest.mark.usefixtures("working_directory")


@pytest.mark.parametrize(("game", "rules"), [("pyramid", "--passes 3"), ("spider", "--suits 2")])
def test_deal_file_produces_same_rows_as_seeds(working_directory, game, rules):
    text = run_cli(f"deal --game {game} {rules} --seeds 0-7").stdout
    (working_directory / "deals.txt").write_text(f"# mine\n{text.lower()}")
    run_cli(f"--game {game} {rules} --seeds 0-7 --out numbered")
    job = f"--game {game} {rules * (game == 'pyramid')} --out typed"  # the suit count is inferred
    run_cli(job, "--deal deals.txt")
    assert_frame_equal(
        read_sorted_rows("typed").drop(columns="numbering"),
        read_sorted_rows("numbered").drop(columns="numbering"),
    )
    assert read_sorted_rows("typed")["numbering"].str.startswith("file:").all()
    assert verify_run("typed").faulty == 0
    assert run_cli_json(job, "--deal -", stdin=text)["new"] == 0
    other = run_cli(f"deal --game {game} {rules} --seeds 1-8").stdout
    assert "numbering 'file:" in run_cli(job, "--deal -", stdin=other, status=2).stderr


def test_deal_file_is_validated_before_solving(working_directory):
    text = run_cli("deal --game pyramid --seeds 0-49").stdout + "pyramid: AS AS\n"
    assert "deal 51" in run_cli("--game pyramid --deal -", stdin=text, status=2).stderr
    assert not list(working_directory.iterdir())


def test_deal_file_rejects_mixed_suit_counts():
    text = run_cli("deal --suits 4 --seeds 0").stdout + run_cli("deal --suits 2 --seeds 0").stdout
    assert "deal 2 of the file is for --suits 2" in run_cli("--deal -", stdin=text, status=2).stderr


def test_deal_with_unknown_cards_suggests_hint_command():
    game = get_game_class("spider")()
    text = game.write(game.referee(game.deal(0)).view())
    assert "solve hint --game spider" in run_cli("--deal -", stdin=text, status=2).stderr


@pytest.mark.parametrize("job", ["--game pyramid --passes 3", "--game spiderette --suits 1 --search dfs"])
def test_memory_limit_may_exceed_physical_memory(job):
    default_result, large_result = (
        run_cli_json(job, "--seed 1 --jobs 1", memory_option) for memory_option in ("", "--memory 1TB")
    )
    assert large_result["outcome"] == default_result["outcome"] == "won"


@pytest.mark.parametrize(
    ("name", "rules", "outcome"),
    [
        ("split_to_deal", [], "won"),
        ("too_few_to_deal", [], "unwinnable"),
        ("too_few_to_deal", ["--dealing=relaxed"], "won"),
    ],
)
def test_main_job_solves_typed_positions(run_command, name, rules, outcome):
    path = str(TYPED_DIRECTORY / f"spider_{name}.txt")
    assert json.loads(run_command(["--deal", path, "--json", *rules]))[outcome] == 1
