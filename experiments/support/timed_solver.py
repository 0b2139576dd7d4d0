"""A child process that solves Spider positions within a CPU time limit, with any release on PYTHONPATH.

It uses only the public API. Each input line is the JSON of `[position text, CPU seconds]`, and is answered
with that of `[outcome, solution length, CPU seconds used]`.
"""

import json
import sys
from time import process_time

import solver

TIMEOUT_MARGIN = 1.2  # over the wall-clock time that the CPU limit is expected to take


class TimedSolver:
    """Converts CPU limits to timeouts, by the machine's load during the last search that timed out."""

    def __init__(self) -> None:
        self._wall_per_cpu_second = 1.0

    def solve_within(self, text: str, max_seconds: float) -> tuple[str, int, float]:
        """Solve the position `text` until it is decided or has had at least `max_seconds` of CPU time."""
        board = solver.Board("spider", text)
        while True:
            timeout, start_time = TIMEOUT_MARGIN * self._wall_per_cpu_second * max_seconds, process_time()
            solution = board.solve(budget=10**12, timeout=timeout)
            seconds = process_time() - start_time
            if solution.reason == "timeout":
                self._wall_per_cpu_second = max(1.0, timeout / seconds)
            if solution.reason != "timeout" or seconds >= max_seconds:
                return solution.outcome, len(solution.moves), seconds


if __name__ == "__main__":
    solver.Board("spider", seed=10**9).solve()  # Warm-up: load the kernels of the beam and of the proof.
    solver.Board("spider", seed=10**9).solve(search="dfs", budget=100)
    timed_solver = TimedSolver()
    for line in sys.stdin:
        print(json.dumps(timed_solver.solve_within(*json.loads(line))), flush=True)
