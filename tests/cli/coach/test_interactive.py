import re
from random import Random

import pytest

from solver import Board
from solver.advisor.analyzer import Analyzer
from solver.cli.coach.interactive import Coach
from solver.core.cards import CARD_NAMES, UNKNOWN
from solver.core.expert import LineEvaluation
from solver.games import get_game_class
from tests.cli_helpers import TYPED_DIRECTORY, run_cli


@pytest.fixture(autouse=True)
def reduced_sample_count(monkeypatch):
    """Make hints cheap, since these tests request hundreds of them."""
    monkeypatch.setattr("solver.advisor.determinization.SAMPLE_COUNT", 1)
    monkeypatch.setattr("solver.advisor.undo_advice.UNDO_SAMPLE_COUNT", 1)
    monkeypatch.setattr("solver.advisor.undo_advice._BINARY_SEARCH_SECONDS", 0.2)
    monkeypatch.setattr("solver.games.spider.solver.SpiderSolver.nodes_per_second", 100)


def create_coach(game, position, output):
    return Coach(Analyzer.create(game), Board.from_position(game, position), lambda _: None, output.append)


@pytest.fixture
def run_dialogue(monkeypatch):
    """Return a function that answers a stub coach on seed 0, and returns the position and output."""

    def run(name, *answers, **rules):
        game, output, replies = get_game_class(name)(rules), [], iter(answers)

        def advise_first_move(view, *_):
            return [LineEvaluation(tuple(game.referee(view).legal_moves()[:1]), 0.25)]

        monkeypatch.setattr(game.expert, "rank_lines", advise_first_move)
        monkeypatch.setattr(
            game.expert, "compare_lines", lambda *_: (LineEvaluation((), 0.25), LineEvaluation((), 0.05))
        )
        coach = create_coach(game, game.referee(game.deal(0)).view(), output)
        coach.run(lambda question: output.append(question) or next(replies, None))
        return coach.board.text(), "\n".join(output)

    return run


def format_view(name, *moves, **rules):
    game = get_game_class(name)(rules)
    return game.write(game.referee(game.deal(0)).replay(moves).view())


@pytest.mark.parametrize(
    "answers",
    [
        ["2s"],
        ["", "2♠"],
        ["1-3", "2S"],
        ["1-3 2S"],
        ["3S", "undo", "2S"],
        ["3S", "fix 3s 2s"],
        ["1-2", "zz", "2S"],
    ],
)
def test_coach_accepts_equivalent_answers_for_move_and_card(run_dialogue, answers):
    table, output = run_dialogue("spider", *answers)
    assert table == format_view("spider", "1-3")
    assert "chance of winning 25%" in output and "Card that turned up (column 1)" in output


def test_coach_accepts_dealt_row_in_parts_with_later_fix(run_dialogue):
    table, output = run_dialogue("spider", "deal", "5S 6H 8S AH", "7S 7H 8H 6D KC 4C", "1-2 ", "fix KC TC")
    assert table == format_view("spider", "deal", "1-2")
    assert "(column 5 to column 10)" in output


def test_coach_accepts_bare_ranks_with_one_suit(run_dialogue):
    assert run_dialogue("spider", "2", suits=1)[0] == format_view("spider", "1-3", suits=1)


@pytest.mark.parametrize(
    ("answer", "expected_error"),
    [
        ("1-2", "1-2: 5D cannot go on 3H"),
        ("1-3 deal", "'deal' is not a card"),
        ("2S 3S", "3S is one card too many"),
        ("deal QD QD 2S 2S 3S 3S 4H 4H 5S 5S", "no more QD"),
        ("", "type the card that turned up"),
        ("undo", "nothing to undo"),
        ("fix 5D 6D", "you have not typed 5D"),
        ("\x1b[2J", r"'\x1b' is not a move"),
    ],
)
def test_coach_keeps_state_after_invalid_answer(run_dialogue, answer, expected_error):
    table, output = run_dialogue("spider", answer)
    assert table == format_view("spider") and expected_error in output


@pytest.mark.parametrize("answers", [["1-3"], ["1-3 2S", "deal", "5S 6H"], ["1-3", "2S"]])
def test_coach_resumes_game_saved_at_any_prompt(monkeypatch, answers):
    game = get_game_class("spider")()
    monkeypatch.setattr(type(game.expert), "rank_lines", lambda *_: [])

    def run_coach(board, replies):
        output, reply_iterator = [], iter(replies)
        coach = Coach(Analyzer.create(game), board, lambda _: None, output.append)
        coach.run(lambda question: output.append(question) or next(reply_iterator, None))
        return coach.format_saved_game(), coach.board.true_position, output[-1]

    first = run_coach(Board("spider", seed=0).view(), answers)
    assert "\nmoves: 1-3" in first[0]
    assert run_coach(Board("spider", first[0]), re.findall("# then answer: (.*)", first[0])) == first


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("spider", {}),
        ("spiderette", {"suits": 1}),
        ("pyramid", {"passes": 2}),
        ("pyramid", {"waste_only": True}),
    ],
)
def test_reveal_cards_assigns_cards_to_initial_locations(name, rules):
    for seed in range(4):
        real, random = Board(name, seed=seed, **rules), Random(seed)
        revealed = real.view()
        while len(real.moves) < 150 and (moves := real.legal_moves()):
            real.push(random.choice(moves))
            revealed.push(real.moves[-1])
            if cards := list_revealed_cards(real.game, revealed.true_position, real.true_position):
                revealed.record = revealed.record.reveal_cards(cards)
        assert Board(name, str(revealed), **rules).view().text() == real.view().text()
        for seen, dealt in zip(
            *(real.game.build_layout(board.true_start).piles for board in (revealed, real)), strict=True
        ):
            assert all(card in (UNKNOWN, true) for card, true in zip(seen.cards, dealt.cards, strict=True))


def list_revealed_cards(game, known, real):
    """Return the cards of `real` that are face up, but unnamed, on top of a pile in `known`."""
    pairs = zip(game.build_layout(known).piles, game.build_layout(real).piles, strict=True)
    return [true.cards[-1] for pile, true in pairs if pile.cards[pile.face_down_count :][-1:] == (UNKNOWN,)]


def test_coach_save_does_not_overwrite_other_files(run_dialogue, working_directory):
    (working_directory / "notes.txt").write_text("my notes")
    table, output = run_dialogue(
        "spider", "save notes.txt", "save My Game.txt", "2S", "save My Game.txt", "save no/game"
    )
    assert "notes.txt exists" in output and (working_directory / "notes.txt").read_text() == "my notes"
    assert Board("spider", working_directory / "My Game.txt").text() == table
    assert "cannot write no/game" in output


def test_coach_warns_only_about_costly_deviation(run_dialogue):
    assert "costly: deal lowered the chance of winning from 25% to 5%" in run_dialogue("spider", "deal")[1]
    assert "costly" not in run_dialogue("spider", "2S")[1] + run_dialogue("spider", "1-3", "2S", "undo")[1]


def test_coach_warns_about_move_that_loses_proved_win():
    board = Board("pyramid", "pyramid: 6S" + " --" * 27 + "\nstock: 7H 2S 3S JH TH")
    output, replies = [], iter(["draw", "draw"])
    Coach(Analyzer.create(board.game), board, lambda _: None, output.append).run(
        lambda _: next(replies, None)
    )
    assert [text for text in output if "costly" in text] == [output[-2]] and "from 100% to 0%" in output[-2]


def test_coach_lists_alternative_lines():
    board, output = Board("spider", seed=0).view(), []
    Coach(Analyzer.create(board.game), board, lambda _: None, output.append).run(lambda _: None)
    assert len(re.findall(r"(?m)^Or: .+ \(chance of winning \d+%\)$", output[-1])) == 2


def test_coach_rejects_fix_that_makes_later_move_illegal(run_dialogue):
    table, output = run_dialogue("spider", "2S", "1-2 AS", "fix 2S 9S")
    assert table == format_view("spider", "1-3", "1-2") and "9S cannot go on 3H" in output


def test_coach_distinguishes_king_removal_from_revealed_king(run_dialogue):
    table, _ = run_dialogue("pyramid", "draw", "KH", "KH", "2D")
    assert "stock: 2D ??" in table and "waste: QD\ngone: KH" in table


@pytest.mark.parametrize(("name", "rules"), [("spiderette", {"suits": 1}), ("pyramid", {"passes": 3})])
def test_coach_advice_wins_game(name, rules, monkeypatch):
    monkeypatch.setattr("solver.games.pyramid.players.advice._MAX_ROLLOUTS", 30)
    game = get_game_class(name)(rules)
    solutions = ((deal, Analyzer.create(game).solve(deal).moves) for deal in map(game.deal, range(8)))
    assert any(
        play_coached_game(game, advance_to_few_hidden_cards(game, deal, moves))
        for deal, moves in solutions
        if moves
    )


def advance_to_few_hidden_cards(game, deal, solution):
    """Play `solution` until at most eight cards are hidden, which limits the number of hints."""
    referee, moves = game.referee(deal), iter(solution)
    while referee.hidden_count > 8 and not referee.won:
        referee.play(next(moves))
    return referee.position() if referee.hidden_count and not referee.won else deal


def play_coached_game(game, deal):
    """Play the advice on `deal`, entering only the revealed cards, and return whether it wins."""
    referee, output = game.referee(deal), []
    coach = create_coach(game, referee.view(), output)

    def answer_prompt(question):
        if not (line := re.findall(r"(?m)^  (\S+)", output[-1])):
            return None
        known = game.referee(coach.board.true_position).replay(line).position()
        cards = [
            CARD_NAMES[card] for card in list_revealed_cards(game, known, referee.replay(line).position())
        ]
        assert bool(cards) == question.startswith("Card")
        return " ".join(cards)

    won = coach.run(answer_prompt)
    assert won == referee.won and not any(text.startswith("Nothing changed") for text in output)
    return won


@pytest.mark.parametrize(
    ("name", "rules"), [("spider", {}), ("spiderette", {"suits": 1}), ("pyramid", {"passes": 2})]
)
def test_coach_accepts_every_legal_move(monkeypatch, name, rules):
    game = get_game_class(name)(rules)

    def advise_revealing_move(view, *_):
        moves = (
            move
            for move in game.referee(view).legal_moves()
            if game.referee(view).replay([move]).hidden_count < game.referee(view).hidden_count
        )
        return [LineEvaluation((move,), 0.5) for move in moves][:1]

    monkeypatch.setattr(game.expert, "rank_lines", advise_revealing_move)
    monkeypatch.setattr("solver.cli.coach.interactive.evaluate_moves", lambda *_: None)
    for seed in range(2):
        real, random = Board(name, seed=seed, **rules), Random(seed)
        while len(real.moves) < 20 and (moves := real.legal_moves()):
            for move in moves:
                coach, replies = create_coach(game, real.view().position, []), iter([move])
                coach.run(lambda _, replies=replies: next(replies, None))
                assert coach.board.moves == (move,)
            real.push(random.choice(moves))


def test_coach_parses_column_move_that_resembles_two_ranks():
    output = run_cli("hint -i --deal", TYPED_DIRECTORY / "spider_coach_table.txt", stdin="9-5\n").stdout
    assert "Nothing changed" not in output and output.endswith("moves: 9-5\n")
