"""The Solve page in Chromium."""

from pathlib import Path

import pytest

from solver import Board
from solver.core.cards import CARD_NAMES, rank_of, suit_of
from tests.web.page_driver import DESKTOP, PHONE, PHONE_LANDSCAPE
from tests.web.pages.test_solve_routes import LAST_RUN, StudyClient

ESSENTIAL_SELECTOR = (
    "#title, nav a, #verdict, #advice, #prompt, #keypad button, #controls button, #editing button"
)
TWO_SUIT_ENDGAME = (  # Revealing a card takes several moves.
    "1: ?? ?? KD 5C 9D\n2: QD JD TD 8D 7D 6D 5D 4D 3D 2D\n3: KC QC TC 9C 8C 7C 6C 4C 3C 2C AC\n"
    + "".join(f"{number}:\n" for number in range(4, 11))
    + "stock:\ngone: D D D C C C\nsuits: D C"
)


@pytest.fixture(autouse=True)
def shorten_refinement(monkeypatch):
    """Shorten the refinement of answers, which these tests do not read and which runs synchronously here."""
    monkeypatch.setattr("solver.advisor.determinization._REFINEMENT_SECONDS", 0.1)


def tap_keypad_cards(driver, cards, with_suits=True):
    """Tap `cards` on the keypad without waiting for the server, and return the number of taps."""
    driver.wait_until_idle()
    ranks = [driver.get_center(f"#ranks button >> nth={rank}") for rank in range(13)]
    suits = [driver.get_center(f"#suits button >> nth={suit}") for suit in range(4 * with_suits)]
    points = [point for card in cards for point in [ranks[rank_of(card)], *suits[suit_of(card) :][:1]]]
    for point in points:
        driver.tap(point, waits_until_idle=False)
    driver.wait_until_idle()
    return len(points)


def list_card_labels(driver, selector=".card:not(.down, [hidden])"):
    return driver.page.eval_on_selector_all(selector, "cards => cards.map(card => card.ariaLabel)")


@pytest.mark.parametrize("device", [DESKTOP, PHONE, PHONE_LANDSCAPE], ids=["desktop", "upright", "sideways"])
def test_keypad_enters_spider_in_20_taps_and_prompts_for_revealed_card(start_app, open_page, device):
    start_app()
    driver, deal = open_page(**device), Board(seed=0).true_start
    driver.follow_link("nav >> text=Solve")
    driver.follow_link("#fresh")
    assert driver.list_clipped_elements(f"{ESSENTIAL_SELECTOR}, .card") == []
    assert tap_keypad_cards(driver, [column[-1] for column in deal.columns]) == 20
    assert driver.get_text("#headline").endswith("if you may undo") and driver.page.is_visible(".arrow")
    assert (
        driver.get_text("#prospect").startswith("Chance")
        and driver.list_clipped_elements(f"{ESSENTIAL_SELECTOR}, .card") == []
    )
    five, six = (driver.page.get_by_label(f"{rank} of diamonds").first.bounding_box() for rank in (5, 6))
    driver.drag((five["x"] + 9, five["y"] + 9), (six["x"] + 9, six["y"] + 9))
    assert (
        driver.get_text("#prompt") == "Which card turned up in column 1?"
        and driver.list_clipped_elements(ESSENTIAL_SELECTOR) == []
    )
    tap_keypad_cards(driver, [deal.columns[0][-2]])
    start_app()
    driver.page.reload()
    driver.tap("#back")
    assert len(list_card_labels(driver, ".down.shown")) == 1 and driver.page.is_visible("#advice")
    driver.tap("#forward")
    assert not driver.page.is_visible("#keypad") and driver.get_text("#moves [aria-current=true]") == "1→3"


def test_keypad_enters_challenge_in_29_taps_and_advances_board(start_app, open_page):
    start_app()
    driver, deal = open_page("solve/new", **PHONE), Board("pyramid", seed=1).true_start
    driver.tap("text=Daily challenge")
    driver.page.select_option("[name=kind]", label="remove cards of one rank")
    driver.follow_link("#fresh")
    assert tap_keypad_cards(driver, [*deal.pyramid, deal.stock[0]], with_suits=False) == 29
    assert (
        driver.page.is_visible(".advised")
        and driver.list_clipped_elements(f"{ESSENTIAL_SELECTOR}, .card, #edit-stock") == []
    )
    driver.tap("#edit-stock")
    tap_keypad_cards(driver, deal.stock[1:-1], with_suits=False)  # The last card is inferred.
    assert driver.get_text("#headline") == "4 aces"
    driver.tap("#forward", tap_count=3)
    assert driver.page.locator("#moves button").count() == 3
    driver.tap("#follow")
    driver.follow_link("#next-board")
    assert driver.get_text("#title p").endswith("Board 2: 4 of 8 aces") and driver.page.is_visible("#keypad")


def test_keyboard_enters_corrects_and_replays_game(start_app, open_page):
    start_app()
    driver = open_page("solve/new", **DESKTOP)
    driver.follow_link("#fresh")
    driver.press_keys(*"QHqh10S", "Backspace", *"qh")
    assert (
        "No Q♥" in driver.get_text("#message") and list_card_labels(driver, ".faulty") == ["Q of hearts"] * 2
    )
    driver.tap(".faulty")
    driver.press_keys(*"TC")
    driver.paste("4S 5S 6S")
    driver.page.wait_for_selector("[aria-label='6 of spades']", state="attached")
    assert list_card_labels(driver)[:5] == [
        "10 of clubs",
        "Q of hearts",
        "4 of spades",
        "5 of spades",
        "6 of spades",
    ]
    with driver.page.expect_navigation():
        driver.paste(LAST_RUN)
    driver.press_keys("2", "3", "Escape", "Escape", "ArrowLeft")
    assert (driver.get_text("#headline"), driver.get_text("#prospect")) == ("Yes", "Wins in 1 move")
    driver.press_keys("n")
    assert driver.get_text("#ending") == "The game is won."
    driver.tap("#save")
    with driver.page.expect_download() as download:
        driver.tap("#saving >> text=Download")
    assert Board("spider", download.value.path().read_text()).won


def test_suit_key_after_last_pyramid_card_triggers_no_shortcut(start_app, open_page):
    start_app()
    driver, deal = open_page("solve/new", **DESKTOP), Board("pyramid", seed=1).true_start
    driver.tap("#games >> text=Pyramid")
    driver.follow_link("#fresh")
    driver.paste(" ".join(CARD_NAMES[card] for card in deal.pyramid))
    driver.page.wait_for_selector("#prompt >> text=stock")
    driver.press_keys("q", "d")
    assert driver.page.is_visible("#verdict") and not driver.page.is_visible("#history")
    driver.press_keys("d")
    assert driver.get_text("#prompt") == "Which card is on top of the stock?"


@pytest.mark.parametrize("device", [PHONE, PHONE_LANDSCAPE], ids=["upright", "sideways"])
def test_phone_editor_enters_game_in_progress_and_reports_wrong_count(start_app, open_page, device):
    start_app()
    driver = open_page("solve/new", **device)
    driver.tap("#games >> text=Simple Simon")
    driver.follow_link("#under-way")
    tap_keypad_cards(driver, [13 + 12])
    driver.tap("#suits button >> nth=1", tap_count=9)  # Each tap continues the run.
    driver.tap("#next-column")
    tap_keypad_cards(driver, [13 + 2, 13 + 1, 13])
    driver.tap("#finish")
    assert (
        driver.get_text("#message").endswith("the game has 3 finished runs.")
        and driver.list_clipped_elements(ESSENTIAL_SELECTOR) == []
    )
    for suit in ("spades", "diamonds", "clubs"):
        driver.page.select_option(f"[name={suit}]", "1")
    driver.wait_until_idle()
    driver.tap("#finish")
    assert driver.get_text("#prospect") == "Wins in 1 move"


def test_text_import_selects_invalid_line_and_escapes_html(start_app, open_page):
    start_app()
    driver = open_page("solve/new", **PHONE)
    driver.paste(LAST_RUN.replace("2H", "<img/src=x>"))
    driver.page.wait_for_selector("#text-refusal")
    selected_text = driver.page.evaluate("text.value.slice(text.selectionStart, text.selectionEnd)")
    assert selected_text == "2: 3H <img/src=x> AH" and not driver.page.locator("img").count()
    driver.page.fill("#text", "QH " * 30_000)
    driver.page.click("#open")
    driver.page.wait_for_selector("#text-refusal >> text=limit of 64 KB")
    with driver.page.expect_navigation():
        driver.page.set_input_files(
            "#file", {"name": "a", "mimeType": "", "buffer": LAST_RUN.encode("utf-16")}
        )
    assert driver.get_text("#headline") == "Yes"


def test_solve_page_opens_active_game_and_review_position(start_app, open_page):
    server = start_app("pyramid", {"passes": 3}, seeds="1")
    server.play("KS", "draw", "draw")
    driver = open_page(**PHONE)
    driver.tap("#solve")
    assert server.session.is_counted
    driver.follow_link("#question .grave")
    assert driver.get_text("#headline") == "Yes" and driver.page.locator("#moves button").count() == 3
    driver.follow_link("nav >> text=Play")
    driver.follow_link("#review")
    # Chromium crashes if a click with a simulated timestamp calls `history.replaceState` after a navigation.
    driver.page.tap("#next")
    assert driver.list_clipped_elements("#solve") == []
    driver.follow_link("#solve")
    assert driver.get_text("#moves [aria-current=true]") == "K♠\ufe0e"
    start_app("pyramid", {"passes": 3}, seeds="1")  # The page's URL rebuilds the preview after a restart.
    driver.tap("#forward")
    assert driver.get_text("#moves [aria-current=true]") == "draw" and not Path("data", "solve").exists()


@pytest.mark.parametrize("width", [360, 390])
def test_phone_plays_line_in_one_tap_and_enters_card_in_another(start_app, open_page, width):
    start_app()
    driver = open_page("solve/new", viewport={"width": width, "height": 640}, has_touch=True)
    with driver.page.expect_navigation():
        driver.paste(TWO_SUIT_ENDGAME)
    expected_steps = driver.page.locator("#lines > :first-child button").all_inner_texts()
    assert len(expected_steps) > 1 and driver.get_text("#follow") == f"Play {len(expected_steps)} moves"
    assert driver.list_clipped_elements(ESSENTIAL_SELECTOR) == []
    driver.tap("#follow", tap_count=2)  # The second tap must not enter a card.
    assert driver.page.locator("#played span").all_inner_texts() == expected_steps
    assert driver.list_clipped_elements(f"{ESSENTIAL_SELECTOR}, #played span, .card") == []
    assert driver.page.locator("#title p").evaluate("element => element.getClientRects().length") == 1
    driver.tap("#card-keys [aria-label='J of clubs, 1 left']")
    assert "J of clubs" in list_card_labels(driver)


def test_phone_editor_swaps_cards_and_corrects_counts_after_move(start_app, open_page):
    start_app()
    driver = open_page("solve/new", **PHONE)
    driver.tap("#games >> text=Spiderette")
    driver.follow_link("#fresh")
    driver.press_keys(*"5h4hksqs2c9d7d", "2", "1", *"9d")
    assert driver.list_clipped_elements("#swaps button") == []
    driver.tap("[aria-label='Swap with column 6']")
    driver.press_keys(*"9h")
    assert {"9 of diamonds", "9 of hearts"} <= {*list_card_labels(driver)}
    driver.tap("#edit")
    driver.tap("text=Correct the counts")
    driver.press_keys(*"3s", "Enter")
    assert driver.get_text("#message").startswith("That is 1 card too many")
    assert driver.page.locator(".count").all_inner_texts()[1:4] == ["0+2", "1+1", "2+1"]
    driver.press_keys("Backspace", "Enter")
    assert driver.get_text("#moves [aria-current=true]") == "2→1"


def test_rules_dialog_is_rejected_after_change_in_another_tab(start_app, open_page):
    start_app()
    driver = open_page("solve/new", **DESKTOP)
    with driver.page.expect_navigation():
        driver.paste(LAST_RUN)
    driver.tap("#rules")
    driver.page.wait_for_selector("#choosing")
    study_client = StudyClient(start_app, driver.page.url)
    study_client.post_action("move", moveInput={"move": "2-3"})
    driver.page.wait_for_selector("#moves button", state="attached")
    driver.tap("#choosing .main")
    driver.page.wait_for_selector("#message >> text=another window")
    assert study_client.study.revision == 1
