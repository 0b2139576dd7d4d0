"""Solver searches for one game under shared options and limits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from solver.core.expert import Expert
from solver.core.game import Game
from solver.core.limits import Limits
from solver.core.options import OptionValues, resolve_options
from solver.core.results import Line, Outcome, SearchResult
from solver.core.solver import BestResult
from solver.core.verification import solve_within_memory, verify_result

MOVE_VERDICTS_BUDGET = 300_000  # nodes, shared by the searches after all legal moves
RELAXED_RULE_BUDGET = 500_000  # nodes, to solve an unwinnable position under the relaxed rule


@dataclass(frozen=True)
class Verdicts:
    """Search results for a position and each legal move. Solutions are verified and start at the position."""

    result: SearchResult
    move_results: dict[str, SearchResult]  # by move, best first
    relaxed_outcome: Outcome | None = None  # under the relaxed rule, if `result` is unwinnable
    best_result: BestResult | None = None  # the best reachable value, if `result` is unwinnable


@dataclass(frozen=True)
class Analyzer[P]:
    """A solver front end. `limits.budget` applies to each search, and `limits.timeout` to a whole task."""

    game: Game[P]
    options: OptionValues  # solver options, with defaults filled in
    limits: Limits = field(default_factory=Limits)
    expert_effort: int | None = None  # for the lines of a hint; None selects the expert's default

    @classmethod
    def create(cls, game: Game[P], options: OptionValues | None = None, limits: Limits | None = None) -> Self:
        """Validate the solver `options`, fill in their defaults, and return an analyzer."""
        return cls(
            game,
            resolve_options(game.solver.options, options or {}, f"{game.name}'s solver"),
            limits or Limits(),
        )

    @classmethod
    def create_for_hints(cls, game: Game[P], options: OptionValues, limits: Limits) -> Self:
        """Return an analyzer like `create`, but give `effort` to the expert unless the solver shortens."""
        solver_options = {name: value for name, value in options.items() if name != "effort"}
        analyzer = cls.create(game, solver_options, limits)
        if "effort" not in options:
            return analyzer
        if game.expert is None or analyzer.options != analyzer.without_slow_options.options:
            return cls.create(game, options, limits)
        expert_options = resolve_options(game.players["expert"], {"effort": options["effort"]}, "expert")
        return replace(analyzer, expert_effort=int(str(expert_options["effort"])))

    def get_expert(self) -> Expert[P]:
        """Return the expert at `expert_effort`. Raise `InputError` if the game has none."""
        expert = self.game.require_expert("a hint with ??")
        return expert if self.expert_effort is None else expert.with_effort(self.expert_effort)

    def run_task[T](self, task: Callable[[Self], T]) -> T:
        """Call `task` with a copy of this analyzer whose searches stop at the timeout or on Ctrl-C."""
        return self.limits.run(lambda limits: task(replace(self, limits=limits)))

    @property
    def timed_out(self) -> bool:
        """Return whether the search control was stopped, so that results may be incomplete."""
        return self.limits.control.stopped

    @property
    def without_slow_options(self) -> Self:
        """Return a copy without the options that are too slow for repeated searches."""
        return replace(self, options=self.game.solver.drop_slow_options(self.options))

    def with_relaxed_rule(self, position: P) -> Self | None:
        """Return a fast analyzer under the rule relaxation suggested for `position`, or None."""
        rule = self.game.suggest_rule_relaxation(position)
        if rule is None:
            return None
        return replace(self.without_slow_options, game=self.game.with_rules({rule.option: rule.value}))

    def solve(self, position: P, budget: int = 0, prefix: Line = ()) -> SearchResult:
        """Solve `position` after the moves in `prefix`. A solution is verified, and includes `prefix`.

        `budget` is in nodes, and 0 selects the solver's hint budget. `limits.budget` overrides it.
        """
        referee = self.game.referee(position).replay(prefix)
        if referee.won:
            return SearchResult("won", prefix)
        if self.timed_out:
            return SearchResult("unknown", reason="timeout")
        result = solve_within_memory(
            self.game,
            referee.position(),
            self.options,
            self.limits.with_default_budget(budget or self.game.solver.hint_budget),
        )
        verify_result(result, referee)
        return replace(result, moves=prefix + result.moves) if result.outcome == "won" else result

    def find_best_result(self, position: P, budget: int = 0) -> BestResult | None:
        """Return the best value reachable from an unwinnable `position`, or None if the game defines none."""
        return self.game.solver.find_best_result(
            position, self.limits.with_default_budget(budget or self.game.solver.default_budget)
        )

    def compute_verdicts(self, position: P, result: SearchResult | None = None) -> Verdicts:
        """Solve `position` and its successors. `result` is the result for `position`, if already known."""
        result = result or self.solve(position)
        moves = [] if self.game.referee(position).won else self.game.referee(position).legal_moves()
        if result.outcome == "unwinnable":
            ranked = dict.fromkeys(moves, result)  # its proof covers every successor
        else:
            move_results = {
                move: win
                for move in moves
                if (win := self.derive_win_after_move(position, move, result.moves))
            }
            unsolved_moves = [move for move in moves if move not in move_results]
            searches = [(position, (move,)) for move in unsolved_moves]
            move_results |= zip(
                unsolved_moves,
                self.without_slow_options.solve_many(searches, MOVE_VERDICTS_BUDGET),
                strict=True,
            )
            ranked = dict(sorted(move_results.items(), key=lambda item: _get_sort_key(item[1])))
            if result.outcome == "unknown":  # the position has the outcome of its best move
                best_move_result = next(iter(ranked.values()), result)
                if best_move_result.outcome == "won":
                    result = best_move_result
                elif best_move_result.outcome == "unwinnable":
                    node_count = result.nodes + sum(move_result.nodes for move_result in ranked.values())
                    result = SearchResult("unwinnable", nodes=node_count, reason="search")
        if result.outcome != "unwinnable":
            return Verdicts(result, ranked)
        best_result = self.find_best_result(position)
        return Verdicts(result, ranked, self.solve_with_relaxed_rule(position), best_result)

    def solve_with_relaxed_rule(self, position: P) -> Outcome | None:
        """Return the outcome of an unwinnable `position` under the relaxed rule.

        Return None if there is no such rule, or if the loss proof does not depend on it.
        """
        relaxed_analyzer = self.with_relaxed_rule(position)
        if relaxed_analyzer is None or self.game.solver.find_loss_proof(position):
            return None
        budget = max(RELAXED_RULE_BUDGET, self.game.solver.hint_budget)
        return relaxed_analyzer.solve(position, budget).outcome

    def solve_many(self, searches: Sequence[tuple[P, Line]], budget: int) -> list[SearchResult]:
        """Solve each `(position, prefix)` pair within a total of `budget` nodes.

        Searches that exhaust their part are repeated with the nodes that the others left unused.
        """
        if self.limits.budget:
            return [self.solve(position, prefix=prefix) for position, prefix in searches]
        results: dict[int, SearchResult] = {}
        pending, search_budget = list(range(len(searches))), 0
        while pending and budget // len(pending) > 2 * search_budget:
            search_budget = budget // len(pending)
            for index in pending:
                position, prefix = searches[index]
                results[index] = self.solve(position, search_budget, prefix)
                budget -= results[index].nodes
            pending = [index for index in pending if results[index].reason == "budget"]
        return list(results.values())

    def derive_win_after_move(self, position: P, move: str, solution: Line) -> SearchResult | None:
        """Derive a solution that starts with `move` from the known `solution`, without searching.

        Return None unless `move` is the first move of `solution` or is reversible in one move.
        """
        if not solution:
            return None
        if move == solution[0]:
            return SearchResult("won", solution)
        referee = self.game.referee(position).replay([move])
        child = referee.position()
        for reverse_move in referee.legal_moves():
            if self.game.referee(child).replay([reverse_move]).position() == position:
                # The referee has replayed both moves, and `solution` is already verified.
                return SearchResult("won", (move, reverse_move, *solution))
        return None


def _get_sort_key(result: SearchResult) -> tuple[int, int]:
    """Return a key that sorts by outcome, best first, and then by solution length."""
    return ("won", "unknown", "unwinnable").index(result.outcome), len(result.moves)
