"""Tests of the replay page in Chromium."""

import re
from itertools import pairwise

import pytest

import solver
from solver import Board
from solver.core.errors import InputError
from solver.games import get_game_class
from solver.rendering.display_text import WebStyle
from tests.advisor.review.test_review import BURIED_CARD_POSITION, create_resigned_game
from tests.cli_helpers import swipe
from tests.waiting_page import WaitingPage

SPIDER = get_game_class("spider")()
MARKUP = '</title></script><script>document.title = "run"</script><img src=x onerror=alert(1)> $game &amp;'
VISIBLE_CARD_SELECTOR = ".card:not([hidden]):not(.in-home):not(.removed)"


@pytest.fixture
def open_replay(browser, tmp_path):
    """Return a function that opens a board or HTML. Any console output or external request fails the test."""
    errors, context = [], browser.new_context(reduced_motion="reduce", has_touch=True)

    def open_page(board, in_notebook=False, reviewed=False, **viewport):
        path, page = tmp_path / "page.html", WaitingPage(context)
        if in_notebook:
            path.write_text(board._repr_html_(), encoding="utf-8")
        elif isinstance(board, str):
            path.write_text(board, encoding="utf-8")
        elif reviewed:
            board.review(html=path)
        else:
            board.save(path)
        if viewport:
            page.set_viewport_size(viewport)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda error: errors.append(error))
        page.on(
            "request",
            lambda request: request.url.startswith((path.as_uri(), "data:")) or errors.append(request.url),
        )
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert errors == []


def test_replay_steps_solution_to_empty_table(open_replay, won_game):
    game, deal, moves = won_game
    page = open_replay(Board.from_position(game, deal, moves))
    assert page.locator(VISIBLE_CARD_SELECTOR).count() == (104 if game.name == "spider" else 52)
    displayed_moves = page.evaluate(
        """() => Array.from({length: slider.max}, () => {
            document.getElementById("next").click();
            const marked = document.querySelector(".moved:not([hidden]), .removed:not([hidden])");
            return marked && document.getElementById("move").textContent;
        })"""
    )
    assert displayed_moves == [WebStyle(game).format_move(move) for move in moves]
    assert page.locator(VISIBLE_CARD_SELECTOR).count() == 0
    assert page.inner_text("#outcome") == "The game is won."


def test_replay_responds_to_keys_slider_and_play_button(open_replay):
    page = open_replay(Board.from_position(SPIDER, SPIDER.deal(0), ["1-3", "deal", "deal"]))
    for key, move in [("ArrowLeft", 0), ("ArrowRight", 1), ("End", 3), ("ArrowLeft", 2), ("Home", 0)]:
        page.keyboard.press(key)
        assert page.inner_text("#count") == f"Move {move} of 3"
    page.fill("#slider", "1")
    assert page.get_attribute(".moved", "aria-label") == "5 of diamonds"
    page.keyboard.press("ArrowRight")  # Advances once, although the slider has the focus.
    assert page.locator(".moved").count() == 10 and page.inner_text("#count") == "Move 2 of 3"
    page.click("#first")
    page.select_option("#pace", label="Fast")
    page.click("#play")
    page.wait_for_selector("#next:disabled")
    assert page.inner_text("#play") == "Play"


def test_replay_toggles_hidden_cards(open_replay):
    page = open_replay(Board.from_position(SPIDER, SPIDER.deal(0)))
    faces = page.locator(".card > svg:visible")
    assert (faces.count(), page.is_visible("#controls")) == (10, False)
    page.check("#reveal")
    assert (faces.count(), page.locator("#stacks span").count()) == (104, 50)


def test_replay_fits_portrait_phone(open_replay, won_game):
    page = open_replay(Board.from_position(*won_game), width=320, height=568)
    boxes = page.eval_on_selector_all(
        ".card, button, input", "all => all.map(element => element.getBoundingClientRect().toJSON())"
    )
    assert all(0 <= box["left"] and box["right"] <= 320 and box["bottom"] <= 568 for box in boxes)


def test_replay_scrolls_moved_card_into_view(open_replay):
    column = " ".join(rank for _ in range(3) for rank in "A23456789TJQK")
    [position] = SPIDER.parse_positions(
        [f"1: {column[:-4]} K", "2: Q", *(f"{number}:" for number in range(3, 11))]
    )
    page = open_replay(Board.from_position(SPIDER, position, ["2-1"]), width=900, height=600)
    page.click("#next")
    card, table = (page.locator(name).bounding_box() for name in (".moved", "#felt"))
    assert table["y"] < card["y"] < table["y"] + table["height"] - card["height"]


def test_replay_space_toggles_playback_after_control_click(open_replay):
    page = open_replay(Board.from_position(SPIDER, SPIDER.deal(0), ["deal"] * 5))
    page.eval_on_selector_all("#pace option", "all => all.forEach((option) => (option.value = 600000))")
    for control in ("#next", "#back", "#slider", "#reveal", "#first", "#pace"):
        page.click(control)
        if control == "#pace":
            page.keyboard.press("Enter")  # Close the dropdown.
        page.keyboard.press("Home")
        is_revealing = page.is_checked("#reveal")
        for label in ("Pause", "Play"):
            page.keyboard.press(" ")
            assert (control, page.inner_text("#play"), page.is_checked("#reveal")) == (
                control,
                label,
                is_revealing,
            )
    page.focus("#next")
    page.keyboard.press("Tab")
    page.keyboard.press(" ")  # Space activates a control that was focused by Tab.
    assert (page.inner_text("#play"), page.inner_text("#count")) == ("Play", "Move 5 of 5")


def test_replay_stores_move_in_url(open_replay):
    page = open_replay(Board.from_position(SPIDER, SPIDER.deal(0), ["deal"] * 5))
    page.fill("#slider", "3")
    assert page.url.endswith("#move=3")
    page.reload()
    assert page.inner_text("#count") == "Move 3 of 5"
    page.goto("about:blank")
    page.go_back()
    assert (page.input_value("#slider"), page.inner_text("#note")) == (
        "3",
        "0 of 8 runs gone, 2 deals left, score 500",
    )
    page.goto(page.url.replace("move=3", "line=constructor&move=99"))
    page.wait_for_selector("#next:disabled")


def test_replay_fits_landscape_phone(open_replay, won_game):
    page = open_replay(Board.from_position(*won_game), width=844, height=340)
    layout_errors = page.evaluate(
        """() => Array.from({length: Number(slider.max)}, () => {
            document.getElementById("next").click();
            const queryAll = (selector) => [...document.querySelectorAll(selector)];
            const required = queryAll(
                ".ring, .removed:not([hidden]), .label:not(:empty), #count, #note, #play"
            );
            const clipped = required.filter((element) => {
                const box = element.getBoundingClientRect();
                return !box.height || box.top < 0 || box.bottom > innerHeight || box.right > innerWidth;
            });
            const labelBoxes = queryAll(".label:not(:empty)").map((label) => {
                const range = new Range();
                range.selectNodeContents(label);
                return range.getBoundingClientRect();
            });
            labelBoxes.sort((a, b) => a.left - b.left);
            const collide = labelBoxes.some((box, index) => box.right > labelBoxes[index + 1]?.left);
            return collide ? "labels collide" : clipped.map((element) => element.outerHTML).join();
        })"""
    )
    assert set(layout_errors) == {""} and page.is_visible("#outcome")


def test_replay_highlights_moved_completed_and_undone_runs(open_replay):
    columns = "1: KH QH JH TH 9H 8H 7H 6H 5H 4H\n2: 3H 2H AH\n" + "".join(f"{n}:\n" for n in range(3, 11))
    page = open_replay(Board("spider", f"{columns}moves: 2-3x3 3-1x3"))
    get_changed_labels = lambda: page.locator(".label.changed").all_inner_texts()  # noqa: E731
    page.click("#next")
    ring, cards = (
        page.locator(".ring").bounding_box(),
        [card.bounding_box() for card in page.locator(".moved").all()],
    )
    assert (
        len(cards) == 3
        and get_changed_labels() == ["2", "3"]
        and ring["y"] == min(card["y"] for card in cards)
    )
    assert ring["y"] + ring["height"] == pytest.approx(
        max(card["y"] + card["height"] for card in cards), abs=1
    )
    page.click("#next")
    assert get_changed_labels() == ["1", "3"] and page.locator(".vacated").count() == 2
    page.click("#back")
    assert page.inner_text("#move") == "3-1x3" and page.inner_text("#words").startswith("Taken back")
    assert get_changed_labels() == ["1", "3"] and page.locator(".ring").count() == 2


@pytest.mark.parametrize(
    ("player", "expected_prefix"), [("greedy", "Lost: the player resigned."), ("solver", "Unknown: ")]
)
def test_replay_displays_outcome(open_replay, player, expected_prefix):
    seed, limits = (1, {"budget": 1}) if player == "solver" else (0, {})
    page = open_replay(
        solver.replay(solver.solve("pyramid", seed, passes=3, player=player, **limits)), width=844, height=340
    )
    assert page.inner_text("#note") == "pass 1 of 3, score 0"
    page.keyboard.press("End")
    assert page.is_visible("#outcome") and page.inner_text("#outcome").startswith(expected_prefix)


def test_review_graph_seeks_move_and_plays_better_line(open_replay):
    page = open_replay(Board("pyramid", f"{BURIED_CARD_POSITION}moves: draw draw draw draw"), reviewed=True)
    graph = page.locator("#graph").bounding_box()
    page.mouse.click(graph["x"] + 0.77 * graph["width"], graph["y"] + graph["height"] / 2)
    assert (page.inner_text("#count"), page.inner_text("#chance")) == ("Move 3 of 4", "chance 0%")
    page.click(".mark")
    assert page.inner_text("#count") == "Move 2 of 4"
    page.click("#mistakes button")
    page.click("#better")
    page.wait_for_selector("#outcome.compared")
    page.reload()
    assert page.inner_text("#move") == "6♠\ufe0e+7♥\ufe0e" and page.inner_text("#outcome").startswith(
        "The better line wins."
    )
    page.click("#leave")
    assert (page.inner_text("#count"), page.is_visible("#branch")) == ("Move 2 of 4", False)


@pytest.fixture(scope="module")
def tips_review(tmp_path_factory):
    path = tmp_path_factory.mktemp("review") / "review.html"
    steps = solver.replay(solver.solve("spider", 4, player="tips")).review(html=path, budget=1000)
    return path.read_text(encoding="utf-8"), steps.attrs["worst"][0]


def is_in_viewport(page, selector):
    box, size = page.locator(selector).first.bounding_box(), page.viewport_size
    return (
        box
        and 0 <= box["y"] <= size["height"] - box["height"]
        and box["x"] + box["width"] <= size["width"] + 1
    )


@pytest.mark.parametrize(("width", "height"), [(320, 568), (844, 340), (667, 300), (1280, 800)])
def test_review_compares_tapped_mistake_in_any_viewport(open_replay, tips_review, width, height):
    page, worst = open_replay(tips_review[0], width=width, height=height), tips_review[1]
    assert is_in_viewport(page, "#mistakes") and page.locator("h1").bounding_box()["height"] < 30
    mark = page.locator(".mark").first.bounding_box()
    page.touchscreen.tap(mark["x"] + mark["width"] / 2, mark["y"] + mark["height"] + 6)  # A near miss.
    assert page.inner_text("#count").startswith(f"Move {worst['move']} of")
    cost, before, after = map(
        int, re.search(r"cost (\d+) points?, from (\d+)% to (\d+)%", page.inner_text("#named")).groups()
    )
    assert cost == before - after and is_in_viewport(page, "#named button")
    page.tap("#named button")
    page.keyboard.press("End")
    played, better = page.locator("#sides button").all_inner_texts()
    assert played.startswith(f"Played: {after}%") and better.startswith(f"Better: {before}%")
    assert f"{before}%" in page.inner_text("#outcome") and f"{after}%" in page.inner_text("#outcome")
    assert all(is_in_viewport(page, name) for name in ("#sides", "#leave", "#play", "#count", "#outcome"))
    page.go_back()
    assert not page.is_visible("#branch") and page.inner_text("#count").startswith(f"Move {worst['move']} of")


def test_review_returns_to_selected_mistake_and_describes_one_move_line(open_replay):
    board = create_resigned_game("spider", 802181082, "5-7 1-9 deal 4-1 1-2")
    page = open_replay(board, reviewed=True, width=360, height=640)
    buttons = page.locator("#mistakes button").all()
    assert len(buttons) > 1
    for number, button in enumerate(buttons, 1):
        button.tap()
        page.tap("#better")
        page.keyboard.press("End")
        assert page.is_visible("#outcome") and page.is_visible("#words")
        page.tap("#leave")
        assert page.inner_text("#named-number") == str(number)


@pytest.mark.parametrize(("width", "height"), [(390, 664), (360, 640), (320, 568)])
def test_review_shows_whole_summary_on_portrait_phone(open_replay, tips_review, width, height):
    page = open_replay(tips_review[0], width=width, height=height)
    summary, panel = (page.locator(name).bounding_box() for name in ("#summary", "#review"))
    assert panel["y"] <= summary["y"] < summary["y"] + summary["height"] <= panel["y"] + panel["height"]


def test_review_markers_do_not_overlap(open_replay, tips_review):
    overlapping_html = re.sub(
        r'"fork":\d+,"end":\d+,"chance":[\d.]+', '"fork":5,"end":6,"chance":0.5', tips_review[0]
    )
    page = open_replay(overlapping_html, width=320, height=568)
    lefts = sorted(mark.bounding_box()["x"] for mark in page.locator(".mark circle").all())
    assert len(lefts) == 3 and overlapping_html != tips_review[0]
    assert min(right - left for left, right in pairwise(lefts)) >= 18


def test_review_panel_scrolls_by_touch_and_closes(open_replay, tips_review):
    page = open_replay(tips_review[0], width=390, height=664)
    graph, felt = (page.locator(name).bounding_box() for name in ("#graph", "#felt"))
    swipe(page, (200, graph["y"] + graph["height"] - 5), (203, graph["y"] - 30))
    assert (
        page.inner_text("#count").startswith("Move 0 of")
        and page.evaluate("document.getElementById('review').scrollTop") > 0
    )
    page.tap("#show-review")
    assert (
        not page.is_visible("#review")
        and page.locator("#felt").bounding_box()["height"] > felt["height"] + 80
    )


def test_review_reports_no_mistake_and_timeout(open_replay, tmp_path):
    board = Board("pyramid", f"{BURIED_CARD_POSITION}moves: 6S+7H")
    assert "No mistake" in open_replay(board, reviewed=True).inner_text("#summary")
    Board("pyramid", f"{BURIED_CARD_POSITION}moves: draw draw").review(
        html=tmp_path / "late.html", timeout=1e-9
    )
    assert "The time ran out" in open_replay((tmp_path / "late.html").read_text(encoding="utf-8")).inner_text(
        "#summary"
    )


def test_replay_keeps_face_up_cards_visible_in_tall_column(open_replay):
    deal_text = (
        f"1: {' '.join(f'<{rank}S>' for rank in 'A23456789TJQK')} KH QH JH TH 9H 8H 7H 6H\n2: 5H 4H 3H 2H AH"
    )
    deal_text = deal_text.replace(" 2H AH", "\n3: AH 2H") + "".join(f"\n{number}:" for number in range(4, 11))
    page = open_replay(Board("spider", f"{deal_text}\nmoves: 2-1x3"), width=844, height=260)
    page.click("#next")
    tops = [
        page.locator(f'.in-column[aria-label="{rank} of hearts"]').first.bounding_box()["y"]
        for rank in ("K", "Q", "J", *range(10, 2, -1))
    ]
    assert min(below - above for above, below in pairwise(tops)) > 9.9


def test_replay_escapes_title(open_replay):
    page = open_replay(Board.from_position(SPIDER, SPIDER.deal(0), source=MARKUP))
    assert page.title() == page.inner_text("h1") == f"Spider, {MARKUP}"


def test_replay_works_in_notebook_iframe(open_replay):
    frame = open_replay(
        Board.from_position(SPIDER, SPIDER.deal(0), ["deal"], MARKUP), in_notebook=True
    ).frame_locator("iframe")
    assert frame.locator("#count").inner_text() == "Move 1 of 1"  # Opens at the current position.
    frame.locator("#back").click()
    assert (
        frame.locator("#count").inner_text() == "Move 0 of 1" and MARKUP in frame.locator("h1").inner_text()
    )


def test_save_overwrites_only_replay_pages(tmp_path):
    board, path = Board.from_position(SPIDER, SPIDER.deal(0)), tmp_path / "game.html"
    board.save(path)
    board.save(path)
    path.write_text("my notes")
    with pytest.raises(InputError, match="is not a replay page"):
        board.save(path)
    assert path.read_text() == "my notes"
