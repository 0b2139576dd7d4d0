"""Following, keeping and saving lines of moves on the Solve page."""

import pytest

from solver import Board
from solver.games import get_game_class
from solver.storage.deals import format_saved_game
from solver.web.pages.solve.actions import ACTION_TYPES
from solver.web.studies.text_format import compute_study_id, read_study
from solver.web.task_queue import WorkerQueue
from tests.web.pages.test_solve_corrections import ACES_CHALLENGE
from tests.web.pages.test_solve_routes import LAST_RUN, open_study  # noqa: F401

# ruff: noqa: F811
PYRAMID = get_game_class("pyramid")({"passes": 3})
PYRAMID_TEXT = format_saved_game(PYRAMID, PYRAMID.deal(1), ())


@pytest.fixture(autouse=True)
def skip_disk_sync(monkeypatch):
    monkeypatch.setattr("solver.storage.atomic_write._sync_descriptor", lambda _: None)


@pytest.fixture
def shortened_study(open_study):
    study_client = open_study(text=PYRAMID_TEXT)
    study_client.follow_line(1)
    assert not study_client.post_action("shorter-win")["state"]["answer"]["canShorten"]
    return study_client


def get_advised_moves(study_client):
    return study_client.state["answer"]["lines"][0]["moves"]


def test_two_suit_game_takes_under_250_taps(open_study):
    deal, study_client = get_game_class("spider")({"suits": 2}).deal(0), open_study(rules={"suits": 2})
    tap_count = 2 * study_client.enter_requested_cards(deal)  # a rank and a suit
    while not (state := study_client.state)["ending"]:
        state = study_client.follow_line()
        assert state["playedSteps"] and (not state["keypad"] or state["keypad"]["hasCardKeys"])
        tap_count += 1 + study_client.enter_requested_cards(deal)
    assert state["ending"]["outcome"] == "won" and tap_count < 250


def test_followed_line_is_shown_until_its_cards_are_entered(open_study, start_app, monkeypatch):
    monkeypatch.setattr(WorkerQueue, "add", lambda *_: None)
    deal, study_client = get_game_class("spider")().deal(0), open_study()
    study_client.enter_requested_cards(deal)
    study_client.post_action("follow", moves=["deal"])
    study_client.enter_cards(*deal.stock[:9])
    start_app()
    assert study_client.state["playedSteps"] == ["deal"]
    study_client.enter_cards(deal.stock[9])
    assert study_client.state["playedSteps"] == []


@pytest.mark.parametrize("action", ACTION_TYPES)
def test_action_requires_current_revision(open_study, monkeypatch, action):
    monkeypatch.setattr(WorkerQueue, "add", lambda *_: None)
    study_client = open_study(text=LAST_RUN)
    expected = study_client.post_action("move", moveInput={"move": "2-3"})["state"]
    fields = dict.fromkeys("card suit count value pile height step ply index".split(), 0)
    fields |= {"name": "rows", "rules": {}, "text": LAST_RUN, "moveInput": {}, "moves": ["2-1x2"]}
    assert study_client.post_action(action, 409, revision=0, **fields)["state"] == expected


def test_shortened_win_survives_stray_move_and_editor(shortened_study, start_app):
    expected = get_advised_moves(shortened_study)
    stray_move = next(move for move in shortened_study.study.record.list_legal_moves() if move != expected[0])
    assert shortened_study.post_action("move", moveInput={"move": stray_move})["state"]["answer"][
        "canShorten"
    ]
    start_app()
    for action in ("back", "edit", "finish"):
        shortened_study.post_action(action)
    assert (
        get_advised_moves(shortened_study) == expected and not shortened_study.state["answer"]["canShorten"]
    )
    assert shortened_study.post_action("rules", rules={"passes": 1})["state"]["answer"]["headline"] == "No"


def test_export_round_trips_later_moves_variations_and_shortened_win(shortened_study, open_study, tmp_path):
    shortened_study.post_action("follow", moves=["draw"] * 3)
    shortened_study.post_action("go", ply=1)
    shortened_study.follow_line(8)
    expected = shortened_study.post_action("go", ply=2)["state"]
    text = shortened_study.get("/text")["text"]
    state = open_study(text=text).state
    assert expected["variations"] and len(state["moves"]) == 9 and len(Board("pyramid", text).moves) == 2
    assert {**state, "revision": 0, "answer": None} == {**expected, "revision": 0, "answer": None}
    assert state["answer"]["lines"] == expected["answer"]["lines"] and not state["answer"]["canShorten"]
    (path := tmp_path / "saved.txt").write_text(text)
    assert compute_study_id(read_study(PYRAMID, None, str(path))) == compute_study_id(shortened_study.study)


@pytest.mark.parametrize("annotation", ["Shortened win, after move 0: 2-3", "Later moves, after move 0: <b>"])
def test_import_skips_annotation_that_does_not_replay(open_study, annotation):
    state = open_study(text=f"# {annotation}\n{LAST_RUN}").state
    assert state["notes"][0].startswith("Skipped line 1") and state["moves"] == []
    assert state["answer"]["lines"][0]["moves"] == ["2-1x3"]


@pytest.mark.parametrize(
    ("fields", "deal_text", "expected_message"),
    [
        ("kind=cards amount=8 rank=A board=2 earned=8", PYRAMID_TEXT, "earned is 8; expected less than 8"),
        ("kind=cards amount=8", PYRAMID_TEXT, "expected a challenge such as"),
        ("kind=boards amount=2 rank=A board=1 earned=0", LAST_RUN, "Spider has no daily challenge"),
    ],
    ids=range(3),
)
def test_import_rejects_invalid_challenge(open_study, fields, deal_text, expected_message):
    assert expected_message in open_study(text=f"# Challenge: {fields}\n{deal_text}", status=400)


def test_perfect_board_is_no_loss_and_export_keeps_challenge(open_study):
    study_client = open_study("pyramid", {"passes": 3}, challenge=ACES_CHALLENGE, text=PYRAMID_TEXT)
    for state in (study_client.state, study_client.follow_line()):
        assert "nwinnable" not in str(state["answer"]), state["answer"]["details"]
    assert state["ending"]["text"] == "Board 1 gave 4 aces, with 4 aces to go."
    study_client = study_client.post_action("next-board")
    study_client.post_action("paste", text=format_saved_game(PYRAMID, PYRAMID.deal(2), ("5C+8D", "AH+QH")))
    imported = open_study(text=study_client.get("/text")["text"])
    assert imported.state["subtitle"].endswith("Board 2: 5 of 8 aces")
    assert imported.study.game.rules == study_client.study.game.rules
