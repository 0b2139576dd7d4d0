"""Compare the solver with Freecell Solver on PySolFC's Simple Simon deals, in one run.

The solver's time includes dealing and the referee. The peer is called as a library and initialized first,
so its time covers only parsing and search. Debian packages it as `freecell-solver-bin`.
"""

import ctypes
from collections.abc import Sequence
from ctypes.util import find_library
from itertools import batched
from time import process_time

import click
import pandas as pd

import solver
from experiments.support.doc_values import DocValues, format_cells, read_table
from experiments.support.harness import Harness, experiment_command
from solver.core.cards import CARD_NAMES
from solver.games.spider.game import SimpleSimon

PEER = "freecell-solver"
# The peer's preset for this game, with a high and a low position limit.
PEER_SETTINGS = ("-l the-last-mohican -mi 150000", "-l the-last-mohican -mi 5000")
DEAL_COUNT, QUICK_DEAL_COUNT = 2000, 12
BATCH_SIZE = 250  # deals; the programs take turns, so that a change in load affects them alike
_SOLVED = 0


@experiment_command
@click.option(
    "--first", type=click.IntRange(1), default=1, show_default=True, help="The first deal's number."
)
@click.option(
    "--setting", "settings", multiple=True, help="The peer's options, as for fc-solve; may be repeated."
)
def main(harness: Harness, first: int, settings: tuple[str, ...]) -> None:
    seeds = range(first, first + (QUICK_DEAL_COUNT if harness.quick else DEAL_COUNT))
    solver.solve("simple-simon", range(10**9, 10**9 + 50), jobs=1)  # Warm-up: load the kernels.
    if not (library := find_library(PEER)):
        click.echo(f"{PEER} is not installed, so only the solver is timed.", err=True)
    peer_trials: dict[str, list[tuple[set[int], float]]] = {
        setting: [] for setting in ((settings or PEER_SETTINGS) if library else ())
    }
    frames = []
    for batch in batched(seeds, BATCH_SIZE, strict=False):
        frames.append(solver.solve("simple-simon", batch, numbering="pysolfc", jobs=1, store="outcomes"))
        for setting, trials in peer_trials.items():
            trials.append(run_peer(batch, setting))
    rows = pd.concat(frames)
    counts = {outcome: int((rows["outcome"] == outcome).sum()) for outcome in ("won", "unwinnable")}
    table_rows = [{"program": "solve", **counts, "ms": 1000 * rows["seconds"].mean()}]
    for setting, trials in peer_trials.items():
        wins = {seed for batch_wins, _ in trials for seed in batch_wins}
        seconds = sum(batch_seconds for _, batch_seconds in trials)
        if missed := wins - set(rows["seed"][rows["outcome"] == "won"]):
            raise click.ClickException(f"{PEER} wins deals that the solver does not: {sorted(missed)}")
        ms = 1000 * seconds / len(seeds)
        table_rows.append({"program": f"{PEER} {setting}", "won": len(wins), "unwinnable": 0, "ms": ms})
    table = pd.DataFrame(table_rows).assign(deals=len(seeds))
    table["ratio"] = table["ms"] / table["ms"][0]
    harness.save_table("simple_simon_race", table, seeds=f"pysolfc {seeds[0]}-{seeds[-1]}")


def iter_doc_values() -> DocValues:
    solver_row, *peer_rows = read_table("simple_simon_race").to_dict("records")
    for name, peer in zip(("strong", "hasty"), peer_rows, strict=True):
        yield name, format_cells(solver_row["deals"], f"{solver_row['ms']:.2f} ms", f"{peer['ratio']:.1f}")
        yield f"{name}_wins", f"{peer['won']:,}"
    yield "wins", f"{solver_row['won']:,}"


def run_peer(seeds: Sequence[int], setting: str) -> tuple[set[int], float]:
    """Run Freecell Solver with the options `setting`, and return the won seeds and the CPU seconds."""
    library = ctypes.CDLL(find_library(PEER))
    library.freecell_solver_user_alloc.restype = ctypes.c_void_p
    peer = ctypes.c_void_p(library.freecell_solver_user_alloc())
    tokens = f"-g simple_simon {setting}".encode().split()
    known_parameters, error, last_argument = (ctypes.c_char_p * 1)(), ctypes.c_char_p(), ctypes.c_int()
    arguments = len(tokens), (ctypes.c_char_p * len(tokens))(*tokens), 0, known_parameters, None, None
    if library.freecell_solver_user_cmd_line_parse_args(
        peer, *arguments, ctypes.byref(error), ctypes.byref(last_argument)
    ):
        raise click.ClickException(f"{PEER} rejected --setting {setting!r}: {(error.value or b'').decode()}")
    wins, seconds = set(), 0.0
    for seed in seeds:
        columns = SimpleSimon().deal(seed, "pysolfc").columns
        text = "".join(" ".join(CARD_NAMES[card] for card in cards) + "\n" for cards in columns).encode()
        start_time = process_time()
        if library.freecell_solver_user_solve_board(peer, text) == _SOLVED:
            wins.add(seed)
        library.freecell_solver_user_recycle(peer)
        seconds += process_time() - start_time
    library.freecell_solver_user_free(peer)
    return wins, seconds
