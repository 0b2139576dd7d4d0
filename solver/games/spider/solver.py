"""The solver interface for Spider and its variants. Kernels are imported lazily."""

import hashlib
from functools import cache
from pathlib import Path

from solver.core.game import Game
from solver.core.limits import Limits
from solver.core.options import OptionValues
from solver.core.results import SearchResult
from solver.core.solver import BlockadeProof, Solver
from solver.games.spider.proof.reachability import find_blockade
from solver.games.spider.rules.position import Position
from solver.games.spider.rules.referee import normalize_position
from solver.games.spider.search.options import SHORTEN, SOLVER_OPTIONS
lazy from solver.games.spider.search.solve import compile_kernels, solve_position


class SpiderSolver(Solver[Position]):
    options = SOLVER_OPTIONS
    shortening_options = {SHORTEN.name: True}

    def __init__(self, game: Game[Position], default_budget: int) -> None:
        self.default_budget = default_budget
        self._game, self._dealing = game, game.rules.get("dealing", "standard")

    def compile_kernels(self, options: OptionValues) -> None:
        compile_kernels(self._game.deal(0), options)

    def compile_secondary_kernels(self) -> None:
        self.compile_kernels({"search": "dfs"})

    def solve(self, position: Position, options: OptionValues, limits: Limits) -> SearchResult:
        return solve_position(normalize_position(position), self._dealing, options, limits)

    def drop_slow_options(self, options: OptionValues) -> OptionValues:
        return {**options, SHORTEN.name: False}

    def find_loss_proof(self, position: Position) -> BlockadeProof | None:
        blockade = find_blockade(normalize_position(position))
        return BlockadeProof(blockade.stuck_cards, position.ranks) if blockade else None

    def find_best_result(self, position: Position, limits: Limits) -> None:
        """Return None: Spider has no objective other than a win."""

    def get_weights_hash(self) -> str:
        return _compute_weights_hash()


@cache
def _compute_weights_hash() -> str:
    """Return a short hash of weights.json that ignores whitespace."""
    text = (Path(__file__).with_name("beam") / "weights.json").read_text(encoding="utf-8")
    return hashlib.sha256("".join(text.split()).encode()).hexdigest()[:8]
