"""The list of moves on the Solve page, in Chromium."""

from solver import Board
from tests.web.page_driver import DESKTOP

READ_BUTTONS_SCRIPT = (
    "all => all.map(one => [one.textContent, one.className, one.ariaCurrent, one.isOld ?? false])"
)


def test_move_list_replaces_only_the_buttons_after_a_branch(start_app, open_page):
    start_app()
    board = Board("pyramid", seed=1)
    for move in ("draw", "draw", "draw", "draw"):
        board.push(move)
    driver = open_page("solve/new", **DESKTOP)
    with driver.page.expect_navigation():
        driver.paste(str(board))
    buttons = driver.page.locator("#moves button")
    buttons.evaluate_all("all => all.forEach(one => { one.isOld = true; })")
    driver.tap("#moves button >> nth=1")
    played, current, later = (
        ["draw", *state, True] for state in (("", "false"), ("", "true"), ("later", "false"))
    )
    assert buttons.evaluate_all(READ_BUTTONS_SCRIPT) == [played, current, later, later]
    driver.tap(".card[aria-label='K of spades']")
    assert buttons.evaluate_all(READ_BUTTONS_SCRIPT) == [played, played, ["K♠\ufe0e", "", "true", False]]
