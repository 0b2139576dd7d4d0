"""The referee of the Spider family: the rules in plain Python, sharing no logic with the engine."""

from functools import cache
from itertools import starmap

from solver.core.cards import UNKNOWN, suit_of
from solver.core.errors import IllegalMoveError
from solver.core.messages import Message
from solver.core.referee import Referee
from solver.games.spider.rules import violations
from solver.games.spider.rules.notation import DEAL, format_move, parse_move
from solver.games.spider.rules.position import Position

ACE = 0  # Ranks are inlined as `card % 13` for speed: the referee replays every move of every win.
DEALING_RULES = ("standard", "relaxed", "when-stuck")

_format_legal_move = cache(format_move)


def can_stack(card: int, below: int) -> bool:
    """Return whether both cards are known and `below` is one rank higher than `card`, in any suit."""
    return card != UNKNOWN and below != UNKNOWN and below % 13 == card % 13 + 1


def is_run(cards: list[int]) -> bool:
    """Return whether `cards` descend by one rank in one suit."""
    first, last = cards[0], cards[-1]
    return first // 13 == last // 13 and cards == [*range(first, last - 1, -1)]


class SpiderReferee(Referee[Position]):
    def __init__(self, position: Position, dealing: str = "standard") -> None:
        self.start = position
        self.dealing = dealing
        self.columns = [list(column) for column in position.columns]
        self.down = list(position.down)
        self.stock = list(position.stock)
        self.gone = list(position.gone)
        self.card_move_count = 0
        for column in range(len(self.columns)):
            self._normalize_column(column)

    def play(self, move: str) -> None:
        if move == DEAL:
            if violation := self._find_deal_violation():
                raise IllegalMoveError(violation)
            for column, cards in enumerate(self.columns[: len(self.stock)]):
                cards.append(self.stock.pop(0))
                self._normalize_column(column)
            return
        source, target, count = parse_move(move)
        if violation := self._find_move_violation(source, target, count):
            raise IllegalMoveError(violation)
        cards, target_cards = self.columns[source], self.columns[target]
        self.card_move_count += 1
        target_cards += cards[-count:]
        del cards[-count:]
        if cards and (cards[-1] % 13 == ACE or self.down[source] == len(cards)):
            self._normalize_column(source)
        if target_cards[-1] % 13 == ACE and len(target_cards) >= self.start.ranks:
            self._normalize_column(target)

    def legal_moves(self) -> list[str]:
        moves = list(starmap(_format_legal_move, self._list_card_moves()))
        if self.stock and not self._find_deal_violation():
            moves.append(DEAL)
        return moves

    def position(self) -> Position:
        return self._create_position(tuple(map(tuple, self.columns)), tuple(self.stock))

    def view(self) -> Position:
        piles = zip(self.columns, self.down, strict=True)
        columns = [(UNKNOWN,) * down + tuple(cards[down:]) for cards, down in piles]
        return self._create_position(tuple(columns), (UNKNOWN,) * len(self.stock))

    @property
    def won(self) -> bool:
        return not self.stock and not any(self.columns)

    @property
    def cleared_count(self) -> int:
        return len(self.gone) * self.start.ranks

    @property
    def hidden_count(self) -> int:
        return sum(self.down) + len(self.stock)

    @property
    def score(self) -> int:
        """Return the score under the rules of Windows XP."""
        return 500 - self.card_move_count + 100 * (len(self.gone) - len(self.start.gone))

    def _create_position(self, columns: tuple[tuple[int, ...], ...], stock: tuple[int, ...]) -> Position:
        start = self.start
        return Position(columns, tuple(self.down), stock, start.pack, tuple(sorted(self.gone)), start.ranks)

    def _find_move_violation(self, source: int, target: int, count: int) -> Message | None:
        """Return the first rule that moving `count` cards violates, or None. Columns count from 0."""
        column_count = len(self.columns)
        if not (0 <= source < column_count and 0 <= target < column_count):
            return Message(violations.NO_SUCH_COLUMN, column_count=column_count)
        if source == target:
            return Message(violations.SAME_COLUMN)
        cards, target_cards = self.columns[source], self.columns[target]
        if not cards:
            return Message(violations.EMPTY_COLUMN, column=source + 1)
        if count < 1:
            return Message(violations.NO_CARDS)
        face_up_count = len(cards) - self.down[source]
        if count > face_up_count:
            return Message(violations.TOO_FEW_FACE_UP, column=source + 1, face_up_count=face_up_count)
        if cards[-1] == UNKNOWN:
            return Message(violations.UNKNOWN_TOP_CARD, column=source + 1)
        if count > 1 and not is_run(cards[-count:]):
            return Message(violations.NOT_A_RUN, column=source + 1, card_count=count)
        if target_cards and not can_stack(cards[-count], target_cards[-1]):
            return Message(violations.WRONG_RANK, card=cards[-count], target_card=target_cards[-1])
        return None

    def _find_deal_violation(self) -> Message | None:
        """Return the first rule that a deal violates, or None."""
        if not self.stock:
            return Message(violations.EMPTY_STOCK)
        if self.dealing != "relaxed" and [] in self.columns:
            return Message(violations.EMPTY_COLUMN, column=self.columns.index([]) + 1)
        if self.dealing == "when-stuck":
            for source, target, count in self._list_card_moves():
                if not self._is_reversible(source, count):
                    return Message(violations.NOT_STUCK, move=format_move(source, target, count))
        return None

    def _is_reversible(self, source: int, count: int) -> bool:
        """Return whether the top `count` cards of `source` lie on a face-up card one rank higher."""
        face_up = self.columns[source][self.down[source] :]
        return len(face_up) > count and can_stack(face_up[-count], face_up[-count - 1])

    def _list_card_moves(self) -> list[tuple[int, int, int]]:
        """Return the source, target and card count of each legal card move, by source, count and target."""
        # For each rank, the columns that accept it. The extra last entry collects those that end in an ace.
        targets_by_rank: list[tuple[int, ...]] = [()] * 14
        for target, cards in enumerate(self.columns):
            if not cards:
                targets_by_rank = [(*targets, target) for targets in targets_by_rank]
            elif (card := cards[-1]) != UNKNOWN:
                targets_by_rank[card % 13 - 1] += (target,)
        moves = []
        for source, cards in enumerate(self.columns):
            if not cards or (card := cards[-1]) == UNKNOWN:
                continue
            count = 1
            while True:  # `card` is the highest of the run of `count` cards.
                for target in targets_by_rank[card % 13]:
                    moves.append((source, target, count))
                count, card = count + 1, card + 1
                if count > len(cards) - self.down[source] or cards[-count] != card or card % 13 == ACE:
                    break
        return moves

    def _normalize_column(self, column: int) -> None:
        """Remove finished runs from the top of `column`, and turn its top card face up."""
        cards, run_length = self.columns[column], self.start.ranks
        while (
            len(cards) - self.down[column] >= run_length
            and cards[-1] % 13 == ACE
            and is_run(cards[-run_length:])
        ):
            self.gone.append(suit_of(cards[-1]))
            del cards[-run_length:]
        if cards and self.down[column] == len(cards):
            self.down[column] -= 1


def normalize_position(position: Position) -> Position:
    """Return `position` with finished runs removed and top cards face up, as the engine requires."""
    piles = zip(position.columns, position.down, strict=True)
    may_change = any(len(cards) >= position.ranks or 0 < len(cards) == down for cards, down in piles)
    return SpiderReferee(position).position() if may_change else position
