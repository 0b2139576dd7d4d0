"""Measure the four-suit expert's win rate with known cards and with undos."""

import pandas as pd

from experiments.support.doc_values import DocValues, format_flags, format_rate, format_table, read_rows
from experiments.support.harness import Harness, build_rates_table, experiment_command

DEAL_COUNT = 1000
KNOWS_VALUES = ("stock", "table", "stock,table")
UNDO_LIMITS = (1, 2, 4, 8, "unlimited")


@experiment_command
def main(harness: Harness) -> None:
    games = harness.solve_cached("spider", DEAL_COUNT, player="expert")
    runs = [
        games,
        *(harness.solve_cached("spider", DEAL_COUNT, player="expert", knows=knows) for knows in KNOWS_VALUES),
    ]
    for undos in UNDO_LIMITS:
        # A won game is unchanged by a higher undo limit, so only lost games are replayed.
        lost = games["outcome"] != "won"
        if lost.any():
            replayed_games = harness.solve_cached(
                "spider", games["seed"][lost].tolist(), player="expert", undos=undos
            )
            games = pd.concat([games[~lost], replayed_games], ignore_index=True)
        runs.append(games := games.assign(options=f"undos={undos}"))
    harness.save_table("spider_knowledge", build_rates_table(runs), seeds=f"0-{len(games) - 1}")


def iter_doc_values() -> DocValues:
    quoted = ("knows=stock", "knows=table", "undos=1", "undos=2", "undos=unlimited")
    table_rows = (
        (format_flags(row.options), format_rate(row))
        for row in read_rows("spider_knowledge")
        if row.options in quoted
    )
    yield "table", format_table("option, won", table_rows)
