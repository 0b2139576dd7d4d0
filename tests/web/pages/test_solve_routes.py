"""The routes of the Solve page."""

import json
from pathlib import Path
from random import Random
from urllib.parse import parse_qs, urlsplit

import pytest

import solver
from solver import Board
from solver.core.cards import CARDS_BY_NAME, UNKNOWN, rank_of
from solver.core.limits import DEFAULT_MEMORY
from solver.core.parsing.card_parser import SUITLESS
from solver.games import GAMES, get_game_class
from solver.rendering.frames import iter_frames
from solver.storage.deals import format_saved_game
from solver.web import tasks
from solver.web.studies.study_store import MAX_PREVIEWS
from solver.web.task_queue import WorkerQueue
from tests.cli_helpers import run_cli

COLUMN_OFFSET = 8  # In Spider, column N has pile index COLUMN_OFFSET + N
APEX_PILE_INDEX = 2
EMPTY_COLUMNS = "".join(f"{number}:\n" for number in range(3, 11))
LAST_RUN = f"1: KH QH JH TH 9H 8H 7H 6H 5H 4H\n2: 3H 2H AH\n{EMPTY_COLUMNS}"


class StudyClient:
    """A client that sends the Solve page's requests for the study at `url`."""

    def __init__(self, start_app, url):
        self._start_app, self.query = start_app, urlsplit(url).query
        self.study_id = parse_qs(self.query)["study"][0]

    @property
    def study(self):
        return self._start_app.current.app.extensions["app_context"].study_store.load(self.study_id)

    @property
    def state(self):
        return self.get("")["state"]

    def get(self, path):
        return self._start_app.current.client.get(f"/api/solve{path}?{self.query}").json

    def send_action(self, action, **fields):
        fields = {"revision": self.study.revision, **fields}
        return self._start_app.current.client.post(f"/api/solve/{action}?{self.query}", json=fields)

    def post_action(self, action, status=200, **fields):
        response = self.send_action(action, **fields)
        assert response.status_code == status, response.json
        return StudyClient(self._start_app, response.json["url"]) if "url" in response.json else response.json

    def follow_line(self, move_count=None):
        """Play `move_count` moves of the best line, or all of them. Return the new state."""
        moves = self.state["answer"]["lines"][0]["moves"][:move_count]
        return self.post_action("follow", moves=moves)["state"]

    def enter_cards(self, *cards):
        for card in cards:
            self.post_action("put", card=CARDS_BY_NAME.get(card, card))

    def enter_requested_cards(self, deal):
        """Enter each card that the keypad prompts for, taken from `deal`. Return the number entered."""
        piles, card_count = self.study.game.build_layout(deal).piles, 0
        while location := self.study.keypad_target:
            self.enter_cards(piles[location.pile].cards[location.height])
            card_count += 1
        return card_count


@pytest.fixture
def open_study(start_app):
    start_app()

    def post_new_study(game="spider", rules=None, status=200, **fields):
        response = start_app.current.post("solve-new", status, game=game, rules=rules or {}, **fields)
        return StudyClient(start_app, response["url"]) if status == 200 else response["error"]

    return post_new_study


def list_ranks(game, position):
    return [
        [card if card == UNKNOWN else rank_of(card) for card in pile.cards]
        for pile in game.build_layout(position).piles
    ]


@pytest.mark.parametrize(
    ("name", "expected_count"), [("spider", 10), ("spiderette", 7), ("pyramid", 29), ("simple-simon", 52)]
)
def test_answer_for_entered_deal_matches_hint_command(open_study, name, expected_count):
    game, study_client = get_game_class(name)(), open_study(name)
    assert study_client.enter_requested_cards(game.deal(1)) == expected_count
    assert list_ranks(game, study_client.study.start) == list_ranks(game, game.referee(game.deal(1)).view())
    Path("saved.txt").write_text(study_client.get("/text")["text"])
    hint, answer = (
        json.loads(run_cli(f"hint --game {name} --deal saved.txt --json").stdout),
        study_client.state["answer"],
    )
    assert answer["lines"][0]["moves"][0] == hint["plan"]["moves"][0] and answer["headline"]
    assert "??" not in str(answer) and "--" not in str(answer)
    if name != "simple-simon":
        assert answer["sampleCounts"] == [hint["winnable"][kind] for kind in ("won", "unknown", "unwinnable")]
        assert answer["headline"] in hint["summary"][0] and answer["lines"][0]["label"].startswith("Chance")


def test_following_advised_lines_wins_game(open_study, start_app):
    game, study_client, outcomes = (
        get_game_class("spiderette")({"suits": 1}),
        open_study("spiderette", {"suits": 1}),
        [],
    )
    while (
        study_client.enter_requested_cards(game.deal(2)) is not None
        and not (state := study_client.state)["ending"]
    ):
        outcomes.append(state["answer"]["outcome"])
        study_client.follow_line()
    assert state["ending"]["outcome"] == "won" and (outcomes[0], outcomes[-1]) == ("likely", "won")
    assert Board(
        "spiderette", study_client.get("/text")["text"]
    ).won and study_client.study.known_start == game.deal(2)
    assert not start_app.current.session.game_store.games


def test_seek_keeps_revealed_cards_and_later_moves(open_study, start_app):
    deal, study_client = get_game_class("spider")().deal(0), open_study()
    study_client.enter_requested_cards(deal)
    for move, card_count in [("1-3", 1), ("deal", 10), ("1-2", 0)]:
        study_client.post_action("move", moveInput={"move": move})
        assert (
            not card_count
            or "first say"
            in study_client.post_action("move", 400, moveInput={"move": "deal"})["error"].lower()
        )
        assert study_client.enter_requested_cards(deal) == card_count
    start_app()
    state = study_client.post_action("go", ply=0)["state"]
    assert state["moves"] == ["1→3", "deal", "1→2"] and state["answer"]["lines"]
    assert study_client.study.start == study_client.study.game.mask_unseen_cards(deal, ["1-3", "deal"])
    state = study_client.post_action("move", moveInput={"move": "deal"})["state"]
    assert state["keypad"] is None and state["variations"] == ["From move 1: 3 other moves"]
    assert study_client.post_action("other-line", index=0)["state"]["moves"] == ["1→3", "deal", "1→2"]


def test_answer_for_lost_game_gives_undo_count(open_study):
    board = solver.replay(solver.solve("spider", 4, player="tips"))
    study_client = open_study(
        text=format_saved_game(
            board.game, board.game.mask_unseen_cards(board.true_start, board.moves), board.moves
        )
    )
    answer = study_client.state["answer"]
    assert answer["outcome"] == "unlikely" and answer["undoCount"] > 0
    state = study_client.post_action("go", ply=len(board.moves) - answer["undoCount"])["state"]
    assert state["answer"]["sampleCounts"][0] > 9


def test_enter_card_rejects_excess_copy_and_marks_duplicates(open_study):
    study_client = open_study()
    study_client.enter_cards("QH", "4S", "QH")
    error_response = study_client.post_action("put", 400, card=CARDS_BY_NAME["QH"])
    state = error_response["state"]
    assert [state["layout"]["cards"][tag] for tag in error_response["invalidCardIds"]] == [
        CARDS_BY_NAME["QH"]
    ] * 2
    assert "No Q♥" in error_response["error"] and state["keypad"]["availableCounts"][CARDS_BY_NAME["QH"]] == 0
    assert "needs its suit" in study_client.post_action("put", 400, card=SUITLESS)["error"]
    assert study_client.post_action("undo")["state"]["keypad"]["availableCounts"][CARDS_BY_NAME["QH"]] == 1
    pyramid = open_study("pyramid")
    pyramid.enter_cards(*[SUITLESS] * 4)
    assert pyramid.post_action("put", 400, card=SUITLESS)["error"].startswith("No A is left")


def test_editor_corrects_moved_card_and_keeps_moves(open_study):
    deal, study_client = get_game_class("spider")().deal(0), open_study()
    study_client.enter_requested_cards(deal)
    study_client.post_action("move", moveInput={"move": "1-3"})
    study_client.enter_cards("KC")
    study_client.post_action("edit")
    study_client.post_action("select", pile=COLUMN_OFFSET + 3, height=None)  # the five that move 1 put there
    state = study_client.post_action("put", card=CARDS_BY_NAME["9D"])["state"]
    assert state["ply"] == 0 and "Move 1 is no longer possible" in state["notes"][0]
    study_client.post_action("edit")
    study_client.post_action("select", pile=COLUMN_OFFSET + 1, height=5)
    study_client.enter_cards("5H")
    study_client.post_action("finish")
    assert study_client.post_action("forward")["state"]["ply"] == 1
    assert study_client.study.start.columns[0][-2:] == (CARDS_BY_NAME["KC"], CARDS_BY_NAME["5H"])


def test_editor_enters_spider_game_in_progress(open_study):
    board = Board("spider", seed=0, suits=2)
    for move in board.solve().moves:
        board.push(move)
        if board.position.gone:
            break
    view, study_client = board.position, open_study(rules={"suits": 2}, isUnderWay=True)
    assert "needs a face-up card" in study_client.post_action("finish", 400)["error"]
    for column, (cards, down) in enumerate(zip(view.columns, view.down, strict=True), 1):
        study_client.post_action("select", pile=COLUMN_OFFSET + column, height=None)
        study_client.post_action("down", count=down)
        for previous_card, card in zip((UNKNOWN, *cards[down:]), cards[down:], strict=False):
            is_next = previous_card != UNKNOWN and rank_of(card) == rank_of(previous_card) - 1
            study_client.post_action("run", suit=card // 13) if is_next else study_client.enter_cards(card)
    study_client.post_action("count", name="rows", value=len(view.stock) // 10)
    assert study_client.post_action("finish", 400)["error"].endswith("the game has 1 finished run.")
    study_client.post_action("count", name=("spades", "hearts")[view.gone[0]], value=1)
    assert study_client.post_action("finish")["state"]["answer"] and study_client.study.start == view


def test_editor_inserts_card_and_rejects_complete_run(open_study):
    study_client = open_study(text=LAST_RUN.replace("3H 2H AH", "2H AH 3H"))
    study_client.post_action("edit")
    study_client.post_action("select", pile=COLUMN_OFFSET + 2, height=2)
    study_client.post_action("remove")
    study_client.post_action("select", pile=COLUMN_OFFSET + 2, height=0)
    study_client.post_action("insert")
    assert study_client.post_action("finish", 400)["error"] == "This card has no name yet."
    study_client.enter_cards("3H")
    assert study_client.post_action("finish")["state"]["answer"]["lines"][0]["label"] == "Wins in 1 move"
    study_client.post_action("edit")
    study_client.post_action("select", pile=COLUMN_OFFSET + 2, height=None)
    for _ in range(3):
        study_client.post_action("remove")
    study_client.post_action("select", pile=COLUMN_OFFSET + 1, height=None)
    study_client.enter_cards("3H", "2H", "AH")
    error_response = study_client.post_action("finish", 400)
    assert "whole run" in error_response["error"] and error_response["invalidCardIds"] == [
        error_response["state"]["cursorCardId"]
    ]


def test_editor_validates_pyramid_game_in_progress(open_study):
    study_client = open_study("pyramid", {"passes": 3}, isUnderWay=True)
    study_client.post_action("paste", text="6 7 K")
    for _ in range(3):
        study_client.post_action("remove")  # Each removal also removes the cards that covered it.
    study_client.post_action("count", name="stock", value=1)
    study_client.post_action("count", name="pass_number", value=3)
    study_client.enter_cards(SUITLESS + 4)
    assert "as pairs and kings" in study_client.post_action("finish", 400)["error"]
    study_client.post_action("count", name="waste", value=24)
    assert "hold 25 cards" in study_client.post_action("finish", 400)["error"]
    study_client.post_action("count", name="waste", value=1)
    study_client.enter_cards(SUITLESS + 7)
    study_client.post_action("select", pile=APEX_PILE_INDEX + 1, height=0)
    study_client.post_action("remove")
    study_client.post_action("select", pile=APEX_PILE_INDEX + 3, height=None)
    study_client.enter_cards(SUITLESS + 6)
    error_response = study_client.post_action("finish", 400)
    assert (
        error_response["error"] == "This 7 covers a card that is marked as gone."
        and len(error_response["invalidCardIds"]) == 1
    )
    for _ in range(2):
        study_client.post_action("undo")
    answer = study_client.post_action("finish")["state"]["answer"]
    assert answer["headline"] == "No" and [step["text"] for step in answer["lines"][0]["steps"]] == [
        "K",
        "5+8",
    ]


def test_change_rules_keeps_cards_and_marks_invalid_ones(open_study):
    study_client = open_study()
    study_client.enter_requested_cards(get_game_class("spider")().deal(0))
    error_response = study_client.post_action("rules", 400, rules={"suits": 2})
    assert (
        error_response["error"].startswith("The pack has no 5♦")
        and error_response["state"]["cursorCardId"] in error_response["invalidCardIds"]
    )
    assert study_client.post_action("undo")["state"]["answer"]
    game = get_game_class("pyramid")()
    study_client = open_study("pyramid", text=game.write(game.deal(1)))
    answer = study_client.state["answer"]
    assert (answer["headline"], answer["relaxedRule"]["label"]) == ("No", "My app allows “3 passes”")
    assert (
        study_client.post_action("rules", rules=answer["relaxedRule"]["rules"], keepsOtherRules=True)[
            "state"
        ]["answer"]["headline"]
        == "Yes"
    )


@pytest.mark.parametrize(("name", "rules"), [("simple-simon", {}), ("pyramid", {"passes": 3})])
def test_shortened_win_is_replayed_without_new_tasks(open_study, start_app, monkeypatch, name, rules):
    game = get_game_class(name)(rules)
    study_client = open_study(name, rules, text=game.write(game.deal(1)))
    first = study_client.state["answer"]["lines"][0]["steps"][-1]["moveCount"]
    answer = study_client.post_action("shorter-win")["state"]["answer"]
    length = answer["lines"][0]["steps"][-1]["moveCount"]
    assert length < first and f"{first - length} move" in answer["details"][0] and not answer["canShorten"]
    start_app()
    monkeypatch.setattr(WorkerQueue, "add", lambda *_: pytest.fail("a task was submitted for a known line"))
    study_client.follow_line(length - 2)
    assert study_client.post_action("back")["state"]["answer"]["lines"][0]["label"] == "Wins in 3 moves"
    assert [study_client.follow_line(1)["ending"] for _ in range(3)][-1]["outcome"] == "won"


@pytest.mark.parametrize(
    ("challenge", "expected_progress"),
    [
        ({"kind": "boards", "amount": 2}, "1 of 2 boards cleared"),
        ({"kind": "cards", "amount": 8, "rank": "A"}, "4 of 8 aces"),
        ({"kind": "score", "amount": "2,000"}, " of 2,000 points"),
    ],
)
def test_challenge_carries_progress_to_next_board(open_study, start_app, challenge, expected_progress):
    game = get_game_class("pyramid")()
    study_client = open_study("pyramid", {"passes": 3}, challenge=challenge, text=game.write(game.deal(1)))
    assert study_client.state["answer"]["headline"].startswith(
        {"boards": "Yes", "cards": "4 aces", "score": "1,2"}[challenge["kind"]]
    )
    state = study_client.follow_line()
    assert (
        state["subtitle"].endswith(expected_progress)
        and state["hasNextBoard"]
        and state["ending"]["outcome"] != "lost"
    )
    start_app()
    study_client = study_client.post_action("next-board")
    assert study_client.state["subtitle"] == state["subtitle"].replace("Board 1", "Board 2")
    study_client.post_action("paste", text=game.write(game.deal(2)))
    assert study_client.state["answer"]["headline"] == "Yes"
    state = study_client.follow_line()
    assert state["ending"]["text"] == "The challenge is complete." and not state["hasNextBoard"]
    assert Board("pyramid", study_client.get("/text")["text"]).won


@pytest.mark.parametrize("name", GAMES)
def test_text_import_detects_game_and_round_trips_export(open_study, name):
    game = get_game_class(name)()
    board = Board.from_position(game, game.deal(1))
    board.push(board.legal_moves()[0])
    for text in (str(board), open_study(name, text=str(board)).get("/text")["text"]):
        study = open_study("pyramid" if name == "spiderette" else "spiderette", text=text).study
        assert (study.start, study.record.moves, study.shows_suits) == (board.true_start, board.moves, True)
    assert study.game.name == name


def test_study_view_hides_assigned_suits(open_study):
    deck = " ".join("A23456789TJQK"[rank_of(card)] for card in Board("pyramid", seed=1).true_start.pyramid)
    study_client = open_study("pyramid", text=f"pyramid: {deck}\nstock: Q {'?? ' * 23}")
    for state in (study_client.state, open_study(text=study_client.get("/text")["text"]).state):
        assert (
            not set("♠♥♦♣") & set(str(state)) and min(set(state["layout"]["cards"]) - {UNKNOWN}) == SUITLESS
        )


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("", "No deal"),
        (LAST_RUN.replace("2H", "2X"), "Line 2: '2X' is not a card"),
        (LAST_RUN.replace("2H", "3H"), "3H"),
        (f"{LAST_RUN}moves: 1-2", "cannot go on"),
        (f"{LAST_RUN}\n{LAST_RUN}", "more than one deal"),
        (f"{LAST_RUN}moves: {'2-3 3-2 ' * 1001}", "at most 2,000 moves"),
        ("/etc/hostname", "No deal"),  # The text is not treated as a path.
    ],
    ids=range(7),
)
def test_text_import_reports_cause_of_invalid_text(open_study, text, expected_message):
    assert expected_message in open_study(text=text, status=400)


@pytest.mark.parametrize(
    ("text", "expected_line_number"),
    [
        (LAST_RUN.replace("2H", "2X"), 2),
        (LAST_RUN.replace("2H", "<b>x</b>"), 2),
        (f"{LAST_RUN}moves: 1-2 zz", 11),
        (f"{LAST_RUN}rules: zz", 11),
        ("", None),
    ],
    ids=range(5),
)
def test_text_error_has_its_line_number_as_data(start_app, text, expected_line_number):
    assert start_app().post("solve-new", 400, game="spider", text=text)["lineNumber"] == expected_line_number


def test_text_import_escapes_skipped_line_and_rejects_large_request(open_study, start_app):
    study_client = open_study(text=f"<b>my game</b>\n{LAST_RUN}")
    assert study_client.state["notes"] == ["Skipped 1 line as a title: line 1, '<b>my game</b>'."]
    assert "<b>my" not in start_app.current.client.get(f"/solve?study={study_client.study_id}").text
    assert "limit of 64 KB" in open_study(text=" " * 70_000, status=413)


def test_answer_task_has_limits_and_reports_timeout(open_study, monkeypatch):
    game = get_game_class("spider")({"dealing": "when-stuck"})
    monkeypatch.setattr("solver.web.studies.answer_model.HINT_TIMEOUT_SECONDS", 1e-9)
    monkeypatch.setattr("solver.web.studies.answer_model._REFINEMENT_TIMEOUT_SECONDS", 1e-9)
    monkeypatch.setattr(tasks, "_create_advisor", tasks._create_advisor.__wrapped__)
    assert tasks.get_advisor(game)._analyzer.limits.memory == DEFAULT_MEMORY
    answer = open_study(text=format_saved_game(game, game.deal(1), ())).state["answer"]
    assert answer["outcome"] == "unknown" and "the time ran out" in str(answer) and "--" not in str(answer)


def test_solve_routes_do_not_block_and_reject_stale_revision(open_study, monkeypatch):
    monkeypatch.setattr(WorkerQueue, "add", lambda *_: None)
    study_client = open_study(text=LAST_RUN)
    state = study_client.post_action("move", moveInput={"move": "2-3"})["state"]
    assert (
        state["progress"]
        and state["answer"] is None
        and study_client.post_action("forward")["state"]["ply"] == 1
    )
    assert study_client.post_action("back", 409, revision=state["revision"])["state"]["ply"] == 1


def test_study_list_keeps_earlier_studies_and_labels_corrupt_one(open_study, start_app):
    client = start_app.current.client
    assert "/solve/new" in client.get("/solve").location
    first, second = open_study(text=LAST_RUN), open_study("pyramid")
    second.enter_cards(SUITLESS)
    assert second.study_id in client.get("/solve").location
    for path in Path("data", "solve").glob(f"*{second.study_id}.json"):  # the file and its backup
        path.write_bytes(path.read_bytes()[:-1])
    assert "is damaged" in client.get("/solve", follow_redirects=True).text
    listing = client.get("/solve/new").text
    assert first.study_id in listing and "A damaged file" in listing
    assert "No such position" in client.get("/api/solve?study=../key").json["error"]


def test_preview_requires_forfeit_and_opens_at_any_ply(start_app):
    server = start_app()
    server.play("1-3", "deal")
    assert server.client.get("/solve/game/0").status_code == 404
    assert "loss" in server.post_action("solve")["confirmation"]["message"] and server.session.is_counted
    study = StudyClient(start_app, server.post_action("solve", confirmed=True)["url"]).study
    assert (study.start, study.record.moves) == (server.session.record.start, ("1-3", "deal"))
    assert server.state["recordText"] == "0 won of 1"
    for query, expected_moves in [("move=1", ("1-3",)), ("move=0&line=deal+deal", ("deal", "deal"))]:
        assert (
            StudyClient(start_app, server.client.get(f"/solve/game/0?{query}").location).study.record.moves
            == expected_moves
        )
    assert all(
        server.client.get(f"/solve/game/0?{invalid_query}").status_code == 400
        for invalid_query in ("move=3", "line=1-1")
    )


def test_study_list_contains_every_saved_study(open_study, start_app):
    study_ids = [open_study(text=LAST_RUN).study_id for _ in range(20)]
    listing = start_app.current.client.get("/solve/new").text
    assert all(listing.count(study_id) == 1 for study_id in study_ids)


def test_preview_is_stored_only_after_a_new_move(open_study, start_app, monkeypatch):
    monkeypatch.setattr(WorkerQueue, "add", lambda *_: None)
    saved_client, server = open_study(text=LAST_RUN), start_app.current
    server.play("1-3", "deal")
    StudyClient(start_app, server.post_action("solve", confirmed=True)["url"]).post_action("back")
    study_clients = [
        StudyClient(start_app, server.client.get("/solve/game/0?move=0&line=deal").location)
        for _ in range(MAX_PREVIEWS + 1)
    ]
    study_clients[-1].post_action("other-line", index=0)
    study_clients[-1].post_action("forward")
    assert (
        len([*Path("data", "solve").glob("[!.]*")]) == 1
        and saved_client.study_id in server.client.get("/solve").location
    )
    assert study_clients[0].state["moves"] == ["deal"]  # It was evicted, and is rebuilt from its URL.
    start_app()
    assert study_clients[1].state["moves"] == ["deal"]
    study_clients[1].post_action("move", moveInput={"move": "deal"})
    assert study_clients[1].study_id in start_app().client.get("/solve").location
    assert study_clients[1].state["moves"] == ["deal", "deal"]


def test_preview_of_the_active_game_includes_moves_played_after_it_was_recorded(start_app, monkeypatch):
    server = start_app()
    monkeypatch.setattr(WorkerQueue, "add", lambda *_: None)
    server.play("1-3")
    server.post_action("solve", confirmed=True)
    server.play("deal")
    study_client = StudyClient(start_app, server.post_action("solve")["url"])
    assert study_client.study.record.moves == ("1-3", "deal")


def test_corrupt_study_is_restored_with_one_notice(open_study):
    study_client = open_study("pyramid")
    study_client.enter_cards(SUITLESS, SUITLESS + 1)
    expected = study_client.state
    Path("data", "solve", f"{study_client.study_id}.json").write_bytes(b"")
    state = study_client.state
    assert "restored" in state["notes"][0] and {**state, "notes": []} == expected
    assert study_client.post_action("put", card=SUITLESS)["state"]["notes"] == []


@pytest.mark.parametrize(
    ("body", "expected_message"),
    [
        ({"challenge": {"kind": "boards", "amount": 2}}, "Spider has no daily challenge"),
        ({"game": "pyramid", "challenge": {"kind": "time", "amount": 2}}, "kind is 'time'"),
        ({"game": "pyramid", "challenge": {"kind": "cards", "amount": 2, "rank": ""}}, "rank is ''"),
        ({"game": "pyramid", "challenge": {"kind": "cards", "amount": 100}}, "from 1 to 99"),
        ({"text": 5}, "$.text"),
    ],
)
def test_new_study_rejects_an_invalid_request(open_study, body, expected_message):
    assert expected_message in open_study(status=400, **body)


@pytest.mark.parametrize("name", GAMES)
def test_random_action_sequences_keep_study_consistent(open_study, monkeypatch, name):
    monkeypatch.setattr(WorkerQueue, "add", lambda *_: None)
    monkeypatch.setattr("solver.storage.atomic_write._sync_descriptor", lambda _: None)
    game, random = get_game_class(name)(), Random(0)
    actions = (
        "put swap run remove insert down count under-way edit edit-stock select select step climb finish undo"
    )
    actions = f"{actions} finish undo move move move back go forward other-line shorter-win rules".split()
    for _ in range(4):
        study_client = open_study(
            name, text=game.write(random.choice([game.deal(0), game.referee(game.deal(0)).view()]))
        )
        for action in random.choices(actions, k=60):
            study = study_client.study
            counts = study.editor.list_count_fields(study.start)
            legal = [] if study.is_editing else study.game.referee(study.record.position).legal_moves()
            numbers = {
                key: random.randrange(-1, 7) for key in "count value height step suit ply index".split()
            }
            others = {
                "card": random.randrange(52),
                "pile": random.randrange(len(study.piles)),
                "name": random.choice(counts).name,
                "moveInput": {"move": random.choice(legal or ["deal"])},
                "rules": {
                    option.name: random.choice(option.choices)
                    for option in game.rule_options
                    if option.choices
                },
            }
            assert study_client.send_action(action, **numbers, **others).status_code in (200, 400)
            if not (study := study_client.study).is_editing:
                assert Board(name, study_client.get("/text")["text"]).moves == (moves := study.record.moves)
                assert study.frames == [*iter_frames(study.game, study.known_start, moves, study.style)]
