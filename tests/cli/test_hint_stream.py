import csv
import json
import subprocess

import pytest

import solver
from solver.cli.hint_stream import MAX_REQUEST_BYTES
from solver.storage.deals import to_json_data
from tests.cli.positions import TWO_MOVES
from tests.cli_helpers import run_cli, run_cli_json, start_process

BOARD = solver.Board("spider", TWO_MOVES)
DEAL = to_json_data(BOARD.game, BOARD.true_position)
IDS = ["é \u2028 # //", 0, 2**63 + 1, 1.5, None, {"User_Name": ["a", {"B-c": 1}]}]


def encode_request(**fields):
    return json.dumps(DEAL | fields, ensure_ascii=False).encode()


def run_stream(*lines, options=""):
    output = run_cli("hint --stream", options, stdin=b"\n".join(lines)).stdout
    return [json.loads(line) for line in output.splitlines()]


def test_stream_returns_json_hint_with_id():
    expected = run_cli_json("hint --deal -", stdin=encode_request())
    first_line = b"\xef\xbb\xbf" + encode_request() + b"\r"
    responses = run_stream(first_line, *(encode_request(id=deal_id) for deal_id in IDS))
    assert responses == [expected, *({"id": deal_id, **expected} for deal_id in IDS)]


def test_stream_applies_rules_and_moves_to_their_own_line():
    first, second = run_stream(encode_request(rules="dealing=relaxed", moves=["2-1"]), encode_request())
    assert (first["rules"], first["solution"]) == ("dealing=relaxed", ["2-1"])
    assert (second["rules"], second["solution"]) == ("standard", ["2-1", "2-1"])


BAD_LINES = {
    "blank": (b"", "expected one JSON object", None),
    "truncated": (encode_request()[:-9], "expected one JSON object", None),
    "two objects": (encode_request() * 2, "expected one JSON object", None),
    "array": (b"[1]", "expected one JSON object", None),
    "infinite id": (b'{"id": 1e999}', "out of range", None),
    "deep": (b'{"id": %s}' % (b"[" * 400_000 + b"]" * 400_000), "nested too deep", None),
    "long": (b" " * (3 * MAX_REQUEST_BYTES) + encode_request(), "longer than the limit", None),
    "utf-16": (encode_request().decode().encode("utf-16"), "not UTF-8", None),
    "latin-1": (b'{"id": 7, "name": "\xe9"}', "not UTF-8", 7),
    "no cards": (b'{"id": 7}', "columns", 7),
    "bad card": (encode_request(id=7, stock=["ZZ"]), "ZZ", 7),
    "other game": (encode_request(id=7, game="pyramid"), "not of spider", 7),
    "illegal move": (encode_request(id=7, moves=["deal"]), "move 1", 7),
}


@pytest.mark.parametrize("name", BAD_LINES)
def test_stream_continues_after_bad_line(name):
    line, expected_cause, expected_id = BAD_LINES[name]
    error, hint = run_stream(line, encode_request(id="next"))
    assert expected_cause in error.pop("error")
    assert error == ({} if expected_id is None else {"id": expected_id})
    assert (hint["id"], hint["outcome"]) == ("next", "won")


def test_stream_responds_before_input_ends():
    with start_process("hint --stream", stdin=subprocess.PIPE) as process:
        for deal_id in range(2):
            print(json.dumps({"id": deal_id}), file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["id"] == deal_id
        process.stdin.close()
        assert process.wait() == 0


@pytest.mark.parametrize("option", ["--seeds 0", "--deal -", "--moves -", "--interactive"])
def test_stream_rejects_other_input_options(option):
    assert option.split()[0] in run_cli("hint --stream", option, status=2).stderr


def test_grade_returns_ids(working_directory):
    game, ids = solver.Board("pyramid", seed=0, passes=3).game, [*IDS[1:], "=A1"]
    rows = solver.solve("pyramid", range(20), passes=3, jobs=1)
    seeds = rows["seed"][rows["outcome"] == "won"]
    deals = [to_json_data(game, game.deal(seed)) | {"id": id_} for seed, id_ in zip(seeds, ids, strict=False)]
    (working_directory / "deals.json").write_text(json.dumps(deals))
    command = "grade --game pyramid --deal deals.json --jobs 1"
    assert [deal["id"] for deal in run_cli_json(command)] == ids
    csv_ids = [row["id"] for row in csv.DictReader(run_cli(command).stdout.splitlines())]
    assert csv_ids == ["0", str(2**63 + 1), "1.5", "", json.dumps(ids[4]), "'=A1"]
    graded = solver.grade("pyramid", deal="deals.json", jobs=1, out="results/grades")
    assert graded["id"].tolist() == ids
