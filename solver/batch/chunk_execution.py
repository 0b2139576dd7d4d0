"""Execution of one chunk of deals on a worker, producing verified rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from solver.batch.settings import RunSettings
from solver.core.clock import CLOCK
from solver.core.errors import SolverError
from solver.core.limits import Limits
from solver.core.results import SearchResult
from solver.core.search_control import SearchControl
from solver.core.verification import solve_within_memory, verify_result
from solver.storage.rows import ResultRow
from solver.storage.run_key import SOLVER

MAX_CHUNK_SECONDS = 1.0  # deals not started by then are requeued, so that rows are saved regularly


class Chunk(NamedTuple):
    """A worker's unit of work."""

    seeds: Sequence[int]
    positions: Sequence[Any] | None = None  # one per seed, for typed deals
    thread_count: int = 1


class ChunkResult(NamedTuple):
    """The rows for a prefix of a chunk's seeds, and the error that ended the chunk, if any."""

    rows: list[ResultRow]
    error_message: str | None = None


class CancellationToken:
    """Lets another thread cancel a chunk during a deal, or read that deal's progress from `control`."""

    def __init__(self) -> None:
        self.is_cancelled = False
        self.control = SearchControl()

    def cancel(self) -> None:
        self.is_cancelled = True
        self.control.stop()


def run_chunk(settings: RunSettings, chunk: Chunk, cancellation: CancellationToken) -> ChunkResult:
    """Solve or play the deals of `chunk` until the end, an error, cancellation or `MAX_CHUNK_SECONDS`."""
    game, run_key, version = settings.game, settings.run_key, settings.version
    limits, deadline = replace(settings.limits, threads=chunk.thread_count), CLOCK.now() + MAX_CHUNK_SECONDS
    rows: list[ResultRow] = []
    for index, seed in enumerate(chunk.seeds):
        # With a timeout each deal gets a new control, so that a late timeout cannot stop the next deal.
        if not rows or limits.timeout:
            cancellation.control = SearchControl()
            limits = replace(limits, control=cancellation.control)
        if cancellation.is_cancelled or (rows and CLOCK.now() > deadline):
            break
        start_time = CLOCK.get_cpu_time()
        position = chunk.positions[index] if chunk.positions else game.deal(seed, settings.numbering)
        referee = game.referee(position)
        try:
            with limits.enforce_timeout():
                result = verify_result(_solve_or_play(settings, position, limits), referee)
        except SolverError as error:
            return ChunkResult(rows, f"seed {seed}: {error}")
        except MemoryError:
            return ChunkResult(rows, f"seed {seed}: out of memory; try fewer --jobs")
        if cancellation.is_cancelled and result.outcome == "unknown":
            break
        deal, seconds = (
            game.write(position) if settings.stores_games else None,
            CLOCK.get_cpu_time() - start_time,
        )
        rows.append(
            ResultRow.from_result(run_key, seed, deal, result, referee, settings.budget, seconds, version)
        )
    return ChunkResult(rows)


def _solve_or_play(settings: RunSettings, position: Any, limits: Limits) -> SearchResult:
    game, options = settings.game, settings.options
    if settings.player == SOLVER:
        return solve_within_memory(game, position, options, limits)
    if settings.plugin:
        return settings.plugin.play_game(game, position, options, limits)
    return settings.expert.play(position, settings.player, options, limits.control)
