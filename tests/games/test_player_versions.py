"""Pins each built-in player's games to its version.

If a player's games change, increment its version in the game's `expert.py`, then pin the new pair here.
Never change only the digest: stored runs would be pooled with those of a different player.
"""

import hashlib

import pytest

import solver
from solver.batch.settings import create_settings
from solver.core.search_control import SearchControl
from solver.games import GAMES, get_game_class

SEED_COUNTS = {"random": 10, "greedy": 20, "tips": 2, "expert": 2}
PLAYER_PINS = [
    ("spider", {"suits": 2}, "random", {}, "v2", "492d23d9"),
    ("spider", {"suits": 1}, "greedy", {}, "v1", "94a2a5ae"),
    ("spider", {"suits": 4}, "tips", {}, "v1", "c1d5f58f"),
    ("spider", {"suits": 4}, "expert", {}, "v5.c460b9ad", "692a04b1"),
    ("spider", {"suits": 2}, "expert", {}, "v5.9ec5a263", "6fec1b70"),
    ("spider", {"suits": 1}, "expert", {}, "v5.a6387f13", "844438b5"),
    ("spiderette", {"suits": 4}, "expert", {"player-seed": 1, "undos": 3}, "v5.c460b9ad", "829a03e1"),
    ("pyramid", {"passes": 3}, "random", {}, "v2", "f4b5f175"),
    ("pyramid", {"passes": 3}, "greedy", {}, "v2", "87c1baec"),
    ("pyramid", {"passes": 3}, "expert", {}, "v2", "37e6fac8"),
    ("pyramid", {"passes": 1}, "expert", {}, "v2", "455cc19c"),
]
JUDGE_PINS = [("spider", "v1", "bfef8a15"), ("pyramid", "v1", "f677d12b")]


def compute_digest(games):
    return hashlib.sha256(repr(games).encode()).hexdigest()[:8]


@pytest.mark.parametrize(("name", "rules", "player", "options", "version", "expected_digest"), PLAYER_PINS)
def test_player_games_match_pinned_version(name, rules, player, options, version, expected_digest):
    game = get_game_class(name)(rules)
    settings = create_settings(game, player=player, options=options)
    deals = map(game.deal, range(SEED_COUNTS[player] * (5 if name == "pyramid" else 1)))
    played = [game.expert.play(deal, player, settings.options, SearchControl()).moves for deal in deals]
    assert (settings.version, compute_digest(played)) == (f"{solver.__version__}+{version}", expected_digest)


@pytest.mark.parametrize(("name", "version", "expected_digest"), JUDGE_PINS)
def test_judge_lines_match_pinned_version(name, version, expected_digest):
    game = get_game_class(name)()
    views = (game.referee(game.deal(seed)).view() for seed in range(10))
    lines_per_view = [[line for line, _ in game.expert.generate_lines(view)] for view in views]
    assert game.expert.get_player_version("judge") == version
    assert compute_digest(lines_per_view) == expected_digest


def test_every_player_is_pinned():
    games = {name: get_game_class(name)() for name in GAMES}
    players = {(type(game.expert), player) for game in games.values() for player in game.players}
    assert {pair for pair in players if pair[1] != "solver"} == {
        (type(games[name].expert), player) for name, _, player, *_ in PLAYER_PINS
    }
