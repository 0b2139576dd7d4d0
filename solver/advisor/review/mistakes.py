"""Selection of significant mistakes as practice exercises, and scoring of attempts at them."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from solver.advisor.analyzer import Analyzer
from solver.advisor.review.review import MAX_REPORTED_MISTAKES, MIN_MISTAKE_COST
from solver.advisor.review.steps import (
    MoveSegment,
    Step,
    compare_segment_with_line,
    evaluate_segments,
    find_expert_line,
    iter_segments,
)
from solver.core.game import Game
from solver.core.probability import compute_lower_bound
from solver.core.results import Line

STAGES = ("opening", "middle game", "endgame", "giving up")
OPEN_GAME_STAGE_PLIES = 15  # the length of a stage in a game without hidden cards


class MistakeSummary(NamedTuple):
    """The mistakes of one game."""

    stage_costs: list[float]  # win probability lost in each of `STAGES`; the sum matches the review
    exercise_steps: list[Step]  # worst first; each starts where its two lines diverge
    is_complete: bool  # False after a timeout


class AttemptScore(NamedTuple):
    step: Step | None  # the attempt compared with the better line; None if undecided
    is_correct: bool


def compute_error_margin(step: Step) -> float:
    """Return the largest mistake cost explained by model error plus the 95% sampling error of `step`."""
    if not (trial_count := step.trial_count):
        return MIN_MISTAKE_COST
    best_win_rate, played_loss_rate = step.best_chance, 1 - step.played_chance
    errors = (
        rate - compute_lower_bound(rate * trial_count, trial_count)
        for rate in (best_win_rate, played_loss_rate)
    )
    return MIN_MISTAKE_COST + math.hypot(*errors)


def summarize_mistakes[P](
    analyzer: Analyzer[P], start: P, moves: Sequence[str], is_lost: bool
) -> MistakeSummary:
    """Sum a game's mistake costs by stage, and select exercises. See `iter_segments` for `is_lost`."""
    game, stage_costs, exercise_steps = analyzer.game, [0.0] * len(STAGES), []
    start = game.infer_unknown_cards(start)
    for step, is_proved in _iter_costly_steps(analyzer, list(iter_segments(game, start, moves, is_lost))):
        stage_costs[_get_stage_index(game, start, moves, step)] += step.mistake_cost
        # The extra margin ensures that repeating the played line is never scored as correct.
        if (
            step.end_ply > step.fork_ply
            and is_proved
            and step.mistake_cost >= compute_error_margin(step) + MIN_MISTAKE_COST
        ):
            exercise_steps.append(_build_exercise_step(game, start, moves, step))
    exercise_steps.sort(key=lambda step: -step.mistake_cost)
    return MistakeSummary(stage_costs, exercise_steps[:MAX_REPORTED_MISTAKES], not analyzer.timed_out)


def is_complete_attempt[P](game: Game[P], view: P, moves: Line) -> bool:
    """Return whether `moves` complete an attempt from `view`.

    An attempt ends at a reveal, at the end of the game or, if every card is known, at an irreversible move.
    """
    if not moves:
        return False
    referee = game.referee(view).replay(moves[:-1])
    before, after = referee.position(), referee.replay(moves[-1:]).position()
    if game.list_unnamed_cards(after) or referee.won or not (legal_moves := referee.legal_moves()):
        return True
    reverse_moves = (move for move in legal_moves if game.referee(after).replay([move]).position() == before)
    return game.is_fully_known(game.infer_unknown_cards(view)) and not any(reverse_moves)


def score_attempt[P](analyzer: Analyzer[P], view: P, better_line: Line, moves: Line) -> AttemptScore:
    """Evaluate `moves` as a review would. They are correct unless significantly worse than `better_line`."""
    game, view = analyzer.game, analyzer.game.infer_unknown_cards(view)
    if not game.is_fully_known(view):
        reveals = bool(game.list_unnamed_cards(game.referee(view).replay(moves).position()))
        step = compare_segment_with_line(analyzer, MoveSegment(0, view, moves, reveals), better_line)
        if analyzer.timed_out:
            return AttemptScore(None, False)
        return AttemptScore(step, step.mistake_cost < compute_error_margin(step))
    follows_better_line = better_line[: len(moves)] == moves
    outcome = (
        "won" if follows_better_line else analyzer.solve(view, game.solver.default_budget, moves).outcome
    )
    step = Step(0, moves, better_line, 1.0, float(outcome == "won"))
    return AttemptScore(None if outcome == "unknown" else step, outcome == "won")


def _iter_costly_steps[P](
    analyzer: Analyzer[P], segments: list[MoveSegment[P]]
) -> Iterator[tuple[Step, bool]]:
    """Yield `(step, is_proved)` for each possible mistake, without evaluating the other segments.

    `is_proved` is False if every card is known and the solver found no win after the move, but no proof.
    """
    game = analyzer.game
    for index, segment in enumerate(segments):
        if game.is_fully_known(segment.view):
            steps, bounds = evaluate_segments(analyzer, segments[index:], lambda ply: None)
            decided_plies = bounds and (bounds.last_winnable, bounds.first_unwinnable)
            for step in steps:
                if step.mistake_cost:
                    yield step, decided_plies == (step.fork_ply, step.fork_ply + 1)
            return
        best_line = find_expert_line(analyzer, segment)
        final_positions = {
            game.referee(segment.view).replay(line).position() for line in (best_line, segment.moves)
        }
        if len(final_positions) > 1:
            step = compare_segment_with_line(analyzer, segment, best_line)
            if analyzer.timed_out:
                return
            yield step, True


def _build_exercise_step[P](game: Game[P], start: P, moves: Sequence[str], step: Step) -> Step:
    """Return the part of `step` from its fork ply, with both lines truncated at their first reveal."""
    view = game.referee(start).replay(moves[: step.fork_ply]).view()
    played_line, referee = step.moves[step.fork_ply - step.start_ply :], game.referee(view)
    reveal_plies = (
        ply
        for ply, move in enumerate(step.better_line, 1)
        if game.list_unnamed_cards(referee.replay([move]).position())
    )
    better_line = step.better_line[: next(reveal_plies, None)]
    played_line = played_line[:1] if game.is_fully_known(game.infer_unknown_cards(view)) else played_line
    return Step(
        step.fork_ply,
        played_line,
        better_line,
        step.best_chance,
        step.played_chance,
        trial_count=step.trial_count,
    )


def _get_stage_index[P](game: Game[P], start: P, moves: Sequence[str], step: Step) -> int:
    """Return the index in `STAGES` of `step`, by thirds of the hidden cards revealed, or else by ply."""
    if step.end_ply == step.fork_ply:
        return STAGES.index("giving up")
    initial_hidden_count = game.referee(start).hidden_count
    hidden_count = game.referee(start).replay(moves[: step.fork_ply]).hidden_count
    if not initial_hidden_count:
        return min(2, step.fork_ply // OPEN_GAME_STAGE_PLIES)
    return min(2, 3 * (initial_hidden_count - hidden_count) // initial_hidden_count)
