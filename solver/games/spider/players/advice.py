"""Hints: the expert's best lines and their win probabilities, for any mix of known and unknown cards."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile

import numpy as np

from solver.core.expert import LineEvaluation
from solver.core.jit.records import Array
from solver.core.results import Line
from solver.core.search_control import SearchControl
from solver.games.spider.engine.board import decode_position, encode_position
from solver.games.spider.engine.moves import format_moves
from solver.games.spider.players.calibration import calibrate_log_odds
from solver.games.spider.players.card_reveal import determinize_deck
from solver.games.spider.players.evaluate import NOT_A_LEAF, WIN_LOG_ODDS
from solver.games.spider.players.options import CALIBRATED_LAYOUTS
from solver.games.spider.players.play import Dealer
from solver.games.spider.players.turns import ExpertPlayer
from solver.games.spider.rules.notation import DEAL
from solver.games.spider.rules.position import Position
from solver.games.spider.rules.referee import SpiderReferee, can_stack
from solver.games.spider.rules.unknown_cards import infer_unknown_cards, list_unknown_top_columns

MOVE_PENALTY = 0.001  # The relative gain in win probability that each extra move must bring.
_LOOKAHEAD_BONUS = 0.02  # The lead in win probability that another line needs over the expert's.
_EXTRA_LINE_COUNT = 3  # Lines evaluated in addition to the requested count.
_MAX_LEAVES_EXAMINED = 200
_ROLLOUT_COUNT, _ROLLOUT_EFFORT = 32, 3


def find_expert_line(view: Position, dealing: str, effort: int, control: SearchControl) -> Line:
    """Return the line that the expert plays from `view`, up to the next reveal."""
    decks, boards = encode_position(view, dealing)
    line, _ = ExpertPlayer(view, dealing, effort, control=control).plan_turn(decks, boards, 0)
    return _truncate_at_reveal(view, dealing, format_moves(line))


def rank_lines(
    view: Position,
    dealing: str,
    count: int,
    effort: int,
    control: SearchControl,
    allows_rollouts: bool = True,
) -> list[LineEvaluation]:
    """Return up to `count` distinct lines with their win probabilities, best first.

    Without `allows_rollouts`, the net also evaluates a `view` outside its training domain.
    """
    expert = ExpertPlayer(view, dealing, effort, control=control)
    decks, boards = encode_position(view, dealing)
    winning_line, _ = expert.find_winning_line(decks, boards)
    if len(winning_line):
        return [LineEvaluation(_truncate_at_reveal(view, dealing, format_moves(winning_line)), 1.0)][:count]
    lines = list(
        islice(
            _iter_distinct_lines(expert, decks, boards),
            count + _EXTRA_LINE_COUNT * is_in_training_domain(view),
        )
    )
    # The expert chose its line by looking past the reveal, which the estimates of the network do not.
    bonus = _LOOKAHEAD_BONUS * (expert.limits.sample_count > 0 and is_in_training_domain(view))
    candidates = sorted(
        evaluate_lines(view, dealing, lines, control, allows_rollouts),
        key=lambda advice: _score_advice(advice) + bonus * (advice.moves == lines[0]),
        reverse=True,
    )
    # Keep the list sorted by probability: drop a line that is only marginally better than an earlier one.
    ranked: list[LineEvaluation] = []
    for candidate in candidates:
        if not ranked or candidate.win_probability <= ranked[-1].win_probability:
            ranked.append(candidate)
    return ranked[:count]


def evaluate_lines(
    view: Position,
    dealing: str,
    lines: Sequence[Sequence[str]],
    control: SearchControl,
    allows_rollouts: bool = True,
) -> list[LineEvaluation]:
    """Return each line with its win probability and its rollout count, which is 0 if the net is used."""
    trial_count = _ROLLOUT_COUNT if allows_rollouts and not is_in_training_domain(view) else 0
    estimate, view = _estimate_by_rollouts if trial_count else _estimate_by_net, infer_unknown_cards(view)
    probabilities = {
        line: estimate(view, dealing, line, control) for line in dict.fromkeys(map(tuple, lines))
    }
    return [LineEvaluation(line, probabilities[line], trial_count) for line in map(tuple, lines)]


def decode_leaf(expert: ExpertPlayer, view: Position, leaf: int, decks: Array) -> tuple[float, Position]:
    """Return the log-odds and the position of node `leaf` of `expert`'s last search."""
    planner = expert.state.planner
    columns, down, stock = decode_position(decks, planner.beam.boards[leaf : leaf + 1])
    return float(planner.values[leaf]), replace(view, columns=columns, down=down, stock=stock)


def apply_line(position: Position, view: Position, dealing: str, line: Line) -> tuple[Position, Position]:
    """Play `line`, and return the resulting true position and the player's view of it."""
    true_position, known_position = (
        SpiderReferee(start, dealing).replay(line).position() for start in (position, view)
    )
    piles = zip(known_position.columns, true_position.columns, true_position.down, strict=True)
    columns = tuple(old[:down] + new[down:] for old, new, down in piles)
    return true_position, replace(true_position, columns=columns, stock=known_position.stock)


def _score_advice(advice: LineEvaluation) -> float:
    """Return the sort key of a line: its win probability, less a length penalty unless it is 1."""
    return advice.win_probability * (1 - MOVE_PENALTY * len(advice.moves) * (advice.win_probability < 1))


def _iter_distinct_lines(expert: ExpertPlayer, decks: Array, boards: Array) -> Iterator[Line]:
    """Yield the expert's chosen line, then the best alternatives with distinct structure keys."""
    best, node_count, _ = expert.search_leaves(decks, boards)
    values, steps = expert.state.planner.values[:node_count], expert.state.planner.beam.steps[:node_count]
    is_undecided = best >= 0 and expert.state.planner.values[best] < WIN_LOG_ODDS
    leaves: list[int] = np.flatnonzero(values != NOT_A_LEAF).tolist() if is_undecided else []
    leaves.sort(key=lambda leaf: 2 * MOVE_PENALTY * steps["length"][leaf] - values[leaf])
    best_by_signature = {steps["signature"][leaf]: leaf for leaf in reversed(leaves)}
    alternatives = [leaf for leaf in leaves if best_by_signature[steps["signature"][leaf]] == leaf]
    seen_keys = set()
    for leaf in [best, *alternatives[:_MAX_LEAVES_EXAMINED]]:
        line = _truncate_at_reveal(
            expert.view, expert.dealing, format_moves(expert.build_line(decks, boards, leaf))
        )
        key = _compute_structure_key(
            SpiderReferee(expert.view, expert.dealing)
            .replay(line[:-1] if line[-1:] == (DEAL,) else line)
            .position()
        )
        if line and key not in seen_keys:
            seen_keys.add(key)
            yield line


def _compute_structure_key(position: Position) -> Hashable:
    """Return a key that ignores in-order cards: the face-down counts and each pile's base card."""
    base_cards = [
        card
        for column, down in zip(position.columns, position.down, strict=True)
        for height, card in enumerate(column)
        if height == down or (height > down and not can_stack(card, column[height - 1]))
    ]
    return position.down, tuple(sorted(base_cards))


def _truncate_at_reveal(view: Position, dealing: str, line: Line) -> Line:
    """Truncate `line` after its first deal or revealed `UNKNOWN` card.

    A winning line that reveals no `UNKNOWN` card is returned whole.
    """
    referee, first_deal = SpiderReferee(view, dealing), len(line)
    for move_count, move in enumerate(line, 1):
        referee.play(move)
        if move == DEAL:
            first_deal = min(first_deal, move_count)
        if list_unknown_top_columns(referee.position()):
            return line[: min(move_count, first_deal)]
    return line if referee.won else line[:first_deal]


def _estimate_by_net(view: Position, dealing: str, line: Line, control: SearchControl) -> float:
    """Return the win probability after `line`, from the calibrated value network."""
    referee = SpiderReferee(view, dealing).replay(line[:-1])
    before = referee.position()
    after = referee.replay(line[-1:]).position()
    if referee.won:
        return 1.0
    expert = ExpertPlayer(view, dealing, control=control)
    if list_unknown_top_columns(after):
        leaf = before if line[-1:] == (DEAL,) else after
        return calibrate_log_odds(expert.evaluate_leaf(*encode_position(leaf, dealing)), leaf)
    # The line reveals no unknown card, so use the value of the expert's best continuation.
    decks, boards = encode_position(after, dealing)
    if len(expert.find_winning_line(decks, boards)[0]):
        return 1.0
    best, _, _ = expert.search_leaves(decks, boards)
    if best < 0:
        return 0.0
    log_odds, leaf = decode_leaf(expert, view, best, decks)
    if log_odds >= WIN_LOG_ODDS:
        return 1.0
    leaf_boards = expert.state.planner.beam.boards[best : best + 1].copy()
    return calibrate_log_odds(expert.evaluate_leaf(decks, leaf_boards), leaf)


def is_in_training_domain(view: Position) -> bool:
    """Return whether one of `CALIBRATED_LAYOUTS` deals at least the face-down cards and stock of `view`.

    The net was trained or checked only on such positions.
    """
    return any(
        len(view.columns) == len(layout.heights)
        and len(view.stock) <= layout.stock_size
        and all(down < height for down, height in zip(sorted(view.down), sorted(layout.heights), strict=True))
        for layout in CALIBRATED_LAYOUTS
    )


def _estimate_by_rollouts(view: Position, dealing: str, line: Line, control: SearchControl) -> float:
    """Return the smoothed win rate of rollouts after `line`. All lines share the determinizations."""
    decks, boards = encode_position(view, dealing)
    win_count = 0
    for seed in takewhile(lambda _: not control.stopped, range(_ROLLOUT_COUNT)):
        columns, down, stock = decode_position(determinize_deck(decks, seed), boards)
        true_position, known_position = apply_line(
            replace(view, columns=columns, down=down, stock=stock), view, dealing, line
        )
        expert = ExpertPlayer(known_position, dealing, _ROLLOUT_EFFORT, control=control)
        win_count += (
            Dealer(true_position, known_position, dealing, control).play_game(expert.plan_turn).outcome
            == "won"
        )
    return (win_count + 0.5) / (_ROLLOUT_COUNT + 1)
