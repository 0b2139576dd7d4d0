"""The inputs and the command of each row of `interface_speed`."""

import json
import os
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import solver
from experiments.support import timed_interfaces
from experiments.support.machine import measure_command
from experiments.support.scripts import ROOT
from experiments.support.timed_interfaces import TIMED_MOVE_COUNT

WARM_INTERFACES = {
    "verdict": ("command", "python", "browser", "cluster"),
    "hint": ("command", "python", "browser"),
    "expert game": ("command", "python", "cluster"),
    "user's player": ("command", "python", "cluster"),
    "review": ("command", "python", "browser"),
    "import": ("command",),
    "report": ("command", "python"),
    "check": ("command", "python"),
    "Solve page move": ("browser",),
    "Play page move": ("browser",),
}
COLD_INTERFACES = {"first verdict": ("command",), "first hint": ("command", "coach", "python", "browser")}
# The small and the large input. That of a hint, a review and the browser's verdict is a part of one game.
SIZES = {
    "verdict": (1, 1000),  # deals
    "expert game": (1, 20),
    "user's player": (1, 40),
    "import": (1, 200),
    "report": (100, 30_000),
    "check": (10, 1000),
    "Solve page move": (20, 1980),  # moves before the timed ones; a game has at most 2,000
    "Play page move": (20, 1980),
}
_PLAYER_OPTIONS: dict[str, dict[str, Any]] = {
    "verdict": {},
    "expert game": {"player": "expert"},
    "user's player": {"player": f"{ROOT / 'examples' / 'spider_player.py'}:Builder", "suits": 1},
}
_HINT_SCRIPT = "import pathlib, solver, sys; print(solver.Board('spider', pathlib.Path(sys.argv[1])).hint())"
_SOLVE = ("-m", "solver")


@dataclass(frozen=True)
class Installation:
    """The package in `source_directory`, with its input files in `input_directory`."""

    source_directory: Path
    input_directory: Path
    environment: dict[str, str]  # additional variables

    def run(self, arguments: list[Any], **environment: str) -> dict[str, float]:
        """Run Python with `arguments`, and return the result of `measure_command`."""
        variables = {
            **os.environ,
            "PYTHONPATH": str(self.source_directory),
            **self.environment,
            **environment,
        }
        return measure_command([sys.executable, "-P", *map(str, arguments)], variables, poll_seconds=0.05)

    def build_arguments(self, job: str, interface: str, is_large: bool, output_path: Path) -> list[Any]:
        """Return Python's arguments for a row. A process that times itself writes JSON to `output_path`."""
        size = SIZES[job][is_large] if job in SIZES else 1

        def call(function: Any, *arguments: Any) -> list[Any]:
            return [
                timed_interfaces.__file__,
                function.__name__,
                json.dumps(arguments, default=str),
                output_path,
            ]

        match job, interface:
            case "first verdict", _:
                return _build_solve_arguments({}, size, output_path)
            case "first hint", "python":
                return ["-c", _HINT_SCRIPT, self._write_game(0)]
            case "first hint", "browser":
                return call(timed_interfaces.time_first_answer, self._write_game(0))
            case "first hint", _:
                return [
                    *_SOLVE,
                    "hint",
                    "--deal",
                    self._write_game(0),
                    *["--interactive"] * (interface == "coach"),
                ]
            case "verdict" | "hint", "browser":
                paths = (self._write_game(fraction, job == "verdict") for fraction in (0.4 * is_large, 0.1))
                return call(timed_interfaces.time_final_answer, *paths)
            case "review", "browser":
                return call(
                    timed_interfaces.review_played_game,
                    int(_get_sample_row()["seed"]),
                    _play_game(1 if is_large else 0.1).moves,
                )
            case "hint" | "review", _:
                path = self._write_game(0.4 * is_large if job == "hint" else 1 if is_large else 0.1)
                if interface == "command":
                    return [*_SOLVE, job, "--deal", path]
                return call(timed_interfaces.call_board_method, job, path)
            case "import", _:
                return [*_SOLVE, "import", self._write_games(size), "--name", "bob", "--out", output_path]
            case "report" | "check", _:
                options = {"game": "pyramid", "passes": "unlimited"} if job == "report" else {}
                run, warm_up_run = (self._write_run(options, count) for count in (size, 2))
                return (
                    [*_SOLVE, job, run]
                    if interface == "command"
                    else call(timed_interfaces.call_with_run, job, run, warm_up_run)
                )
            case "Solve page move", _:
                board = _play_long_game(size + 2)
                move_pair = [board.pop(), board.pop()][::-1]
                return call(
                    timed_interfaces.move_on_solve_page,
                    self._write_text(f"long{size}", _format_seen(board)),
                    move_pair,
                )
            case "Play page move", _:
                return call(
                    timed_interfaces.move_on_play_page,
                    int(_get_sample_row()["seed"]),
                    _play_long_game(size + TIMED_MOVE_COUNT).moves,
                )
            case _, "command":
                return _build_solve_arguments(_PLAYER_OPTIONS[job], size, output_path)
        return call(
            timed_interfaces.solve_deals, _format_seeds(size), _PLAYER_OPTIONS[job], interface == "cluster"
        )

    def _write_text(self, name: str, text: str) -> Path:
        (path := self.input_directory / f"{name}.txt").write_text(text, encoding="utf-8")
        return path

    def _write_game(self, fraction: float, is_fully_known: bool = False) -> Path:
        board = _play_game(fraction)
        return self._write_text(
            f"game{fraction}{is_fully_known}", str(board) if is_fully_known else _format_seen(board)
        )

    def _write_games(self, game_count: int) -> Path:
        rows = solver.solve("spider", _format_seeds(game_count), player="greedy", jobs=1)
        return self._write_text(
            f"games{game_count}", "\n\n".join(_format_seen(solver.replay(row)) for row in rows.itertuples())
        )

    def _write_run(self, options: dict[str, Any], deal_count: int) -> Path:
        """Return a run that this installation wrote."""
        path = self.input_directory / "-".join(map(str, ["run", deal_count, *options.values()]))
        if not (marker_path := path.with_suffix(".done")).exists():
            self.run(_build_solve_arguments(options, deal_count, path))
            marker_path.touch()
        return path


def _format_seeds(deal_count: int) -> str:
    return f"0-{deal_count - 1}"


def _build_solve_arguments(options: dict[str, Any], deal_count: int, run: Path) -> list[Any]:
    flags = [part for name, value in options.items() for part in (f"--{name}", value)]
    return [*_SOLVE, *flags, "--seeds", _format_seeds(deal_count), "--out", run]


def _format_seen(board: solver.Board) -> str:
    """Return the saved game of `board`, with ?? for the cards that were never face up."""
    start = board.game.mask_unseen_cards(board.true_start, board.moves)
    return str(solver.Board.from_position(board.game, start, board.moves))


@cache
def _get_sample_row() -> Any:
    """Return the row of the longest of a weak player's first games."""
    rows = solver.solve("spider", _format_seeds(10), player="tips", jobs=1)
    return rows.nlargest(1, "length").iloc[0]


def _play_game(fraction: float) -> solver.Board:
    """Return the board after `fraction` (0 to 1) of the moves of the sample game."""
    board = solver.replay(_get_sample_row())
    moves = board.moves[: int(fraction * len(board.moves))]
    return solver.Board.from_position(board.game, board.true_start, moves)


def _play_long_game(move_count: int) -> solver.Board:
    """Return a game that soon only moves a card back and forth, so every even `move_count` ends alike."""
    board = _play_game(0)
    for opening_move in _play_game(1).moves:
        if len(board.moves) % 2 == 0 and (move_pair := _find_reversible_pair(board)):
            break
        board.push(opening_move)
    for move in move_pair * ((move_count - len(board.moves)) // 2):
        board.push(move)
    if len(board.moves) != move_count:
        raise RuntimeError(f"the game has {len(board.moves)} moves; expected {move_count}")
    return board


def _find_reversible_pair(board: solver.Board) -> tuple[str, ...]:
    """Return two moves that lead back to the position of `board`, or () if there are none."""
    for move in board.legal_moves():
        referee = board.game.referee(board.true_position).replay([move])
        for reverse_move in referee.legal_moves():
            if (
                board.game.referee(referee.position()).replay([reverse_move]).position()
                == board.true_position
            ):
                return move, reverse_move
    return ()
