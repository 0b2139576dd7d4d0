"""Take the screenshots for the docs. Requires Chromium."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click
from playwright.sync_api import Page, sync_playwright

import solver
from experiments.support.scripts import ROOT


@click.command()
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=ROOT / "docs")
def main(out: Path) -> None:
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if chromium is None:
        raise click.ClickException("none of chromium, chromium-browser or google-chrome is on PATH")
    with sync_playwright() as driver, tempfile.TemporaryDirectory() as temp_directory:
        browser = driver.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1100, "height": 680}, reduced_motion="reduce")
        for open_page in (_open_replay, _open_review, _open_play, _open_solve):
            open_page(page, Path(temp_directory))
            page.screenshot(path=out / f"{open_page.__name__.removeprefix('_open_')}.png")


def _open_replay(page: Page, temp_directory: Path) -> None:
    solver.replay(solver.solve("spider", 17)).save(path := temp_directory / "replay.html")
    page.goto(f"{path.as_uri()}#move=60")


def _open_review(page: Page, temp_directory: Path) -> None:
    steps = solver.replay(solver.solve("spider", 9, player="tips")).review(
        html=(path := temp_directory / "review.html")
    )
    page.goto(f"{path.as_uri()}#line=better1&move={steps.attrs['worst'][0]['move']}")


def _open_play(page: Page, temp_directory: Path) -> None:
    moves = _compute_expert_moves()
    with _run_server(temp_directory, "--out", "run", "--seeds", "17-99") as url:
        page.goto(url)
        state = page.request.get(f"{url}api/play").json()["state"]
        for move in moves[:24]:
            body = {"move": move, "revision": state["revision"]}
            state = page.request.post(page.url.replace("?", "api/play/move?"), data=body).json()["state"]
        page.reload()
        page.keyboard.press(moves[24].partition("-")[0][-1])


def _open_solve(page: Page, temp_directory: Path) -> None:
    board = solver.Board("spider", seed=17)
    for move in _compute_expert_moves()[:24]:
        board.push(move)
    (temp_directory / "table.txt").write_text(board.game.write(board.position), encoding="utf-8")
    with _run_server(temp_directory, "--deal", "table.txt") as url:
        page.goto(url)
        # The timeout, in milliseconds, allows for compilation.
        page.wait_for_selector("#follow:not([aria-disabled=true], :disabled)", timeout=300_000)


def _compute_expert_moves() -> Sequence[str]:
    return solver.replay(solver.solve("spider", 17, player="expert")).moves


@contextmanager
def _run_server(temp_directory: Path, *options: str) -> Iterator[str]:
    """Run `solve play` with `options` and yield its URL. All its files go to `temp_directory`."""
    command = [sys.executable, "-m", "solver", *"play --no-browser --port 0 --name anna".split(), *options]
    environment = os.environ | {"XDG_DATA_HOME": str(temp_directory)}
    with subprocess.Popen(
        command, cwd=temp_directory, env=environment, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield next(server.stdout or iter([""])).strip()
        finally:
            server.terminate()
