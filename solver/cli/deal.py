"""`solve deal`: print deals as text or JSON."""

from itertools import chain, islice
from typing import Any

import click

from solver.cli.options import deal_options, game_options
from solver.cli.output import print_json, print_line
from solver.core.game import Game
from solver.storage.deals import format_saved_game, iter_selected_deals, to_json_data
from solver.storage.seeds import Seeds


@click.command("deal")
@game_options
@deal_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines, which --deal also reads.")
def command(game: Game[Any], seeds: Seeds | None, numbering: str, deal: str | None, as_json: bool) -> None:
    """Print deals as text, or show how a file of deals is parsed.

    \b
      solve deal --game spider --seeds 17
      solve deal --game pyramid --deal decks.txt
    """
    deals = iter_selected_deals(game, seeds, numbering, deal)
    head = list(islice(deals, 2))
    for loaded in chain(head, deals):
        if as_json:
            print_json({"seed": loaded.seed, **to_json_data(loaded.game, loaded.position, loaded.moves)})
        else:
            text = format_saved_game(loaded.game, loaded.position, loaded.moves)
            print_line(f"# seed {loaded.seed}\n{text}\n" if len(head) > 1 else text)
