"""Detection of a second attempt at one deal, however its suits were typed."""

from typing import Any, Literal, NamedTuple, get_args

from solver.core.cards import CARD_NAMES, UNKNOWN, rank_of, suit_of
from solver.core.game import Game
from solver.core.results import Line

type RankKey = tuple[tuple[int, ...], ...]

# How a game relates to the stored game of its deal, the closest relation first.
RepeatStatus = Literal["again", "longer", "unconfirmed", "replayed"]
REPEAT_STATUSES = get_args(RepeatStatus)


class Attempt(NamedTuple):
    start: Any
    moves: Line
    is_won: bool


def get_rank_key(game: Game[Any], start: Any) -> RankKey:
    """Return the ranks in the first view of `start`, which all attempts at one deal share."""
    piles = game.build_layout(game.referee(start).view()).piles
    return tuple(tuple(card if card == UNKNOWN else rank_of(card) for card in pile.cards) for pile in piles)


def is_same_deal(game: Game[Any], first: Any, second: Any) -> bool:
    """Return whether two starts with equal rank keys play alike, as far as both name their cards.

    Suits are compared up to a permutation, or not at all if the rules ignore them.
    """
    pairs = zip(_list_cards(game, first), _list_cards(game, second), strict=True)
    known_pairs = [pair for pair in pairs if UNKNOWN not in pair]
    if any(rank_of(left) != rank_of(right) for left, right in known_pairs):
        return False
    suit_pairs = {(suit_of(left), suit_of(right)) for left, right in known_pairs}
    is_bijection = all(len(set(suits)) == len(suit_pairs) for suits in zip(*suit_pairs, strict=True))
    return is_bijection or not game.uses_suits


def classify_repeat(game: Game[Any], stored: Attempt, new: Attempt, is_continued: bool) -> RepeatStatus:
    """Classify `new` against the `stored` attempt at its deal. Only "longer" replaces the stored one.

    A second try may repeat the moves of the first, and then looks like a later save of it. So a win
    replaces a loss only with `is_continued`, and nothing replaces a game that was given up at once.
    """
    stored_moves, new_moves = _normalize_moves(game, stored), _normalize_moves(game, new)
    if stored_moves == new_moves:
        return "again"
    shared_length = min(len(stored_moves), len(new_moves))
    if not shared_length or stored_moves[:shared_length] != new_moves[:shared_length]:
        return "replayed"
    if len(new_moves) < len(stored_moves):
        return "again"
    return "unconfirmed" if new.is_won and not is_continued else "longer"


def _list_cards(game: Game[Any], start: Any) -> list[int]:
    return [card for pile in game.build_layout(start).piles for card in pile.cards]


def _normalize_moves(game: Game[Any], attempt: Attempt) -> list[set[int | str]]:
    """Replace each card that a move names by its index in the deal, which does not depend on suits."""
    indexes = {CARD_NAMES[card]: index for index, card in enumerate(_list_cards(game, attempt.start))}
    return [{indexes.get(part, part) for part in move.split("+")} for move in attempt.moves]
