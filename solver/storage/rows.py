"""The result of one deal, as a run stores it."""

from typing import Any, NamedTuple

from solver.core.referee import Referee
from solver.core.results import SearchResult
from solver.storage.run_key import SOLVER, RunKey

MAX_STORED_SEED = 2**63 - 1  # the `seed` column is int64


class ResultRow(NamedTuple):
    """One row of a run. The field names are the parquet columns (see docs/runs.md) and must not change."""

    game: str
    suits: int | None
    rules: str
    numbering: str
    player: str
    options: str
    seed: int
    outcome: str
    reason: str | None
    deal: str | None
    moves: str | None
    length: int | None
    cleared: int
    hidden: int
    nodes: int
    budget: int | None
    seconds: float
    version: str

    @classmethod
    def from_result(
        cls,
        run_key: RunKey,
        seed: int,
        deal: str | None,
        result: SearchResult,
        referee: Referee[Any],
        budget: int | None,
        seconds: float,
        version: str,
    ) -> ResultRow:
        """Create a row from `result`, which `referee` has replayed. If `deal` is None, omit the moves too.

        `seconds` is the CPU time of the calling thread; that of the result's other threads is added.
        """
        has_moves = result.outcome == "won" or run_key.player != SOLVER
        return cls(
            *run_key,
            seed,
            result.outcome,
            result.reason,
            deal,
            " ".join(result.moves) if has_moves and deal is not None else None,
            len(result.moves) if has_moves else None,
            referee.cleared_count,
            referee.hidden_count,
            result.nodes,
            budget,
            seconds + result.other_threads_seconds,
            version,
        )
