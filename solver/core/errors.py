"""Errors that the CLI prints as a message, without a traceback."""


class SolverError(Exception):
    """An operation failed; the message names the cause."""


class InputError(SolverError, ValueError):
    """An option, a file or a position is invalid."""


class IllegalMoveError(SolverError):
    """The referee rejected a move; the message names the violated rule."""
