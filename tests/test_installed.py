"""Tests the installed package: outside the checkout, in a read-only directory."""

import os
import shutil
import subprocess
import sys

import pytest

from solver.games.spider.game import Spider
from tests.cli_helpers import ROOT

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--no-cache-dir"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]


def run_command(*command, **options):
    process = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stderr
    return process


def read_directory(directory):
    """Return the bytes of each file below `directory`, by relative path."""
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_installed_package_is_complete_and_compiles_once(working_directory):
    source, site = working_directory / "source", working_directory / "site"
    shutil.copytree(ROOT / "solver", source / "solver", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], ["-c", "commit.gpgsign=false", "commit", "-m", "Test"]):
        run_command(*git, *arguments)
    # This builds a wheel from a clone, and installs it.
    run_command(*PIP, "install", *OFFLINE, "--no-compile", "--target", site, f"git+{source.as_uri()}")
    installed = read_directory(site / "solver")
    assert installed == read_directory(source / "solver")

    for path in site.rglob("*"):
        path.chmod(path.stat().st_mode & ~0o222)
    # Root ignores permissions, so the test also asserts that no file changed.
    env = os.environ | {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1", "SOLVER_CACHE_DIR": "cache"}
    assert (
        str(site)
        in run_command(sys.executable, "-c", "import solver; print(solver.__file__)", env=env).stdout
    )
    solve = next((site / "bin").glob("solve*"))
    job = [solve, "--player", "greedy", "--out", "run", "--seeds"]  # the quickest to compile
    first, second = run_command(*job, "0-1", env=env), run_command(*job, "0-5", env=env)
    assert (
        first.stderr.count("Compiling") == 1
        and "Compiling" not in second.stderr
        and "6 deals" in second.stdout
    )
    weights = "import solver.games.spider.game as g; print(g.Spider().expert.get_player_version('expert'))"
    assert run_command(
        sys.executable, "-c", weights, env=env
    ).stdout.strip() == Spider().expert.get_player_version("expert")
    run_command(solve, "show", "run", "--seeds", "1", "--html", "game.html", env=env)
    assert "<script" in (working_directory / "game.html").read_text(encoding="utf-8")
    assert read_directory(site / "solver") == installed
