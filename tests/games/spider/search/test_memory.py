"""Tests that beams, proofs and threads share one memory limit, and that small buffers are reused."""

import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest

from solver.core.limits import DEFAULT_MEMORY, Limits
from solver.core.search_control import SearchControl
from solver.games.spider.beam.weights import load_weights
from solver.games.spider.engine.board import encode_position
from solver.games.spider.game import SimpleSimon, Spider, Spiderette
from solver.games.spider.proof import exhaustive_search
from solver.games.spider.proof.transposition_table import create_table
from solver.games.spider.search.attempts import AttemptResult, BeamAttempt, ProofAttempt
from solver.games.spider.search.buffer_pool import borrow_beam_memory
from solver.games.spider.search.restart_schedule import DEFAULT_FLAGS, iter_attempts
from solver.games.spider.search.solve import solve_position
from solver.games.spider.search.staged_beam import BeamPlan

UNTOUCHED = -12345


@pytest.mark.parametrize("game", [Spider(), Spider({"layout": "8x5"}), Spiderette(), SimpleSimon()])
def test_iter_attempts_fits_widest_beam_and_proof_in_memory(game):
    attempts = list(islice(iter_attempts(game.deal(0), DEFAULT_MEMORY), 40))
    beam_memory = max(attempt.estimate_memory() for attempt in attempts if isinstance(attempt, BeamAttempt))
    proof_memory = max(attempt._memory if isinstance(attempt, ProofAttempt) else 0 for attempt in attempts)
    assert 0.99 * DEFAULT_MEMORY < beam_memory + proof_memory <= DEFAULT_MEMORY


def test_run_search_shares_memory_between_its_tables():
    # With 8 cards in the stock, the pooled game runs from the start.
    decks, boards = encode_position(Spider({"layout": "8x12"}).deal(10**9), "standard")
    memory = 2**17
    state = exhaustive_search.create_search_state(decks, memory)
    tables = state.table, state.pooled_game.table
    for table in tables:
        table[4:] = UNTOUCHED
    verdict, _, _ = exhaustive_search.run_search(
        decks, boards, exhaustive_search.ALL_PRUNING, 10**6, state, SearchControl().array
    )
    touched_bytes = [8 * (table != UNTOUCHED).sum() for table in tables]
    assert verdict == exhaustive_search.OUT_OF_MEMORY
    assert min(touched_bytes) > memory / 16 and 0.8 * memory < sum(touched_bytes) <= memory


def test_solve_position_shares_memory_between_threads(monkeypatch):
    running, totals, lock = [], [], threading.Lock()

    def run_attempt(attempt, decks, boards, budget, control):
        with lock:
            running.append(attempt.estimate_memory())
            totals.append((sum(running), len(running)))
        threading.Event().wait(0.01)
        with lock:
            running.remove(attempt.estimate_memory())
        return AttemptResult(1)

    monkeypatch.setattr(BeamAttempt, "run", run_attempt)
    solve_position(Spider().deal(0), "standard", {"search": "auto"}, Limits(20, threads=8))
    assert max(memory for memory, _ in totals) <= DEFAULT_MEMORY
    assert max(thread_count for _, thread_count in totals) > 1


def test_borrow_beam_memory_reuses_small_buffers_and_frees_large_ones():
    def borrow_boards(width):
        with borrow_beam_memory() as memory:
            return weakref.ref(
                memory.get_buffers(BeamPlan(load_weights("wide"), width, DEFAULT_FLAGS)).boards
            )

    with ThreadPoolExecutor(1) as executor:
        small_boards = executor.submit(borrow_boards, 10).result()()
    assert small_boards is not None and borrow_boards(20)() is small_boards
    assert borrow_boards(300)() is None


def test_create_table_reuses_storage_only_after_its_table_is_freed():
    table = create_table(2**20)
    storage = table.base
    assert create_table(2**20).base is not storage
    del table
    assert create_table(2**19).base is storage
