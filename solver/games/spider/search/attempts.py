"""The kinds of attempt that the solver makes on a deal. `restart_schedule.py` orders them."""

from concurrent.futures import Future
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from solver.core.jit.records import Array
from solver.core.results import Proof
from solver.core.search_control import SearchControl
from solver.games.spider.engine.moves import LEAN
from solver.games.spider.proof import exhaustive_search
from solver.games.spider.proof.reachability import find_blockade
from solver.games.spider.rules.position import Position
from solver.games.spider.search import staged_beam
from solver.games.spider.search.buffer_pool import borrow_beam_memory, get_bytes_per_width

NO_LIMIT = 2**62
EXHAUSTION_WIDTH = 256  # a beam this wide that expands very few nodes has exhausted its search space

_PROBE_INTERVAL = 1500


class AttemptResult(NamedTuple):
    """The outcome of one attempt."""

    node_count: int
    solution: Array | None = None
    proof: Proof | None = None  # set if the position is unwinnable
    is_exhausted: bool = False  # the width never limited the beam, so a wider one cannot help
    is_paused: bool = False  # a later ProofAttempt can resume the search


@dataclass(frozen=True)
class BeamAttempt:
    """A sequence of beams, each guided by the penalties and checkpoints of the earlier ones."""

    plans: tuple[staged_beam.BeamPlan, ...]

    def estimate_memory(self) -> int:
        """Return an upper bound on the bytes that the largest of the beams uses."""
        return max(plan.width * get_bytes_per_width(plan.is_tapering) for plan in self.plans)

    def run(self, decks: Array, boards: Array, budget: int, control: SearchControl) -> AttemptResult:
        node_count = 0
        with borrow_beam_memory() as memory:
            workspace = memory.workspace
            for plan in self.plans:
                length, plan_nodes, _ = staged_beam.run_beam(
                    decks,
                    boards,
                    plan,
                    budget - node_count,
                    memory.get_buffers(plan),
                    control.array,
                    workspace,
                )
                node_count += plan_nodes
                if length >= 0:
                    return AttemptResult(node_count, workspace.line[:length].copy())
                is_exhausted = (
                    plan.width >= EXHAUSTION_WIDTH and plan_nodes < 4 * plan.width and not plan.flags & LEAN
                )
                if is_exhausted or node_count >= budget or control.stopped:
                    return AttemptResult(node_count, is_exhausted=is_exhausted)
        return AttemptResult(node_count)


@dataclass(frozen=True)
class ReachabilityAttempt:
    """A check of `position` with the reachability relaxation."""

    position: Position

    def run(self, decks: Array, boards: Array, budget: int, control: SearchControl) -> AttemptResult:
        return AttemptResult(0, proof="blockade" if find_blockade(self.position) else None)


class ProofAttempt:
    """Up to `max_nodes` nodes of exhaustive search in `memory` bytes, resumed from `previous` if given.

    The search solves constrained openings that beams miss, but is slow to finish a game. So the beam `probe`,
    if given, is run from its frontier every `_PROBE_INTERVAL` nodes.
    """

    def __init__(
        self,
        memory: int,
        max_nodes: int = NO_LIMIT,
        pruning: int = exhaustive_search.ALL_PRUNING,
        previous: ProofAttempt | None = None,
        probe: staged_beam.BeamPlan | None = None,
    ) -> None:
        self._memory, self._max_nodes, self._pruning, self._previous = memory, max_nodes, pruning, previous
        self._probe = probe
        self._paused_state: Future[exhaustive_search.SearchState | None] = Future()

    def run(self, decks: Array, boards: Array, budget: int, control: SearchControl) -> AttemptResult:
        paused_state = None
        try:
            state = (
                self._previous._paused_state.result()
                if self._previous
                else exhaustive_search.create_search_state(decks, self._memory)
            )
            if state is None:
                return AttemptResult(0)
            result = self._search(decks, boards, state, budget, control)
            paused_state = state if result.is_paused else None
            return result
        finally:
            self._paused_state.set_result(paused_state)

    def _search(
        self,
        decks: Array,
        boards: Array,
        state: exhaustive_search.SearchState,
        budget: int,
        control: SearchControl,
    ) -> AttemptResult:
        node_count, end_count = 0, min(budget, self._max_nodes)
        while node_count < end_count:
            max_nodes = min(end_count - node_count, _PROBE_INTERVAL if self._probe else NO_LIMIT)
            verdict, search_nodes, line = exhaustive_search.run_search(
                decks, boards, self._pruning, max_nodes, state, control.array
            )
            node_count += search_nodes
            if verdict != exhaustive_search.OVER_BUDGET:
                solution = line if verdict == exhaustive_search.WON else None
                proof: Proof | None = "search" if verdict == exhaustive_search.UNWINNABLE else None
                return AttemptResult(node_count, solution, proof)
            if self._probe and len(line) and node_count < budget:
                probe = BeamAttempt((self._probe._replace(salt=self._probe.salt + node_count),))
                result = probe.run(decks, state.boards[:1], budget - node_count, control)
                node_count += result.node_count
                if result.solution is not None:
                    return AttemptResult(node_count, np.concatenate([line, result.solution]))
        return AttemptResult(node_count, is_paused=True)


Attempt = BeamAttempt | ReachabilityAttempt | ProofAttempt
