"""The rules for counting a game, tested through the routes of the Play page."""

import json
import re
from pathlib import Path
from random import Random

import pandas as pd
import polars
import pytest

import solver
from solver import Board
from solver.core.cards import UNKNOWN
from solver.games import GAMES, get_game_class
from solver.web.session import Session
from tests.cli_helpers import run_cli, run_cli_json
from tests.games.test_contract import VARIANTS, format_test_id


def list_stored_games(server):
    rows = solver.load(server.session.game_store.path)
    return rows[["seed", "outcome", "reason", "moves"]].fillna("").values.tolist()


def get_confirmation_message(response):
    return response["confirmation"]["message"]


@pytest.mark.parametrize("game", VARIANTS, ids=format_test_id)
def test_play_state_offers_every_legal_move_and_hides_unseen_cards_and_seed(start_app, game):
    server, board, random = (
        start_app(game, seeds="123456789"),
        Board.from_position(game, game.deal(123456789)),
        Random(0),
    )
    state = server.state
    while len(board.moves) < 25 and board.legal_moves():
        gestures, stock_action = state["actions"]["gestures"], state["actions"]["stockAction"]
        stock_actions = [stock_action] if stock_action and not stock_action["illegalReason"] else []
        assert {action["move"] for action in gestures + stock_actions} == set(board.legal_moves())
        assert not stock_action or (stock_action["move"] in board.legal_moves()) == (
            stock_action["illegalReason"] is None
        )
        assert state["layout"]["cards"].count(UNKNOWN) == game.referee(board.true_position).hidden_count
        assert "123456789" not in json.dumps(state)
        assert not re.search(r"\b[2-9TJQKA][SHDC]\b|--|\?\?|when-stuck", str([state["scenes"], stock_action]))
        gesture = random.choice(gestures)
        state = server.post_action("move", **{name: gesture[name] for name in ("source", "count", "target")})[
            "state"
        ]
        board.push(gesture["move"])
    assert server.session.record.moves == board.moves


@pytest.mark.parametrize("name", GAMES)
def test_play_responses_are_identical_for_deals_with_same_view(start_app, name, monkeypatch):
    game = get_game_class(name)()
    equivalent_deal = game.sample(game.referee(game.deal(0)).view(), Random(1))
    pages = []
    for run_name, deal in (("first", game.deal(0)), ("second", equivalent_deal)):
        monkeypatch.setattr(type(game), "deal", lambda *_, deal=deal: deal)
        server = start_app(game, output_path=Path(run_name))
        errors = [server.post_action("move", 400, move=move) for move in ("1-2x9", "5H+9S")]
        page = server.client.get("/").text
        pages.append(
            [page.replace(server.session.run_id, "").replace(str(server.state["revision"]), ""), errors]
        )
    assert pages[0] == pages[1]


def test_session_stores_won_game_as_standard_row(start_app):
    server = start_app("pyramid", {"passes": 3}, seeds="1-2")
    moves = Board("pyramid", seed=1, passes=3).solve().moves
    assert server.client.get("/review/1").status_code == 404
    server.play(*moves)
    assert list_stored_games(server) == [[1, "won", "", " ".join(moves)]]
    assert server.state["statusText"] == "Seed 1, counted as won"
    assert len(pd.read_parquet("run")) == len(polars.read_parquet("run")) == 1
    assert run_cli_json("check run")["replayed"] == 1 and "played by anna" in run_cli("show run").stdout
    assert run_cli_json("report run")["runs"][0]["undos"] == 0
    run_cli("--game pyramid --passes 3 --player greedy --seeds @run --out greedy")
    assert run_cli_json("compare run greedy")["deals"] == 1
    server.post_action("restart")
    server.play(*moves[:3])
    assert "practice" in get_confirmation_message(server.post_action("next"))
    state = server.post_action("next", confirmed=True)["state"]
    assert len(list_stored_games(server)) == 1 and state["reviewUrl"] is None and not state["hasNextDeal"]


def test_undo_is_free_until_it_crosses_reveal(start_app):
    server = start_app()
    server.play("1-3", "deal")
    assert "loss" in get_confirmation_message(server.post_action("undo")) and list_stored_games(server) == []
    server.play("1-2")  # reveals no new card
    assert server.post_action("undo")["state"]["ply"] == 2 and "confirmation" in server.post_action("undo")
    state = server.post_action("undo", confirmed=True)["state"]
    assert list_stored_games(server) == [[0, "lost", "undo", "1-3 deal"]] and state["ply"] == 1
    assert state["statusText"].startswith("Practice") and "state" in server.post_action("undo")


@pytest.mark.parametrize(
    ("action", "reason"),
    [("hint", "hint"), ("restart", "undo"), ("solve", "solve"), ("next", "resigned"), ("resign", "resigned")],
)
def test_forfeiting_action_requires_confirmation_and_stores_loss_with_reason(start_app, action, reason):
    server = start_app("spiderette")
    server.play("deal")
    assert (
        "loss" in get_confirmation_message(server.post_action(action))
        and list_stored_games(server) == []
        and server.state["hint"] is None
    )
    server.post_action(action, confirmed=True)
    assert list_stored_games(server) == [[0, "lost", reason, "deal"]]


@pytest.mark.parametrize(("action", "label"), [("hint", "ended by Hint"), ("undo", "ended by Undo")])
def test_forfeit_counts_as_loss_but_not_as_mistake(start_app, action, label):
    server = start_app("spiderette", {"suits": 1})
    server.play("deal")
    assert "counted as lost, after a" in server.post_action(action, confirmed=True)["state"]["statusText"]
    record, review = (server.client.get(path).text for path in ("/record", "/review/0"))
    assert f'"outcomeText":"{label}"' in record and server.state["recordText"] == "0 won of 1"
    assert "which is no mistake" in review and "resigned" not in review and "Giving up cost" not in review
    assert "It was mostly" not in review
    (game,) = server.client.get("/api/record/mistakes").json["games"]
    row = solver.load("run").iloc[0]
    totals, resigned_totals = (
        solver.replay(row).review(budget=1000).attrs for row in (row, {**row, "reason": "resigned"})
    )
    assert game["lostPoints"][-1] == 0 and sum(game["lostPoints"]) == pytest.approx(100 * totals["mistakes"])
    assert resigned_totals["mistakes"] == pytest.approx(totals["mistakes"] + totals["last_chance"])
    assert totals["last_chance"] > 0.02 and run_cli_json("check run")["faulty"] == 0


@pytest.mark.parametrize(
    ("rules", "reachable_rules", "reason"),
    [
        ({"goal-score": 1291}, {"goal-score": 1290}, "at most 1,290 points"),
        ({"goal-score": 1251, "faces": "ten"}, {"goal-score": 1250}, "at most 1,250 points"),
        ({"goal-cards": "5K"}, {"goal-cards": "4K"}, "at most 4 kings"),
        ({"goal-cards": "1A", "faces": "ten"}, {"goal-cards": "4Q"}, "at most 0 aces"),
        ({"clear": "all", "faces": "ten"}, {"faces": "standard"}, "no partner"),
    ],
)
def test_unwinnable_rules_start_no_counted_game(start_app, rules, reachable_rules, reason):
    server, settings = start_app("pyramid", rules), {"game": "pyramid", "playerName": "bob", "revision": 0}
    assert reason in server.post("new-game", 400, rules=rules, **settings)["error"]
    assert server.post("new-game", rules=rules | reachable_rules, **settings)["url"]
    server.play("draw")
    assert reason in server.state["statusText"] and server.state["reviewUrl"] is None
    assert (
        server.post_action("solve")["url"] and server.post_action("next", confirmed=True)["state"]["ply"] == 0
    )
    assert list_stored_games(server) == []


def test_hint_persists_while_its_line_is_followed(start_app):
    server = start_app()
    server.play("deal")
    line = Board.from_position(server.session.game, server.session.record.view).hint()[0].moves
    state = server.post_action("hint", confirmed=True)["state"]
    for move in line:
        assert state["hint"]["move"] == move
        state = server.post_action("move", move=move)["state"]
    assert len(line) > 1 and state["hint"] is None
    assert server.post_action("hint")["state"]["hint"] and server.post_action("undo")["state"]["hint"] is None


@pytest.mark.parametrize(("game", "undos"), [("simple-simon", 0), ("pyramid", 1), ("pyramid", "unlimited")])
def test_restart_requires_confirmation_without_forfeit(start_app, game, undos):
    server = start_app(game, undos=undos)
    server.play(server.session.legal_moves[-1])
    question = get_confirmation_message(server.post_action("restart"))
    assert question.startswith("This takes back 1 move.") and ("uses an undo" in question) == (undos == 1)
    assert server.post_action("restart", confirmed=True)["state"]["ply"] == 0 and server.session.is_counted


def test_undo_limit_counts_consecutive_undos_once_and_uses_separate_run(start_app):
    start_app(output_path=None).post_action("resign", confirmed=True)
    server = start_app(undos=1, output_path=None)
    server.play("1-3", "deal")
    assert server.state["statusText"] == "This game counts; 1 undo left"
    assert server.post_action("undo")["state"]["undoNotice"].startswith("That used an undo: no undos left.")
    assert server.post_action("undo")["state"]["ply"] == 0
    server.play("1-3")  # reveals a card that was already seen
    state = server.post_action("undo")["state"]
    assert state["statusText"] == "This game counts; no undos left" and state["undoNotice"] is None
    server.play("deal", "deal")
    assert "your undos are used up" in get_confirmation_message(server.post_action("undo"))
    server.post_action("resign", confirmed=True)
    assert list(solver.report("runs")["undos"]) == [0, 1] and "may undo once" in run_cli("report runs").stdout


def test_stuck_game_is_stored_once_no_undo_is_possible(start_app):
    server, undo_states = start_app("pyramid", seeds="0-9"), set()
    for count in range(1, 9):
        while not server.session.is_over:
            server.session.play(server.session.legal_moves[0])
        assert server.state["ending"]["text"].startswith("Lost: no move is left")
        can_undo = len(server.moves) > server.session.state.reveal_ply
        assert len(list_stored_games(server)) == count - can_undo
        server.post_action("hint", status=400)
        if can_undo:
            assert "ends this game" in get_confirmation_message(server.post_action("restart"))
            assert "You can still take moves back" in get_confirmation_message(server.post_action("next"))
        server.post_action("next", confirmed=can_undo)
        assert list_stored_games(server)[-1][:3] == [count - 1, "lost", "stuck"]
        undo_states.add(can_undo)
    assert True in undo_states


def test_session_resumes_after_crash_and_stores_each_deal_once(start_app, monkeypatch):
    server = start_app("pyramid", {"passes": 3}, seeds="1")
    *moves, last = Board("pyramid", seed=1, passes=3).solve().moves
    server.play(*moves)
    with monkeypatch.context() as patch:  # Simulate a crash between saving the move and the row.
        patch.setattr(Session, "_store_result_if_over", lambda _: None)
        server.play(last)
    server = start_app("pyramid", {"passes": 3}, seeds=None)
    assert [game[:2] for game in list_stored_games(server)] == [[1, "won"]] and server.moves == []
    server.play("draw")
    restarted = start_app("pyramid", {"passes": 3}, seeds="7")
    assert restarted.session.state == server.session.state and restarted.session.state.seed > 7


def test_polled_state_has_key_order_of_embedded_state(start_app):
    server = start_app()
    embedded = re.search('id="data">(.*?)</script>', server.client.get("/").text)[1]
    assert json.dumps(json.loads(embedded)["state"]) == json.dumps(server.state)


def test_play_action_rejects_stale_revision(start_app):
    server = start_app()
    stale_revision = server.state["revision"]
    server.play("1-3")
    assert server.post_action("move", 409, move="deal", revision=stale_revision)["state"]["ply"] == 1


@pytest.mark.parametrize("path", ["new-game", "play/solve", "play/hint", "play/next", "play/resign"])
def test_stale_confirmation_does_not_forfeit_newer_game(start_app, path):
    server, settings = start_app(), {"game": "spider", "playerName": "anna"}
    revision = server.state["revision"]
    assert "confirmation" in server.post(path, revision=revision, **settings)
    server.post_action("next", confirmed=True)
    assert server.post(path, 409, revision=revision, confirmed=True, **settings)["state"] == server.state
    assert "revision" in server.post(path, 400, confirmed=True, **settings)["error"]
    assert server.session.is_counted and len(list_stored_games(server)) == 1


@pytest.mark.parametrize(
    ("request_options", "status"),
    [
        ({"headers": {"Origin": "http://elsewhere.example"}}, 403),
        ({"headers": {"Origin": "http://localhost:1"}}, 403),
        ({"headers": {"Sec-Fetch-Site": "cross-site"}}, 403),
        ({"headers": {"Host": "elsewhere.example"}}, 400),
        ({"query_string": {"run": "another"}}, 404),
        ({"query_string": {}}, 400),
        ({"content_type": "text/plain"}, 415),
        ({"data": "{"}, 400),
        ({"data": "[" * 4000}, 400),
        ({"data": "[1]"}, 400),
        ({"data": '{"revision": NOW, "source": 99, "count": 1}'}, 400),
        ({"data": '{"revision": NOW, "source": 9, "count": 1, "target": []}'}, 400),
        ({"data": '{"revision": NOW, "move": "\\ud800"}'}, 400),
        ({"data": " " * 70_000}, 413),
    ],
)
def test_play_action_rejects_cross_origin_or_malformed_request(start_app, request_options, status):
    server = start_app()

    def post(data='{"revision": NOW, "move": "deal"}', **overrides):
        defaults = {"content_type": "application/json", "query_string": {"run": server.session.run_id}}
        data = data.replace("NOW", str(server.session.state.revision))
        return server.client.post("/api/play/move", data=data, **defaults | overrides)

    assert post(**request_options).status_code == status and post(**request_options).json["error"]
    assert (
        "headers" not in request_options
        or server.client.get("/api/play", **request_options).status_code == status
    )
    assert post().json["state"]["ply"] == 1


@pytest.mark.parametrize(
    "overrides",
    [
        {"game": "chess"},
        {"rules": [1]},
        {"rules": {"suits": 3}},
        {"rules": {"passes": 3}},
        {"playerName": " "},
        {"undos": -1},
    ],
)
def test_new_game_rejects_invalid_settings(start_app, overrides):
    settings = {"game": "spider", "playerName": "bob", "revision": 0}
    server = start_app()
    assert server.post("new-game", 400, **settings | overrides)["error"]
    assert not Path("runs").exists() and server.post("new-game", **settings)["url"]


def test_server_allows_cross_site_link_and_renders_not_found_page(start_app):
    client = start_app().client
    assert client.get("/record", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200
    for path in ("/review/5", "/nothing", "/?run=another"):
        assert (client.get(path).status_code, client.get(path).mimetype) == (404, "text/html")
    assert client.get("/", headers={"Host": "elsewhere.example"}).status_code == 400


def test_new_game_form_lists_every_rule_and_starts_game(start_app):
    server = start_app()
    for game in server.client.get("/api/new-game").json["games"]:
        options = get_game_class(game["name"]).rule_options
        assert [rule["name"] for rule in game["rules"]] == [option.name for option in options]
        for rule, option in zip(game["rules"], options, strict=True):
            values = [option.parse_value(choice["value"]) for choice in rule["choices"]]
            assert not values or {option.default, *option.choices} <= {*values}
    current_settings = {"game": "spider", "playerName": "anna", "revision": server.state["revision"]}
    assert "loss" in get_confirmation_message(server.post("new-game", **current_settings))
    assert server.session.run_id in server.post("new-game", **current_settings, confirmed=True)["url"]
    assert server.session.state.seed == 1


def test_player_name_is_escaped_in_paths_and_html(start_app, working_directory):
    for name in ("../<b>a</b>", "../<b>a<_b>"):
        server = start_app(name=name, output_path=None)
        assert server.session.game_store.path.parent == Path("runs")
        assert all("<b>" not in server.client.get(path).text for path in ("/", "/record"))
    assert len(list(working_directory.glob("runs/*"))) == 2
    assert "a name is" in run_cli("play --no-browser --name", ["a\nb"], status=2).stderr


def test_report_keeps_player_name_that_resembles_path(start_app):
    start_app(name="../../up").post_action("resign", confirmed=True)
    assert list(solver.report("run")["player"]) == ["person:../../up"]


def test_goal_appears_in_play_state_and_review(start_app):
    server = start_app(get_game_class("pyramid")({"passes": 3, "goal-cards": "2K"}), seeds="1")
    server.play("KS")
    assert "1 of 2 kings" in server.state["scenes"][-1]["note"]
    server.post_action("resign", confirmed=True)
    assert "3 passes, remove 2 kings; played by anna; lost" in server.client.get("/review/1").text
