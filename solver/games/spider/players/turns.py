"""One turn of the expert: the net's search while cards are unknown, and the solver once all are known."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from solver.core.cards import rank_of, suit_of
from solver.core.jit.records import Array
from solver.core.limits import Limits
from solver.core.results import MOVE_CAP
from solver.core.search_control import SearchControl
from solver.games.spider.engine.board import decode_position
from solver.games.spider.engine.moves import DEAL
from solver.games.spider.network.value import load_net
from solver.games.spider.players.buffers import get_thread_buffers
from solver.games.spider.players.card_reveal import determinize_deck, infer_unknown_values
from solver.games.spider.players.expert import (
    CHOOSE_LEAF,
    EVALUATE_LEAF,
    REFINE_LINE,
    ExpertLimits,
    ExpertState,
    create_expert_state,
    run_command,
)
from solver.games.spider.players.line_search import write_leaf_line
from solver.games.spider.players.line_simplification import encode_moves, simplify_line
from solver.games.spider.players.move_deferral import defer_moves
from solver.games.spider.players.options import DEFAULT_EXPERT_EFFORT
from solver.games.spider.rules.position import Position
from solver.games.spider.search import solve as solving

NO_LINE = np.zeros(0, np.int32)
# No proof search: proving a loss would not help the player, and is slow to compile.
SOLVER_OPTIONS = {"search": "narrow"}

# The solver's budgets, in nodes at the default effort.
_BASE_BUDGET = 40_000
_BUDGET_PER_SQUARED_ROW = 40_000  # Multiplied by the square of the remaining stock rows.
_MAX_BUDGETED_ROWS = 5  # A layout with few columns can have ten times as many.
_DETERMINIZED_BUDGET = 10_000
_FIRST_DETERMINIZED_BUDGET = 200_000
_RESIGNATION_BUDGETS = (100_000, 400_000)  # By determinization.
_MIN_SAMPLING_EFFORT = 5  # This gives three samples.
_MAX_WIDTH = 16_000  # Bounds the memory of the widest searches.


def compute_limits(effort: int, suit_count: int) -> ExpertLimits:
    """Return the search parameters for `effort`, to which the run time is roughly proportional."""
    extra_effort, resignation_width = max(effort - DEFAULT_EXPERT_EFFORT, 0), min(100 * effort, _MAX_WIDTH)
    if suit_count < 4 and effort >= DEFAULT_EXPERT_EFFORT:
        return ExpertLimits(
            12 * effort,
            endgame_width=0,
            resignation_width=resignation_width,
            candidate_count=3,
            sample_count=3 * effort // 4,
            decided_log_odds=4.0,
            samples_rows=True,
        )
    width = 16 * effort - 8 * extra_effort
    return ExpertLimits(
        width,
        endgame_width=min(8 * width, _MAX_WIDTH) if suit_count == 4 else 0,
        resignation_width=resignation_width,
        candidate_count=4,
        sample_count=6 * effort // 10 if suit_count == 4 and effort >= _MIN_SAMPLING_EFFORT else 0,
    )


@dataclass
class ExpertPlayer:
    """The expert for one game. `view` supplies only the pack and shape; methods take the position."""

    view: Position
    dealing: str
    effort: int = DEFAULT_EXPERT_EFFORT
    seed: int = 0
    control: SearchControl = field(default_factory=SearchControl)
    is_noisy: bool = False  # Whether `seed` also breaks near ties between leaves.

    def __post_init__(self) -> None:
        self.limits = compute_limits(self.effort, self.view.suits)
        self.state = get_thread_buffers(_create_state, self.effort, self.view.suits)
        self.determinization_count = 0

    def plan_turn(self, decks: Array, boards: Array, move_count: int) -> tuple[Array, int]:
        """Return the line to the next reveal or to the win, and the number of expanded nodes."""
        winning_line, solver_nodes = self.find_winning_line(decks, boards)
        if len(winning_line):
            return winning_line, solver_nodes
        leaf, _, search_nodes = self.search_leaves(decks, boards)
        return self.build_line(decks, boards, leaf), solver_nodes + search_nodes

    def plan_determinized_turn(self, decks: Array, boards: Array, move_count: int) -> tuple[Array, int]:
        """Return the solver's win for a determinization, up to its first flip, and the node count.

        Fall back to `plan_turn` if every card is known or the solver finds no win.
        """
        infer_unknown_values(decks)
        solver_nodes = 0
        if decks["unseen_counts"].any():
            self.determinization_count += 1
            determinized = determinize_deck(decks, self.seed ^ self.determinization_count << 32)
            winning_line, solver_nodes = self._run_solver(
                determinized, boards, _DETERMINIZED_BUDGET if move_count else _FIRST_DETERMINIZED_BUDGET
            )
            if len(winning_line):
                return simplify_line(decks, boards, winning_line), solver_nodes
        line, node_count = self.plan_turn(decks, boards, move_count)
        return line, solver_nodes + node_count

    def find_winning_line(self, decks: Array, boards: Array) -> tuple[Array, int]:
        """Return the solver's win (empty if a card is unknown or it finds none) and its node count."""
        infer_unknown_values(decks)
        if decks["unseen_counts"].any():
            return NO_LINE, 0
        row_count = (int(decks["card_count"][0]) - int(boards["stock_index"][0])) // len(self.view.columns)
        winning_line, node_count = self._run_solver(
            decks, boards, _BASE_BUDGET + _BUDGET_PER_SQUARED_ROW * min(row_count, _MAX_BUDGETED_ROWS) ** 2
        )
        return simplify_line(decks, boards, winning_line), node_count

    def search_leaves(self, decks: Array, boards: Array) -> tuple[int, int, int]:
        """Return the leaf to play to (-1 if none), the node count before any deal, and the expanded nodes."""
        planner_counters = self.state.planner.counters, self.state.sample_planner.counters
        for counters in planner_counters:
            counters["expanded_count"] = 0
        (leaf, node_count), solver_nodes = self._run_command(CHOOSE_LEAF, decks, boards), 0
        if leaf < 0 and self.state.planner.counters["is_pruned"][0]:
            line, solver_nodes = self._solve_determinizations(decks, boards)
            if len(line):
                leaf, node_count = self._run_command(REFINE_LINE, decks, boards, line)
        beam_nodes = sum(int(counters["expanded_count"][0]) for counters in planner_counters)
        return leaf, node_count, beam_nodes + solver_nodes

    def evaluate_leaf(self, decks: Array, boards: Array) -> float:
        """Return the log-odds of `boards[0]`, which has an unknown top card or precedes a deal.

        This overwrites `boards[0]`, and the nodes of the last search.
        """
        node, _ = self._run_command(EVALUATE_LEAF, decks, boards)
        return float(self.state.planner.values[node])

    def build_line(self, decks: Array, boards: Array, leaf: int) -> Array:
        """Return the simplified line to `leaf` without deferrable moves, or no moves if `leaf` is -1."""
        if leaf < 0:
            return NO_LINE
        line = np.empty(MOVE_CAP, np.int32)
        line = line[: write_leaf_line(decks, self.state.planner, leaf, line)]
        if len(line) <= 1:
            return line
        line = simplify_line(decks, boards, line)
        if len(line) <= 1 or line[-1] == DEAL:
            return line
        undeferred_line = defer_moves(decks, boards, line)
        return line if len(undeferred_line) == len(line) else simplify_line(decks, boards, undeferred_line)

    def _run_command(
        self, command: int, decks: Array, boards: Array, line: Array = NO_LINE
    ) -> tuple[int, int]:
        return run_command(command, decks, boards, self.state, self.limits, self.seed * self.is_noisy, line)

    def _solve_determinizations(self, decks: Array, boards: Array) -> tuple[Array, int]:
        """Return the solver's win for sampled unknown cards, if the stock is empty, and its node count.

        In a tangled position it finds a reveal many times as fast as a wider beam does.
        """
        line, total_nodes = NO_LINE, 0
        if boards["stock_index"][0] == decks["card_count"][0]:
            for seed, budget in enumerate(_RESIGNATION_BUDGETS):
                line, node_count = self._run_solver(
                    determinize_deck(decks, seed), boards, budget, min_effort=0
                )
                total_nodes += node_count
                if len(line):
                    break
        return line, total_nodes

    def _run_solver(
        self, decks: Array, boards: Array, budget: int, min_effort: int = DEFAULT_EXPERT_EFFORT
    ) -> tuple[Array, int]:
        """Solve a fully known position, and return (line, nodes).

        `budget` is in nodes at the default effort, and scales with the effort or `min_effort`, if higher.
        """
        columns, down, stock = decode_position(decks, boards)
        aces = Counter(suit_of(card) for pile in (*columns, stock) for card in pile if rank_of(card) == 0)
        gone = tuple(sorted((Counter(self.view.pack) - aces).elements()))
        position = replace(self.view, columns=columns, down=down, stock=stock, gone=gone)
        result = solving.solve_position(
            position,
            self.dealing,
            SOLVER_OPTIONS,
            Limits(
                budget * max(self.effort, min_effort) // DEFAULT_EXPERT_EFFORT,
                control=self.control,
            ),
        )
        return encode_moves(result.moves), result.nodes


def _create_state(effort: int, suit_count: int) -> ExpertState:
    return create_expert_state(load_net(suit_count), compute_limits(effort, suit_count))
