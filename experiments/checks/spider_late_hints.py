"""Check whether hints overestimate late positions of weak players, by expert rollouts on sampled cards.

The game is four-suit Spider with at most one stock row left. A position is overrated if the hint's win
probability exceeds the win rate of 100 rollouts by at least 10 percentage points.
"""

from collections.abc import Iterator
from itertools import islice
from random import Random
from typing import Any

import click
import numpy as np
import pandas as pd

from experiments.checks.spider_hints import play_after_line
from experiments.support.doc_values import DocValues, format_table, read_table
from experiments.support.harness import Harness, experiment_command
from solver.core.options import resolve_options
from solver.core.search_control import SearchControl
from solver.games.spider.game import Spider
from solver.games.spider.rules.position import Position

GAME, PLAYERS, DEAL_COUNT = Spider(), ("tips", "greedy"), 400
OVERRATING_THRESHOLD = 0.1
MIN_PROBABILITY = 0.03  # A lower prediction cannot be far too high, so it gets no rollouts.
GAMES_PER_ROUND = (10, 15, 25, 50)  # Only a position that still appears overrated gets the next round.


@experiment_command
@click.option("--first", type=click.IntRange(0), default=0, show_default=True, help="The first seed.")
def main(harness: Harness, first: int) -> None:
    seeds = range(first, first + (6 if harness.quick else DEAL_COUNT))
    trials = pd.DataFrame(trial for seed in seeds for trial in _run_trial(seed, harness.quick))
    lines = []
    for rows_dealt, group in trials.groupby("rows_dealt"):
        played = group.dropna()
        sizes = {"rows_dealt": rows_dealt, "count": len(group), "played_out": len(played)}
        sums = {"expected_wins": played["chance"].sum(), "wins": played["share"].sum()}
        standard_error = np.std(played["chance"] - played["share"]) * len(played) ** 0.5
        lines.append({**sizes, **sums, "spread": standard_error, "overrated": group["overrated"].sum()})
    harness.save_table(
        "spider_late_hints", pd.DataFrame(lines), seeds=f"{seeds[0]}-{seeds[-1]}; one hint a deal"
    )


def iter_doc_values() -> DocValues:
    results = read_table("spider_late_hints")
    lines = (
        (
            row["rows_dealt"],
            row["played_out"],
            f"{row['expected_wins'] / row['played_out']:.1%}",
            f"{row['wins'] / row['played_out']:.1%} ±{200 * row['spread'] / row['played_out']:.1f}",
        )
        for row in results.to_dict("records")
    )
    yield "table", format_table("rows dealt, hints played out, mean chance given, games won", lines)
    yield "overrated", f"{results['overrated'].sum()} of {results['count'].sum()}"


def _iter_late_views(seed: int) -> Iterator[Position]:
    """Yield the view after each reveal of a weak player's game that leaves at most one stock row."""
    player, deal = PLAYERS[seed % len(PLAYERS)], GAME.deal(seed)
    referee, options = GAME.referee(deal), resolve_options(GAME.players[player], {}, player)
    for move in GAME.expert.play(deal, player, options, SearchControl()).moves:
        hidden_count = referee.hidden_count
        if 1 < referee.replay([move]).hidden_count < hidden_count and len(referee.stock) <= len(deal.columns):
            yield referee.view()


def _run_trial(seed: int, quick: bool) -> Iterator[dict[str, Any]]:
    """Yield the result for one random late position of `seed`, if it has a hint.

    `share` is the win rate of the first round only, which is free of selection bias.
    """
    random = Random(seed)
    if not (views := list(_iter_late_views(seed))):
        return
    view = random.choice(views)
    for advice in GAME.expert.rank_lines(view, 1, SearchControl()):
        outcomes = (
            play_after_line(GAME.sample(view, random), view, advice.moves)
            for _ in range(sum(GAMES_PER_ROUND))
        )
        wins = list[bool]()
        for count in (
            ((2,) if quick else GAMES_PER_ROUND) if advice.win_probability >= MIN_PROBABILITY else ()
        ):
            wins += islice(outcomes, count)
            if (
                advice.win_probability < OVERRATING_THRESHOLD
                or advice.win_probability - np.mean(wins) < OVERRATING_THRESHOLD / 2
            ):
                break
        yield {
            "rows_dealt": 4 if view.stock else 5,
            "chance": advice.win_probability,
            "share": np.mean(wins[: GAMES_PER_ROUND[0]]) if wins else np.nan,
            "overrated": len(wins) == sum(GAMES_PER_ROUND)
            and advice.win_probability - np.mean(wins) >= OVERRATING_THRESHOLD,
        }
