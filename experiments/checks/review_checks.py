"""Check that reviews are unbiased: mean luck must be zero, and weaker players must lose more to mistakes."""

from statistics import NormalDist
from typing import Any

import click
import pandas as pd

from experiments.support.doc_values import DocValues, format_flags, format_table, read_rows
from experiments.support.harness import Harness, experiment_command, only_option
from experiments.support.reviews import GAME_COUNT, PLAYERS, review_games

# (game, rules, players from strongest to weakest, game count per player)
CASES = [
    ("spider", "suits=4", PLAYERS, GAME_COUNT),
    ("spider", "suits=2", PLAYERS, 200),
    ("spider", "suits=1", PLAYERS, 200),
    ("will-o-the-wisp", "suits=4", ("expert", "tips"), 80),
    ("pyramid", "passes=3", ("expert", "greedy"), 60),
]


@experiment_command
@only_option
@click.option("--games", type=click.IntRange(2), help="Games per player.  [default: from 60 to 500]")
@click.option("--first", type=click.IntRange(0), default=0, show_default=True, help="The first seed.")
def main(harness: Harness, games: int | None, first: int) -> None:
    table_rows = []
    for game, rules, players, default_game_count in CASES[:2] if harness.quick else CASES:
        for player in players:
            case, seeds = (
                {"game": game, "rules": rules, "player": player},
                range(first, first + (games or default_game_count)),
            )
            if harness.is_selected(**case):
                table_rows.append(
                    case | _summarize_reviews(review_games(harness, player, seeds, game, rules))
                )
    table = pd.DataFrame(table_rows)
    harness.save_table("review_checks", table, seeds=f"from {first}; see the column games")
    z_limit = NormalDist().inv_cdf(1 - 0.025 / len(table))  # Bonferroni-corrected 95% limit.
    # A sample may contain no rare large swing, and its standard error is then too small.
    rare_event_margin = 1 / table["games"]
    is_fair = (table["luck"].abs() <= z_limit * table["luck_error"] + rare_event_margin).all()
    is_ranked = table.groupby(["game", "rules"])["mistakes"].is_monotonic_increasing.all()
    if not harness.quick and not (is_fair and is_ranked):
        raise click.ClickException(f"a check failed: luck unbiased={is_fair}, mistakes ordered={is_ranked}")


def iter_doc_values() -> DocValues:
    rows = read_rows("review_checks")
    table_rows = (
        (
            f"{row.game} {format_flags(row.rules)}",
            f"`{row.player}`",
            row.games,
            f"{100 * row.mistakes:.1f} ±{200 * row.mistakes_error:.1f}",
            _format_luck(row.luck, row.luck_error),
        )
        for row in rows
    )
    yield "table", format_table("game, player, games, mistakes, luck", table_rows)
    timed = [row for row in rows if (row.game, row.rules) == ("spider", "suits=4")]
    yield "mean_time", f"{sum(row.mean_seconds for row in timed) / len(timed):.1f} s"
    yield "longest_time", f"{max(row.most_seconds for row in timed):.0f} s"


def _format_luck(mean: float, standard_error: float) -> str:
    """Return the mean in points, in bold if it is more than two standard errors from zero."""
    text = f"{100 * mean:+z.1f} ±{200 * standard_error:.1f}"
    return f"**{text}**" if abs(mean) > 2 * standard_error else text


def _summarize_reviews(games: pd.DataFrame) -> dict[str, Any]:
    """Return the per-game means of the reviews in `games`, with standard errors."""
    mistakes, luck = (games[name].map(sum) for name in ("mistakes", "luck"))
    return {
        "games": len(games),
        "won": games["won"].sum(),
        "first_chance": games["first_chance"].mean(),
        "mistakes": mistakes.mean(),
        "mistakes_error": mistakes.sem(),
        "luck": luck.mean(),
        "luck_error": luck.sem(),
        "mean_seconds": games["seconds"].mean(),
        "most_seconds": games["seconds"].max(),
    }
