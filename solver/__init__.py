"""A solver and win-rate research tool for Pyramid solitaire and the Spider family."""

from solver.core.errors import InputError, SolverError
from solver.core.version import VERSION as __version__
lazy from solver.api import check, compare, deal, grade, load, replay, report, solve
lazy from solver.board import Board
lazy from solver.core.player import Judge, Player

__all__ = [
    "Board",
    "InputError",
    "Judge",
    "Player",
    "SolverError",
    "__version__",
    "check",
    "compare",
    "deal",
    "grade",
    "load",
    "replay",
    "report",
    "solve",
]
