"""Self-play, which generates the training data of the value network."""

from typing import NamedTuple

import numpy as np

from experiments.training.candidates import select_candidates
from solver.core.jit.bits import mix_bits, shift_right
from solver.core.jit.decorators import kernel
from solver.core.jit.records import Array, allocate_aligned, copy_record
from solver.core.options import resolve_options
from solver.core.search_control import SearchControl
from solver.games.spider.engine.board import BOARD, DECK, encode_position
from solver.games.spider.engine.moves import has_unseen_top, is_won
from solver.games.spider.game import Spider
from solver.games.spider.network.value import predict_log_odds
from solver.games.spider.players.card_reveal import CARD_SAMPLE, sample_reveal
from solver.games.spider.players.evaluate import (
    WIN_LOG_ODDS,
    Evaluator,
    create_evaluator,
    scale_beam_width,
    search_best_leaf,
    to_probability,
)
from solver.games.spider.players.line_search import Planner, create_planner
from solver.games.spider.rules.position import Position

LEAVES_PER_DECISION = 4
BEFORE, AFTER = 0, 1
# Several leaves of one search, and the best leaf after each of them, on the same sampled reveal.
DECISION = np.dtype(
    [
        ("decks", DECK, (2, LEAVES_PER_DECISION)),  # By `BEFORE` or `AFTER` the reveal, then by leaf.
        ("boards", BOARD, (2, LEAVES_PER_DECISION)),
        # By the network that played: NaN for no leaf, and ±WIN_LOG_ODDS for a finished game.
        ("log_odds", "f4", (2, LEAVES_PER_DECISION)),
        ("next_index", "i4"),  # The decision that follows the first leaf, or -1.
        ("result", "f4"),  # The game's final win probability, or NaN if this decision was not played.
        ("is_deal", "?"),
    ],
    align=True,
)

_DECIDED_LOG_ODDS = 4.5  # Most games stop at this magnitude, with the net's estimate as their result.
_FULL_GAME_INTERVAL = 7  # On average, one game in this many is played to the end.
_GAMES_PER_WEAK_START = 5
_WEAK_PLAYERS = ("random", "greedy", "greedy", "tips", "tips")
_COMPARISON_LOG_ODDS_LIMIT = 3.5  # Beyond this magnitude, only the best leaf is recorded.
_ROW_SAMPLE_COUNT = 4  # A dealt row changes the value far more than one card, so it is sampled more often.
_CANDIDATE_COUNT, _CANDIDATE_MARGIN = 10, 0.8  # The alternatives are drawn from these; in log-odds.
_MAX_DECISIONS_PER_GAME = 150


class SelfPlay(NamedTuple):
    """The settings of one batch of games."""

    games: list[Spider]  # The variants, each repeated in proportion to its weight.
    restarts_per_game: int  # With few suits, most positions are decided and give little signal.
    width: int
    net: Array


class _Player(NamedTuple):
    planner: Planner
    evaluator: Evaluator
    width: int
    samples: Array
    candidates: Array
    leaf_boards: Array  # By candidate, as are the next two fields.
    reached_boards: Array
    log_odds: Array


@kernel
def _search_position(decks: Array, boards: Array, player: _Player, log_odds: float) -> tuple[int, int, float]:
    """Return the best leaf, the node count and the leaf's log-odds.

    `log_odds` is the estimate before the last reveal, and scales the beam width.
    """
    if is_won(decks[0], boards[0]):
        return -1, 0, WIN_LOG_ODDS
    width = scale_beam_width(
        decks[0], boards[0], player.width, min(log_odds, 0.0) if log_odds < _DECIDED_LOG_ODDS else log_odds
    )
    leaf, node_count = search_best_leaf(decks[0], boards[0], player.planner, player.evaluator, width, 2)
    return leaf, node_count, player.planner.values[leaf] if leaf >= 0 else -WIN_LOG_ODDS


@kernel
def _draw_leaves(decks: Array, player: _Player, candidate_count: int, is_deal: bool, seed: int) -> Array:
    """Return the best candidate of the kind `is_deal`, and random others of that kind.

    A flip and a deal share no sample, so their difference would be mostly noise.
    """
    indexes, count = np.empty(candidate_count, np.int64), 0
    for index in range(candidate_count):
        if has_unseen_top(decks[0], player.leaf_boards[index]) != is_deal:
            other = 1 + shift_right(mix_bits(seed + index), 1) % count if count else 0
            indexes[count] = indexes[other]
            indexes[other] = index
            count += 1
    return indexes[: min(count, LEAVES_PER_DECISION)]


@kernel
def _record_decision(
    decks: Array, player: _Player, indexes: Array, seed: int, sample_index: int, decisions: Array
) -> int:
    """Write the candidates `indexes` and their successors into `decisions[0]`.

    The first is searched last, so the planner holds its search. Return that search's node count.
    """
    decision, node_count, boards = decisions[0], 0, np.empty(1, BOARD)
    decision.is_deal = not has_unseen_top(decks[0], player.leaf_boards[indexes[0]])
    for slot in range(len(indexes) - 1, -1, -1):
        index, revealed_decks = indexes[slot], decision.decks[AFTER, slot : slot + 1]
        copy_record(decision.decks[BEFORE, slot], decks[0])
        copy_record(decision.boards[BEFORE, slot], player.leaf_boards[index])
        decision.log_odds[BEFORE, slot] = player.log_odds[index]
        copy_record(revealed_decks[0], decks[0])
        copy_record(boards[0], player.reached_boards[index])
        sample_reveal(revealed_decks[0], boards[0], player.samples[0], seed, sample_index, _ROW_SAMPLE_COUNT)
        leaf, node_count, log_odds = _search_position(
            revealed_decks, boards, player, player.log_odds[indexes[0]]
        )
        copy_record(decision.boards[AFTER, slot], player.planner.beam.boards[max(leaf, 0)])
        decision.log_odds[AFTER, slot] = log_odds
    return node_count


@kernel
def _play_episode(
    decks: Array,
    player: _Player,
    stop_log_odds: float,
    seed: int,
    decisions: Array,
    count: int,
) -> tuple[int, float]:
    """Play from the first candidate of `player` until the log-odds reach `stop_log_odds` in magnitude.

    Write to `decisions` from index `count`. Return the new count and the final win probability.
    """
    candidate_count, previous, log_odds = 1, -1, 0.0
    while candidate_count:
        seed, is_deal = mix_bits(seed), not has_unseen_top(decks[0], player.leaf_boards[0])
        other_indexes = _draw_leaves(decks, player, candidate_count, not is_deal, seed)
        if len(other_indexes):
            _record_decision(decks, player, other_indexes, seed, seed >> 8 & 3, decisions[count:])
            count += 1
        indexes = _draw_leaves(decks, player, candidate_count, is_deal, seed)
        node_count = 0
        # Play continues from the last sample, so a random stratum comes last.
        for offset in range(_ROW_SAMPLE_COUNT if is_deal and candidate_count > 1 else 1):
            sample_index = (seed + offset) % _ROW_SAMPLE_COUNT
            node_count = _record_decision(decks, player, indexes, seed, sample_index, decisions[count:])
            count += 1
        if previous >= 0:
            decisions[previous].next_index = count - 1
        previous, decks = count - 1, decisions[count - 1].decks[AFTER, :1]
        decisions[previous].result, log_odds = 0, decisions[previous].log_odds[AFTER, 0]
        if abs(log_odds) >= stop_log_odds:
            break
        capacity = _CANDIDATE_COUNT if abs(log_odds) < _COMPARISON_LOG_ODDS_LIMIT else 1
        candidate_count = select_candidates(
            decks,
            player.planner,
            player.evaluator,
            node_count,
            _CANDIDATE_MARGIN,
            player.candidates[:capacity],
            player.reached_boards,
        )
        for index in range(candidate_count):
            copy_record(player.leaf_boards[index], player.planner.beam.boards[player.candidates[index]])
            player.log_odds[index] = player.planner.values[player.candidates[index]]
    return count, to_probability(log_odds)


def sample_weak_leaf(game: Spider, seed: int, player: str, progress: float) -> Position | None:
    """Return the leaf that `player` reaches after the fraction `progress` of its reveals, or None."""
    deal = game.deal(seed)
    moves = game.expert.play(
        deal, player, resolve_options(game.players[player], {}, player), SearchControl()
    ).moves
    referee, reveal_indexes = game.referee(deal), []
    for index, move in enumerate(moves):
        hidden_count = referee.hidden_count
        if referee.replay([move]).hidden_count < hidden_count:
            reveal_indexes.append(index)
    if not reveal_indexes:
        return None
    index = reveal_indexes[int(progress * len(reveal_indexes))]
    view = game.referee(deal).replay(moves[:index]).view()
    return view if moves[index] == "deal" else game.referee(view).replay([moves[index]]).position()


def play_games(settings: SelfPlay, seeds: range) -> tuple[Array, list[float]]:
    """Play one game per seed, plus restarts. Return the decisions, and the results of `settings.games[0]`.

    A seed determines only the initial view; hidden cards are sampled as they are revealed.
    """
    random, count, results = np.random.default_rng(seeds[0]), 0, []
    decisions = np.zeros(_MAX_DECISIONS_PER_GAME * len(seeds) * (2 + settings.restarts_per_game), DECISION)
    decisions["log_odds"], decisions["next_index"], decisions["result"] = np.nan, -1, np.nan
    player = _Player(
        create_planner(4 * settings.width),
        create_evaluator(settings.net),
        settings.width,
        allocate_aligned(1, CARD_SAMPLE),
        np.zeros(_CANDIDATE_COUNT, np.int64),
        allocate_aligned(_CANDIDATE_COUNT, BOARD),
        allocate_aligned(_CANDIDATE_COUNT, BOARD),
        np.zeros(_CANDIDATE_COUNT),
    )

    def play_from(decks: Array, leaf_boards: Array) -> float:
        nonlocal count
        player.leaf_boards[0] = player.reached_boards[0] = leaf_boards[0]
        player.log_odds[0] = _evaluate_leaf(decks, leaf_boards, player.evaluator)
        stop_log_odds = WIN_LOG_ODDS if random.integers(_FULL_GAME_INTERVAL) == 0 else _DECIDED_LOG_ODDS
        start, seed = count, int(random.integers(2**62))
        count, result = _play_episode(decks, player, stop_log_odds, seed, decisions, count)
        decisions["result"][start:count] += result  # A decision that was not played stays NaN.
        return result

    for seed in seeds:
        game = settings.games[random.integers(len(settings.games))]
        decks, boards = encode_position(game.referee(game.deal(seed)).view(), game.rules["dealing"])
        leaf, _, _ = _search_position(decks, boards, player, 0.0)
        result = play_from(decks, player.planner.beam.boards[leaf : leaf + 1])
        results += [result] * (game is settings.games[0])
    # Restart from undecided leaves, with newly sampled hidden cards.
    variances = np.cosh(decisions["log_odds"][:count, BEFORE, 0].astype(float) / 2) ** -2
    for index in random.choice(count, settings.restarts_per_game * len(seeds), p=variances / variances.sum()):
        play_from(decisions["decks"][index, BEFORE, :1].copy(), decisions["boards"][index, BEFORE, :1].copy())
    # Hints and reviews also evaluate positions that the expert would never reach.
    for seed in seeds[::_GAMES_PER_WEAK_START]:
        game, weak_player = settings.games[random.integers(len(settings.games))], random.choice(_WEAK_PLAYERS)
        if weak_view := sample_weak_leaf(game, seed, str(weak_player), random.random() ** 1.5):
            play_from(*encode_position(weak_view, game.rules["dealing"]))
    return decisions[:count].copy(), results


@kernel
def _evaluate_leaf(decks: Array, boards: Array, evaluator: Evaluator) -> float:
    """Return the net's log-odds for `boards[0]`."""
    return predict_log_odds(decks[0], boards[0], evaluator.net, evaluator.features[0], evaluator.layers[0])
