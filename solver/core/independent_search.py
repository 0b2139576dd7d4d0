"""An exhaustive search that uses only the referee, to check a proof of loss independently of the solver."""

from solver.core.game import Game
from solver.core.results import SearchResult

DEFAULT_BUDGET = 200_000  # positions

# Upper bounds on memory use, in bytes.
_KEY_OVERHEAD = 160  # the header of a `bytes` object, and its share of a set that is being resized
_STACK_FRAME_SIZE = 8192  # a position and its legal moves


def search_independently[P](game: Game[P], start: P, budget: int, memory: int) -> SearchResult:
    """Play every legal move in every position reachable from the fully known `start`, depth first.

    Nothing is pruned but repeated positions. The outcome is `unknown` if there are more than `budget`
    positions, or if they need more than `memory` bytes.
    """
    referee = game.referee(start)
    if referee.won:
        return SearchResult("won")
    start = referee.position()
    visited_keys, visited_bytes = {game.compute_position_key(start)}, 0
    stack = [("", start, iter(referee.legal_moves()))]  # the move to a position, and its untried moves
    while stack:
        _, position, untried_moves = stack[-1]
        if (move := next(untried_moves, None)) is None:
            stack.pop()
            continue
        referee = game.referee(position)
        referee.play(move)
        successor = referee.position()
        if (key := game.compute_position_key(successor)) in visited_keys:
            continue
        if referee.won:
            return SearchResult("won", (*(frame[0] for frame in stack[1:]), move), len(visited_keys))
        if len(visited_keys) >= budget:
            return SearchResult("unknown", (), len(visited_keys), "budget")
        visited_bytes += len(key) + _KEY_OVERHEAD
        if visited_bytes + len(stack) * _STACK_FRAME_SIZE > memory:
            return SearchResult("unknown", (), len(visited_keys), "memory")
        visited_keys.add(key)
        stack.append((move, successor, iter(referee.legal_moves())))
    return SearchResult("unwinnable", (), len(visited_keys), "search")
