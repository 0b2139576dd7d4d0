"""Tests of goals through the CLI and `Board`."""

import csv
import json
import re
from pathlib import Path

import pytest

import solver
from solver import Board
from solver.rendering.outcome_messages import describe_ending
from tests.cli_helpers import run_cli, run_cli_json

pytestmark = pytest.mark.usefixtures("working_directory")

PYRAMID_OPTIONS = "--game pyramid --passes 3"
with open(Path(__file__).with_name("goals.tsv"), encoding="utf-8") as table:
    REFERENCE_ROWS = list(csv.DictReader(table, delimiter="\t"))


def build_board(seed, moves, **rules):
    board = Board("pyramid", seed=seed, passes=3, **rules)
    for move in moves:
        board.push(move)
    return board


@pytest.mark.parametrize("reference", REFERENCE_ROWS[:6], ids=lambda reference: reference["seed"])
def test_hint_reports_maximum_for_unreachable_goal(reference):
    seed, max_score = int(reference["seed"]), int(reference["best_score"])
    hint = run_cli_json("hint", PYRAMID_OPTIONS, f"--seeds {seed} --goal-score 2500")
    assert (
        hint["outcome"] == "unwinnable"
        and hint["best"]["value"] == max_score == build_board(seed, hint["best"]["moves"]).score
    )
    output = run_cli(PYRAMID_OPTIONS, f"--seed {seed} --goal-score 2500").stdout
    assert f"This board gives at most {max_score:,} points, in {len(hint['best']['moves'])} moves." in output
    assert hint["best"]["clears"] == build_board(seed, hint["best"]["moves"]).won
    assert run_cli_json(PYRAMID_OPTIONS, f"--seed {seed} --goal-cards 9{reference['rank']}")["best"][
        "value"
    ] == int(reference["most_cards"])
    assert run_cli_json("hint", PYRAMID_OPTIONS, f"--seeds {seed} --goal-score {max_score}")["best"] is None


def test_hint_gives_best_line_for_unwinnable_deal():
    hint = Board("pyramid", seed=0, passes=3).hint()
    assert hint.data["best"]["value"] == int(
        REFERENCE_ROWS[0]["best_score"]
    ) and "does not clear the board" in str(hint)


def test_score_resets_for_position_and_persists_in_saved_game():
    moves = Board("pyramid", seed=1, passes=3, goal_score=600).solve(shortest=True).moves
    board = build_board(1, moves[:20], goal_score=600)
    assert 0 < board.score == run_cli_json("check --game pyramid --deal -", stdin=str(board))["score"]
    assert f"{board.score} of 600 points" in run_cli("show --game pyramid --deal -", stdin=str(board)).stdout
    remainder = Board("pyramid", build_board(1, moves[:20]).text(), passes=3, goal_score=600 - board.score)
    assert remainder.score == 0 and len(remainder.solve(shortest=True).moves) == len(moves) - 20
    for text in (
        str(board),
        run_cli(
            "deal --game pyramid --deal - --json", stdin=f"{board.text()}\nrules: passes=3 goal-score=600"
        ).stdout,
    ):
        assert (
            run_cli_json("--game pyramid --shortest --deal - --out run", stdin=text)["length"]
            == len(moves) - 20
        )
    assert run_cli_json("check run")["faulty"] == 0


def test_sweep_and_report_accept_goals():
    run_cli(PYRAMID_OPTIONS, "--goal-score none,100,1290 --seeds 0-9 --jobs 1 --out sweep")
    table = solver.report("sweep").set_index("goal_score")["won"]
    assert (
        table[1290]
        == sum(reference["best_score"] == "1290" for reference in REFERENCE_ROWS[:10])
        < table[100]
    )
    run_cli("report sweep --plot rates.png")
    assert json.loads(run_cli("check sweep --json").stdout)["faulty"] == 0


def test_players_hints_and_reviews_accept_goals():
    rows = solver.solve("pyramid", range(4), passes=3, goal_cards="3A", player="expert", jobs=1)
    board = solver.replay(rows[rows["outcome"] == "won"].iloc[:1])
    assert board.won and board.position.collected == 3
    early = Board("pyramid", seed=1, passes=3, goal_cards="1A")
    (line, *_) = early.view().hint()
    assert line.chance > 0.9
    early.push(early.solve(shortest=True).moves[0])
    assert early.review().attrs["first_chance"] > 0.9


@pytest.mark.parametrize(
    ("command", "expected_error"),
    [
        ("--seeds 0 --goal-score 5 --goal-cards 4A", "not both"),
        ("--seeds 0 --goal-cards 4Z", "and then a rank"),
        ("--seeds 0 --goal-score 0", "from 1 to"),
    ],
)
def test_cli_rejects_invalid_goals(command, expected_error):
    assert (
        expected_error
        in run_cli(command, "--game pyramid", stdin=Board("pyramid", seed=0).view().text(), status=2).stderr
    )


@pytest.mark.parametrize("seed", [1, 5, 14])
def test_hint_prefers_clearing_line_for_unreachable_goal(seed):
    hint = Board("pyramid", seed=seed, passes=3, goal_cards="8A").hint()
    assert str(hint).startswith("This board gives at most 4 aces") and "4 aces to go" in str(hint)
    assert build_board(seed, hint.data["best"]["moves"]).won and hint.data["best"]["clearing"] is None


def test_hint_offers_both_lines_if_clearing_collects_less():
    hint = Board("pyramid", seed=51, passes=3, goal_cards="8x7").hint()
    best = hint.data["best"]
    assert best["value"] > best["clearing"]["value"] and best["clearing"]["clears"] and not best["clears"]
    assert "A line that clears it gives" in str(hint) and "The line that clears the board:" in str(hint)


@pytest.mark.parametrize(
    ("goal", "expected_text"),
    [
        ("4A", "goal reached: 4 aces."),
        ("8A", "the pyramid is cleared, short of the goal of 8 aces: 4 aces so far, and 4 aces to go."),
    ],
)
@pytest.mark.parametrize("command", ["check", "show", "hint", "hint -i"])
def test_commands_report_goal_at_game_end(command, goal, expected_text):
    moves = Board("pyramid", seed=1, passes=3, goal_cards=goal).hint().data["plan"]["moves"]
    game = str(build_board(1, moves, goal_cards=goal))
    Path("game.txt").write_text(game)
    assert expected_text in " ".join(
        run_cli(command, "--game pyramid --deal game.txt").stdout.lower().split()
    )


def test_single_deal_output_reports_reached_goal():
    assert "Goal reached: 4 aces." in run_cli(PYRAMID_OPTIONS, "--seed 1 --goal-cards 4A").stdout


def test_unlimited_passes_end_without_possible_removal():
    board = Board("pyramid", seed=0, passes="unlimited")
    assert describe_ending(board.game, board.true_position) is None
    for move in board.hint().data["plan"]["moves"]:
        board.push(move)
    while board.position.pass_number == 1:
        board.push(board.legal_moves()[0])
    assert describe_ending(board.game, board.true_position) == (
        "lost",
        "Lost: no further pass can remove a card.",
    )
    assert board.legal_moves() and not board.hint()


def test_hint_without_peek_estimates_progress_for_multi_board_goal():
    hint = Board("pyramid", seed=1, passes=3, goal_cards="8A").hint(peek=False)
    assert str(hint).startswith("This board is likely to give 4 aces, if you may undo. That leaves 4 aces")
    assert hint.data["likely"]["cleared"] == 9 and "plays for the most that this board gives" in str(hint)


@pytest.mark.parametrize(
    ("options", "expected_text"),
    [
        ("--passes 3 --goal-cards 8A", "this board cannot reach the goal with 3 passes. No win"),
        ("--goal-score 1200", "many apps allow three, and --passes 3 wins it"),
    ],
)
def test_output_suggests_more_passes_only_if_goal_is_reachable(options, expected_text):
    assert expected_text in " ".join(run_cli("--game pyramid --seed 1", options).stdout.split())


def test_review_reports_goal_and_rounds_probabilities():
    Path("game.txt").write_text(str(build_board(1, ["KS", "KD", "draw", "draw"], goal_cards="4A")))
    text = run_cli("review --game pyramid --deal game.txt").stdout
    assert "The goal is 4 aces: 0 aces so far." in text
    assert re.search(r"about \d+%", text) and not re.search(r"\d\.\d", text)
    assert set(re.findall(r"(\S+) +[1-9]\d?%", text)) <= {"about", "under", "over"}
