"""Entering and correcting a position on the Solve page, and the boards of a challenge."""

from dataclasses import replace
from itertools import combinations

import pytest

from solver.core.cards import CARDS_BY_NAME, UNKNOWN, rank_of, suit_of
from solver.core.parsing.card_parser import SUITLESS
from solver.games import get_game_class
from solver.storage.deals import format_saved_game
from solver.web.task_queue import WorkerQueue
from tests.web.pages.test_solve_routes import APEX_PILE_INDEX, COLUMN_OFFSET, open_study  # noqa: F401

# ruff: noqa: F811
SPIDER, PYRAMID = get_game_class("spider")(), get_game_class("pyramid")()
SPIDER_VIEW = SPIDER.referee(SPIDER.deal(0)).view()
ACES_CHALLENGE = {"kind": "cards", "amount": 8, "rank": "A"}


@pytest.fixture(autouse=True)
def skip_answers_and_disk_sync(open_study, monkeypatch):
    monkeypatch.setattr(WorkerQueue, "add", lambda *_: None)
    monkeypatch.setattr("solver.storage.atomic_write._sync_descriptor", lambda _: None)


@pytest.fixture
def spider_editor(open_study):
    study_client = open_study(text=SPIDER.write(SPIDER_VIEW))
    study_client.post_action("edit")
    return study_client


def accept_swap_offer(study_client, card, label):
    offers = study_client.post_action("put", 400, card=card)["swapOffers"]
    offer = next(offer for offer in offers if offer["label"] == label)
    return study_client.post_action("swap", pile=offer["pile"], height=offer["height"])["state"]


@pytest.mark.parametrize(
    ("action", "fields", "expected_count", "expected_message"),
    [
        ("put", {"card": 12}, "5+2", "1 card too many: the columns hold 55, not 54."),
        ("down", {"count": 4}, "4+1", "1 card too few: the columns hold 53, not 54."),
    ],
)
def test_count_mismatch_shows_column_counts(spider_editor, action, fields, expected_count, expected_message):
    spider_editor.post_action("select", pile=COLUMN_OFFSET + 2, height=None)
    spider_editor.post_action(action, **fields)
    response = spider_editor.post_action("finish", 400)
    counts = [*response["state"]["pileEditor"]["columnCounts"].values()]
    assert sorted(counts) == sorted(["5+1"] * 3 + [expected_count] + ["4+1"] * 6)
    assert expected_message in response["error"] and "face-down + face-up cards" in response["error"]


@pytest.mark.parametrize(
    ("changes", "expected_cause"),
    [
        ({"stock": (UNKNOWN,) * 40}, "5 deals left"),
        ({"gone": (0,)}, "0 finished runs"),
        ({"stock": (), "gone": (0,)}, "5 deals left and 0 finished runs"),
    ],
)
def test_count_mismatch_names_matching_counts(changes, expected_cause):
    message = SPIDER.editor.find_issue(replace(SPIDER_VIEW, **changes)).message
    assert message.endswith(f"on each column. If those are right, the game has {expected_cause}.")


@pytest.mark.parametrize(
    ("column", "expected_columns", "expected_message"),
    [
        (2, {2}, "Column 2 has 6 face-down cards, but no column can"),
        (7, {1, 2, 3, 4, 7}, "Columns 1, 2, 3, 4, 7 have 5 face-down cards, but only 4 can"),
    ],
)
def test_count_mismatch_marks_excess_face_down_cards(column, expected_columns, expected_message):
    cards = (UNKNOWN, *SPIDER_VIEW.columns[column - 1])
    position = SPIDER.editor.with_pile(SPIDER_VIEW, COLUMN_OFFSET + column, cards, len(cards) - 1)
    issue = SPIDER.editor.find_issue(position)
    assert expected_message in issue.message
    assert {location.pile - COLUMN_OFFSET for location in issue.locations} == expected_columns


def test_face_down_count_is_limited_by_layout(spider_editor, open_study):
    spider_editor.post_action("select", pile=COLUMN_OFFSET + 2, height=None)
    response = spider_editor.post_action("down", 400, count=6)
    assert response["error"].startswith("Column 2 cannot have 6") and len(response["invalidCardIds"]) == 5
    assert response["state"]["pileEditor"]["maxFaceDown"] == 5
    assert open_study("spiderette", isUnderWay=True).state["pileEditor"]["maxFaceDown"] == 6


def test_counts_are_corrected_after_moves_without_losing_cards(open_study):
    deal, study_client = SPIDER.deal(0), open_study()
    study_client.enter_requested_cards(deal)
    for move in ("1-3", "deal"):
        study_client.post_action("move", moveInput={"move": move})
        study_client.enter_requested_cards(deal)
    expected = study_client.study
    study_client.post_action("edit")
    assert "your 2 moves" in study_client.post_action("under-way")["state"]["notes"][0]
    study_client.post_action("count", name="rows", value=4)
    study_client.post_action("finish", 400)
    study_client.post_action("count", name="rows", value=5)
    for column, count in [(1, 4), (5, 5)]:
        study_client.post_action("select", pile=COLUMN_OFFSET + column, height=None)
        study_client.post_action("down", count=count)
    state, start = study_client.post_action("finish")["state"], study_client.study.start
    assert (state["ply"], state["keypad"], state["notes"]) == (2, None, [])
    assert (start.stock, start.columns[0]) == (expected.start.stock, expected.start.columns[0][1:])


def test_swap_exchanges_card_with_inferred_one(open_study):
    deal = PYRAMID.deal(1)
    study_client = open_study("pyramid", text=PYRAMID.write(replace(deal, stock=(*deal.stock[:-1], UNKNOWN))))
    study_client.post_action("edit")
    study_client.post_action("select", pile=APEX_PILE_INDEX + 1, height=0)
    accept_swap_offer(study_client, SUITLESS + rank_of(deal.stock[-1]), "the stock, card 24")
    study_client.post_action("finish")
    start = study_client.study.start
    assert (start.pyramid[1], start.stock[-1]) == (deal.stock[-1], deal.pyramid[1])


def test_swap_with_revealed_card_prompts_for_vacated_location(open_study):
    study_client = open_study("spiderette")
    study_client.enter_cards("5H", "4H", "KS", "QS", "2C", "9D", "7D")
    study_client.post_action("move", moveInput={"move": "2-1"})
    state = accept_swap_offer(study_client, CARDS_BY_NAME["9D"], "column 6")
    assert state["keypad"]["prompt"] == "Column 6: which card?"
    study_client.enter_cards("9H")
    columns = study_client.study.record.position.columns
    assert study_client.study.is_answerable and study_client.state["ply"] == 1
    assert (columns[1][-1], columns[5][-1]) == (CARDS_BY_NAME["9D"], CARDS_BY_NAME["9H"])


def test_swap_is_not_offered_for_pasted_list_or_applied_to_unnamed_card(open_study):
    study_client = open_study("spiderette")
    study_client.enter_cards("5H")
    assert "swapOffers" not in study_client.post_action("paste", 400, text="4H 5H")
    assert "another named card" in study_client.post_action("swap", 400, pile=0, height=0)["error"]


@pytest.mark.parametrize("suits", [*combinations(range(4), 2)])
def test_keypad_takes_any_two_suits(open_study, suits):
    study_client = open_study(rules={"suits": 2})
    study_client.enter_cards(13 * suits[1], 13 * suits[1] + 1)
    assert all(study_client.state["keypad"]["availableCounts"])
    study_client.enter_cards(13 * suits[0])
    study_client.post_action("put", 400, card=13 * min({0, 1, 2, 3} - {*suits}))
    study_client.enter_cards(*range(13 * suits[0] + 1, 13 * suits[0] + 8))
    keypad = study_client.post_action("move", moveInput={"move": "deal"})["state"]["keypad"]
    assert keypad["hasCardKeys"] and keypad["suits"] == [*suits]
    assert {*open_study(text=study_client.get("/text")["text"]).study.start.pack} == {*suits}


def test_change_rules_takes_suits_from_entered_cards(open_study):
    study_client = open_study()
    study_client.enter_cards("4D", "5C")
    study_client.post_action("rules", rules={"suits": 2})
    assert {*study_client.study.start.pack} == {suit_of(CARDS_BY_NAME[name]) for name in ("4D", "5C")}


def test_next_board_reopens_same_board_with_current_total(open_study, start_app):
    text = format_saved_game(PYRAMID, PYRAMID.deal(2), ("5C+8D", "AH+QH"))
    first = open_study("pyramid", {"passes": 3}, challenge=ACES_CHALLENGE, text=text)
    second = first.post_action("next-board")
    second.post_action("paste", text=format_saved_game(PYRAMID, PYRAMID.deal(1), ("KS",)))
    start_app()
    first.post_action("back")
    assert first.post_action("next-board").study_id == second.study_id
    assert second.state["subtitle"].endswith("Board 2: 1 of 8 aces")
    first.post_action("move", moveInput={"move": "draw"})
    state = first.post_action("next-board").state
    assert state["subtitle"].endswith("Board 2: 0 of 8 aces") and state["ply"] == 1 and state["notes"]
    assert start_app.current.client.get("/solve/new").text.count("Board 2") == 1
