import time

import solver
from solver.core.clock import CLOCK
from solver.core.limits import Limits


def consume_cpu(seconds):
    deadline = time.thread_time() + seconds
    while time.thread_time() < deadline:
        pass


def test_limits_run_charges_nested_tasks_but_not_compilation_to_the_caller():
    def run_task(limits):
        consume_cpu(0.05)
        with CLOCK.pause():
            consume_cpu(0.5)
        limits.run(lambda _: consume_cpu(0.05))

    start = CLOCK.get_cpu_time()
    Limits().run(run_task)
    assert 0.1 <= CLOCK.get_cpu_time() - start < 0.5


class HintingPlayer(solver.Player):
    """Requests one hint, then resigns."""

    def choose(self, view, moves):
        solver.Board("pyramid", seed=1, passes=3).view().hint()


def test_row_seconds_include_the_hints_of_a_player():
    HintingPlayer.choose(None, None, None)  # compiles the kernels
    start = time.process_time()
    HintingPlayer.choose(None, None, None)
    hint_seconds = time.process_time() - start
    assert solver.solve("pyramid", 0, player=HintingPlayer, jobs=1)["seconds"][0] > hint_seconds / 3
