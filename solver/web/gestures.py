"""Conversion between gestures on the table and moves in notation, for every page that can move cards."""

from collections.abc import Iterator
from itertools import product
from typing import Annotated, Any

from msgspec import Meta, Struct

from solver.core.errors import IllegalMoveError, InputError
from solver.core.game import Game
from solver.core.parsing.move_parser import parse_move_token
from solver.rendering.display_text import WebStyle


class MoveInput(Struct, kw_only=True):
    """The move in a request: `move` in notation, or else the top `count` cards of pile `source`."""

    move: str | None = None
    source: int | None = None
    count: Annotated[int, Meta(gt=0, lt=200)] | None = None
    target: int | None = None  # a pile index; None for a tap


class Gesture(Struct):
    """A legal move, as the top `count` cards of pile `source` dropped on pile `target`, or tapped."""

    move: str
    source: int
    count: int
    target: int | None


class StockAction(Struct, rename="camel"):
    """The move of the stock's button: a deal, a draw or a recycle."""

    move: str
    illegal_reason: str | None
    turns_one_card: bool


class AvailableActions(Struct, rename="camel"):
    """The legal moves of a position, in the form that the table's input handlers need."""

    gestures: list[Gesture]  # in descending order of `Game.rank_auto_move`
    stock_action: StockAction | None


def list_available_actions(game: Game[Any], view: Any, is_over: bool = False) -> AvailableActions:
    """Return what a player can do in `view`. With `is_over`, no move is legal."""
    referee = game.referee(view)
    legal_moves = [] if is_over or referee.won else referee.legal_moves()
    gestures = sorted(
        _iter_gestures(game, view, legal_moves), key=lambda gesture: -game.rank_auto_move(view, gesture.move)
    )
    return AvailableActions(gestures, _get_stock_action(game, view, legal_moves))


def parse_move(game: Game[Any], view: Any, move_input: MoveInput) -> str:
    """Return `move_input` in notation. Raise `InputError`, naming the rule, if it is illegal in `view`."""
    if move_input.move is not None:
        move = parse_move_token(move_input.move, game.move_examples)
    else:
        move = _convert_gesture(game, view, move_input)
    if reason := _explain_illegal_move(game, view, move):
        raise InputError(reason)
    return move


def _convert_gesture(game: Game[Any], view: Any, move_input: MoveInput) -> str:
    """Return the move for the pile indexes and card count in `move_input`, or raise InputError."""
    source, count, target = move_input.source, move_input.count, move_input.target
    if source is None or count is None:
        raise InputError('a move needs "move", or the numbers "source", "count" and "target"')
    pile_count = len(game.build_layout(view).piles)
    for name, pile_index in ("source", source), ("target", target):
        if pile_index is not None and not 0 <= pile_index < pile_count:
            raise InputError(f'"{name}" is {pile_index}; expected a pile index from 0 to {pile_count - 1}')
    if (move := game.gesture_to_move(view, source, count, target)) is None:
        raise InputError("no card can go there")
    return move


def _explain_illegal_move(game: Game[Any], view: Any, move: str) -> str | None:
    """Return the rule that `move` breaks, or None. It is checked on `view`, so no hidden card can leak."""
    try:
        game.referee(view).play(move)
    except IllegalMoveError as error:
        return WebStyle(game).format_message(error)
    return None


def _iter_gestures(game: Game[Any], view: Any, legal_moves: list[str]) -> Iterator[Gesture]:
    """Yield every drag or tap that makes one of `legal_moves`."""
    piles = game.build_layout(view).piles
    for source, pile in enumerate(piles):
        counts = range(1, 1 + (len(pile.cards) - pile.face_down_count if pile.kind == "column" else 1))
        for count, target in product(counts, [None, *range(len(piles))]):
            if (move := game.gesture_to_move(view, source, count, target)) and move in legal_moves:
                yield Gesture(move, source, count, target)


def _get_stock_action(game: Game[Any], view: Any, legal_moves: list[str]) -> StockAction | None:
    """Return the game's first one-word move if the stock has cards, else its last; None if it has none."""
    if not (stock_moves := [form for form in game.move_examples if form.isalpha() and form.islower()]):
        return None
    stock_size = len(game.build_layout(view).piles[0].cards)
    move = stock_moves[0] if stock_size else stock_moves[-1]
    if move not in legal_moves:
        reason = _explain_illegal_move(game, view, move) or "the game is over"
        return StockAction(move, f"You cannot {move} now: {reason}.", turns_one_card=False)
    next_stock = game.build_layout(game.referee(view).replay([move]).position()).piles[0]
    return StockAction(move, None, turns_one_card=stock_size - len(next_stock.cards) == 1)
