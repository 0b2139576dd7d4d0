"""`solve import`: store games that were played elsewhere."""

from typing import Any

import click

from solver.batch.job import parse_output_path
from solver.cli.options import game_options
from solver.cli.output import format_command, print_line
from solver.core.formatting import format_count
from solver.core.game import Game
from solver.core.options import UNDOS_OPTION
lazy from solver.storage.importing.importer import import_games
lazy from solver.storage.importing.validation import read_imported_games

_STATUS_SUFFIXES = {
    "new": "",
    "longer": "; it takes the place of a shorter save of this game",
    "again": "; not counted, as the run has this game already",
    "unconfirmed": "; not counted, as the run has a loss at this deal (if that was only a save of this "
    "same game, give --continued)",
    "replayed": "; not counted, as the run has an earlier try at this deal",
}


@click.command("import")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@game_options
@click.option("--name", required=True, help="The player's name.")
@click.option(
    "--out", metavar="DIRECTORY", help="The run to create or extend.  [default: in your data directory]"
)
@click.option("--undos", default="0", metavar="N|unlimited", show_default=True, help=UNDOS_OPTION.help)
@click.option("--continued", is_flag=True, help="Let a won game replace an unfinished save of itself.")
def command(
    files: tuple[str, ...], game: Game[Any], name: str, out: str | None, undos: str, continued: bool
) -> None:
    """Verify saved games that were played elsewhere, and store them as a person's run.

    A card that was never revealed may be ??. An unfinished game is a loss, and each deal counts once.
    If a move is illegal, nothing is stored and the exit status is 3.

    \b
      solve import monday.txt tuesday.txt --name bob
      solve import --game pyramid --passes 3 games.txt --name bob --out bob
    """
    runs = import_games(
        read_imported_games(game, files),
        name,
        UNDOS_OPTION.parse_value(undos),
        parse_output_path(out),
        continued,
    )
    for run, entries in runs.items():
        for played, seed, status in entries:
            description = f"{played.result.outcome} after {format_count(len(played.result.moves), 'move')}"
            print_line(f"{played.source}: seed {seed}, {description}{_STATUS_SUFFIXES[status]}")
        added_count_text = format_count(sum(entry.status == "new" for entry in entries), "game")
        report_command = format_command(["solve", "report", run])
        print_line(f"Added {added_count_text} to {run}. For the win rate, run: {report_command}")
