import json

import pytest


@pytest.mark.parametrize(
    ("moves", "status", "verdict"),
    [
        ("2-1 2-1", 0, "won: 2 legal moves, 104 cards cleared"),
        ("2-1", 0, "not finished: 1 legal move,"),
        ("2-1 3-1", 3, "illegal: move 2, 3-1: column 3 is empty"),
    ],
)
def test_check_prints_verdict(run_command, moves, status, verdict):
    assert run_command("check --deal end.txt --moves -", moves, status).startswith(verdict)
    data = json.loads(run_command("check --deal end.txt --moves - --json", moves, status))
    assert data["verdict"] == verdict.split(":")[0]


def test_check_and_show_accept_run(run_command, tmp_path):
    run_command("--game pyramid --passes 3 --seeds 0-4 --jobs 1 --out run")
    checked = json.loads(run_command("check run --json"))
    assert (checked["rows"], checked["faulty"]) == (5, 0) and checked["replayed"] > 0
    seed = next(seed for seed in range(5) if "games replayed: 1;" in run_command(f"check run --seeds {seed}"))
    output = run_command(f"show run --seeds {seed}")
    assert output.startswith(f"Pyramid, seed {seed} (3 passes;") and output.endswith("The game is won.\n")
    run_command(f"show run --seeds {seed} --html game.html")
    assert f"<h1>Pyramid, seed {seed}</h1>" in (tmp_path / "game.html").read_text(encoding="utf-8")
    assert "--passes cannot be used with a run" in run_command("show run --seeds 0 --passes 2", status=2)
