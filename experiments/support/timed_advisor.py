"""A child process that times hints and reviews of Spider, with any release on PYTHONPATH.

It uses only the public API. Its input is a JSON list of `[kind, saved game]`, where the kind is `review` or
any other name for a hint. Its output is a JSON list with one row for each.
"""

import json
import sys
from time import process_time
from typing import Any

import solver


def measure_hint(board: solver.Board) -> dict[str, Any]:
    start_time = process_time()
    data: Any = board.hint().data
    return {**data["winnable"], "seconds": process_time() - start_time}


def measure_review(board: solver.Board) -> dict[str, Any]:
    start_time = process_time()
    bounds = board.review().attrs
    won_ply, lost_ply = bounds["last_winnable"], bounds["first_unwinnable"]
    return {
        "won_plies": 0 if won_ply is None else won_ply + 1,
        "lost_plies": 0 if lost_ply is None else len(board.moves) + 1 - lost_ply,
        "plies": len(board.moves) + 1,
        "seconds": process_time() - start_time,
    }


if __name__ == "__main__":
    rows, warm_kinds = [], set()
    for kind, text in json.load(sys.stdin):
        measure = measure_review if kind == "review" else measure_hint
        if kind not in warm_kinds:  # Load the kernels outside the timing.
            solver.Board("spider", seed=10**9).solve(search="dfs", budget=100)
            measure(solver.Board("spider", text))
            warm_kinds.add(kind)
        rows.append({"kind": kind, **measure(solver.Board("spider", text))})
    json.dump(rows, sys.stdout)
