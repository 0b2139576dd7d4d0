"""The contract of `Game`, tested under the default rules and under each other value of each option."""

import ast
import pickle
import re
import subprocess
import sys
from dataclasses import fields, replace
from itertools import islice, product
from random import Random
from typing import get_args

import pytest

from solver.core.cards import UNKNOWN
from solver.core.errors import IllegalMoveError, InputError
from solver.core.limits import Limits
from solver.core.options import parse_options, resolve_options
from solver.core.results import MOVE_CAP, Proof
from solver.core.search_control import SearchControl
from solver.games import GAMES, get_game_class
from tests.cli_helpers import ROOT

LAYOUT_OPTION_NAMES = {"layout", "packs", "face-up"}  # They depend on each other, so `LAYOUTS` lists cases.
LAYOUTS = [{"layout": "6x4", "packs": 1, "face-up": True, "suits": 1}, {"layout": "2x20+6x4", "suits": 2}]


def iter_rule_variants(name):
    """Yield the game `name` with its default rules, then with each single non-default option value."""
    game_type = get_game_class(name)
    yield game_type()
    for option in game_type.rule_options:
        if option.name in LAYOUT_OPTION_NAMES:
            continue
        for value in option.choices or (True,):
            if value != option.default:
                yield game_type({option.name: value})


def format_test_id(value):
    return value if isinstance(value, str) else f"{value.name} {value.suits or ''} {value.serialized_rules}"


# Two goals that one deal can reach, and two that need several boards.
GOALS = [{"goal-cards": "3A"}, {"goal-score": 200}, {"goal-cards": "8A", "passes": 3}, {"goal-score": 2500}]
VARIANTS = [game for name in GAMES for game in iter_rule_variants(name)]
VARIANTS += map(get_game_class("spider"), LAYOUTS)
GOAL_VARIANTS = [get_game_class("pyramid")(goal) for goal in GOALS]
parametrize_games = pytest.mark.parametrize(
    "game", [get_game_class(name)() for name in GAMES], ids=format_test_id
)
parametrize_variants = pytest.mark.parametrize("game", VARIANTS, ids=format_test_id)
parametrize_hidden_card_games = pytest.mark.parametrize(
    "game", [game for game in VARIANTS if not game.explicit_rules and game.expert], ids=format_test_id
)
parametrize_hidden_card_variants = pytest.mark.parametrize(
    "game", [game for game in VARIANTS + GOAL_VARIANTS if game.expert], ids=format_test_id
)
parametrize_players = pytest.mark.parametrize(
    "game, player",
    [(game, name) for game in VARIANTS + GOAL_VARIANTS for name in game.players if name != "solver"],
    ids=format_test_id,
)


def build_fast_options(game, player):
    """Return the default options of `player`, but with the minimum effort."""
    overrides = {
        option.name: 1
        for option in game.players[player]
        if option.name == "effort" and not option.required_flag
    }
    return resolve_options(game.players[player], overrides, player)


def play_deal(game, player, position):
    return game.expert.play(position, player, build_fast_options(game, player), SearchControl())


def solve_deal(game, position, budget=100_000):
    return game.solver.solve(position, build_fast_options(game, "solver"), Limits(budget))


def iter_random_playout(game, seed, count=40):
    """Yield the referee at each of up to `count` positions of a game of random moves."""
    random, referee = Random(seed), game.referee(game.deal(seed))
    for _ in range(count):
        yield referee
        if not (moves := referee.legal_moves()):
            return
        referee.play(random.choice(moves))


def find_hidden_cards(position, view):
    """Return the cards of `position` that `view` masks, keyed by location: (field name, *indices)."""

    def walk(location, actual, visible):
        if isinstance(visible, tuple):
            for index, parts in enumerate(zip(actual, visible, strict=False)):
                yield from walk((*location, index), *parts)
        elif visible == UNKNOWN:
            yield location, actual

    names = [field.name for field in fields(position)]
    return dict(
        item for name in names for item in walk((name,), getattr(position, name), getattr(view, name))
    )


def with_cards(position, cards):
    """Return `position` with `cards` written at their locations, as `find_hidden_cards` keys them."""

    def put(pile, indices, card):
        if not indices:
            return card
        return (*pile[: indices[0]], put(pile[indices[0]], indices[1:], card), *pile[indices[0] + 1 :])

    for (name, *indices), card in cards.items():
        position = replace(position, **{name: put(getattr(position, name), indices, card)})
    return position


def find_unseen_cards(game, deal, moves):
    """Return the cards of `deal` that do not affect the view after `moves`, keyed by location."""
    view = game.referee(deal).replay(moves).view()

    def is_unobserved(location):
        try:
            return game.referee(with_cards(deal, {location: UNKNOWN})).replay(moves).view() == view
        except IllegalMoveError:
            return False

    return {
        p: card for p, card in find_hidden_cards(deal, game.referee(deal).view()).items() if is_unobserved(p)
    }


def uses_hidden_cards(game, get_moves, seed):
    """Return whether shuffling the unseen cards changes `get_moves(deal)` before the next reveal."""
    random, deal = Random(seed), game.deal(seed)
    moves = get_moves(deal)
    referee, reveals = game.referee(deal), []
    for count, move in enumerate(moves, 1):
        hidden = referee.hidden_count
        referee.play(move)
        if referee.hidden_count < hidden:
            reveals.append(count)
    segments = list(zip([0, *reveals], [*reveals, None], strict=True))
    for start, end in dict.fromkeys([segments[0], random.choice(segments)]):
        cards = find_unseen_cards(game, deal, moves[:start])
        assert len(cards) == game.referee(deal).replay(moves[:start]).hidden_count
        shuffled_deal = with_cards(
            deal, dict(zip(cards, random.sample(list(cards.values()), len(cards)), strict=True))
        )
        if get_moves(shuffled_deal)[:end] != moves[:end]:
            return True
    return False


def test_game_import_loads_no_numpy_or_numba():
    script = (
        "import sys; from solver.games import *; [get_game_class(name)().deal(0) for name in GAMES];"
        "print(*{'numpy', 'numba'} & set(sys.modules), end='')"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout == b""


@parametrize_variants
def test_game_round_trips_through_pickle_and_row(game):
    assert pickle.loads(pickle.dumps(game)).rules == game.rules
    assert pickle.loads(pickle.dumps(game.deal(3))) == game.deal(3)
    suits = {"suits": game.suits} if game.suits else {}
    assert type(game)(parse_options(game.serialized_rules) | suits).rules == game.rules
    with pytest.raises(InputError, match="--no-such-rule"):
        type(game)({"no-such-rule": 1})


@parametrize_games
def test_deal_is_determined_by_seed(game):
    for numbering, seeds in game.numberings.items():
        deals = [game.deal(seed, numbering) for seed in (seeds[0], seeds[1], seeds[-1], seeds[0])]
        assert len(set(deals)) == 3 and deals[0] == deals[3]
        assert all(map(game.is_fully_known, deals))


@parametrize_variants
def test_position_and_view_round_trip_through_text(game):
    for referee in iter_random_playout(game, 1):
        for position in referee.position(), referee.view():
            assert list(game.parse_positions(game.write(position).splitlines())) == [position]


@parametrize_variants
def test_referee_accepts_exactly_its_legal_moves(game):
    moves = {
        "",
        "nonsense",
        *game.move_examples,
        *(move for playout_referee in iter_random_playout(game, 2) for move in playout_referee.legal_moves()),
    }
    for referee in iter_random_playout(game, 2):
        position, legal = referee.position(), referee.legal_moves()
        assert len(set(legal)) == len(legal)
        for move in moves:
            trial = game.referee(position)
            if move in legal:
                assert move.split() == [move] and game.describe_move(position, move)
                assert trial.replay([move]).position() != position
                assert (
                    trial.hidden_count <= referee.hidden_count
                    and trial.cleared_count >= referee.cleared_count
                )
            else:
                with pytest.raises(IllegalMoveError, match=re.escape(f"move 1, {move}: ")):
                    trial.replay([move])
                assert trial.position() == position


@parametrize_variants
def test_view_masks_unseen_cards_and_preserves_legal_moves(game):
    for referee in iter_random_playout(game, 3):
        position, view = referee.position(), referee.view()
        assert len(find_hidden_cards(position, view)) == referee.hidden_count
        assert game.is_fully_known(view) == (referee.hidden_count == 0) and not game.list_unnamed_cards(view)
        assert game.referee(view).legal_moves() == referee.legal_moves()


@parametrize_variants
def test_layout_has_fixed_piles_and_every_card_in_play(game):
    initial_piles = game.build_layout(game.deal(3)).piles
    for referee in iter_random_playout(game, 3):
        piles = game.build_layout(referee.view()).piles
        assert [(pile.x, pile.y, pile.kind) for pile in piles] == [(p.x, p.y, p.kind) for p in initial_piles]
        assert not any(UNKNOWN in pile.cards[pile.face_down_count :] for pile in piles)
        in_play = sum(len(pile.cards) for pile in piles if pile.kind != "home")
        assert in_play + referee.cleared_count == sum(len(pile.cards) for pile in initial_piles)


@parametrize_variants
def test_solver_result_is_valid_and_independent_of_earlier_searches(game):
    first = [solve_deal(game, game.deal(seed)) for seed in range(3)]
    for seed, result in reversed(list(enumerate(first))):
        assert result.outcome in ("won", "unwinnable", "unknown") and result.nodes <= 100_000
        assert game.referee(game.deal(seed)).replay(result.moves).won == (result.outcome == "won")
        assert (result.reason is None) == (result.outcome == "won")
        assert (result.reason in get_args(Proof)) == (result.outcome == "unwinnable")
        repeated = solve_deal(game, game.deal(seed))
        assert (repeated.outcome, repeated.moves, repeated.nodes) == (
            result.outcome,
            result.moves,
            result.nodes,
        )


@parametrize_games
def test_stopped_solver_or_player_returns_unknown(game):
    deal = next(deal for deal in map(game.deal, range(200)) if solve_deal(game, deal).outcome == "won")
    result = solve_deal(game, deal, budget=1)
    assert (result.outcome, result.reason) == ("unknown", "budget")
    stopped = SearchControl()
    stopped.stop()
    for player in game.players:
        options = build_fast_options(game, player)
        if player == "solver":
            game.solver.compile_kernels(options)
            result = game.solver.solve(deal, options, Limits(game.solver.default_budget, control=stopped))
        else:
            game.expert.compile_kernels(player, options)
            result = game.expert.play(deal, player, options, stopped)
        assert (result.outcome, result.reason) == ("unknown", "timeout")


@parametrize_players
def test_player_result_matches_referee_and_is_deterministic(game, player):
    first = [play_deal(game, player, game.deal(seed)) for seed in range(2)]
    for seed, result in enumerate(first):
        referee = game.referee(game.deal(seed)).replay(result.moves)
        assert len(result.moves) <= MOVE_CAP
        assert result.outcome == ("won" if referee.won else "lost")
        assert result.reason in ((None,) if referee.won else ("stuck", "resigned", "move cap"))
    assert play_deal(game, player, game.deal(0)) == first[0]


@parametrize_players
def test_player_does_not_use_hidden_cards(game, player):
    for seed in (4, 5) if game.explicit_rules else range(4, 8):
        assert not uses_hidden_cards(game, lambda deal: play_deal(game, player, deal).moves, seed)


@parametrize_hidden_card_games
def test_hidden_card_check_detects_solver(game):
    assert any(uses_hidden_cards(game, lambda deal: solve_deal(game, deal).moves, seed) for seed in range(50))


@parametrize_hidden_card_variants
def test_generated_lines_end_at_first_reveal(game):
    *_, referee = iter_random_playout(game, 6, count=5)
    view = referee.view()
    lines = game.expert.generate_lines(view)
    assert lines
    for moves, end in lines[:20]:
        replayed = game.referee(view).replay(moves[:-1])
        assert replayed.hidden_count == referee.hidden_count
        assert replayed.replay(moves[-1:]).position() == end and replayed.hidden_count < referee.hidden_count


@parametrize_hidden_card_games
def test_ranked_lines_are_sorted_and_playable(game):
    deal = game.deal(7)
    view = game.referee(deal).view()
    lines = game.expert.rank_lines(view, 3, SearchControl())
    probabilities = [line.win_probability for line in lines]
    assert 1 <= len(lines) <= 3 and probabilities == sorted(probabilities, reverse=True)
    assert 0 <= probabilities[-1] and probabilities[0] <= 1

    true_referee, view_referee = (game.referee(start).replay(lines[0].moves) for start in (deal, view))
    unknown = find_hidden_cards(true_referee.position(), view_referee.position())
    still_hidden = find_hidden_cards(true_referee.position(), true_referee.view())
    revealed_cards = [card for location, card in unknown.items() if location not in still_hidden]
    assert len(game.list_unnamed_cards(view_referee.position())) == len(revealed_cards) > 0
    assert game.reveal_cards(view_referee.position(), revealed_cards) == true_referee.view()


def list_positions_before_win(game):
    deals = map(game.deal, range(100))
    wins = (
        (deal, result.moves) for deal in deals if (result := solve_deal(game, deal, 20_000)).outcome == "won"
    )
    return [game.referee(deal).replay(moves[:-1]).position() for deal, moves in islice(wins, 6)]


@parametrize_variants
def test_player_never_resigns_one_move_from_win(game):
    # Under some rules almost no deal is winnable, so fall back to positions from the default rules.
    last_positions = list_positions_before_win(game) or list_positions_before_win(type(game)())
    assert last_positions
    for position, player in product(last_positions, game.players):
        if player != "solver":
            result = play_deal(game, player, position)
            end = game.referee(position).replay(result.moves).position()
            assert not any(game.referee(end).replay([move]).won for move in game.referee(end).legal_moves())


@parametrize_players
def test_player_counts_expanded_nodes(game, player):
    if game.name != "pyramid" or player == "expert":
        assert play_deal(game, player, game.deal(0)).nodes > 0


@parametrize_variants
def test_sample_preserves_view_and_randomizes_unseen_cards(game):
    *_, referee = iter_random_playout(game, 8, count=12)
    view = referee.view()
    samples = [game.sample(view, Random(seed)) for seed in (1, 2, 1)]
    assert samples[0] == samples[2] and (samples[0] != samples[1]) == bool(referee.hidden_count)
    for sample in samples:
        assert game.is_fully_known(sample) and game.referee(sample).view() == view
        assert list(game.parse_positions(game.write(sample).splitlines())) == [sample]


@parametrize_hidden_card_games
def test_rng_seed_is_distinct_per_deal_and_independent_of_hidden_cards(game):
    deals = [game.deal(seed) for seed in range(20)]
    assert len({game.derive_rng_seed(deal, player_seed) for deal in deals for player_seed in (0, 1)}) == 40
    resampled_deal = game.sample(game.referee(deals[0]).view(), Random(0))
    assert resampled_deal != deals[0]
    assert game.derive_rng_seed(resampled_deal, 1) == game.derive_rng_seed(deals[0], 1)


def test_shared_modules_contain_no_game_specific_literals():
    """Match only whole string literals, so that sentences, such as examples in --help, are allowed."""
    games = [get_game_class(name)() for name in GAMES]
    options = {option.name for game in games for option in sum(game.players.values(), game.rule_options)}
    numberings = {name for game in games for name in game.numberings}
    shared_names = {"standard", "suits", "effort", "player-seed", "search", "undos", "layout"}
    game_specific_names = {*GAMES, *options, *numberings, "columns", "waste"} - shared_names
    occurrences = {
        (str(path.relative_to(ROOT)), node.value)
        for path in (ROOT / "solver").rglob("*.py")
        if path.relative_to(ROOT).parts[1] != "games"
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant) and node.value in game_specific_names
    }
    assert occurrences == {
        ("solver/storage/legacy.py", "pyramid"),  # what earlier releases did
        ("solver/core/parsing/seed_lists.py", "pysolfc"),  # how PySolFC writes its numbers
        ("solver/storage/seeds.py", "pysolfc"),
        ("solver/storage/seeds.py", "pysol"),
    }
