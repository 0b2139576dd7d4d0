import re
import shutil
import subprocess

import pytest

from experiments.checks import player_match
from tests.cli_helpers import ROOT
from tests.experiments.comparison import run_experiment

MATCH_OPTIONS = ("--jobs", 1, "--match", "--player greedy --game pyramid --passes 3", 200)
needs_git = pytest.mark.skipif(
    not shutil.which("git") or subprocess.run(["git", "cat-file", "-e", "HEAD"], cwd=ROOT).returncode,
    reason="this copy has no git history",
)


def test_player_match_detects_weaker_revision(tmp_path, monkeypatch):
    def extract_revision(revision, output_directory):
        shutil.copytree(ROOT / "solver", output_directory / "solver")
        if revision == "weaker":
            with (output_directory / "solver/games/pyramid/players/play.py").open("a") as file:
                file.write("play_game = lambda *_: SearchResult('lost', reason='resigned')\n")
        return output_directory

    monkeypatch.setattr(player_match, "extract_revision", extract_revision)
    monkeypatch.setattr(player_match, "RESULTS_DIRECTORY", tmp_path)
    for revision in ("equal", "weaker"):
        output = run_experiment("player_match", "--revision", revision, *MATCH_OPTIONS)
        gain, low, _, checkout_rate, revision_rate = map(float, re.findall(r"(-?[\d.]+)%", output))
        assert checkout_rate > 0 and revision_rate == (checkout_rate if revision == "equal" else 0)
        assert gain == pytest.approx(checkout_rate - revision_rate) and (low > 0) == (revision == "weaker")


@needs_git
def test_revision_speed_times_revision_and_checkout():
    output = run_experiment(
        "revision_speed", "--job", "--game pyramid --passes 3 --seeds 0-19 --player random"
    )
    assert re.search(r"revision +checkout +ratio\nCPU seconds( +\d+\.\d+){3}\n", output)


@needs_git
def test_revision_speed_rejects_unknown_revision():
    assert "cannot extract revision 'no-such'" in run_experiment(
        "revision_speed", "--revision", "no-such", expected_status=1
    )
