"""Spider's layout options in the browser."""

from solver import Board
from tests.web.page_driver import PHONE
from tests.web.pages.test_solve_routes import open_study  # noqa: F401


def test_new_game_dialog_sets_layout_and_drops_its_numbering(start_app, open_page):
    start_app(output_path=None, seeds=None, numbering="pysol")
    driver = open_page(**PHONE)
    driver.page.click("#new-game")
    driver.page.click("#choosing summary:visible")
    driver.page.fill("[name=layout]:visible", "12x3")
    driver.page.click("#choosing .main")
    assert "2 to 10 columns" in driver.get_text("#choosing .refused:visible")
    driver.page.fill("[name=layout]:visible", "4+4+4")
    driver.page.click("#choosing .main")
    driver.page.wait_for_selector("#title p:has-text('the layout 3x4')")
    assert "31 deals left" in driver.get_text("#note")


def test_practice_page_says_why_layout_has_no_exercise(start_app):
    response = start_app(rules={"layout": "8x3"}).client.get("/api/practice")
    assert "checked only for" in response.json["noExerciseMessage"]


def test_solve_page_gives_lines_without_chances_for_pasted_layout(open_study):  # noqa: F811
    board = Board("spider", seed=0, layout="9x2", packs=1, suits=1)
    study_client = open_study(text=f"{board.game.write(board.position)}\nrules: layout=9x2 packs=1")
    answer = study_client.state["answer"]
    assert study_client.study.game.rules == board.game.rules
    assert "checked only for" in str(answer) and "%" not in str(answer["lines"]) and answer["lines"]
