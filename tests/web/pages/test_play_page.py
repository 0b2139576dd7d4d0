"""The Play page in Chromium."""

import threading
from pathlib import Path

import pytest

import solver
from solver import Board
from solver.core.cards import KING, rank_of
from solver.games import get_game_class
from solver.web.session import Session
from tests.web.page_driver import DESKTOP, MEDIUM_PHONE, PHONE, PHONE_LANDSCAPE

STOCK_PILE_INDEX = 0
WASTE_PILE_INDEX = 1  # in Pyramid
COLUMN_OFFSET = 8  # In Spider, column N has pile index COLUMN_OFFSET + N.
parametrize_pointer_type = pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["mouse", "touch"])


def find_winning_moves(game, seed, **rules):
    return list(Board(game, seed=seed, **rules).solve().moves)


def play_until_empty_column(server):
    """Play one-suit seed 0 until a column is empty while the stock has cards."""
    for move in find_winning_moves("spider", 0, suits=1):
        server.play(move)
        if () in server.session.record.view.columns:
            assert server.session.record.view.stock
            return


def iter_first_and_last_moves(start_app, driver, moves, first_count, last_count):
    """Yield (index, move) for the ends of `moves`, and play the moves between them on the server."""
    yield from enumerate(moves[:first_count])
    start_app.current.play(*moves[first_count:-last_count])
    driver.page.reload()
    yield from enumerate(moves[-last_count:], len(moves) - last_count)


def test_play_page_completes_spider_by_mouse_across_server_restart(start_app, open_page):
    server, moves = start_app(rules={"suits": 1}), find_winning_moves("spider", 0, suits=1)
    driver = open_page(**DESKTOP)
    for count, move in iter_first_and_last_moves(start_app, driver, moves, 15, 8):
        if count == 10:
            server = start_app(rules={"suits": 1})
        start, end = driver.get_move_points(move)
        driver.drag(start, end) if end else driver.tap(start)
        assert len(server.moves) == count + 1, driver.get_text("#message")
    assert driver.get_text("#ending") == "The game is won." and solver.load("run")["moves"][0] == " ".join(
        moves
    )
    driver.tap("#next", tap_count=2)
    assert (driver.get_text("#tally"), driver.get_text("#standing")) == ("1 won of 1", "This game counts")
    assert not driver.page.is_visible("#ending, #question")


def test_play_page_completes_pyramid_by_touch_and_links_to_record_and_review(start_app, open_page):
    server = start_app("pyramid", {"passes": 3}, seeds="1-2", name="<i>anna")
    driver = open_page(**PHONE)
    moves = find_winning_moves("pyramid", 1, passes=3)
    for count, move in iter_first_and_last_moves(start_app, driver, moves, 12, 6):
        start, end = driver.get_move_points(move)
        if move == "draw":
            driver.tap("#turn")
        elif end and count % 2:
            driver.drag(start, end)
        else:
            for point in filter(None, (start, end)):
                driver.tap(point)
        assert len(server.moves) == count + 1, driver.get_text("#message")
    assert driver.page.is_visible("#ending.won")
    server.post_action("next")
    server.post_action("resign", confirmed=True)
    driver.page.click("nav >> text=Record")
    assert "1 of 2 games" in driver.get_text("#rates") and driver.get_text("#title p") == "<i>anna · 3 passes"
    driver.page.locator("#games a").first.click()
    assert driver.get_text("h1") == "Pyramid, seed 2" and "played by <i>anna" in driver.get_text("#title p")
    driver.page.click("nav >> text=Record")
    driver.page.wait_for_selector("#games")


# Input handling


@parametrize_pointer_type
def test_double_tap_triggers_one_action(start_app, open_page, device):
    server, driver = start_app(), open_page(**device)
    driver.tap(driver.get_move_points("1-3")[0], tap_count=2)
    assert driver.get_text("#message").startswith(
        "Moved the five of diamonds from column 1 onto the six of diamonds"
    )
    driver.tap("#turn", tap_count=2)
    driver.tap(driver.get_card_point(STOCK_PILE_INDEX), tap_count=3)
    assert server.moves == ["1-3", "deal", "deal"]
    driver.tap("#resign", tap_count=2)
    assert driver.page.is_visible("#question") and server.session.is_counted
    driver.tap("#question >> text=Keep playing", tap_count=2)  # The second tap hits the table.
    assert not driver.page.is_visible("#question, .picked") and len(server.moves) == 3


def test_stock_draws_once_per_double_tap_and_once_per_quick_tap_without_recycling(start_app, open_page):
    server, driver = start_app("pyramid", {"passes": 3, "waste-only": True}), open_page(**PHONE)
    stock = driver.get_card_point(STOCK_PILE_INDEX)
    for target in (stock, "#turn"):
        driver.tap(target, tap_count=2)
    assert server.moves == ["draw"] * 2
    driver.tap(stock, tap_count=18, waits_until_idle=False, gap_seconds=0.2)
    driver.wait_until_idle()
    driver.tap("#turn", tap_count=6, gap_seconds=0.2)
    assert server.moves == ["draw"] * 24
    driver.tap("#turn", tap_count=2)
    assert server.moves[24:] == ["recycle"]


def test_rapid_taps_on_face_up_stock_count_as_double_taps(start_app, open_page):
    server, driver = start_app("pyramid"), open_page(**PHONE)
    driver.tap(driver.get_card_point(STOCK_PILE_INDEX), tap_count=8, waits_until_idle=False)
    driver.wait_until_idle()
    assert len(server.moves) >= 4 and len(server.session.record.view.stock) == 24 - len(server.moves)


def test_stock_card_taps_neither_draw_onto_unpaired_waste_nor_recycle_after_last_king(start_app, open_page):
    game = get_game_class("pyramid")({"passes": 3})
    seed = next(seed for seed in range(100) if rank_of(game.deal(seed).stock[-1]) == KING)
    server = start_app(game, seeds=str(seed))
    server.play("draw")
    view = server.session.record.view
    assert rank_of(view.stock[0]) + rank_of(view.waste[-1]) != 11 and KING not in map(
        rank_of, (view.stock[0], view.waste[-1])
    )
    driver = open_page(**MEDIUM_PHONE)
    for pile_index in (STOCK_PILE_INDEX, WASTE_PILE_INDEX):
        driver.tap(driver.get_card_point(pile_index))
    assert server.moves == ["draw"] and driver.get_text("#message") == "These two cards cannot be paired."
    server.play(*["draw"] * 22)
    driver.page.reload()
    driver.tap(stock := driver.get_card_point(STOCK_PILE_INDEX), tap_count=3)
    assert [move[0] for move in server.moves[23:]] == ["K"]
    driver.tap(stock)
    assert server.moves[24:] == ["recycle"]


def test_drop_follows_card_position_and_empty_area_is_only_a_target(start_app, open_page):
    server = start_app()
    server.play("1-3", "deal")
    driver = open_page(**MEDIUM_PHONE)
    (x, y), (next_x, _) = driver.get_move_points("1-2")
    pitch, felt = next_x - x, driver.page.locator("#felt").bounding_box()
    driver.drag((x + 0.4 * pitch, y), (x + 0.4 * pitch + 16, y))  # Only the finger reaches column 2.
    driver.press_keys("Escape")
    empty_y = felt["y"] + felt["height"] - 20
    driver.tap((x, empty_y), tap_count=2)
    driver.drag((x, empty_y), (next_x, empty_y))
    assert len(server.moves) == 2 and not driver.page.is_visible(".picked")
    driver.drag((x - 0.4 * pitch, y), (x + 0.3 * pitch, y))  # Only the card reaches column 2.
    assert server.moves[2:] == ["1-2"]
    driver.press_keys("u")
    driver.tap((x, y))
    driver.tap((next_x, empty_y), tap_count=2)
    assert server.moves[2:] == ["1-2"]


def test_keyboard_acts_on_visible_cursor_and_ignores_auto_repeat(start_app, open_page):
    server, driver = start_app(), open_page(**DESKTOP)
    driver.press_keys(" ")  # only shows the cursor
    driver.tap(driver.get_card_point(COLUMN_OFFSET + 2))
    driver.press_keys(" ")  # column 1 has a move too
    assert [move.partition("-")[0] for move in server.moves] in ([], ["2"])
    server, driver = start_app(output_path=Path("other")), open_page(**DESKTOP)
    driver.press_keys("Tab", "Tab", "Tab")
    driver.page.focus("#turn")
    driver.press_keys("ArrowRight", "Enter", "ArrowRight", "ArrowRight", "Enter")
    assert server.moves == ["1-3"]
    driver.press_keys("d", repeat_count=4)
    driver.page.focus("#turn")
    driver.press_keys("Enter", repeat_count=2)
    assert server.moves == ["1-3", "deal", "deal"]
    driver.press_keys("h", "Enter", "n", "Escape")  # Both dismiss the confirmation.
    assert server.session.is_counted and not driver.page.is_visible("#question")


def test_keyboard_moves_by_column_number_after_button_click(start_app, open_page):
    server, driver = start_app(), open_page(**DESKTOP)
    driver.tap("#turn")
    driver.press_keys("Enter", "Escape", "1", "2")
    assert server.moves == ["deal", "1-2"]
    driver.press_keys("u", "?")
    assert server.moves == ["deal"] and all(
        key in driver.get_text("#help") for key in ("Enter", "Space", "Escape")
    )


@parametrize_pointer_type
def test_drag_can_be_cancelled_and_short_drag_is_tap(start_app, open_page, device):
    server, driver = start_app(), open_page(**device)
    (x, y), six = driver.get_move_points("1-3")
    driver.press_pointer((x, y))
    driver.move_pointer(six)
    driver.press_keys("Escape")
    driver.release_pointer()
    driver.drag((x, y), (six[0], driver.get_center("#undo")[1] if device is PHONE else 5))  # off the table
    driver.drag(driver.get_card_point(STOCK_PILE_INDEX), six)
    assert server.moves == [] and not driver.page.is_visible(".picked, .held")
    driver.drag((x, y), (x + 8, y + 3))
    driver.drag(six, (six[0] - 8, six[1]))
    stock = driver.get_card_point(STOCK_PILE_INDEX)
    driver.drag(stock, (stock[0] + 8, stock[1]))
    assert server.moves == ["1-3", "deal"]


def test_restart_and_next_deal_require_confirmation_while_undos_remain(start_app, open_page):
    server = start_app("pyramid", undos=2)
    while not server.session.is_over:
        server.session.play(server.session.legal_moves[-1])
    driver, moves = open_page(**DESKTOP), server.moves
    driver.press_keys("n")
    assert "You can still take moves back" in driver.get_text("#question")
    driver.press_keys("Enter")
    driver.tap("#restart", tap_count=2)
    assert "That uses an undo" in driver.get_text("#question") and server.moves == moves
    driver.tap("#question .grave")
    assert server.moves == [] and driver.get_text("#message").startswith("That used an undo: 1 undo left.")
    assert driver.get_text("#standing") == "This game counts; 1 undo left"


def test_disabled_deal_button_keeps_position_and_shows_reason(start_app, open_page):
    server, driver = start_app(rules={"suits": 1}), open_page(**PHONE)
    button_center = driver.get_center("#turn")
    play_until_empty_column(server)
    driver.page.reload()
    moves = server.moves
    driver.tap(button_center)
    assert (
        driver.get_center("#turn") == button_center
        and driver.page.is_disabled("#turn")
        and server.moves == moves
    )
    assert driver.get_text("#message").startswith("You cannot deal now: column")


# Synchronization with the server


def test_stale_tab_stays_bound_to_its_run(start_app, open_page):
    start_app(output_path=None)
    old_tab = open_page(**DESKTOP)
    bob_server = start_app(output_path=None, name="bob")
    old_tab.press_keys("d")
    old_tab.page.reload()
    assert (
        bob_server.moves == []
        and old_tab.get_text("#title p").startswith("anna")
        and old_tab.get_text("#note").startswith("Move 1,")
    )
    start_app(output_path=Path("first"), name="eve")
    orphaned_tab = open_page(**DESKTOP)
    other = start_app(output_path=Path("second"), name="eve")
    orphaned_tab.press_keys("d")
    assert other.moves == [] and "no longer holds" in orphaned_tab.get_text("#message")


def test_tab_syncs_with_server_and_clears_banner_and_hint(start_app, open_page):
    server, driver = start_app("pyramid"), open_page(**DESKTOP)
    driver.press_keys("h")
    driver.tap("#question .grave")
    driver.page.wait_for_selector(".advised")
    server.post_action("next")
    driver.tap("#resign" if driver.page.is_visible("#resign") else "#undo")
    assert server.session.is_counted and "tab" not in driver.get_text("#news")
    assert not driver.page.is_visible("#hint, .advised")
    driver.page.reload()
    server.post_action("resign", confirmed=True)
    driver.page.wait_for_selector("#ending >> text=You gave up")
    server.post_action("next")
    driver.page.wait_for_selector("#ending", state="hidden")


def test_slow_response_shows_indicator_and_drops_further_clicks(start_app, open_page, monkeypatch):
    server, driver = start_app("pyramid"), open_page(disables_busy_timeout=False, **DESKTOP)
    resume_event, play = threading.Event(), Session.play
    monkeypatch.setattr(Session, "play", lambda *move: resume_event.wait(60) and play(*move))
    driver.tap("#turn", tap_count=3, waits_until_idle=False)
    driver.page.wait_for_selector("#waiting")
    driver.tap("#turn", tap_count=3, waits_until_idle=False)
    resume_event.set()
    driver.wait_until_idle()
    assert server.moves == ["draw"] and not driver.page.is_visible("#waiting")


@pytest.mark.parametrize("keys", [("u", "d"), ("h", "d")], ids=["rejection", "confirmation"])
def test_input_queued_behind_rejection_or_confirmation_is_dropped(start_app, open_page, keys):
    server, driver = start_app(), open_page(**DESKTOP)
    with server.session.lock:  # Delays the first response.
        driver.press_keys(*keys, waits_until_idle=False)
    driver.wait_until_idle()
    driver.press_keys("Escape")
    assert server.moves == []
    driver.press_keys("d")
    assert server.moves == ["deal"]


def test_new_game_dialog_handles_invalid_hidden_field_and_stale_confirmation(start_app, open_page):
    server, driver = start_app(), open_page(**DESKTOP)
    page = driver.page
    page.click("#new-game")
    page.select_option("[name=game]", label="Pyramid")
    page.click("#choosing summary:visible")
    page.fill("[name=goal-score]", "-5")
    page.click("#choosing summary:visible")
    page.click("#choosing .main")
    assert page.is_visible("[name=goal-score]:focus")
    page.select_option("[name=game]", label="Spider")
    page.click("#choosing .main")
    page.wait_for_selector("#question")
    server.post_action("next", confirmed=True)
    driver.tap("#question .grave")
    page.wait_for_selector("#choosing .refused:has-text('moved on')")
    assert server.session.is_counted and driver.get_text("#tally") == "0 won of 1"


def test_play_page_reports_network_error_and_recovers(start_app, open_page):
    server, driver = start_app(), open_page(**DESKTOP)
    driver.page.route("**/api/**", lambda route: route.abort())
    driver.drag(*driver.get_move_points("1-3"))
    assert "does not answer" in driver.get_text("#message") and not driver.page.is_visible(".held")
    driver.page.unroute("**/api/**")
    driver.drag(*driver.get_move_points("1-3"))
    assert server.moves == ["1-3"]


def test_new_game_dialog_sets_rules_and_player_name(start_app, open_page):
    server, driver = start_app(output_path=None), open_page(**PHONE)
    server.play("1-3")
    page, first_url = driver.page, driver.page.url
    page.click("#new-game")
    page.select_option("[name=game]", label="Pyramid")
    page.select_option("[name=passes]", label="3 passes")
    page.click("#choosing summary:visible")
    page.fill("[name=goal-score]", "300")
    page.select_option("[name=goal-cards]", label="remove 2 kings")
    page.locator("[name=name]").press_sequentially("dun")  # Each letter is also a keyboard shortcut.
    page.click("#choosing .main")
    assert "“earn 300 points” and “remove 2 kings”" in driver.get_text("#choosing .refused:visible")
    page.select_option("[name=goal-cards]", index=0)
    page.click("#choosing .main")
    page.wait_for_selector("h1 >> text=Pyramid")
    assert driver.get_text("#title p").endswith(" · 3 passes, earn 300 points") and "dun" in driver.get_text(
        "#title p"
    )
    assert driver.get_text("#note") == "Move 0, pass 1 of 3, 0 of 300 points"
    page.goto(first_url)
    assert driver.get_text("#note").startswith("Move 1,") and len(list(Path("runs").iterdir())) == 2


# Layout


@pytest.mark.parametrize("device", [PHONE, PHONE_LANDSCAPE], ids=["upright", "sideways"])
def test_phone_layout_clips_nothing_and_each_card_of_long_run_is_selectable(start_app, open_page, device):
    server = start_app(rules={"suits": 1}, undos=3, name="a name that is as long as a name may be")
    moves = find_winning_moves("spider", 0, suits=1)
    positions = [
        server.session.game.referee(server.session.record.start).replay(moves[:ply])
        for ply in range(len(moves))
    ]
    tallest_ply = max(range(len(moves)), key=lambda ply: max(map(len, positions[ply].position().columns)))
    server.play(*moves[:tallest_ply])
    driver, view = open_page(**device), server.session.record.view
    column = max(range(10), key=lambda index: len(view.columns[index]))
    for count in range(len(view.columns[column]) - view.down[column], 0, -1):
        driver.tap(point := driver.get_card_point(COLUMN_OFFSET + 1 + column, count))
        assert 0 < point[1] - driver.page.locator(".picked").bounding_box()["y"] < (6 if count > 1 else 30)
    all_selectors = "#title, nav a, #news > p, #actions > *, #status span, .card"
    assert driver.list_clipped_elements(all_selectors) == []
    assert driver.page.locator("#title").bounding_box()["height"] < 45  # two lines
    driver.tap("#resign")
    assert driver.list_clipped_elements("#question *") == []
    driver.tap("#question .grave")
    felt, banner = (driver.page.locator(name).bounding_box() for name in ("#felt", "#ending"))
    assert banner["y"] >= felt["y"] + felt["height"] or banner["x"] >= felt["x"] + felt["width"]
    assert driver.list_clipped_elements(all_selectors) == []


def test_illegal_move_message_uses_suit_symbols_and_invalid_link_shows_error_page(start_app, open_page):
    start_app()
    driver = open_page(**DESKTOP)
    driver.drag(*reversed(driver.get_move_points("1-3")))
    assert driver.get_text("#message") == "6♦\ufe0e cannot go on 5♦\ufe0e, which is not one rank higher."
    driver.page.goto(driver.page.url.replace("?", "review/99?"))
    assert driver.get_text("#words").startswith("There is no review")
    driver.page.click("nav >> text=Play")
    driver.page.wait_for_selector(".card")
