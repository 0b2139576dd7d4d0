from dataclasses import replace
from random import Random

import pytest

import solver
from solver import Board, InputError
from solver.advisor.review import steps as steps_module
from solver.advisor.review.information_warning import find_information_advantage
from solver.core.cards import UNKNOWN
from solver.core.expert import LineEvaluation
from solver.games.pyramid.players import advice
from tests.cli_helpers import run_cli, run_cli_json, wait_until

pytestmark = pytest.mark.usefixtures("working_directory")

# 6S needs the 7H, which the second draw buries. The other cards pair among themselves.
BURIED_CARD_POSITION = "pyramid: 6S" + " --" * 27 + "\nstock: 7H 2S 3S JH TH\n"


@pytest.fixture(autouse=True)
def reduced_trial_count(monkeypatch):
    monkeypatch.setattr(advice, "_MAX_ROLLOUTS", 30)


def play_game(name, seed, player, **rules):
    return solver.replay(solver.solve(name, seed, player=player, jobs=1, **rules))


@pytest.mark.parametrize(
    ("name", "player", "rules"),
    [
        ("pyramid", "greedy", {}),
        ("pyramid", "random", {"waste_only": True}),
        ("spiderette", "greedy", {"suits": 2}),
    ],
)
def test_review_steps_partition_game_at_reveals(name, player, rules):
    board = play_game(name, 3, player, **rules)
    steps = board.review(budget=2000)
    assert sum(steps["moves"], ()) == board.moves
    referee = board.game.referee(board.true_start)
    for step in steps.itertuples():
        board.game.referee(referee.position()).replay(step.best)
        hidden = referee.hidden_count
        assert referee.replay(step.moves[:-1]).hidden_count == hidden
        assert referee.replay(step.moves[-1:]).hidden_count < hidden or step.Index == len(steps) - 1
        assert 0 <= step.played_chance <= step.best_chance <= 1


@pytest.mark.parametrize(("name", "rules"), [("pyramid", {}), ("spiderette", {"suits": 2})])
def test_review_steps_are_independent_of_unrevealed_cards(name, rules):
    full_game = play_game(name, 3, "greedy", **rules)
    board = Board.from_position(full_game.game, full_game.true_start, full_game.moves[:8])
    unseen_count = board.view().position.stock.count(UNKNOWN)
    seen, unseen = board.true_start.stock[:-unseen_count], board.true_start.stock[-unseen_count:]
    steps = board.review(budget=1)
    for other in ((UNKNOWN,) * unseen_count, tuple(Random(0).sample(unseen, unseen_count))):
        other_steps = Board.from_position(
            board.game, replace(board.true_start, stock=seen + other), board.moves
        ).review(budget=1)
        assert other_steps.equals(steps) and steps["luck"].any()


@pytest.mark.parametrize(
    ("suits", "chance", "expected"),
    [(4, 0.5, 0.4975), (4, 0.1, 0.0991), (4, 1, 1), (4, 0, 0), (1, 0.5, 0.4975)],
)
def test_compare_lines_discounts_odds_of_alternative_line(monkeypatch, suits, chance, expected):
    board = Board("spider", seed=0, suits=suits)
    monkeypatch.setattr(
        board.game.expert, "evaluate_lines", lambda *_: [LineEvaluation((), 0.7), LineEvaluation((), chance)]
    )
    both = board.game.expert.compare_lines(board.true_position, ["1-2"], ["deal"], None)
    assert [line_advice.win_probability for line_advice in both] == pytest.approx([0.7, expected], abs=2e-5)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_review_reports_injected_blunder_as_mistake(seed):
    """Follow the expert for a few moves, then deal two rows although cards can still be revealed."""
    expert_game = play_game("spiderette", seed, "expert", suits=1)
    board = Board.from_position(expert_game.game, expert_game.true_start)
    while (
        len(board.moves) < 3
        or "deal" not in board.legal_moves()
        or expert_game.moves[len(board.moves)] == "deal"
    ):
        board.push(expert_game.moves[len(board.moves)])
    ply = len(board.moves)
    for _ in range(2):
        board.push("deal")
    steps = board.review(budget=1)
    before, blunders = steps[steps["start"] + steps["moves"].map(len) <= ply], steps.iloc[-2:]
    assert before["mistake"].sum() < 0.01 and blunders["mistake"].sum() > 0.1
    assert {worst["move"] for worst in steps.attrs["worst"]} <= {ply + 1, ply + 2} != set()


def test_review_timeout_reports_unevaluated_moves(monkeypatch):
    board, evaluate = play_game("pyramid", 3, "greedy"), steps_module.evaluate_segment

    def evaluate_until_timeout(analyzer, segment):
        if segment.start_ply >= 3:
            wait_until(lambda: analyzer.timed_out)
        return evaluate(analyzer, segment)

    monkeypatch.setattr(steps_module, "evaluate_segment", evaluate_until_timeout)
    steps = board.review(timeout=1)
    assert steps.attrs["reason"] == "timeout"
    assert steps.attrs["moves_judged"] == len(sum(steps["moves"], ())) < 10
    assert steps.attrs["last_winnable"] is steps.attrs["first_unwinnable"] is None
    output = run_cli(
        "review --game pyramid --deal - --timeout 1e-9 --html page.html", stdin=str(board)
    ).stdout
    assert f"The time ran out: moves 1 to {len(board.moves)} were not judged" in output


def test_review_reports_losing_move_with_better_line(working_directory):
    (working_directory / "game.txt").write_text(BURIED_CARD_POSITION + "moves: draw draw")
    (working_directory / "rest.txt").write_text("draw draw")
    command = "review --game pyramid --deal game.txt --moves rest.txt"
    text, data = run_cli(command).stdout, run_cli_json(command, "--html page.html")
    assert "1. Move 2 cost " in text and "Remove the six of spades and the seven of hearts (waste)" in text
    assert "After move 2, draw, it is proved lost with one pass." in text and " to 0%: mistakes cost " in text
    assert (data["last_winnable"], data["first_unwinnable"], data["win"]) == (1, 2, ["6S+7H"])
    assert {"moves", "best", "best_chance", "played_chance", "luck"} <= set(data["steps"][0])
    assert data["worst"][0]["move"] == 2
    assert '"mistakes":[{' in (working_directory / "page.html").read_text("utf-8")


def test_review_last_chance_is_zero_only_for_lost_row():
    row = (
        solver.solve("pyramid", deal=Board("pyramid", BURIED_CARD_POSITION), player="greedy")
        .iloc[0]
        .to_dict()
    )
    resigned_row = {**row, "outcome": "lost", "reason": "resigned", "moves": "draw"}
    assert solver.replay(resigned_row).review().attrs["last_chance"] == 0
    assert solver.replay(resigned_row).review()["best"].iloc[-1] == ("6S+7H",)
    assert Board("pyramid", BURIED_CARD_POSITION + "moves: draw").review().attrs["last_chance"] == 1


def create_resigned_game(game, seed, moves, **rules):
    row = solver.solve(game, seed, player="random", jobs=1, **rules).iloc[0].to_dict()
    return solver.replay({**row, "outcome": "lost", "reason": "resigned", "moves": moves})


def test_review_treats_resignation_as_separate_step():
    board = create_resigned_game("spider", 802181082, "5-7 1-9 deal 4-1 1-2")
    steps, unfinished_steps = board.review(budget=1), Board("spider", str(board)).review(budget=1)
    assert list(steps["mistake"][:-1]) == list(unfinished_steps["mistake"]) and steps["luck"].iloc[-2] == 0
    last, worst = steps.iloc[-1], steps.attrs["worst"][0]
    assert (last["moves"], last["mistake"]) == ((), unfinished_steps.attrs["last_chance"])
    assert worst["gave_up"] and worst["cost"] == last["mistake"] > 0.3


def test_review_separates_resignation_from_last_move_when_all_cards_known():
    row = solver.solve(
        "pyramid", deal=Board("pyramid", BURIED_CARD_POSITION + "pass: 2", passes=2), player="greedy"
    )
    resigned_row = {**row.iloc[0], "outcome": "lost", "reason": "resigned", "moves": "draw"}
    steps = solver.replay(resigned_row).review()
    assert list(zip(steps["moves"], steps["mistake"], strict=True)) == [(("draw",), 0), ((), 1)]


def test_information_advantage_requires_used_undo():
    options = {"suits": 2, "player": "expert", "effort": 1, "jobs": 1}
    won_without_undos = solver.solve("spiderette", range(6), **options)["outcome"] == "won"
    rows = solver.solve("spiderette", range(6), undos=3, **options).query("outcome == 'won'")
    game = Board("spiderette", seed=0, suits=2).game
    has_no_advantage = [
        not find_information_advantage(game, game.deal(row["seed"]), row) for row in rows.to_dict("records")
    ]
    assert has_no_advantage == list(won_without_undos[rows.index]) and set(has_no_advantage) == {False, True}


def test_review_finds_losing_move_when_all_cards_known():
    steps = Board("pyramid", BURIED_CARD_POSITION + "pass: 2\nmoves: draw draw draw draw", passes=2).review()
    assert list(steps["mistake"]) == [1] and steps.attrs["worst"][0]["move"] == 2


def test_review_rejects_unnamed_revealed_card_before_last_move():
    board = Board("pyramid", seed=0).view()
    board.push("draw")
    steps = board.review()
    assert list(steps["luck"]) == [0] and steps.attrs["first_unwinnable"] is None
    board.push("draw")
    with pytest.raises(InputError, match=r"before move 2 is typed as \?\? \(the stock's top card\)"):
        board.review()


def test_review_command_reads_rows_and_rejects_invalid_input(working_directory):
    run_cli("--game pyramid --seeds 2-3 --player greedy --jobs 1 --out run")
    assert run_cli("review run --seeds 3").stdout.startswith(
        "Pyramid, seed 3 (standard rules; played by greedy"
    )
    run_cli("--game pyramid --deal - --out known", stdin=BURIED_CARD_POSITION)
    assert "knew hidden cards" in run_cli("review known").stdout
    (working_directory / "notes.txt").write_text("mine")
    assert "is not a replay page" in run_cli("review run --seeds 3 --html notes.txt", status=2).stderr
    assert "select one with --seeds" in run_cli("review run", status=2).stderr
    assert "no moves" in run_cli("review --seeds 3", status=2).stderr
    stderr = run_cli("review --seeds 0 --moves -", stdin="1-3 1-4", status=3).stderr
    assert "move 2, 1-4: 2S cannot go on QD" in stderr
