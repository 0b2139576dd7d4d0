"""The tasks that compile the kernels of the Spider family, which are the same for every layout."""

from collections.abc import Callable

from solver.core.expert import Turn
from solver.core.options import OptionValues, resolve_options
from solver.core.search_control import SearchControl
from solver.games.spider.game import Spider
from solver.games.spider.rules.notation import DEAL
lazy from solver.games.spider.engine.board import encode_position
lazy from solver.games.spider.players.line_simplification import encode_moves, simplify_line
lazy from solver.games.spider.players.move_deferral import defer_moves


def compile_expert() -> None:
    """Compile the expert's search and estimates."""
    game, control = Spider(), SearchControl()
    expert, view = game.require_expert("compilation"), game.referee(game.deal(0)).view()
    expert.evaluate_lines(view, [expert.choose_line(view, control), [DEAL]], control)


def compile_beam_search() -> None:
    """Compile the beam search, and the simplification of the solver's and the expert's lines."""
    game, line = Spider(), encode_moves([DEAL])
    game.solver.compile_kernels({"search": "beam"})
    decks, boards = encode_position(game.deal(0), "standard")
    simplify_line(decks, boards, line)
    defer_moves(decks, boards, line)


def compile_shortening() -> None:
    Spider().solver.compile_kernels({"search": "beam", "shorten": True})


def compile_proofs() -> None:
    Spider().solver.compile_secondary_kernels()


def compile_players() -> None:
    """Compile the baselines, a `Judge`'s candidates and `expert_lines`."""
    game = Spider()
    expert, start = game.require_expert("compilation"), game.deal(0)
    for player in ("tips", "greedy"):
        expert.compile_kernels(player, resolve_options(game.players[player], {}, player))
    expert.generate_lines(view := game.referee(start).view())
    expert.search_lines(Turn(start, view, (), view, 0, 0), 2, expert.effort, SearchControl())


def compile_reveal_values() -> None:
    game = Spider()
    game.require_expert("compilation").evaluate_reveals(game.deal(0), (), True)


def list_hint_tasks(_rules: OptionValues, is_fully_known: bool) -> tuple[Callable[[], None], ...]:
    if is_fully_known:
        return compile_proofs, compile_beam_search
    return compile_beam_search, compile_proofs, compile_expert


TASKS = (
    compile_expert,
    compile_beam_search,
    compile_proofs,
    compile_reveal_values,
    compile_players,
    compile_shortening,
)
