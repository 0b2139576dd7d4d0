import os

import pytest

from tests.cli.positions import TWO_MOVES


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such file name")
def test_show_escapes_file_name_and_comments(run_command, tmp_path):
    name = "<script>[red]\x1b[2J.txt"
    (tmp_path / name).write_text("# <img src=x> \x1b[2J\n" + TWO_MOVES)
    assert run_command(["show", "--deal", name]).startswith(r"Spider, <script>[red]\x1b[2J.txt")
    page = run_command(["show", "--deal", name, "--html", "-"])
    assert r"<h1>Spider, &lt;script&gt;[red]\x1b[2J.txt</h1>" in page and "<img" not in page


@pytest.mark.parametrize(
    ("player", "ending"),
    [("greedy", "Lost: the player was stuck."), ("solver", "Unwinnable with one pass; many apps")],
)
def test_show_prints_stored_outcome(run_command, player, ending):
    run_command(f"--game pyramid --seed 0 --player {player} --out run")
    assert run_command("show run").splitlines()[-1].startswith(ending)
    assert ending in run_command("show run --html -")


def test_show_page_title_names_numbering(run_command):
    assert "<h1>Spider, PySolFC game 40000</h1>" in run_command(
        "show --numbering pysolfc --seed 40000 --html -"
    )
