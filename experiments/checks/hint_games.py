"""Check that hints make progress, by playing whole games with the first move of a new hint at each ply.

With hidden cards, the games are compared with the expert's on the same deals. With every card known, they
are compared with the solver's verdicts.
"""

from typing import Any

import click
import pandas as pd

import solver
from experiments.support.doc_values import DocValues, format_flags, format_table, read_table
from experiments.support.harness import Harness, experiment_command, only_option
from solver.advisor.analyzer import Analyzer
from solver.advisor.hints import Advisor
from solver.core.options import parse_options
from solver.core.results import MOVE_CAP

# The number of deals by (game, rules).
CASES = {("spiderette", "suits=2"): 150, ("spider", "suits=4"): 35, ("pyramid", "passes=3"): 15}


@experiment_command
@only_option
def main(harness: Harness) -> None:
    table_rows = []
    for (game, rules), deal_count in [*CASES.items()][:1] if harness.quick else CASES.items():
        for player in ("expert", "solver"):
            if harness.is_selected(game=game, rules=rules, player=player):
                table_rows.append(
                    _compare_with_player(
                        harness, game, rules, player, range(2 if harness.quick else deal_count)
                    )
                )
    table = pd.DataFrame(table_rows)
    harness.save_table("hint_games", table, seeds="from 0; see the column games")
    if table["came_back"].any() or table.query("player == 'solver'")["only_second"].any():
        raise click.ClickException("a hinted game repeated a position, or lost a winnable open deal")


def iter_doc_values() -> DocValues:
    table = read_table("hint_games")
    table_rows = (
        (
            f"{game} {format_flags(str(rules))}",
            group["games"].iloc[0],
            *group[["won", "other_won"]].to_numpy().flat,
        )
        for (game, rules), group in table.groupby(["game", "rules"], sort=False)
    )
    yield (
        "table",
        format_table(
            "game, deals, won by hints with `??`, by the expert, by hints with every card, by the solver",
            table_rows,
        ),
    )
    yield "came_back", f"{table['came_back'].sum()} of these {table['games'].sum()}"


def _compare_with_player(
    harness: Harness, game: str, rules: str, player: str, seeds: range
) -> dict[str, Any]:
    """Return a row that compares the hinted games of `seeds` with `player`'s results."""
    options: dict[str, Any] = parse_options(rules)
    player_wins = (harness.solve_cached(game, seeds, player=player, **options)["outcome"] == "won").to_numpy()
    followed = (
        _play_hinted_game(solver.Board(game, seed=seed, **options), player == "solver") for seed in seeds
    )
    games = pd.DataFrame(followed, columns=["won", "came_back"])
    counts = {"games": len(games), **games.sum(), "other_won": player_wins.sum()}
    discordant_counts = {
        "only_first": (games["won"] & ~player_wins).sum(),
        "only_second": (~games["won"] & player_wins).sum(),
    }
    return {"game": game, "rules": rules, "player": player, **counts, **discordant_counts}


def _play_hinted_game(board: solver.Board, peek: bool) -> tuple[bool, bool]:
    """Play `board` by hints, and return (won, ended by a repeated position or the move cap)."""
    game, adviser, visited = board.game, Advisor(Analyzer.create(board.game)), set[object]()
    while board.true_position not in visited and len(visited) < MOVE_CAP:
        visited.add(board.true_position)
        start = board.true_start if peek else game.mask_unseen_cards(board.true_start, board.moves)
        if not (line := adviser.recommend_lines(start, board.moves).recommended_line):
            return board.won, False
        board.push(line[0])
    return False, True
