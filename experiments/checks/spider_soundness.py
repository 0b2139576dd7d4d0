"""Check the soundness of the relaxations: none may prove a winnable position lost."""

from collections import Counter
from collections.abc import Iterator
from random import Random

import click
import pandas as pd

from experiments.support.doc_values import DocValues, format_table, read_table
from experiments.support.harness import Harness, experiment_command
from experiments.support.relaxations import compute_exact_verdict, create_medium_position, is_pooled_game_lost
from solver.core.limits import Limits
from solver.games.spider.game import Spider, Spiderette
from solver.games.spider.proof.reachability import find_blockade
from solver.games.spider.rules.position import Position
from solver.games.spider.rules.referee import DEALING_RULES

DEAL_COUNTS = {4: 300, 2: 60, 1: 20}  # By suit count, for each game and dealing rule.
TOY_COUNT = 10_000  # Per dealing rule.
NODE_BUDGET = 1000  # Per position. A false proof that needs more nodes goes undetected.


@experiment_command
def main(harness: Harness) -> None:
    rows = []
    for game_type in (Spider, Spiderette):
        counts: Counter[str] = Counter()
        for dealing in DEALING_RULES:
            for suits, deal_count in DEAL_COUNTS.items():
                game = game_type({"suits": suits, "dealing": dealing})
                for seed in range(1 if harness.quick else deal_count):
                    positions = list(_iter_winning_positions(game, seed))
                    counts.update(games=bool(positions), positions=len(positions))
                    counts["faults"] += sum(_is_proved_lost(position, dealing) for position in positions)
        rows.append({"check": f"along wins of {game_type.name}", **counts, "called_lost": counts["faults"]})

    random, counts = Random(0), Counter(faults=0, called_lost=0)
    for dealing in DEALING_RULES * (20 if harness.quick else TOY_COUNT):
        toy = create_medium_position(random)
        counts.update(games=1, positions=1)
        if _is_proved_lost(toy, dealing):
            counts.update(called_lost=1, faults=compute_exact_verdict(toy, dealing) == "won")
    rows.append({"check": "toy games, beside the unpruned search", **counts})
    results = pd.DataFrame(rows)
    harness.save_table("spider_soundness", results, seeds="from 0")
    if results["faults"].any():
        raise click.ClickException("a relaxation proved a winnable position lost; see the `faults` column")


def iter_doc_values() -> DocValues:
    lines = read_table("spider_soundness")[["check", "positions", "called_lost", "faults"]].itertuples(
        index=False
    )
    yield "table", format_table("check, positions, called lost, of those won", lines)


def _iter_winning_positions(game: Spider, seed: int) -> Iterator[Position]:
    """Yield each position along the solver's win for `seed`, if it finds one."""
    referee = game.referee(game.deal(seed))
    for move in game.solver.solve(game.deal(seed), {"search": "beam"}, Limits(30_000)).moves:
        yield referee.position()
        referee.play(move)


def _is_proved_lost(position: Position, dealing: str) -> bool:
    """Return whether either relaxation claims that `position` is unwinnable."""
    applies = len(position.stock) <= len(position.columns)
    return find_blockade(position) is not None or (
        applies and is_pooled_game_lost(position, dealing, NODE_BUDGET)
    )
