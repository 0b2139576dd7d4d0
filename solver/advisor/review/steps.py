"""Splitting of a game at card reveals, and evaluation of each segment on the cards seen before it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from solver.advisor.analyzer import Analyzer
from solver.advisor.review.winnability import WinnabilityBounds, find_winnability_bounds
from solver.core.errors import InputError
from solver.core.expert import LineEvaluation
from solver.core.game import Game
from solver.core.results import Line, count_common_moves


@dataclass(frozen=True)
class Step:
    """An evaluated segment. The next step's `best_chance` equals this step's `played_chance + luck`."""

    start_ply: int
    moves: Line
    best_line: Line  # the expert's line, or `moves` if they are at least as good
    best_chance: float
    played_chance: float
    luck: float = 0.0
    trial_count: int = 0  # rollouts behind the probabilities; 0 if they are not sampled

    @property
    def end_ply(self) -> int:
        return self.start_ply + len(self.moves)

    @property
    def mistake_cost(self) -> float:
        """Return the win probability that the played line loses against the best line."""
        return self.best_chance - self.played_chance

    @property
    def fork_ply(self) -> int:
        """Return the ply at which `moves` diverge from `best_line`."""
        return self.start_ply + count_common_moves(self.moves, self.best_line)

    @property
    def better_line(self) -> Line:
        """Return the part of `best_line` from `fork_ply`."""
        return self.best_line[self.fork_ply - self.start_ply :]


@dataclass(frozen=True)
class MoveSegment[P]:
    """The moves up to and including the next reveal, with the player's view before them."""

    start_ply: int
    view: P
    moves: Line
    reveals_card: bool  # False only after the game's last reveal
    is_resignation: bool = False  # an empty segment that ends a lost game


def evaluate_segments[P](
    analyzer: Analyzer[P], segments: list[MoveSegment[P]], on_segment: Callable[[int], None]
) -> tuple[list[Step], WinnabilityBounds | None]:
    """Evaluate `segments` until the timeout, calling `on_segment(start_ply)` to report progress.

    Return the steps, and the winnability bounds from the first fully known view (None if there is none).
    """
    steps, bounds = list[Step](), None
    for index, segment in enumerate(segments):
        on_segment(segment.start_ply)
        if analyzer.game.is_fully_known(segment.view):
            moves = [move for later_segment in segments[index:] for move in later_segment.moves]
            bounds = find_winnability_bounds(analyzer, segment.view, moves).shift_plies(segment.start_ply)
        new_steps = (
            list(_iter_solver_steps(analyzer, bounds, segments[index:]))
            if bounds
            else [evaluate_segment(analyzer, segment)]
        )
        steps += [] if analyzer.timed_out else new_steps
        if bounds or analyzer.timed_out:
            break
    for index, next_step in enumerate(steps[1:]):
        steps[index] = replace(steps[index], luck=next_step.best_chance - steps[index].played_chance)
    return [step for step in steps if step.moves or step.mistake_cost], bounds


def evaluate_moves[P](analyzer: Analyzer[P], position: P, moves: Line) -> Step | None:
    """Evaluate `moves` up to the first reveal of an unknown card, using every card known in `position`.

    Return None after a timeout, if the game has no expert, or if every card is known and the solver does not
    prove that one of `moves` loses.
    """
    game, referee, step = analyzer.game, analyzer.game.referee(position), None
    reveal_plies = (
        ply for ply, move in enumerate(moves, 1) if game.list_unnamed_cards(referee.replay([move]).position())
    )
    reveal_ply = next(reveal_plies, None)
    segment = MoveSegment(0, position, moves[:reveal_ply], reveal_ply is not None)
    if not game.is_fully_known(position):
        with suppress(InputError):
            step = evaluate_segment(analyzer, segment)
    elif (bounds := find_winnability_bounds(analyzer, position, moves)).first_unwinnable:
        step = next(_iter_solver_steps(analyzer, bounds, [segment]), None)
    return None if analyzer.timed_out else step


def iter_segments[P](
    game: Game[P], start: P, moves: Sequence[str], is_lost: bool
) -> Iterator[MoveSegment[P]]:
    """Yield the segments of a game. The last may be empty, and none follows an unnamed face-up card.

    If `is_lost`, the last segment is a resignation, which forfeits the remaining win probability.
    """
    referee, start_ply = game.referee(start), 0
    view, hidden_count = game.infer_unknown_cards(referee.view()), referee.hidden_count
    for ply, move in enumerate(moves):
        if ply == start_ply and (locations := game.list_unnamed_cards(view)):
            raise InputError(
                f"a card that lies face up before move {ply + 1} is typed as ?? ({locations[0]}); "
                "name every card that showed"
            )
        referee.play(move)
        if referee.hidden_count < hidden_count:
            yield MoveSegment(start_ply, view, tuple(moves[start_ply : ply + 1]), True)
            start_ply = ply + 1
            view = game.infer_unknown_cards(referee.view())
            hidden_count = referee.hidden_count
    if not game.list_unnamed_cards(view):
        if start_ply < len(moves) or not is_lost:
            yield MoveSegment(start_ply, view, tuple(moves[start_ply:]), reveals_card=False)
        if is_lost:
            yield MoveSegment(
                len(moves),
                game.infer_unknown_cards(referee.view()),
                (),
                reveals_card=False,
                is_resignation=True,
            )


def evaluate_segment[P](analyzer: Analyzer[P], segment: MoveSegment[P]) -> Step:
    """Compare `segment` with the expert's line from the same view."""
    return compare_segment_with_line(analyzer, segment, find_expert_line(analyzer, segment))


def find_expert_line[P](analyzer: Analyzer[P], segment: MoveSegment[P]) -> Line:
    """Return the expert's line from `segment.view`, or () if `segment` wins the game."""
    expert, referee = analyzer.game.require_calibrated_expert("a review"), analyzer.game.referee(segment.view)
    return (
        () if referee.replay(segment.moves).won else expert.choose_line(segment.view, analyzer.limits.control)
    )


def compare_segment_with_line[P](analyzer: Analyzer[P], segment: MoveSegment[P], best_line: Line) -> Step:
    """Return a step with the win probabilities after `best_line` and after `segment.moves`."""
    game, view, moves = analyzer.game, segment.view, segment.moves
    expert, control = game.require_calibrated_expert("a review"), analyzer.limits.control

    def evaluate_line(view: P, line: Line) -> LineEvaluation:
        return expert.evaluate_lines(view, [line], control)[0] if line else LineEvaluation((), 0.0)

    referee = game.referee(view).replay(moves)
    if not segment.reveals_card:
        advised = played = evaluate_line(view, best_line)
        if referee.won or segment.is_resignation:
            played = LineEvaluation(moves, float(referee.won))
        elif best_line[: len(moves)] != moves:
            played = evaluate_line(referee.position(), expert.choose_line(referee.position(), control))
    elif not best_line or game.referee(view).replay(best_line).position() == referee.position():
        advised = played = evaluate_line(view, best_line or moves)
    else:
        advised, played = expert.compare_lines(view, best_line, moves, control)
    if played.win_probability >= advised.win_probability:
        best_line, advised = moves, played
    return Step(
        segment.start_ply,
        moves,
        best_line,
        advised.win_probability,
        played.win_probability,
        trial_count=advised.trial_count,
    )


def _iter_solver_steps[P](
    analyzer: Analyzer[P], bounds: WinnabilityBounds, segments: list[MoveSegment[P]]
) -> Iterator[Step]:
    """Yield steps for fully known `segments`, with probability 1 or 0 at each ply that `bounds` decides.

    An undecided ply gets the expert's estimate. Without a calibrated expert, the steps end before it.
    """
    game, control = analyzer.game, analyzer.limits.control

    @cache
    def evaluate_ply(position: P, ply: int) -> LineEvaluation | None:
        if (win_probability := bounds.get_win_probability(ply)) is not None:
            return LineEvaluation((), win_probability)
        if game.expert is None or game.uncalibrated_reason:
            return None
        line = game.expert.choose_line(position, control)
        return game.expert.evaluate_lines(position, [line], control)[0] if line else LineEvaluation((), 0.0)

    for segment in segments:
        start_ply, moves = segment.start_ply, segment.moves
        if (advised := evaluate_ply(segment.view, start_ply)) is None:
            return
        played = evaluate_ply(game.referee(segment.view).replay(moves).position(), start_ply + len(moves))
        best_line = advised.moves
        if bounds.last_winnable is not None and start_ply <= bounds.last_winnable:
            best_line = moves[: bounds.last_winnable - start_ply] + bounds.solution
            if played is None and (solved_moves := moves[: bounds.last_winnable - start_ply]):
                yield Step(start_ply, solved_moves, solved_moves, 1.0, 1.0)
        if played is None:
            return
        played_chance = 0.0 if segment.is_resignation else played.win_probability
        if played_chance >= advised.win_probability:
            yield Step(start_ply, moves, moves, played_chance, played_chance)
        else:
            yield Step(start_ply, moves, best_line, advised.win_probability, played_chance)
