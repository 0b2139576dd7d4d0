"""Binary search for the ply at which a game with every card known became unwinnable."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from solver.advisor.analyzer import Analyzer
from solver.core.results import Line, SearchResult
from solver.core.solver import BlockadeProof


@dataclass(frozen=True)
class WinnabilityBounds:
    """The last ply that is solved and the first that is proved lost. The plies in between are undecided."""

    last_winnable: int | None = None
    solution: Line = ()  # from `last_winnable`
    first_unwinnable: int | None = None
    loss_proof: BlockadeProof | None = None  # for `first_unwinnable`, if a human-readable proof exists
    loss_result: SearchResult | None = None  # the solver's result for `first_unwinnable`

    def get_win_probability(self, ply: int) -> float | None:
        """Return 1 if `ply` is solved, 0 if it is proved lost, and None if it is undecided."""
        if self.last_winnable is not None and ply <= self.last_winnable:
            return 1.0
        return 0.0 if self.first_unwinnable is not None and ply >= self.first_unwinnable else None

    def shift_plies(self, offset: int) -> WinnabilityBounds:
        """Return a copy with `offset` added to both plies."""
        won_ply, lost_ply = (
            None if ply is None else ply + offset for ply in (self.last_winnable, self.first_unwinnable)
        )
        return replace(self, last_winnable=won_ply, first_unwinnable=lost_ply)


def find_winnability_bounds[P](
    analyzer: Analyzer[P],
    start: P,
    moves: Sequence[str],
    on_search: Callable[[int], None] = lambda ply: None,
) -> WinnabilityBounds:
    """Find the bounds for `moves` from `start`, calling `on_search(ply)` before each search.

    Binary search applies, because a solution extends to all earlier plies and a loss proof to all later ones.
    """
    game, referee = analyzer.game, analyzer.game.referee(start)
    budget = max(game.solver.hint_budget, game.solver.default_budget // 50)
    positions = [referee.position(), *(referee.replay([move]).position() for move in moves)]
    won_ply, lost_ply, undecided_plies = -1, len(positions), list[int]()
    solution: Line = ()
    loss_result = None
    ply: int | None = len(moves)
    while ply is not None:
        on_search(ply)
        result = analyzer.solve(positions[ply], budget)
        if result.outcome == "won":
            won_ply, solution = ply, result.moves
            # A move that starts the solution, or is reversible, needs no search.
            while won_ply < len(moves) and (
                derived := analyzer.derive_win_after_move(positions[won_ply], moves[won_ply], solution)
            ):
                won_ply, solution = won_ply + 1, derived.moves[1:]
        elif result.outcome == "unwinnable":
            lost_ply, loss_result = ply, result
        else:
            undecided_plies.append(ply)
        ply = choose_next_ply(won_ply, lost_ply, undecided_plies)
    bounds = WinnabilityBounds(won_ply, solution) if won_ply >= 0 else WinnabilityBounds()
    if lost_ply == len(positions):
        return bounds
    return replace(
        bounds,
        first_unwinnable=lost_ply,
        loss_proof=game.solver.find_loss_proof(positions[lost_ply]),
        loss_result=loss_result,
    )


def choose_next_ply(won_ply: int, lost_ply: int, undecided_plies: list[int]) -> int | None:
    """Return the midpoint of the unsearched gap after `won_ply`, else before `lost_ply`, else None."""
    between = [ply for ply in undecided_plies if won_ply < ply < lost_ply]
    gaps = (won_ply, min(between, default=lost_ply)), (max(between, default=won_ply), lost_ply)
    return next(((low + high) // 2 for low, high in gaps if high - low > 1), None)
