"""The solver's entry point: run the scheduled attempts on a fully known position until one is conclusive."""

from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from itertools import islice
from typing import NamedTuple

import numpy as np

from solver.core.clock import CLOCK
from solver.core.jit.records import Array
from solver.core.limits import Limits
from solver.core.options import OptionValues
from solver.core.results import Outcome, Reason, SearchResult
from solver.core.search_control import NODES, SearchControl
from solver.games.spider.engine.board import encode_position
from solver.games.spider.engine.moves import format_moves
from solver.games.spider.rules.position import Position
from solver.games.spider.search.attempts import (
    Attempt,
    AttemptResult,
    BeamAttempt,
    ProofAttempt,
    ReachabilityAttempt,
)
from solver.games.spider.search.redundant_moves import remove_redundant_moves
from solver.games.spider.search.restart_schedule import (
    compute_beam_memory,
    iter_attempts,
    iter_beam_attempts,
    iter_narrow_attempts,
)
from solver.games.spider.search.shortening import apply_line, shorten_solution

_SERIAL_ATTEMPT_COUNT = 3  # these finish too quickly to gain from threads
_POLL_SECONDS = 0.05


def compile_kernels(position: Position, options: OptionValues) -> None:
    """Compile or load the kernels for `options`; the proof's only for `dfs`, since few deals need them."""
    decks, boards = encode_position(position, "standard")
    if options["search"] != "dfs" or options.get("shorten"):
        next(iter_narrow_attempts(0)).run(decks, boards, 1, SearchControl())
    remove_redundant_moves(decks, boards, np.zeros(0, np.int32))
    if options["search"] == "dfs":
        ProofAttempt(0).run(decks, boards, 1, SearchControl())
    if options.get("shorten"):
        apply_line(decks, boards, np.zeros(0, np.int32))


def solve_position(position: Position, dealing: str, options: OptionValues, limits: Limits) -> SearchResult:
    """Solve `position` under the dealing rule `dealing`.

    `options["search"]` is a value of `--search`, or `narrow` (for the expert) for `iter_narrow_attempts`
    only.
    """
    effort = options["effort"] if options.get("shorten") else 0
    runner = _AttemptRunner(position, dealing, limits, effort)
    search = options["search"]
    memory = limits.memory
    if search in ("beam", "narrow"):
        result = runner.run_attempts(
            iter_beam_attempts(position, memory) if search == "beam" else iter_narrow_attempts(memory), memory
        )
        return result or runner.build_result("unknown", reason="exhausted")
    result = None
    if search == "auto":
        result = runner.run_attempts(iter_attempts(position, memory), compute_beam_memory(position, memory))
    result = result or runner.run_attempts([ReachabilityAttempt(position), ProofAttempt(memory)], 0)
    return result or runner.build_result("unknown", reason="memory")


class _Task(NamedTuple):
    """An attempt that was submitted to a thread."""

    future: Future[AttemptResult]
    control: SearchControl
    memory: int  # bytes of beam buffers


class _AttemptRunner:
    """Runs attempts on one position, and tracks their total nodes and CPU time."""

    def __init__(self, position: Position, dealing: str, limits: Limits, effort: int) -> None:
        self.decks, self.boards = encode_position(position, dealing)
        self.limits = limits
        self.effort = effort  # for shortening; 0 disables it
        self.node_count = 0
        self.thread_seconds: list[float] = []

    def build_result(self, outcome: Outcome, reason: Reason | None = None) -> SearchResult:
        """Return a result without moves."""
        return SearchResult(
            outcome, (), min(self.node_count, self.limits.budget), reason, sum(self.thread_seconds)
        )

    def run_attempts(self, attempts: Iterable[Attempt], beam_memory: int) -> SearchResult | None:
        """Run `attempts` in order until one is conclusive or a limit is reached.

        Return None if they run out, or if a beam is exhausted while no proof is paused. The beams that run in
        parallel share `beam_memory` bytes.
        """
        is_proving = False
        with closing(self._iter_results(attempts, beam_memory)) as results:
            for result in results:
                self.node_count += result.node_count
                # A speculative attempt may have had more budget than it would get in a serial run.
                if self.node_count >= self.limits.budget:
                    return self.build_result("unknown", reason="budget")
                if result.solution is not None:
                    return self._build_win_result(result.solution)
                if result.proof:
                    return self.build_result("unwinnable", reason=result.proof)
                if self.limits.control.stopped:
                    return self.build_result("unknown", reason="timeout")
                if result.is_exhausted and not is_proving:
                    break
                is_proving = result.is_paused
        return None

    def _build_win_result(self, solution: Array) -> SearchResult:
        """Return the result for `solution`, without redundant moves, and shortened if `effort` is set."""
        solution, shortening_nodes = remove_redundant_moves(self.decks, self.boards, solution), 0
        if self.effort:
            solution, shortening_nodes = shorten_solution(
                self.decks, self.boards, solution, self.effort, self.limits
            )
        return SearchResult(
            "won", format_moves(solution), self.node_count + shortening_nodes, None, sum(self.thread_seconds)
        )

    def _iter_results(self, attempts: Iterable[Attempt], beam_memory: int) -> Generator[AttemptResult]:
        """Yield the results of `attempts`. With several threads, all but the first few run in parallel."""
        pending = iter(attempts)
        for attempt in pending if self.limits.threads == 1 else islice(pending, _SERIAL_ATTEMPT_COUNT):
            yield attempt.run(
                self.decks, self.boards, self.limits.budget - self.node_count, self.limits.control
            )
        if self.limits.threads > 1:
            yield from self._iter_parallel_results(pending, beam_memory)

    def _iter_parallel_results(
        self, pending: Iterable[Attempt], beam_memory: int
    ) -> Generator[AttemptResult]:
        """Yield the results in schedule order, while later attempts run speculatively in threads."""
        tasks: deque[_Task] = deque()
        with ThreadPoolExecutor(self.limits.threads) as executor:
            try:
                for attempt in pending:
                    memory = attempt.estimate_memory() if isinstance(attempt, BeamAttempt) else 0
                    while tasks and (
                        len(tasks) == 2 * self.limits.threads
                        or memory + sum(task.memory for task in tasks if not task.future.done()) > beam_memory
                    ):
                        yield self._pop_result(tasks)
                    control = SearchControl()
                    tasks.append(_Task(executor.submit(self._run_timed, attempt, control), control, memory))
                while tasks:
                    yield self._pop_result(tasks)
            finally:
                for task in tasks:
                    task.future.cancel()
                    task.control.stop()

    def _pop_result(self, tasks: deque[_Task]) -> AttemptResult:
        """Wait for the first of `tasks`, while relaying progress and cancellation, and remove it."""
        while not wait([tasks[0].future], _POLL_SECONDS).done:
            self.limits.control.array[NODES] = self.node_count + sum(task.control.nodes for task in tasks)
            if self.limits.control.stopped:
                tasks[0].control.stop()
        return tasks.popleft().future.result()

    def _run_timed(self, attempt: Attempt, control: SearchControl) -> AttemptResult:
        """Run `attempt` with the remaining node budget, and append its CPU time to `thread_seconds`."""
        start_time = CLOCK.get_cpu_time()
        result = attempt.run(self.decks, self.boards, self.limits.budget - self.node_count, control)
        self.thread_seconds.append(CLOCK.get_cpu_time() - start_time)
        return result
