import json
import random

import pytest

import solver
from tests.cli_helpers import run_cli

CASES = [
    ("spider", {"suits": 1}),
    ("spider", {"suits": 4}),
    ("spiderette", {"suits": 2}),
    ("pyramid", {"passes": 3}),
]


def convert_to_json(game, text, *flags):
    return run_cli("deal --json --deal - --game", game, *flags, stdin=text).stdout


def build_spider_json(**changes):
    return json.dumps(json.loads(run_cli("deal --seeds 17 --json").stdout) | changes)


def test_json_keys_match_manual():
    data, position = json.loads(build_spider_json()), solver.deal("spider", 17).text().split("\n")
    assert (data["seed"], data["game"], data["suits"]) == (17, "spider", 4)
    assert position[0] == "1: <8H> <KD> <JH> <QS> <9C> JC"
    assert data["columns"][0] == {"down": ["8H", "KD", "JH", "QS", "9C"], "up": ["JC"]}
    assert data["stock"] == position[-1].split()[1:]


@pytest.mark.parametrize(("game", "rules"), CASES)
def test_json_round_trips_positions_views_and_saved_games(game, rules):
    flags, rng = [f"--{name} {value}" for name, value in rules.items()], random.Random(1)
    texts = []
    for seed, length in enumerate((0, 5, 40, 70)):
        board = solver.Board(game, seed=seed, **rules)
        while len(board.moves) < length and board.legal_moves():
            board.push(rng.choice(board.legal_moves()))
        texts += [board.text(), board.view().text(), str(board)]
    if game == "spider":
        won = solver.replay(solver.solve(game, 0, **rules))
        for _ in range(12):
            won.pop()
            texts += [won.text(), won.view().text()]
    lines = convert_to_json(game, "\n\n".join(texts), *flags)
    objects = list(map(json.loads, lines.splitlines()))
    expected = run_cli("deal --deal - --game", game, *flags, stdin="\n\n".join(texts)).stdout
    assert len(objects) == len(texts)
    for source in (lines, json.dumps(objects), json.dumps(objects, indent=2, sort_keys=True)):
        assert run_cli("deal --deal - --game", game, *flags, stdin=source).stdout == expected


def test_json_pyramid_accepts_rows_or_flat_list():
    data = json.loads(run_cli("deal --game pyramid --seeds 3 --json").stdout)
    rows = [data["pyramid"][row * (row + 1) // 2 :][: row + 1] for row in range(7)]
    for source in (data | {"pyramid": rows}, data["pyramid"] + data["stock"]):
        assert (
            solver.Board("pyramid", json.dumps(source, indent=1)).text() == solver.deal("pyramid", 3).text()
        )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (lambda: build_spider_json(game="pyramid"), "deal 2, line 2: this is a deal of 'pyramid'"),
        (lambda: build_spider_json(columns=[["KS"]]), 'deal 2, line 2: "columns" is a list of objects'),
        (lambda: build_spider_json(stock="KS"), "a pile must be a list"),
        (lambda: build_spider_json(stock=["KS # QS", {}]), "not a card"),
        (lambda: build_spider_json(suits=2), "deal 2, line 2: the cards are of 4 suits"),
        (lambda: build_spider_json().replace("8H", "8S", 1), "deal 2, line 2: wrong pack"),
        (lambda: build_spider_json(moves=["sideways"]), "deal 2, line 2: .*sideways"),
        (lambda: build_spider_json()[:-9], "not valid JSON"),
        (lambda: build_spider_json(seed=0).replace("0", "9" * 5000, 1), "line 2: not valid JSON"),
        (lambda: f"[7, {build_spider_json()}]", "line 2: '7' lies outside the JSON"),
        (lambda: "moves: deal", "outside the JSON"),
    ],
)
def test_json_error_has_deal_and_line_number(text, cause):
    with pytest.raises(solver.InputError, match=cause):
        solver.Board("spider", f"{build_spider_json()}\n{text()}", seed=0)
