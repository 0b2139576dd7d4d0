"""Detection of won and lost positions."""

from typing import Literal, NamedTuple

from solver.core.game import Game


class TerminalState(NamedTuple):
    outcome: Literal["won", "lost"]
    cause: str | None = None  # from `Game.explain_terminal_loss`; None for a win, or if no move is left


def get_terminal_state[P](game: Game[P], position: P) -> TerminalState | None:
    """Return how the game has ended at `position`, or None while play can continue."""
    referee = game.referee(position)
    if referee.won:
        return TerminalState("won")
    cause = game.explain_terminal_loss(position)
    if cause is None and (referee.legal_moves() or game.list_unnamed_cards(position)):
        return None
    return TerminalState("lost", cause)
