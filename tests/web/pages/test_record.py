"""The Record page and its routes."""

import html
import re
from pathlib import Path

import pytest

import solver
from solver import Board
from solver.games import get_game_class
from solver.storage.deals import format_saved_game
from solver.storage.game_store import create_person_run_key, get_person_run_path, open_game_store
from solver.web.tasks import play_deal
from tests.cli_helpers import run_cli
from tests.web.page_driver import DESKTOP, PHONE, PHONE_LANDSCAPE


def test_record_rates_match_report_for_builtin_players(start_app):
    server = start_app("spiderette", {"suits": 1})
    for _ in range(2):
        server.post_action("next", confirmed=True)
    response = server.client.get("/api/record/rates").json
    rates = {rate["name"]: rate for rate in response["rates"]}
    for name in ("tips", "expert"):
        report = solver.report(solver.solve("spiderette", "@run", suits=1, player=name))
        assert rates[f"{name}, on your deals"]["rate"] == report["rate"][0]
    adjusted = solver.report("run", without_luck=True)["adjusted_high"][0]
    assert rates.get("You, without luck", rates["You"])["high"] == adjusted
    assert server.client.get("/review/0").status_code == 200 and response["claimedRate"] is None
    assert "2 games with no move" in server.client.get("/api/record/mistakes").json["notes"][1]


def test_record_routes_support_game_without_builtin_player(start_app):
    server = start_app("simple-simon")
    server.play(*Board("simple-simon", seed=0).solve().moves[:2])
    server.post_action("resign", confirmed=True)
    assert server.client.get("/api/record/rates").json["answer"] == "You have won 0 of 1 game."
    assert server.client.get("/api/record/mistakes").json["games"] == [
        {"seed": "0", "lostPoints": [0, 0, 0, 100]}
    ]
    assert server.client.get("/record?of=nothing").status_code == 404


def test_record_play_tab_opens_viewed_run(start_app):
    server = start_app(output_path=None)
    viewed_id = server.sessions.open_session(
        create_person_run_key(get_game_class("pyramid")(), "standard", "anna", 0)
    ).run_id
    page = server.client.get(f"/record?of={viewed_id}").text
    play_url = html.unescape(re.search('<nav><a href="([^"]+)">Play', page)[1])
    assert server.client.get(play_url).location == f"/?run={viewed_id}"


@pytest.mark.parametrize("device", [DESKTOP, PHONE, PHONE_LANDSCAPE], ids=["desktop", "phone", "sideways"])
@pytest.mark.usefixtures("shared_task_results")
def test_record_page_shows_empty_state_then_rates_and_mistakes(start_app, open_page, device):
    server = start_app()
    driver = open_page("record", **device)
    assert driver.page.is_visible("#empty") and not driver.page.is_visible("#rate")
    for seed in (15, 11):
        server.add_game(seed, "greedy")
    start_app()
    driver.page.reload()
    driver.page.wait_for_selector("#rates >> text=our best program")
    driver.page.wait_for_selector("#worst:has-text('You lose most')")
    assert driver.get_text("#question") == "Am I better than 8%?" and "0 of 2 games" in driver.get_text(
        "#answer"
    )
    assert driver.get_text(".axis").split() == ["0%", "20%", "40%", "60%", "80%", "100%"]
    assert driver.page.locator("td.deal").all_text_contents() == [
        "11",
        "15",
    ] and "no date" not in driver.get_text("#games")
    count_overflowing_script = "(all) => all.filter((node) => node.scrollWidth > node.clientWidth).length"
    assert driver.page.eval_on_selector_all("article", count_overflowing_script) == 0
    points = driver.page.locator("td:nth-child(5)").first.inner_text()
    driver.page.locator("#bars a").last.click()
    assert driver.get_text("h1").endswith("seed 11")
    driver.page.wait_for_selector(f"#summary:has-text('mistakes cost {points} points')", state="attached")


def test_record_page_lists_imported_and_locked_runs_and_links_to_practice(start_app, open_page):
    game = get_game_class("spiderette")({"suits": 2})
    moves = play_deal("greedy", game, deal := game.deal(11)).moves
    Path("game.txt").write_text(format_saved_game(game, game.mask_unseen_cards(deal, moves), moves))
    for name in ("anna", "<i>bob"):
        run_cli("import game.txt --game spiderette --name", name)
    other = get_game_class("pyramid")()
    run_key = create_person_run_key(other, "standard", "anna", 0)
    with open_game_store(get_person_run_path(Path("runs"), run_key), run_key) as game_store:
        game_store.add_game(other, 0, play_deal("greedy", other, other.deal(0)))
        start_app()
        driver = open_page("record", **PHONE)
    assert driver.page.locator("#runs a").count() == 3 and "Pyramid" in driver.get_text("#runs a")
    assert driver.get_text("#others a") == "<i>bob"
    driver.page.click("#runs >> text=Spiderette, 2 suits, imported")
    driver.page.wait_for_selector("#notes:has-text('never showed')")
    assert "0 of 1 game" in driver.get_text("#rates") and not driver.page.is_visible("#play")
    driver.page.click("#games a")
    driver.page.wait_for_selector("#mistakes li", state="attached")
    assert driver.get_text("h1").startswith("Spiderette")
    driver.page.click("nav >> text=Practice")
    driver.page.wait_for_selector("#task:has-text('You went wrong')")
    assert driver.get_text("h1") == "Spiderette"
