"""The interface of a game's perfect-information solver."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from solver.core.limits import Limits
from solver.core.options import Option, OptionValues
from solver.core.results import Line, SearchResult


@dataclass(frozen=True)
class BestResult:
    """The best result reachable from an unwinnable position. The referee has replayed `moves`."""

    value: int  # such as the highest score
    moves: Line
    is_proved: bool  # False if a limit ended the search, so that a higher value may exist
    value_text: str  # such as "275 points"
    clears_board: bool  # In a challenge, clearing the board leads to the next one.
    best_clearing: BestResult | None = None  # the best line that clears the board, if its value is lower


@dataclass(frozen=True)
class BlockadeProof:
    """A proof of loss that a person can follow: no column can ever be emptied."""

    stuck_cards: tuple[int, ...]  # for each column, a card that never leaves it
    rank_count: int


class Solver[P](ABC):
    """A search that knows every card. An `options` argument has a value for each of `Solver.options`."""

    options: tuple[Option, ...]
    shortening_options: OptionValues  # the options that request a short solution
    relaxed_rule = "the rules are relaxed"  # a clause that describes the proof `relaxation`
    default_budget: int
    hint_budget = 200_000  # nodes; gives a hint in about a second, even if every search reaches it
    nodes_per_second = 800_000  # approximate; a hint uses it to allocate its time

    @abstractmethod
    def compile_kernels(self, options: OptionValues) -> None:
        """Compile or load the kernels that every search with `options` needs."""

    def compile_secondary_kernels(self) -> None:  # noqa: B027
        """Compile the kernels that `compile_kernels` reaches last or omits; runs in parallel with it."""

    @abstractmethod
    def solve(self, position: P, options: OptionValues, limits: Limits) -> SearchResult:
        """Search the fully known `position`. The outcome is `won`, `unwinnable` or `unknown`."""

    @abstractmethod
    def drop_slow_options(self, options: OptionValues) -> OptionValues:
        """Return `options` without those that are too slow to apply to every candidate move of a hint."""

    def find_loss_proof(self, position: P) -> BlockadeProof | None:
        """Return a proof that a person can follow, or None if only a search proves `position` lost."""
        return None

    @abstractmethod
    def find_best_result(self, position: P, limits: Limits) -> BestResult | None:
        """Return the best result reachable from the unwinnable `position`; None if the game defines none."""

    @abstractmethod
    def get_weights_hash(self) -> str | None:
        """Return a short hash of the trained weights; None if the solver has none."""
