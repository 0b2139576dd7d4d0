"""Detection of games played with more information than the face-up cards, which a review assumes."""

from collections.abc import Mapping
from typing import Any, Literal

from solver.core.game import Game
from solver.core.options import UNDOS_OPTION, parse_options, resolve_options
from solver.core.search_control import SearchControl
from solver.storage.run_key import PEEK, SOLVER

type InformationAdvantage = Literal["hidden_cards", "undos"]


def find_information_advantage(
    game: Game[Any], start: Any, row: Mapping[str, Any]
) -> InformationAdvantage | None:
    """Return how the player of `row` may have known more than the face-up cards, or None if it did not."""
    if game.expert is None or not game.referee(start).hidden_count:
        return None
    player, options = row["player"], parse_options(row["options"])
    if player == SOLVER or PEEK.name in options or game.expert.describe_known_cards(options):
        return "hidden_cards"
    if not options.pop(UNDOS_OPTION.name, None):
        return None
    # A row omits undone moves, so check whether the player plays the same game without undos.
    if player in game.expert.players:
        options_without_undos = resolve_options(game.players[player], options, player)
        result = game.expert.play(start, player, options_without_undos, SearchControl())
        if " ".join(result.moves) == row["moves"]:
            return None
    return "undos"
