"""The referee for Pyramid: plain rules that share no logic with the engine."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from solver.core.cards import KING, UNKNOWN, rank_of
from solver.core.errors import IllegalMoveError
from solver.core.messages import Message
from solver.core.options import Option, OptionValues
from solver.core.referee import Referee
from solver.games.pyramid.rules import violations
from solver.games.pyramid.rules.goals import GOAL_OPTIONS, REMOVAL_POINTS, ROW_POINTS, parse_goal
from solver.games.pyramid.rules.notation import DRAW, RECYCLE, format_removal, parse_removal
from solver.games.pyramid.rules.position import DECK, ROW_COUNT, Position

RULE_OPTIONS = (
    Option("passes", "How many times the stock may be gone through.", 1, ("unlimited",), range(1, 2**31)),
    Option("clear", "Which cards must leave for a win.", "pyramid", choices=("pyramid", "all")),
    Option("overlap", "Let a card pair with one that it alone still covers.", False),
    Option("waste-only", "Keep the stock's top card face down and out of play.", False),
    Option("drawing", "When a card may be drawn.", "any-time", choices=("any-time", "when-stuck")),
    Option("faces", "With ten, jacks and queens count 10.", "standard", choices=("standard", "ten")),
    *GOAL_OPTIONS,
)

STOCK_TOP, WASTE_TOP = "the stock's top card", "the waste's top card"

# For each pyramid index, the two indices that cover it; none for the bottom row.
COVER_INDICES = tuple(
    (index + row, index + row + 1) if row < ROW_COUNT else ()
    for index, row in enumerate(row for row in range(1, ROW_COUNT + 1) for _ in range(row))
)


def _sum_empty_row_points(pyramid: Sequence[int | None]) -> int:
    rows = (pyramid[row * (row + 1) // 2 :][: row + 1] for row in range(ROW_COUNT))
    return sum(points for points, row in zip(ROW_POINTS, rows, strict=True) if set(row) == {None})


def get_card_value(card: int, faces: str) -> int:
    """Return the pairing value of `card`, 1 to 13, under the rule option `faces`."""
    rank = rank_of(card)
    return min(rank + 1, 10) if faces == "ten" and rank != KING else rank + 1


@cache
def _list_card_values(faces: str) -> tuple[int, ...]:
    """Return the pairing value of each card under the rule option `faces`, indexed by card."""
    return tuple(get_card_value(card, faces) for card in range(len(DECK)))


def is_consistent(position: Position, faces: str) -> bool:
    """Return whether some assignment of the `UNKNOWN` cards makes the removed cards kings and pairs."""
    unseen = position.list_unseen_cards()
    king_count = sum(rank_of(card) == KING for card in unseen)
    unseen_counts, gone_counts = (
        Counter(get_card_value(card, faces) for card in cards) for cards in (unseen, position.gone)
    )
    min_paired = max_paired = 0  # bounds on the number of removed non-kings among `unseen`
    for low, high in ((value, 13 - value) for value in range(1, 7)):
        min_pairs = max(gone_counts[low], gone_counts[high])
        max_pairs = min(gone_counts[low] + unseen_counts[low], gone_counts[high] + unseen_counts[high])
        if min_pairs > max_pairs:
            return False
        min_paired += 2 * min_pairs - gone_counts[low] - gone_counts[high]
        max_paired += 2 * max_pairs - gone_counts[low] - gone_counts[high]
    removed_count = len(unseen) - position.unknown_count
    return any(0 <= removed_count - paired <= king_count for paired in range(min_paired, max_paired + 1, 2))


class PyramidReferee(Referee[Position]):
    def __init__(self, position: Position, rules: OptionValues) -> None:
        self.rules = rules
        self.goal = parse_goal(rules)
        self.start = position
        self.removals: list[tuple[int, ...]] = []
        self.pyramid = list(position.pyramid)
        self.index_by_card = {card: index for index, card in enumerate(self.pyramid) if card is not None}
        self.stock = list(position.stock)
        self.waste = list(position.waste)
        self.pass_number = position.pass_number
        self.gone = list(position.gone if position.unknown_count else position.list_unseen_cards())
        self._card_values = _list_card_values(rules["faces"])
        self._candidate_cards: list[int] | None = None  # cached until a card leaves the pyramid

    def play(self, move: str) -> None:
        if violation := self._find_violation(move):
            raise IllegalMoveError(violation)
        if move == DRAW:
            self.waste.append(self.stock.pop(0))
        elif move == RECYCLE:
            self.stock, self.waste = self.waste, []
            self.pass_number += 1
        else:
            self.removals.append(cards := parse_removal(move))
            self.gone += cards
            for card in cards:
                if card in self.index_by_card:
                    self.pyramid[self.index_by_card.pop(card)] = self._candidate_cards = None
                else:
                    (self.stock if card in self.stock else self.waste).remove(card)

    def legal_moves(self) -> list[str]:
        if (self.goal or not self.index_by_card) and (self.is_cleared or self.won):
            return []
        cards = self._list_candidate_cards().copy()
        if self.stock and self.stock[0] != UNKNOWN and not self.rules["waste-only"]:
            cards.append(self.stock[0])
        if self.waste and self.waste[-1] != UNKNOWN:
            cards.append(self.waste[-1])
        moves = self._list_removals(cards)
        if (self.stock or not self._find_recycle_violation()) and not self._find_drawing_violation():
            moves.append(DRAW if self.stock else RECYCLE)
        return moves

    def position(self) -> Position:
        return self._create_position(tuple(self.stock))

    def view(self) -> Position:
        """Return the player's view. The waste is remembered, so the stock is known after the first pass."""
        if self.pass_number > 1:
            return self.position()
        seen = () if self.rules["waste-only"] else tuple(self.stock[:1])
        return self._create_position(seen + (UNKNOWN,) * (len(self.stock) - len(seen)))

    @property
    def won(self) -> bool:
        if self.goal is None:
            return self.is_cleared
        return (self.score if self.goal.rank is None else self.collected) >= self.goal.amount

    @property
    def score(self) -> int:
        """Return the start position's score plus the points earned since."""
        row_points = _sum_empty_row_points(self.pyramid) - _sum_empty_row_points(self.start.pyramid)
        return self.start.score + REMOVAL_POINTS * len(self.removals) + row_points

    @property
    def collected(self) -> int:
        """Return the start position's count of goal cards plus those removed since."""
        rank = self.goal.rank if self.goal else None
        return self.start.collected + sum(rank_of(card) == rank for cards in self.removals for card in cards)

    @property
    def is_cleared(self) -> bool:
        """Return whether the cards that `--clear` names are removed, which ends play even with a goal."""
        return not self.index_by_card and (self.rules["clear"] == "pyramid" or not (self.stock or self.waste))

    @property
    def cleared_count(self) -> int:
        return len(DECK) - len(self.index_by_card) - len(self.stock) - len(self.waste)

    @property
    def hidden_count(self) -> int:
        face_down = self.stock if self.rules["waste-only"] else self.stock[1:]
        in_stock = len(face_down) if self.pass_number == 1 else face_down.count(UNKNOWN)
        return in_stock + self.waste[:-1].count(UNKNOWN)

    def list_unnamed_cards(self) -> list[str]:
        """Return the locations, `STOCK_TOP` or `WASTE_TOP`, of the face-up `UNKNOWN` cards."""
        tops = {STOCK_TOP: [] if self.rules["waste-only"] else self.stock[:1], WASTE_TOP: self.waste[-1:]}
        return [location for location, top in tops.items() if UNKNOWN in top]

    def _create_position(self, stock: tuple[int, ...]) -> Position:
        score, collected = (self.score, self.collected) if self.goal else (0, 0)
        pyramid, waste = tuple(self.pyramid), tuple(self.waste)
        return Position(pyramid, stock, waste, self.pass_number, tuple(self.gone), score, collected)

    def _find_violation(self, move: str) -> Message | None:
        """Return the first rule that `move` violates, or None if it is legal."""
        if (self.goal or not self.index_by_card) and (self.is_cleared or self.won):
            return Message(violations.ALREADY_WON if self.won else violations.ALREADY_CLEARED)
        if move == DRAW:
            return self._find_drawing_violation() if self.stock else Message(violations.EMPTY_STOCK)
        if move == RECYCLE:
            return self._find_recycle_violation() or self._find_drawing_violation()
        return self._find_removal_violation(parse_removal(move))

    def _find_recycle_violation(self) -> Message | None:
        pass_count = self.rules["passes"]
        if self.stock:
            return Message(violations.STOCK_NOT_EMPTY)
        if not self.waste:
            return Message(violations.EMPTY_WASTE)
        if pass_count != "unlimited" and self.pass_number >= pass_count:
            return Message(violations.NO_PASS_LEFT, pass_number=self.pass_number, pass_count=pass_count)
        return None

    def _find_drawing_violation(self) -> Message | None:
        """Return a violation if the rule `drawing=when-stuck` requires a removal first, or else None."""
        if self.rules["drawing"] == "when-stuck" and (
            moves := self._list_removals(self._list_candidate_cards())
        ):
            return Message(violations.NOT_STUCK, move=moves[0])
        return None

    def _find_removal_violation(self, cards: tuple[int, ...]) -> Message | None:
        first, last = cards[0], cards[-1]
        total = self._card_values[first] + (self._card_values[last] if len(cards) == 2 else 0)
        if total != 13:
            if len(cards) == 1:
                return Message(violations.NOT_A_KING, card=first)
            return Message(violations.WRONG_TOTAL, card=first, partner=last, total=total)
        return self._find_card_violation(first, last) or self._find_card_violation(last, first)

    def _find_card_violation(self, card: int, partner: int) -> Message | None:
        """Return why `card` is not in play for a removal with `partner`, or None if it is."""
        if card in self.index_by_card:
            covers = self._list_covers(card)
            if covers and not (self.rules["overlap"] and covers == [partner]):
                template = violations.COVERED_ONCE if len(covers) == 1 else violations.COVERED_TWICE
                return Message(template, card=card, covers=covers)
        elif card in self.waste:
            if card != self.waste[-1]:
                return Message(violations.NOT_WASTE_TOP, card=card)
        elif card in self.stock:
            if self.rules["waste-only"]:
                return Message(violations.NOT_DRAWN, card=card)
            if card != self.stock[0]:
                return Message(violations.NOT_STOCK_TOP, card=card)
        else:
            return Message(
                violations.ALREADY_REMOVED if card in self.gone else violations.NOT_IN_VIEW, card=card
            )
        return None

    def _list_covers(self, card: int) -> list[int]:
        """Return the remaining pyramid cards that directly cover `card`."""
        covers = []
        for index in COVER_INDICES[self.index_by_card[card]]:
            if (cover := self.pyramid[index]) is not None:
                covers.append(cover)
        return covers

    def _list_candidate_cards(self) -> list[int]:
        """Return the uncovered pyramid cards and, with overlap, those with one cover."""
        if self._candidate_cards is None:
            pyramid, overlap = self.pyramid, self.rules["overlap"]
            self._candidate_cards = cards = []
            for card, index in self.index_by_card.items():
                covers = COVER_INDICES[index]
                if (
                    not covers
                    or (pyramid[covers[0]] is None and pyramid[covers[1]] is None)
                    or (overlap and (pyramid[covers[0]] is None or pyramid[covers[1]] is None))
                ):
                    cards.append(card)
        return self._candidate_cards

    def _list_removals(self, cards: list[int]) -> list[str]:
        """Return the legal removals among `cards`, kings first. Each is a candidate or a top card in play."""
        card_values = self._card_values
        values = [card_values[card] for card in cards]
        kings, pairs = [], []
        for card in cards:
            partner_value = 13 - values.pop(0)  # `values` keeps those of the later cards.
            if not partner_value:
                kings.append(format_removal(card))
            elif partner_value in values:
                for partner in cards[-len(values) :]:
                    if card_values[partner] == partner_value:
                        pairs.append(format_removal(card, partner))
        if self.rules["overlap"]:  # A candidate with one cover is in play only with that cover.
            return [move for move in kings + pairs if not self._find_removal_violation(parse_removal(move))]
        return kings + pairs
