"""Hints: the expert's best lines, with win probabilities estimated by rollouts."""

from collections.abc import Iterator, Sequence
from itertools import islice
from operator import ne
from random import Random

import numpy as np

from solver.core.cards import UNKNOWN
from solver.core.expert import LineEvaluation
from solver.core.jit.records import Array
from solver.core.options import OptionValues
from solver.core.results import Line
from solver.core.search_control import SearchControl
from solver.games.pyramid.engine.deal import get_unseen_mask, load_deal
from solver.games.pyramid.engine.workspace import WORKSPACE
from solver.games.pyramid.players.determinization import fill_unknown_cards, sample_unknown_cards
from solver.games.pyramid.players.evaluate import LOST_SCORE, SAMPLES_PER_EFFORT
from solver.games.pyramid.players.expert import score_start_lines
from solver.games.pyramid.players.lines import find_winning_prefix, list_lines
from solver.games.pyramid.players.objectives import build_objective
from solver.games.pyramid.players.play import play_game
from solver.games.pyramid.players.rollouts import run_rollout
from solver.games.pyramid.rules.goals import parse_goal
from solver.games.pyramid.rules.position import Position
from solver.games.pyramid.rules.referee import PyramidReferee

HINT_NODE_BUDGET = 1_800_000  # for all rollouts of one hint: about a third of a second
_REVIEW_NODES_PER_LINE = 800_000
_MAX_ROLLOUTS = 1000  # per line
_RANKING_SAMPLE_COUNT = 8
_RANKING_EFFORT_FACTOR = 4  # A hint ranks lines with more effort than the expert spends in a game.


def rank_lines(
    view: Position,
    rules: OptionValues,
    max_count: int,
    effort: int,
    control: SearchControl,
    node_budget: int = HINT_NODE_BUDGET,
) -> list[LineEvaluation]:
    """Return up to `max_count` lines from `view`, by descending win probability.

    `node_budget` limits the rollouts. `effort` is the expert's, and applies to the choice of lines.
    """
    candidates = list_lines(view, rules)
    if not view.unknown_count:
        return [LineEvaluation(line, 1.0) for line in candidates[:max_count]]
    samples = sample_unknown_cards(view, rules["faces"], Random(0))
    scores = _sum_line_scores(view, rules, len(candidates), samples, _RANKING_EFFORT_FACTOR * effort)
    candidates = [candidates[line] for line in np.argsort(-scores, kind="stable")]
    if parse_goal(rules) and (scores == LOST_SCORE * _RANKING_SAMPLE_COUNT).all():
        # The goal is unreachable, so recommend the lines with which the expert maximizes progress.
        expert_lines = (find_expert_line(view, rules, effort, seed, control) for seed in range(max_count))
        candidates = [line for line in dict.fromkeys(expert_lines) if line]
        if (
            len(view.list_unseen_cards()) == view.unknown_count
        ):  # Otherwise an unsampled card set may reach the goal.
            return [LineEvaluation(line, 0.0) for line in candidates]
    if any(
        card != UNKNOWN for card in view.stock[1:]
    ):  # Known stock cards can make `list_lines` overflow and miss the win.
        candidates = (
            find_winning_prefix(view, fill_unknown_cards(view, next(samples)), rules, HINT_NODE_BUDGET // 4)
            + candidates
        )
    best_lines = list(islice(dict.fromkeys(candidates), max_count))
    evaluations = _estimate_lines(view, rules, best_lines, node_budget, control) if best_lines else []
    return sorted(evaluations, key=lambda entry: -entry.win_probability)


def find_expert_line(
    view: Position, rules: OptionValues, effort: int, seed: int, control: SearchControl
) -> Line:
    """Return the expert's moves from `view` up to the first reveal.

    Any sample of the unknown cards serves, because the expert's moves before a reveal ignore their order.
    """
    sampled_position = fill_unknown_cards(view, next(sample_unknown_cards(view, rules["faces"], Random(0))))
    moves = play_game(sampled_position, rules, "expert", {"effort": effort}, seed, control).moves
    referee = PyramidReferee(view, rules)
    for count, move in enumerate(moves, 1):
        referee.play(move)
        if referee.list_unnamed_cards() or referee.won:
            return moves[:count]
    return moves if referee.goal else ()  # with a goal, the moves maximize progress


def evaluate_lines(
    view: Position, rules: OptionValues, lines: Sequence[Sequence[str]], control: SearchControl
) -> list[LineEvaluation]:
    """Estimate the win probability of each of `lines`, with the node budget of a review."""
    return _estimate_lines(view, rules, lines, _REVIEW_NODES_PER_LINE * len(lines), control)


def _estimate_lines(
    view: Position,
    rules: OptionValues,
    lines: Sequence[Sequence[str]],
    node_budget: int,
    control: SearchControl,
) -> list[LineEvaluation]:
    """Estimate each line's win probability by paired rollouts within `node_budget`.

    The difference from the first line is shrunk towards 0 by its sampling variance.
    """
    samples = sample_unknown_cards(view, rules["faces"], Random(0))
    first_wins, *other_wins = _run_rollouts(view, rules, lines, samples, node_budget, control)
    probabilities = [_estimate_win_rate(first_wins)]
    for wins in other_wins:
        win_difference = sum(wins) - sum(first_wins)
        discordant_count = sum(map(ne, wins, first_wins, strict=True))
        shrinkage_weight = 1 - discordant_count / max(win_difference**2, discordant_count, 1)
        probabilities.append(
            probabilities[0] + shrinkage_weight * (_estimate_win_rate(wins) - probabilities[0])
        )
    return [
        _build_evaluation(view, rules, line, probability, len(first_wins))
        for line, probability in zip(lines, probabilities, strict=True)
    ]


def _run_rollouts(
    view: Position,
    rules: OptionValues,
    lines: Sequence[Sequence[str]],
    samples: Iterator[list[int]],
    node_budget: int,
    control: SearchControl,
) -> list[list[bool]]:
    """Return the rollout outcomes of each line. All lines use the same `samples`."""
    end_views = [PyramidReferee(view, rules).replay(line).position() for line in lines]
    wins: list[list[bool]] = [[] for _ in end_views]
    for seed, cards in enumerate(islice(samples, _MAX_ROLLOUTS)):
        for end_view, results in zip(end_views, wins, strict=True):
            won, node_count = run_rollout(end_view, cards, rules, seed, control)
            results.append(won)
            node_budget -= node_count
        if node_budget <= 0 or control.stopped:
            break
    return wins


def _estimate_win_rate(wins: list[bool]) -> float:
    """Return the win rate with a pseudocount of 0.25 per outcome, so that it is never 0 or 1."""
    return (sum(wins) + 0.25) / (len(wins) + 0.5)


def _build_evaluation(
    view: Position, rules: OptionValues, line: Sequence[str], probability: float, rollout_count: int
) -> LineEvaluation:
    """Return the evaluation of `line`, with probability 1 if the line itself wins."""
    is_win = PyramidReferee(view, rules).replay(line).won
    return (
        LineEvaluation(tuple(line), 1.0)
        if is_win
        else LineEvaluation(tuple(line), probability, rollout_count)
    )


def _sum_line_scores(
    view: Position, rules: OptionValues, line_count: int, samples: Iterator[list[int]], effort: int
) -> Array:
    """Return the score of each line of `list_lines`, summed over several `samples`."""
    workspace, scores = WORKSPACE, np.zeros(line_count, np.int64)
    buffers = workspace.get_buffers(SearchControl())
    for seed, cards in enumerate(islice(samples, _RANKING_SAMPLE_COUNT)):
        load_deal(workspace.deals, fill_unknown_cards(view, cards), rules)
        objective = build_objective(workspace.deals[0], view, parse_goal(rules))
        scores += score_start_lines(
            buffers, objective, get_unseen_mask(view), effort, effort * SAMPLES_PER_EFFORT, seed
        )
    return scores
