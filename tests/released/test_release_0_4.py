"""Everything that release 0.4 stored loads completely: studies, practice state, dates, games and runs.

`release_0_4/expected.json` holds what that release returned from the `read_*` functions below. Never record
it again with newer code. If a route or one of its keys is renamed, change only the function that reads it.
"""

import json
import os
import re
import shutil
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import platformdirs
import pytest
from pandas.testing import assert_frame_equal

import solver
from solver.envs import evaluate
from tests.released.user import COLUMNS, run_cli, run_cli_json
from tests.web.conftest import start_app  # noqa: F401

FIXTURES = Path(__file__).parent / "release_0_4"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text(encoding="utf-8"))

STUDY_IDS = {
    "spider_with_told_cards_and_undone_moves": "000000000001",
    "spider_with_shortened_win": "000000000002",
    "challenge_board_1": "000000000003",
    "challenge_board_2_blank": "000000000004",
    "challenge_board_2": "000000000005",
    "pyramid_being_entered": "000000000006",
}
# The keyword arguments of `start_app` that open each run of a person.
PERSON_RUNS = {
    "anna": {"game": "pyramid", "rules": {"passes": 3}, "seeds": "0-5", "undos": 2},
    "anna_spider": {"game": "spider", "rules": {"suits": 2}, "seeds": "17-18", "undos": 1},
}
IMPORTED_RUNS = {
    "spider": "spider_suits-1_file-imported_person-anna.parquet",
    "pyramid": "pyramid_passes-3_file-imported_person-anna.parquet",
}


@pytest.fixture(autouse=True)
def fixture_data_directory(working_directory, monkeypatch):
    """Copy the fixtures into the working directory, and `data` into the user's data directory."""
    directory = working_directory / "data"
    monkeypatch.setattr(platformdirs, "user_data_path", lambda *_, **__: directory)
    shutil.copytree(FIXTURES, working_directory, dirs_exist_ok=True)
    for study_id in STUDY_IDS.values():  # a study's date is the modification time, which Git does not keep
        timestamp = get_study_date(study_id).timestamp()
        os.utime(directory / "solve" / f"{study_id}.json", (timestamp, timestamp))
    return directory


@pytest.fixture
def start_server(start_app):  # noqa: F811
    return lambda run="anna": start_app(**PERSON_RUNS[run], output_path=Path(run))


def get_study_date(study_id):
    return datetime(2026, 10, int(study_id), tzinfo=UTC)


def select_keys(mapping, names, **renamed_keys):
    """Select the space-separated `names`, and `renamed_keys`, which map release 0.4's key to today's."""
    keys = {name: name for name in names.split()} | renamed_keys
    return mapping and {name: mapping[key] for name, key in keys.items()}


def read_page_data(server, url):
    """Return the JSON that the page at `url` embeds for its script."""
    html = server.client.get(url).text
    return json.loads(re.search(r'<script[^>]* type="application/json"[^>]*>(.*?)</script>', html, re.S)[1])


def read_table(state):
    """Return the card codes of each pile in the last scene of `state`, as one string."""
    piles = {index: pile for scene in state["scenes"] for index, pile in scene["piles"].items()}
    cards = state["layout"]["cards"]
    return "|".join(
        " ".join(str(cards[card_id]) for card_id in piles[index]["cardIds"])
        for index in sorted(piles, key=int)
    )


def read_study(server, study_id):
    state = server.client.get(f"/api/solve?study={study_id}").json["state"]
    answer = select_keys(state["answer"], "outcome headline canShorten", samples="sampleCounts")
    editor = state["pileEditor"]
    text = server.client.get(f"/api/solve/text?study={study_id}").json.get("text")
    if answer:
        answer["lines"] = [[step["text"] for step in line["steps"]] for line in state["answer"]["lines"]]
    return {
        **select_keys(state, "title isEditing moves hasNextBoard"),
        **select_keys(
            state, "", about="subtitle", cursor="cursorCardId", made="ply", otherLines="variations"
        ),
        "table": read_table(state),
        "counts": editor and {field["name"]: field["value"] for field in editor["counts"]},
        "answer": answer,
        "text": text and re.sub(r"\n#.*", "", text),  # Release 0.4 wrote no comment but the title.
    }


def post_study_action(server, study_id, action, **fields):
    revision = server.client.get(f"/api/solve?study={study_id}").json["state"]["revision"]
    response = server.client.post(
        f"/api/solve/{action}?study={study_id}", json={"revision": revision, **fields}
    )
    assert response.status_code == 200, response.json
    return response.json


def read_unfinished_game(server):
    state = server.state
    renamed_keys = {"made": "ply", "standing": "statusText", "tally": "recordText", "undone": "undoNotice"}
    return select_keys(state, "notices", **renamed_keys) | {
        "table": read_table(state),
        "seen_cards": state["layout"]["cards"],
    }


def read_finished_games(server):
    games = read_page_data(server, "/record")["games"]
    return [select_keys(game, "seed date isWon") | {"length": game["moveCount"]} for game in games]


def post_practice_action(server, action):
    revision = server.client.get("/api/practice").json["state"]["revision"]
    return server.post(f"practice/{action}", revision=revision)["state"]


def read_exercises(server, count):
    """Return the current exercise and the next `count - 1`, each with the lines of its answer."""
    exercises = []
    for index in range(count):
        state = (
            post_practice_action(server, "next")
            if index
            else server.client.get("/api/practice").json["state"]
        )
        lines = post_practice_action(server, "show")["verdict"]["lines"]
        exercises.append(
            select_keys(state, "source date", made="ply", isBack="isRepetition", tally="summary")
            | {
                "hint": state["hint"] and state["hint"]["move"],
                "table": read_table(state),
                "lines": [
                    f"{line['name']}: {len(line['scenes'])} scenes, {line['probabilityText']}"
                    for line in lines
                ],
            }
        )
    return exercises


def read_rows(run):
    return json.loads(solver.load(run)[list(COLUMNS)].drop(columns="seconds").to_json(orient="records"))


def choose_first_action(observations, masks):
    return masks.argmax(axis=1)


def choose_last_action(observations, masks):
    return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


@pytest.mark.parametrize("name", STUDY_IDS)
def test_study_loads_completely(start_server, name):
    assert read_study(start_server(), STUDY_IDS[name]) == EXPECTED["studies"][name]


def test_studies_are_listed_with_their_dates(start_server):
    listed = read_page_data(start_server(), "/solve/new")["studies"]
    dates = [(re.search(r"study=(\w+)", study["url"])[1], study["date"]) for study in listed]
    assert [(study_id, datetime.fromisoformat(date)) for study_id, date in dates] == [
        (study_id, get_study_date(study_id)) for study_id in reversed(STUDY_IDS.values())
    ]


def test_study_preserves_variation_and_revealed_cards_after_save(start_server):
    study_id = STUDY_IDS["spider_with_told_cards_and_undone_moves"]
    post_study_action(start_server(), study_id, "other-line", index=0)
    server = start_server()
    state = post_study_action(server, study_id, "go", ply=3)["state"]
    assert state["moves"] == ["1→3", "deal", "1→2"] and state["keypad"] is None
    board = solver.Board("spider", server.client.get(f"/api/solve/text?study={study_id}").json["text"])
    expected = solver.deal("spider", 0)
    for move in ("1-3", "deal", "1-2"):
        expected.push(move)
    assert board.view().text() == expected.view().text()


@pytest.mark.parametrize("name", ["spider_with_shortened_win", "challenge_board_2"])
def test_study_continues_to_its_stored_win(start_server, name):
    server = start_server()
    line = server.client.get(f"/api/solve?study={STUDY_IDS[name]}").json["state"]["answer"]["lines"][0]
    state = post_study_action(server, STUDY_IDS[name], "follow", moves=line["moves"])["state"]
    assert state["ending"]["outcome"] == "won" and not state["hasNextBoard"]


@pytest.mark.parametrize("run", PERSON_RUNS)
def test_unfinished_game_loads_completely(start_server, run):
    assert read_unfinished_game(start_server(run)) == EXPECTED["unfinished_games"][run]


def test_unfinished_game_continues_with_its_moves_and_undo_count(start_server):
    server = start_server()
    server.play("draw")
    assert "1 undo left" in server.post_action("undo")["state"]["statusText"]  # that card had been seen
    assert "no undos left" in server.post_action("undo")["state"]["statusText"]
    server.post_action("resign", confirmed=True)
    assert read_rows("anna")[:3] == EXPECTED["rows"]["anna"]
    assert select_keys(read_rows("anna")[3], "seed moves") == {
        "seed": 3,
        "moves": "4S+9S draw draw draw",
    }
    assert read_finished_games(start_server())[1:] == EXPECTED["finished_games"]


@pytest.fixture
def wilson_interval(monkeypatch):
    """Round sampled probabilities by the release's interval, so that the stored ones give the same text."""

    def compute_lower_bound(success_count, trial_count, z=1.96):
        spread = z * (success_count * (trial_count - success_count) / trial_count + z * z / 4) ** 0.5
        return success_count and (success_count + z * z / 2 - spread) / (trial_count + z * z)

    monkeypatch.setattr("solver.core.probability.compute_lower_bound", compute_lower_bound)


@pytest.mark.usefixtures("wilson_interval")
def test_practice_state_loads_completely(start_server):
    assert read_exercises(start_server(), len(EXPECTED["exercises"])) == EXPECTED["exercises"]


@pytest.mark.parametrize("name", ["deals-00000", ".dates", ".playing", ".practice"])
@pytest.mark.usefixtures("wilson_interval")
def test_damaged_file_is_restored_from_its_backup(start_server, name):
    path = Path("anna", f"{name}.parquet")
    path.write_bytes(path.read_bytes()[:1000])
    server = start_server()
    assert read_finished_games(server) == EXPECTED["finished_games"]
    assert read_unfinished_game(server) | {"notices": []} == EXPECTED["unfinished_games"]["anna"]
    assert read_exercises(server, 1) == EXPECTED["exercises"][:1]
    assert read_rows("anna") == EXPECTED["rows"]["anna"]


@pytest.mark.parametrize("run", EXPECTED["rows"])
def test_run_loads_completely(run):
    expected = EXPECTED["rows"][run]
    assert read_rows(run) == expected and len(pd.read_parquet(run)) == len(expected)
    (line,) = run_cli_json(f"report {run}")["runs"]
    assert (line["deals"], line["won"]) == (len(expected), sum(row["outcome"] == "won" for row in expected))
    assert select_keys(run_cli_json(f"check {run}"), "replayed faulty") == {
        "replayed": len(expected),
        "faulty": 0,
    }


@pytest.mark.parametrize("game", IMPORTED_RUNS)
def test_imported_games_count_once_when_imported_again(game):
    run = f"data/imported/{IMPORTED_RUNS[game]}"
    run_cli(f"import {game}_games.txt --game {game} --name anna")
    assert [path.name for path in Path("data/imported").glob(f"{game}*")] == [IMPORTED_RUNS[game]]
    columns = "deal moves outcome"
    games, expected = (
        [select_keys(row, columns) for row in rows] for rows in (read_rows(run), EXPECTED["rows"][run])
    )
    assert sorted(games, key=str) == sorted(expected, key=str)


def test_imported_games_are_listed_in_the_record(start_server):
    server = start_server()
    runs = [run for run in read_page_data(server, "/record")["runs"] if "imported" in run["label"]]
    assert [run["recordText"] for run in runs] == ["1 won of 2"] * 2
    for run in runs:
        games = read_page_data(server, f"/record?{urlsplit(run['url']).query}")["games"]
        assert sorted(game["moveCount"] for game in games) in ([10, 56], [10, 114])


@pytest.mark.parametrize(
    ("run", "game", "options"),
    [("agent", "pyramid", {"passes": 3}), ("agent_versioned", "spider", {"suits": 1, "version": "2"})],
)
def test_agent_run_continues_as_one_run(run, game, options):
    before = solver.load(run)
    rows = evaluate(choose_first_action, game, range(8), name="first", out=run, **options)
    assert_frame_equal(rows[: len(before)], before)
    assert [line["deals"] for line in run_cli_json(f"report {run}")["runs"]] == [8]


def test_agent_run_rejects_another_policy():
    with pytest.raises(solver.InputError, match="differently"):
        evaluate(choose_last_action, "pyramid", range(8), name="first", passes=3, out="agent")
    assert read_rows("agent") == EXPECTED["rows"]["agent"]


def test_user_player_run_continues_as_one_run():
    summary = run_cli_json(
        "--game pyramid --passes 3 --player drawing_player.py:Drawing --seeds 0-7 --jobs 1 --out player"
    )
    assert (summary["deals"], summary["new"]) == (8, 2)
    assert read_rows("player")[:6] == EXPECTED["rows"]["player"]
    assert [line["deals"] for line in run_cli_json("report player")["runs"]] == [8]
