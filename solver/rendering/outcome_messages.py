"""Verdicts and endings as text, for the terminal and the web. No search or analysis imports this module."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from solver.core.cards import RANK_NAMES, rank_of
from solver.core.formatting import format_count
from solver.core.game import Game
from solver.core.messages import TERMINAL_STYLE, TextStyle
from solver.core.options import parse_options
from solver.core.results import MOVE_CAP, Outcome, SearchResult
from solver.core.solver import BlockadeProof
from solver.core.terminal_state import get_terminal_state

UNFINISHED_MESSAGE = "The moves end here, without a win."
FORFEIT_PHRASES = {  # by `ForfeitReason`
    "hint": "after a hint",
    "undo": "after an undo past a new card",
    "solve": "after it was opened in Solve",
}

_CAUSES = {
    "budget": "the search used up its budget",
    "timeout": "the time ran out",
    "memory": "the search filled its memory",
    "exhausted": "the beam search ran out of positions, which proves nothing",
    "stuck": "the player was stuck",
    "resigned": "the player resigned",
    "move cap": f"the game reached the cap of {MOVE_CAP:,} moves",
    **{reason: f"the game stopped counting {phrase}" for reason, phrase in FORFEIT_PHRASES.items()},
}
_REMEDIES = {
    "budget": "a larger --budget",
    "timeout": "a longer --timeout",
    "memory": "more --memory",
    "exhausted": "--search auto or dfs",
}
_RELAXED_OUTCOME_TEMPLATES = {
    None: "so try {}",
    "won": "and {} wins it",
    "unknown": "and {} may win it",
    "unwinnable": "but {} does not win it either",
}


class EndingText(NamedTuple):
    outcome: str  # a value of the `outcome` column, or `unfinished`
    text: str


def describe_ending(game: Game[Any], position: Any) -> EndingText | None:
    """Describe how the game has ended, or return None while play can continue."""
    if (state := get_terminal_state(game, position)) is None:
        return None
    progress = game.get_goal_progress(position)
    if state.outcome == "won":
        return EndingText("won", f"Goal reached: {progress.goal}." if progress else "The game is won.")
    cause = state.cause or "no move is left"
    if progress is None:
        return EndingText("lost", f"Lost: {cause}.")
    shortfall = f"short of the goal of {progress.goal}: {progress.earned} so far, and {progress.needed} to go"
    return EndingText("lost", f"{capitalize_first(cause)}, {shortfall}.")


def format_verdict(
    game: Game[Any],
    position: Any,
    result: SearchResult,
    relaxed_outcome: Outcome | None = None,
    style: TextStyle = TERMINAL_STYLE,
) -> str:
    """Format `result` as a sentence that starts with its outcome.

    `relaxed_outcome` is the outcome under the suggested rule relaxation, or None if it was not searched.
    """
    if result.outcome == "won":
        progress, length = game.get_goal_progress(position), format_count(len(result.moves), "move")
        if not result.moves:
            return f"won: goal reached: {progress.goal}." if progress else "won: the game is over."
        claim = f"the goal of {progress.goal} can be reached" if progress else "this position can be won"
        return f"won: with every card known, {claim} in {length}."
    if result.outcome != "unwinnable":
        cause = _CAUSES.get(str(result.reason), "it stopped")
        remedy = format_remedies([str(result.reason)]) if style.is_terminal else ""
        return f"{result.outcome}: {cause}." + f" {capitalize_first(remedy)} may decide it." * bool(remedy)
    if proof := game.solver.find_loss_proof(position):  # also holds under the relaxed rule
        return f"unwinnable: {format_loss_proof(proof, style)}"
    rule = game.suggest_rule_relaxation(position)
    if _needs_more_boards(game, position, relaxed_outcome):
        strict = f" {rule.current_rule}" if rule else ""
        return f"unwinnable: it is proved that this board cannot reach the goal{strict}."
    text = f"unwinnable{format_active_rules(game, position, style)}"
    if rule:
        options = style.format_options({rule.option: rule.value})
        text += f"; {rule.common_practice}, {_RELAXED_OUTCOME_TEMPLATES[relaxed_outcome].format(options)}"
    return f"{text}. It is proved that no win is left."


def mentions_options(
    game: Game[Any], position: Any, result: SearchResult, relaxed_outcome: Outcome | None
) -> bool:
    """Return whether `format_verdict` names a rule option for these arguments."""
    return (
        result.outcome == "unwinnable"
        and not (game.solver.find_loss_proof(position) or _needs_more_boards(game, position, relaxed_outcome))
        and bool(game.suggest_rule_relaxation(position) or parse_options(game.serialized_rules))
    )


def _needs_more_boards(game: Game[Any], position: Any, relaxed_outcome: Outcome | None) -> bool:
    """Return whether an unwinnable `position` has a goal that no rule relaxation reaches either."""
    return bool(game.get_goal_progress(position)) and (
        game.suggest_rule_relaxation(position) is None or relaxed_outcome == "unwinnable"
    )


def explain_loss(game: Game[Any], position: Any, result: SearchResult) -> str | None:
    """Describe the proof behind `result` and the size of its search; None unless it is `unwinnable`."""
    if result.outcome != "unwinnable":
        return None
    return describe_proof(game, result, game.solver.find_loss_proof(position))


def describe_proof(game: Game[Any], result: SearchResult, blockade: BlockadeProof | None) -> str:
    """Describe `blockade` if there is one, and else the proof that the unwinnable `result` names."""
    if blockade:
        return format_loss_proof(blockade)
    if result.reason == "relaxation":
        return (
            f"No win exists even if {game.solver.relaxed_rule}, "
            "so no position of the real game had to be searched."
        )
    size = format_count(result.nodes, "position")
    if result.reason == "search":
        return f"An exhaustive search found no win in {size}, skipping only what provably cannot add one."
    return f"The solver searched {size} and proved that no win exists; the row does not name the proof."


def format_loss_proof(proof: BlockadeProof, style: TextStyle = TERMINAL_STYLE) -> str:
    stuck_ranks = sorted({rank_of(card) for card in proof.stuck_cards})
    causes = [
        f"no {RANK_NAMES[rank + 1]} can ever turn up, so no {RANK_NAMES[rank]} moves"
        for rank in stuck_ranks
        if rank + 1 < proof.rank_count
    ]
    if stuck_ranks[-1] + 1 == proof.rank_count:
        causes.append("a king needs an empty column")
    cards = " ".join(map(style.format_card, proof.stuck_cards))
    return (
        f"Until a column is empty, {'; and '.join(causes)}. Every column holds such a card or is dealt one "
        f"(from the left: {cards}), so none is ever emptied, and no whole suit comes to light."
    )


def format_remedies(reasons: Iterable[str]) -> str:
    """Return the option changes that may decide deals that are `unknown` for `reasons`, joined by "or"."""
    return " or ".join(_REMEDIES[reason] for reason in reasons if reason in _REMEDIES)


def format_active_rules(game: Game[Any], position: Any, style: TextStyle = TERMINAL_STYLE) -> str:
    """Return the suffix for "unwinnable": the rule that apps often relax, and the non-default rules."""
    rule, other_rules = game.suggest_rule_relaxation(position), parse_options(game.serialized_rules)
    if rule is None:
        return f" under {style.format_options(other_rules)}" * bool(other_rules)
    other_rules.pop(rule.option, None)
    return f" {rule.current_rule}" + f" (under {style.format_options(other_rules)})" * bool(other_rules)


def capitalize_first(text: str) -> str:
    """Uppercase the first character. Unlike `str.capitalize`, leave the rest unchanged."""
    return text[:1].upper() + text[1:]
