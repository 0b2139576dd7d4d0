"""The logger `solver`, whose messages the CLI prints to standard error."""

import logging

LOGGER = logging.getLogger("solver")


def log_warning(message: str) -> None:
    LOGGER.warning("%s", message)
