"""The process entry point of the `solve` command and of `python -m solver`."""

import os
import sys
import threading

from solver.core.process_setup import tune_process
lazy from solver.cli import main  # after `tune_process`, which speeds up imports
lazy from solver.cli.output import EXIT_INTERRUPTED


def start() -> None:
    """Configure the process and run the CLI."""
    tune_process()
    try:
        main(prog_name="solve")
    except SystemExit as end:
        if end.code == EXIT_INTERRUPTED and threading.active_count() > 1:
            # All rows are saved, and a normal exit would wait for a thread that is still compiling.
            sys.stdout.flush()
            os._exit(EXIT_INTERRUPTED)
        raise


if __name__ == "__main__":
    start()
