"""Validation of saved games as complete games that a person played."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from solver.core.errors import IllegalMoveError, InputError
from solver.core.game import Game
from solver.core.parsing.diagnostics import FileReadError
from solver.core.parsing.files import format_source_name, prefix_errors
from solver.core.results import MOVE_CAP, Reason, SearchResult
from solver.storage.deals import Deal, iter_selected_deals


class ImportedGame(NamedTuple):
    source: str  # the file name and the game's number in it, for messages
    game: Game[Any]
    start: Any
    result: SearchResult


def read_imported_games(game: Game[Any], paths: Iterable[str]) -> Iterator[ImportedGame]:
    """Yield the validated games in the files `paths`. An error names the file and the game."""
    for path in paths:
        for deal in _read_deals(game, path):
            source, start = (
                f"{format_source_name(path)}, game {deal.seed + 1}",
                deal.game.infer_unknown_cards(deal.position),
            )
            try:
                with prefix_errors(source):
                    result = _validate_game(deal, start)
            except IllegalMoveError as error:
                raise IllegalMoveError(f"{source}: {error}") from None
            yield ImportedGame(source, deal.game, start, result)


def _read_deals(game: Game[Any], path: str) -> Iterator[Deal]:
    try:
        yield from iter_selected_deals(game, None, "standard", path)
    except FileReadError:
        raise
    except InputError as error:
        raise InputError(f"{format_source_name(path)}: {error}") from None


def _validate_game(deal: Deal, start: Any) -> SearchResult:
    """Replay the moves of `deal` from `start`, and return the result. An unfinished game is a loss."""
    game, moves = deal.game, deal.moves
    if not deal.is_saved_game:
        raise InputError(
            "it has no line 'moves:'; for a game resigned before any move, leave that line empty"
        )
    if not game.is_initial_position(start):
        raise InputError(
            "it begins in mid-game, but a win rate counts only games from their initial position"
        )
    referee, hidden_count = game.referee(start), None
    for ply in range(len(moves) + 1):
        # An omitted revealed card would bias the luck estimate, since people resign after bad cards.
        if (
            referee.hidden_count != hidden_count
            and not referee.won
            and (locations := game.list_unnamed_cards(referee.position()))
        ):
            when = f"after move {ply}" if ply else "at the start"
            raise InputError(
                f"a card that lies face up {when} is typed as ?? ({locations[0]}); name it in the deal"
            )
        hidden_count = referee.hidden_count
        try:
            if ply < len(moves):
                referee.play(moves[ply])
        except IllegalMoveError as error:
            raise IllegalMoveError(f"move {ply + 1}, {moves[ply]}: {error}") from None
    if referee.won:
        return SearchResult("won", moves, len(moves))
    moves = moves[:MOVE_CAP]
    reason: Reason = (
        "move cap" if len(moves) == MOVE_CAP else "resigned" if referee.legal_moves() else "stuck"
    )
    return SearchResult("lost", moves, len(moves), reason)
