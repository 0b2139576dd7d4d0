"""Running a search and verifying its result, which must precede displaying or storing it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from solver.core.errors import IllegalMoveError, SolverError
from solver.core.game import Game
from solver.core.limits import Limits
from solver.core.options import OptionValues
from solver.core.referee import Referee
from solver.core.results import MOVE_CAP, SearchResult


def solve_within_memory(
    game: Game[Any], position: Any, options: OptionValues, limits: Limits
) -> SearchResult:
    """Solve `position`, halving `limits.memory` after each `MemoryError`, down to 16 MiB.

    A search reserves its whole limit but touches only what it needs, so a lower limit usually suffices.
    """
    while limits.memory > 2**24:
        with suppress(MemoryError):
            return game.solver.solve(position, options, limits)
        limits = replace(limits, memory=limits.memory // 2)
    return game.solver.solve(position, options, limits)


def verify_result(result: SearchResult, referee: Referee[Any]) -> SearchResult:
    """Replay `result.moves` on `referee` and return `result`. Raise `SolverError` if it is invalid."""
    try:
        verify_moves(referee, result.outcome, result.moves)
    except IllegalMoveError as error:
        raise SolverError(f"the referee rejected a search result, which is a bug: {error}") from None
    return result


def verify_moves(referee: Referee[Any], outcome: str, moves: Sequence[str]) -> Referee[Any]:
    """Replay `moves` on `referee` and return it. Raise `IllegalMoveError` unless they give `outcome`."""
    if referee.replay(moves).won != (outcome == "won"):
        raise IllegalMoveError(
            f"the outcome is {outcome}, but the moves {'win' if referee.won else 'do not win'}"
        )
    if outcome == "lost" and len(moves) > MOVE_CAP:
        raise IllegalMoveError(f"the lost game has {len(moves):,} moves; expected at most {MOVE_CAP:,}")
    return referee
